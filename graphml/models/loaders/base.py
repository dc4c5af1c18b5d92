"""The base of the loaders, which sample a network's batches. They need no torch, so serving shares them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ClassVar, NamedTuple, TypeVar

import numba
import numpy as np

from graphml.history.events import Ints
from graphml.history.layout import DAY_START, Index, Vector
from graphml.history.sampler import link_entities
from graphml.models.graph_arrays import Arrays, Graph
from graphml.models.member import Shape, Source

Item = TypeVar("Item")
Made = TypeVar("Made")
Rngs = Sequence[np.random.Generator | None]

MOST_THREADS = 8


class Group(NamedTuple):
    """A group of seeds that the head takes together, and what it reads of them besides inputs and embeddings."""

    chosen: Ints
    arrays: Arrays


class Batch(NamedTuple):
    graph: Graph
    centres: Ints  # [seeds, embeddings that each reads]
    inputs: Vector
    groups: list[Group]


class Loader(ABC):
    """A network's sampler. The encoder embeds *centres*, entities as of a day's start, and the head scores *seeds*."""

    centres_at_once: ClassVar[int]  # in scoring
    seeds_at_once: ClassVar[int]
    centres_sampled_together: ClassVar[int]

    def __init__(self, shape: Shape) -> None:
        self.schema, self.source = shape.schema, shape.source
        self.links = np.arange(len(shape.schema.links))  # those whose entities are embedded

    def centres(self, index: Index, rows: Ints) -> tuple[Ints, Ints]:
        """The ids of the rows' centres, starting with BLANK, and each row's own or borrowed centre on each link."""
        return link_entities(index, rows, index.rows[rows, DAY_START], self.links, borrowing=True)

    @abstractmethod
    def around(self, index: Index, pieces: Sequence[Ints], rngs: Rngs) -> list[Graph]:
        """What the encoder reads for each piece of centres. Each piece starts with BLANK."""

    def groups(self, source: Source, rows: Ints) -> list[Group]:
        return [Group(np.arange(len(rows)), {})]

    def read_ahead(self, source: Source, rows: Ints) -> None:  # noqa: B027
        """Have the source read the columns that `groups` will ask for: other threads and processes have no database."""

    def batches(self, source: Source, rows: Sequence[Ints], inputs: Sequence[Vector], rngs: Rngs) -> list[Batch]:
        index = source.history.index
        pieces, centres = zip(*(self.centres(index, each) for each in rows), strict=True)
        groups = [self.groups(source, each) for each in rows]
        return list(map(Batch, self.around(index, pieces, rngs), centres, inputs, groups))


def made_ahead(items: Sequence[Item], make: Callable[[Sequence[Item]], list[Made]], together: int) -> Iterator[Made]:
    """What `make` gives for each item, in order. Threads work ahead, on about `together` items in all."""
    threads = min(MOST_THREADS, numba.config.NUMBA_NUM_THREADS)
    if len(items) <= 1:
        yield from make(items) if len(items) else ()
        return
    size = max(1, -(-min(together, len(items)) // threads))
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[list[Made]]] = deque()
        for first in range(0, len(items), size):
            ahead.append(pool.submit(make, items[first : first + size]))
            if len(ahead) > threads:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()
