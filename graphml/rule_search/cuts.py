"""Clauses that cut a number, such as `amount < 2`, at round values just outside those of the chosen rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphml.expressions.values import Bools, Floats
from graphml.expressions.writing import literal

_LEFT_OUT = (0, 0.05, 0.2, 0.4)  # shares of the chosen rows that a cut may give up
_COARSE = (1, 2, 3, 5, 10)
_FINE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10)
_TIGHTNESS = 0.2  # the price of a fine cut, which leaves the attack less room to vary, in clauses


class Clause(NamedTuple):
    """One test of a condition, with the rows that meet it."""

    text: str
    subject: str  # what it tests. A condition tests each subject once
    hits: Bools
    price: float = 1  # how much it lengthens a condition, or how easily the attack's next rows evade it


def cuts(name: str, values: Floats, chosen: Bools, unit: float = 1, least: float | None = None) -> Iterator[Clause]:
    """None lies between zero and `unit`. With `least`, only lower bounds from there up, as suits a count."""
    own = values[chosen & np.isfinite(values)]
    if not len(own):
        return
    lows, highs = dict[float, float](), dict[float, float]()
    for steps, extra in ((_COARSE, 0), (_FINE, _TIGHTNESS)):
        for share in _LEFT_OUT:
            low = float(np.quantile(own, share, method="lower"))
            high = float(np.quantile(own, 1 - share, method="higher"))
            lows.setdefault(max(each for each in _round_values(low, unit, steps) if each <= low), extra)
            highs.setdefault(min(each for each in _round_values(high, unit, steps) if each > high), extra)
    if least is not None:
        lows, highs = {low: extra for low, extra in ({least: 0} | lows).items() if low >= least}, {}
    for low, extra in sorted(lows.items()):
        yield Clause(f"{name} >= {literal(low)}", name, values >= low, 1 + extra)
    for high, extra in sorted(highs.items(), reverse=True):
        yield Clause(f"{name} < {literal(high)}", name, values < high, 1 + extra)
        for low in (each for each in sorted(lows) if 0 < each < high):
            text, hits = f"{literal(low)} <= {name} < {literal(high)}", (values >= low) & (values < high)
            yield Clause(text, name, hits, 1.5 + extra + lows[low])


def _round_values(near: float, unit: float, steps: tuple[float, ...]) -> list[float]:
    """Some lie on each side of it."""
    power = math.floor(math.log10(max(abs(near), unit)))
    positive = [float(f"{step}e{power + more}") for step in steps for more in (0, 1)]
    return [0, *positive, *(-each for each in positive)]
