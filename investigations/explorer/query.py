"""What a person asks of the explorer: a source, a filter, a grouping and an order."""

from dataclasses import asdict, dataclass
from urllib.parse import quote_plus

from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.expressions.columns import ID, Column, Columns
from scoring.models import Source
from scoring.sources.mappings import required_version
from scoring.sources.names import source_named

# The orders of groups, with their headings.
RANKS = {"value": "Value", "count": "Count", "paid": "Paid", "fraud": "Fraud", "rate": "Fraud rate"}
LONGEST_IN_ADDRESS = 6_000  # proxies refuse an address of 8 kB


@dataclass(frozen=True)
class Query:
    when: str = ""  # a `Condition.text`, so it holds no card's number
    group: str = ""
    rank: str = "count"
    sort: str = "-time"  # a leading minus puts the greatest first
    source: str = ""  # its name, or none for the first

    def __post_init__(self) -> None:
        if self.rank not in RANKS:
            raise InputError(f"Groups are ordered by one of: {', '.join(RANKS)}.")

    def params(self) -> dict[str, str]:
        """Those that differ from the defaults."""
        return {name: value for name, value in asdict(self).items() if value != getattr(Query, name)}

    def stored_source(self) -> Source:
        return source_named(self.source or None) or required_version().source

    def group_column(self, columns: Columns) -> Column | None:
        return _named(self.group, groupable(columns), columns, "group") if self.group else None

    def sort_column(self, columns: Columns) -> Column:
        return _named(self.sort.removeprefix("-"), columns.all, columns, "sort")


def groupable(columns: Columns) -> list[Column]:
    return [column for column in (*columns.all, *columns.near_links) if column != ID]


def check_fits_address(when: str) -> None:
    if (length := len(quote_plus(when, errors="replace"))) > LONGEST_IN_ADDRESS:
        raise InputError(
            f"This filter takes {length:,} characters of the page's address, and the limit is {LONGEST_IN_ADDRESS:,}. "
            "Put its values on a named list."
        )


def _named(name: str, choices: list[Column], columns: Columns, verb: str) -> Column:
    for column in choices:
        if columns.spelling(column) == name:
            return column
    raise InputError(f"The mapping has no column {quoted(name)} to {verb} by.")
