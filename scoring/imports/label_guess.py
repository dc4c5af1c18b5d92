"""The guess at a label or dispute file's layout, from its columns and from what is stored."""

from pathlib import Path
from typing import Any

import polars as pl

from graphml.clock import HOUR
from graphml.data.canonical_names import column_key, fold_word, masked_whole
from graphml.data.dates import DATE_ORDER
from graphml.data.dispute_vocabulary import is_dispute_status, is_fraud_reason, is_inquiry
from graphml.data.entities import read_keys
from graphml.data.formats.base import Table
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column
from graphml.data.label_file import label_columns
from graphml.data.label_layout import DISPUTE, LabelLayout, parse_layout
from graphml.data.mapping import Mapping
from graphml.data.proposal.column_profile import ColumnProfile, profile_columns
from graphml.data.proposal.label_columns import holds_fraud_reasons, holds_inquiries, label_words
from graphml.data.proposal.times import LABEL_TIME_WORDS
from graphml.data.times import UNITS
from graphml.errors import InputError
from scoring.imports.label_facts import stored_transactions
from scoring.imports.label_target import guess_target
from scoring.sources.names import source_of

_COLUMNS_TRIED = 100
_ROWS_TRIED = 200
_DISPUTE_WORDS = "dispute disputed disputes chargeback chargebacks cb cbk chbk claim case"
_STAGE_WORDS = "status state stage type kind phase"
_REPORT_WORDS = (
    f"{LABEL_TIME_WORDS} back dispute disputed opened open raised filed filing received notified notification initiated"
)
_PAYMENT_WORDS = "transaction txn trans payment paid order purchase sale charge auth authorised authorized original"
_UNRELATED_WORDS = (
    "account due deadline respond response reply evidence expiry expires end closed resolved finalized updated"
)


def guess_layout(table: Table, columns: list[ColumnProfile], mapping: Mapping) -> dict[str, Any]:
    """The keys of a `LabelLayout`. What the file has under its usual name needs none."""
    is_list = _has(table, "type") and _has(table, "value")
    columns = _usable(columns)
    if _is_of_disputes(table, columns, mapping):
        return _dispute_keys(table, columns, mapping, {})

    keys: dict[str, Any] = {} if is_list else guess_target(table, columns, mapping, of_disputes=False)
    if not _has(table, "fraud", mapping.label, *mapping.outcomes):
        label = next((column for column in columns if label_words(column) is not None), None)
        keys |= {"value": label.name} if label else {"every": "fraud"}
    if not _has(table, "known_at", *(spec.column for spec in mapping.time_columns()[1:])):
        keys["known_at"] = _report_time(columns, mapping)
    reason = _reason_column(columns)
    if "every" in keys and reason and 0 < len(_fraud_values(reason, mapping)) < len(reason.values):
        keys |= {"only": reason.name, "only_values": _fraud_values(reason, mapping)}
    return {key: value for key, value in keys.items() if value}


def completed_for_disputes(path: Path, layout: LabelLayout, mapping: Mapping) -> LabelLayout:
    """For an import that nobody previews: the layout, with what it leaves open guessed if the file is of disputes."""
    if layout.value or layout.entity or layout.every not in (None, DISPUTE):
        return layout
    # A line whose reason is "fraud" must not pass for the header.
    expected = {*label_columns(mapping), *layout.columns()} - {"fraud"}
    table = open_table(path, layout.encoding or mapping.encoding, expected, mapping.decimal)
    columns = _usable(profile_columns(table))
    if not (layout.every or _is_of_disputes(table, columns, mapping)):
        return layout
    keys = _dispute_keys(table, columns, mapping, layout.model_dump(exclude_defaults=True))
    if not (layout.every or "only" in keys):
        raise InputError(
            f"{path.name} lists disputes, but no column of their reasons was found. Name it with `--only COLUMN`, "
            "or add `--all dispute` if every dispute in the file is fraud."
        )
    return parse_layout(keys)


