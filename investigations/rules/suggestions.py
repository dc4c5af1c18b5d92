"""Suggest a rule: conditions that cover some transactions and the fewest good ones, each with its backtest."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from django.db.models import Count

from graphml.clock import DAY
from graphml.errors import InputError
from graphml.expressions.terms import for_reading
from graphml.expressions.values import Bools, Floats
from graphml.expressions.writing import literal
from graphml.rule_search.search import find_conditions
from investigations.models import Alert, AlertItem, Verdict
from investigations.rules.backtest import Backtest, LabelledRows
from scoring.conditions.parsing import parse_condition, rule_vocabularies, typed_vocabularies
from scoring.db.bulk_sql import among
from scoring.models import Source, SourceRef, Transaction

_LEAST_COST = 0.02
_MOST_KINDS = 8  # a feature with no more values says what kind of row it is


@dataclass(frozen=True)
class Suggestion:
    backtest: Backtest
    covered: int  # of the chosen transactions
    other_frauds: int
    other_legitimate: int
    other_unlabelled: int

    @property
    def precision(self) -> float | None:
        """The chosen transactions count as fraud, whatever their labels. Other unlabelled hits are left out."""
        right = self.covered + self.other_frauds
        return right / (right + self.other_legitimate) if right else None

    @property
    def reading(self) -> str:
        return for_reading(self.backtest.condition.text)


@dataclass(frozen=True)
class Suggestions:
    source: Source
    chosen: int
    found: list[Suggestion]  # best first


def suggest_for_alert(alert: Alert) -> Suggestions:
    """Once it is found to be fraud, without the transactions that the verdict left out."""
    items = AlertItem.objects.filter(alert=alert)
    if alert.verdict and alert.verdict != Verdict.LEGITIMATE:
        items = items.filter(verdict=alert.verdict)
    return suggest_for_rows(list(items.values_list("pk", flat=True)))


def suggest_for_rows(seqs: Collection[int]) -> Suggestions:
    """Of rows from several sources, those of the one that has most, with money before events."""
    sources = Transaction.objects.filter(seq__in=among(seqs)).values_list("source").annotate(rows=Count("pk"))
    fullest = sources.order_by("-source__moves_money", "-rows", "source").first()
    history = LabelledRows(source=fullest[0] if fullest else None)
    return _suggest(history, np.isin(history.rows.seqs, list(seqs)))


def suggest_for_filter(when: str, source: SourceRef = None) -> Suggestions:
    condition, history = parse_condition(when, True, source), LabelledRows(source=source)
    return _suggest(history, condition.hits(history.rows))


def _suggest(history: LabelledRows, chosen: Bools) -> Suggestions:
    if not chosen.any():
        raise InputError("No stored transaction is chosen, so there is nothing for a rule to cover.")
    if chosen.all():
        raise InputError("All transactions are chosen. Choose those that a rule should tell from the others.")
    rows, source = history.as_decided, history.source
    vocabulary = rule_vocabularies()[source.pk]
    texts = find_conditions(rows, rows.take, chosen, _costs(history, chosen), vocabulary, _kinds_elsewhere(source))
    found = []
    for text in texts:
        try:
            test = Backtest(parse_condition(text, source=source), history)
        except InputError:  # the editor would refuse it
            continue
        others = test.places[~chosen[test.places]]
        labels = (int(rows[others].sum()) for rows in history.by_label.values())
        found.append(Suggestion(test, test.hits - len(others), *labels))
    return Suggestions(source, int(chosen.sum()), found)


def _kinds_elsewhere(source: Source) -> list[str]:
    """The arguments by which a window counts another source's rows, or one kind of them, such as password resets."""
    arguments = []
    for other in (vocabulary for pk, vocabulary in typed_vocabularies().items() if pk != source.pk):
        arguments.append(named := f"source={literal(other.source_name)}")
        for column in other.columns.all:
            if column.origin == "feature" and len(kinds := other.sample(column)) <= _MOST_KINDS:
                name = other.columns.spelling(column)
                arguments += [f"{named}, where={name} == {literal(kind)}" for kind in sorted(kinds)]
    return arguments


def _costs(history: LabelledRows, chosen: Bools) -> Floats:
    """Fraud costs nothing to hit, and most unlabelled rows are good.

    Those at the time of the attack may be more of it. They cost the less, the more other history shows what is usual.
    """
    times = history.times[chosen]
    is_during = (history.times > times[0] - DAY) & (history.times < times[-1] + DAY)
    unlabelled = np.where(is_during, max(is_during.mean(), _LEAST_COST), 1) / 2
    return np.where(history.legitimate, 1, np.where(history.fraud, 0, unlabelled))
