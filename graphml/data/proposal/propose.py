"""Gives each column a use, or a reason for having none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, get_args

import polars as pl

from graphml.data.cells import as_words
from graphml.data.columns import list_header
from graphml.data.dates import DATE_ORDER
from graphml.data.formats import open_table
from graphml.data.mapping import checked_mapping
from graphml.data.mapping_parts import LabelValues, SubjectField
from graphml.data.money import currency_shown
from graphml.data.proposal.exclusions import is_chargeback_flag, why_leaky, why_personal
from graphml.data.proposal.joins import propose_tables
from graphml.data.proposal.links import is_entity, propose_entities
from graphml.data.proposal.maturity import USUAL_DAYS, suitable_wait
from graphml.data.proposal.profile import Column, profile_columns
from graphml.data.side_tables import JoinedTable
from graphml.data.spelling import column_key, fold_name, quoted
from graphml.errors import InputError

_MAX_CATEGORIES = 200
_LABEL = "fraud isfraud fraudulent label sar laundering chargeback class target"
LABEL_TIME_WORDS = "fraud label labelled labeled chargeback cb cbk reported known confirmed"
_OTHER_TIME = (
    LABEL_TIME_WORDS + " status updated modified signup registered opened joined expiry shipped delivered refunded"
)
_SIGN_UP = "signup signed sign registered registration opened joined"
_OWNERS = "account user customer member merchant seller supplier"
_TIME = "time timestamp ts date datetime dt step day hour epoch unix at on"
_APPROVED = {"approved", "authorised", "authorized", "accepted", "success", "successful", "succeeded", "completed"}
_APPROVED |= {"ok", "paid", "captured", "settled"}
_DECLINED = {"declined", "denied", "failed", "failure", "rejected", "refused"}
_BAD_OUTCOMES = {"returned", "refunded", "reversed", "disputed", "chargeback", "charged back", "bounced"}


@dataclass
class Proposal:
    columns: list[Column]
    keys: dict[str, Any] = field(default_factory=dict)  # as in a mapping's TOML
    notes: dict[str, str] = field(default_factory=dict)  # what to check, by key

    def unused(self) -> list[Column]:
        return [column for column in self.columns if not column.use and not column.why_not]

    def take(self, key: str, column: Column, **details: Any) -> None:
        column.use = key
        self.keys[key] = {"column": column.name, **details} if details else column.name


def propose_mapping(path: str | Path, encoding: str = "utf-8", sides: Sequence[Path] = ()) -> Proposal:
    tables = propose_tables(Path(path), sides, encoding)
    if len(tables) < len(sides):
        raise InputError(
            f"A side table has no column of distinct values that {path} has too. Write its [tables] entry."
        )
    proposal = draft_mapping(Path(path), encoding, tables)
    if missing := [key for key in ("time", "amount") if key not in proposal.keys]:
        raise InputError(
            f"{path}: found no column for the {' or the '.join(missing)}. Write a mapping that starts with "
            f'time = "..." and amount = "...", and pass it with --mapping. {list_header(open_table(path, encoding))}'
        )
    suit_wait_to_file(proposal, Path(path))
    return proposal


def suit_wait_to_file(proposal: Proposal, path: Path) -> None:
    if "legitimate_after" in proposal.keys and (wait := suitable_wait(path, proposal.keys)):
        proposal.keys["legitimate_after"], proposal.notes["legitimate_after"] = wait


def draft_mapping(path: Path, encoding: str, tables: dict[str, dict[str, Any]]) -> Proposal:
    """A proposal for a file joined with its side tables, which may lack the time and the amount."""
    table = open_table(path, encoding)
    if tables:
        joins = checked_mapping({"time": "time", "amount": "amount", "encoding": encoding, "tables": tables})
        table = JoinedTable(table, joins)
    proposal = Proposal(profile_columns(table))
    for column in proposal.unused():
        column.why_not = why_personal(column)
    _propose_time(proposal)
    _propose_amount(proposal)
    _propose_id(proposal)
    fraud = _propose_label(proposal)
    outcomes = _propose_statuses(proposal)
    for column in proposal.unused():
        # An account that only ever commits fraud is a finding, not a leak.
        column.why_not = why_leaky(column, None if is_entity(column) else fraud)
    entities = propose_entities(proposal.columns)
    derived = _propose_ages(proposal)
    _propose_features(proposal)
    proposal.keys["features"] += derived
    # Stated, since a later file of a month's first twelve days would show nothing.
    if order := DATE_ORDER.answer_shown(column.values for column in proposal.columns if column.use and column.is_time):
        proposal.keys["date_order"] = order
    if encoding != "utf-8":
        proposal.keys["encoding"] = encoding
    proposal.keys |= {"entities": entities, "outcomes": outcomes, "derived": derived}
    if isinstance(table, JoinedTable):
        proposal.keys["tables"] = tables
        _give_identifiers_to_payees(entities, table)
        proposal.keys["subjects"] = _propose_subjects(proposal, table)
    return proposal


def _give_identifiers_to_payees(entities: dict[str, dict[str, Any]], table: JoinedTable) -> None:
    """The phone in a table of merchants is the merchant's."""
    for name, entity in entities.items():
        if "role" not in entity and any(entities.get(on, {}).get("role") == "payee" for on in table.joined_on(name)):
            entity["of"] = "payee"


