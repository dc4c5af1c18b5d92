"""Windows and entities' ages, worked out row by row from all the rows before."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import takewhile
from typing import Any

import numpy as np

from graphml.clock import DAY
from graphml.errors import InputError
from graphml.expressions.columns import RESULT, TIME
from graphml.expressions.terms import EntityFact, Rows, Term, Window
from graphml.expressions.values import Floats, Texts


def check_question(question: Window | EntityFact) -> None:
    """What this can't answer from what was known at each row's time is refused."""
    if isinstance(question, EntityFact) and question.function not in ("age", "idle"):
        raise InputError(f"{question.function} can't be worked out here.")
    if isinstance(question, Window) and question.where and RESULT in question.where.reads:
        raise InputError("A window on earlier results can't be worked out here.")


def answers(question: Window | EntityFact, rows: Rows) -> Floats:
    """`rows` are all there are, oldest first."""
    check_question(question)
    times = np.asarray(rows.column(TIME)).tolist()
    found = _windows(question, rows, times) if isinstance(question, Window) else _ages(question, rows, times)
    return np.array(found, np.float64)


def _windows(window: Window, rows: Rows, times: list[float]) -> list[float | None]:
    counts = window.where.values(rows) if window.where else [True] * len(rows)
    cells = _cells(window.value, rows) if window.value else [1] * len(rows)
    earlier: defaultdict[Hashable, list[int]] = defaultdict(list)
    found: list[float | None] = []
    for row, (by, on) in enumerate(zip(_keys(window.by, rows), _keys(window.on, rows), strict=True)):
        if counts[row] and cells[row] is not None:
            earlier[on].append(row)
        inside = takewhile(lambda each, end=times[row]: end - times[each] < window.within, reversed(earlier[by]))  # type: ignore[misc]
        values = [cells[each] for each in inside] if None not in by else None
        found.append(None if values is None else len(set(values)) if window.function == "distinct" else sum(values))
    return found


def _ages(fact: EntityFact, rows: Rows, times: list[float]) -> list[float | None]:
    entities = rows.column(fact.entity)
    since: dict[int, float] = {}
    found: list[float | None] = []
    for code, time in zip(entities.codes.tolist() if isinstance(entities, Texts) else [], times, strict=True):
        start = since.setdefault(code, time) if fact.function == "age" else since.get(code)
        found.append(None if code < 0 or start is None else (time - start) / DAY)
        if fact.function == "idle":
            since[code] = time
    return found


def _keys(terms: tuple[Term, ...], rows: Rows) -> list[tuple[Hashable, ...]]:
    return list(zip(*(_cells(term, rows) for term in terms), strict=True)) if terms else [()] * len(rows)


def _cells(term: Term, rows: Rows) -> list[Any]:
    values = term.values(rows)
    return (
        values.to_list() if isinstance(values, Texts) else [None if each != each else each for each in values.tolist()]
    )
