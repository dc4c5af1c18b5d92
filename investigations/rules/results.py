"""What rules have hit since they began to run, and what became of those transactions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import polars as pl
from django.db.models import Max

from investigations.explorer.figures import paid_and_refunded
from investigations.models import AlertItem, Verdict
from scoring.db import bulk_sql
from scoring.events.labels import casework_labels
from scoring.models import LABEL, Fact, Result, Rule, RuleHit, RulePeriod, RuleState
from scoring.sources.mappings import current_mapping


@dataclass(frozen=True)
class Tally:
    """Transactions that were hit, each once and none that was taken back. Money is in the base currency."""

    hits: int = 0
    frauds: int = 0
    suspicious: int = 0  # by an analyst's verdict, and not known as fraud
    legitimate: int = 0
    amount: float = 0  # paid, as the explorer counts it
    fraud_amount: float = 0
    refunded: float = 0

    @property
    def judged(self) -> int:
        return self.frauds + self.suspicious + self.legitimate

    @property
    def precision(self) -> float | None:
        """The share of the judged hits that were fraud or suspicious."""
        return (self.frauds + self.suspicious) / self.judged if self.judged else None


@dataclass
class RuleResults:
    """A state is "live" or "shadow", and a day is the transaction's, in the mapping's time zone."""

    live: Tally = Tally()
    shadow: Tally = Tally()
    by_version: dict[tuple[int, str], Tally] = field(default_factory=dict)  # by number and state
    by_day: dict[tuple[date, str], Tally] = field(default_factory=dict)
    last_hit_at: datetime | None = None


def rule_results(rules: Iterable[Rule]) -> dict[int, RuleResults]:
    """By the rule's id."""
    results = {rule.pk: RuleResults() for rule in rules}
    hits = _hits(list(results))
    if hits.is_empty():
        return results
    for (rule, state), tally in _tallies(hits, "rule", "state").items():
        setattr(results[rule], RuleState(state).value, tally)
    for (rule, number, state), tally in _tallies(hits, "rule", "number", "state").items():
        results[rule].by_version[number, state] = tally
    for (rule, day, state), tally in _tallies(hits, "rule", "day", "state").items():
        results[rule].by_day[day, state] = tally
    periods = RulePeriod.objects.filter(rule__in=list(results))
    for rule, last in periods.order_by().values_list("rule").annotate(Max("hits__created_at")):
        results[rule].last_hit_at = last
    return results


def _hits(rules: list[int]) -> pl.DataFrame:
    condition, param = bulk_sql.in_condition("period.rule_id", rules)
    sql = (
        f"SELECT period.rule_id, version.number, period.state, seq, {bulk_sql.micros('time')}, base_amount, result "
        "FROM scoring_ruleperiod period JOIN scoring_ruleversion version ON version.id = period.version_id "
        "JOIN scoring_rulehit hit ON hit.period_id = period.id JOIN scoring_transaction ON seq = hit.transaction_id "
        f"WHERE {condition} AND NOT voided"
    )
    types = {"rule": pl.Int64, "number": pl.Int64, "state": pl.String, "seq": pl.Int64, "time": pl.Int64}
    hits = bulk_sql.select(sql, [param], types | {"amount": pl.Float64, "result": pl.String})
    if hits.is_empty() or (mapping := current_mapping()) is None:
        return hits
    seqs = RuleHit.objects.filter(period__rule__in=rules).values("transaction")
    labelled = Fact.objects.filter(transaction__in=seqs, name=LABEL).values_list("transaction", flat=True)
    labels = casework_labels("transaction_id", set(labelled))
    suspicious = AlertItem.objects.filter(pk__in=seqs, verdict=Verdict.SUSPICIOUS).values_list("pk", flat=True)
    # A label of "legitimate" only says that it was no fraud, which laundering needn't be.
    upheld = {seq for seq in suspicious if not labels.get(seq)}
    paid, refunded = paid_and_refunded(hits["amount"].to_numpy(), (hits["result"] == Result.DECLINED.value).to_numpy())
    return hits.with_columns(
        amount=pl.Series(paid),
        refunded=pl.Series(refunded),
        day=pl.col("time").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(mapping.timezone).dt.date(),
        frauds=_is_among(seq for seq, is_fraud in labels.items() if is_fraud),
        suspicious=_is_among(upheld),
        legitimate=_is_among(seq for seq, is_fraud in labels.items() if not is_fraud and seq not in upheld),
    )


def _is_among(seqs: Iterable[int]) -> pl.Expr:
    return pl.col("seq").is_in(pl.Series(list(seqs), dtype=pl.Int64).implode())


def _tallies(hits: pl.DataFrame, *keys: str) -> dict[tuple[Any, ...], Tally]:
    sums = pl.col("frauds", "suspicious", "legitimate", "amount").sum()
    fraud_amount = pl.col("amount").filter("frauds").sum().alias("fraud_amount")
    groups = hits.unique([*keys, "seq"]).group_by(keys).agg(pl.len(), sums, fraud_amount, pl.sum("refunded")).sort(keys)
    return {row[: len(keys)]: Tally(*row[len(keys) :]) for row in groups.iter_rows()}
