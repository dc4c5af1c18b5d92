import random
from datetime import UTC, datetime, timedelta

import pytest

from investigations.rules.backtest import backtest
from scoring.conditions.parsing import parse_condition
from scoring.models import RuleHit, Transaction
from scoring.rules.actions import RuleTerms, create_rule
from scoring.serving.live_config import current_live_config
from tests.desk import START
from tests.scoring.files import MAPPING, row, store
from tests.scoring.serving.shop import Shop

pytestmark = pytest.mark.django_db

CARD = "4242424242424242"
FRAUD, GOOD = ({"fraud": label, "label_at": "2025-03-02"} for label in "10")


@pytest.fixture
def ask(api, tmp_path):
    store(
        tmp_path,
        row("old", time="2025-01-01T10:00:00Z", amount=100, user="ann"),
        row("fraud", time="2025-02-28T23:30:00Z", amount=200, user="bob", card=CARD, **FRAUD),
        row("good", time="2025-03-01T10:00:00Z", amount=300, user="ann", **GOOD),
        row("young", time="2025-03-01T11:00:00Z", amount=400, user="ann"),
        row("missed", time="2025-03-01T12:00:00Z", amount=1, user="cat", **FRAUD),
        mapping='legitimate_after = "30d"\ntimezone = "Europe/Berlin"' + MAPPING,
    )
    admin = Shop(api).admin
    return lambda **body: admin.post("rules/backtest", body)


def test_a_row_with_no_label_is_legitimate_only_once_it_has_matured(ask):
    found = ask(when="amount >= 100").json()
    expected = {"transactions": 5, "hits": 4, "frauds": 1, "legitimate": 2, "matured": 1, "unlabelled": 1}
    expected |= {"recall": 0.5, "good_customers": 1, "legitimate_amount": 400, "frauds_unscored": 1}
    assert {name: found[name] for name in expected} == expected
    assert found["precision"] == pytest.approx(1 / 3)
    assert [(day["day"], day["hits"]) for day in found["by_day"]] == [("2025-01-01", 1), ("2025-03-01", 3)]
    assert found["queue_load"] == {"alerts_a_day": 1.5, "busiest_day": "2025-03-01", "alerts_on_busiest_day": 2}
    labels = [(each["id"], each["label"]) for each in found["examples"]]
    assert labels == [("young", "unlabelled"), ("good", "legitimate"), ("fraud", "fraud"), ("old", "legitimate")]


def test_windows_see_what_lies_before_since(ask):
    found = ask(when='count(by=user, within="2h") == 2', since="2025-03-01T12:00:00").json()
    assert (found["transactions"], [each["id"] for each in found["examples"]]) == (2, ["young"])
    assert ask(when="amount > 0", since="2030-01-01").json()["hits"] == 0


def test_overlap_counts_live_rules_as_cover_and_lists_those_in_shadow(ask):
    for when, state in [("amount >= 400", "live"), ("amount >= 200", "shadow"), ("amount > 0", "draft")]:
        create_rule(None, state, RuleTerms(when, "review"), state)
    overlap = ask(when="amount >= 100").json()["overlap"]
    assert [(each["name"], each["hits"]) for each in overlap["rules"]] == [("shadow", 3), ("live", 1)]
    assert (overlap["compared"], overlap["alone"]) == (4, 3)


def test_a_card_is_never_repeated_and_hindsight_is_refused(ask):
    found = ask(when=f'card == "{CARD}"')
    assert (found.json()["examples"][0]["values"]["card"], CARD in found.content.decode()) == ("•••• 4242", False)
    refused = ask(when='amount > 1 and label == "fraud"')
    assert (refused.status_code, refused.json()["detail"][:16]) == (400, "At character 16:")


def test_fraud_under_the_alert_threshold_is_what_the_model_misses(desk):
    desk.pay("caught", 0.99, fraud_known=0)
    desk.pay("missed", 0.001, fraud_known=0)
    desk.store()
    test = backtest(parse_condition("amount > 0"))
    assert (test.frauds, test.frauds_missed_by_model, test.queue_load.alerts_on_busiest_day) == (2, 1, 1)


