"""Running rules on transactions. One that can't be worked out is skipped, and its failure is kept for a notice."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from django.utils import timezone

from graphml.errors import InputError
from graphml.expressions.checker import check_condition
from graphml.expressions.terms import Condition, hits_of
from graphml.expressions.values import Bools
from scoring.conditions.arrival import Arrival
from scoring.conditions.live_windows import LiveWindows
from scoring.conditions.parsing import Vocabularies, rule_vocabularies, vocabulary_of
from scoring.conditions.rows import rows_of
from scoring.conditions.store import current_store
from scoring.db import bulk_sql
from scoring.models import ALERTING, RulePeriod, RuleState, SourceRef, source_pk
from scoring.rules.periods import running_periods

logger = logging.getLogger(__name__)

LAST_RULE_CHANGE = "SELECT changed_at FROM scoring_rulecursor"
SECONDS_BETWEEN_FAILURES = 60  # a process notes no more of one rule's

Scores = dict[int, float]  # by seq
Hits = dict[int, list[RulePeriod]]  # by seq, for the rows that have any


class RuleSet:
    """Rules with their conditions compiled. The periods come with their rule and version."""

    def __init__(self, periods: Sequence[RulePeriod]) -> None:
        self._conditions = defaultdict[int, dict[RulePeriod, Condition]](dict)  # by source
        self._noted: dict[int, float] = {}
        if periods:
            self._compile(periods, rule_vocabularies())
        self._windows = LiveWindows([each for some in self._conditions.values() for each in some.values()])

    def prepare(self) -> None:
        """For a web process's background: does ahead what the next payment would have to wait for."""
        if self._conditions:
            self._windows.prepare(current_store())

    def _compile(self, periods: Sequence[RulePeriod], vocabularies: Vocabularies) -> None:
        for period in periods:
            try:
                condition = condition_of(period, vocabularies)
                self._conditions[period.rule.source_id][period] = condition
            except Exception as error:
                self._note_failure(period, error)

    def hits(
        self, seqs: list[int], scores: Scores | None = None, arrival: Arrival | None = None, source: SourceRef = None
    ) -> Hits:
        """For rows of one source. `scores` has those that are not stored yet. An arrival has just these rows."""
        if not (seqs and (conditions := self._conditions.get(source_pk(source)))):
            return {}
        found: Hits = defaultdict(list)
        periods, (lines, places) = list(conditions), self._lines(conditions, seqs, scores, arrival).nonzero()
        for line, place in zip(lines.tolist(), places.tolist(), strict=True):
            if not periods[line].version.has_expired:
                found[seqs[place]].append(periods[line])
        return found

    def _lines(
        self, conditions: dict[RulePeriod, Condition], seqs: list[int], scores: Scores | None, arrival: Arrival | None
    ) -> Bools:
        try:
            rows = rows_of(seqs, scores, as_decided=True, arrival=arrival)
            self._windows.answer(rows)
            return hits_of(list(conditions.values()), rows)
        except Exception:
            return np.array([self._line(*each, seqs, scores) for each in conditions.items()])

    def _line(self, period: RulePeriod, condition: Condition, seqs: list[int], scores: Scores | None) -> Bools:
        try:
            return condition.hits(rows_of(seqs, scores, as_decided=True))
        except Exception as error:
            self._note_failure(period, error)
            return np.zeros(len(seqs), np.bool_)

    def _note_failure(self, period: RulePeriod, error: Exception) -> None:
        if time.monotonic() - self._noted.get(period.pk, -np.inf) < SECONDS_BETWEEN_FAILURES:
            return
        self._noted[period.pk] = time.monotonic()
        is_explained = isinstance(error, InputError)
        logger.error("Rule %s is skipped", period.rule_id, exc_info=None if is_explained else error)
        cause = str(error) if is_explained else f"It failed with a {type(error).__name__}. The log has more."
        RulePeriod.objects.filter(pk=period.pk).update(failed_at=timezone.now(), error=cause)


@lru_cache(maxsize=1)
def running_rules(last_change: object, mapping: object) -> RuleSet:
    """Given the result of `LAST_RULE_CHANGE`, and whatever tells one mapping from another."""
    return RuleSet(list(running_periods()) if last_change else [])


def condition_of(period: RulePeriod, vocabularies: Vocabularies) -> Condition:
    return check_condition(period.version.when, vocabulary_of(vocabularies, period.rule.source_id))


def misfits(periods: Iterable[RulePeriod], vocabularies: Vocabularies) -> dict[RulePeriod, str]:
    """Those whose conditions a mapping can't read, with the cause."""
    causes = {}
    for period in periods:
        try:
            condition_of(period, vocabularies)
        except InputError as error:
            causes[period] = str(error)
    return causes


def record_hits(hits: Iterable[tuple[int, RulePeriod]]) -> None:
    """Store pairs of a seq and a period, as part of the caller's transaction. Those that are there already stay."""
    now = bulk_sql.now_text()
    rows = [
        (seq, period.pk, now, period.state == RuleState.LIVE and period.version.action in ALERTING)
        for seq, period in hits
    ]
    if rows:
        columns = "transaction_id, period_id, created_at, awaits_alert"
        sql = f"INSERT INTO scoring_rulehit ({columns}) VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
        bulk_sql.execute_many(sql, sorted(rows))  # in one order, so that two writers can't deadlock
