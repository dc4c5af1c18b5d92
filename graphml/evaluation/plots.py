"""A model's evaluation as charts: precision and recall, ROC, recall by budget, reliability, loss and scores."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphml.charts import QUARTERS, Axis, Chart, Line, Point, quartered_axis

FEWEST_ROWS_FOR_A_POINT = 10
_DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]
_FLOOR = 0.3  # decades below a count of 1, which would else have no height


def _percent(title: str) -> Axis:
    return quartered_axis(1, ".0%", title)


def _curves(x: Axis, y: Axis, lines: dict[str, list[Point]], guide: Sequence[Point] = (), dots: bool = False) -> Chart:
    """The first line is drawn on top."""
    chart = Chart(x, y)
    chart.guide = Line("", [chart.place(*point) for point in guide])
    for name, points in reversed(lines.items()):
        chart.add_line(name, points, points if dots or len(points) == 1 else ())
    return chart


def _by_score(report: dict[str, Any], part: str) -> dict[str, Any]:
    return {name: score[part] for name, score in report["scores"].items() if score[part]}


def precision_recall(report: dict[str, Any]) -> Chart:
    """A chart in steps, as average precision sums them. A slope over a tie would promise what no threshold gives."""
    lines = {}
    for name, curves in _by_score(report, "curves").items():
        steps = zip([0, *curves["recall"]], curves["recall"], curves["precision"], strict=False)
        lines[name] = [(recall, precision) for start, end, precision in steps for recall in (start, end)]
    chance = report["test"]["frauds"] / report["test"]["labelled"]
    return _curves(_percent("Recall"), _percent("Precision"), lines, [(0, chance), (1, chance)])


def roc(report: dict[str, Any]) -> Chart:
    lines = {
        name: [(0, 0), *zip(curves["false_positive_rate"], curves["recall"], strict=True)]
        for name, curves in _by_score(report, "curves").items()
    }
    return _curves(_percent("Legitimate transactions flagged"), _percent("Recall"), lines, _DIAGONAL)


def recall_by_budget(report: dict[str, Any]) -> Chart:
    budgets = report["scores"][report["model"]]["budget"]["curve"]["budget"]
    curves = {name: budget["curve"]["recall"] for name, budget in _by_score(report, "budget").items()}
    return _by_budget(budgets, report["test"]["daily_budget"], curves)


def challenger_against_live(comparison: dict[str, Any]) -> Chart:
    curves = {side: comparison[side]["curve"] for side in ("challenger", "live")}
    return _by_budget(comparison["budgets"], comparison["budget"], curves)


def _by_budget(budgets: list[int], daily: int, curves: dict[str, list[float]]) -> Chart:
    lines: dict[str, list[Point]] = {name: list(zip(budgets, recalls, strict=True)) for name, recalls in curves.items()}
    reviews = quartered_axis(budgets[-1], ",.0f", "Reviews a day")
    return _curves(reviews, _percent("Recall"), lines, [(daily, 0), (daily, 1)])


def reliability(report: dict[str, Any]) -> Chart:
    lines = {}
    for name, calibration in _by_score(report, "calibration").items():
        bins = [each for each in calibration["reliability"] if each["rows"] >= FEWEST_ROWS_FOR_A_POINT]
        lines[name] = [(each["score"], each["fraud_rate"]) for each in bins]
    return _curves(_percent("Score"), _percent("Share that was fraud"), lines, _DIAGONAL, dots=True)


def loss_curve(losses: Sequence[Sequence[float]], member: str) -> Chart:
    """The chart of the loss on fitted rows and on later rows after each step."""
    largest, last = max(map(max, losses)) or 1, max(len(losses) - 1, 1)
    power = 10.0 ** math.floor(math.log10(largest))
    top = next(power * factor for factor in (1.2, 2, 4, 6, 8, 10, 12) if power * factor >= largest)
    labelled = sorted({round(share * last) for share in QUARTERS})
    steps = Axis(last, [(step, f"{step + 1:,}") for step in labelled], "Trees" if member == "trees" else "Epochs")
    fitted, later = (list[Point](enumerate(curve)) for curve in zip(*losses, strict=True))
    return _curves(steps, quartered_axis(top, ".2g", "Log loss"), {"later": later, "fitted": fitted})


def score_histogram(report: dict[str, Any], name: str) -> Chart:
    """Counts on a logarithmic scale, or fraud would be too small to see."""
    test, histogram = report["test"], report["scores"][name]["histogram"]
    kinds = ("legitimate", "fraud") if test["labelled"] else ("unlabelled",)
    edges, bins = [_short(edge) for edge in histogram["edges"]], len(histogram["edges"]) - 1
    decades = math.ceil(math.log10(max(test["labelled"] or test["rows"], 10)))
    x_ticks = [(share * bins, edges[round(share * bins)]) for share in QUARTERS]
    y_ticks = [(_FLOOR + power, f"{10 ** (power % 3)}{' kMG'[power // 3]}".strip()) for power in range(decades + 1)]
    chart = Chart(Axis(bins, x_ticks, "Score"), Axis(_FLOOR + decades, y_ticks, "Transactions"))
    width = 0.84 / len(kinds)
    for side, kind in enumerate(kinds):
        for at, count in enumerate(histogram[kind]):
            if count:
                tip = f"{count:,} {kind} from {edges[at]}"
                chart.add_bar(kind, at + 0.08 + side * width, 0, width, _FLOOR + math.log10(count), tip)
    return chart


def _short(number: float) -> str:
    plain = np.format_float_positional(number, 4, fractional=False, trim="-")
    return plain if len(plain) <= 7 else f"{number:.2g}"
