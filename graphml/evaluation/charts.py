"""A report's curves and bars as shapes to draw. Places run from 0 to 1, rightwards and upwards."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Point = tuple[float, float]
Ticks = list[tuple[float, str]]

FEWEST_ROWS_FOR_A_POINT = 10
_PERCENT: Ticks = [(step / 4, f"{step / 4:.0%}") for step in range(5)]


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    x_ticks: Ticks
    y_ticks: Ticks
    lines: dict[str, list[Point]] = field(default_factory=dict)  # by score
    guide: Sequence[Point] = ()  # chance, the ideal, or the budget
    dots: bool = False
    bars: list[tuple[str, float, float, float, str]] = field(default_factory=list)  # kind, left, width, height, tip


def _lines(report: dict[str, Any], part: str, trace: Callable[[Any], Iterable[Point]]) -> dict[str, list[Point]]:
    return {name: list(trace(score[part])) for name, score in report["scores"].items() if score[part]}


def precision_recall(report: dict[str, Any]) -> Chart:
    def trace(curves: dict[str, list[float]]) -> Iterable[Point]:
        # Steps, as average precision sums them. A slope across a tie would promise what no threshold gives.
        for before, recall, precision in zip(
            [0, *curves["recall"]], curves["recall"], curves["precision"], strict=False
        ):
            yield from ((before, precision), (recall, precision))

    chance = report["test"]["frauds"] / report["test"]["labelled"]
    return Chart("Recall", "Precision", _PERCENT, _PERCENT, _lines(report, "curves", trace), [(0, chance), (1, chance)])


def roc(report: dict[str, Any]) -> Chart:
    lines = _lines(report, "curves", lambda at: [(0, 0), *zip(at["false_positive_rate"], at["recall"], strict=True)])
    return Chart("Legitimate transactions flagged", "Recall", _PERCENT, _PERCENT, lines, [(0, 0), (1, 1)])


def recall_by_budget(report: dict[str, Any]) -> Chart:
    budgets = report["scores"][report["model"]]["budget"]["curve"]["budget"]
    curves = {name: score["budget"]["curve"]["recall"] for name, score in report["scores"].items()}
    return _by_budget(budgets, report["test"]["daily_budget"], curves)


def _by_budget(budgets: list[int], daily: int, curves: dict[str, list[float]]) -> Chart:
    places, chosen = [budget / budgets[-1] for budget in budgets], daily / budgets[-1]
    lines = {name: list(zip(places, recalls, strict=True)) for name, recalls in curves.items()}
    ticks = [(place, f"{place * budgets[-1]:,.0f}") for place, _ in _PERCENT]
    return Chart("Reviews a day", "Recall", ticks, _PERCENT, lines, [(chosen, 0), (chosen, 1)])


def reliability(report: dict[str, Any]) -> Chart:
    def trace(calibration: dict[str, Any]) -> Iterable[Point]:
        bins = calibration["reliability"]
        return [(each["score"], each["fraud_rate"]) for each in bins if each["rows"] >= FEWEST_ROWS_FOR_A_POINT]

    lines = _lines(report, "calibration", trace)
    return Chart("Score", "Share that was fraud", _PERCENT, _PERCENT, lines, [(0, 0), (1, 1)], dots=True)


def duel(comparison: dict[str, Any]) -> Chart:
    """What each of two models catches, by budget."""
    curves = {side: comparison[side]["curve"] for side in ("challenger", "live")}
    return _by_budget(comparison["budgets"], comparison["budget"], curves)


def loss_curve(losses: Sequence[Sequence[float]], member: str) -> Chart:
    """From the loss on fitted rows and on later rows after each step."""
    largest, last = max(max(pair) for pair in losses) or 1, max(len(losses) - 1, 1)
    power = 10.0 ** math.floor(math.log10(largest))
    top = next(power * factor for factor in (1.2, 2, 4, 6, 8, 10, 12) if power * factor >= largest)
    lines = {
        name: [(step / last, pair[at] / top) for step, pair in enumerate(losses)]
        for at, name in ((1, "later"), (0, "fitted"))
    }
    x_ticks = [(step / last, f"{step + 1:,}") for step in sorted({round(place * last) for place, _ in _PERCENT})]
    y_ticks = [(place, f"{place * top:.2g}") for place, _ in _PERCENT]
    return Chart("Trees" if member == "trees" else "Epochs", "Log loss", x_ticks, y_ticks, lines)


def score_histogram(report: dict[str, Any], name: str) -> Chart:
    """Counts on a logarithmic scale, or fraud would be too small to see."""
    test, histogram = report["test"], report["scores"][name]["histogram"]
    kinds = ("legitimate", "fraud") if test["labelled"] else ("unlabelled",)
    edges, decades = histogram["edges"], math.ceil(math.log10(max(test["labelled"] or test["rows"], 10)))
    bins = len(edges) - 1

    def height(count: int) -> float:
        return (math.log10(count) + 0.3) / (decades + 0.3)

    width = 0.84 / len(kinds) / bins
    bars = [
        (kind, (at + 0.08) / bins + side * width, width, height(count), f"{count:,} {kind} from {_short(edges[at])}")
        for side, kind in enumerate(kinds)
        for at, count in enumerate(histogram[kind])
        if count
    ]
    x_ticks = [(place, _short(edges[round(place * bins)])) for place, _ in _PERCENT]
    y_ticks = [(height(10**power), f"{10 ** (power % 3)}{' kMG'[power // 3]}".strip()) for power in range(decades + 1)]
    return Chart("Score", "Transactions", x_ticks, y_ticks, bars=bars)


def _short(number: float) -> str:
    plain = np.format_float_positional(number, 4, fractional=False, trim="-")
    return plain if len(plain) <= 7 else f"{number:.2g}"
