"""The description of a path or a money trail: its summary in words, and the ties that it runs along."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from graphml import humanize
from graphml.errors import InputError
from investigations.graph.follow_money import MOST_ONWARD, Trail
from investigations.graph.node_labels import named
from investigations.graph.params import GraphParams
from investigations.graph.paths import Path
from investigations.graph.subgraph import Subgraph

MOST_NAMED = 3
MOST_UNFOLDED = 30


@dataclass
class Route:
    """A path or a money trail, as a drawing highlights it."""

    kind: str
    summary: str
    steps: pl.DataFrame  # `step`, and the columns of ties that each is found by
    alone: list[int] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)


def describe_route(subgraph: Subgraph, params: GraphParams, currency: str | None) -> Route | None:
    if subgraph.path:
        return _of_path(subgraph.path, params.path)
    return _of_trail(subgraph.trail, subgraph, currency) if subgraph.trail else None


def _of_path(path: Path, ends: tuple[int, ...]) -> Route:
    names = named([*ends, *path.nodes])
    if missing := [end for end in ends if end not in names]:
        raise InputError(f"There is no entity {missing[0]}.")
    between = f"between {names[ends[0]]} and {names[ends[1]]}"
    if path.nodes:
        lead = "Tied only through a hub or benign entity, in " if path.through_hubs else ""
        stops = " \u2013 ".join(str(names[node]) for node in path.nodes)
        summary = f"{lead}{humanize.count(len(path.rows), 'step')}: {stops}."
    elif path.gave_up:
        summary = f"No path was found {between}. The search reached its limit, so a long one may exist."
    else:
        summary = f"There is no path {between}, other than perhaps through hubs or benign entities."
    pairs = [(*way, step) for step, pair in enumerate(pairwise(path.nodes), 1) for way in (pair, pair[::-1])]
    steps = pl.DataFrame(pairs, dict.fromkeys(["source", "target", "step"], pl.Int64), orient="row")
    return Route("path", summary, steps, path.nodes, {"nodes": path.nodes})


def _of_trail(trail: Trail, subgraph: Subgraph, currency: str | None) -> Route:
    def money(amount: float) -> str:
        return f"{currency or ''} {amount:,.2f}".lstrip()

    if trail.steps:
        names = named(list(trail.resting)[:MOST_NAMED])
        places = [f"{names[node]} ({money(amount)})" if node in names else "" for node, amount in trail.resting.items()]
        hops = max(step.hop for step in trail.steps)
        summary = (
            f"{money(trail.traced)} followed through {humanize.count(len(trail.steps), 'payment')} in "
            f"{humanize.count(hops, 'hop')}. It was last seen at {humanize.some_of(places, MOST_NAMED)}."
        )
        summary += f" The trail goes on beyond the {MOST_ONWARD} onward payments followed." * trail.cut_short
    else:
        summary = "There is no completed payment to follow here."
    steps = pl.DataFrame(
        [(step.row, True, step.hop) for step in trail.steps],
        {"row": pl.Int64, "money": pl.Boolean, "step": pl.Int64},
        orient="row",
    )
    largest = sorted(trail.steps, key=lambda step: -step.carried)
    alone = list(dict.fromkeys(node for step in largest for node in (step.payer, step.payee) if node > 0))
    seqs = dict(subgraph.transactions.select("row", "seq").iter_rows())
    details = {
        "payments": [{"seq": seqs[s.row], "hop": s.hop, "carried": round(s.carried, 2)} for s in trail.steps],
        "resting": [{"entity": node, "amount": round(amount, 2)} for node, amount in trail.resting.items()],
    }
    return Route("money", summary, steps, alone[:MOST_UNFOLDED], details)
