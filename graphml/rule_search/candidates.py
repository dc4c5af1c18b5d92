"""The clauses worth trying, from what the chosen rows have in common in the mapping's columns and their history.

None names a transaction or a stretch of time, which the attack's next rows would not share.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from graphml.clock import DAY
from graphml.data.cards import is_hashed_card
from graphml.data.entity_kinds import entity_kind
from graphml.errors import InputError
from graphml.expressions import arithmetic
from graphml.expressions.checker import check_condition
from graphml.expressions.columns import AMOUNT, CURRENCY, HOUR, TIME, Column
from graphml.expressions.parts import column_term
from graphml.expressions.terms import Rows
from graphml.expressions.text_functions import card_bin, domain
from graphml.expressions.values import BLANK, Bools, Floats, Texts
from graphml.expressions.vocabulary import Vocabulary
from graphml.expressions.writing import literal
from graphml.rule_search.beam import LEAST_COVERAGE
from graphml.rule_search.cuts import Clause, cuts

MOST_VALUES = 3  # after `in`
_MOST_PIECES = 4  # of one column
_MOST_COMPARED = 12  # features that are compared with one another
_MOST_ELSEWHERE = 24
_LONGEST_VALUE = 60
_HABIT_DAYS = 4  # the hour is a habit of an attack that is seen on this many days
# In clauses. An attacker changes a device or a name more easily than a way of working.
_ENTITY_PRICE, _PIECE_PRICE, _HISTORY_PRICE = 5, 2, 1.4
_CROWD_PRICE = 4  # a window on what good customers share hits those who pay during the attack
_IPV4 = re.compile(r"(\d+\.\d+)\.(\d+)\.\d+")
_WORD = re.compile(r"[^\W\d_]{4,30}")


class _Measure(NamedTuple):
    text: str
    subject: str
    least: float | None  # that says something. None is for an age: any test but for youth would be of the calendar
    price: float = _HISTORY_PRICE
    where: Clause | None = None


class Candidates:
    """Over a sample of rows that is in order of time and holds the chosen ones."""

    def __init__(self, rows: Rows, chosen: Bools, vocabulary: Vocabulary) -> None:
        self._rows, self._chosen, self._vocabulary = rows, chosen, vocabulary
        self._name, self._times = vocabulary.columns.spelling, np.asarray(rows.column(TIME))
        self._entities = [column for column in vocabulary.columns.all if column.origin == "entity"]
        self._texts: dict[Column, Texts] = {}
        self._traits: list[Column] = []  # features of which the chosen rows share an uncommon value

    def of_the_row(self) -> Iterator[Clause]:
        if self._vocabulary.columns.moves_money:
            yield from cuts(self._name(AMOUNT), np.asarray(self._rows.column(AMOUNT)), self._chosen)
        if len(np.unique(self._times[self._chosen] // DAY)) >= _HABIT_DAYS:
            hours = column_term(HOUR, self._vocabulary.timezone).values(self._rows)
            first, last = np.quantile(hours[self._chosen], [0.02, 0.98], method="nearest").astype(int)
            yield from self._checked("hour", [f"{first} <= {self._name(HOUR)} <= {last}"], _PIECE_PRICE)
        for column in self._entities:
            yield from self._of_text(column, _ENTITY_PRICE)
        words: list[Column] = []
        for column in self._vocabulary.columns.all:
            if column.origin == "feature" or column == CURRENCY:
                yield from self._of_feature(column, words)
        for one, other in combinations(words[:_MOST_COMPARED], 2):
            if set(self._own(one)) & set(self._column(other).to_list()) - {None}:
                text = f"{self._name(one)} != {self._name(other)}"
                yield from self._checked(text, [text])

    def of_history(self, amounts: Clause | None, elsewhere: Sequence[str]) -> Iterator[Clause]:
        """The most promising first, since each costs a look at history. Call `of_the_row` before.

        `amounts` is the clause on the amount that tells the chosen rows best. Some windows count only such rows.
        Each of `elsewhere` is a `source=`, perhaps with a `where=`, for a window on the payer's rows there.
        """
        for measure in self._measures(amounts, elsewhere):
            with suppress(InputError):
                (question,) = check_condition(f"{measure.text} > 0", self._vocabulary).questions
                for cut in cuts(measure.text, self._rows.history(question), self._chosen, least=measure.least):
                    if measure.least is None and not cut.text.startswith(f"{measure.text} <"):
                        continue
                    text, hits = cut.text, cut.hits
                    if measure.where:  # or it would hit whoever else pays while the window is full
                        text, hits = f"{measure.where.text} and {text}", hits & measure.where.hits
                    yield Clause(text, measure.subject, hits, cut.price * measure.price)

    def _measures(self, amounts: Clause | None, elsewhere: Sequence[str]) -> Iterator[_Measure]:
        name, payer = self._name, self._vocabulary.columns.payer
        filled = [column for column in self._entities if any(self._own(column))]
        is_few = self._chosen.sum() < 6  # too few to tell what repeats
        shared = [column for column in filled if is_few or column == payer or self._spread(column) <= 0.6]
        # A near link is worth a window where the chosen rows share it far more than any one spelling.
        shared += [
            column
            for column in self._vocabulary.columns.near_links
            if column.near and column.near[1] in filled and self._spread(column) <= 0.6 * self._spread(column.near[1])
        ]
        keys = sorted([*shared, *sorted(self._traits, key=self._commonness)[:2]], key=self._commonness)

        def window(call: str, key: Column, within: str, where: Clause | None = None) -> _Measure:
            text = f'{call}by={name(key)}, within="{within}"{f", where={where.text}" if where else ""})'
            is_crowd = key.origin != "entity" or self._commonness(key) > self._chosen.sum()
            price = 2 if where else _CROWD_PRICE if is_crowd else _HISTORY_PRICE
            return _Measure(text, f"by {name(key)}", 2, price, where)

        def age(column: Column) -> _Measure:
            return _Measure(f"age({name(column)})", "age", None)

        yield from map(age, filter(None, [payer]))
        for within in ("1h", "1d"):
            for rows in elsewhere[:_MOST_ELSEWHERE] if payer else ():
                yield _Measure(f'count(by=payer, within="{within}", {rows})', rows, 1)
            for key in keys:
                yield window("count(", key, within)
                most = 2 if key.origin == "entity" else 0
                varied = [each for each in filled if self._spread(key, each) >= 1.5 * self._spread(key)]
                for column in sorted(varied, key=lambda each: -self._spread(key, each))[:most]:
                    yield window(f"distinct({name(column)}, ", key, within)
                if amounts:
                    yield window("count(", key, within, amounts)
        yield from (age(column) for column in filled if column != payer)
        for column in shared:
            yield window(f"total({name(AMOUNT)}, ", column, "1d")
            yield _Measure(f"known_fraud({name(column)})", "known fraud", 1)
        if payer:
            yield _Measure(f"idle({name(payer)})", "idle", 7)
            yield _Measure(f"cluster_size({name(payer)})", "cluster", 3)
        yield from (window("count(", key, "7d") for key in keys)

    def _of_feature(self, column: Column, words: list[Column]) -> Iterator[Clause]:
        name, cells = self._name(column), self._column(column)
        dates = cells.apply(arithmetic.time_reader(self._vocabulary.timezone), np.nan, np.float64)
        if np.isfinite(dates[self._chosen]).any():
            days = (self._times - dates) / DAY
            yield from cuts(f"days_between({name}, {self._name(TIME)})", days, self._chosen)
            return
        numbers = cells.apply(arithmetic.read_number, np.nan, np.float64)
        if self._follows_time(numbers):
            return
        is_number = np.isfinite(numbers[self._chosen]).any()
        if not is_number:
            words.append(column)
        found = list(self._of_text(column, 1))
        if any(clause.hits[~self._chosen].mean() < 0.25 for clause in found if clause.price == 1):
            self._traits.append(column)
        yield from found
        if is_number and not _is_code(cells):
            yield from cuts(name, numbers, self._chosen, unit=0.01)

    def _of_text(self, column: Column, price: float) -> Iterator[Clause]:
        name, own = self._name(column), self._own(column)
        least = max(LEAST_COVERAGE * len(own), 1)
        if own.count(None) >= least:
            yield from self._checked(name, [f"is_blank({name})"], _PIECE_PRICE)
        counts = Counter(cell for cell in own if cell and len(cell) <= _LONGEST_VALUE)
        # A value that only the attack's start or end has is one that it has moved on from, or will.
        third = max(len(own) // 3, 1)
        lasting = set(own[:third]) & set(own[-third:])
        values = [value for value, _ in counts.most_common() if value in lasting][:MOST_VALUES]
        for size in range(1, len(values) + 1):
            written = ", ".join(map(literal, values[:size]))
            text = f"{name} == {written}" if size == 1 else f"{name} in [{written}]"
            if sum(counts[value] for value in values[:size]) >= least:
                yield from self._checked(name, [text], price * (1 + 0.3 * (size - 1)))
        if len(counts) > MOST_VALUES or column.origin == "entity":
            is_phone = entity_kind(column.entity_type) == "phone"
            pieces = Counter(piece for cell in own if cell for piece in _pieces(name, cell, is_phone))
            common = [piece for piece, count in pieces.most_common(_MOST_PIECES) if count >= least]
            yield from self._checked(name, common, _PIECE_PRICE)

    def _checked(self, subject: str, texts: Iterable[str], price: float = 1) -> Iterator[Clause]:
        for text in texts:
            with suppress(InputError):
                yield Clause(text, subject, check_condition(text, self._vocabulary).hits(self._rows), price)

    def _follows_time(self, numbers: Floats) -> bool:
        """Such as an order's number, or a count of days."""
        filled = numbers[np.isfinite(numbers)]
        steps = np.diff(filled[:: len(filled) // 200 + 1])
        return bool(np.count_nonzero(steps) >= 5 and (steps > 0).sum() >= 0.9 * np.count_nonzero(steps))

    def _column(self, column: Column) -> Texts:
        if column not in self._texts:
            self._texts[column] = column_term(column, self._vocabulary.timezone).values(self._rows)
        return self._texts[column]

    def _own(self, column: Column) -> list[str | None]:
        cells = self._column(column)
        return Texts(cells.codes[self._chosen], cells.dictionary).to_list()

    def _spread(self, *columns: Column) -> float:
        """Distinct values for each chosen row."""
        codes = np.array([self._column(column).codes[self._chosen] for column in columns])
        return float(np.unique(codes, axis=1).shape[1] / codes.shape[1])

    def _commonness(self, column: Column) -> float:
        """How many other rows share a value with the chosen ones."""
        codes = self._column(column).codes
        return float((np.isin(codes[~self._chosen], codes[self._chosen]) & (codes[~self._chosen] != BLANK)).sum())


def _is_code(cells: Texts) -> bool:
    """Whole numbers of one length, such as BINs and postcodes, have no order that means anything."""
    some = [cell for cell in Texts(cells.codes[:: len(cells) // 200 + 1], cells.dictionary).to_list() if cell]
    return all(cell.isdigit() and len(cell) == len(some[0]) >= 4 for cell in some)


def _pieces(name: str, cell: str, is_phone: bool) -> list[str]:
    """Tests of a part of the text, of which the best come first."""
    if is_hashed_card(cell):
        return []
    if found := _IPV4.fullmatch(cell):
        return [f'in_range({name}, "{found[1]}.{found[2]}.0/24")', f'in_range({name}, "{found[1]}.0.0/16")']
    if is_phone:
        return [f"starts_with({name}, {literal(cell[:length])})" for length in (7, 5, 3)]
    if "*" in cell and (digits := card_bin(cell)):
        return [f"bin({name}) == {literal(digits)}"]
    host = domain(cell)
    words = _WORD.findall(cell.rpartition("@")[0].casefold() if host else cell.casefold())[:20]
    tests = [f"domain({name}) == {literal(host)}"] if host else []
    return tests + [f"contains({name}, {literal(word)})" for word in dict.fromkeys(words)]
