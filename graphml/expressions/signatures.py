"""The language's functions: how each is written, and what it gives."""

import ast
import re
from typing import NamedTuple

from graphml.data.canonical_names import quoted
from graphml.expressions.errors import closest
from graphml.expressions.syntax import Parsed
from graphml.history.schema import CONNECTION, DOORSTEP, MAILBOX, NETWORK

_LARGEST_COUNT = 1_000


class Signature(NamedTuple):
    arguments: str  # a pattern, in which v is any value, n a whole number written out, and t a text in quotes
    example: str
    gives: str
    keywords: tuple[str, ...] = ()


_WINDOW, _FACT = ("by", "within", "where", "on", "source"), ("source",)
# These read one row alone, so derived columns have them too.
ROW_FUNCTIONS = {
    "col": Signature("t", 'col("From Bank")', "a column with any name"),
    "floor": Signature("v", "floor(x)", "rounded down"),
    "ceil": Signature("v", "ceil(x)", "rounded up"),
    "abs": Signature("v", "abs(x)", "without its sign"),
    "round": Signature("vn?", "round(x, 2)", "rounded, with halves away from zero"),
    "least": Signature("vv+", "least(x, y)", "the smallest that isn't blank"),
    "greatest": Signature("vv+", "greatest(x, y)", "the largest that isn't blank"),
    "coalesce": Signature("vv+", "coalesce(x, 0)", "the first that isn't blank"),
    "if_else": Signature("vvv", "if_else(x > 0, x, y)", "the second if the first holds, or else the third"),
    "left": Signature("vn", "left(x, 3)", "its first characters"),
    "right": Signature("vn", "right(x, 3)", "its last characters"),
    "before": Signature("vt", 'before(x, "@")', "the text before a mark"),
    "after": Signature("vt", 'after(x, "@")', "the text after a mark"),
    "lower": Signature("v", "lower(x)", "in small letters"),
    "concat": Signature("vv+", 'concat(x, " ", y)', "the texts joined"),
    "seconds_between": Signature("vv", "seconds_between(earlier, later)", "the time between, in seconds"),
    "days_between": Signature("vv", "days_between(earlier, later)", "the time between, in days"),
    "is_blank": Signature("v", "is_blank(x)", "whether it has no value"),
    "starts_with": Signature("vt+", 'starts_with(x, "+44")', "whether it starts with any of the texts"),
    "ends_with": Signature("vt+", 'ends_with(x, ".ru")', "whether it ends with any of the texts"),
    "contains": Signature("vt+", 'contains(x, "gift")', "whether it holds any of the texts"),
    "in_range": Signature("vt+", 'in_range(ip, "203.0.113.0/24")', "whether an IP address is in any of the ranges"),
    "length": Signature("v", "length(x)", "its number of characters"),
    "domain": Signature("v", "domain(email)", "an e-mail address's domain"),
    "bin": Signature("v", "bin(card)", "the first six digits of a card that is written as 411111******1111"),
}
WINDOWS = {
    "count": Signature("", 'count(by=user, within="1h")', "how many rows", _WINDOW),
    "total": Signature("v", 'total(amount, by=user, within="1d")', "the sum of a number over them", _WINDOW),
    "distinct": Signature("v", 'distinct(card, by=device, within="1h")', "how many different values", _WINDOW),
}
# With no argument, these are of the payer.
ENTITY_FACTS = {
    "age": Signature("v?", "age(user)", "days since the entity's first row", _FACT),
    "idle": Signature("v?", "idle(user)", "days since its previous row, and blank on its first", _FACT),
    "known_fraud": Signature("v?", "known_fraud(device)", "how many of its earlier rows were known as fraud", _FACT),
    "tied_to_fraud": Signature("v?", "tied_to_fraud(user)", "whether it is tied to known fraud", _FACT),
    "tied_to_ring": Signature("v?", "tied_to_ring(user)", "whether it is tied to a confirmed ring", _FACT),
    "cluster_size": Signature("v?", "cluster_size(user)", "the size of its cluster", _FACT),
}
# Each takes an entity, and gives the entity that stands for all its spellings.
NEAR_LINKS = {
    MAILBOX: Signature("v", "mailbox(email)", "the mailbox that an e-mail address reaches"),
    DOORSTEP: Signature("v", "doorstep(address)", "the house and unit that a postal address names"),
    CONNECTION: Signature("v", "connection(ip)", "an IPv4 address without its port or proxies, or an IPv6 /64"),
    NETWORK: Signature("v", "network(ip)", "an IPv4 address's /24, which strangers share too"),
}
FUNCTIONS = {
    **ROW_FUNCTIONS,
    **NEAR_LINKS,
    **WINDOWS,
    **ENTITY_FACTS,
    "list": Signature("t", 'x in list("Bad BINs")', "a named list, after `in` or `not in`"),
}
_ELSEWHERE = {
    **{"sum": "total", "unique": "distinct", "count_distinct": "distinct", "min": "least", "max": "greatest"},
    **{"len": "length", "isnull": "is_blank", "is_null": "is_blank", "is_missing": "is_blank", "if": "if_else"},
    **{"email_domain": "domain", "cidr": "in_range", "like": "contains", "velocity": "count", "iin": "bin"},
}
_KEYWORDS_ELSEWHERE = {"window": "within", "last": "within", "over": "within", "per": "by", "filter": "where"}


def checked_call(parsed: Parsed, call: ast.Call, functions: dict[str, Signature]) -> str:
    """The function's name, if the call is written as its signature says."""
    if not isinstance(call.func, ast.Name):
        raise parsed.error(call.func, 'A function after a dot is not allowed. Write it as in starts_with(x, "+44").')
    if (name := call.func.id) not in functions:
        if name.lower() == "not":
            raise parsed.error(call.func, "This word is written in small letters.", "not")
        meant = _ELSEWHERE.get(name.lower()) or closest(name, functions)
        listing = "" if meant in functions else f" There are: {', '.join(functions)}."
        scope = " A derived column sees only its own row." * (functions is ROW_FUNCTIONS)
        raise parsed.error(call.func, f"{quoted(name)} is not a function.{scope}{listing}", None if listing else meant)
    signature, seen = functions[name], set()
    usage = f"{name} is written as in {signature.example}."
    for each in call.keywords:
        if each.arg not in signature.keywords or each.arg in seen:
            meant = _KEYWORDS_ELSEWHERE.get(each.arg or "") or closest(each.arg or "", signature.keywords)
            fits = meant in signature.keywords and each.arg not in seen
            raise parsed.error(each, usage, f"{meant}={parsed.source(each.value)}" if fits else None)
        seen.add(each.arg)
    if not re.fullmatch(signature.arguments.replace("v", "."), "".join(map(_argument_kind, call.args))):
        raise parsed.error(call, usage)
    return name


def _argument_kind(argument: ast.expr) -> str:
    value = argument.value if isinstance(argument, ast.Constant) else None
    if type(value) is int and value <= _LARGEST_COUNT:
        return "n"
    return "t" if isinstance(value, str) and value else "v"
