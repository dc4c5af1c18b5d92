"""Values while a condition is evaluated. Each is one for all rows, or an array with one for each row.

Numbers and times are floats, with NaN for a blank. Text is coded, so that a function of it runs once for each distinct
value. The values of a single row are plain ones, which spares a live payment the cost of arrays.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Codes = NDArray[np.signedinteger[Any]]
BLANK = -1  # as a code
NAN = np.float64("nan")
_MOST_REMEMBERED = 32


class Dictionary:
    """The texts that codes stand for. It may grow at its end, and remembers what functions gave for its texts."""

    def __init__(self, texts: Sequence[str | None]) -> None:
        self.texts = texts
        self._remembered: dict[Hashable, NDArray[Any]] = {}

    def apply(self, function: Callable[[str], Any], blank: Any, dtype: type) -> NDArray[Any]:
        """The function's value for each text, and last that of a blank, which is where the code BLANK points."""
        known = self._remembered.get(function, np.array([blank], dtype))
        if len(known) <= len(self.texts):
            fresh = [blank if text is None else function(text) for text in self.texts[len(known) - 1 :]]
            known = np.concatenate([known[:-1], np.array(fresh, dtype), known[-1:]])
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered = {}
            self._remembered[function] = known
        return known


class Texts:
    """A column of text: each row's code in a dictionary, or BLANK."""

    def __init__(self, codes: Codes, dictionary: Dictionary) -> None:
        self.codes, self.dictionary = codes, dictionary

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Self:
        found: dict[str, int] = {}
        codes = [found.setdefault(cell, len(found)) if cell else BLANK for cell in cells]
        return cls(np.array(codes, np.int64), Dictionary(list(found)))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str | None:
        code = self.codes[row]
        return None if code == BLANK else self.dictionary.texts[code]

    def to_list(self) -> list[str | None]:
        cells: list[str | None] = self.apply(str, None, object).tolist()
        return cells

    def among(self, texts: Collection[str]) -> Bools:
        """A store that can find a text's code without reading them all overrides this."""
        return self.apply(texts.__contains__, False, bool)

    def apply(self, function: Callable[[str], Any], blank: Any, dtype: type) -> NDArray[Any]:
        used = self._used()
        return used.dictionary.apply(function, blank, dtype)[used.codes]

    def rewrite(self, function: Callable[[str], str | None]) -> "Texts":
        """Equal texts get one code again, so that the result can be grouped by."""
        used = self._used()
        rewritten = Texts.of(used.dictionary.apply(function, None, object).tolist())
        return Texts(rewritten.codes[used.codes], rewritten.dictionary)

    def _used(self) -> "Texts":
        """With a dictionary of its own, if it uses little of the one that it has."""
        if 4 * len(self.codes) >= len(self.dictionary.texts):
            return self
        codes, places = np.unique(self.codes, return_inverse=True)
        texts = self.dictionary.texts
        return Texts(places, Dictionary([None if code == BLANK else texts[code] for code in codes.tolist()]))


Text = Texts | str | None
Value = Any  # a `Text`, or a float or a bool of NumPy's, or an array of those


def apply(text: Text, function: Callable[[str], Any], blank: Any, dtype: Any) -> Value:
    """A number or a truth for each text."""
    if isinstance(text, Texts):
        return text.apply(function, blank, dtype)
    return dtype(blank if text is None else function(text))


def among(text: Text, texts: Collection[str]) -> Value:
    return text.among(texts) if isinstance(text, Texts) else np.bool_(text in texts)


def rewrite(text: Text, function: Callable[[str], str | None]) -> Text:
    if isinstance(text, Texts):
        return text.rewrite(function)
    return None if text is None else function(text) or None


def pair(left: Text, right: Text, function: Callable[[str | None, str | None], str | None]) -> Text:
    """Text from two others, worked out once for each distinct pair."""
    if not (isinstance(left, Texts) or isinstance(right, Texts)):
        return function(left, right) or None
    first, second = (each if isinstance(each, Texts) else Texts.of([each]) for each in (left, right))
    width = len(second.dictionary.texts) + 1
    pairs, places = np.unique((first.codes.astype(np.int64) + 1) * width + second.codes + 1, return_inverse=True)
    lefts, rights = Texts(pairs // width - 1, first.dictionary), Texts(pairs % width - 1, second.dictionary)
    made = Texts.of(map(function, lefts.to_list(), rights.to_list()))
    return Texts(made.codes[places], made.dictionary)


def choose(truth: Value, then: Text, otherwise: Text) -> Text:
    if not isinstance(truth, np.ndarray):
        return then if truth else otherwise
    first, second = in_one_dictionary(then, otherwise)
    return Texts(np.where(truth, first.codes, second.codes), first.dictionary)


def same(left: Text, right: Text) -> Value:
    """Whether both are filled and equal."""
    if not (isinstance(left, Texts) or isinstance(right, Texts)):
        return np.bool_(left is not None and left == right)
    first, second = in_one_dictionary(left, right)
    return (first.codes == second.codes) & (first.codes != BLANK)


def differ(left: Text, right: Text) -> Value:
    """Whether both are filled and unequal."""
    return is_filled(left) & is_filled(right) & ~same(left, right)


def is_filled(text: Text) -> Value:
    return text.codes != BLANK if isinstance(text, Texts) else np.bool_(text is not None)


def in_one_dictionary(left: Text, right: Text) -> tuple[Texts, Texts]:
    first, second = (each if isinstance(each, Texts) else Texts.of([each]) for each in (left, right))
    if first.dictionary is second.dictionary:
        return first, second
    first, second = first._used(), second._used()
    both = Texts.of([*first.dictionary.texts, None, *second.dictionary.texts, None])
    firsts, seconds = np.split(both.codes, [len(first.dictionary.texts) + 1])
    return Texts(firsts[first.codes], both.dictionary), Texts(seconds[second.codes], both.dictionary)
