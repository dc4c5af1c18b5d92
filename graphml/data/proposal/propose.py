"""The entry point, `propose_mapping`, and the order of the steps that give each column a use or a reason."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from graphml.data.canonical_names import column_key
from graphml.data.formats.jsonl_table import JsonLinesTable
from graphml.data.formats.open_table import open_table
from graphml.data.header import list_header
from graphml.data.mapping import checked_mapping
from graphml.data.profile_fields import REPORT_FIELDS
from graphml.data.proposal.amounts import propose_amount, propose_price_times_quantity, propose_signs
from graphml.data.proposal.column_profile import is_sample, profile_columns
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.events import propose_events
from graphml.data.proposal.exclusions import why_listed, why_personal
from graphml.data.proposal.feature_columns import leave_out_leaks, propose_features
from graphml.data.proposal.id_column import leave_out_columns_of_lines, propose_id
from graphml.data.proposal.joins import propose_tables
from graphml.data.proposal.label_columns import propose_label, propose_outcomes
from graphml.data.proposal.maturity import suitable_wait
from graphml.data.proposal.parties import propose_parties
from graphml.data.proposal.providers import apply_layout, expect_disputes, leave_out_others
from graphml.data.proposal.questions import Keys, provisional_keys
from graphml.data.proposal.results import list_statuses, propose_result
from graphml.data.proposal.skipped_lines import propose_skipped_footer, propose_skipped_lines
from graphml.data.proposal.times import ask_for_zone, propose_date_order, propose_time
from graphml.data.proposal.unlisted_values import extend_mapping
from graphml.data.side_tables import JoinedTable
from graphml.errors import InputError


def propose_mapping(
    path: str | Path,
    encoding: str = "utf-8",
    sides: Sequence[Path] = (),
    adapt: Callable[[Proposal], None] = lambda draft: None,
) -> Proposal:
    """`adapt` may change the draft, before the rest of the file is read by it."""
    tables = propose_tables(Path(path), sides, encoding)
    if len(tables) < len(sides):
        raise InputError(
            f"A side table has no column of distinct values that {path} has too. Write its [tables] entry."
        )
    proposal = draft_mapping(Path(path), encoding, tables)
    if "time" not in proposal.keys:
        raise InputError(
            f'{path}: found no column for the time. Write a mapping that starts with time = "..." and, if the rows '
            f'move money, amount = "...", and pass it with --mapping. {list_header(open_table(path, encoding))}'
        )
    adapt(proposal)
    suit_to_whole_file(proposal, Path(path))
    if "amount" not in proposal.keys:
        propose_events(proposal, Path(path))
    return proposal


def suit_to_whole_file(proposal: Proposal, path: Path) -> None:
    """A draft has seen only the first rows."""
    if proposal.is_sample:
        proposal.questions += extend_mapping(proposal.keys, path, is_proposal=True)
    if "source" in proposal.keys and not proposal.keys.keys() & {"amount", "label"}:
        proposal.keys.pop("legitimate_after", None)  # see `propose_events`
    keys = provisional_keys(proposal.keys, proposal.questions)
    if "legitimate_after" in keys and (wait := suitable_wait(path, keys)):
        proposal.keys["legitimate_after"], proposal.notes["legitimate_after"] = wait


def draft_mapping(path: Path, encoding: str, tables: dict[str, dict[str, Any]]) -> Proposal:
    """A proposal for a file joined with its side tables, which may lack the time and the amount."""
    table = open_table(path, encoding)
    omits_blanks = isinstance(table, JsonLinesTable)
    if tables:
        table = JoinedTable(table, checked_mapping(_join_keys(path, encoding, tables)))
    columns = profile_columns(table)
    proposal = Proposal(columns, is_sample=is_sample(columns), omits_blanks=omits_blanks)
    for column in proposal.unused():
        column.why_not = why_personal(column) or why_listed(column)
    _propose_keys(proposal)
    if encoding != "utf-8":
        proposal.keys["encoding"] = encoding
    if isinstance(table, JoinedTable):
        proposal.keys["tables"] = tables
        _give_identifiers_to_payees(proposal.keys["entities"], table)
        proposal.keys["subjects"] = _propose_subjects(proposal, table) | proposal.keys.get("subjects", {})
    return proposal


def _propose_keys(proposal: Proposal) -> None:
    """Each step takes the columns that it needs, unless a provider's layout has given it its key."""
    layout = apply_layout(proposal)
    propose_skipped_footer(proposal)
    proposal.drop_skipped_lines()
    propose_skipped_lines(proposal)
    propose_time(proposal)
    propose_amount(proposal)
    if layout:
        leave_out_others(proposal, layout)
        if layout.local_times:
            ask_for_zone(proposal)
    propose_outcomes(proposal)
    propose_result(proposal)
    propose_id(proposal)
    propose_price_times_quantity(proposal)
    propose_signs(proposal)
    list_statuses(proposal)
    leave_out_leaks(proposal, propose_label(proposal))
    if layout:
        expect_disputes(proposal, layout)
    leave_out_columns_of_lines(proposal)
    propose_parties(proposal)
    propose_features(proposal)
    propose_date_order(proposal)


def _join_keys(path: Path, encoding: str, tables: dict[str, dict[str, Any]]) -> Keys:
    """As much of a mapping as joins the tables. A dated one needs the transactions' times."""
    keys = {"time": "time", "amount": "amount", "encoding": encoding, "tables": tables}
    if not any("dated" in table for table in tables.values()):
        return keys
    own = Proposal(profile_columns(open_table(path, encoding)))
    propose_time(own)
    propose_date_order(own)
    return keys | provisional_keys(own.keys, own.questions)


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
        detail = next((field for field in REPORT_FIELDS if column_key(field) in names), None)
        if detail is None:
            continue
        for on in table.joined_on(column.name):
            if "role" in proposal.keys["entities"].get(on, {}):
                subjects.setdefault(on, {})[detail] = [column.name]
    return subjects
