"""Labels that people give, and what is known to be fraud."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_micros
from scoring.events.facts import append_facts, facts_in_force, stored_facts, undo_labels
from scoring.events.log import locked_log
from scoring.models import FRAUD, LABEL, LEGITIMATE, Fact


def add_labels(actor: User | None, seqs: Iterable[int], fraud: bool, source: str) -> None:
    """Label transactions as of now. `source` says where that came from, such as "case 12"."""
    require(actor, Permission.WORK_CASES)
    targets = pl.DataFrame({"transaction_id": sorted(set(seqs))}, schema={"transaction_id": pl.Int64})
    if targets.is_empty():
        return
    value = FRAUD if fraud else LEGITIMATE
    facts = targets.with_columns(
        name=pl.lit(LABEL), value=pl.lit(value), bad=pl.lit(fraud), known_at=pl.lit(to_micros(timezone.now()))
    )
    with audit.locked(), locked_log() as log:
        audit.record(actor, "labels.added", None, label=value, transactions=facts.height, source=source)
        append_facts(log, facts, source)


def retract_labels(actor: User | None, seqs: Iterable[int], source: str) -> None:
    """Take back a source's labels. What was known before them holds again, unless a later label overrode them."""
    require(actor, Permission.WORK_CASES)
    now = to_micros(timezone.now())
    with audit.locked(), locked_log() as log:
        if count := undo_labels(log, seqs, source, now):
            audit.record(actor, "labels.retracted", None, transactions=count, source=source)


def known_fraud(seqs: Iterable[int], at: datetime) -> set[int]:
    """Those of the transactions whose own label, as known at that time, is fraud."""
    facts = stored_facts("transaction_id", pl.Series(list(seqs), dtype=pl.Int64))
    labels = facts_in_force(facts, to_micros(at)).filter(pl.col("name") == LABEL, pl.col("bad"))
    return set(labels["transaction_id"])


def current_fraud(facts: QuerySet[Fact]) -> set[int]:
    """The transactions that some of these facts call fraud, and that are not voided and still count as fraud."""
    suspects = facts.filter(name=LABEL, bad=True, transaction__voided=False).values_list("transaction", flat=True)
    return known_fraud(set(suspects), timezone.now())
