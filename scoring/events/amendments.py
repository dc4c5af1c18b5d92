"""Amendments: the one way in which a stored transaction changes. Each is an event that keeps what it replaced."""

import json
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from scoring.db import bulk_sql
from scoring.events.entity_details import forget_details
from scoring.events.log import LockedLog
from scoring.models import Amendment

# Sources of amendments that mean more than where they came from.
REMAPPING = "remapping"  # by the first import under a changed mapping: it corrects how rows were read
CORRECTION = "correction"  # voids a row that a successor with the same id replaces
TAKEN_BACK = "taken back"  # voids a row that an admin chose, which then stays out of later imports
RESTORED = "restored"

DERIVED = ("base_amount", "content_hash")  # the values that follow from the others
_PLAIN = ("amount", "currency", "base_amount", "result", "content_hash", "voided")
_NESTED = {"entities": "entity:", "features": "feature:"}
_COLUMNS = (*_PLAIN, *_NESTED)
_SELECTED = ", ".join([*_PLAIN, *(f"CAST({column} AS text)" for column in _NESTED)])

# What can be amended, by name: the columns of _PLAIN, "entity:<link>" (an id) and "feature:<column>". None is blank.
Values = dict[str, Any]

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class RowVersion(NamedTuple):
    """A transaction's values from one event to its next."""

    since: int  # the seq of that event
    source: str  # blank for the first version
    values: Values


def amend(log: LockedLog, changes: Sequence[tuple[int, Values]], source: str) -> None:
    """Give the transactions with these seqs those values, in order. Values that are left out stay."""
    if not changes:
        return
    present = present_values({seq for seq, _ in changes})
    made_at = bulk_sql.now_text()
    events = []
    for event, (seq, values) in zip(log.take(len(changes)), changes, strict=True):
        events.append([event, seq, made_at, source, *_cells(present[seq])])
        present[seq] |= values
    bulk_sql.insert_rows(Amendment, ["seq", "transaction_id", "made_at", "source", *_COLUMNS], events)
    assignments = ", ".join(f"{column} = %s" for column in _COLUMNS)
    bulk_sql.execute_many(
        f"UPDATE scoring_transaction SET {assignments}, amended = true WHERE seq = %s",
        [[*_cells(values), seq] for seq, values in present.items()],
    )


def void(log: LockedLog, seqs: Collection[int], source: str) -> None:
    if seqs:
        amend(log, [(seq, {"voided": True}) for seq in sorted(seqs)], source)
        forget_details(seqs)


def present_values(seqs: Collection[int]) -> dict[int, Values]:
    rows = bulk_sql.fetch_in(f"SELECT seq, {_SELECTED} FROM scoring_transaction", "seq", seqs)
    return {seq: _values(cells) for seq, *cells in rows}


def versions_of(seqs: Collection[int]) -> dict[int, list[RowVersion]]:
    """Each transaction's, oldest first. One statement reads them, so no amendment can come in between."""
    of_rows, param = bulk_sql.in_condition("seq", seqs)
    of_amendments, _ = bulk_sql.in_condition("transaction_id", seqs)
    rows = bulk_sql.fetch(
        f"SELECT transaction_id, seq, source, {_SELECTED} FROM scoring_amendment WHERE {of_amendments} UNION ALL "
        f"SELECT seq, NULL, '', {_SELECTED} FROM scoring_transaction WHERE {of_rows} ORDER BY 2 NULLS LAST",
        [param, param],
    )
    versions: dict[int, list[RowVersion]] = {seq: [] for seq in seqs}
    began = {seq: (seq, "") for seq in seqs}
    for seq, replaced_at, source, *cells in rows:
        versions[seq].append(RowVersion(*began[seq], _values(cells)))
        began[seq] = replaced_at, source
    return versions


def changed_values(before: Values, after: Values) -> Values:
    """Those of `after` that `before` lacks, with None for what became blank."""
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


def _values(cells: Sequence[Any]) -> Values:
    values = dict(zip(_PLAIN, cells, strict=False))
    values["amount"], values["voided"] = Decimal(values["amount"]), bool(values["voided"])
    for prefix, text in zip(_NESTED.values(), cells[len(_PLAIN) :], strict=True):
        values |= {prefix + name: value for name, value in json.loads(text).items()}
    return values


def _cells(values: Values) -> list[Any]:
    """In the order of _COLUMNS."""
    plain = values | {"amount": f"{values['amount']:f}"}
    links = {link: entity for link, entity in _with_prefix(values, "entity:").items() if entity is not None}
    return [*(plain[name] for name in _PLAIN), as_json(links), as_json(_with_prefix(values, "feature:"))]


def _with_prefix(values: Values, prefix: str) -> Values:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