LIVE_MAPPING = 'completed = { column = "result", values = ["ok"], pending = ["open"], declined = ["no"] }' + MAPPING
CONDITIONS = [
    'amount > 40 and count(by=user, within="1h") >= 2',
    'distinct(card, by=user, within="2h") >= 3 or note == "gift"',
    'total(amount, by=card, within="1d", where=amount >= 30) > 150',
    'count(by=user, within="3h", where=result == "declined") >= 1',
    "age(card) < 0.1 and not idle(user) > 0.05",
    'count(by=note, within="4h", where=amount > 20) >= 2',
    'count(within="1h") >= 4',
    "known_fraud(card) > 0",
    "tied_to_fraud(user)",
    "cluster_size(user) >= 3",
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (3, 4, 5))])
def test_live_hits_equal_the_backtests(seed, api, tmp_path, monkeypatch):
    """Payments come singly and in lists, some at one time and some late, with labels and amendments in between."""
    pick, time, sent = random.Random(seed), datetime(2025, 1, 1, 10, tzinfo=UTC), []

    def values():
        return {
            "amount": pick.choice([10, 30, 50, 90]),
            "card": pick.choice(["", *(f"c{n}" for n in range(20))]),
            "note": pick.choice(["", "", "", "Gift"]),
            "result": pick.choice(["ok", "ok", "no", "open"]),
        }

    store(tmp_path, row("first", result="ok"), mapping=LIVE_MAPPING)
    shop = Shop(api)
    rules = [create_rule(None, when, RuleTerms(when, "review"), pick.choice(["live", "shadow"])) for when in CONDITIONS]
    for _ in range(50):
        batch = []
        for _ in range(pick.choice([1, 1, 3])):
            time += timedelta(minutes=pick.choice([0, 5, 30, 60]))
            made = time - timedelta(minutes=pick.choice([0, 0, 0, 30, 300]))
            id, user = f"p{len(sent) + len(batch)}", f"u{pick.randrange(9)}"
            batch.append({"id": id, "time": made.isoformat(), "user": user} | values())
        if seed % 2:  # as a web process does in the background
            current_live_config().rules.prepare()
        shop.send(batch)
        sent += batch
        earlier = pick.choice(sent[-12:])
        if (luck := pick.random()) < 0.25:
            known_at = max(time + timedelta(hours=pick.choice([-3, 0, 2])), datetime.fromisoformat(earlier["time"]))
            shop.label({"id": earlier["id"], "fraud": luck < 0.18, "known_at": known_at.isoformat()})
        elif luck < 0.8:
            earlier.update(pick.sample(sorted(values().items()), 2))
            shop.send(earlier)

    monkeypatch.setattr("scoring.conditions.store._current", None)  # as in another process
    first = Transaction.objects.get(external_id="first").seq
    for rule in rules:
        test = backtest(parse_condition(rule.newest.when))
        live = set(RuleHit.objects.filter(period__rule=rule).values_list("transaction", flat=True))
        assert live == set(test.history.rows.seqs[test.places].tolist()) - {first}, rule.name
        assert 0 < len(live) < len(sent), rule.name


def test_a_later_models_score_is_hindsight(desk):
    fraud = desk.pay("ann", 0.01, fraud_known=0)
    desk.store()
    desk.scores[fraud] = 0.99
    desk.store()
    test = backtest(parse_condition("score < 0.1"))
    assert (test.frauds, test.frauds_missed_by_model, test.examples[0].score) == (1, 1, 0.01)


def test_a_verdict_of_fraud_on_a_ring_ties_later_payers_to_it(desk):
    members = desk.ring("farm")
    desk.run()
    desk.decide(members[0], "fraud")
    today = (datetime.now(UTC) - START) / timedelta(1)  # a verdict is known from when it is given
    for device in ("farm", "own"):
        desk.pay(f"newcomer at {device}", 0.01, day=today, device=device)
    desk.store()
    found = backtest(parse_condition("tied_to_ring()")).examples
    assert [each.values["user"] for each in found] == ["newcomer at farm"]
