"""Labels that came after a verdict and disagree with it, such as a chargeback. Both stay on record."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from django.db.models import Exists, OuterRef
from django.utils import timezone

from graphml.clock import to_datetime, to_micros
from investigations.models import DecidedTransaction, Decision
from investigations.sources import RowSource, current_sources
from scoring.db.bulk_sql import among
from scoring.events.facts import stored_facts, with_namesakes
from scoring.events.precedence import prevailing, statements
from scoring.models import FRAUD, LABEL, LEGITIMATE, Fact, Transaction


@dataclass(frozen=True)
class LaterLabel:
    seq: int
    id: str
    label: str
    known_at: datetime
    source: str
    row_source: RowSource
    overrides: bool  # false for a label of legitimate that is dated before the verdict

    @property
    def noun(self) -> str:
        return self.row_source.noun


def later_labels(decision: Decision) -> list[LaterLabel]:
    """Of each transaction that the decision covered, the one that counts most among those that came after it."""
    covered = decision.covered_seqs()
    labels = statements(stored_facts("transaction_id", with_namesakes(covered)).filter(name=LABEL))
    now = labels.with_columns(known_at=pl.lit(to_micros(timezone.now()), pl.Int64))
    holds = pl.col("seq").is_in(prevailing(labels, now)["seq"].implode())

    verdict_seq = pl.when(pl.col("source") == decision.source).then("seq").min().over("transaction_id")
    dated_later = holds & (pl.col("known_at") >= to_micros(decision.made_at))
    later = labels.filter((pl.col("seq") > verdict_seq) | dated_later, pl.col("source") != decision.source)
    newest = later.join(prevailing(later, now), on="seq", how="semi")
    differing = newest.filter(pl.col("value").is_in([FRAUD, LEGITIMATE]), pl.col("value") != decision.verdict)

    rows = Transaction.objects.filter(pk__in=among(differing["transaction_id"].to_list()))
    ids = {seq: (id, source) for seq, id, source in rows.values_list("pk", "external_id", "source")}
    sources = current_sources()
    differing = differing.sort("known_at", "transaction_id", descending=[True, False])
    columns = differing.select("transaction_id", "value", "known_at", "source", overrides=holds)
    return [
        LaterLabel(seq, ids[seq][0], label, to_datetime(known_at), source, sources[ids[seq][1]], overrides)
        for seq, label, known_at, source, overrides in columns.iter_rows()
        if seq in ids
    ]


def contradicted(alerts: Collection[int]) -> set[int]:
    """Those whose verdict has later labels."""
    labels = Fact.objects.filter(transaction=OuterRef("transaction"), name=LABEL, value__in=[FRAUD, LEGITIMATE])
    disputed = DecidedTransaction.objects.filter(
        Exists(labels.exclude(value=OuterRef("decision__verdict"))),
        decision__alert__in=among(alerts),
        decision__undone_at=None,
        covered=True,
    )
    decisions = Decision.objects.filter(pk__in=disputed.values("decision")) if alerts else ()
    return {decision.alert_id for decision in decisions if later_labels(decision)}
