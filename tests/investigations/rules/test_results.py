import re
from datetime import date, timedelta

import pytest
from django.utils import timezone

from investigations.rules.backtest import backtest
from investigations.rules.problems import rule_problems
from investigations.rules.results import RuleResults, Tally, rule_results
from scoring.conditions.parsing import parse_condition
from scoring.models import RuleHit, RulePeriod
from scoring.rules.actions import RuleTerms, create_rule, edit_rule
from tests.desk import START


def started(desk, when, action="review"):
    desk.pay("first", None)
    desk.run()
    return create_rule(None, "Large", RuleTerms(when, action), "live")


def problems():
    return [(problem.kind, problem.text) for problem in rule_problems()]


@pytest.mark.slow
def test_results_follow_verdicts_and_leave_out_what_was_taken_back(desk):
    rule = started(desk, "amount > 500")
    idle = create_rule(None, "Idle", RuleTerms("amount < 0", "block"), "live")
    assert rule_results([rule]) == {rule.pk: RuleResults()}
    ids = [desk.pay(name, None, amount="1000") for name in "abcde"]
    desk.run()
    edit_rule(None, rule, state="shadow", when="amount > 50")
    desk.pay("f", None, amount="600", day=1)
    desk.pay("g", None, day=1)
    desk.run()
    for id, verdict in zip(ids, ("fraud", "suspicious", "legitimate"), strict=False):
        desk.decide(id, verdict)
    desk.take_back(ids[3])
    results = rule_results([rule, idle])
    assert results[idle.pk] == RuleResults()
    found = results[rule.pk]
    assert found.by_version == {(1, "live"): Tally(5, 1, 1, 1, 4600, 1000), (2, "shadow"): Tally(2, amount=700)}
    assert (found.live.precision, found.shadow.precision) == (2 / 3, None)
    days = {(date(2019, 3, 1), "live"): 4, (date(2019, 3, 2), "live"): 1, (date(2019, 3, 2), "shadow"): 2}
    assert {key: tally.hits for key, tally in found.by_day.items()} == days


def test_a_rule_floods_from_100_hits_that_are_a_large_share(desk):
    started(desk, "amount > 500", "challenge")
    for number in range(199):
        desk.pay("ann", None, amount="900" if number % 2 else "1")
    desk.store()
    assert problems() == []
    desk.pay("ann", None, amount="900")
    desk.store()
    assert problems() == [("floods", "It hit 100 of the 200 transactions that it checked in the last day.")]


def test_a_rule_is_stale_after_a_month_of_traffic_without_a_hit(desk):
    started(desk, "amount > 500")
    today = (timezone.now() - START).days - 1
    RulePeriod.objects.update(started_at=timezone.now() - timedelta(31))
    assert problems() == []
    desk.pay("ann", None, amount="900", day=today)
    desk.store()
    assert problems() == []
    RuleHit.objects.update(created_at=timezone.now() - timedelta(31))
    assert problems() == [("stale", "It has hit no transaction in 30 days.")]


def test_a_rule_is_stale_when_analysts_keep_finding_its_hits_legitimate(desk):
    started(desk, "amount > 500")
    ids = [desk.pay("ann", None, amount="900") for _ in range(20)]
    desk.run()
    assert problems() == []
    desk.decide(ids[0], "legitimate")
    assert [kind for kind, _ in problems()] == ["stale"]


def test_results_a_backtest_and_the_explorer_count_money_alike(desk, client):
    rule = started(desk, 'user == "ann"')
    for amount, result in [("300", "done"), ("5000", "refused"), ("-40", "done"), ("-7", "refused")]:
        desk.pay("ann", None, amount=amount, result=result)
    desk.run()
    tally, test = rule_results([rule])[rule.pk].live, backtest(parse_condition('user == "ann"'))
    assert (tally.amount, tally.refunded) == (test.unlabelled_amount, test.refunded) == (300, 40)
    client.force_login(desk.ana)
    assert re.search(r"Paid</dt><dd>300\b", client.get("/explorer/", {"when": 'user == "ann"'}).text)


def test_both_charts_draw_what_was_decided_suspicious_as_that(desk, client):
    rule = started(desk, "amount > 500")
    ids = [desk.pay(name, None, amount="1000") for name in "abb"]
    desk.run()
    desk.decide(ids[1], "suspicious")
    client.force_login(desk.ana)
    for page in client.get(f"/rules/{rule.pk}/"), client.post("/rules/backtest/", {"when": "amount > 500"}):
        assert [bar.tip for bar in page.context["chart"].chart.bars] == ["1 Mar: 2 suspicious", "1 Mar: 1 unlabelled"]
