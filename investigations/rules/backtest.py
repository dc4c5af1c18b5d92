"""The backtest: what a rule's condition would have hit, from what was known at each transaction's time."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from graphml.clock import to_datetime, to_micros
from graphml.errors import InputError
from graphml.expressions.columns import AMOUNT, ID, LABEL, RESULT, SCORE, TIME, Column
from graphml.expressions.parts import column_term
from graphml.expressions.terms import Condition, for_reading
from graphml.expressions.values import BLANK, Bools, Floats, Texts
from graphml.results import DECLINED
from investigations.explorer.figures import paid_and_refunded
from investigations.models import AlertItem, Policy, Verdict
from scoring.conditions.parsing import current_columns, rule_vocabularies
from scoring.conditions.rows import all_rows
from scoring.events.clock import newest_time
from scoring.models import FRAUD, LEGITIMATE, Rule, RulePeriod, SourceRef
from scoring.rules.periods import running_periods
from scoring.rules.rule_set import condition_of
from scoring.sources.mappings import mapping_of, required_version
from scoring.sources.names import source_named

UNLABELLED = "unlabelled"
EXAMPLES = 4  # of each label
EXAMPLE_COLUMNS = 4
OVERLAP_SAMPLE = 1_000

Places = NDArray[np.intp]


class LabelledRows:
    """One source's stored rows from a time on, oldest first, with what is known of them today."""

    def __init__(self, since: datetime | None = None, source: SourceRef = None) -> None:
        version = required_version(source)
        self.source, self.columns, self.schema = (
            version.source,
            current_columns(source),
            mapping_of(version).graph_schema,
        )
        self.since, self.rows = since, all_rows(since, source=self.columns.source)
        self.as_decided = replace(self.rows, as_decided=True)  # which is how a rule sees them
        self.times = np.asarray(self.rows.column(TIME))
        labels = self._texts(LABEL)
        self.fraud = labels.among({FRAUD})
        self.matured = np.zeros(len(self.rows), np.bool_)  # legitimate by the mapping's `legitimate_after` alone
        if (wait := self.schema.legitimate_after) is not None and (now := newest_time()):
            self.matured = (labels.codes == BLANK) & (self.times + wait <= to_micros(now))
        self.legitimate = labels.among({LEGITIMATE}) | self.matured
        self.by_label = {FRAUD: self.fraud, LEGITIMATE: self.legitimate, UNLABELLED: ~(self.fraud | self.legitimate)}

    @cached_property
    def scores(self) -> Floats:
        """Each row's first, since a later model may have learnt from its label."""
        return np.asarray(self.as_decided.column(SCORE))

    @cached_property
    def money(self) -> tuple[Floats, Floats]:
        """What each paid, and what it refunded."""
        return paid_and_refunded(np.asarray(self.rows.column(AMOUNT)), self._texts(RESULT).among({DECLINED}))

    @cached_property
    def payers(self) -> NDArray[np.int64]:
        """A number for each payer. A row that names none has one of its own."""
        own = -1 - np.arange(len(self.rows))
        if (payer := self.columns.payer) is None:
            return own
        codes = self._texts(payer).codes
        return np.where(codes == BLANK, own, codes)

    @cached_property
    def days(self) -> tuple[list[date], Places]:
        """The days that have transactions, in the mapping's zone, and the place of each one's first."""
        zone, days, starts, place = ZoneInfo(self.schema.timezone), list[date](), list[int](), 0
        while place < len(self.times):
            days.append(to_datetime(self.times[place]).astimezone(zone).date())
            starts.append(place)
            midnight = datetime.combine(days[-1] + timedelta(1), time(), zone)
            place = max(int(np.searchsorted(self.times, float(to_micros(midnight)))), place + 1)
        return days, np.array(starts, np.intp)

    def _texts(self, column: Column) -> Texts:
        texts: Texts = column_term(column, self.schema.timezone).values(self.rows)
        return texts


@dataclass(frozen=True)
class Day:
    day: date
    frauds: int
    legitimate: int
    unlabelled: int
    suspicious: int  # of the unlabelled, by an analyst's verdict

    @property
    def hits(self) -> int:
        return self.frauds + self.legitimate + self.unlabelled


@dataclass(frozen=True)
class QueueLoad:
    """The alerts that the hits would add at most: one for each payer and day, without those that a score raises."""

    alerts_a_day: float
    busiest_day: date | None
    alerts_on_busiest_day: int


@dataclass(frozen=True)
class Overlap:
    period: RulePeriod
    hits: int


@dataclass(frozen=True)
class Overlaps:
    compared: int  # all of the hits, or so many that are spread evenly over them
    alone: int  # of those, the ones that no live rule hits
    rules: list[Overlap]


@dataclass(frozen=True)
class Example:
    seq: int
    id: str
    time: datetime
    amount: float | None  # an event has none
    score: float | None
    label: str
    values: dict[str, str | None]  # the payer, and columns that the condition reads


