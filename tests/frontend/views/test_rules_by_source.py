"""The explorer, the pages of rules, and queues, with several sources."""

from html import unescape

import pytest

from graphml.errors import InputError
from graphml.progress import silent
from investigations.models import Alert, AlertItem, SavedView
from investigations.queues.actions import save_queue
from investigations.rings.job import update_stored_rings
from investigations.rules.suggestions import suggest_for_rows
from scoring.models import Entity, Rule, Transaction
from scoring.rules.actions import RuleTerms, create_rule
from scoring.serving.batch import score_pending
from tests.scoring import several_sources as data
from tests.scoring.several_sources import order, sign_in


@pytest.fixture
def sources(desk, client, tmp_path):
    client.force_login(desk.pia)
    return data.store_all(tmp_path)


def text(response):
    assert response.status_code == 200
    return unescape(response.content.decode())


@pytest.mark.slow
def test_the_explorer_shows_one_source_and_no_money_for_events(sources, client):
    assert client.get("/explorer/").context["figures"].paid == 315
    assert client.get("/explorer/", {"source": "transfers"}).context["figures"].paid == 980
    asked = {"source": "sign-ins", "when": 'user == "u1" and device == "d1"', "group": "kind"}
    page = client.get("/explorer/", asked)
    assert [row.id for row, _ in page.context["table"].rows] == ["s3"]
    assert [word for word in ("Events", "Paid", "Amount", "password_reset") if word in text(page)] == [
        "Events",
        "password_reset",
    ]
    assert dict(page.context["sources"])["transactions"] == "/explorer/?when=user+%3D%3D+%22u1%22"
    lines = b"".join(client.get(page.context["csv_url"]).streaming_content).decode("utf-8-sig").splitlines()
    assert (lines[0].replace('"', ""), len(lines)) == ("id,time,result,score,label,alert,user,device,ip,kind", 2)

    saved = client.post("/explorer/views/save/", asked | {"name": "Resets"}, follow=True)
    assert (SavedView.objects.get().source, saved.context["current"]["fault"]) == (sources.sign_ins, "")
    for value, source in [("u1", sources.orders), ("u3", sources.sign_ins), ("d4", sources.sign_ins)]:
        found = client.get("/explorer/", {"entity": Entity.objects.get(value=value).pk}, follow=True)
        assert (found.context["source"], found.context["figures"].count > 0) == (source, True)
    assert client.get("/explorer/", {"source": "logins"}).status_code == 400


def test_a_rule_is_written_tested_and_kept_for_its_source(sources, client):
    typed = {"when": 'kind == "password_reset"', "source": "sign-ins"}
    assert "<option selected>sign-ins" in text(client.get("/rules/new/", typed))
    panel = text(client.post("/rules/backtest/", typed))
    assert ("it hits 1 of 4 events" in panel, "paid" in panel) == (True, False)
    terms = {"name": "Resets", "action": "challenge", "priority": "high", "state": "live"}
    page = text(client.post("/rules/new/save/", typed | terms, follow=True))
    assert (Rule.objects.get().source, "on sign-ins" in page, "Paid" in page) == (sources.sign_ins, True, False)

    cards = client.get("/rules/templates/", {"source": "sign-ins"}).context["cards"]
    assert [card["template"].name for card in cards if not card["obstacle"]] == ["Listed countries"]
    adopted = client.post("/rules/templates/pass_through/", {"source": "transfers"})
    assert (adopted.context["source"], "on=receiver" in adopted.context["when"]) == (sources.transfers, True)


def test_a_suggestion_finds_what_another_source_shows(desk, tmp_path):
    at = "2025-03-{:02}T10:{:02}:00".format
    data.store_orders(tmp_path, *(order(f"o{n}", at(n % 28 + 1, 30), f"u{n}") for n in range(60)))
    kinds = ("password_reset", *["sign_in"] * 4)
    data.store_sign_ins(tmp_path, *(sign_in(n, at(n % 28 + 1, 5), f"u{n}", kind=kinds[n % 5]) for n in range(60)))
    taken = Transaction.objects.filter(external_id__in=["0", *(f"o{n}" for n in range(0, 60, 5))])
    found = suggest_for_rows(list(taken.values_list("seq", flat=True)))
    assert 'source="sign-ins", where=kind == "password_reset"' in found.found[0].reading
    assert (found.chosen, found.found[0].covered, found.found[0].backtest.hits) == (12, 12, 12)


@pytest.mark.slow
def test_a_queue_judges_the_rows_of_the_sources_that_have_its_columns(sources, desk, tmp_path):
    reset = 'count(by=user, within="1h", source="sign-ins", where=kind == "password_reset") > 0'
    create_rule(None, "Orders", RuleTerms(reset, "alert"), "live")
    create_rule(None, "Devices", RuleTerms('device == "d9"', "alert"), "live", source=sources.sign_ins)
    time = "2025-03-02T09:{:02}:00".format
    data.store_sign_ins(
        tmp_path, sign_in("s5", time(0), "u5", kind="password_reset"), sign_in("s6", time(1), "u6", "d9")
    )
    data.store_orders(tmp_path, order("o5", time(2), "u5", "70"))
    score_pending(silent), update_stored_rings(silent)
    assert sorted(AlertItem.objects.values_list("transaction__external_id", flat=True)) == ["o5", "s6"]

    queue = save_queue(desk.pia, name="Special", when="true")
    for when, expected in [
        ("amount < 100", ["o5"]),
        ('kind == "sign_in"', ["s6"]),
        ('user in ["u5", "u6"]', ["o5", "s6"]),
        ('row_source == "sign-ins"', ["s6"]),
        ("amount > 100 or size == 1", ["o5", "s6"]),
        (reset, ["o5"]),
    ]:
        alerts = Alert.objects.filter(queue=save_queue(desk.pia, queue, when=when))
        assert (
            sorted(AlertItem.objects.filter(alert__in=alerts).values_list("transaction__external_id", flat=True))
            == expected
        )
    with pytest.raises(InputError, match="has no column 'kind'"):
        save_queue(desk.pia, queue, when='amount > 5 and kind == "sign_in"')
