"""Finding, among some values, the spellings of a key that was made elsewhere."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from graphml.history.schema import DOORSTEP
from graphml.identity.doorsteps import Spelling, doorsteps
from graphml.identity.kinds import own_key


class SpellingIndex:
    def __init__(self, kind: str, values: Sequence[str]) -> None:
        keys, spellings = doorsteps(values) if kind == DOORSTEP else ([own_key(kind, each) for each in values], [])
        self._values, self._blocks = defaultdict[str | None, list[str]](list), defaultdict[str, list[Spelling]](list)
        for value, key in zip(values, keys, strict=True):
            self._values[key].append(value)
        for spelling in spellings:
            self._blocks[spelling.block].append(spelling)

    def values_with(self, key: str) -> list[str]:
        # A doorstep's key is its first spelling, which may have a typo that these values lack.
        alike = doorsteps([key], self._in_blocks)[0][0] if self._blocks and key not in self._values else None
        return self._values.get(alike or key, [])

    def _in_blocks(self, blocks: Collection[str]) -> list[Spelling]:
        return [spelling for block in blocks for spelling in self._blocks.get(block, ())]
