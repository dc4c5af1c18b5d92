"""What `x in list("name")` asks of the named lists."""

from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.expressions.columns import Column
from graphml.expressions.terms import Rows
from graphml.expressions.values import Bools, Texts


def list_name(typed: str, column: Column | None) -> str:
    """The list's own name. An InputError if there is none, or it can't hold that column's values."""
    raise InputError(f"There is no list {quoted(typed)}.")


def on_list(name: str, values: Texts, rows: Rows) -> Bools:
    """Whether each row's value, as it is stored, is on the list."""
    raise InputError(f"There is no list {quoted(name)}.")
