"""A gazetteer: it finds known names in text, whatever their case, accents, spacing and punctuation."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from anyascii import anyascii

Meaning = TypeVar("Meaning")

_RUN = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_GOES_ON = re.compile(r"[-_.@/|:+][^\W_]|,\d{3}\b")
_WENT_ON = re.compile(r"(?:[^\W_][-_.@/|+]|\d[,:]|[$€£] ?)$")
_NO_LETTER = re.compile("[^a-z0-9]")
_SHORTEST_RESPELT = 6
_MOST_RUNS = 40  # of letters and digits in one name


def normalise(text: str) -> str:
    """Only the letters and digits, in lower-case ASCII."""
    return _NO_LETTER.sub("", (text if text.isascii() else anyascii(text)).lower())


class Gazetteer(Generic[Meaning]):
    def __init__(self, names: Iterable[tuple[str, Meaning]]) -> None:
        self.known: dict[str, list[tuple[str, Meaning]]] = defaultdict(list)
        for name, meaning in names:
            if key := normalise(name):
                self.known[key].append((name, meaning))
        self.keys = sorted(self.known)

    def find(self, text: str) -> Iterator[tuple[int, int, list[Meaning]]]:
        """The longest name at each place. A piece of a longer identifier or number doesn't count."""
        runs = [(run.start(), run.end(), normalise(run[0])) for run in _RUN.finditer(text)]
        reached = 0
        for place, (start, _, _) in enumerate(runs):
            if start < reached or _WENT_ON.search(text, max(0, start - 2), start):
                continue
            key, best = "", None
            for last in range(place, min(place + _MOST_RUNS, len(runs))):
                key, end = key + runs[last][2], runs[last][1]
                following = bisect_left(self.keys, key)
                if following == len(self.keys) or not self.keys[following].startswith(key):
                    break
                if key in self.known and not _GOES_ON.match(text, end):
                    best = self._match(text, start, end, key) or best
            if best:
                reached = best[1]
                yield best

    def _match(self, text: str, start: int, end: int, key: str) -> tuple[int, int, list[Meaning]] | None:
        written, named = text[start:end], self.known[key]
        alike = {name for name in {name for name, _ in named} if _core(name) == _core(written)}
        found = [each for each in named if each[0] in alike]
        found = [each for each in found if written in each[0]] or found
        is_one_word = written.isalnum() or (not key.isdigit() and " " not in written)
        if not found and (len(key) >= _SHORTEST_RESPELT or is_one_word):
            found = [each for each in named if _may_respell(each[0], written)]
        if not found:
            return None
        # The name's own leading and trailing marks, as in "+1 555" and "Acme Inc.", belong to it.
        before, after = re.match(r"\W*", found[0][0]), re.search(r"\W*$", found[0][0])
        start -= len(before[0]) if before and text.endswith(before[0], 0, start) else 0
        end += len(after[0]) if after and after[0] != "." and text.startswith(after[0], end) else 0
        start -= text[start - 1 : start] == "(" and written.count(")") > written.count("(")
        return start, end, list(dict.fromkeys(meaning for _, meaning in found))


def _core(name: str) -> str:
    return " ".join(re.sub(r"^\W+|\W+$", "", anyascii(name).lower()).split())


def _may_respell(name: str, written: str) -> bool:
    """In an e-mail or IP address the punctuation tells one from another, and "12,345" is an amount."""
    exact = "@" in name or re.fullmatch(r"[\d.]+\.\d+|[\da-f:]+:[\da-f]*", name)
    return not exact and not re.fullmatch(r"[\d,]+\.\d\d?|\d+(,\d+)+", written) and "\n" not in written
