"""A condition's calls of the functions that read one row."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from graphml.clock import DAY, SECOND
from graphml.data.canonical_names import quoted
from graphml.data.cards import is_hashed_card
from graphml.data.patterns import parse_domain
from graphml.expressions import arithmetic, text_functions, values
from graphml.expressions.columns import Kind
from graphml.expressions.errors import Unmatchable
from graphml.expressions.parts import TEXTS, Checking, Part, made
from graphml.expressions.syntax import text_literal
from graphml.expressions.text_functions import REWRITES, TESTS, text_piece, text_test
from graphml.expressions.values import NAN, Text, Value

_OF_A_NUMBER: dict[str, Callable[[Value], Value]] = {"floor": np.floor, "ceil": np.ceil, "abs": abs}
_OF_NUMBERS = {"least": np.fmin, "greatest": np.fmax}
_UNITS = {"seconds_between": SECOND, "days_between": DAY}
_BIN_COLUMN = re.compile(r"(?i)(?:^|[^a-z]|card)(?:bin|iin)(?:$|[^a-z])|first.?(?:6|six)|issuer")
_MOST_TEXTS = 100


def row_call(checking: Checking, node: ast.Call, name: str, arguments: list[Part]) -> Part:
    first, *others = arguments
    if name in _OF_A_NUMBER:
        return made(node, name, Kind.NUMBER, _OF_A_NUMBER[name], checking.number(first))
    if name in _OF_NUMBERS:
        return made(
            node, name, Kind.NUMBER, lambda *each: reduce(_OF_NUMBERS[name], each), *map(checking.number, arguments)
        )
    if name == "round":
        places = int(others[0].constant or 0) if others else 0
        rounded = partial(arithmetic.rounded, places=places)
        return made(node, f"round {places}", Kind.NUMBER, rounded, checking.number(first))
    if name in _UNITS:
        unit, times = _UNITS[name], map(checking.time, arguments)
        return made(node, name, Kind.NUMBER, lambda earlier, later: (later - earlier) / unit, *times)
    if name == "is_blank":
        is_filled = values.is_filled if first.kind in TEXTS else arithmetic.is_filled
        return made(node, name, Kind.TRUTH, lambda value: ~is_filled(value), first)
    if name in ("coalesce", "if_else"):
        return _choice(checking, node, name, arguments)
    return _of_text(checking, node, name, checking.text(first), others)


def _choice(checking: Checking, node: ast.Call, name: str, arguments: list[Part]) -> Part:
    choices = arguments[name == "if_else" :]
    kinds = {choice.kind for choice in choices}
    if is_text := kinds <= {*TEXTS}:
        kind = Kind.CELL if Kind.CELL in kinds else Kind.TEXT
        for choice in choices[1:]:
            checking.count_text_step(choice.node)
    elif kinds == {Kind.TRUTH}:
        kind = Kind.TRUTH
    else:
        kind = Kind.TIME if Kind.TIME in kinds else Kind.NUMBER
        choices = list(map(checking.time if kind is Kind.TIME else checking.number, choices))
    choose, is_filled = (values.choose, values.is_filled) if is_text else (arithmetic.where, arithmetic.is_filled)
    if name == "if_else":
        test = arguments[0]
        if test.kind is Kind.NUMBER:
            test = made(test.node, "not 0", Kind.TRUTH, partial(arithmetic.differ, 0), test)
        return made(node, name, kind, choose, checking.truth(test), *choices)

    def first_filled(*given: Value) -> Value:
        return reduce(lambda found, other: choose(is_filled(found), found, other), given)

    return made(node, name, kind, first_filled, *choices)


def _of_text(checking: Checking, node: ast.Call, name: str, text: Part, others: list[Part]) -> Part:
    if name == "concat":
        for other in others:
            checking.count_text_step(other.node)
        return made(node, name, Kind.TEXT, _concat, text, *map(checking.text, others))
    if text.constant is not None:
        raise checking.error(text, f"{name} takes the column first.", checking.column_meant(text))
    _check_card(checking, node, name, text, others)
    if name in TESTS:
        return _test(checking, node, name, text, others)
    if name == "length":
        checking.count_text_step(node)
        return made(node, name, Kind.NUMBER, lambda texts: values.apply(texts, len, NAN, np.float64), text)
    if name in REWRITES:
        rewritten = checking.rewritten(node, name, REWRITES[name], text)
        if name == "lower":
            return replace(rewritten, lowered=text.term.column)
        checking.require(text, REWRITES[name], "e-mail addresses" if name == "domain" else "cards with a BIN")
        return replace(rewritten, respell=_as_domain if name == "domain" else _as_bin)
    at = ast.literal_eval(node.args[1])
    piece = checking.rewritten(node, f"{name} {at!r}", text_piece(name, at), text)
    return replace(piece, respell=partial(_no_longer, at) if isinstance(at, int) else None)


def _concat(*texts: Text) -> Text:
    return reduce(lambda left, right: values.pair(left, right, lambda one, other: one and other and one + other), texts)


def _test(checking: Checking, node: ast.Call, name: str, text: Part, pieces: list[Part]) -> Part:
    if len(pieces) > _MOST_TEXTS:
        raise checking.error(pieces[_MOST_TEXTS], f"{name} takes {_MOST_TEXTS} texts. Put more on a named list.")
    checking.count_text_step(node)
    if name == "in_range":
        checking.require(text, text_functions.ip_number, "IP addresses")
    for piece in pieces:
        try:
            text_test(name, (str(piece.constant),))
            if name != "in_range" and text.term.column:
                checking.vocabulary.check_piece(text.term.column, name, str(piece.constant))
        except Unmatchable as error:
            raise checking.error(piece, str(error), error.value and text_literal(error.value)) from None
    texts = tuple(str(piece.constant) for piece in pieces)
    return checking.test(node, f"{name} {texts}", text_test(name, texts), text)


def _check_card(checking: Checking, node: ast.Call, name: str, text: Part, others: list[Part]) -> None:
    """Of a hashed card only the last four digits can be read."""
    sample = checking.sample(text)
    if not sample or not all(map(is_hashed_card, sample)) or name == "lower":
        return
    readable = {"ends_with": r"\d{1,4}", "right": "[1-4]"}.get(name)
    if readable and all(re.fullmatch(readable, str(each.constant)) for each in others):
        return
    problem = f"Of {checking.source(text)}, only a hash and the last four digits are stored."
    columns = checking.vocabulary.columns
    meant = next((columns.spelling(each) for each in columns.all if _BIN_COLUMN.search(each.name)), None)
    if name not in ("bin", "left", "starts_with"):
        raise checking.error(text, f'{problem} Test those with ends_with({checking.source(text)}, "4242").')
    if name == "bin" and meant:
        raise checking.parsed.error(node, problem, meant)
    if meant is None:
        problem += " For its BIN, list a column that holds it under the mapping's features, or derive one with bin."
    raise checking.error(text, problem, meant)


def _as_domain(typed: str) -> str:
    if pattern := parse_domain(f"@{typed}"):
        return pattern.domain
    if "@" in typed or "*" in typed:
        meant = typed.rpartition("@")[2]
        raise Unmatchable("A domain is what follows the @, with no wildcard.", None if "*" in meant else meant)
    return typed


def _as_bin(typed: str) -> str:
    if re.fullmatch("[0-9]{6}", typed):
        return typed
    raise Unmatchable("A BIN has six digits here.", text_functions.card_bin(typed))


def _no_longer(length: int, typed: str) -> str:
    if len(typed) > length:
        raise Unmatchable(f"{quoted(typed)} has more than {length} characters, so it would never match.")
    return typed
