"""A graph's drawing: the JSON of nodes and edges that the browser lays out. Whatever is not drawn alone is counted.

Snapshots store a drawing, so a field keeps its meaning for good, and readers must do without any that is added.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from accounts.models import User
from accounts.roles import Permission, require
from graphml import humanize
from graphml.results import COMPLETED, DECLINED, PENDING
from investigations.graph.collapse import CollapsedNodes
from investigations.graph.near_edges import near_edges
from investigations.graph.node_labels import count_by_type, describe_nodes, node_id
from investigations.graph.params import GraphParams
from investigations.graph.path_descriptions import Route, describe_route
from investigations.graph.scope import labelled_fraud
from investigations.graph.subgraph import Subgraph, build_subgraph
from investigations.models import Policy
from investigations.sources import TRANSACTION, current_sources
from scoring.sources.mappings import required_version, schema_and_currency

FORMAT = 1
MOST_EXTRA_EDGES = 45  # beyond those that hold the graph together; more make a tangle
MOST_KEPT_FOR_FRAUD = 20

Element = dict[str, Any]

# By whether a node pays, and whether it is paid.
_ROLES = {(True, True): "both", (True, False): "payer", (False, True): "payee", (False, False): "identifier"}
_MOVED = pl.col("amount").filter("completed").sum().round(2)
_KIND = pl.when("money").then(pl.lit("money")).otherwise(pl.lit("uses"))
_EDGE_ID = pl.concat_str(_KIND, "start", "end", separator=":")
_SUMMARY = {
    "transactions": pl.col("seq"),
    "risk": pl.col("risk").max(),
    "fraud": pl.col("fraud").sum(),
    "pending": pl.col("pending").sum(),
    "pending_amount": pl.col("amount").filter("pending").sum().round(2),
    "outside": pl.col("layer").min() > 0,
}
_EDGE_SUMMARY = _SUMMARY | {"amount": _MOVED, "attempts": (~pl.col("completed") & ~pl.col("pending")).sum()}


def render_graph(actor: User | None, params: GraphParams) -> dict[str, Any]:
    require(actor, Permission.READ_CASEWORK)
    required_version()
    subgraph, (schema, currency) = build_subgraph(params), schema_and_currency()
    labelled = labelled_fraud([node for node in subgraph.types if node > 0])
    route = describe_route(subgraph, params, currency)
    collapsed = _fold(subgraph, labelled)
    collapsed.release([*params.show, *params.expand, *(route.alone if route else [])])
    ids = _drawn_ids(collapsed)
    ties = subgraph.ties.with_columns(
        start=pl.col("source").replace_strict(ids, default=None, return_dtype=pl.String),
        end=pl.col("target").replace_strict(ids, default=None, return_dtype=pl.String),
    )
    everything = _nodes(ties, collapsed, ids)
    nodes = [node for node in everything if node["id"] not in params.hide]
    describe_nodes(nodes, subgraph, labelled)
    drawn = {node["id"] for node in nodes}
    edges = _edges(ties, drawn)
    with_tucked = ids | {node: ids[owner] for node, owner in collapsed.owner_of.items()}
    edges += near_edges(subgraph.near_ties, with_tucked, drawn, _EDGE_SUMMARY)
    _set_aside_minor(edges, len(nodes))
    return {
        "format": FORMAT,
        "name": subgraph.scope.name,
        "currency": currency,
        "timezone": schema.timezone,
        "threshold": Policy.current().threshold,
        "nodes": nodes,
        "edges": edges,
        "hidden": [node["id"] for node in everything if node["id"] in params.hide],
        "notes": _notes(subgraph, collapsed, everything, params),
        "route": _placed(route, ties) if route else None,
        "timeline": _timeline(subgraph.transactions),
    }


def _timeline(transactions: pl.DataFrame) -> dict[str, list[Any]]:
    """What a replay needs to work out every figure as of its time."""
    amount, is_event = pl.col("amount"), pl.col("noun") != TRANSACTION
    events = {"events": pl.when(is_event).then("noun")} if transactions.select(is_event.any()).item() else {}
    result = pl.when("completed").then(pl.lit(COMPLETED)).when("pending").then(pl.lit(PENDING))
    return transactions.select(
        seqs="seq",
        times=pl.col("time") // 1000,  # milliseconds
        amounts=amount * pl.col("completed"),
        pending_amounts=amount * pl.col("pending"),
        results=result.otherwise(pl.lit(DECLINED)),
        payers="payer",
        payees="payee",
        risks="risk",
        frauds="fraud",
        **events,
    ).to_dict(as_series=False)


def _fold(subgraph: Subgraph, labelled: set[int]) -> CollapsedNodes:
    ends = subgraph.ties.unpivot(["source", "target"], index=["amount", "fraud"])
    # Known fraud counts for as much again, so that it is the last to be folded away.
    weight = (pl.col("amount").abs() * (1 + pl.col("fraud"))).sum()
    collapsed = CollapsedNodes(subgraph.types, dict(ends.group_by("value").agg(weight).iter_rows()))
    always = set(sorted(labelled)[:MOST_KEPT_FOR_FRAUD])
    # Whoever uses a value that is alike to another is folded as if they shared that one.
    alike = subgraph.near_ties.with_columns(
        target="first", layer=pl.max_horizontal("layer", pl.col("first").replace_strict(_first_layers(subgraph)))
    )
    distinct = pl.concat(each.select("layer", "source", "target", "money") for each in (subgraph.ties, alike)).unique()
    for number, layer in enumerate(subgraph.layers):
        if len(layer.rows):
            ties = distinct.filter(layer=number).drop("layer")
            collapsed.add(ties.iter_rows(), layer.kept | always, layer.opened)
    return collapsed


def _first_layers(subgraph: Subgraph) -> dict[int, int]:
    return dict(subgraph.ties.group_by("target").agg(pl.col("layer").min()).iter_rows())


def _drawn_ids(collapsed: CollapsedNodes) -> dict[int, str]:
    """The id that each node is drawn under. One that is tucked into its owner has none."""
    return {
        node: collapsed.crowd_of.get(node) or node_id(node) for node in collapsed.placed - collapsed.owner_of.keys()
    }


def _nodes(ties: pl.DataFrame, collapsed: CollapsedNodes, ids: Mapping[int, str]) -> list[Element]:
    members, tucked = defaultdict(list), defaultdict(list)
    for member in sorted(ids, key=collapsed.importance, reverse=True):
        members[ids[member]].append(member)
    for member, owner in sorted(collapsed.owner_of.items()):
        tucked[ids[owner]].append(member)
    ends = pl.concat(
        ties.with_columns(id=pl.col(end), starts=pl.lit(end == "start")) for end in ("start", "end")
    ).drop_nulls("id")
    money, starts = pl.col("money"), pl.col("starts")
    # A payee may have identifiers of its own, so starting a tie makes a payer only of a node that is never paid.
    pays, is_paid = (money & starts).any() | (starts.any() & ~money.any()), (money & ~starts).any()
    roles = ends.group_by("id").agg(pays=pays, is_paid=is_paid)
    # By a row's parties, because one that names no payee has no arrow.
    paid, received = (
        pl.col("amount").filter("completed", pl.col(party) == pl.col("id")).sum().round(2)
        for party in ("payer", "payee")
    )
    own_rows = ends.sort("time", "row").unique(["id", "row"], maintain_order=True)
    own_rows = own_rows.with_columns(pl.col("payer", "payee").replace_strict(ids, default=None, return_dtype=pl.String))
    summaries = own_rows.group_by("id").agg(**_SUMMARY, paid=paid, received=received)
    nodes = summaries.join(roles, on="id").sort("id").to_dicts()
    for node in nodes:
        own = members[node["id"]]
        node["role"] = _ROLES[node.pop("pays"), node.pop("is_paid")]
        node["type"], node["members"], node["tucked"] = collapsed.types[own[0]], own, tucked[node["id"]]
        node["tucked_summary"] = count_by_type(collapsed.types[each] for each in node["tucked"])
        kind_alone = "entity" if own[0] > 0 else "transaction"
        node["kind"] = "crowd" if len(own) > 1 else kind_alone
    return nodes


def _edges(ties: pl.DataFrame, drawn: set[str]) -> list[Element]:
    # An entity that pays itself gets a loop. What happens within a crowd is counted on its node.
    looping = (pl.col("source") == pl.col("target")) & pl.col("start").str.starts_with("e")
    between = ties.filter(
        pl.col("start").is_in(list(drawn)),
        pl.col("end").is_in(list(drawn)),
        (pl.col("start") != pl.col("end")) | looping,
    )
    edges = (
        between.unique(["start", "end", "money", "row"], maintain_order=True)
        .group_by("start", "end", "money")
        .agg(**_EDGE_SUMMARY)
        .with_columns(id=_EDGE_ID, kind=_KIND, minor=False)
    )
    return edges.drop("money").rename({"start": "source", "end": "target"}).sort("id").to_dicts()


def _set_aside_minor(edges: list[Element], nodes: int) -> None:
    """Keep the heaviest edges that hold the graph together, and of too many others only the heaviest few."""
    part: dict[str, set[str]] = {}
    others = []
    for edge in sorted(edges, key=lambda each: (each["outside"], -len(each["transactions"]), -abs(each["amount"]))):
        one, other = (part.setdefault(edge[end], {edge[end]}) for end in ("source", "target"))
        if one is other:
            others.append(edge)
        else:
            one |= other
            part.update(dict.fromkeys(other, one))
    if len(others) > MOST_EXTRA_EDGES:
        for edge in others[nodes // 5 :]:
            edge["minor"] = True


def _placed(route: Route, ties: pl.DataFrame) -> dict[str, Any]:
    """The route with the edges that it runs along, each under its first step."""
    along = route.steps.join(ties, on=route.steps.drop("step").columns).sort("time", "row")
    edges = along.drop_nulls(["start", "end"]).group_by(id=_EDGE_ID).agg(pl.col("step").min())
    return {
        "kind": route.kind,
        "summary": route.summary,
        "edges": dict(edges.sort("id").iter_rows()),
        "transactions": along["seq"].unique(maintain_order=True).to_list(),
        **route.details,
    }


def _notes(subgraph: Subgraph, collapsed: CollapsedNodes, nodes: Iterable[Element], params: GraphParams) -> list[str]:
    notes, rows = [], "transactions and events" if current_sources().has_events else "transactions"
    if (drawn := len(subgraph.layers[0].rows)) < subgraph.total:
        notes.append(f"Drawn from the newest {drawn:,} of {subgraph.total:,} {rows}.")
    if subgraph.taken_back:
        notes.append(f"Taken back, and not drawn: {humanize.count(subgraph.taken_back, 'transaction')}.")
    if sizes := Counter(collapsed.crowd_of.values()):
        crowded = count_by_type(collapsed.types[node] for node in sorted(collapsed.crowd_of))
        notes.append(f"Folded into {humanize.count(len(sizes), 'group')}: {crowded}.")
    if collapsed.owner_of:
        tucked = count_by_type(collapsed.types[node] for node in sorted(collapsed.owner_of))
        notes.append(f"Folded into their owners: {tucked}.")
    if hidden := [member for node in nodes if node["id"] in params.hide for member in node["members"]]:
        notes.append(f"Hidden: {count_by_type(collapsed.types[node] for node in hidden)}.")
    return notes