class Backtest:
    """Its further parts are worked out when they are read. `rule` is one that is left out of the overlap."""

    def __init__(self, condition: Condition, history: LabelledRows, rule: Rule | None = None) -> None:
        self.condition, self.history, self._rule = condition, history, rule
        self.places = np.flatnonzero(condition.hits(history.as_decided) if len(history.rows) else [])
        fraud, good, unlabelled = (self._hit(rows) for rows in history.by_label.values())
        self.transactions, self.hits = len(history.rows), len(self.places)
        self.frauds, self.legitimate, self.unlabelled = len(fraud), len(good), len(unlabelled)
        self.all_frauds, self.matured = int(history.fraud.sum()), len(self._hit(history.matured))
        self.good_customers = len(np.unique(history.payers[good]))
        paid, refunded = history.money
        self.fraud_amount, self.legitimate_amount, self.unlabelled_amount = (
            round(float(paid[places].sum()), 2) for places in (fraud, good, unlabelled)
        )
        self.refunded = round(float(refunded[self.places].sum()), 2)
        self.threshold = Policy.current().threshold
        self.frauds_missed_by_model = int((history.scores[fraud] < self.threshold).sum())
        self.frauds_unscored = int(np.isnan(history.scores[fraud]).sum())

    @property
    def share(self) -> float | None:
        return self.hits / self.transactions if self.transactions else None

    @property
    def precision(self) -> float | None:
        """Among the hits that have a label."""
        labelled = self.frauds + self.legitimate
        return self.frauds / labelled if labelled else None

    @property
    def recall(self) -> float | None:
        return self.frauds / self.all_frauds if self.all_frauds else None

    @cached_property
    def by_day(self) -> list[Day]:
        """Every day that has transactions."""
        days, starts = self.history.days
        bounds = [*starts, self.transactions]
        kinds = [*map(self._hit, self.history.by_label.values()), self._suspicious()]
        counts = [np.diff(np.searchsorted(places, bounds)).tolist() for places in kinds]
        return [Day(*each) for each in zip(days, *counts, strict=True)]

    @cached_property
    def queue_load(self) -> QueueLoad:
        days, starts = self.history.days
        new = self.places[~(self.history.scores[self.places] >= self.threshold)]
        if not len(new):
            return QueueLoad(0, None, 0)
        payers_by_day = np.split(self.history.payers[new], np.searchsorted(new, starts[1:]))
        alerts = [len(np.unique(payers)) for payers in payers_by_day]
        return QueueLoad(sum(alerts) / len(days), days[int(np.argmax(alerts))], max(alerts))

    @cached_property
    def overlap(self) -> Overlaps:
        """With its source's rules that are live or in shadow, as they are written today."""
        spread = np.linspace(0, self.hits - 1, min(self.hits, OVERLAP_SAMPLE)).round().astype(np.intp)
        periods = [
            each for each in running_periods().filter(rule__source=self.history.source) if each.rule != self._rule
        ]
        if not periods or not self.hits:
            return Overlaps(len(spread), len(spread), [])
        rows, vocabularies = self.history.as_decided.take(self.places[spread]), rule_vocabularies()
        found, is_covered = list[Overlap](), np.zeros(len(rows), np.bool_)
        for period in periods:
            try:
                hits = condition_of(period, vocabularies).hits(rows)
            except InputError:  # it hits nothing, and its own page says why
                continue
            is_covered |= hits & (period.state == "live")
            found += [Overlap(period, int(hits.sum()))] if hits.any() else []
        return Overlaps(len(rows), int((~is_covered).sum()), sorted(found, key=lambda each: -each.hits))

    @cached_property
    def examples(self) -> list[Example]:
        """The newest hits of each label, newest first."""
        by_label = self.history.by_label
        labels = {int(place): label for label in by_label for place in self._hit(by_label[label])[-EXAMPLES:]}
        if not (places := sorted(labels, reverse=True)):
            return []
        rows = self.history.as_decided.take(np.array(places))

        def cells(column: Column) -> list[str | None]:
            texts = column_term(column, self.history.schema.timezone).values(rows)
            return [cell and for_reading(cell) for cell in texts.to_list()]

        values = {column.name: cells(column) for column in self._shown_columns()}
        amounts, ids, scores = np.asarray(rows.column(AMOUNT)), cells(ID), self.history.scores[places]
        return [
            Example(
                seq=int(rows.seqs[at]),
                id=ids[at] or "",
                time=to_datetime(self.history.times[place]),
                amount=float(amounts[at]) if self.history.source.moves_money else None,
                score=None if np.isnan(scores[at]) else float(scores[at]),
                label=labels[place],
                values={name: column[at] for name, column in values.items()},
            )
            for at, place in enumerate(places)
        ]

    def _suspicious(self) -> Places:
        places = self._hit(self.history.by_label[UNLABELLED])
        decided = AlertItem.objects.filter(verdict=Verdict.SUSPICIOUS).values_list("pk", flat=True)
        return places[np.isin(self.history.rows.seqs[places], list(decided))]

    def _shown_columns(self) -> list[Column]:
        columns = self.history.columns
        named = {each.near[1] if each.near else each for each in self.condition.columns}
        read = [each for each in columns.all if each in named and each.origin in ("entity", "feature")]
        return list(dict.fromkeys([columns.payer, *read] if columns.payer else read))[:EXAMPLE_COLUMNS]

    def _hit(self, rows: Bools) -> Places:
        return self.places[rows[self.places]]


def backtest(condition: Condition, since: datetime | None = None, rule: Rule | None = None) -> Backtest:
    """Over all history, or from `since` on. Windows see the earlier transactions either way."""
    return Backtest(condition, LabelledRows(since, source_named(condition.source)), rule)
