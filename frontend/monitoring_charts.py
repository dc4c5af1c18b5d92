"""The monitoring page's line charts as SVG shapes. Places are per cent of the plot, from its top left corner."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Any

from frontend.overview_charts import value_axis
from graphml.monitoring.measures import Measure
from monitoring.series import Period
from monitoring.shifts import DescribedShift

MOST_DAY_LABELS = 5
MOST_FEATURES = 6
MOST_TIPS = 100

Lines = Mapping[str, Sequence[float | None]]

# By section: each measure's title, what it means, and whether it is a share.
SECTIONS = {
    "Graph": {
        Measure.ROWS: ("Transactions", "A day", False),
        Measure.EDGES: ("Edges by type", "Rows with a value, a day", False),
        Measure.DEGREE: ("Mean degree", "Transactions a day for each entity", False),
        Measure.NEW: ("New-entity rate", "Entities never seen before", True),
        Measure.FILL: ("Fill rate", "Rows with a value", True),
        Measure.MATCH: ("Match rate", "Filled rows whose value was seen before", True),
        Measure.BUSIEST: ("Busiest entity", "Its share of the filled rows", True),
        Measure.RINGS: ("Rings", "Active on the day", False),
        Measure.RING_SIZE: ("Ring size", "Mean transactions in those rings", False),
    },
    "Drift": {
        Measure.FEATURE_DRIFT: ("Feature drift", "Distance from the last four weeks", True),
        Measure.FEATURE_FILL: ("Feature fill", "Rows with a value", True),
        Measure.AMOUNT_DRIFT: ("Amount drift", "Distance from the last four weeks", True),
        Measure.SCORE_DRIFT: ("Score drift", "Distance from the last four weeks", True),
        Measure.FLAGGED: ("Flagged", "Scores at or above the alert threshold", True),
    },
}
OF_FEATURES = (Measure.FEATURE_DRIFT, Measure.FEATURE_FILL)
OF_SCORES = (Measure.RINGS, Measure.RING_SIZE, Measure.SCORE_DRIFT, Measure.FLAGGED)


def daily_charts(period: Period, shifts: Sequence[DescribedShift], feature: str) -> dict[str, list[dict[str, Any]]]:
    features = [feature] if feature in feature_names(period) else _most_moved(period, shifts)
    sections: dict[str, list[dict[str, Any]]] = {}
    for section, measures in SECTIONS.items():
        for measure, (title, meaning, is_share) in measures.items():
            lines = dict(sorted(period.series.get(measure, {}).items()))
            if measure in OF_FEATURES:
                lines = {name: lines.get(name, [None] * len(period.days)) for name in features}
            own = [shift for shift in shifts if shift.measure == measure]
            marked = {("" if measure in OF_SCORES else shift.subject, day) for shift in own for day in shift.days}
            chart = line_chart(period.days, lines, is_share, marked)
            lack = "No scored days yet." if measure in OF_SCORES else "Nothing to draw yet."
            about = {"id": measure.value, "title": title, "meaning": meaning, "lack": lack}
            sections.setdefault(section, []).append(chart | about | {"shifted": any(each.ongoing for each in own)})
    return sections


def weekly_chart(period: Period) -> dict[str, Any]:
    lines = {name: [getattr(week, name) for week in period.weeks] for name in ("precision", "recall")}
    young = {(name, week.start) for name in lines for week in period.weeks if not week.mature}
    chart = line_chart([week.start for week in period.weeks], lines, True, young)
    about = {"title": "Precision and recall", "meaning": "By week. A hollow point still waits for labels"}
    return chart | about | {"id": "performance", "lack": "No scored week has a label yet."}


def feature_names(period: Period) -> list[str]:
    return sorted(period.series.get(Measure.FEATURE_FILL, {}))


def line_chart(
    days: Sequence[date], lines: Lines, is_share: bool, marked: Collection[tuple[str, date]]
) -> dict[str, Any]:
    """A missing value breaks its line."""
    given = [value for values in lines.values() for value in values if value is not None]
    if not given:
        return {}
    unit = 100 if is_share else 1
    top, y_ticks = value_axis(unit * max(given))
    span = max((days[-1] - days[0]).days, 1)
    xs = [round(100 * (day - days[0]).days / span, 2) if len(days) > 1 else 50 for day in days]
    drawn = []
    for name, values in lines.items():
        points = [
            None if v is None else (x, round(100 - 100 * unit * v / top, 2)) for x, v in zip(xs, values, strict=True)
        ]
        runs = [[f"{p[0]},{p[1]}" for p in run if p] for _, run in groupby(points, bool)]
        # "h0" gives a lone point a length, so that its round cap is drawn.
        path = "".join(f"M{' '.join(run)}h0" for run in runs if run)
        marks = [point for day, point in zip(days, points, strict=True) if point and (name, day) in marked]
        drawn.append({"name": name, "path": path, "marks": marks})
    show: Callable[[float], str] = "{:.1%}".format if is_share else lambda value: f"{value:,.1f}".removesuffix(".0")
    labelled = range(len(days) - 1, -1, -math.ceil(len(days) / MOST_DAY_LABELS))
    return {
        "y_ticks": [(y, label + "%" * is_share) for y, label in y_ticks],
        "x_ticks": [(xs[at], f"{days[at].day} {days[at]:%b}") for at in labelled],
        "lines": drawn,
        "tips": _tips(days, xs, lines, show),
        "latest": _figures(lines, len(days) - 1, show, ", "),
    }


def _tips(days: Sequence[date], xs: Sequence[float], lines: Lines, show: Callable[[float], str]) -> list[Any]:
    """The left edge, width and text of a strip for each day, or for every few days of a long period."""
    places = range(len(days) - 1, -1, -math.ceil(len(days) / MOST_TIPS))
    width = round(100 / len(places), 2)
    texts = {at: f"{days[at]:%a} {days[at].day} {days[at]:%b}\n" + _figures(lines, at, show, "\n") for at in places}
    return [(round(min(max(xs[at] - width / 2, 0), 100 - width), 2), width, text) for at, text in texts.items()]


def _figures(lines: Lines, at: int, show: Callable[[float], str], between: str) -> str:
    found = ((name, values[at]) for name, values in lines.items())
    return between.join(f"{name} {show(value)}".strip() for name, value in found if value is not None)


def _most_moved(period: Period, shifts: Sequence[DescribedShift]) -> list[str]:
    shifted = {shift.subject for shift in shifts if shift.measure in OF_FEATURES}
    drifts = period.series.get(Measure.FEATURE_DRIFT, {})

    def movement(name: str) -> tuple[bool, float]:
        return name in shifted, max(filter(None, drifts.get(name, [])), default=0)

    return sorted(sorted(feature_names(period), key=movement, reverse=True)[:MOST_FEATURES])
