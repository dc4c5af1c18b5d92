"""The statuses, dispute reasons, zones and currencies of a whole file, which a mapping may not list yet."""

from pathlib import Path

import polars as pl

from graphml.data.cells import as_text, without_blanks
from graphml.data.formats.open_table import open_table
from graphml.data.header import find_column
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.currencies import ask_for_rates
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.label_columns import list_dispute_words
from graphml.data.proposal.questions import Keys, Question, value_at
from graphml.data.proposal.results import list_statuses
from graphml.data.proposal.skipped_lines import list_skipped_types
from graphml.data.proposal.times import settle_zone_names

_WORDY = ("completed.column", "label", "label_unless.column", "currency.column", "time.zone_column")
_MOST_COMBINATIONS = 100_000


def extend_mapping(keys: Keys, path: Path, is_proposal: bool = False) -> list[Question]:
    """Adds to a mapping's lists the words that the file is the first to have. Returns what that leaves open."""
    proposal = Proposal(_distinct_words(keys, path), keys)
    if is_proposal:  # a mapping in use may read such lines on purpose
        list_skipped_types(proposal)
    proposal.drop_skipped_lines()
    settle_zone_names(proposal)
    list_statuses(proposal)
    list_dispute_words(proposal)
    ask_for_rates(proposal)
    return proposal.questions


def _distinct_words(keys: Keys, path: Path) -> list[ColumnProfile]:
    """A row for each combination of words in the file's own columns."""
    filters = [each["column"] for key in ("only", "skip") for each in keys.get(key, ())]
    names = [name for name in (*(value_at(keys, key) for key in _WORDY), *filters) if name]
    if not names:
        return []
    table = open_table(path, keys.get("encoding", "utf-8"), names)
    positions = {name: position for name in names if (position := find_column(table, name)) is not None}
    seen = pl.DataFrame(schema=dict.fromkeys(positions, pl.String))
    for cells in table.batches(set(positions.values())) if positions else ():
        words = pl.DataFrame({name: without_blanks(as_text(cells.columns[at])) for name, at in positions.items()})
        seen = pl.concat([seen, words.filter(cells.faults.is_null())]).unique(maintain_order=True)
        if seen.height > _MOST_COMBINATIONS:
            break
    return [ColumnProfile(name, seen[name]) for name in positions]
