"""The monitoring page's panels: which measures it charts, under what titles, and for which features."""

from collections.abc import Sequence
from typing import Any

from graphml.charts import time_series, value_labels
from graphml.monitoring.measures import Measure
from monitoring.series import Period
from monitoring.shifts import DescribedShift

MOST_FEATURES = 6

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


def daily_panels(period: Period, shifts: Sequence[DescribedShift], feature: str) -> dict[str, list[dict[str, Any]]]:
    """The panels of the daily measures, by section."""
    features = [feature] if feature in feature_names(period) else _most_moved(period, shifts)

    def panel(measure: Measure, title: str, meaning: str, is_share: bool) -> dict[str, Any]:
        lines = dict(sorted(period.series.get(measure, {}).items()))
        if measure in OF_FEATURES:
            lines = {name: lines.get(name, [None] * len(period.days)) for name in features}
        own = [shift for shift in shifts if shift.measure == measure]
        marked = {("" if measure in OF_SCORES else shift.subject, day) for shift in own for day in shift.days}
        return {
            "id": measure.value,
            "title": title,
            "meaning": meaning,
            "chart": time_series(period.days, lines, is_share, marked),
            "latest": ", ".join(value_labels(lines, -1, is_share)),
            "shifted": any(shift.ongoing for shift in own),
            "empty_text": "No scored days yet." if measure in OF_SCORES else "Nothing to draw yet.",
        }

    return {name: [panel(measure, *about) for measure, about in each.items()] for name, each in SECTIONS.items()}


def weekly_panel(period: Period) -> dict[str, Any]:
    lines = {name: [getattr(week, name) for week in period.weeks] for name in ("precision", "recall")}
    young = {(name, week.start) for name in lines for week in period.weeks if not week.mature}
    return {
        "id": "performance",
        "title": "Precision and recall",
        "meaning": "By week. A hollow point still waits for labels",
        "chart": time_series([week.start for week in period.weeks], lines, True, young),
        "latest": ", ".join(value_labels(lines, -1, True)) if period.weeks else "",
        "empty_text": "No scored week has a label yet.",
    }


def feature_names(period: Period) -> list[str]:
    return sorted(period.series.get(Measure.FEATURE_FILL, {}))


def _most_moved(period: Period, shifts: Sequence[DescribedShift]) -> list[str]:
    shifted = {shift.subject for shift in shifts if shift.measure in OF_FEATURES}
    drifts = period.series.get(Measure.FEATURE_DRIFT, {})

    def movement(name: str) -> tuple[bool, float]:
        return name in shifted, max(filter(None, drifts.get(name, [])), default=0)

    return sorted(sorted(feature_names(period), key=movement, reverse=True)[:MOST_FEATURES])
