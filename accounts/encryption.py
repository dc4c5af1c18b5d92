"""Encryption of stored secrets that must be read back, so that a dump of the database gives none away.

The key is derived from the card key: every process has that one, backups hold it, and nothing starts without it.
"""

import base64
import hmac

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from graphml.errors import InputError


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


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hmac.digest(str(settings.CARD_KEY).encode(), b"stored secrets", "sha256")))
