"""The weighted ties between transactions: the rarer the shared entity and the closer in time, the stronger."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphml.clock import DAY
from graphml.history.borrowing import borrowing_rows, with_borrowed
from graphml.history.events import BAD, NO_ENTITY, UNKNOWN, Floats, Ints
from graphml.history.index import History
from graphml.history.layout import HUB_TRANSACTIONS, KEY, LENT, NO_LINK
from graphml.history.nearby import Cells, Neighbours, find_neighbours, hub_cells
from graphml.history.queries import HistoryQueries
from graphml.history.schema import Link, Schema
from graphml.rings.parties import is_account
from graphml.rings.store import RingStore, RowStatus

RING_MEMORY = 30 * DAY
LONG_MEMORY = 365 * DAY  # for a ring that returns to one of its own identifiers
EACH_WAY = 20
OVERRUN = 0.8  # of its newest uses are suspects
AGAINST_THE_FLOW = 0.5  # money that left an account before the other sum came in


class TieKind(NamedTuple):
    strength: float
    fades_in: float  # days, to 1/e
    honest: float  # what an unsuspicious use counts against the entity's rarity
    concentration: float  # the share of its uses that must be suspicious. A household or a shop sees some fraud too


KINDS = {
    "identifier": TieKind(2.0, 30, 1.0, 0.5),
    "hint": TieKind(1.5, 30, 1.0, 0.4),
    "payer": TieKind(1.0, 14, 0.3, 0.0),
    "payee": TieKind(1.0, 14, 1.0, 0.4),
    # Money passes through an account quickly, and a longer memory welds its schemes together.
    "account": TieKind(0.7, 5, 0.2, 0.0),
}


def kind_of(schema: Schema, link: Link) -> str:
    if link.is_hint:
        return "hint"
    return "account" if is_account(schema, link) else link.role


class Ties(NamedTuple):
    """Ties between transactions: one entry for each entity that `row` shares with an `other`, as seen from `row`."""

    row: Ints
    link: Ints
    entity: Ints
    other: Ints
    share: Floats  # the other's part in the entity's use around that time. A row's shares of one entity sum to below 1
    suspicion: Floats  # the part that suspects have in that use
    weight: Floats  # 0 unless the other is a suspect

    def where(self, chosen: NDArray[np.bool_]) -> "Ties":
        return Ties._make(column[chosen] for column in self)


class RowLookup:
    """The status, label and ties of transactions at one time, by row. It asks the store about each one once."""

    def __init__(self, history: History, store: RingStore, threshold: float, now: int, until: int) -> None:
        self.history, self.store, self.threshold = history, store, threshold
        self.now, self.until = now, until  # for labels, and for transactions
        self.statuses: dict[int, RowStatus] = {}
        self.labels: dict[int, int] = {}
        self.suspects: dict[int, float] = {}  # with the chance of fraud
        links = history.schema.links
        self._kinds = np.array([KINDS[kind_of(history.schema, link)] for link in links])
        self._direction = np.array([{"payee": 1, "payer": -1, "identifier": 0}[link.role] for link in links])
        self._is_hint = np.array([link.is_hint for link in links], np.bool_)

    def load(self, rows: Iterable[int]) -> None:
        new = np.array(sorted(set(rows).difference(self.statuses)), np.int64)
        if not len(new):
            return
        seqs = self.history.seqs[new].tolist()
        stored, blank = self.store.statuses(seqs), RowStatus()
        # Only labels that somebody gave: a member doesn't become honest by growing old.
        labels = self.history.labels(new, self.now, matured_by=np.iinfo(np.int64).min).tolist()
        for row, seq, label in zip(new.tolist(), seqs, labels, strict=True):
            status = self.statuses[row] = stored.get(seq, blank)
            label = self.labels[row] = label if status.verdict == UNKNOWN else status.verdict
            # What brought a member in still stands if its score falls. A dismissed ring still draws in what is new.
            founder = status.ring is not None and not status.implicated
            score = status.score or 0.0
            if self.history.voided[row]:
                continue
            if label == BAD:
                self.suspects[row] = 1.0
            elif (founder and status.decided) or (label == UNKNOWN and (founder or score >= self.threshold)):
                self.suspects[row] = max(score, self.threshold)

    def ties(self, rows: Iterable[int]) -> Ties:
        history, ordered = self.history, np.array(sorted(rows), np.int64)
        entities = with_borrowed(history.index, ordered)
        skipped = self._hubs(ordered, entities)
        # A key has its values' rows too, which would otherwise be tied twice.
        (written,) = np.nonzero(history.index.links[:, KEY] != NO_LINK)
        keys = history.index.links[written, KEY]
        skipped[:, written] |= (entities[:, keys] != NO_ENTITY) & ~skipped[:, keys]
        near = find_neighbours(history.index, ordered, skipped, EACH_WAY, LONG_MEMORY, self.until)
        gap = history.times[near.other] - history.times[near.row]
        kept = np.abs(gap) <= RING_MEMORY
        far = ~kept & (self._direction[near.link] == 0) & ~self._is_hint[near.link]
        kept[far] = self._returns(Neighbours._make(column[far] for column in near))
        near, days, far = Neighbours._make(column[kept] for column in near), gap[kept] / DAY, far[kept]

        others, places = np.unique(near.other, return_inverse=True)
        self.load([*ordered.tolist(), *others.tolist()])
        sure = np.array([self.suspects.get(other, 0.0) for other in others.tolist()])[places]
        suspect = sure > 0

        strength, fades_in, honest, concentration = self._kinds[near.link].T
        closeness = np.exp(-np.minimum(np.abs(days), RING_MEMORY / DAY) / fades_in)
        direction = self._direction[near.link]
        closeness[(direction * self._direction[near.other_link] < 0) & (direction * days < 0)] *= AGAINST_THE_FLOW

        use, recent = self._uses(near), closeness * ~far
        suspicious, unsuspicious = (np.bincount(use, recent * part)[use] for part in (suspect, ~suspect))
        whole = 1 + suspicious + unsuspicious
        # An account that only takes money is held to the same standard as a shop.
        only_takes = (direction > 0) & (np.bincount(use, self._direction[near.other_link] < 0)[use] == 0)
        concentrated = 1 + suspicious >= np.where(only_takes, KINDS["payee"].concentration, concentration) * whole
        rivals = suspicious + honest * unsuspicious + np.bincount(use, closeness * far)[use]
        weight = strength * sure * concentrated * closeness / (1 + rivals)
        weight[self._tied_closer(near)] = 0
        entity = entities[ordered.searchsorted(near.row), near.link]
        return Ties(near.row, near.link, entity, near.other, recent / whole, suspicious / whole, weight)

    def in_a_ring(self, rows: Ints) -> NDArray[np.bool_]:
        seqs = self.history.seqs[rows]
        return np.isin(seqs, np.fromiter(self.store.ringed(np.unique(seqs).tolist()), np.int64))

    def _tied_closer(self, near: Neighbours) -> NDArray[np.bool_]:
        """The hints between two rows that share the value itself, or its closer key."""
        is_hint, links = self._is_hint[near.link], self.history.schema.links
        if not is_hint.any():
            return is_hint
        written = np.array([self.history.schema.near_links.get(link, link) for link in range(len(links))])
        pairs = (near.row * len(self.history) + near.other) * len(links) + written[near.link]
        return is_hint & np.isin(pairs, pairs[~is_hint])

    def _hubs(self, rows: Ints, entities: Ints) -> Cells:
        """An entity that suspects alone have made so busy, such as a card tester's device, is none."""
        history = self.history
        hubs = hub_cells(history.index, rows)
        days: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        for at, link in np.argwhere(hubs).tolist():
            days[entities.item(at, link), link, history.days.item(rows[at])].append(at)
        newest = {
            key: self._newest_uses(*key[:2], history.times[rows[places]].max() + 1) for key, places in days.items()
        }
        for step in (100, 10):  # a few uses rule out nearly every hub
            samples = {key: uses[step // 2 :: step].tolist() for key, uses in newest.items()}
            self.load(row for sample in samples.values() for row in sample)
            newest = {
                key: newest[key]
                for key, sample in samples.items()
                if sum(row in self.suspects for row in sample) >= max(int(OVERRUN * len(sample)), 1)
            }
        for key in newest:
            hubs[days[key], key[1]] = False
        return hubs

    def _newest_uses(self, entity: int, link: int, before: int) -> Ints:
        """Newest first. Events have no scores as a rule, so the transactions that borrow from them stand in."""
        rows = HistoryQueries(self.history).rows_before(entity, link, before)[: -HUB_TRANSACTIONS - 1 : -1]
        if self.history.index.links[link, LENT] and len(
            borrowing := borrowing_rows(self.history.index, rows, link, before)
        ):
            return borrowing
        return rows

    def _uses(self, near: Neighbours) -> Ints:
        """A number for each row and link."""
        return np.unique(near.row * len(self.history.schema.links) + near.link, return_inverse=True)[1]

    def _returns(self, far: Neighbours) -> NDArray[np.bool_]:
        """Which distant pairs count: the earlier is in a ring, and so it is for most pairs on that identifier."""
        history = self.history
        earlier = np.where(history.times[far.row] < history.times[far.other], far.row, far.other)
        ringed = self.in_a_ring(earlier)
        use = self._uses(far)
        return np.asarray(ringed & (2 * np.bincount(use, ringed)[use] >= np.bincount(use)[use]))
