"""The subgraph: all transactions and ties that a graph's parameters ask for, before any nodes are collapsed."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from graphml.history.events import NO_ENTITY, Ints
from graphml.history.queries import HistoryQueries
from investigations.graph.edges import edges_of, parties, payers, types_of
from investigations.graph.follow_money import Trail, follow_money, payments_among
from investigations.graph.history_queries import history_queries, nouns_of
from investigations.graph.near_edges import near_pairs, near_ties, rows_alike
from investigations.graph.params import GraphParams
from investigations.graph.paths import Path, find_path
from investigations.graph.scope import ResolvedScope, fraud_among, resolve_scope, risks
from scoring.events.benign import benign_ids

OF_AN_ENTITY = 200  # the newest transactions that an entity's graph, or expanding it, brings
AROUND_A_TRANSACTION = 5  # on either side of it in time, for each of its entities


@dataclass
class Layer:
    """The rows that joined a graph for one reason. Layers are folded in turn."""

    rows: Ints
    kept: set[int] = field(default_factory=set)
    opened: int | None = None


@dataclass
class Subgraph:
    scope: ResolvedScope
    layers: list[Layer]
    # By time: row, layer, seq, time, payer, payee, noun, amount, completed, pending, risk and fraud.
    transactions: pl.DataFrame
    ties: pl.DataFrame  # source, target and money, with the columns of their transaction
    near_ties: pl.DataFrame  # the ties to values that are alike to an earlier one, with that `first` and `near_kind`
    types: dict[int, str]
    benign: set[int]
    total: int  # how many transactions the scope has, of which the first layer may hold only the newest
    taken_back: int  # how many more it had, which aren't drawn
    path: Path | None
    trail: Trail | None


def build_subgraph(params: GraphParams) -> Subgraph:
    scope, benign = resolve_scope(params), benign_ids()
    path = trail = None
    taken_back = 0
    with history_queries() as queries:
        focus = {scope.entity} if scope.entity else set()
        if scope.seqs is None:
            rows_on = queries.rows(scope.entity or 0)
            total = len(rows_on)
            layers = [Layer(rows_on.newest(OF_AN_ENTITY).copy(), focus, scope.entity)]
        else:
            own = queries.rows_of(scope.seqs)
            layers = [Layer(queries.not_voided(own), focus)]
            total = len(layers[0].rows)
            taken_back = len(own) - total
        if params.transaction:
            layers.append(Layer(_around(queries, layers[0].rows)))
        for entity in params.expand:
            rows = queries.rows(entity).newest(OF_AN_ENTITY + len(_all(layers)))
            layers.append(Layer(rows[~np.isin(rows, _all(layers))][-OF_AN_ENTITY:], {entity}, entity))
        for entity in (*(focus if scope.seqs is None else ()), *params.expand):
            layers.append(Layer(rows_alike(queries, entity), {entity}))
        if params.path:
            path = find_path(queries, _all(layers), params.path[0], params.path[1], benign)
            layers.append(Layer(np.array(path.rows, np.int64), set(path.nodes)))
        elif params.follow or params.follow_transactions:
            trail = follow_money(queries, _starts(queries, params, _all(layers)))
            layers.append(Layer(np.array([step.row for step in trail.steps], np.int64)))
        layers.append(Layer(queries.not_voided(queries.rows_of(params.include))))

        rows, first_place = np.unique(_all(layers), return_index=True)
        transactions = pl.DataFrame(
            {
                "row": rows,
                "layer": np.repeat(np.arange(len(layers)), [len(layer.rows) for layer in layers])[first_place],
                "seq": queries.history.seqs[rows],
                "time": queries.history.times[rows],
                "payer": payers(queries, rows),
                "payee": pl.Series(parties(queries, rows, "payee")).replace(NO_ENTITY, None),
                "noun": pl.Series(nouns_of(queries, rows), dtype=pl.String),
                "amount": queries.amounts(rows),
                "completed": queries.completed(rows),
                "pending": queries.pending(rows),
            }
        ).sort("time", "row")
        ties = pl.DataFrame(edges_of(queries, rows)._asdict()).unique()
        types, pairs = types_of(queries, rows), near_pairs(queries, rows)
    seqs = transactions["seq"]
    transactions = transactions.with_columns(risk=risks(seqs), fraud=seqs.is_in(list(fraud_among(seqs))))
    ties = ties.join(transactions, on="row").sort("time", "row", "target", "source")
    return Subgraph(
        scope, layers, transactions, ties, near_ties(ties, pairs), types, benign, total, taken_back, path, trail
    )


def _all(layers: list[Layer]) -> Ints:
    return np.concatenate([layer.rows for layer in layers])


def _around(queries: HistoryQueries, own: Ints) -> Ints:
    found = [own]
    for row in own[:1].tolist():
        for entity in queries.history.entities[row].tolist():
            if entity != NO_ENTITY and not queries.is_hub(entity):
                earlier, later = queries.rows(entity).split_after(row)
                found += [earlier.newest(AROUND_A_TRANSACTION + 1), later.oldest(AROUND_A_TRANSACTION)]
    return np.concatenate(found)


def _starts(queries: HistoryQueries, params: GraphParams, drawn: Ints) -> Ints:
    """The payments chosen. Or those drawn that the entity made, or failing that had any part in."""
    if not params.follow:
        return queries.rows_of(params.follow_transactions)
    payments = payments_among(queries, np.unique(drawn[(queries.entities(drawn) == params.follow).any(axis=1)]))
    made = payments[parties(queries, payments, "payer") == params.follow]
    return made if len(made) else payments
