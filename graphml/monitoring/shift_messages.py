"""Shifts in plain words. They name columns and give figures, and quote no value from the data."""

from datetime import date

from graphml.humanize import count
from graphml.monitoring.measures import Measure, parse_key
from graphml.monitoring.shift_detection import ShiftedMeasure


def shift_message(
    shifted: ShiftedMeasure, when: str, drifted_from: date | None = None, noun: str = "transaction"
) -> str:
    """`when` is such as "since Tuesday 4 March 2025". `noun` is what the rows are."""
    if drifted_from is None:
        return _compared(shifted, when, "is usual", noun)
    return f"{_compared(shifted, when, f'was usual in {drifted_from:%B %Y}', noun)} The change came slowly."


def _compared(shifted: ShiftedMeasure, when: str, is_usual: str, noun: str) -> str:
    measure, name = parse_key(shifted.key)
    value, usual = _share(shifted.value), _share(shifted.usual)
    match measure:
        case Measure.ROWS if not shifted.value:
            return f"There are no {noun}s {when}; about {shifted.usual:,.0f} a day are usual."
        case Measure.ROWS:
            rows = f"{count(round(shifted.value), noun)} a day, against about {shifted.usual:,.0f}"
            return f"The feed is at {shifted.value / shifted.usual:.0%} of its usual size {when}: {rows}."
        case Measure.FILL | Measure.FEATURE_FILL if shifted.rising:
            return f"{name} is filled on {value} of rows {when}; {usual} {is_usual}."
        case Measure.FILL | Measure.FEATURE_FILL:
            empty, usually = _share(1 - shifted.value), _share(1 - shifted.usual)
            return f"{name} is empty on {empty} of rows {when}; {usually} {is_usual}."
        case Measure.BUSIEST:
            return f"One value of {name} is on {value} of its rows {when}; {usual} {is_usual}. It may be a placeholder."
        case Measure.MATCH:
            guess = "Its format may have changed." if shifted.value < shifted.usual / 2 else "Many values are new."
            return f"{name} matches a value seen before on {value} of its rows {when}; {usual} {is_usual}. {guess}"
        case Measure.DEGREE:
            return f"Each {name} is on {shifted.value:,.1f} {noun}s a day {when}; {shifted.usual:,.1f} {is_usual}."
        case Measure.FLAGGED:
            return f"{value} of scores reach the alert threshold {when}; {usual} {is_usual}."
        case Measure.RINGS:
            return f"{shifted.value:,.0f} rings are active {when}; about {shifted.usual:,.0f} {is_usual}."
    subject = {Measure.AMOUNT_DRIFT: "Amounts", Measure.SCORE_DRIFT: "Scores"}.get(measure, f"The values of {name}")
    return f"{subject} are distributed differently {when}: at least {value} of them have moved; {usual} {is_usual}."


def period_in_words(first: date, last: date, ongoing: bool) -> str:
    if ongoing:
        return f"since {_day(first)}"
    return f"on {_day(first)}" if first == last else f"from {_day(first)} to {_day(last)}"


def _day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def _share(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.095 else f"{share:.0%}"
