"""The monitoring page's panels: which measures it charts, under what titles, and for which features."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphml.charts import time_series, value_labels
from graphml.monitoring.measures import Measure
from monitoring.series import Period
from monitoring.shifts import DescribedShift

MOST_FEATURES = 6
_DISTANCE = "Distance from the last four weeks"


class Caption(NamedTuple):
    title: str
    meaning: str
    is_share: bool
    action: str = ""  # what to do when it moves. A measure with none is folded away until it shifts


CAPTIONS = {
    Measure.ROWS: Caption("Transactions", "A day", False, "If it falls, check that the feed is whole."),
    Measure.FILL: Caption("Fill rate", "Rows with a value", True, "If one falls, repair that column in the export."),
    Measure.FLAGGED: Caption(
        "Flagged", "Scores at or above the alert threshold", True, "If it rises, review the budget and the threshold."
    ),
    Measure.SCORE_DRIFT: Caption("Score drift", _DISTANCE, True, "If it stays high, retrain."),
    Measure.AMOUNT_DRIFT: Caption("Amount drift", _DISTANCE, True, "If it jumps, check the currency and the unit."),
    Measure.FEATURE_DRIFT: Caption("Feature drift", _DISTANCE, True, "If one jumps, check its column, or retrain."),
    Measure.FEATURE_FILL: Caption("Feature fill", "Rows with a value", True),
    Measure.EDGES: Caption("Edges by type", "Rows with a value, a day", False),
    Measure.DEGREE: Caption("Mean degree", "Transactions a day for each entity", False),
    Measure.NEW: Caption("New-entity rate", "Entities never seen before", True),
    Measure.MATCH: Caption("Match rate", "Filled rows whose value was seen before", True),
    Measure.BUSIEST: Caption("Busiest entity", "Its share of the filled rows", True),
    Measure.RINGS: Caption("Rings", "Active on the day", False),
    Measure.RING_SIZE: Caption("Ring size", "Mean transactions in those rings", False),
}
EVENT_CAPTIONS = {
    Measure.ROWS: CAPTIONS[Measure.ROWS]._replace(title="Events"),
    Measure.DEGREE: CAPTIONS[Measure.DEGREE]._replace(meaning="Events a day for each entity"),
}
OF_FEATURES = (Measure.FEATURE_DRIFT, Measure.FEATURE_FILL)
OF_SCORES = (Measure.RINGS, Measure.RING_SIZE, Measure.SCORE_DRIFT, Measure.FLAGGED)


def daily_panels(
    period: Period, shifts: Sequence[DescribedShift], feature: str, moves_money: bool = True, is_scored: bool = True
) -> list[dict[str, Any]]:
    features = [feature] if feature in feature_names(period) else _most_moved(period, shifts)

    def panel(measure: Measure, caption: Caption) -> dict[str, Any]:
        lines = dict(sorted(period.series.get(measure, {}).items()))
        if measure in OF_FEATURES:
            lines = {name: lines.get(name, [None] * len(period.days)) for name in features}
        own = [shift for shift in shifts if shift.measure == measure]
        marked = {("" if measure in OF_SCORES else shift.subject, day) for shift in own for day in shift.days}
        return {
            "id": measure.value,
            **caption._asdict(),
            "is_folded": not caption.action and not own,
            "chart": time_series(period.days, lines, caption.is_share, marked),
            "latest": ", ".join(value_labels(lines, -1, caption.is_share)),
            "shifted": any(shift.ongoing for shift in own),
            "empty_text": "No scored days yet." if measure in OF_SCORES else "Nothing to draw yet.",
        }

    captions = CAPTIONS if moves_money else CAPTIONS | EVENT_CAPTIONS
    absent = {*(() if moves_money else [Measure.AMOUNT_DRIFT]), *(() if is_scored else OF_SCORES)}
    return [panel(measure, caption) for measure, caption in captions.items() if measure not in absent]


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
