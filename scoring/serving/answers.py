"""What the API said of each transaction. The first answer stands."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from django.utils import timezone

from graphml.clock import to_micros
from scoring.db import bulk_sql
from scoring.db.write_lock import writing
from scoring.models import Answer, Score
from scoring.serving.batch import newest_scores


class Reply(NamedTuple):
    model: int | None
    score: float | None  # None: degraded
    decision: str
    held: bool
    reasons: list[str]


def held_among(seqs: Collection[int]) -> set[int]:
    """Those that the API kept from being allowed because of their score."""
    condition, param = bulk_sql.in_condition("transaction_id", list(seqs))
    sql = f"SELECT transaction_id FROM scoring_answer WHERE held AND {condition}"
    return {seq for (seq,) in bulk_sql.fetch(sql, [param])}


def given_replies(seqs: list[int]) -> dict[int, Reply]:
    condition, param = bulk_sql.in_condition("transaction_id", seqs)
    columns = "transaction_id, model_id, probability, decision, held, CAST(reasons AS text)"
    rows = bulk_sql.fetch(f"SELECT {columns} FROM scoring_answer WHERE {condition}", [param])
    return {seq: Reply(model, score, said, bool(held), json.loads(why)) for seq, model, score, said, held, why in rows}


def keep_replies(replies: dict[int, Reply], scored: list[int], cutoff: int) -> dict[int, Reply]:
    """Store answers, and the scores of those just `scored`. Returns the answers that stand: a retry may have won."""
    now = bulk_sql.time_text(to_micros(timezone.now()))
    with writing():
        # Whoever writes scores locks the cursor, as does a promotion. There is none before the first model.
        if not (cursor := bulk_sql.fetch(f"SELECT scored_to FROM scoring_scoringcursor{bulk_sql.for_update()}", [])):
            bulk_sql.fetch(f"SELECT id FROM scoring_eventlog{bulk_sql.for_update()}", [])
        given = given_replies(list(replies))
        if new := {seq: reply for seq, reply in replies.items() if seq not in given}:
            models, scores, decisions, held, reasons = zip(*new.values(), strict=True)
            answers: dict[str, Any] = {
                "transaction_id": list(new),
                "model_id": models,
                "probability": scores,
                "held": held,
            }
            answers |= {"decision": decisions, "reasons": [json.dumps(each) if each else "[]" for each in reasons]}
            bulk_sql.insert_lists(Answer, answers | {"created_at": [now] * len(new)})
        seqs = [seq for seq in scored if seq in new]
        if cursor and (passed := [seq for seq in seqs if seq <= cursor[0][0] and not new[seq].held]):
            # The score job came first. A held row is scored again all the same, since alerts follow new scores.
            seqs = sorted(set(seqs) - newest_scores(passed).keys())
        # If another model went live meanwhile, the score job scores these with that one.
        if seqs and _is_live(model := new[seqs[0]].model):
            same = {"model_id": model, "cutoff": cutoff, "created_at": now}
            columns: dict[str, list[Any]] = {name: [value] * len(seqs) for name, value in same.items()}
            columns |= {"transaction_id": seqs, "probability": [new[seq].score for seq in seqs]}
            bulk_sql.insert_lists(Score, columns)
    return replies | given


def _is_live(model: int | None) -> bool:
    return bool(bulk_sql.fetch("SELECT id FROM scoring_trainedmodel WHERE is_live AND id = %s", [model]))