def _propose_subjects(proposal: Proposal, table: JoinedTable) -> dict[str, dict[str, list[str]]]:
    """A table of payers or payees may say who they are, for reports."""
    subjects: dict[str, dict[str, list[str]]] = {}
    prefixes = [column_key(each["prefix"]) for each in proposal.keys["tables"].values() if each.get("prefix")]
    for column in proposal.columns:
        names = {column_key(column.name).removeprefix(prefix) for prefix in ("", *prefixes)}
        detail = next((field for field in get_args(SubjectField) if column_key(field) in names), None)
        for on in table.joined_on(column.name) if detail else ():
            if "role" in proposal.keys["entities"].get(on, {}):
                subjects.setdefault(on, {})[str(detail)] = [column.name]
    return subjects


def _propose_ages(proposal: Proposal) -> dict[str, str]:
    """The time since a sign-up, which says more than its date."""
    time, derived = proposal.keys.get("time"), {}
    for column in proposal.unused():
        if time and column.is_time and (column.has(_SIGN_UP) or (column.has("created") and column.has(_OWNERS))):
            earlier, later = column.name, time if isinstance(time, str) else time["column"]
            derived[f"days_since_{fold_name(earlier).replace('#', '_')}"] = (
                f"days_between(col({earlier!r}), col({later!r}))"
            )
            column.use = "source of a derived column"
    return derived


def _propose_time(proposal: Proposal) -> None:
    def rank(column: Column) -> tuple[bool, ...]:
        return (not column.has(_OTHER_TIME), column.filled > 0.9, column.is_time, ":" in column.values[0])

    times = [c for c in proposal.unused() if c.is_time or (c.has(_TIME) and c.numbers is not None)]
    if not times:
        return
    column = max(times, key=rank)
    largest = 0 if column.is_time or column.numbers is None else column.numbers.drop_nulls().sort()[-1]
    if column.is_time:
        proposal.take("time", column)
    elif largest > 3e8:
        unit = "s" if largest < 1e11 else "ms" if largest < 1e14 else "us" if largest < 1e17 else "ns"
        proposal.take("time", column, unit=unit)
    elif column.has("date at on timestamp") and 30_000 < largest < 60_000:
        proposal.take("time", column, unit="d", origin=date(1899, 12, 30))
        proposal.notes["time"] = "these look like a spreadsheet's day numbers"
    else:
        unit = "s" if largest > 20_000 else "h" if column.has("hour") or largest > 400 else "d"
        proposal.take("time", column, unit="d" if column.has("day") else unit, origin=date(2025, 1, 1))
        proposal.notes["time"] = "the unit (d, h, m or s) and the origin are guesses"
    proposal.keys["timezone"] = "UTC"
    proposal.notes["timezone"] = "for times that carry no offset, and for where a day ends"


def _propose_amount(proposal: Proposal) -> None:
    def rank(column: Column) -> tuple[bool, ...]:
        side = column.has("fee tax discount shipping refund refunded balance chargeback received unit")
        main = column.has("amount amt betrag montant importe")
        return (not side, main, column.has("total value price sum paid"), column.values.str.contains("[.,]").any())

    numeric = [column for column in proposal.unused() if column.numbers is not None and any(rank(column)[1:])]
    # Under this name it is meant, and its bad rows say more than its absence would.
    numeric = numeric or [column for column in proposal.unused() if column.words == {"amount"}]
    if not numeric:
        return
    amount = max(numeric, key=rank)
    proposal.take("amount", amount)
    if not any(rank(amount)[1:3]):
        proposal.notes["amount"] = "a guess: this is the first column with decimals"

    after = proposal.columns.index(amount) + 0.1
    currencies = [c for c in proposal.unused() if c.has("currency ccy curr") and c.folded and c.numbers is None]
    if currencies:
        column = min(currencies, key=lambda column: abs(proposal.columns.index(column) - after))
        counts = column.text.drop_nulls().str.to_uppercase().alias("code").value_counts()
        base, *others = counts.sort("count", "code", descending=True)["code"]
        proposal.take("currency", column, base=base)
        if others:
            proposal.notes["currency"] = (
                f"add rates = {{ ... }} for {', '.join(map(quoted, others))}; until then their rows are rejected"
            )
    elif code := currency_shown(amount.values, amount.name):
        proposal.keys["currency"], proposal.notes["currency"] = (
            code,
            "from the amounts' sign. It can't be changed later",
        )


