from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from investigations.models import Alert
from scoring.models import Rule
from scoring.rules.actions import RuleTerms, create_rule, edit_rule, set_rule_state
from tests.desk import seq_of

CARD = "4242424242424242"
FORM = {"name": "Large", "when": "amount > 500", "action": "review", "priority": "normal"}


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def stocked(desk):
    desk.ids = desk.ring("farm", size=6, amount="1") + [desk.pay(f"user{n}", 0.001) for n in range(10)]
    desk.run()
    return desk


def test_a_second_persons_save_is_refused_once_and_keeps_their_text(stocked):
    rule = create_rule(stocked.pia, "Large", RuleTerms("amount > 100", "review"), "live")
    edit_rule(stocked.bob, rule, when="amount > 200")
    ana, address = browser_of(stocked.ana), f"/rules/{rule.pk}/save/"
    page = ana.post(address, FORM | {"based_on": 1}).text
    assert "bob has saved version 2 meanwhile" in page
    assert "amount &gt; 500</textarea>" in page
    assert 'name="based_on" value="2"' in page
    assert ana.post(address, FORM | {"based_on": 2}).status_code == 302
    rule = Rule.objects.get()
    assert (rule.newest.when, rule.live.version.number) == ("amount > 500", 1)
    assert ana.post(address, FORM | {"based_on": 3, "state": "live"}).status_code == 403


def test_saving_the_editor_untouched_adds_no_version(stocked):
    terms = RuleTerms("amount > 1 and\namount < 9", "block", expires_at=timezone.now() + timedelta(3), note="a\nb")
    rule, ana = create_rule(stocked.ana, "Small", terms), browser_of(stocked.ana)
    form = ana.get(f"/rules/{rule.pk}/edit/").context["form"]
    sent = {field.name: str(field.value() or "").replace("\n", "\r\n") for field in form}
    sent["expires_at"] = f"{terms.expires_at:%Y-%m-%dT%H:%M}"
    assert ana.post(f"/rules/{rule.pk}/save/", sent | {"state": "shadow"}).status_code == 302
    assert Rule.objects.get().shadow.version.number == 1


def test_no_page_repeats_a_card_number(stocked):
    ana, when = browser_of(stocked.ana), f'contains(device, "{CARD}") and nonsense'
    pages = [
        ana.get("/rules/new/", {"when": when}),
        ana.post("/rules/new/save/", FORM | {"when": when, "name": CARD, "note": CARD}),
        ana.post("/rules/backtest/", {"when": when}),
        ana.post("/rules/suggest/", {"when": when}),
        ana.post("/rules/templates/structuring/", {"limit": CARD}),
    ]
    assert [CARD in page.text for page in pages] == [False] * len(pages)


def test_an_alert_a_selection_and_a_filter_of_the_same_rows_get_the_same_suggestions(stocked):
    ana, farm = browser_of(stocked.ana), stocked.ids[:6]
    asked = [{"alert": stocked.alert_of(farm[0]).pk}, {"seq": list(map(seq_of, farm))}, {"when": 'device == "farm"'}]
    found = [
        [each.reading for each in ana.post("/rules/suggest/", each).context["suggestions"].found] for each in asked
    ]
    assert found[0][0] == "amount < 2"
    assert found[0] == found[1] == found[2]
    assert ana.post("/rules/suggest/", {"seq": [10**30]}).status_code == 400


@pytest.mark.slow
def test_an_adopted_template_alerts_on_six_transfers_under_the_limit(stocked, api):
    pia = browser_of(stocked.pia)
    form = pia.post("/rules/templates/structuring/").context["form"]
    assert not Rule.objects.exists()
    pia.post("/rules/new/save/", {field.name: field.value() or "" for field in form} | {"state": "live"})
    assert "Adopted as" in pia.get("/rules/templates/").text

    day = stocked.alert_of(stocked.ids[0]).items.first().transaction.time + timedelta(1)
    for number in range(6):
        payment = {"id": f"s{number}", "time": (day + timedelta(minutes=40 * number)).isoformat(), "amount": 9500}
        payment |= {"currency": "USD", "result": "done", "user": "smurf", "shop": f"bank{number}"}
        assert api(stocked.admin).post("transactions", payment).json()["decision"] == "allow"
    stocked.run()
    alert = Alert.objects.get(entity__value="smurf")
    assert (alert.priority, alert.trigger.typology, alert.size >= 4) == (2, "structuring", True)

    rule = Rule.objects.get()
    edit_rule(stocked.ana, rule, when="amount > 12345", note="<b>wider</b>")
    assert pia.get(f"/rules/{rule.pk}/").context["sheet"].tally.hits == 4
    register = browser_of(stocked.auditor).get("/rules/register/").text
    assert all(words in register for words in ("Made live by pia", "Written by ana", "amount &gt; 12345", "38,000"))
    assert "<b>wider" not in register


