"""Starting and ending the periods in which rules run. Callers hold `audit.locked()`, and have checked the role."""

from typing import Any

from django.db.models import Prefetch, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from graphml.errors import InputError
from scoring.events.clock import newest_time_of
from scoring.events.log import locked_log
from scoring.models import Rule, RuleCursor, RulePeriod, RuleState, RuleVersion
from scoring.outbound import feed
from scoring.registry.trained_models import RECENT
from scoring.rules.met_rules import MetRule

MOST_RUNNING = 500


def all_rules() -> QuerySet[Rule]:
    """With their versions and periods, so that no property of a rule makes a query."""
    periods = RulePeriod.objects.select_related("version__author", "started_by")
    versions = RuleVersion.objects.select_related("author")
    rules = Rule.objects.select_related("source").order_by("pk")
    return rules.prefetch_related(Prefetch("periods", periods), Prefetch("versions", versions))


def running_periods() -> QuerySet[RulePeriod]:
    unexpired = Q(version__expires_at=None) | Q(version__expires_at__gt=timezone.now())
    return RulePeriod.objects.filter(unexpired, ended_at=None).select_related("rule", "version")


def start_period(actor: User | None, version: RuleVersion, state: RuleState) -> None:
    if running_periods().count() >= MOST_RUNNING:
        raise InputError(f"{MOST_RUNNING} rules are live or in shadow, which is the limit. Retire one first.")
    now = newest_time_of(version.rule.source_id)
    with locked_log() as log:
        RuleCursor.objects.get_or_create(pk=1, defaults={"checked_to": log.last_seq})
        period = RulePeriod.objects.create(
            rule=version.rule,
            version=version,
            state=state,
            started_by=actor,
            after_seq=log.last_seq,
            covers_from=now and now - RECENT,
        )
    _announce(actor, "rule.started", period)


def end_period(actor: User | None, period: RulePeriod) -> None:
    has_expired = period.version.has_expired
    with locked_log() as log:
        period.ended_at, period.last_seq = period.version.expires_at if has_expired else timezone.now(), log.last_seq
        period.save(update_fields=["ended_at", "last_seq"])
    _announce(actor, "rule.stopped", period, expired=has_expired)


def end_expired_rules() -> None:
    """Tell the audit log and the feed. The rules stopped applying at their expiry, whenever this runs."""
    expired = RulePeriod.objects.filter(ended_at=None, version__expires_at__lte=timezone.now())
    if expired.exists():
        with audit.locked():
            for period in expired.select_related("rule", "version"):
                end_period(None, period)


def note_change() -> None:
    """Have every process compile the rules anew for its next payment."""
    RuleCursor.objects.update(changed_at=timezone.now())


def _announce(actor: User | None, kind: str, period: RulePeriod, **details: Any) -> None:
    rule, version = period.rule, period.version
    note_change()
    audit.record(actor, kind, rule, name=rule.name, version=version.number, state=period.state, **details)
    if period.state == RuleState.LIVE:
        feed.publish(kind, rule=MetRule.of(period)._asdict(), expires_at=version.expires_at, **details)
