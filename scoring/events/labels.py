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
from scoring.events.clock import newest_time
from scoring.events.facts import append_facts, facts_in_force, stored_facts, undo_labels
from scoring.events.log import locked_log
from scoring.events.precedence import EXPORT_SOURCE, prevailing, statements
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
    """Take back a source's labels. What was known before them holds again, unless a later label overrode them.

    It counts from the data's "now". Dated by the wall clock, it would reach rings only with a later transaction.
    """
    require(actor, Permission.WORK_CASES)
    with audit.locked(), locked_log() as log:
        if count := undo_labels(log, seqs, source, to_micros(newest_time() or timezone.now())):
            audit.record(actor, "labels.retracted", None, transactions=count, source=source)


def casework_labels(target: str, ids: Iterable[int]) -> dict[int, bool]:
    """Whether each labelled transaction (target "transaction_id") or entity ("entity_id") is fraud, for an analyst.

    A label counts as soon as it is stored. Only those in a file of transactions wait for the data's "now", so that an
    old export raises the alerts of its own day.
    """
    facts = stored_facts(target, pl.Series(list(ids), dtype=pl.Int64)).filter(name=LABEL)
    now = timezone.now()
    data_now = to_micros(newest_time() or now)
    if facts["known_at"].le(data_now).all():  # the usual case, and much quicker
        holding = facts_in_force(facts, data_now)
    else:
        is_awaited = (pl.col("source") == EXPORT_SOURCE) & (pl.col("known_at") > data_now)
        stated = statements(facts).filter(~is_awaited)
        holding = prevailing(stated, stated.with_columns(known_at=pl.lit(to_micros(now), pl.Int64)))
    return dict(holding.select(target, "bad").drop_nulls().iter_rows())


def casework_fraud(target: str, ids: Iterable[int]) -> set[int]:
    """Those that `casework_labels` calls fraud."""
    return {pk for pk, is_fraud in casework_labels(target, ids).items() if is_fraud}


def known_fraud(seqs: Iterable[int], at: datetime) -> set[int]:
    """Those of the transactions whose own label, as known at that time, is fraud."""
    facts = stored_facts("transaction_id", pl.Series(list(seqs), dtype=pl.Int64))
    labels = facts_in_force(facts, to_micros(at)).filter(pl.col("name") == LABEL, pl.col("bad"))
    return set(labels["transaction_id"])


def current_fraud(facts: QuerySet[Fact]) -> set[int]:
    """The transactions that some of these facts call fraud, and that are not voided and still count as fraud."""
    suspects = facts.filter(name=LABEL, bad=True, transaction__voided=False).values_list("transaction", flat=True)
    return known_fraud(set(suspects), timezone.now())
