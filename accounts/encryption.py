"""Encryption of stored secrets and attachments, so that a dump of the database gives none away.

The key is derived from the card key: every process has that one, backups hold it, and nothing starts without it.
"""

import base64
import hmac
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from graphml.errors import InputError

_NONCE = 12  # bytes


class UnreadableSecretError(InputError):
    def __init__(self) -> None:
        super().__init__("The stored secret was encrypted under another card key.")


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        raise UnreadableSecretError from None


def encrypt_file(content: bytes) -> bytes:
    nonce = secrets.token_bytes(_NONCE)
    return nonce + AESGCM(_key(b"stored files")).encrypt(nonce, content, None)


def decrypt_file(stored: bytes) -> bytes:
    try:
        return AESGCM(_key(b"stored files")).decrypt(stored[:_NONCE], stored[_NONCE:], None)
    except InvalidTag:
        raise InputError("The stored file is damaged, or was encrypted under another card key.") from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_key(b"stored secrets")))


def _key(purpose: bytes) -> bytes:
    return hmac.digest(str(settings.CARD_KEY).encode(), purpose, "sha256")
