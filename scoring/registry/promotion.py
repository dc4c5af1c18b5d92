"""Promotion and rollback: changing which trained model is live."""

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.evaluation.challenger_verdict import WORSE
from jobs.queue import enqueue
from scoring.decisions.amount_limit import amount_limit
from scoring.events.clock import newest_time_of
from scoring.models import Comparison, Promotion, ScoringCursor, TrainedModel
from scoring.registry.cursors import locked_cursor
from scoring.registry.trained_models import RECENT, check_files, files_problem, live_model
from scoring.sources.mappings import clashing_keys, mapping_of, required_version
from scoring.sources.names import source_of
from scoring.typed_text import checked_text

LONGEST_REASON = 2000


def comparison_with_live(trained: TrainedModel) -> Comparison | None:
    return Comparison.objects.filter(challenger=trained, live__is_live=True).first()


def promotion_objection(trained: TrainedModel) -> str:
    """Blank if the model can be promoted without one."""
    if (live := live_model(trained.source_id)) is None or live == trained:
        return ""
    if (comparison := comparison_with_live(trained)) is None:
        # A live model that can't be used must not stand in the way of its replacement.
        return "" if files_problem(live) else f"It has not been compared with {live}, which is live."
    return comparison.result["summary"] if comparison.result["verdict"] == WORSE else ""


def promote(actor: User | None, trained: TrainedModel, reason: str = "") -> None:
    """Make a model the live one, and have it score the recent transactions."""
    require(actor, Permission.MANAGE_SYSTEM)
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    _prepare(trained)
    with audit.locked():
        if (previous := live_model(trained.source_id)) == trained:
            return
        if (objection := promotion_objection(trained)) and not reason:
            raise InputError(f"Promoting model {trained.pk} needs a written reason. {objection}")
        comparison = comparison_with_live(trained)
        result = comparison.result if comparison else None
        _make_live(actor, Promotion(model=trained, previous=previous, comparison=result, reason=reason))


def predecessor(trained: TrainedModel) -> TrainedModel | None:
    """The model that it replaced, if it is live. Each rollback undoes a promotion, so the next goes further back."""
    stack: list[Promotion] = []
    for change in Promotion.objects.filter(model__source=trained.source_id).order_by("pk").defer("comparison"):
        stack = stack[:-1] if change.is_rollback else [*stack, change]
    return stack[-1].previous if stack and stack[-1].model_id == trained.pk else None


def roll_back(actor: User | None, live: TrainedModel, reason: str = "") -> TrainedModel:
    """Bring back the model that `live` replaced. It is named, so that a second click doesn't go further back."""
    require(actor, Permission.MANAGE_SYSTEM)
    reason = checked_text(reason, "reason", LONGEST_REASON, required=False)
    if earlier := predecessor(live):
        _prepare(earlier)
    with audit.locked():
        if live_model(live.source_id) != live:
            raise InputError(f"Model {live.pk} is not live, so it can't be rolled back.")
        if earlier is None:
            raise InputError(f"Model {live.pk} replaced no other, so there is none to go back to.")
        _make_live(actor, Promotion(model=earlier, previous=live, is_rollback=True, reason=reason))
    return earlier


@audit.locked()
def retire_incompatible_model(actor: User | None, mapping: Mapping) -> None:
    """Leave its source no live model, if that can't read rows under this mapping."""
    if (live := live_model(source_of(mapping))) and (keys := clashing_keys(live.mapping, mapping)):
        locked_cursor(live.source_id)
        TrainedModel.objects.filter(pk=live.pk).update(is_live=False)
        audit.record(actor, "model.retired", live, name=live.name, reason=f"The mapping has another {keys}.")


def _prepare(trained: TrainedModel) -> None:
    """The slow part of going live, for which nothing is locked."""
    check_files(trained)
    if trained.amount_limit is None:
        TrainedModel.objects.filter(pk=trained.pk, amount_limit=None).update(amount_limit=amount_limit(trained))
        trained.refresh_from_db(fields=["amount_limit"])


def _make_live(actor: User | None, change: Promotion) -> None:
    trained, previous, source = change.model, change.previous, change.model.source_id
    if keys := clashing_keys(trained.mapping, mapping_of(required_version(source))):
        raise InputError(f"Model {trained.pk} was trained for a mapping with another {keys}. Train a new one.")
    cursor = locked_cursor(source) or ScoringCursor(pk=source, source_id=source)
    if previous is None:
        cursor.scored_to, start = trained.cutoff, trained.fit_until
    else:
        start = (newest_time_of(source) or trained.fit_until) - RECENT
    # What the previous model had not got round to is still owed.
    cursor.rescore_from, cursor.rescored_to = min(start, cursor.rescore_from or start), 0
    cursor.save()
    TrainedModel.objects.filter(source=source, is_live=True).update(is_live=False)
    trained.is_live, trained.promoted_at, change.actor = True, change.at, actor
    trained.save(update_fields=["is_live", "promoted_at"])
    trained.shadows.filter(is_on=True).update(is_on=False, ended_at=change.at)
    change.save()
    details = {"verdict": change.comparison and change.comparison["verdict"], "reason": change.reason}
    audit.record(
        actor,
        "model.restored" if change.is_rollback else "model.promoted",
        trained,
        name=trained.name,
        previous=previous and previous.pk,
        **{key: value for key, value in details.items() if value},
    )
    enqueue("score")
