from datetime import timedelta

import pytest
from django.utils import timezone

from accounts import audit
from accounts.actions import create_user

pytestmark = pytest.mark.django_db


@pytest.fixture
def found(client):
    admin = create_user(None, "root", ["admin"], "correct horse battery")
    client.force_login(admin)
    audit.record(admin, "case.note_added", case=12, text='Müller said "100%"')
    audit.record(None, "case.closed", case=120)
    audit.record(admin, "report.viewed", case=12, text="Müller")
    return lambda **query: [entry.action for entry in client.get("/audit/", query).context["page"]]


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
