"""The decision policy: from the lists, the rules, the score and the amount to a decision, and why in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphml.humanize import probability
from graphml.models.catalogue import DEFAULT_THRESHOLD
from scoring.decisions.amount_limit import amount_reason
from scoring.decisions.list_matches import ListMatch
from scoring.models import Decision, ListEntry, RuleAction
from scoring.rules.met_rules import MetRule

NO_MODEL = "No model is live yet. The transaction is stored, and is scored once one is."
NOT_SCORED = "The live model could not be used. The transaction is stored, and is scored once it can be."
STRICTEST_FIRST = (Decision.BLOCK, Decision.REVIEW, Decision.CHALLENGE, Decision.ALLOW)


class Reply(NamedTuple):
    """The values of an `Answer` row, without the cost of a model instance."""

    model: int | None
    score: float | None
    decision: str
    held: bool
    reasons: list[str]
    rules: Sequence[MetRule] = ()


@dataclass(frozen=True)
class DecisionPolicy:
    has_model: bool
    currency: str | None
    calibrated_for: int | None  # None until an admin sets target rates
    review_from: float | None
    block_from: float | None
    amount_limit: float | None
    set_as_scores: bool = False  # so the thresholds hold for any model
    moves_money: bool = True

    def decide(self, model_id: int, score: float) -> tuple[Decision, float | None]:
        """The decision that a score earns, and the threshold that it reached."""
        is_set = self.set_as_scores or self.calibrated_for is not None
        review_from = self.review_from if is_set else DEFAULT_THRESHOLD
        if self.block_from is not None and score >= self.block_from:
            # Another model's thresholds could block any share of traffic, so they only hold it for review.
            blocks = self.set_as_scores or model_id == self.calibrated_for
            return Decision.BLOCK if blocks else Decision.REVIEW, self.block_from
        if review_from is not None and score >= review_from:
            return Decision.REVIEW, review_from
        return Decision.ALLOW, None

    def is_degraded(self, reply: Reply) -> bool:
        """Whether it lacks a score that was due. Events need no model: lists and rules answer them."""
        return reply.score is None and (self.moves_money or NOT_SCORED in reply.reasons)

    def reply(
        self,
        scored: tuple[int, float] | None,
        amount: float,
        listed: list[ListMatch],
        why: list[str],
        rules: Sequence[MetRule] = (),
    ) -> Reply:
        """The block list comes first, then the allow list, then the strictest of the rules, the score and the amount.

        A rule that allows sets only the score aside. The amount is in the base currency.
        """
        model, score = scored or (None, None)
        decision, threshold = self.decide(*scored) if scored else (Decision.ALLOW, None)
        if scored is None:
            why = [NOT_SCORED] if self.has_model else [NO_MODEL] if self.moves_money else []
        elif threshold is not None:
            why = [*why, f"Its score, {probability(scored[1])}, reaches the threshold of {probability(threshold)}."]
        actions = {rule.action for rule in rules}
        if RuleAction.ALLOW in actions:
            decision = Decision.ALLOW
        if too_large := amount_reason(amount, self.amount_limit, self.currency):
            decision, why = Decision.REVIEW if decision == Decision.ALLOW else decision, [too_large, *why]
        held = decision != Decision.ALLOW
        if rules:
            decision = next(each for each in STRICTEST_FIRST if each == decision or each in actions)
            why = [*map(str, rules), *why]
        if not listed:
            return Reply(model, score, decision.value, held, why, rules)
        blocking = [each for each in listed if each.kind == ListEntry.Kind.BLOCK]
        decision = Decision.BLOCK if blocking else Decision.ALLOW
        return Reply(model, score, decision.value, False, [*map(str, blocking or listed), *why], rules)
