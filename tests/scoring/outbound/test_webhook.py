import base64
import hmac
import ipaddress

import pytest
from django.utils import timezone

from graphml.clock import to_micros
from graphml.errors import InputError
from graphml.progress import silent
from scoring import addresses
from scoring.models import FeedEvent, Webhook
from scoring.outbound import feed, webhook
from scoring.outbound.webhook import deliver, remove_webhook, retry_webhook, set_webhook
from tests.desk import audited
from tests.receiver import receiving

pytestmark = pytest.mark.django_db


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def test_events_from_its_setting_on_arrive_in_order_and_signed(receiver):
    feed.publish("verdict", alert=1)
    secret = set_webhook(None, receiver.url)
    feed.publish("verdict", alert=2, reason="Grüße")
    deliver(silent)
    deliver(silent)
    assert [(event["number"], event["kind"]) for event in receiver.events] == [(2, "webhook.set"), (3, "verdict")]
    for path, headers, body in receiver.received:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
        assert (path, headers["webhook-signature"]) == ("/hook?token=t", f"v1,{base64.b64encode(expected).decode()}")
    assert "token" not in audited("webhook.set")[0].details_json


@pytest.mark.parametrize("status", [500, 307])
def test_a_refused_event_is_sent_again_ever_later_and_holds_back_the_rest(receiver, status):
    receiver.statuses, waits = [status, status], []
    set_webhook(None, receiver.url)
    feed.publish("verdict")
    for _ in range(2):
        deliver(silent)
        waits.append(Webhook.objects.get().not_before - timezone.now())
        assert str(status) in Webhook.objects.get().error
        retry_webhook(None)
    deliver(silent)
    assert waits[0] < waits[1]
    first, second = (f"event_{each.number}_{to_micros(each.at)}" for each in FeedEvent.objects.order_by("number"))
    assert [headers["webhook-id"] for _, headers, _ in receiver.received] == [first, first, first, second]
    assert {path for path, _, _ in receiver.received} == {"/hook?token=t"}
    assert Webhook.objects.get().failures == 0


def test_a_server_that_cannot_be_spoken_to_is_a_failure_and_a_new_address_gets_what_is_owed(receiver, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT_SECONDS", 1)
    set_webhook(None, receiver.url.replace("http:", "https:"))
    deliver(silent)
    assert Webhook.objects.get().failures == 1
    set_webhook(None, receiver.url)
    deliver(silent)
    assert [event["number"] for event in receiver.events] == [1, 2]
    remove_webhook(None)
    feed.publish("verdict")
    deliver(silent)
    assert len(receiver.events) == 2


def test_turning_it_off_and_on_drops_no_event(receiver):
    set_webhook(None, receiver.url)
    feed.publish("verdict")
    remove_webhook(None)
    remove_webhook(None)
    assert webhook.current_webhook() is None and len(audited("webhook.removed")) == 1
    feed.publish("list.added")
    set_webhook(None, receiver.url)
    deliver(silent)
    assert [event["kind"] for event in receiver.events] == ["webhook.set", "verdict", "list.added", "webhook.set"]


def test_a_barred_network_is_refused_when_it_is_set_and_again_when_it_is_resolved(receiver, monkeypatch):
    set_webhook(None, receiver.url)
    monkeypatch.setattr(addresses, "BARRED_NETWORKS", [ipaddress.ip_network("127.0.0.1")])
    deliver(silent)
    assert "nothing is sent there" in Webhook.objects.get().error
    assert not receiver.received
    with pytest.raises(InputError, match="nothing is sent there"):
        set_webhook(None, receiver.url)


@pytest.mark.parametrize(
    ("old", "new"), [("http:", "ftp:"), ("http://", ""), ("//", "//a:b@"), ("?", "\r\n"), ("/hook", "x")]
)
def test_a_malformed_address_is_refused(receiver, old, new):
    with pytest.raises(InputError, match="The address must"):
        set_webhook(None, receiver.url.replace(old, new))
    assert not Webhook.objects.exists()


def test_the_secret_is_stored_encrypted_and_nothing_is_sent_under_another_key(receiver, settings):
    assert set_webhook(None, receiver.url).removeprefix("whsec_") not in Webhook.objects.get().secret
    settings.CARD_KEY = "another" * 8
    deliver(silent)
    assert "another card key" in Webhook.objects.get().error and not receiver.received
