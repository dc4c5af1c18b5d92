"""Payments that are sent before their result is known. Each is an attempt until it comes again as completed."""

from collections.abc import Mapping

from django.utils import timezone

from graphml.clock import to_micros
from scoring.db import bulk_sql
from scoring.events.log import Log
from scoring.models import LATE_RESULT, Fact, LateResult


def await_results(seqs: list[int]) -> None:
    if seqs:
        bulk_sql.insert_lists(LateResult, {"transaction_id": seqs})


def sent_without_result(seqs: list[int]) -> set[int]:
    condition, param = bulk_sql.among("transaction_id", seqs)
    return {
        seq for (seq,) in bulk_sql.fetch(f"SELECT transaction_id FROM scoring_lateresult WHERE {condition}", [param])
    }


def complete(log: Log, hashes: Mapping[int, str | None], source: str) -> None:
    """`hashes` has any new content hash, by seq. The facts tell every history from where on this holds."""
    if not hashes:
        return
    update = "UPDATE scoring_transaction SET completed = true, content_hash = coalesce(%s, content_hash)"
    bulk_sql.execute_many(f"{update} WHERE seq = %s", [(content, seq) for seq, content in hashes.items()])
    same = {"name": LATE_RESULT, "value": "completed", "source": source}
    same["known_at"] = bulk_sql.time_text(to_micros(timezone.now()))
    facts = {name: [value] * len(hashes) for name, value in same.items()}
    bulk_sql.insert_lists(Fact, {"seq": log.take(len(hashes)), "transaction_id": list(hashes), **facts})