def _usable(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    return [column for column in columns if not column.why_not][:_COLUMNS_TRIED]


def _has(table: Table, *names: str | None) -> bool:
    return any(name and find_column(table, name) is not None for name in names)


def _is_of_disputes(table: Table, columns: list[ColumnProfile], mapping: Mapping) -> bool:
    """Such a file may well have a column with the name of the mapping's label, or of one of its outcomes."""
    usual = set(map(column_key, label_columns(mapping)))
    if _has(table, "fraud") or all(column_key(column.name) in usual for column in columns):
        return False
    reason = _reason_column(columns)
    if any(_holds_labels(column, reason, mapping) for column in columns):
        return False
    is_named = any(column.has(_DISPUTE_WORDS) for column in columns if column_key(column.name) not in usual)
    has_stage = any(is_dispute_status(word) for column in _stage_columns(columns) for word in column.folded)
    outcomes = {column_key(name): set(map(fold_word, each.bad)) for name, each in mapping.outcomes.items()}
    found = {column: bad for column in columns if (bad := outcomes.get(column_key(column.name))) is not None}
    has_bad_outcome = any(column.folded & bad for column, bad in found.items())
    if reason is None:
        if found:
            return has_stage and not has_bad_outcome
        return has_stage or (is_named and not _lists_entities(table, columns, mapping))
    if is_named or has_stage:
        return True
    if found and (has_bad_outcome or not holds_fraud_reasons(reason)):
        return False
    return not _lists_entities(table, columns, mapping)


def _holds_labels(column: ColumnProfile, reason: ColumnProfile | None, mapping: Mapping) -> bool:
    if column is not reason and label_words(column) is not None:
        # Beside a reason, a flag such as "Chargeback protection" says something else.
        return reason is None or column.has("fraud isfraud fraudulent label")
    if column_key(column.name) != column_key(mapping.label or ""):
        return False
    meanings = mapping.label_values.meanings()
    return not mapping.label_values.others or any(meanings.get(word) == "legitimate" for word in column.folded)


def _lists_entities(table: Table, columns: list[ColumnProfile], mapping: Mapping) -> bool:
    """As a list of bad devices does, which may give reasons too."""
    if _has(table, "type") and _has(table, "value"):
        return True
    try:
        return "entity" in guess_target(table, columns, mapping, of_disputes=False)
    except InputError:  # it names payments, and the user may yet say by which column
        return False


def _dispute_keys(
    table: Table, columns: list[ColumnProfile], mapping: Mapping, given: dict[str, Any]
) -> dict[str, Any]:
    keys = {"every": DISPUTE} | given
    if "target" not in keys:
        keys |= guess_target(table, columns, mapping, of_disputes=True)
    if "only" not in keys and (reason := _reason_column(columns)):
        keys |= {"only": reason.name, "only_values": _fraud_values(reason, mapping)}
    stages = [column for column in _stage_columns(columns) if column.name != keys.get("only")]
    if "stage" not in keys and stages:
        keys["stage"] = max(stages, key=lambda column: (holds_inquiries(column), column.has("status"))).name
    if "known_at" not in keys:
        usual = ["known_at", *([mapping.label_time.column] if mapping.label_time else [])]
        named = next((column.name for column in columns if column_key(column.name) in map(column_key, usual)), "")
        keys["known_at"] = (
            named or _report_time(columns, mapping) or _time_after_payment(columns, keys["target"], mapping)
        )
    return {key: value for key, value in keys.items() if value}


def _reason_column(columns: list[ColumnProfile]) -> ColumnProfile | None:
    def is_named(column: ColumnProfile) -> bool:
        return column.has("reason cause") or (column.has("code") and column.has(_DISPUTE_WORDS))

    def may_be_reason(column: ColumnProfile) -> bool:
        if column.is_time or column.has("decline failure refusal refunded cancelled outcome evidence status"):
            return False
        if is_named(column):
            return True
        # An amount of 10.4 is no reason code.
        is_words = column.numbers is None and not column.fits(r"@|^\S*\d\S*$") and not column.has("name customer")
        return bool(column.folded) and (is_words or column.has("code category")) and holds_fraud_reasons(column)

    def rank(column: ColumnProfile) -> tuple[bool, bool, float, bool]:
        return is_named(column), holds_fraud_reasons(column), column.filled, not column.has("code")

    return max(filter(may_be_reason, columns), key=rank, default=None)


def _fraud_values(reason: ColumnProfile, mapping: Mapping) -> list[str]:
    """Empty for a column of too many words to tick, which are then judged as they are read."""
    if not reason.folded:
        return []
    # Where the transactions' own labels are disputes' reasons, the mapping has the team's choice of them.
    own = mapping.label_values.meanings() if mapping.label_values.others else {}

    def is_fraud(value: str) -> bool:
        return own[fold_word(value)] == "fraud" if fold_word(value) in own else is_fraud_reason(value)

    return sorted(map(masked_whole, filter(is_fraud, reason.values)))


def _stage_columns(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    def is_stage(column: ColumnProfile) -> bool:
        if column.has("reason description card method name"):
            return False
        is_flag = is_inquiry(column.name) and column.folded <= {"0", "1"}
        return is_flag or column.has(_STAGE_WORDS) or all(map(is_dispute_status, column.folded))

    return [column for column in columns if column.folded and is_stage(column)]


def _report_time(columns: list[ColumnProfile], mapping: Mapping) -> str:
    """By its name. Never the day of the payment, which would let earlier scores see the label."""
    own = column_key(mapping.time.column)
    times = [column for column in _times_of_the_dispute(columns) if column_key(column.name) != own]
    of_a_report = [column for column in times if column.has(_REPORT_WORDS)]
    # "Created" and a bare "Date" are the dispute's only beside another column for the payment's.
    beside_payment = any(column.is_time and column.has(_PAYMENT_WORDS) for column in columns)
    return next((column.name for column in of_a_report or (times if beside_payment else [])), "")


def _times_of_the_dispute(columns: list[ColumnProfile]) -> list[ColumnProfile]:
    counted = [column for column in columns if column.epoch_unit and column.has("created date time timestamp at on")]
    times = [column for column in columns if column.is_time or column in counted]
    # "Charge Back Date" is the report's, and "Disputed Charge Date" the payment's.
    return [c for c in times if not c.has(_UNRELATED_WORDS) and (not c.has(_PAYMENT_WORDS) or c.has("back"))]


def _time_after_payment(columns: list[ColumnProfile], target: str, mapping: Mapping) -> str:
    """By its values: the soonest of the times that are later than the stored payments', in whatever zone."""
    named = next((column for column in columns if column_key(column.name) == column_key(target)), None)
    if named is None:
        return ""
    ids = read_keys(named.text.head(_ROWS_TRIED)).alias("id").to_frame()
    paid = ids.join(stored_transactions(ids["id"], source_of(mapping)), on="id", how="left", maintain_order="left")[
        "time"
    ]
    lags: dict[str, float] = {}
    for column in _times_of_the_dispute(columns):
        medians = [(times - paid).median() for times in _readings(column)]
        lags[column.name] = min((lag for lag in medians if isinstance(lag, float)), key=abs, default=0)
    later = [name for name, lag in lags.items() if lag > 14 * HOUR]
    return min(later, key=lags.__getitem__, default="")


def _readings(column: ColumnProfile) -> list[pl.Series]:
    """Its first times in microseconds, by each order of day and month that reads the most of them."""
    if not column.is_time and column.epoch_unit and column.numbers is not None:
        return [column.numbers.head(_ROWS_TRIED) * UNITS[column.epoch_unit]]
    readings = [stamps // 2 for stamps in DATE_ORDER.readings(column.text.head(_ROWS_TRIED))]
    return [times for times in readings if times.count() == max(map(pl.Series.count, readings))]
