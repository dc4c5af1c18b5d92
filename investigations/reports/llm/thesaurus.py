"""The thesaurus: what a model may write for each of the composer's phrases, read from thesaurus.toml."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

Phrase = tuple[str, ...]  # words in lower case, and slots' kinds in capitals


@dataclass(frozen=True)
class Thesaurus:
    filler: list[Phrase]
    openings: list[Phrase]
    movable: list[Phrase]
    by_first_word: dict[str, list[tuple[Phrase, Phrase]]]
    suggestions: dict[Phrase, list[Phrase]]

    def equivalents(self, word: str) -> list[tuple[Phrase, Phrase]]:
        """The composer's phrases that start with the word, each with one that may replace it."""
        return self.by_first_word.get(word, [])


@cache
def thesaurus() -> Thesaurus:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    by_first_word = defaultdict(list)
    for composed, written in (listed["variants"] | listed["equivalents"]).items():
        for old, new in product(_phrases(composed), _phrases(written)):
            by_first_word[old[0]].append((old, new))
    suggestions = {
        old: [first for each in written.split("|") if (first := _phrases(each)[0]) != old]
        for composed, written in listed["equivalents"].items()
        for old in _phrases(composed)
    }
    filler, openings, movable = (_phrases(listed[name]) for name in ("filler", "openings", "movable"))
    return Thesaurus(filler, openings, movable, dict(by_first_word), suggestions)


def _phrases(text: str) -> list[Phrase]:
    """ "a/b c? | d" is "a", "a c", "b", "b c" and "d"."""
    found = []
    for phrase in text.split("|"):
        choices = [word.removesuffix("?").split("/") + [""] * word.endswith("?") for word in re.findall(r"\S+", phrase)]
        found += [tuple(filter(None, words)) for words in product(*choices)]
    return list(dict.fromkeys(found))
