"""What a condition is checked against: the columns, lists and stored values of an installation."""

from collections.abc import Collection
from dataclasses import dataclass

from graphml.expressions.columns import Column, Columns


@dataclass
class Vocabulary:
    """This one knows no stored values, and takes those in a condition as they are written."""

    columns: Columns
    timezone: str = "UTC"
    hindsight: bool = False  # whether a row's own result and label may be read
    is_typed: bool = False  # by a person just now, so it may hold a card's number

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
