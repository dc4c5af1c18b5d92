"""What a condition is checked against: one source's columns and stored values, and the named lists."""

from collections.abc import Collection
from dataclasses import dataclass, field

from graphml.expressions.columns import Column, Columns
from graphml.history.schema import FIRST_SOURCE


@dataclass
class Vocabulary:
    """This one knows no stored values, and takes those in a condition as they are written."""

    columns: Columns
    timezone: str = "UTC"
    hindsight: bool = False  # whether a row's own result and label may be read
    is_typed: bool = False  # by a person just now, so it may hold a card's number
    sources: dict[str, "Vocabulary"] = field(default_factory=dict, repr=False, compare=False)  # see `join_sources`
    source_name: str = FIRST_SOURCE

    def stored_value(self, column: Column, typed: str, any_case: bool = False) -> str:
        """A typed value as that column would hold it. `Unmatchable` if it could hold none like it."""
        return typed

    def check_piece(self, column: Column, test: str, piece: str) -> None:
        """`Unmatchable` if no value of the column could start with it, end with it or contain it, as the test asks."""

    def sample(self, column: Column) -> Collection[str]:
        """Some of the column's stored values, to tell what can't match."""
        return ()

    def list_name(self, typed: str, column: Column | None) -> str:
        """A named list's own name. An InputError if there is none, or it can't hold that column's values."""
        return typed


def join_sources(vocabularies: dict[str, Vocabulary]) -> None:
    """Let each of an installation's vocabularies reach the others, by their sources' names, for `source=`."""
    for name, vocabulary in vocabularies.items():
        vocabulary.source_name, vocabulary.sources = name, vocabularies
