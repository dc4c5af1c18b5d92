"""A view of the graph as nodes and edges that can be read at a glance. Whatever is not drawn alone is counted.

Snapshots store a drawing, so a field keeps its meaning for good, and readers must do without any that is added.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from accounts.models import User
from accounts.roles import Permission, require
from graphml import humanize
from investigations.graph.collapse import CollapsedNodes
from investigations.graph.node_labels import count_by_type, describe_nodes, node_id
from investigations.graph.params import GraphParams
from investigations.graph.path_descriptions import Route, route_of
from investigations.graph.scope import labelled_fraud
from investigations.graph.subgraph import Subgraph, build_subgraph
from investigations.models import Policy
from scoring.sources.mappings import mapping_of, required_version

FORMAT = 1
MOST_EXTRA_EDGES = 45  # beyond those that hold the graph together; more make a tangle
MOST_KEPT_FOR_FRAUD = 20

Element = dict[str, Any]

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


def render_graph(actor: User | None, view: GraphParams) -> dict[str, Any]:
    require(actor, Permission.READ_CASEWORK)
    network, mapping = build_subgraph(view), mapping_of(required_version())
    labelled = labelled_fraud([node for node in network.types if node > 0])
    route = route_of(network, view, mapping.base_currency)
    folding = _fold(network, labelled)
    folding.release([*view.show, *view.expand, *(route.alone if route else [])])
    ids = _drawn_ids(folding)
    ties = network.ties.with_columns(
        start=pl.col("source").replace_strict(ids, default=None, return_dtype=pl.String),
        end=pl.col("target").replace_strict(ids, default=None, return_dtype=pl.String),
    )
    everything = _nodes(ties, folding, ids)
    nodes = [node for node in everything if node["id"] not in view.hide]
    describe_nodes(nodes, network, labelled)
    edges = _edges(ties, {node["id"] for node in nodes})
    _set_aside_minor(edges, len(nodes))
    timeline = network.transactions
    return {
        "format": FORMAT,
        "name": network.subject.name,
        "currency": mapping.base_currency or "",
        "timezone": mapping.timezone,
        "threshold": Policy.current().threshold,
        "nodes": nodes,
        "edges": edges,
        "hidden": [node["id"] for node in everything if node["id"] in view.hide],
        "notes": _notes(network, folding, everything, view),
        "route": _placed(route, ties) if route else None,
        "timeline": {
            "seqs": timeline["seq"].to_list(),
            "times": (timeline["time"] // 1000).to_list(),  # milliseconds
            "amounts": (timeline["amount"] * timeline["completed"]).to_list(),
            "pending_amounts": (timeline["amount"] * timeline["pending"]).to_list(),
        },
    }


def _fold(network: Subgraph, labelled: set[int]) -> CollapsedNodes:
    ends = network.ties.unpivot(["source", "target"], index=["amount", "fraud"])
    # Known fraud counts for as much again, so that it is the last to be folded away.
    weight = (pl.col("amount").abs() * (1 + pl.col("fraud"))).sum()
    folding = CollapsedNodes(network.types, dict(ends.group_by("value").agg(weight).iter_rows()))
    always = set(sorted(labelled)[:MOST_KEPT_FOR_FRAUD])
    distinct = network.ties.select("layer", "source", "target", "money").unique()
    for number, layer in enumerate(network.layers):
        if len(layer.rows):
            ties = distinct.filter(layer=number).drop("layer")
            folding.add(ties.iter_rows(), layer.kept | always, layer.opened)
    return folding


def _drawn_ids(folding: CollapsedNodes) -> dict[int, str]:
    """The id that each node is drawn under. One that is tucked into its owner has none."""
    return {node: folding.crowd_of.get(node) or node_id(node) for node in folding.placed - folding.owner_of.keys()}


def _nodes(ties: pl.DataFrame, folding: CollapsedNodes, ids: Mapping[int, str]) -> list[Element]:
    members, tucked = defaultdict(list), defaultdict(list)
    for member in sorted(ids, key=folding.importance, reverse=True):
        members[ids[member]].append(member)
    for member, owner in sorted(folding.owner_of.items()):
        tucked[ids[owner]].append(member)
    ends = pl.concat(
        ties.with_columns(id=pl.col(end), starts=pl.lit(end == "start")) for end in ("start", "end")
    ).drop_nulls("id")
    money, starts = pl.col("money"), pl.col("starts")
    # A payee may have identifiers of its own, so starting a tie makes a payer only of a node that is never paid.
    pays, is_paid = (money & starts).any() | (starts.any() & ~money.any()), (money & ~starts).any()
    roles = ends.group_by("id").agg(
        pays=pays,
        is_paid=is_paid,
        paid=pl.col("amount").filter("completed", money, starts).sum().round(2),
        received=pl.col("amount").filter("completed", money, ~starts).sum().round(2),
    )
    summaries = ends.sort("time", "row").unique(["id", "row"], maintain_order=True).group_by("id").agg(**_SUMMARY)
    nodes = summaries.join(roles, on="id").sort("id").to_dicts()
    for node in nodes:
        own = members[node["id"]]
        role = {(True, True): "both", (True, False): "payer", (False, True): "payee", (False, False): "identifier"}
        node["role"] = role[node.pop("pays"), node.pop("is_paid")]
        node["type"], node["members"], node["tucked"] = folding.types[own[0]], own, tucked[node["id"]]
        node["tucked_summary"] = count_by_type(folding.types[each] for each in node["tucked"])
        node["kind"] = "crowd" if len(own) > 1 else "entity" if own[0] > 0 else "transaction"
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
        .agg(**_SUMMARY, amount=_MOVED, attempts=(~pl.col("completed") & ~pl.col("pending")).sum())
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


def _notes(network: Subgraph, folding: CollapsedNodes, nodes: Iterable[Element], view: GraphParams) -> list[str]:
    notes = []
    if (drawn := len(network.layers[0].rows)) < network.whole:
        notes.append(f"Drawn from the newest {drawn:,} of {network.whole:,} transactions.")
    if network.taken_back:
        notes.append(f"Taken back, and not drawn: {humanize.count(network.taken_back, 'transaction')}.")
    if sizes := Counter(folding.crowd_of.values()):
        crowded = count_by_type(folding.types[node] for node in sorted(folding.crowd_of))
        notes.append(f"Folded into {humanize.count(len(sizes), 'group')}: {crowded}.")
    if folding.owner_of:
        tucked = count_by_type(folding.types[node] for node in sorted(folding.owner_of))
        notes.append(f"Folded into their owners: {tucked}.")
    if hidden := [member for node in nodes if node["id"] in view.hide for member in node["members"]]:
        notes.append(f"Hidden: {count_by_type(folding.types[node] for node in hidden)}.")
    return notes
