"""Stored explanations: the "explain" job, a request for one more, and an analyst's what-if score."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.explain.methods import AttributionMethod
from graphml.explain.results import Cell
from graphml.progress import Progress, silent
from investigations.models import Alert, Explanation
from investigations.queues.next_alert import within_budget
from jobs.queue import enqueue
from scoring.db.bulk_sql import in_chunks
from scoring.decisions.amount_limit import amount_reason
from scoring.events.entities import EntityValues
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Entity, Score, Transaction
from scoring.registry import trained_models

if TYPE_CHECKING:
    from graphml.explain.whatif import WhatIf

logger = logging.getLogger(__name__)
State = Explanation.State

MOST_DISCOUNTED = 500


class Rescored(NamedTuple):
    before: float
    after: float


def top_reason(score_id: int) -> str:
    """The strongest reason for a score, once it is explained. A list joins `explanation__top_reason` instead."""
    return Explanation.objects.filter(score=score_id).values_list("top_reason", flat=True).first() or ""


def request_explanation(actor: User, score: Score, method: AttributionMethod | None = None) -> Explanation:
    """Have it computed ahead of all others: for the first time, again after a failure, or by another method."""
    require(actor, Permission.WORK_CASES)
    with audit.locked():
        explanation, _ = Explanation.objects.get_or_create(score=score)
        other_method = method is not None and explanation.method not in ("", method)
        if other_method or explanation.state != State.READY:
            explanation.state, explanation.requested, explanation.error = State.WAITING, True, ""
            explanation.method = method or explanation.method
            explanation.save(update_fields=["state", "requested", "error", "method"])
            details = {"transaction": score.transaction.external_id, "method": explanation.method}
            audit.record(actor, "explanation.requested", None, **details)
            enqueue("explain")
        return explanation


def score_without(actor: User, score: Score, entities: Collection[int] = (), links: Collection[Cell] = ()) -> Rescored:
    """What the same model would have said at the time, without some entities and links. Nothing is stored."""
    require(actor, Permission.READ_CASEWORK)
    if len(entities) + len(links) > MOST_DISCOUNTED:
        raise InputError(f"At most {MOST_DISCOUNTED} links and entities can be discounted at once.")
    if unknown := set(entities) - set(Entity.objects.filter(pk__in=entities).values_list("pk", flat=True)):
        raise InputError(f"There is no entity {min(unknown)}.")
    stored = Transaction.with_voided.in_bulk({cell.transaction for cell in links})
    for cell in links:
        if cell.transaction not in stored:
            raise InputError(f"There is no transaction {cell.transaction}.")
        if cell.link not in (row := stored[cell.transaction]).entities:
            raise InputError(f"Transaction {quoted(row.external_id)} has no link {quoted(cell.link)}.")
    with _as_scored(score) as what_if:
        numbers = {link.name: number for number, link in enumerate(what_if.history.schema.links)}
        seen = [cell for cell in links if cell.transaction <= score.cutoff and cell.link in numbers]
        rows = what_if.history.rows_of(np.array([cell.transaction for cell in seen], np.int64)).tolist()
        places = zip(rows, (numbers[cell.link] for cell in seen), strict=True)
        return Rescored(what_if.score, what_if.without(places, entities))


@contextmanager
def _as_scored(score: Score) -> Iterator["WhatIf"]:
    from graphml.explain.whatif import as_scored

    model, columns = trained_models.load(score.model), partial(stored_columns, cutoff=score.cutoff)
    with (
        current_history(model.schema) as history,
        as_scored(model, history, score.transaction_id, score.cutoff, columns) as what_if,
    ):
        yield what_if


def explain_alerts(progress: Progress = silent) -> None:
    """Explain what people have asked for, then the top transaction of each alert within the budget, best first."""
    waiting = Explanation.objects.filter(state=State.WAITING).select_related("score__model", "score__transaction")
    done = 0
    while ahead := _ahead():
        for place, score_id in enumerate(ahead):
            # Requests arrive meanwhile, and go first.
            while found := waiting.filter(requested=True).first() or waiting.filter(score=score_id).first():
                progress("Explaining alerts", done / (done + len(ahead) - place))
                _explain(found)
                done += 1


def _ahead() -> list[int]:
    """Ids of the scores that await an explanation, in the order of the queue."""
    rank: dict[int, int] = {}
    for chunk in in_chunks(within_budget()):
        top = Alert.objects.filter(pk__in=chunk, top_score__isnull=False)
        scores = {pk: rest for pk, *rest in top.values_list("pk", "top_score", "top_score__explanation")}
        new = [Explanation(score_id=score) for score, stored in scores.values() if not stored]
        Explanation.objects.bulk_create(new, ignore_conflicts=True)
        for pk in filter(scores.__contains__, chunk):
            rank.setdefault(scores[pk][0], len(rank))
    waiting = Explanation.objects.filter(state=State.WAITING).order_by("pk").values_list("score", flat=True)
    return sorted(waiting, key=lambda score: rank.get(score, len(rank)))


def _explain(explanation: Explanation) -> None:
    from graphml.explain.explainer import explain

    score, fields = explanation.score, dict[str, Any]()
    try:
        model = trained_models.load(score.model)
        network = model.network  # loads torch, before others are kept from the history
        with _as_scored(score) as what_if:
            names = EntityValues(what_if.history.entities[what_if.row].tolist())
            found = explain(what_if, names, AttributionMethod(explanation.method))
        too_large = amount_reason(score.transaction.base_amount, score.model.amount_limit, model.mapping.base_currency)
        top = too_large or next((reason.text for reason in found.reasons if reason.raises), "")
        fields = asdict(found) | {"state": State.READY, "top_reason": top} | ({} if network else {"method": ""})
    except Exception as error:  # one failure must not hold up the other alerts
        logger.exception("Score %s could not be explained.", score.pk)
        fields = {"state": State.FAILED, "error": str(error) or type(error).__name__}
    # If another method was asked for meanwhile, it stays waiting.
    Explanation.objects.filter(pk=explanation.pk, method=explanation.method).update(**fields)
