"""Events' kinds, such as "password_reset". The index keeps a hash of each, so every process gives it the same code."""

import json
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

NO_KIND = 0
MOST_NAMES = 1000  # a column with more values is no kind, and any that are common will be among these
LONGEST_NAME = 60


def kind_code(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) >> 1 or 1


class KindNames(dict[int, str]):
    """The text of the codes that a history has met."""

    def encode(self, kinds: Sequence[str | None] | None) -> NDArray[np.int32] | int:
        if kinds is None:
            return NO_KIND
        codes = {name: kind_code(name) if name else NO_KIND for name in dict.fromkeys(kinds)}
        for name, code in codes.items():
            if name and len(name) <= LONGEST_NAME and len(self) < MOST_NAMES:
                self.setdefault(code, name)
        return np.fromiter(map(codes.__getitem__, kinds), np.int32, len(kinds))

    def dump(self) -> NDArray[np.uint8]:
        return np.frombuffer(json.dumps(list(self.values())).encode(), np.uint8)

    @classmethod
    def restore(cls, content: NDArray[np.uint8]) -> "KindNames":
        return cls((kind_code(name), name) for name in json.loads(content.tobytes()))
