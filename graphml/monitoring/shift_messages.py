"""Shifts in plain words. They name columns and give figures, and quote no value from the data."""

from datetime import date

from graphml.humanize import count
from graphml.monitoring.measures import Measure, parts
from graphml.monitoring.shift_detection import ShiftedMeasure


def cause(finding: ShiftedMeasure, when: str, drifted_from: date | None = None) -> str:
    """`when` is such as "since Tuesday 4 March 2025"."""
    if drifted_from is None:
        return _compared(finding, when, "is usual")
    return f"{_compared(finding, when, f'was usual in {drifted_from:%B %Y}')} The change came slowly."


def _compared(finding: ShiftedMeasure, when: str, is_usual: str) -> str:
    measure, name = parts(finding.key)
    value, usual = _share(finding.value), _share(finding.usual)
    match measure:
        case Measure.ROWS if not finding.value:
            return f"There are no transactions {when}; about {finding.usual:,.0f} a day are usual."
        case Measure.ROWS:
            rows = f"{count(round(finding.value), 'transaction')} a day, against about {finding.usual:,.0f}"
            return f"The feed is at {finding.value / finding.usual:.0%} of its usual size {when}: {rows}."
        case Measure.FILL | Measure.FEATURE_FILL if finding.rising:
            return f"{name} is filled on {value} of rows {when}; {usual} {is_usual}."
        case Measure.FILL | Measure.FEATURE_FILL:
            empty, usually = _share(1 - finding.value), _share(1 - finding.usual)
            return f"{name} is empty on {empty} of rows {when}; {usually} {is_usual}."
        case Measure.BUSIEST:
            return f"One value of {name} is on {value} of its rows {when}; {usual} {is_usual}. It may be a placeholder."
        case Measure.MATCH:
            guess = "Its format may have changed." if finding.value < finding.usual / 2 else "Many values are new."
            return f"{name} matches a value seen before on {value} of its rows {when}; {usual} {is_usual}. {guess}"
        case Measure.DEGREE:
            return f"Each {name} is on {finding.value:,.1f} transactions a day {when}; {finding.usual:,.1f} {is_usual}."
        case Measure.FLAGGED:
            return f"{value} of scores reach the alert threshold {when}; {usual} {is_usual}."
        case Measure.RINGS:
            return f"{finding.value:,.0f} rings are active {when}; about {finding.usual:,.0f} {is_usual}."
    subject = {Measure.AMOUNT_DRIFT: "Amounts", Measure.SCORE_DRIFT: "Scores"}.get(measure, f"The values of {name}")
    return f"{subject} are distributed differently {when}: at least {value} of them have moved; {usual} {is_usual}."


def period(first: date, last: date, ongoing: bool) -> str:
    if ongoing:
        return f"since {_day(first)}"
    return f"on {_day(first)}" if first == last else f"from {_day(first)} to {_day(last)}"


def _day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def _share(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.095 else f"{share:.0%}"
