import re

import pytest

from graphml.expressions.columns import ID
from graphml.expressions.errors import ExpressionError
from graphml.progress import silent
from scoring.conditions.parsing import parse_condition
from scoring.conditions.rows import all_rows
from scoring.decisions.lists import add_value_to_list
from scoring.imports.mapping_effect import UnacceptedChangeError
from scoring.models import RuleHit
from scoring.rules.actions import RuleTerms, create_rule
from scoring.serving.batch import score_pending
from scoring.sources.names import source_named
from tests.scoring import several_sources as data
from tests.scoring.serving.shop import Shop
from tests.scoring.several_sources import order, sign_in

AFTER_RESET = 'count(by=user, within="1h", source="sign-ins", where=kind == "password_reset") > 0'


@pytest.fixture
def till(api, tmp_path):
    data.store_all(tmp_path)
    return Shop(api)


def decided(till, row, source="transactions"):
    return till.send(row, route=f"sources/{source}/events")["decision"]


def ids_meeting(when, source=None):
    condition = parse_condition(when, source=source_named(source))
    rows = all_rows(as_decided=True, source=condition.source)
    return [id for id, hit in zip(rows.column(ID).to_list(), condition.hits(rows), strict=True) if hit]


@pytest.mark.slow
def test_a_rule_is_met_only_by_its_own_sources_rows_live_in_files_and_in_a_backtest(till, tmp_path):
    crowded = {"name": "Crowd", "when": 'distinct(user, by=device, within="1d") > 3', "source": "sign-ins"}
    made = till.admin.post("rules", crowded | {"action": "challenge", "state": "live"}).json()
    reset = till.admin.post("rules", {"name": "Reset", "when": AFTER_RESET, "action": "review", "state": "live"}).json()
    assert (made["source"], reset["source"]) == ("sign-ins", "transactions")

    assert decided(till, sign_in("s5", "2025-03-01T13:00:00", "u5", "d4"), "sign-ins") == "allow"
    assert decided(till, order("o5", "2025-03-01T13:01:00", "u5")) == "allow"
    assert decided(till, sign_in("s6", "2025-03-01T13:02:00", "u5", kind="password_reset"), "sign-ins") == "challenge"
    assert decided(till, order("o6", "2025-03-01T14:01:59", "u5")) == "review"
    assert decided(till, order("o7", "2025-03-01T14:02:00", "u5")) == "allow"
    data.store_sign_ins(tmp_path, sign_in("s7", "2025-03-01T15:00:00", "u6", kind="password_reset"))
    data.store_orders(tmp_path, order("o8", "2025-03-01T14:59:00", "u6"), order("o9", "2025-03-01T15:01:00", "u6"))
    score_pending(silent)

    hits = sorted(RuleHit.objects.values_list("transaction__external_id", "period__rule__name"))
    assert hits == [("o6", "Reset"), ("o9", "Reset"), ("s6", "Crowd"), ("s7", "Crowd")]
    test = till.admin.post("rules/backtest", {"when": crowded["when"], "source": "sign-ins"}).json()
    assert (test["source"], test["transactions"], test["hits"], test["unlabelled_amount"]) == ("sign-ins", 7, 2, 0)
    assert [(each["id"], each["amount"]) for each in test["examples"]] == [("s7", None), ("s6", None)]
    assert [each["name"] for each in test["overlap"]["rules"]] == ["Crowd"]
    test = till.admin.post("rules/backtest", {"when": AFTER_RESET}).json()
    assert (test["transactions"], [each["id"] for each in test["examples"]]) == (9, ["o9", "o6", "o2"])
    assert [each["name"] for each in till.admin.get("rules?source=sign-ins").json()["results"]] == ["Crowd"]
    moved = till.admin.patch(f"rules/{made['id']}", {"source": "transfers"})
    assert (moved.status_code, "stays one of the source sign-ins" in moved.json()["detail"]) == (400, True)


@pytest.mark.django_db
def test_a_files_row_is_history_by_its_own_sources_newest_time(tmp_path):
    data.store_orders(tmp_path), data.store_sign_ins(tmp_path, sign_in("s", "2025-06-01T00:00:00"))
    create_rule(None, "All", RuleTerms("amount > 0", "alert"), "shadow")
    data.store_orders(tmp_path, order("old", "2025-02-01T00:00:00"), order("new", "2025-03-02T00:00:00"))
    score_pending(silent)
    assert RuleHit.objects.get().transaction.external_id == "new"


