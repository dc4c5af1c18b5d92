"""Named places in a kernel's output, so that a block of features states its order once, in its tuple of names."""

from collections import namedtuple
from typing import Any


def slots_of(names: tuple[str, ...]) -> Any:
    """`out[slots_of(names).age]` is the feature named "age". Numba compiles a global one to plain constants."""
    return namedtuple("Slots", names)(*range(len(names)))
