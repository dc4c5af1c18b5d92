"""Prefetching: hints that ask the processor for memory which a read is about to need. They change no result.

In a large history nearly every look-up misses the cache, and each leads to the next. Asked for together, the misses
of many entities overlap. An entity takes two steps, since its spans say where its lists are.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graphml.history.events import ENTITY_LABEL, LABEL, NO_ENTITY
from graphml.history.jit import inlined
from graphml.history.layout import KINDS, Index, fact_key, side_count
from graphml.history.ledger import BLOCK, LENGTH, first_of

ENTRIES_PER_LINE = 4  # of the cache
NEWEST = 2 * BLOCK


@intrinsic  # type: ignore[untyped-decorator]
def _fetch(typing: Any, array: Any, row: Any) -> Any:
    """A hint, which is harmless at any address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, word, byte = context.make_array(array)(context, builder, arguments[0]), ir.IntType(32), cgutils.voidptr_t
        offset = builder.mul(arguments[1], builder.extract_value(table.strides, 0))
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = word(0), word(3), word(1)
        address = cgutils.pointer_add(builder, table.data, offset, byte)
        builder.call(prefetch, [address, for_reading, into_every_cache, as_data])

    return types.void(array, types.intp), generate


@inlined
def fetch_spans(index: Index, entity: int) -> None:
    keys = side_count(index) * KINDS
    _fetch(index.by_entity.spans, entity * keys)
    _fetch(index.by_entity.spans, (entity + 1) * keys - 1)
    _fetch(index.facts.spans, fact_key(index, entity, ENTITY_LABEL))


@inlined
def fetch_lists(index: Index, entity: int) -> None:
    if entity == NO_ENTITY:
        return
    lists, keys = index.by_entity, side_count(index) * KINDS
    for key in range(entity * keys, (entity + 1) * keys):
        first = first_of(lists, key)
        end = first + lists.spans[key, LENGTH]
        if end > first:
            _fetch(lists.entries, first)
            for position in range(end - 1, max(first, end - NEWEST), -ENTRIES_PER_LINE):
                _fetch(lists.entries, position)
            if end - first > BLOCK:
                _fetch(lists.totals, end // BLOCK - 1)


@inlined
def fetch_links(index: Index, row: int) -> None:
    _fetch(index.entities, row)


@inlined
def fetch_row(index: Index, row: int) -> None:
    _fetch(index.rows, row)
    _fetch(index.facts.spans, fact_key(index, row, LABEL))


@inlined
def fetch_facts(index: Index, row: int) -> None:
    """After `fetch_row`."""
    for channel in range(LABEL, LABEL + 1 + index.outcomes):
        _fetch(index.facts.entries, first_of(index.facts, fact_key(index, row, channel)))
