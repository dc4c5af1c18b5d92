"""Suggest a rule: conditions that cover some transactions and the fewest good ones, each with its backtest."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from graphml.clock import DAY
from graphml.errors import InputError
from graphml.expressions.terms import for_reading
from graphml.expressions.values import Bools, Floats
from graphml.rule_search.search import find_conditions
from investigations.models import Alert, AlertItem, Verdict
from investigations.rules.backtest import Backtest, LabelledRows
from scoring.conditions.parsing import parse_condition, rule_vocabulary

_LEAST_COST = 0.02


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
    chosen: int
    found: list[Suggestion]  # best first


def suggest_for_alert(alert: Alert) -> Suggestions:
    """Once it is found to be fraud, without the transactions that the verdict left out."""
    items = AlertItem.objects.filter(alert=alert)
    if alert.verdict and alert.verdict != Verdict.LEGITIMATE:
        items = items.filter(verdict=alert.verdict)
    return suggest_for_rows(list(items.values_list("pk", flat=True)))


def suggest_for_rows(seqs: Collection[int]) -> Suggestions:
    history = LabelledRows()
    return _suggest(history, np.isin(history.rows.seqs, list(seqs)))


def suggest_for_filter(when: str) -> Suggestions:
    condition, history = parse_condition(when, hindsight=True), LabelledRows()
    return _suggest(history, condition.hits(history.rows))


def _suggest(history: LabelledRows, chosen: Bools) -> Suggestions:
    if not chosen.any():
        raise InputError("No stored transaction is chosen, so there is nothing for a rule to cover.")
    if chosen.all():
        raise InputError("All transactions are chosen. Choose those that a rule should tell from the others.")
    rows = history.as_decided
    texts = find_conditions(rows, rows.take, chosen, _costs(history, chosen), rule_vocabulary())
    found = []
    for text in texts:
        try:
            test = Backtest(parse_condition(text), history)
        except InputError:  # the editor would refuse it
            continue
        others = test.places[~chosen[test.places]]
        labels = (int(rows[others].sum()) for rows in history.by_label.values())
        found.append(Suggestion(test, test.hits - len(others), *labels))
    return Suggestions(int(chosen.sum()), found)


def _costs(history: LabelledRows, chosen: Bools) -> Floats:
    """Fraud costs nothing to hit, and most unlabelled rows are good.

    Those at the time of the attack may be more of it. They cost the less, the more other history shows what is usual.
    """
    times = history.times[chosen]
    is_during = (history.times > times[0] - DAY) & (history.times < times[-1] + DAY)
    unlabelled = np.where(is_during, max(is_during.mean(), _LEAST_COST), 1) / 2
    return np.where(history.legitimate, 1, np.where(history.fraud, 0, unlabelled))
