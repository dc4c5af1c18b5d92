"""A table's transactions and a graph's links as CSV. Data leaves the product here, so both are audited."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
from django.http import HttpResponse

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_datetime
from graphml.errors import InputError
from investigations.csv_export import csv_response
from investigations.graph.node_labels import named
from investigations.graph.params import GraphParams, TableParams
from investigations.graph.render import render_graph
from investigations.graph.subgraph import build_subgraph
from investigations.graph.transaction_table import TransactionTable
from investigations.sources import TRANSACTION, current_sources
from scoring.sources.mappings import required_version, schema_and_currency

MOST_EXPORTED = 100_000


def export_transactions(actor: User | None, params: TableParams) -> HttpResponse:
    table = TransactionTable(actor, params)
    if len(table) > MOST_EXPORTED:
        raise InputError(
            f"These are {len(table):,} transactions, and an export holds {MOST_EXPORTED:,}. Choose a shorter period."
        )
    links, names_source = [link.name for link in table.schema.written_links], len(table.schema.sources) > 1
    rows = [
        [
            *(entry.id, entry.time, None if entry.is_event else entry.amount, entry.currency),
            *(entry.outcome if entry.pending else entry.completed, entry.score, entry.standing),
            *(entry.parties[link].name if link in entry.parties else None for link in links),
            *([entry.source, entry.kind] if names_source else []),
        ]
        for entry in table[:]
    ]
    audit.record(actor, "transactions.exported", None, of=table.scope.name, transactions=len(rows))
    header = ["id", "time", "amount", "currency", "completed", "score", "status", *links]
    header += ["source", "event"] if names_source else []
    return csv_response(f"{table.scope.name}-transactions.csv", header, rows)


def export_links(actor: User | None, params: GraphParams) -> HttpResponse:
    """Every link between two entities, folded or not, but for those of hidden nodes."""
    require(actor, Permission.READ_CASEWORK)
    required_version()
    subgraph, (schema, currency) = build_subgraph(params), schema_and_currency()
    nodes = render_graph(actor, replace(params, hide=()))["nodes"] if params.hide else []
    hidden = [each for node in nodes if node["id"] in params.hide for each in (*node["members"], *node["tucked"])]
    counts_events, has_amount = current_sources().has_events, pl.col("noun") == TRANSACTION
    outcome = (
        pl.when(pl.col("completed").any()).then(pl.lit("paid")).when(pl.col("pending").any()).then(pl.lit("pending"))
    )
    links = (
        subgraph.ties.filter(~pl.col("source").is_in(hidden), ~pl.col("target").is_in(hidden))
        .group_by("source", "target", "money", maintain_order=True)
        .agg(
            verb=outcome.otherwise(pl.lit("attempted")),
            count=has_amount.sum(),
            moved=pl.col("amount").filter("completed").sum().round(4),
            first=pl.col("time").min(),
            last=pl.col("time").max(),
            risk=pl.col("risk").max(),
            fraud=pl.col("fraud").sum(),
            events=(~has_amount).sum(),
        )
    )
    names, zone = named([*links["source"], *links["target"]]), ZoneInfo(schema.timezone)

    def local(time: int) -> datetime:
        return to_datetime(time).astimezone(zone)

    rows = [
        [
            *(names[source].type, names[source].name, verb if money else "used"),
            *(names[target].type, names[target].name, count),
            *((moved, currency or None) if count else (None, None)),
            *(local(first), local(last), risk, fraud),
            *([events] if counts_events else []),
        ]
        for source, target, money, verb, count, moved, first, last, risk, fraud, events in links.iter_rows()
    ]
    audit.record(actor, "graph.exported", None, of=subgraph.scope.name, links=len(rows))
    header = ["from_type", "from", "link", "to_type", "to", "transactions", "amount", "currency", "first", "last"]
    header += ["top_score", "known_fraud", *(["events"] if counts_events else [])]
    return csv_response(f"{subgraph.scope.name}-links.csv", header, rows)
