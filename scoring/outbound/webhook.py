"""Sending the feed to an address that an admin chose: in order, signed, and again until it is accepted."""

import base64
import hmac
import http.client
import json
import secrets
import socket
import ssl
import time
from contextlib import closing
from datetime import timedelta
from urllib.parse import SplitResult, urlsplit

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.encryption import UnreadableSecretError, decrypt, encrypt
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from graphml.data.card_numbers import typed_cards
from graphml.errors import InputError
from graphml.progress import Progress
from scoring import addresses
from scoring.models import FeedEvent, Webhook
from scoring.outbound import feed

SECRET_PREFIX = "whsec_"
TIMEOUT_SECONDS = 10
FIRST_RETRY, LONGEST_WAIT = timedelta(seconds=2), timedelta(minutes=15)
LONGEST_URL = 2_000


def current_webhook() -> Webhook | None:
    return _turned_on().first()


def _turned_on() -> QuerySet[Webhook]:
    return Webhook.objects.exclude(url="")


def set_webhook(actor: User | None, url: str) -> str:
    """Send events to an address from now on, and what an earlier one is owed. Returns the new signing secret."""
    require(actor, Permission.MANAGE_SYSTEM)
    url = url.strip()
    address = _checked(url)
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    with audit.locked():
        earlier = Webhook.objects.first()
        start = earlier.delivered_to if earlier else feed.last_number()
        Webhook(pk=1, url=url, secret=encrypt(secret), delivered_to=start).save()
        audit.record(actor, "webhook.set", None, host=address.netloc)  # the path may hold a token
        feed.publish("webhook.set")
    return secret


def remove_webhook(actor: User | None) -> None:
    """Forget the address and the secret, and keep the place in the feed for the next address."""
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        if _turned_on().update(url="", secret=""):
            audit.record(actor, "webhook.removed")


def retry_webhook(actor: User | None) -> None:
    require(actor, Permission.MANAGE_SYSTEM)
    with audit.locked():
        if _turned_on().update(not_before=timezone.now()):
            audit.record(actor, "webhook.retried")


def due() -> QuerySet[Webhook]:
    owed = FeedEvent.objects.filter(number__gt=OuterRef("delivered_to"))
    return _turned_on().filter(Exists(owed), not_before__lte=timezone.now())


def deliver(progress: Progress) -> None:
    """The "webhook" job. An event may be sent twice, with the same `webhook-id`."""
    while webhook := due().first():
        event = FeedEvent.objects.get(number=webhook.delivered_to + 1)
        progress(f"Sending event {event.number}", 0)
        unchanged = Webhook.objects.filter(secret=webhook.secret)
        if error := _send(webhook, event):
            wait = min(FIRST_RETRY * 2 ** min(webhook.failures, 20), LONGEST_WAIT)
            unchanged.update(failures=webhook.failures + 1, error=error, not_before=timezone.now() + wait)
        else:
            unchanged.update(delivered_to=event.number, delivered_at=timezone.now(), failures=0, error="")


def _send(webhook: Webhook, event: FeedEvent) -> str:
    """What went wrong, if anything. A redirect is not followed, and the answer's body is never read."""
    address, body = urlsplit(webhook.url), json.dumps(feed.as_json(event), cls=DjangoJSONEncoder).encode()
    path = (address.path or "/") + (f"?{address.query}" if address.query else "")
    headers = {"Host": address.netloc, "Content-Type": "application/json", "User-Agent": "Ringtrace"}
    try:
        # With its time, since a database that was restored gives a number out again.
        headers |= _signed(decrypt(webhook.secret), f"event_{event.number}_{to_micros(event.at)}", body)
        with closing(http.client.HTTPConnection(str(address.hostname))) as connection:
            connection.sock = _connect(address)
            connection.request("POST", path, body, headers)
            status = connection.getresponse().status
    except http.client.HTTPException:
        return "The answer was not HTTP."
    except UnreadableSecretError as error:
        return f"{error} Put that key back, or set the address again for a new secret."
    except (OSError, InputError) as error:
        return str(error) or type(error).__name__
    return "" if 200 <= status < 300 else f"It answered with status {status}."


def _signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks scheme."""
    sent_at, key = str(int(time.time())), base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": sent_at, "webhook-signature": f"v1,{signature}"}


def _connect(address: SplitResult) -> socket.socket:
    port = address.port or (443 if address.scheme == "https" else 80)
    plain = addresses.connect(str(address.hostname), port, TIMEOUT_SECONDS)
    if address.scheme == "http":
        return plain
    return ssl.create_default_context().wrap_socket(plain, server_hostname=address.hostname)


def _checked(url: str) -> SplitResult:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.port != 0 and (address.hostname or "").encode("idna")
    except ValueError:
        usable = False
    if not usable or not (url.isascii() and url.isprintable()) or " " in url or len(url) > LONGEST_URL:
        raise InputError("The address must look like https://example.com/hooks/ringtrace, in ASCII and without spaces.")
    if address.username is not None:
        raise InputError("The address must hold no name or password. The signature shows who is calling.")
    if any(typed_cards(url)):
        raise InputError("The address holds what looks like a card number. If it is none, write a digit as %30 to %39.")
    addresses.refuse_barred(str(address.hostname))
    return address
