"""A stored transaction's present status: its values, newest score, label and final decision."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from graphml.data.cards import display_value
from graphml.history.schema import link_name
from scoring.decisions.list_matches import list_matches_at
from scoring.decisions.policy import NOT_SCORED
from scoring.events.differences import amendments_of
from scoring.events.precedence import UNDOING, VERDICT_SOURCE
from scoring.models import LABEL, Answer, Decision, Entity, Fact, Result, SourceRef, Transaction, source_pk
from scoring.rules.met_rules import rules_met_by
from scoring.serving.answers import stored_replies
from scoring.serving.batch import awaits_score, newest_scores
from scoring.serving.live_config import current_live_config
from scoring.sources.mappings import schema_and_currency

AWAITS_SCORE = "It is stored, and a worker has yet to score it."
ONLY_HISTORY = "It has no score. A model scores what comes while it is live, and the seven days before."


def find_transaction(name: str, source: SourceRef = None) -> Transaction | None:
    """The source's row that stands under an id, or else the last that was taken back."""
    rows = Transaction.with_voided.filter(source=source_pk(source), external_id=name)
    return rows.filter(voided=False).first() or rows.filter(voided=True).order_by("seq").last()


def transaction_status(row: Transaction) -> dict[str, Any]:
    """The final decision is an analyst's verdict, or else the first answer, or else what the policy gives it."""
    scored, first = newest_scores([row.seq]).get(row.seq), stored_replies([row.seq]).get(row.seq)
    reply, config = first, current_live_config(row.source.name)
    if reply is None or (reply.score is None and scored):
        listed = list_matches_at(_open_until(row), {row.seq: row.entities}, config.intake.schema).get(row.seq, [])
        rules = first.rules if first else rules_met_by([row.seq])
        reply = config.policy.reply(scored, row.base_amount, listed, [], rules)
    labels = list(row.facts.filter(name=LABEL, known_at__lte=timezone.now()).order_by("known_at", "seq"))
    decision, reasons = reply.decision, reply.reasons
    degraded = scored is None and config.policy.is_degraded(reply)
    if first is None and NOT_SCORED in reasons:  # no model has been tried on it
        degraded = awaits_score(row)
        reasons = [(AWAITS_SCORE if degraded else ONLY_HISTORY) if each == NOT_SCORED else each for each in reasons]
    if verdict := _verdict(labels):
        decision = Decision.BLOCK if verdict.bad else Decision.ALLOW
        reasons = [f"An analyst decided that it is {verdict.value}."]
    values = dict(Entity.objects.filter(pk__in=row.entities.values()).values_list("pk", "value"))
    prefix = link_name(row.source.mapping_name, "")
    return {
        "id": row.external_id,
        "source": row.source.name,
        **{name: getattr(row, name) for name in ("seq", "time", "result", "completed")},
        "currency": (row.currency or schema_and_currency()[1] or None) if row.source.moves_money else None,
        "taken_back": row.voided,
        "amendments": amendments_of(row),
        "amount": f"{row.amount:f}" if row.source.moves_money else None,
        "entities": {link.removeprefix(prefix): display_value(values[entity]) for link, entity in row.entities.items()},
        "features": {name: text and display_value(text) for name, text in row.features.items()},
        "model": scored and scored[0],
        "score": scored and scored[1],
        "degraded": degraded,
        "decision": decision,
        "reasons": reasons,
        **({"rules": reply.rules} if reply.rules else {}),
        "first_decision": first and first.decision,
        "label": labels[-1].value if labels and labels[-1].bad is not None else None,
    }


def _open_until(row: Transaction) -> datetime:
    """The last moment at which a list could have changed what became of it."""
    if row.result == Result.PENDING:
        return timezone.now()
    answered = Answer.objects.filter(pk=row.seq).values_list("created_at", flat=True)
    was_pending = row.amendments.filter(result=Result.PENDING).values_list("made_at", flat=True)
    return max([row.time, *answered, *was_pending])


def _verdict(labels: list[Fact]) -> Fact | None:
    """The latest that was neither undone nor contradicted by a later label."""
    undone = {label.source.removeprefix(UNDOING) for label in labels if label.source.startswith(UNDOING)}
    verdicts = [label for label in labels if label.source.startswith(VERDICT_SOURCE) and label.source not in undone]
    return verdicts[-1] if verdicts and verdicts[-1].bad == labels[-1].bad else None
