"""The parser of RINGTRACE_SMTP_URL, for the settings."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from graphml.errors import InputError

PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


class MailServer(NamedTuple):
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = ""
    starttls: bool = False
    ssl: bool = False


def mail_server(url: str, sender: str) -> MailServer:
    if not url:
        return MailServer()
    if "@" not in sender or not sender.isprintable():
        raise InputError("With RINGTRACE_SMTP_URL, set RINGTRACE_EMAIL_FROM to the sender's address.")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in PORTS and parts.hostname and parts.path in ("", "/") and not parts.query + parts.fragment:
            login = unquote(parts.username or ""), unquote(parts.password or "")
            port = parts.port or PORTS[parts.scheme]
            return MailServer(parts.hostname, port, *login, parts.scheme == "smtp", parts.scheme == "smtps")
    raise InputError(
        "RINGTRACE_SMTP_URL must look like smtp://USER:PASSWORD@HOST:587, with the password percent-encoded. "
        "Use smtps:// for port 465, or smtp+plain:// for a relay without encryption."
    )
