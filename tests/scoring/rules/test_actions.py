from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from accounts.models import AuditEntry, User
from graphml.errors import InputError
from scoring.errors import StaleError
from scoring.models import FeedEvent, Rule, RuleState
from scoring.rules.actions import RuleTerms, create_rule, edit_rule, set_rule_state
from scoring.rules.periods import end_expired_rules
from tests.scoring.files import row

LARGE = {"name": "Large", "when": "amount > 100", "action": "block"}


def person(role):
    return User.objects.create(username=role, roles=[role])


def running(rule):
    rule.refresh_from_db()
    return tuple(period and period.version.number for period in (rule.live, rule.shadow))


def test_nothing_that_an_analyst_does_changes_what_is_live(shop):
    ana = person("analyst")
    rule = create_rule(person("approver"), "Large", RuleTerms("amount > 100", "block"), "live")
    edit_rule(ana, rule, when="amount > 5")
    set_rule_state(ana, rule, "shadow")
    assert running(rule) == (1, 2)
    for state in RuleState.values:
        for number in (None, 1, 2):
            try:
                set_rule_state(ana, rule, state, number)
            except PermissionDenied:
                assert state in ("live", "retired") or number != 2
            assert running(rule)[0] == 1
    for change in ({"name": "Other"}, {"state": "live", "action": "allow"}, {"state": "retired", "note": "x"}):
        with pytest.raises(PermissionDenied):
            edit_rule(ana, rule, **change)
    with pytest.raises(PermissionDenied):
        create_rule(ana, "Mine", RuleTerms("amount > 1", "allow"), "live")
    assert [(each.name, each.versions.count()) for each in Rule.objects.all()] == [("Large", 2)]
    assert [each["decision"] for each in shop.send([row("a", amount=50), row("b", amount=500)])] == ["allow", "block"]


def test_the_second_of_two_editors_is_told_and_overwrites_nothing(shop):
    rule = create_rule(None, "Large", RuleTerms("amount > 100", "block"))
    edit_rule(person("analyst"), Rule.objects.get(), based_on=1, when="amount > 200")
    with pytest.raises(StaleError, match="analyst has saved version 2"):
        edit_rule(None, rule, based_on=1, action="review")
    assert shop.admin.patch(f"rules/{rule.pk}", {"state": "live", "revision": 1}).status_code == 409
    saved = edit_rule(None, rule, based_on=2, action="review")
    assert (saved.number, saved.when) == (3, "amount > 200")
    assert edit_rule(None, rule, action="review") == saved


def test_a_rule_goes_live_changes_rolls_back_and_retires_through_the_api(shop):
    def change(**body):
        response = shop.admin.patch(f"rules/{made['id']}", body)
        assert response.status_code == 200, response.content
        return [response.json()[name] for name in ("state", "version", "revision")]

    def answer(id):
        return shop.send(row(id, amount=150))

    made = shop.admin.post("rules", LARGE | {"state": "live"}).json()
    first = answer("a")
    assert first["rules"] == [{"id": made["id"], "name": "Large", "version": 1, "action": "block"}]
    assert first["reasons"][0] == "It meets the rule “Large”, version 1, whose action is block."
    assert change(action="challenge") == ["live", 1, 2]
    assert change(state="live") == change(state="live") == ["live", 2, 2]
    assert answer("b")["decision"] == "challenge"
    assert change(state="live", version=1) == change(name="Big") == ["live", 1, 2]
    assert shop.admin.patch(f"rules/{made['id']}", {"state": "live", "priority": "low"}).status_code == 409
    assert answer("c")["rules"] == [first["rules"][0] | {"name": "Big"}]
    assert change(state="retired") == ["retired", 2, 2]
    assert answer("d").keys() == {"id", "score", "decision", "reasons", "model", "degraded"}
    assert answer("a") == first
    assert shop.admin.get("rules?state=live").json()["count"] == 0
    told = [(each.kind, each.data["rule"]["version"]) for each in FeedEvent.objects.order_by("pk")]
    assert told == [(kind, number) for number in (1, 2, 1) for kind in ("rule.started", "rule.stopped")]
    audited = set(AuditEntry.objects.filter(target_type="scoring.rule").values_list("action", flat=True))
    assert audited == {f"rule.{each}" for each in ("created", "edited", "started", "stopped", "renamed", "retired")}


def test_a_rule_stops_at_its_expiry_with_no_worker(shop, monkeypatch):
    end = timezone.now() + timedelta(hours=1)
    rule = create_rule(None, "Large", RuleTerms("amount > 100", "block", expires_at=end), "live")
    assert shop.send(row("a", amount=150))["decision"] == "block"
    monkeypatch.setattr(timezone, "now", lambda: end + timedelta(minutes=1))
    assert shop.send(row("b", amount=150))["decision"] == "allow"
    end_expired_rules()
    end_expired_rules()
    assert (rule.periods.get().ended_at, rule.state) == (end, "draft")
    assert [each.data.get("expired") for each in FeedEvent.objects.order_by("pk")] == [None, True]
    with pytest.raises(InputError, match="has expired"):
        set_rule_state(None, rule, "live")


def test_bad_rules_are_refused_with_the_cause(shop):
    assert shop.admin.post("rules", LARGE).json()["state"] == "draft"
    for change, cause in [
        ({"name": " large"}, "is named 'large' already"),
        ({"name": "x" * 101}, "the limit is 100"),
        ({"when": "amont > 1"}, "Did you mean `amount`"),
        ({"when": 'label == "fraud"'}, "label"),
        ({"action": "deny"}, "action"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "in the past"),
    ]:
        response = shop.admin.post("rules", LARGE | {"name": "Other"} | change)
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.content
    assert Rule.objects.count() == 1
