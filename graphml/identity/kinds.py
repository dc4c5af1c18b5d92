"""The kinds of near link, the keys of values under each, and the sentence for why two values are alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from graphml.history.schema import CONNECTION, DOORSTEP, MAILBOX, NETWORK
from graphml.humanize import listed
from graphml.identity.connections import connection, connection_differences, network
from graphml.identity.doorsteps import doorstep_differences, doorsteps
from graphml.identity.mailboxes import mailbox, mailbox_differences


class _Kind(NamedTuple):
    key: Callable[[str], str | None]
    same: str
    differences: Callable[[str, str], list[str]]


_KINDS = {
    MAILBOX: _Kind(mailbox, "Both reach one mailbox", mailbox_differences),
    DOORSTEP: _Kind(
        lambda value: doorsteps([value])[0][0], "Both name the same house and unit of one street", doorstep_differences
    ),
    CONNECTION: _Kind(connection, "Both come from one connection", connection_differences),
    NETWORK: _Kind(network, "Both are in one block of 256 addresses, as strangers can be", lambda one, other: []),
}


def own_key(kind: str, value: str) -> str | None:
    """A value's key where no earlier value is alike. Only a doorstep's can differ from this."""
    return _KINDS[kind].key(value)


def keys_of(kind: str, values: Sequence[str]) -> list[str | None]:
    """The keys of all values of a type, which are in the order of their first use."""
    return doorsteps(values)[0] if kind == DOORSTEP else list(map(_KINDS[kind].key, values))


def why_alike(kind: str, one: str, other: str) -> str:
    """For two values with the same key."""
    same, differences = _KINDS[kind].same, _KINDS[kind].differences(one, other)
    return f"{same}. They differ in {listed(differences)}." if differences else f"{same}."
