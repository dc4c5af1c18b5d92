"""Sentences as claims: a pattern that reads one, and a check of its figures against plain rows."""

import re

COUNT = r"(?P<least>at least )?(?P<number>[\d,]+)"


class Claims:
    """A sentence must fit exactly one pattern, so a new kind of sentence fails until it has a check."""

    def __init__(self):
        self.checks, self.seen = {}, set()

    def __call__(self, pattern):
        return lambda check: self.checks.setdefault(re.compile(pattern), check)

    def check(self, rows, sentence):
        text = sentence[:1].lower() + sentence[1:]
        fits = [(check, match) for pattern, check in self.checks.items() if (match := pattern.fullmatch(text))]
        assert len(fits) == 1, f"{len(fits)} patterns read this sentence: {sentence}"
        check, match = fits[0]
        self.seen.add(check)
        assert check(rows, match), f"The rows don't bear this out: {sentence}"

    def unseen(self):
        return {check.__name__ for check in self.checks.values() if check not in self.seen}


def number(text):
    return {"no": 0, "none": 0, "once": 1}[text] if text.isalpha() else int(text.replace(",", ""))


def counts(match, found):
    """Whether the sentence's COUNT is true of a collection."""
    return len(found) >= number(match["number"]) if match["least"] else len(found) == number(match["number"])