def _propose_id(proposal: Proposal) -> None:
    for column in proposal.unused():
        named = column.has("id ref reference number num no uuid order transaction txn trans transfer payment")
        distinct = len(column.values) >= 0.95 * len(column.text)
        if named and distinct and not (column.is_time or is_entity(column) or column.holds_cards):
            proposal.take("id", column)
            return


def label_words(column: Column) -> pl.Series | None:
    """What each row says, if this looks like a column of labels."""
    if not ((column.has(_LABEL) or is_chargeback_flag(column)) and column.folded):
        return None
    words = as_words(column.text).replace_strict(LabelValues().meanings(), default=None, return_dtype=pl.String)
    return words if words.null_count() < 0.1 * column.text.count() else None


def _propose_label(proposal: Proposal) -> pl.Series | None:
    labels = {column: words for column in proposal.unused() if (words := label_words(column)) is not None}
    usable = list(labels)
    if not usable:
        proposal.keys["legitimate_after"] = f"{USUAL_DAYS}d"
        proposal.notes["legitimate_after"] = "a guess: how long it takes until nearly all chargebacks have come in"
        return None
    label = max(usable, key=lambda column: (not column.has("flagged predicted"), column.has("fraud isfraud label")))
    proposal.take("label", label)
    if known_at := next((c for c in proposal.unused() if c.is_time and c.has(LABEL_TIME_WORDS)), None):
        proposal.take("label_time", known_at)
        if (known_at.text.is_null() & (labels[label] == "legitimate")).sum() > len(label.text) / 2:
            proposal.keys["legitimate_after"] = f"{USUAL_DAYS}d"
            proposal.notes["legitimate_after"] = "a guess: how long it takes until nearly all fraud has been reported"
    else:
        proposal.keys["label_delay"] = "7d"
        proposal.notes["label_delay"] = "a guess: how long it takes until a transaction's label is known"
    return labels[label].replace_strict({"fraud": True, "legitimate": False}, default=None, return_dtype=pl.Boolean)


def _propose_statuses(proposal: Proposal) -> dict[str, Any]:
    outcomes = {}
    for column in proposal.unused():
        if column.is_time or column.use:
            continue
        known_at = next((c for c in proposal.unused() if column.words < c.words and c.is_time), None)
        if known_at and (bad := column.folded & _BAD_OUTCOMES) and column.name != "label":
            outcomes[column.name] = {"known_at": known_at.name, "bad": sorted(bad)}
            column.use, known_at.use = "outcome", "outcome's time"
        elif column.folded & _BAD_OUTCOMES:
            column.why_not = "it is learnt later and may give the label away; with a time, it could be an outcome"
        elif column.folded & _DECLINED and column.folded & _APPROVED and "completed" not in proposal.keys:
            proposal.take("completed", column, values=sorted(column.folded & _APPROVED))
        elif column.has("status outcome result decision resolution refund refunded returned review reviewed"):
            column.why_not = "it may be learnt after the transaction, and so give the label away"
    return outcomes


def _propose_features(proposal: Proposal) -> None:
    for column in proposal.unused():
        few = len(column.values) <= min(_MAX_CATEGORIES, max(len(column.text) / 2, 10))
        if column.is_time or column.values.str.contains(r"^\d\d?:\d\d").all():
            column.why_not = "it is another time"
        elif len(column.values) == 1 and column.filled == 1:
            column.why_not = "it has one value throughout the first rows"
        elif column.has("id uuid ref reference index unnamed unix epoch timestamp") or not (
            few or column.numbers is not None
        ):
            column.why_not = "it looks like an id or free text; if transactions share it, make it an identifier"
        else:
            column.use = "feature"
    proposal.keys["features"] = [column.name for column in proposal.columns if column.use == "feature"]
