"""The description of a path or a money trail: its summary in words, and the ties that it runs along."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from graphml import humanize
from graphml.errors import InputError
from graphml.history.layout import AMOUNT_UNIT
from investigations.activity import Party
from investigations.graph.follow_money import MOST_ONWARD, Trail
from investigations.graph.node_labels import named
from investigations.graph.params import GraphParams
from investigations.graph.paths import Path
from investigations.graph.subgraph import Subgraph

MOST_NAMED = 3
MOST_UNFOLDED = 30
MANY_SHARERS = 25  # a path through what more others share may well be chance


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
    names = named([*ends, *path.nodes, *path.in_common[:MOST_NAMED]])
    if missing := [end for end in ends if end not in names]:
        raise InputError(f"There is no entity {missing[0]}.")
    summary = _found(path, names) if path.nodes else _not_found(path, ends, names)
    pairs = [(*way, step) for step, pair in enumerate(pairwise(path.nodes), 1) for way in (pair, pair[::-1])]
    steps = pl.DataFrame(pairs, dict.fromkeys(["source", "target", "step"], pl.Int64), orient="row")
    return Route("path", summary, steps, path.nodes, {"nodes": path.nodes})


def _found(path: Path, names: dict[int, Party]) -> str:
    stops = " \u2013 ".join(str(names[node]) for node in path.nodes)
    sentences = [f"{humanize.count(len(path.rows), 'step')}: {stops}."]
    shared = [f"{names[node]} is shared by {count:,}" for node, count in path.sharers.items() if count > MANY_SHARERS]
    if shared:
        sentences.append(f"This may be chance: {humanize.listed(shared)}.")
    if path.gave_up:
        sentences.append("The search reached its limit, so a shorter path may exist.")
    return " ".join(sentences)


def _not_found(path: Path, ends: tuple[int, ...], names: dict[int, Party]) -> str:
    between = f"between {names[ends[0]]} and {names[ends[1]]}"
    if path.gave_up:
        summary = f"No path was found {between}. The search reached its limit, so one may exist."
    elif path.avoided and not path.in_common:
        summary = f"There is no path {between}, other than perhaps through what is widely shared or benign."
    else:
        summary = f"There is no path {between}."
    if path.in_common:
        common = humanize.some_of([str(names.get(node)) for node in path.in_common], MOST_NAMED)
        summary += f" They have {common} in common, but what is widely shared or benign is no tie."
    return summary


def _in_currency(exact: int) -> float:
    return round(exact / AMOUNT_UNIT, 2)


def _of_trail(trail: Trail, subgraph: Subgraph, currency: str | None) -> Route:
    def money(exact: int) -> str:
        return f"{currency or ''} {_in_currency(exact):,.2f}".lstrip()

    resting = trail.resting.most_common()
    if trail.steps:
        names = named(node for node, _ in resting[:MOST_NAMED])
        places = [f"{names.get(node)} ({money(amount)})" for node, amount in resting]
        hops = max(max(step.by_hop) for step in trail.steps)
        summary = (
            f"{money(trail.resting.total())} followed through {humanize.count(len(trail.steps), 'payment')} in "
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
    payments = [
        {
            "seq": seqs[step.row],
            "hop": step.hop,
            "carried": _in_currency(step.carried),
            "by_hop": {str(hop): part / AMOUNT_UNIT for hop, part in sorted(step.by_hop.items())},
        }
        for step in trail.steps
    ]
    details = {
        "payments": payments,
        "resting": [{"entity": node, "amount": _in_currency(amount)} for node, amount in resting],
    }
    return Route("money", summary, steps, alone[:MOST_UNFOLDED], details)
