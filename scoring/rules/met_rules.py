"""The live rules that transactions met, as answers, the feed and pages name them."""

from collections.abc import Iterable
from typing import NamedTuple

from scoring.db.bulk_sql import among
from scoring.models import RuleAction, RuleHit, RulePeriod, RuleState

_STRICTEST_FIRST = (RuleAction.BLOCK, RuleAction.REVIEW, RuleAction.CHALLENGE, RuleAction.ALLOW, RuleAction.ALERT)


class MetRule(NamedTuple):
    id: int
    name: str
    version: int
    action: str

    @classmethod
    def of(cls, period: RulePeriod) -> "MetRule":
        return cls(period.rule_id, period.rule.name, period.version.number, period.version.action)

    def __str__(self) -> str:
        return f"It meets the rule “{self.name}”, version {self.version}, whose action is {self.action}."


def live_rules_among(periods: Iterable[RulePeriod]) -> list[MetRule]:
    """The strictest first."""
    met = {MetRule.of(period) for period in periods if period.state == RuleState.LIVE}
    return sorted(met, key=lambda rule: (_STRICTEST_FIRST.index(RuleAction(rule.action)), rule))


def periods_met_by(seqs: Iterable[int]) -> list[RulePeriod]:
    """Live and in shadow, with their rules and versions."""
    hits = RuleHit.objects.filter(transaction__in=among(seqs))
    return list(RulePeriod.objects.filter(pk__in=hits.values("period")).select_related("rule", "version"))


def rules_met_by(seqs: Iterable[int]) -> list[MetRule]:
    return live_rules_among(periods_met_by(seqs))
