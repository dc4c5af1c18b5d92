"""Habits from SQL, spreadsheets and prose that the parser can't read, and what to write instead."""

import re
from collections.abc import Callable, Iterator

from graphml.expressions.errors import ExpressionError

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
UNCLOSED = r"""["'].*"""
_CURLY = "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb"
_NAME = r"(?<![\w.])[^\W\d]\w*+"
_NUMBER = r"(?<![\w.])\d++(?:\.\d++)?"
_VALUE = rf'"_*"|{_NUMBER}'
_PLAIN_NAME = rf"(?!(?i:and|or|not|in|is|if|else|for)\b){_NAME}"
_OPERATORS = {
    **{"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "~": "not"},
    **{"=>": ">=", "=<": "<=", "<>": "!=", "===": "==", "!==": "!=", "=!": "!=", "=": "=="},
    **{"\u2265": ">=", "\u2264": "<=", "\u2260": "!=", "\u2212": "-", "\u2013": "-", "\u00d7": "*"},
}
_SYMBOLS = r"[<>=!]++|&&?|\|\|?|[~\u2265\u2264\u2260\u2212\u2013\u00d7]"
_AFTER_KEYWORD = re.compile(r"[(,]\s*+(?:by|within|where|on|source)\s*+$")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def _in_quotes(text: str) -> str:
    return f'"{text}"'


def _times(number: str, factor: float) -> str:
    return f"{float(number) * factor:.15g}"


# In order of trial: a pattern, the problem, and what makes the suggestion from the pattern's groups.
_Habit = tuple[str, str, Callable[..., str | None]]
_HABITS: list[_Habit] = [
    (rf"[{_CURLY}]([^{_CURLY}']*+)[{_CURLY}']?", "Text goes in straight quotes.", _in_quotes),
    ("'.*", "This quote is never closed.", lambda: None),
    (r"`([^`]++)`", 'A column with any name is written col("Its name").', lambda name: f'col("{name}")'),
    (
        rf"({_NAME})\s++(?i:is\s++(not\s++)?(?:null|none|blank|empty|missing))\b",
        "A blank has a test of its own.",
        lambda name, no: f"{'not ' * bool(no)}is_blank({name})",
    ),
    (
        rf"({_NAME})\s++(?i:between)\s++({_VALUE})\s++(?i:and)\s++({_VALUE})",
        "A range is written with its ends on either side.",
        lambda name, low, high: f"{low} <= {name} <= {high}",
    ),
    (
        rf'({_PLAIN_NAME})\s++(?i:(contains|includes|like|(?:starts|ends)[_ ]?with))\s++("_*")',
        "A test of text is a function.",
        lambda name, test, text: f"{_text_test(test.lower(), text)}({name}, {text.replace('%', '')})",
    ),
    (r"\b(?!and|or|not|in)((?i:and|or|not|in))\b", "This word is written in small letters.", str.lower),
    (r"\b(?i:is(\s++not)?)\b", "Values are compared with == and !=.", lambda no: "!=" if no else "=="),
    (r"(?<![\w.])(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?)", "A date goes in quotes.", _in_quotes),
    (r"(?<![\w.])(\d++(?:\.\d++){3}(?:/\d++)?)", "An IP address goes in quotes.", _in_quotes),
    (r"(?<![\w.+-])([\w.+-]++@[\w.-]++)", "An e-mail address goes in quotes.", _in_quotes),
    (r"@(\w++)", 'A named list is written list("Its name").', lambda name: f'list("{name}")'),
    (r"[$\u20ac\u00a3\u00a5]\s?(\d(?:,?\d)*+)", "An amount has no sign of currency.", lambda n: n.replace(",", "")),
    (
        r"(?<![\w.])(\d{1,3}(?:[, ]\d{3})+)(?!\d)(?![\d, ]*+\])",
        "A number has no commas or spaces.",
        lambda number: re.sub("[, ]", "", number),
    ),
    (r"(?<=[<>=])\s*+(\d++),(\d\d?)(?!\d)", "A number's decimal mark is a point.", lambda a, b: f" {a}.{b}"),
    (rf"({_NUMBER})\s?%(?=\s*+(?:$|\)|and\b|or\b))", "A share is written from 0 to 1.", lambda n: _times(n, 0.01)),
    (rf"({_NUMBER})[kK]\b", "A number is written out.", lambda number: _times(number, 1000)),
    (rf"({_NUMBER}[smhdw])\b", "A length of time goes in quotes.", _in_quotes),
    (r"(?<![\w.])(0++[1-9]\d*+)", "A code that starts with 0 goes in quotes.", _in_quotes),
]
_LAST_HABITS: list[_Habit] = [
    (r"(?:\b(?:and|or|not|in)|[-+*/%<>=])(?=\s*+$)", "Something has to follow this.", lambda: None),
    (
        r"\b(?:and|or)\s*+[<>=!]=?",
        "Each comparison names its column, as in amount > 5 and amount < 9.",
        lambda: None,
    ),
    (rf'(?<=[\d")\]])\s++(?={_PLAIN_NAME})', "Two tests need `and` or `or` between them.", lambda: " and "),
    (
        rf"(?<=[=!]= )({_PLAIN_NAME}(?: {_PLAIN_NAME})++)",
        "Text goes in quotes.",
        _in_quotes,
    ),
    (
        rf"({_PLAIN_NAME}(?: {_PLAIN_NAME})++|\b(?:from|class|global|return|pass|as|for|with)\b)",
        "A column of this name is written with col.",
        lambda name: f'col("{name}")',
    ),
]
# Python would read these, though not as they were meant.
_QUIET_HABITS: list[_Habit] = [
    ("#", 'A condition has no comments. A column with # in its name is written col("Its #").', lambda: None),
    (r'("_*")\s*+("_*")', "A comma is missing between these.", lambda first, second: f"{first}, {second}"),
    (r"(?<![\w.])(\d{1,3}(?:,\d{3})*?,000(?:,\d{3})*+)(?!\d)", "A number has no commas.", lambda n: n.replace(",", "")),
]
# These may be meant, so a stored condition keeps them.
_TYPED_HABITS: list[_Habit] = [
    (
        r"(?<![\w.])(?<!\d,)([1-9]\d?(?:,\d{3})++)(?!,?\d)",
        "A number has no commas. If these are several values, put a space after each comma.",
        lambda number: number.replace(",", ""),
    ),
]


def usual_mistake(text: str, is_parsed: bool = False) -> ExpressionError | None:
    """In text that can't be read, or that parses into parts which the language lacks."""
    bare = _without_texts(text)
    last = [] if is_parsed else _LAST_HABITS
    found = (_habits(text, bare, _HABITS), _symbols(bare), _brackets(bare), _habits(text, bare, last))
    return next((mistake for some in found for mistake in some), None)


def quiet_mistake(text: str, is_typed: bool = False) -> ExpressionError | None:
    """In text that can be read."""
    return next(_habits(text, _without_texts(text), _QUIET_HABITS + _TYPED_HABITS * is_typed), None)


def _without_texts(text: str) -> str:
    """With each text in quotes as "___", in its place. A quote that is never closed becomes an apostrophe."""
    return re.sub(
        f"({QUOTED})|{UNCLOSED}",
        lambda found: _in_quotes("_" * (len(found[0]) - 2)) if found[1] else "'" + found[0][1:],
        text,
    )


def _habits(text: str, bare: str, habits: list[_Habit]) -> Iterator[ExpressionError]:
    for pattern, problem, suggest in habits:
        if found := re.search(pattern, bare):
            groups = (text[slice(*found.span(group + 1))] for group in range(found.re.groups))
            yield ExpressionError(problem, *found.span(), suggest(*groups))


def _text_test(word: str, text: str) -> str:
    if word == "like" and text[1:].startswith("%") != text[:-1].endswith("%"):
        return "ends_with" if text[1] == "%" else "starts_with"
    return "starts_with" if word[0] == "s" else "ends_with" if word[0] == "e" else "contains"


def _symbols(bare: str) -> Iterator[ExpressionError]:
    for found in re.finditer(_SYMBOLS, bare):
        start, end = found.span()
        if (meant := _OPERATORS.get(found[0])) and not _AFTER_KEYWORD.search(bare, max(start - 40, 0), start):
            if meant.isalpha():
                meant = (
                    " " * bool(bare[start - 1 : start].strip(" (")) + meant + " " * bool(bare[end : end + 1].strip())
                )
            yield ExpressionError(f"Here {found[0]} is written as {meant.strip()}.", start, end, meant)


def _brackets(bare: str) -> Iterator[ExpressionError]:
    opened: list[re.Match[str]] = []
    for found in re.finditer(r"[(\[{}\])]", bare):
        if found[0] in _CLOSERS:
            opened.append(found)
        elif not opened:
            yield ExpressionError("This bracket was never opened.", *found.span())
        elif found[0] != (closer := _CLOSERS[opened.pop()[0]]):
            yield ExpressionError("This bracket doesn't match the one that is open.", *found.span(), closer)
    if opened:
        yield ExpressionError("This bracket is never closed.", *opened[-1].span())
