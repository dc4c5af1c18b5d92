"""The dataclasses of an explanation. They are stored and served as JSON, so a new field needs a default."""

from dataclasses import dataclass, field

MOST_ROWS = 100  # that a reason keeps
SMALLEST_MOVE = 1.02  # times the odds


def contradicts(raises: bool, before: float, after: float) -> bool:
    """Without a reason for fraud the score should not rise, and without one for innocence it should not fall."""
    lower, higher = (before, after) if raises else (after, before)
    return higher * (1 - lower) > SMALLEST_MOVE * lower * (1 - higher)


@dataclass(frozen=True)
class Cell:
    """One link of one transaction."""

    transaction: int  # seq
    link: str


@dataclass(frozen=True)
class ReasonTest:
    """The whole model's score after a change."""

    change: str  # such as "without this device"
    score: float
    entities: list[int] = field(default_factory=list)  # taken off all their transactions
    links: list[Cell] = field(default_factory=list)


@dataclass(frozen=True)
class Reason:
    text: str
    raises: bool  # or else it speaks for innocence
    weight: float  # what it adds to the log-odds
    entity: int | None  # the one that the text names
    transactions: list[int]  # the rows behind it, newest first
    test: ReasonTest | None = None


@dataclass(frozen=True)
class Attribution:
    transaction: int
    link: str
    weight: float  # on the method's own scale


@dataclass(frozen=True)
class TestedLink:
    """A link that the score falls without."""

    transaction: int
    link: str
    entity: int
    weight: float  # the fall in log-odds that it adds to the links before it, as a share of the largest
    score_without: float
    score_without_all: float  # without it and the links before it


@dataclass(frozen=True)
class FeatureWeight:
    name: str
    value: float | None
    weight: float


@dataclass(frozen=True)
class Contribution:
    topic: str  # in plain words
    weight: float  # what all its features add to the log-odds
    features: list[FeatureWeight]  # the weightiest few


@dataclass(frozen=True)
class ScoreExplanation:
    reasons: list[Reason]
    links: list[TestedLink]
    attributions: list[Attribution]
    contributions: list[Contribution]
