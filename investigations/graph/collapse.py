"""Collapsing a large graph: a node stands alone, is tucked into its owner or joins a crowd, and none is lost."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

ROOMY = 22  # with more nodes, those that tie nothing together make way
MOST_UNFOLDED = 70  # with more even then, only the best connected stand alone
MOST_ANCHORS = 24
LARGEST_SHOWN = 4  # this many stand alone for their money, however few their ties
AFTER_FOLDING = 44

PAYS, IS_PAID, USES, IS_USED = range(4)  # what a node does with a neighbour


@dataclass
class CollapsedNodes:
    """Where each node is drawn. One that is in neither `crowd_of` nor `owner_of` stands alone."""

    types: Mapping[int, str]
    money: Mapping[int, float]
    crowd_of: dict[int, str] = field(default_factory=dict)
    owner_of: dict[int, int] = field(default_factory=dict)
    placed: set[int] = field(default_factory=set)
    neighbours: dict[int, set[tuple[int, int]]] = field(default_factory=lambda: defaultdict(set))

    def add(self, ties: Iterable[tuple[int, int, bool]], kept: Collection[int], opened: int | None = None) -> None:
        """Fold only the nodes that these ties bring, so that whatever was drawn before stays as it was.

        `kept` nodes stand alone. `opened` is an entity whose own identifiers were asked for.
        """
        is_first = not self.placed
        for source, target, money in ties:
            self.neighbours[source].add((target, PAYS if money else USES))
            self.neighbours[target].add((source, IS_PAID if money else IS_USED))
        for node in [node for node in self.owner_of if len(self.neighbours[node]) > 1]:
            del self.owner_of[node]
            self.placed.remove(node)
        new = self.neighbours.keys() - self.placed
        self.placed |= new
        free = sorted(new.difference(kept))
        if len(new) > ROOMY or not is_first:
            self._tuck(free, opened)
        free = [node for node in free if node not in self.owner_of]
        share = 1 if is_first else 2  # what is added later gets half the room
        crowds = self._twins(free, ROOMY // share)
        if _size(free, crowds) > MOST_UNFOLDED // share:
            crowds = self._around_anchors(free, AFTER_FOLDING // share)
        self.crowd_of |= crowds

    def release(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            self.crowd_of.pop(node, None)
            self.owner_of.pop(node, None)
        self.crowd_of = _without_loners(self.crowd_of)

    def importance(self, node: int) -> tuple[float, float, int]:
        """Being paid says less than sharing a device or passing money on: any popular shop is paid by many."""
        ways = [way for other, way in self.neighbours[node] if other not in self.owner_of]
        return len(ways) ** (0.6 if ways.count(IS_PAID) == len(ways) else 1), self.money[node], -node

    def _ties_of(self, node: int) -> list[tuple[int, int]]:
        return [tie for tie in self.neighbours[node] if tie[0] not in self.owner_of]

    def _tuck(self, nodes: list[int], opened: int | None) -> None:
        for node in nodes:
            if len(self.neighbours[node]) == 1:
                ((owner, way),) = self.neighbours[node]
                if way == IS_USED and owner != opened:
                    self.owner_of[node] = owner

    def _twins(self, nodes: list[int], room: int) -> dict[int, str]:
        """Nodes of one type with the very same ties say nothing apart. Those that hang by one tie go first."""
        groups = defaultdict(list)
        for node in nodes:
            groups[self.types[node], tuple(sorted(self._ties_of(node)))].append(node)
        crowds: dict[int, str] = {}
        is_dense = sum(len(ties) * len(members) for (_, ties), members in groups.items()) > 3 * len(nodes)
        for limit, hanging in ((room, True), (room if is_dense else 2 * room, False)):
            if _size(nodes, crowds) > limit:
                for (kind, ties), members in groups.items():
                    if len(members) > (1 if hanging else 2) and (len(ties) <= 1) == hanging:
                        crowds |= dict.fromkeys(members, _crowd_id(kind, ties))
        return crowds

    def _around_anchors(self, nodes: list[int], room: int) -> dict[int, str]:
        """The best connected stand alone. Their neighbours form crowds beside them, and the rest one for each type."""
        ranks = {node: self.importance(node) for node in nodes}
        connected = [node for node in sorted(nodes, key=ranks.__getitem__, reverse=True) if ranks[node][0] > 2]
        largest = sorted(nodes, key=lambda node: ranks[node][1:], reverse=True)[:LARGEST_SHOWN]
        drawn_before = sorted(self.placed - ranks.keys() - self.crowd_of.keys() - self.owner_of.keys())
        count = MOST_ANCHORS
        while True:
            anchors = [*drawn_before, *connected[:count]] if count else []
            alone = {*connected[:count], *largest[:count]}
            beside = {
                other: (anchor, way)
                for anchor in reversed(anchors)
                for other, way in sorted(self.neighbours[anchor])
                if other in ranks and other not in alone
            }
            homes = {(self.types[node], home) for node, home in beside.items()}
            if len(alone) + len(homes) + len(set(self.types.values())) <= room or not count:
                break
            count = count * 3 // 4
        name = cache(_crowd_id)
        return _without_loners({node: name(self.types[node], beside.get(node)) for node in nodes if node not in alone})


def _size(nodes: Collection[int], crowds: Mapping[int, str]) -> int:
    return len(nodes) - len(crowds) + len(set(crowds.values()))


def _without_loners(crowds: Mapping[int, str]) -> dict[int, str]:
    sizes = Counter(crowds.values())
    return {node: crowd for node, crowd in crowds.items() if sizes[crowd] > 1}


def _crowd_id(*meaning: object) -> str:
    """Named for what its members share, so that it keeps its place while they come and go."""
    return "g" + hashlib.blake2s(repr(meaning).encode(), digest_size=6).hexdigest()
