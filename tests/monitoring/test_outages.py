"""Readiness, and the notices of faults that last."""

import shutil
from types import SimpleNamespace

import pytest
from django.core import mail
from django.core.files.storage import default_storage
from django.db import connection

from accounts.actions import set_email
from graphml.progress import silent
from monitoring.jobs import notify
from monitoring.notices.disk_alarm import DiskAlarm
from monitoring.notices.inbox import notices_of, unread
from scoring.models import TrainedModel
from scoring.outbound.webhook import deliver, remove_webhook, retry_webhook, set_webhook
from tests.installation import free_port
from tests.scoring.files import row
from tests.scoring.serving.shop import shop, trained_shop  # noqa: F401

MB = 2**20


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    usage = SimpleNamespace(total=100_000 * MB, free=50_000 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    return usage


def unread_titles(user):
    notify(silent)
    return [notice.title for notice in unread(user)]


def test_ready_needs_a_usable_model_and_room_while_alive_needs_neither(trained_shop, client, disk, settings):  # noqa: F811
    def is_ready():
        assert client.get("/healthz").json() == {"status": "ok"}
        answer = client.get("/healthz/ready")
        assert (answer.status_code, answer.json()) in [(200, {"status": "ready"}), (503, {"status": "not ready"})]
        return answer.status_code == 200

    assert not is_ready()
    live = trained_shop.go_live()
    assert is_ready() and unread_titles(trained_shop.admin_user) == []

    assert not default_storage.exists("models/lost")
    TrainedModel.objects.update(folder="models/lost")
    assert not is_ready()
    assert unread_titles(trained_shop.admin_user) == ["The live model can't be loaded, so payments may go unscored."]
    TrainedModel.objects.update(folder=live.folder)
    assert is_ready() and unread_titles(trained_shop.admin_user) == []

    disk.free = MB
    assert not is_ready()
    disk.free = 500 * MB
    assert is_ready()
    settings.HOME = settings.HOME / "unmounted"
    assert not is_ready()


def test_the_lack_of_a_model_is_told_of_once_payments_come(shop):  # noqa: F811
    assert unread_titles(shop.admin_user) == []
    shop.send(row("a"))
    assert unread_titles(shop.admin_user) == ["Payments go unscored, since no model is live."]


def test_a_low_disk_is_told_of_once_then_closed_and_told_of_again_when_it_returns(shop, disk):  # noqa: F811
    title = "The disk is nearly full."
    for _ in range(2):
        disk.free = 900 * MB
        assert unread_titles(shop.admin_user) == unread_titles(shop.admin_user) == [title]
        disk.free = 5000 * MB
        assert unread_titles(shop.admin_user) == unread_titles(shop.admin_user) == []
    assert [notice.title for notice in notices_of(shop.admin_user)] == [f"Over now: {title}"] * 2


def test_a_full_disk_is_mailed_and_shown_without_a_write(shop, disk, settings, client, caplog):  # noqa: F811
    def only_read(execute, sql, *more):
        assert sql.startswith("SELECT"), sql
        return execute(sql, *more)

    settings.EMAIL_HOST = "127.0.0.1"
    set_email(None, shop.admin_user, "boss@example.com")
    client.force_login(shop.admin_user)
    alarm = DiskAlarm()
    with connection.execute_wrapper(only_read):
        for free, mails in [(5000, 0), (1, 1), (1, 1), (5000, 1), (1, 2)]:
            disk.free = free * MB
            alarm.check()
            assert len(mail.outbox) == mails
            assert ("The disk is full" in client.get("/notices/").text) == (free == 1)
    assert mail.outbox[0].to == ["boss@example.com"] and "The disk is full" in caplog.text


def test_a_failing_webhook_is_told_of_until_it_is_turned_off(shop):  # noqa: F811
    set_webhook(None, f"http://127.0.0.1:{free_port()}/")
    for _ in range(5):
        assert unread_titles(shop.admin_user) == []
        retry_webhook(None)
        deliver(silent)
    (title,) = unread_titles(shop.admin_user)
    assert title.startswith("The webhook keeps failing")
    remove_webhook(None)
    assert unread_titles(shop.admin_user) == []
