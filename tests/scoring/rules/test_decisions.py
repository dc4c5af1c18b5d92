import re
from itertools import combinations, product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from graphml.progress import silent
from monitoring.jobs import notify
from monitoring.models import Notice
from scoring.conditions.rows import rows_of
from scoring.decisions.list_matches import ListMatch
from scoring.decisions.policy import DecisionPolicy
from scoring.imports.mapping_effect import UnacceptedChangeError
from scoring.models import RuleAction, RuleCursor, RuleHit, Transaction
from scoring.rules.actions import RuleTerms, create_rule, edit_rule
from scoring.rules.met_rules import MetRule
from scoring.serving import batch
from scoring.serving.batch import score_pending
from scoring.serving.live_config import current_live_config
from tests.scoring.files import MAPPING, row, store


def live(name, when, action, state="live"):
    return create_rule(None, name, RuleTerms(when, action), state)


def hits():
    return sorted(RuleHit.objects.values_list("transaction__external_id", "period__rule__name"))


def test_every_mix_of_lists_rules_amount_and_score_follows_the_manuals_table():
    policy = DecisionPolicy(True, "USD", calibrated_for=1, review_from=0.3, block_from=0.8, amount_limit=1000)
    action_sets = [each for size in range(6) for each in combinations(RuleAction.values, size)]
    list_sets = [(), ("block",), ("allow",), ("allow", "block")]
    for actions, lists, score, amount in product(action_sets, list_sets, (None, 0.1, 0.5, 0.9), (10, 5000)):
        counted = 0 if "allow" in actions else score or 0
        table = [
            ("block" in lists, "block"),
            ("allow" in lists, "allow"),
            ("block" in actions or counted >= 0.8, "block"),
            ("review" in actions or counted >= 0.3 or amount > 1000, "review"),
            ("challenge" in actions, "challenge"),
            (True, "allow"),
        ]
        listed = [ListMatch(1, kind, "user", "u", "x") for kind in lists]
        reply = policy.reply(score and (1, score), amount, listed, [], [MetRule(1, "R", 1, each) for each in actions])
        assert reply.decision == next(decision for applies, decision in table if applies)
        assert reply.held == (not lists and (counted >= 0.3 or amount > 1000))


def test_a_files_rows_are_decided_as_live_ones_are_with_no_model(shop, tmp_path):
    live("Fast", 'count(by=user, within="1h") >= 3', "review")
    live("Large", "amount > 100", "block")
    live("Odd", 'note == "odd"', "challenge")
    live("Tried", "amount < 100", "block", "shadow")
    cells = [{}, {"note": "odd"}, {}, {"amount": 500}]
    sent = shop.send([row(f"s{place}", user="sent", **each) for place, each in enumerate(cells)])
    store(tmp_path, *(row(f"f{place}", user="filed", **each) for place, each in enumerate(cells)))
    assert [each["decision"] for each in sent] == ["allow", "challenge", "review", "block"]
    for place, answer in enumerate(sent):
        for stored in (shop.look_up(f"f{place}"), shop.look_up(f"s{place}")):
            assert [stored.get(name) for name in ("decision", "reasons", "rules")] == [
                answer.get(name) for name in ("decision", "reasons", "rules")
            ]
    assert [id for id, name in hits() if name == "Tried"] == ["f0", "f1", "f2", "s0", "s1", "s2"]


def test_hits_are_recorded_once_and_history_has_none(shop, tmp_path):
    store(tmp_path, row("before", amount=500))
    rule = live("Large", "amount > 100", "block")
    shop.send(row("sent", amount=500))
    filed = [row("filed", amount=500), row("small"), row("history", amount=500, time="2024-06-01T10:00:00")]
    store(tmp_path, *filed)
    edit_rule(None, rule, state="live", when="amount > 1")
    shop.send([row("sent", amount=500), row("sent2", amount=0)])
    shop.send(row("sent", amount=600))
    store(tmp_path, *filed, row("sent", amount=600))
    RuleCursor.objects.update(checked_to=0)
    score_pending(silent)
    assert hits() == [("filed", "Large"), ("sent", "Large")]
    assert [shop.look_up(id)["decision"] for id in ("before", "history", "filed")] == ["allow", "allow", "block"]


