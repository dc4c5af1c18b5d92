"""Running rules that need a person: they are broken, flood, or have gone stale."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from graphml import humanize
from investigations.models import UPHELD, Verdict
from scoring.conditions.parsing import rule_vocabularies
from scoring.events.clock import future_from, newest_time_of
from scoring.models import ALERTING, Rule, RuleAction, RuleHit, RulePeriod, RuleState, Transaction
from scoring.rules.periods import running_periods
from scoring.rules.rule_set import misfits

DAY, WEEK, MONTH = timedelta(days=1), timedelta(days=7), timedelta(days=30)
FLOOD_HITS, FLOOD_SHARE, FLOOD_FACTOR = 100, 0.05, 5
WRONG_IN_A_ROW = 20


class RuleProblem(NamedTuple):
    period: RulePeriod
    kind: Literal["broken", "floods", "stale"]
    text: str


def rule_problems(rules: Collection[Rule] | None = None) -> Iterator[RuleProblem]:
    """Of these rules, or of all. Read from the record, so each holds for as long as its cause does."""
    if not (periods := [period for period in running_periods() if rules is None or period.rule in rules]):
        return
    unfit = misfits(periods, rule_vocabularies())
    newest = {source: newest_time_of(source) for source in {period.rule.source_id for period in periods}}
    for period in periods:
        if period in unfit:
            yield RuleProblem(period, "broken", f"It no longer fits the mapping, and is skipped. {unfit[period]}")
            continue
        if period.failed_at and period.failed_at > timezone.now() - DAY:
            text = f"It was skipped, last at {period.failed_at:%H:%M} UTC on {humanize.day(period.failed_at)}."
            yield RuleProblem(period, "broken", f"{text} {period.error}")
        if period.state != RuleState.LIVE:
            continue
        now = newest[period.rule.source_id]
        if now and period.version.action != RuleAction.ALLOW and (text := _flood(period, now)):
            yield RuleProblem(period, "floods", text)
        if text := _staleness(period):
            yield RuleProblem(period, "stale", text)


def _flood(period: RulePeriod, now: datetime) -> str:
    """`now` is that of the rule's source."""
    last_day = (now - DAY, future_from())
    if (hits := _hits(period, DAY).filter(transaction__time__range=last_day).count()) < FLOOD_HITS:
        return ""
    rows = _checked(period).filter(time__range=last_day).count()
    if hits >= FLOOD_SHARE * rows:
        return f"It hit {hits:,} of the {max(hits, rows):,} {period.rule.source.noun}s that it checked in the last day."
    if period.started_at > timezone.now() - WEEK - DAY:
        return ""
    before = _hits(period, WEEK + DAY).filter(transaction__time__range=(now - WEEK - DAY, now - DAY)).count()
    if hits >= FLOOD_FACTOR * before / WEEK.days:
        return f"It hit {hits:,} {period.rule.source.noun}s in the last day, and {before:,} in the week before."
    return ""


def _staleness(period: RulePeriod) -> str:
    hits = _hits(period, MONTH)
    if period.version.action in ALERTING:
        judged = hits.filter(transaction__alert_item__verdict__in=[*UPHELD, Verdict.LEGITIMATE]).order_by("-created_at")
        verdicts = list(judged.values_list("transaction__alert_item__verdict", flat=True)[:WRONG_IN_A_ROW])
        if verdicts.count(Verdict.LEGITIMATE) == WRONG_IN_A_ROW:
            return f"Analysts found the last {WRONG_IN_A_ROW} of its hits that they decided to be legitimate."
    since = timezone.now() - MONTH
    if period.started_at > since or hits.exists():
        return ""
    has_traffic = _checked(period).filter(time__gt=since).exists()
    return f"It has hit no {period.rule.source.noun} in {MONTH.days} days." if has_traffic else ""


def _checked(period: RulePeriod) -> QuerySet[Transaction]:
    return Transaction.objects.of_source(period.rule.source_id).filter(seq__gt=period.after_seq)


def _hits(period: RulePeriod, recorded_within: timedelta) -> QuerySet[RuleHit]:
    return period.hits.filter(created_at__gt=timezone.now() - recorded_within, transaction__voided=False)
