"""An entity's age, idle time and ties, by walking its chain from a row.

Kernels here call no helper of another file, since Numba's cache would miss a change to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY, WEEK
from graphml.columnar.chains import NO_CELL, Chains
from graphml.columnar.marks import LATEST, Marks
from graphml.columnar.table import NEVER, Lines
from graphml.expressions.values import Bools, Floats
from graphml.history.events import NO_ENTITY, Ints
from graphml.history.jit import helper, inlined, kernel
from graphml.history.layout import HUB_TRANSACTIONS, HUB_WINDOW, party_link
from graphml.history.schema import Schema

# An entity that was found to be a hub, and between which times and seqs a row sees the same lines of it.
KNOWN_HUB = np.dtype([(name, "i8") for name in ("entity", "after", "before", "since", "until")])
KNOWN_HUBS = 1 << 16


class Graph(NamedTuple):
    """What a walk over ties reads, and its working memory."""

    sources: Bools  # see `source_mask`
    payers: Ints  # by source: its payer's link
    ties: Bools  # by link
    parties: Bools  # by link: whether it has the type of its source's payer
    benign: Marks
    met: Ints  # by entity: the last visit that followed it
    counted: Ints  # and the last that counted it
    visit: Ints  # one number, which rises for each row
    own: Ints  # the lines of the entity that is asked about
    others: Ints  # those of one that it is tied to
    hubs: NDArray[np.void]  # by a hash of entity and week. For rows that are all stored already, or else empty


def source_mask(schema: Schema, sources: tuple[int, ...]) -> Bools:
    """By source, whether its lines are read. The last place is for NO_SOURCE."""
    mask = np.zeros(len(schema.sources) + 1, np.bool_)
    mask[list(sources)] = True
    return mask


def new_graph(schema: Schema, benign: Marks, entities: int) -> Graph:
    """It reads no source until it is given `sources`."""
    payers = {source.name: party_link(schema, source.name) for source in schema.sources}
    parties = np.array([link.type == schema.links[payers[link.source]].type for link in schema.links])
    # Paying the same shop ties nobody together. Nor does a near link, which a rule has to ask for.
    ties = (parties | [link.role != "payee" for link in schema.links]) & [not link.near for link in schema.links]
    met, counted, visit = (np.zeros(length, np.int64) for length in (entities, entities, 1))
    own, others = (np.zeros(HUB_TRANSACTIONS + 1, np.int64) for _ in range(2))
    by_source = source_mask(schema, ()), np.array([*payers.values(), 0])
    return Graph(*by_source, ties, parties, benign, met, counted, visit, own, others, np.zeros(0, KNOWN_HUB))


@inlined
def _is_before(lines: Lines, line: int, row: int) -> bool:
    time = lines.time[line]
    return bool(time < lines.time[row] or (time == lines.time[row] and lines.seq[line] < lines.seq[row]))


@inlined
def _is_seen(lines: Lines, sources: Bools, line: int, row: int) -> bool:
    holds = lines.since[line] <= lines.seq[row] < lines.until[line]
    return bool(holds and sources[lines.source[line]] and not lines.voided[line] and _is_before(lines, line, row))


@kernel
def read_days(
    lines: Lines, chains: Chains, sources: Bools, rows: Ints, link: int, since_first: bool, out: Floats
) -> int:
    """Days since the entity's first line or its previous one. Returns the steps that it took."""
    links, steps = lines.entities.shape[1], 0
    for at, row in enumerate(rows):
        entity, own = lines.entities[row, link], row * links + link
        out[at] = np.nan
        if entity == NO_ENTITY:
            continue
        cell = chains.oldest[entity] if since_first else chains.before[own]
        while cell != NO_CELL and cell != own and not _is_seen(lines, sources, cell // links, row):
            cell, steps = chains.after[cell] if since_first else chains.before[cell], steps + 1
        if cell != NO_CELL and sources[lines.source[cell // links]]:
            out[at] = (lines.time[row] - lines.time[cell // links]) / DAY
    return steps


@helper
def _is_marked(marks: Marks, entity: int, lines: Lines, row: int) -> bool:
    first, end = 0, len(marks.entity)
    while first < end:
        middle = (first + end) // 2
        first, end = (middle + 1, end) if marks.entity[middle] < entity else (first, middle)
    count, time, cutoff = 0, lines.time[row], lines.since[row] if lines.since[row] else LATEST
    while first < len(marks.entity) and marks.entity[first] == entity and marks.time[first] <= time:
        if marks.since[first] <= cutoff < marks.until[first]:
            count += marks.step[first] * (marks.time[first] < time or marks.seq[first] < lines.seq[row])
        first += 1
    return count > 0


@helper
def _recent(lines: Lines, chains: Chains, sources: Bools, start: int, row: int, out: Ints) -> tuple[int, int]:
    """The lines of a cell's entity that a row sees in the last HUB_WINDOW, and the steps. A hub's fill `out`."""
    links, found, steps = lines.entities.shape[1], 0, 0
    for onwards in (False, True):
        cell = chains.after[start] if onwards else start
        while cell != NO_CELL and found < len(out):
            line = cell // links
            if lines.time[line] <= lines.time[row] - HUB_WINDOW or (onwards and not _is_before(lines, line, row)):
                break
            is_first = True  # of the line's links that have the entity
            for link in range(cell - line * links):
                is_first &= lines.entities[line, link] != lines.entities[line, cell - line * links]
            if is_first and _is_seen(lines, sources, line, row):
                out[found], found = line, found + 1
            cell, steps = chains.after[cell] if onwards else chains.before[cell], steps + 1
    return found, steps


@helper
def _recent_or_hub(lines: Lines, chains: Chains, graph: Graph, start: int, row: int, out: Ints) -> tuple[int, int]:
    """As `_recent`, but a hub's lines may be left out of `out`."""
    if not len(graph.hubs):
        return _recent(lines, chains, graph.sources, start, row, out)
    links, time = lines.entities.shape[1], lines.time[row]
    entity = lines.entities[start // links, start % links]
    hub = graph.hubs[(entity * 40_503 + time // WEEK) % len(graph.hubs)]
    if (
        hub["entity"] == entity
        and hub["after"] < time < hub["before"]
        and hub["since"] <= lines.seq[row] < hub["until"]
    ):
        return len(out), 1
    found, steps = _recent(lines, chains, graph.sources, start, row, out)
    if found == len(out):
        hub["entity"], hub["after"], hub["before"], hub["since"], hub["until"] = entity, -NEVER, NEVER, 0, NEVER
        for line in out:
            hub["after"], hub["since"] = max(hub["after"], lines.time[line]), max(hub["since"], lines.since[line])
            hub["before"] = min(hub["before"], lines.time[line] + HUB_WINDOW)
            hub["until"] = min(hub["until"], lines.until[line])
    return found, steps


@helper
def _count_payer(lines: Lines, graph: Graph, line: int) -> int:
    party = lines.entities[line, graph.payers[lines.source[line]]]
    if party == NO_ENTITY or graph.counted[party] == graph.visit[0]:
        return 0
    graph.counted[party] = graph.visit[0]
    return 1


@kernel
def read_ties(
    lines: Lines,
    chains: Chains,
    graph: Graph,
    rows: Ints,
    link: int,
    marks: Marks,
    labels: Marks,
    wants_size: bool,
    out: Floats,
) -> int:
    """Whether the entity or one that it is tied to has a mark or a label, or else the size of its cluster.

    Returns the steps that it took.
    """
    links, steps = lines.entities.shape[1], 0
    for at, row in enumerate(rows):
        entity = lines.entities[row, link]
        out[at] = np.nan
        if entity == NO_ENTITY:
            continue
        graph.visit[0] += 1
        graph.met[entity] = graph.visit[0]
        found, taken = _recent_or_hub(lines, chains, graph, row * links + link, row, graph.own)
        steps += taken
        out[at] = 0
        if found > HUB_TRANSACTIONS or _is_marked(graph.benign, entity, lines, row):
            out[at] = np.nan if wants_size else _is_marked(labels, entity, lines, row)
            continue
        graph.own[found] = row
        if not wants_size and (_is_marked(marks, entity, lines, row) or _is_marked(labels, entity, lines, row)):
            out[at] = 1
            continue
        for line in graph.own[: found + 1]:
            if wants_size:
                out[at] += _count_payer(lines, graph, line)
            for tie in range(len(graph.ties)):
                other, steps = lines.entities[line, tie], steps + 1
                if not graph.ties[tie] or other == NO_ENTITY or graph.met[other] == graph.visit[0]:
                    continue
                graph.met[other] = graph.visit[0]
                if wants_size:
                    if graph.parties[tie]:
                        continue
                elif out[at] or not (_is_marked(marks, other, lines, row) or _is_marked(labels, other, lines, row)):
                    continue
                shared = taken = 0
                if wants_size or chains.lengths[other] > HUB_TRANSACTIONS:
                    shared, taken = _recent_or_hub(lines, chains, graph, line * links + tie, row, graph.others)
                steps += taken
                if shared > HUB_TRANSACTIONS or _is_marked(graph.benign, other, lines, row):
                    continue
                if not wants_size:
                    out[at] = 1
                    continue
                for each in graph.others[:shared]:
                    out[at] += _count_payer(lines, graph, each)
    return steps