@pytest.mark.django_db
def test_adding_a_source_changes_no_hit(tmp_path):
    conditions = ['count(within="1d") == 2', 'count(by=user, within="1d") == 1', "age(user) == 0", "idle() > 0.05"]
    conditions.append("cluster_size() == 1")
    data.store_orders(tmp_path)
    before = list(map(ids_meeting, conditions))
    data.store_sign_ins(tmp_path), data.store_transfers(tmp_path)
    assert list(map(ids_meeting, conditions)) == before
    assert before == [["o2"], ["1", "o3", "o4"], ["1", "o3", "o4"], ["o2"], ["1", "o2", "o3", "o4"]]


@pytest.mark.django_db
def test_by_is_matched_by_type_and_then_by_role(tmp_path):
    data.store_all(tmp_path)
    for when, source, expected in [
        ('total(amount, by=user, within="2h", source="transfers") == 500', None, []),
        ('total(amount, by=user, on=receiver, within="2h", source="transfers") == 500', None, ["o3"]),
        ('count(by=sender, within="1h", source="sign-ins") == 1', "transfers", ["1"]),
        ('count(by=receiver, within="2h", source="sign-ins") == 1', "transfers", ["1"]),
        ('total(amount, by=user, within="3h", source="transactions") == 10', "sign-ins", ["s3"]),
        ('count(by=user, within="3h", source="sign-ins") == 1', "sign-ins", ["1", "s2", "s3", "s4"]),
        ('idle(user, source="sign-ins") < 1 / 24', None, ["o2", "o4"]),
        ('cluster_size(user, source=["transactions", "sign-ins"]) == 3', None, ["o2", "o3"]),
    ]:
        assert ids_meeting(when, source) == expected, when


@pytest.mark.django_db
def test_what_a_source_lacks_is_refused_with_the_cause(tmp_path):
    data.store_all(tmp_path)
    for when, source, cause in [
        ("amount > 5", "sign-ins", "has no amount: its rows are events that move no money"),
        ('total(amount, by=user, within="1h", source="sign-ins") > 0', None, "'sign-ins' has no amount"),
        ('kind == "password_reset"', None, "It is one of 'sign-ins', whose rows a window can count"),
        ('count(by=card, within="1h", source="sign-ins") > 0', None, "has no entity of the type card"),
        ('known_fraud(card, source="sign-ins") > 0', None, "has no entity of the type card"),
        ('count(by=note, within="1h", source="sign-ins") > 0', None, "Say with `on` where"),
        ('count(by=user, on=device, within="1h", source="sign-ins") > 0', None, "the same type"),
        ('count(by=user, within="1h", source="sign-ins", where=note == "x") > 0', None, "has no column 'note'"),
        ('count(by=user, within="1h", source="signins") > 0', None, 'Did you mean `"sign-ins"`'),
        ('count(by=user, within="1h", source=transfers) > 0', None, 'Did you mean `"transfers"`'),
    ]:
        with pytest.raises(ExpressionError, match=re.escape(cause)):
            parse_condition(when, source=source_named(source))


@pytest.mark.django_db
def test_dropping_a_column_names_the_rule_of_another_source_that_counts_it(tmp_path):
    data.store_all(tmp_path)
    create_rule(None, "Reset", RuleTerms(AFTER_RESET, "review"), "live")
    with pytest.raises(UnacceptedChangeError, match="rule 'Reset' would stop working"):
        data.store_sign_ins(tmp_path, mapping=data.SIGN_INS_MAPPING.replace('["kind"]', "[]"))


def test_lists_act_on_every_sources_rows_by_type(till):
    create_rule(None, "All", RuleTerms("not is_blank(user)", "challenge"), "live", source=source_named("sign-ins"))
    add_value_to_list(None, "user", "u2", "block", "Mule")
    add_value_to_list(None, "ip", "203.0.113.0/24", "block", "Proxies")
    add_value_to_list(None, "device", "d4", "allow", "Their own")
    time = "2025-03-02T09:00:00"
    assert decided(till, data.transfer("t3", time, "u1", "u2"), "transfers") == "block"
    assert decided(till, order("o5", time, "u2")) == "block"
    cells = [{"user": "u2"}, {"ip": "203.0.113.9"}, {"user": "u4", "device": "d4"}, {"user": "u1", "device": "d4"}]
    found = [decided(till, sign_in(f"n{at}", time, **each), "sign-ins") for at, each in enumerate(cells)]
    assert found == ["block", "block", "allow", "challenge"]
