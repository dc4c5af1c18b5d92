"""The measures of one day's transactions, such as their number and each link's fill rate and match rate."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from graphml.monitoring.sketches import Sketch, sketch_of

FEWEST_ROWS = 10  # a value that rests on fewer rows says nothing


class Measure(StrEnum):
    """The kinds of measure. Causes come before their effects, which is the order in which shifts are listed."""

    ROWS = "rows"
    FILL = "fill"
    BUSIEST = "busiest"
    MATCH = "match"
    NEW = "new"
    DEGREE = "degree"
    EDGES = "edges"
    FEATURE_FILL = "feature_fill"
    AMOUNT_DRIFT = "amount_drift"
    FEATURE_DRIFT = "feature_drift"
    SCORE_DRIFT = "score_drift"
    FLAGGED = "flagged"
    RINGS = "rings"
    RING_SIZE = "ring_size"
    LAST_HOUR = "last_hour"

    def of(self, subject: str = "") -> str:
        """The key of this measure for a link, a feature or a model."""
        return f"{self}:{subject}"


# By key: the value, and how many observations it rests on.
Values = dict[str, tuple[float, int]]


@dataclass(frozen=True)
class DayScores:
    """One model's scores of a day. Days are compared only under one model, and shares only under one threshold."""

    model: int
    threshold: float
    probabilities: pl.Series


@dataclass(frozen=True)
class DayRows:
    hours: pl.Series  # since the day began
    amounts: pl.Series
    entities: pl.DataFrame  # a column of entities for each link, null where it is blank
    known: pl.Series  # those of the entities that were in use on an earlier day
    features: pl.DataFrame  # as text. A sample of the rows will do
    scores: DayScores | None = None


def parse_key(key: str) -> tuple[Measure, str]:
    measure, _, subject = key.partition(":")
    return Measure(measure), subject


def measure_day(day: DayRows) -> tuple[Values, dict[str, Sketch]]:
    """The values that need no other day, and the sketches from which `drifts` gets the rest."""
    rows = len(day.hours)
    values = {Measure.ROWS.of(): (float(rows), rows), Measure.LAST_HOUR.of(): (day.hours.to_numpy().max(), rows)}
    for link in day.entities:
        values |= _of_link(link, day.known)
    columns = {Measure.AMOUNT_DRIFT.of(): day.amounts}
    for feature in day.features:
        values[Measure.FEATURE_FILL.of(feature.name)] = (feature.count() / len(feature), len(feature))
        columns[Measure.FEATURE_DRIFT.of(feature.name)] = feature.drop_nulls()
    if scores := day.scores:
        flagged, scored = int((scores.probabilities >= scores.threshold).sum()), len(scores.probabilities)
        values[Measure.FLAGGED.of(f"{scores.model}@{scores.threshold:g}")] = (flagged / scored, scored)
        columns[Measure.SCORE_DRIFT.of(str(scores.model))] = scores.probabilities
    return values, {key: sketch_of(column) for key, column in columns.items() if len(column) >= FEWEST_ROWS}


def _of_link(link: pl.Series, known: pl.Series) -> Values:
    edges = link.count()
    values = {Measure.EDGES: (float(edges), len(link)), Measure.FILL: (edges / len(link), len(link))}
    if edges:
        uses = link.drop_nulls().rename("entity").value_counts()
        old = uses.filter(pl.col("entity").is_in(known.implode()))["count"]
        distinct = uses.height
        independent = min(edges, max(distinct, FEWEST_ROWS))  # the rows of one entity match or fail together
        values |= {
            Measure.DEGREE: (edges / distinct, independent),
            Measure.NEW: (1 - len(old) / distinct, distinct),
            Measure.MATCH: (int(old.sum()) / edges, independent),
            Measure.BUSIEST: (int(uses["count"].to_numpy().max()) / edges, edges),
        }
    return {measure.of(link.name): value for measure, value in values.items()}