@pytest.mark.slow
def test_rules_read_the_score_outlast_a_promotion_and_run_when_the_model_fails(trained_shop, tmp_path, monkeypatch):
    from tests.scoring.files import store_file, write

    shop = trained_shop
    shop.go_live()
    live("Scored", "score >= 0", "alert")
    live("Unscored", "is_blank(score)", "block")
    rows = [{name: "" if cell is None else cell for name, cell in each.items()} for each in shop.rows[:3]]
    assert shop.send(shop.rows[0])["rules"][0]["name"] == "Scored"
    store_file(write(tmp_path / "more.csv", rows[1:2]), None)
    shop.go_live()
    assert [name for _, name in hits()] == ["Scored", "Scored"]
    monkeypatch.setattr(batch, "score_stored", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        store_file(write(tmp_path / "more.csv", rows[2:]), None)
    assert shop.look_up(Transaction.objects.latest("seq").external_id)["decision"] == "block"


def test_a_dropped_column_is_warned_of_and_its_rule_is_skipped_with_a_notice(shop, tmp_path):
    live("Foreign", 'note != "home"', "block")
    live("Large", "amount > 100", "review")
    without = MAPPING.replace('features = ["note"]', "features = []")
    with pytest.raises(UnacceptedChangeError, match="The live rule 'Foreign' would stop working"):
        store(tmp_path, row("a"), mapping=without)
    store(tmp_path, row("a"), mapping=without, accept_change=True)
    assert shop.send(row("b", amount=500))["decision"] == "review"
    assert hits() == [("b", "Large")]
    notify(silent)
    notify(silent)
    notice = Notice.objects.get(kind="rule")
    assert notice.user == shop.admin_user and notice.text.startswith("Foreign, version 1: It no longer fits")


def test_a_rule_that_fails_costs_neither_the_payment_nor_the_other_rules(shop, monkeypatch):
    live("Fast", 'count(by=user, within="1h") >= 1', "block")
    live("Large", "amount > 100", "review")
    monkeypatch.setattr(type(rows_of([])), "history", lambda *_: 1 / 0)
    assert shop.send(row("a", amount=500))["decision"] == "review"
    notify(silent)
    assert "Fast, version 1: It was skipped" in Notice.objects.get(kind="rule").text


def test_a_payment_asks_nothing_of_the_rules_tables_unless_it_hits(shop):
    def asked(id):
        shop.send(row(f"warm {id}"))
        with CaptureQueriesContext(connection) as queries:
            shop.send(row(id))
        return len([each for each in queries if "scoring_rule" in each["sql"]])

    assert asked("a") == 1  # the one query for the mapping, the model and the thresholds
    live("Large", "amount > 100", "block")
    assert asked("b") == 1


def test_windows_and_columns_cost_a_payment_no_query_about_transactions(shop):
    when = 'count(by=card, within="1d", where=note == "gift") == 2 and starts_with(user, "an") and id != "third"'
    live("Gifts", when, "review")
    current_live_config().rules.prepare()
    gift = {"time": "2025-01-01T11:00:00Z", "amount": 5, "user": "ann", "card": "c9", "note": "gift"}
    assert shop.send(gift | {"id": "one"})["decision"] != "review"
    with CaptureQueriesContext(connection) as queries:
        assert shop.send(gift | {"id": "two"})["decision"] == "review"
    assert not [
        each for each in queries if re.search(r"scoring_importspan|t\.features|SELECT id, value FROM", each["sql"])
    ]


def test_challenge_is_in_no_figure_until_a_rule_has_it(shop):
    assert b"challenge" not in shop.admin.get("metrics").content
    live("Odd", 'note == "odd"', "challenge")
    shop.send(row("a", note="odd"))
    assert b'recent_answers{decision="challenge"} 1.0' in shop.admin.get("metrics").content
