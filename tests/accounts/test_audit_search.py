import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from accounts import audit, audit_search
from accounts.actions import create_user
from investigations.reports.institution import save_institution

pytestmark = pytest.mark.django_db


@pytest.fixture
def found(client):
    admin = create_user(None, "root", ["admin"], "correct horse battery")
    client.force_login(admin)
    audit.record(admin, "case.note_added", case=12, text='Müller said "100%"')
    audit.record(None, "case.closed", case=120)
    audit.record(admin, "report.viewed", case=12, text="Müller")
    return lambda **query: [entry.action for entry, *_ in client.get("/audit/", query).context["rows"]]


@pytest.mark.parametrize("text", ["Müller", 'said "100%"', "case 12", "Case #12", "note added", "Case note added"])
def test_text_finds_an_entry_but_never_a_hidden_one(found, text):
    assert found(text=text) == ["case.note_added"]


@pytest.mark.parametrize("text", ["Report viewed", "(", ".*", "\\"])
def test_text_is_no_pattern_and_finds_no_hidden_action(found, text):
    assert "report.viewed" not in found(text=text)
    assert "case.closed" not in found(text=text)


def test_filters_narrow_each_other(found):
    today = timezone.localdate()
    assert found(text="case", actor="ROOT", since=today - timedelta(1), until=today + timedelta(1)) == [
        "case.note_added"
    ]
    assert found(since=today + timedelta(2)) == found(until=today - timedelta(2)) == []
    assert found(action="case.closed", until="9999-12-31", since="0001-01-01") == ["case.closed"]


@pytest.mark.parametrize("query", [{"since": "yesterday"}, {"text": "\0"}, {"text": "x" * 201}])
def test_a_filter_that_makes_no_sense_is_named(client, found, query):
    assert found(**query) == []
    assert f"{next(iter(query)).capitalize()}: " in client.get("/audit/", query).text


def test_paging_reaches_every_entry_once_and_offers_no_hidden_action(client, found):
    for number in range(60):
        audit.record(None, f"step.{number:02}")
    first, second = (client.get("/audit/", {"text": "step", "page": page}).context for page in ("x", 2))
    assert found(text="step") + found(text="step", page=2) == [f"step.{number:02}" for number in range(59, -1, -1)]
    assert [(each["newer"], each["older"]) for each in (first, second)] == [(0, 2), (1, False)]
    assert first["actions"][:3] == ["case.closed", "case.note_added", "step.00"]
    assert "report.viewed" not in first["actions"]


def test_targets_and_values_read_as_people_write_them(client, found):
    save_institution(None, {"name": "Harbor"})
    values = {"share": 0.1 + 0.2, "tiny": 1.234567e-7, "sum": 1234567.891, "is_on": True, "odds": {"7": 2 / 3}}
    audit.record(None, "thing.set", until=datetime(2026, 3, 1, 9, 30, 1, tzinfo=UTC), **values)
    (*_, details), (_, target, *_), *_ = client.get("/audit/").context["rows"]
    assert target.startswith("filing institution ")
    assert dict(details) == {
        **{"share": "0.3", "tiny": "0.0000001235", "sum": "1,234,567.89"},
        **{"is on": "yes", "odds": "7: 0.6667", "until": "1 Mar 2026, 09:30"},
    }


def test_the_export_has_what_matches_with_numbers_only_for_those_who_see_every_entry(client, found, monkeypatch):
    def exported():
        content = b"".join(client.get("/audit/export.csv", {"text": "case"}).streaming_content)
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    monkeypatch.setattr(audit_search, "EXPORTED_AT_ONCE", 2)
    rows = exported()
    assert [row["action"] for row in rows] == ["case.closed", "case.note_added"]
    assert rows[0]["details"] == '{"case": 120}' and "number" not in rows[0]
    client.force_login(create_user(None, "aud", ["auditor"], "correct horse battery"))
    assert [(row["number"], row["action"]) for row in exported()] == [
        ("5", "report.viewed"),
        ("4", "case.closed"),
        ("3", "case.note_added"),
    ]
    assert client.get("/audit/export.csv", {"since": "yesterday"}).status_code == 400
