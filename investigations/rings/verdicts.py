"""Which verdicts confirmed a ring, for `tied_to_ring` in conditions."""

from investigations.models import Alert, Decision, Verdict


def ring_verdicts() -> set[str]:
    """The sources of their labels. Those that were undone are among them, since they held for a time."""
    decisions = Decision.objects.filter(verdict=Verdict.FRAUD, alert__kind=Alert.Kind.RING)
    return {decision.source for decision in decisions.only("alert_id")}
