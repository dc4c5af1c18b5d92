"""The stored answers to live requests. A retry gets the first one again."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from scoring.db import bulk_sql
from scoring.db.write_lock import writing
from scoring.decisions.amount_limit import over_limit_among
from scoring.decisions.policy import Reply
from scoring.models import Answer, Score
from scoring.rules.met_rules import MetRule
from scoring.rules.rule_set import Hits, record_hits
from scoring.serving.batch import newest_scores


def held_among(seqs: Collection[int]) -> set[int]:
    """Those that the API held for their score, and any whose amount is over the limit."""
    rows = bulk_sql.fetch_in("SELECT transaction_id FROM scoring_answer", "transaction_id", seqs, "AND held")
    return {seq for (seq,) in rows} | over_limit_among(seqs)


def stored_replies(seqs: list[int]) -> dict[int, Reply]:
    columns = "transaction_id, model_id, probability, decision, held, CAST(reasons AS text), CAST(rules AS text)"
    rows = bulk_sql.fetch_in(f"SELECT {columns} FROM scoring_answer", "transaction_id", seqs)
    return {
        seq: Reply(model, score, made, bool(held), json.loads(why), _met(rules))
        for seq, model, score, made, held, why, rules in rows
    }


def store_replies(
    replies: dict[int, Reply], scored: list[int], cutoff: int, hits: Hits, source: int
) -> dict[int, Reply]:
    """Store answers, their hits, and the scores of those just `scored`. Returns those that stand: a retry may win."""
    now = bulk_sql.now_text()
    with writing():
        # Whoever writes scores locks the cursors, as does a promotion. There is none before the first model.
        sql = f"SELECT source_id, scored_to FROM scoring_scoringcursor ORDER BY id{bulk_sql.for_update()}"
        scored_to = dict(bulk_sql.fetch(sql, []))
        if not scored_to:
            bulk_sql.fetch(f"SELECT id FROM scoring_eventlog{bulk_sql.for_update()}", [])
        given = stored_replies(list(replies))
        if new := {seq: reply for seq, reply in replies.items() if seq not in given}:
            models, scores, decisions, held, reasons, rules = zip(*new.values(), strict=True)
            texts = [json.dumps(each) if each else "[]" for each in reasons]
            answers = {"model_id": models, "probability": scores, "decision": decisions, "held": held, "reasons": texts}
            answers["rules"] = [json.dumps(each) if each else None for each in rules]
            bulk_sql.insert_lists(Answer, {"transaction_id": list(new), **answers, "created_at": [now] * len(new)})
            record_hits((seq, period) for seq, periods in hits.items() if seq in new for period in periods)
        seqs = [seq for seq in scored if seq in new]
        if passed := [seq for seq in seqs if seq <= scored_to.get(source, 0) and not new[seq].held]:
            # The score job came first. A held row is scored again all the same, since alerts follow new scores.
            seqs = sorted(set(seqs) - newest_scores(passed).keys())
        # If another model went live meanwhile, the score job scores these with that one.
        if seqs and _is_live(model := new[seqs[0]].model):
            same = {"model_id": model, "cutoff": cutoff, "created_at": now}
            columns: dict[str, list[Any]] = {name: [value] * len(seqs) for name, value in same.items()}
            columns |= {"transaction_id": seqs, "probability": [new[seq].score for seq in seqs]}
            bulk_sql.insert_lists(Score, columns)
    return replies | given


def _met(stored: str | None) -> Sequence[MetRule]:
    return [MetRule(*each) for each in json.loads(stored)] if stored else ()


def _is_live(model: int | None) -> bool:
    return bool(bulk_sql.fetch("SELECT id FROM scoring_trainedmodel WHERE is_live AND id = %s", [model]))
