"""The decision policy: allow, review or block, from the lists, the score and the amount, and why in words."""

from dataclasses import dataclass
from typing import NamedTuple

from graphml.humanize import probability
from graphml.models.catalogue import DEFAULT_THRESHOLD
from scoring.decisions.amount_limit import amount_reason
from scoring.decisions.list_matches import ListMatch
from scoring.models import Decision, ListEntry

NO_MODEL = "No model is live yet. The transaction is stored, and is scored once one is."
NOT_SCORED = "The live model could not be used. The transaction is stored, and is scored once it can be."


class Reply(NamedTuple):
    """The values of an `Answer` row, without the cost of a model instance."""

    model: int | None
    score: float | None  # None: degraded
    decision: str
    held: bool
    reasons: list[str]


@dataclass(frozen=True)
class DecisionPolicy:
    has_model: bool
    currency: str | None
    calibrated_for: int | None  # None until an admin sets thresholds
    review_from: float | None
    block_from: float | None
    amount_limit: float | None

    def decide(self, model_id: int, score: float) -> tuple[Decision, float | None]:
        """The decision that a score earns, and the threshold that it reached."""
        review_from = DEFAULT_THRESHOLD if self.calibrated_for is None else self.review_from
        if self.block_from is not None and score >= self.block_from:
            # Another model's thresholds could block any share of traffic, so they only hold it for review.
            return Decision.BLOCK if model_id == self.calibrated_for else Decision.REVIEW, self.block_from
        if review_from is not None and score >= review_from:
            return Decision.REVIEW, review_from
        return Decision.ALLOW, None

    def reply(self, scored: tuple[int, float] | None, amount: float, listed: list[ListMatch], why: list[str]) -> Reply:
        """The block list comes first, then the allow list, then the score and the amount, in the base currency."""
        model, score = scored or (None, None)
        decision, threshold = self.decide(*scored) if scored else (Decision.ALLOW, None)
        if scored is None:
            why = [NOT_SCORED if self.has_model else NO_MODEL]
        elif threshold is not None:
            why = [*why, f"Its score, {probability(scored[1])}, reaches the threshold of {probability(threshold)}."]
        if too_large := amount_reason(amount, self.amount_limit, self.currency):
            decision, why = Decision.REVIEW if decision == Decision.ALLOW else decision, [too_large, *why]
        if not listed:
            return Reply(model, score, decision.value, decision != Decision.ALLOW, why)
        blocking = [each for each in listed if each.kind == ListEntry.Kind.BLOCK]
        decision = Decision.BLOCK if blocking else Decision.ALLOW
        return Reply(model, score, decision.value, False, [*map(str, blocking or listed), *why])
