"""Handing the rows of one request to the writer: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.entities import FORMER
from graphml.data.fast_path import FastPathRows
from scoring.conditions.arrival import Arrival
from scoring.db.write_lock import writing
from scoring.errors import ConflictError, RowProblem, RowsError
from scoring.events.amendments import as_json
from scoring.events.comparison import WritePlan, clashing
from scoring.events.content_hash import listed_content_hashes
from scoring.events.entity_details import store_details
from scoring.events.facts import inherit_facts
from scoring.events.legacy_ids import with_former_stems
from scoring.events.log import LockedLog, locked_log
from scoring.events.writer import UNKNOWN_SEQUEL, Links
from scoring.serving.live_config import IntakeConfig


@dataclass(frozen=True)
class StoredRequest:
    ids: list[str]  # of each row that was sent
    seqs: list[int]
    new: dict[int, Links]  # by seq, the transactions that this request added
    amounts: dict[int, float]  # by seq, in the base currency
    arrival: Arrival | None  # if every row was new


def store_rows(intake: IntakeConfig, rows: FastPathRows) -> StoredRequest:
    columns = _for_writer(intake, rows.columns)
    # New rows needn't wait for the disk, since their answers are committed next. A request with none has to.
    with writing(durable=False), locked_log() as log:
        plan = _plan(intake, columns, log)
        if plan.added or not (plan.amendments or rows.facts or rows.sequels):
            return _write(intake, columns, rows, plan, log)
    with writing(), locked_log() as log:
        plan = plan if plan.cutoff == log.last_seq else _plan(intake, columns, log)
        return _write(intake, columns, rows, plan, log)


def _for_writer(intake: IntakeConfig, columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    hashes = listed_content_hashes(columns)
    ids = columns["id"] if intake.mapping.id else _made_up_ids(columns, hashes, intake)
    features = {name.partition(":")[2]: cells for name, cells in columns.items() if name.startswith("feature:")}
    texts = [as_json(dict(zip(features, row, strict=True))) for row in zip(*features.values(), strict=True)]
    columns = columns | {"id": ids, "content_hash": hashes, "features": texts or ["{}"] * len(ids)}
    columns["entities"] = [None] * len(ids)
    if len(set(ids)) == len(ids) or intake.mapping.lines == "steps":
        return columns | {"clashes": [False] * len(ids)}
    keys = pl.DataFrame({name: columns[name] for name in ("id", "time", "result", "content_hash")})
    return columns | {"clashes": keys.select(clashing()).to_series().to_list()}


def _made_up_ids(columns: dict[str, list[Any]], hashes: list[str], intake: IntakeConfig) -> list[str]:
    """As in a file: the content's hash, and which of the equal rows it is."""
    if loose := intake.loose:
        hashes = listed_content_hashes(columns | {name: [None] * len(hashes) for name in loose})
    if any(name.startswith(FORMER) for name in columns):
        hashes = with_former_stems(pl.Series(hashes), pl.DataFrame(columns), loose, intake.source).to_list()
    occurrences: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    return [f"{content}-{next(occurrences[content])}" for content in hashes]


def _plan(intake: IntakeConfig, columns: dict[str, list[Any]], log: LockedLog) -> WritePlan:
    plan = intake.comparison.plan(columns, log.last_seq)
    problems = [
        RowProblem(row=row, field=intake.mapping.id, reason=plan.why_refused(row, columns["id"][row]))
        for row in plan.refused
    ]
    if problems:
        raise ConflictError(problems)
    return plan


def _write(
    intake: IntakeConfig, columns: dict[str, list[Any]], rows: FastPathRows, plan: WritePlan, log: LockedLog
) -> StoredRequest:
    new = intake.writer.write(log, columns, plan)
    inherit_facts(log, sorted(plan.successors))
    intake.writer.write_facts(log, rows.facts, plan)
    if any(name.startswith("detail:") and any(columns[name]) for name in columns):
        texts = {name: pl.String for name in columns if name.startswith(("detail:", "entity:"))}
        sent = pl.DataFrame(rows.columns, schema_overrides=texts)
        if left_out := plan.left_out:
            sent = sent.filter(~pl.int_range(pl.len()).is_in(left_out))
        store_details(sent, intake.mapping)
    amounts = dict(zip(plan.seqs, columns["base_amount"], strict=True))
    arrival = Arrival(new, columns, intake.mapping.source) if len(new) == len(plan.seqs) else None
    stored = StoredRequest(list(columns["id"]), list(plan.seqs), new, amounts, arrival)
    if rows.sequels:
        seqs, _ = intake.writer.write_sequels(log, rows.sequels)
        for place, name in sorted({(place, name) for place, name, *_ in rows.sequels}):
            if name not in seqs:
                reason = f"{quoted(name)} {UNKNOWN_SEQUEL}"
                raise RowsError([RowProblem(row=place, field=intake.mapping.id, reason=reason)])
            stored.ids.insert(place, name)
            stored.seqs.insert(place, seqs[name])
    return stored