def test_a_button_on_a_page_that_is_out_of_date_stops_no_live_rule(stocked):
    rule, pia = (
        create_rule(stocked.ana, "Large", RuleTerms("amount > 100", "block"), "retired"),
        browser_of(stocked.pia),
    )
    seen = pia.get(f"/rules/{rule.pk}/").context["seen"]
    set_rule_state(stocked.pat, rule, "live")
    page = pia.post(f"/rules/{rule.pk}/state/", {"state": "draft", "seen": seen}, follow=True)  # "Restore"
    assert (Rule.objects.get().state, "has started or stopped" in page.text) == ("live", True)
    pia.post(f"/rules/{rule.pk}/state/", {"state": "draft", "seen": page.context["seen"]})
    assert Rule.objects.get().state == "draft"


def test_the_editor_keeps_its_word_that_the_live_version_stays_live(stocked):
    rule, pia = (
        create_rule(stocked.pia, "Large", RuleTerms(FORM["when"], "review", "normal"), "live"),
        browser_of(stocked.pia),
    )
    page = pia.post(f"/rules/{rule.pk}/save/", FORM | {"based_on": 1, "state": "shadow"})
    assert (Rule.objects.get().state, "the same as version 1, which is live" in page.text) == ("live", True)


@pytest.mark.slow
def test_a_rules_page_lists_what_it_hit_live_and_in_shadow_and_its_alerts(stocked):
    rule, ana = create_rule(None, "Large", RuleTerms("amount > 500", "review"), "live"), browser_of(stocked.ana)
    edit_rule(None, rule, state="shadow", when="200 < amount < 400")
    large, gone, middle = (stocked.pay(f"x{amount}", None, amount=amount) for amount in ("900", "800", "300"))
    stocked.run()
    stocked.take_back(gone)
    alert = stocked.decide(large, "suspicious")

    def listed(**query):
        hits = ana.get(f"/rules/{rule.pk}/", query).context["hits"]
        return [(hit.entry.id, hit.version, hit.finding, hit.alert_id) for hit in hits]

    assert listed() == listed(show="nonsense") == [(large, 1, "suspicious", alert.pk)]
    assert listed(show="shadow") == [(middle, 2, "", None)]
    assert ana.get(f"/rules/{rule.pk}/", {"show": "alerts"}).context["alerts"] == [(alert, "User x900")]


def test_after_a_rollback_the_page_backtests_the_live_version(stocked):
    rule, pia = create_rule(None, "Large", RuleTerms("amount > 500", "review"), "live"), browser_of(stocked.pia)
    edit_rule(None, rule, state="live", when="amount > 600")
    pia.post(f"/rules/{rule.pk}/state/", {"state": "live", "version": 1})
    for query, limit in [({}, 500), ({"version": 2}, 600), ({"version": 9}, 500)]:
        assert f'name="when" value="amount &gt; {limit}"' in pia.get(f"/rules/{rule.pk}/", query).text


@pytest.mark.parametrize(
    ("when", "kept", "is_warned"),
    [
        ('amount < 2 and time == "2019-03-01"', "amount < 2", True),
        (
            '"2019-03-01 09:00" <= time < "2019-03-01 10:00" and (amount<2 or hour>3)',
            "amount<2 or hour>3",
            True,
        ),
        ('amount < 2 or "2019-03-02" > time', None, True),
        ('time > "2019-02-01" and amount < 2', "amount < 2", False),
        ("hour < 10", None, False),
        ("amount <", None, False),
    ],
)
def test_a_filters_period_is_left_out_of_its_rule_and_a_typed_end_is_warned_of(stocked, when, kept, is_warned):
    ana = browser_of(stocked.ana)
    page = ana.get("/rules/new/", {"when": when})
    assert (page.context["when"], "is left out" in page.text) == (kept or when, bool(kept))
    assert ("never true after" in ana.post("/rules/backtest/", {"when": when}).text) == is_warned
