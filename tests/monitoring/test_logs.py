import io
import json
import logging

import pytest
from django.db import IntegrityError, transaction

import celery_app.job_kinds  # noqa: F401
from graphml.errors import InputError
from jobs.queue import enqueue
from jobs.runner import run_next
from monitoring.logs import FORMAT_VARIABLE, Formatter
from scoring.models import Entity

PERSONAL = ["Maria", "Quill", "mq@example.com", "4111111111111111", "203.0.113.9"]
TEXT = " ".join(PERSONAL)
logger = logging.getLogger("test")


@pytest.fixture
def log(monkeypatch):
    """Gives the entries so far, none of which may hold personal data."""
    monkeypatch.setenv(FORMAT_VARIABLE, "json")
    handler = logging.StreamHandler(written := io.StringIO())
    handler.setFormatter(Formatter())
    logging.root.addHandler(handler)

    def entries():
        assert [word for word in PERSONAL if word in written.getvalue()] == []
        return list(map(json.loads, written.getvalue().splitlines()))

    yield entries
    logging.root.removeHandler(handler)


def test_a_message_keeps_its_own_words_and_numbers(log):
    logger.warning("Score %d of %s can't be used", 12, TEXT)
    logger.warning(f"The row of {TEXT} was left out")
    logger.warning(TEXT)
    logger.warning("A value: %(value)s", {"value": TEXT})
    logger.warning(KeyError(TEXT))
    messages = ["Score 12 of … can't be used", "The row of … was left out", "…", "A value: %(value)s", "…"]
    assert [entry["message"] for entry in log()] == messages


def test_a_failed_job_is_logged_with_its_cause_and_without_its_data(db, log):
    def refuse(progress):
        raise InputError(f"The account {TEXT} is not a number.")

    def crash(progress):
        Entity.objects.create(type="user", value=TEXT)
        try:
            with transaction.atomic():
                Entity.objects.create(type="user", value=TEXT)
        except IntegrityError:
            int(TEXT)

    for work in (refuse, crash):
        enqueue("rings")
        run_next("rings", work)
    refused, crashed = log()
    assert refused["message"] == "The rings job failed: The account … is not a number."
    assert (crashed["level"], crashed["message"]) == ("ERROR", "Attempt 1 at the rings job failed")
    assert [error["type"] for error in crashed["errors"][:2]] == ["ValueError", "django.db.utils.IntegrityError"]
    assert crashed["errors"][2]["code"] in ("SQLITE_CONSTRAINT_UNIQUE", "23505")
    assert " in crash\n" in crashed["stack"]


def test_a_request_is_named_by_its_route(desk, api, client, log, monkeypatch):
    def crash(*arguments, **options):
        raise FileNotFoundError(2, "No such file", TEXT)

    monkeypatch.setattr("scoring.api.transactions.TransactionDetailView.get", crash)
    monkeypatch.setattr("frontend.views.common.schema_and_currency", crash)
    program = api(desk.admin)
    client.raise_request_exception = program.raise_request_exception = False
    client.force_login(desk.ana)
    assert program.get(f"transactions/{TEXT}?q={TEXT}").status_code == 500
    assert client.get(f"/search/?q={TEXT}").status_code == 500
    assert client.get("/", headers={"Host": "Maria.Quill.example.com"}).status_code == 400
    entries = log()
    assert [entry["route"] for entry in entries] == ["/api/v1/transactions/<text:id>"] * 2 + ["/search/", "other"]
    assert (entries[2]["method"], entries[2]["status"], entries[2]["errors"][0]["code"]) == ("GET", 500, "ENOENT")


def test_a_command_logs_plain_text():
    record = logging.LogRecord("jobs", logging.WARNING, __file__, 1, "%s is damaged", ("model.json",), None)
    assert Formatter().format(record).endswith(" WARNING jobs: model.json is damaged")
