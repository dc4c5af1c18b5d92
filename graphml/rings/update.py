"""The ring finder's incremental update. Its cost follows the changed rows and the rings that they touch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import count

import numpy as np

from graphml.history.events import BAD, GOOD, UNKNOWN
from graphml.history.index import History
from graphml.rings.communities import Group, find_communities, split_at_busy_party, tied_parts
from graphml.rings.implication import implicate, implication_candidates
from graphml.rings.parties import Parties
from graphml.rings.region import MOST_MEMBERS, Region, find_region, next_to_a_ring
from graphml.rings.store import RingChange, RingStore
from graphml.rings.ties import RowLookup

FEWEST_TRANSACTIONS = 3  # to open a ring, or to split off one
LOYALTY = 2.0  # ties within a ring count this much more, so that a close call doesn't go back and forth
NO_RING = 0  # rings are numbered from 1, and those yet to be opened from -1 downward


def update_rings(
    history: History,
    store: RingStore,
    changed: Iterable[int],
    threshold: float,
    now: int,
    low_scored: Iterable[int] = (),
    untied: Collection[int] = (),
) -> list[RingChange]:
    """What follows from the seqs in `changed`, which have a new score or label. Labels count as known by `now`.

    Those that just got a low score may be given as `low_scored` instead, which costs less. `untied` has those of the
    changed that lost an entity, to a benign mark or an amendment, or that were voided.
    """
    changed_rows, low_rows = (history.rows_of(np.fromiter(seqs, np.int64)) for seqs in (changed, low_scored))
    if not len(changed_rows) + len(low_rows) or not history.schema.links:
        return []
    until = int(history.times[np.concatenate((changed_rows, low_rows))].max(initial=now))
    lookup, parties = RowLookup(history, store, threshold, now, until), Parties(history, until)
    rows = {
        *changed_rows.tolist(),
        *low_rows[history.labels(low_rows, now) == BAD].tolist(),
        *next_to_a_ring(lookup, low_rows),
    }
    lookup.load(rows)
    plan = _Plan(lookup, parties)
    candidates = {row for row in rows if plan.may_be_implicated(row)}
    active = [row for row in sorted(rows) if row in lookup.suspects or lookup.statuses[row].ring is not None]
    if active:
        cleared = [row for row in active if row not in lookup.suspects and lookup.labels[row] == GOOD]
        untied_rows = history.rows_of(np.fromiter(untied, np.int64)).tolist()
        loosened = {lookup.statuses[row].ring for row in (*cleared, *untied_rows)}
        region = find_region(lookup, active, set(filter(None, loosened)))
        plan.regroup(region)
        near = implication_candidates(region.ties.where(np.isin(region.ties.row, plan.ringed())), parties)
        candidates.update(row for row in near if plan.may_be_implicated(row))
    plan.ring_of |= implicate(lookup, parties, candidates, plan.ring_of)
    return plan.changes()


class _Plan:
    def __init__(self, lookup: RowLookup, parties: Parties) -> None:
        self.lookup, self.parties, self.statuses = lookup, parties, lookup.statuses
        self.ring_of: dict[int, int] = {}  # by row, as it is to be
        self.merged_into: dict[int, int] = {}

    def may_be_implicated(self, row: int) -> bool:
        status = self.statuses[row]
        unjudged = self.lookup.labels[row] == UNKNOWN and not status.decided and row not in self.lookup.suspects
        return unjudged and status.ring is None and status.score is not None

    def ringed(self) -> list[int]:
        return [row for row, ring in self.ring_of.items() if ring != NO_RING]

    def regroup(self, region: Region) -> None:
        groups = self._groups(region)
        place_of = {row: place for place, rows in enumerate(groups) for row in rows}
        inherited: dict[int, list[int]] = defaultdict(list)
        for ring, members in region.members.items():
            # A ring lives on in the group that has its decided members, or else most of them.
            fixed = self._fixed(region, ring)
            votes = Counter(place_of[row] for row in sorted(fixed or members) if row in place_of)
            in_use = any(self.statuses[row].in_use for row in members)
            heirs = (p for p, _ in votes.most_common() if fixed or in_use or self.parties.are_several(groups[p]))
            if (heir := next(heirs, None)) is not None:
                inherited[heir].append(ring)

        new_rings, living = count(-1, -1), {ring for rings in inherited.values() for ring in rings}
        for place, rows in enumerate(groups):
            own = inherited.get(place, [])
            sizes = Counter(self.statuses[row].ring for row in rows)
            staying = {ring for ring in sizes.keys() & living if ring not in own and sizes[ring] < FEWEST_TRANSACTIONS}
            rows = [row for row in rows if self.statuses[row].ring not in staying]
            if own or self._is_ring(rows):
                ring = min(own) if own else next(new_rings)  # the oldest keeps its id
                self.merged_into |= dict.fromkeys(own, ring)
                self.ring_of |= dict.fromkeys(rows, ring)
        self._place_the_rest(region)

    def _fixed(self, region: Region, ring: int) -> list[int]:
        return [row for row in region.members[ring] if ring in region.partial or self.statuses[row].decided]

    def _is_ring(self, rows: Group) -> bool:
        return len(rows) >= FEWEST_TRANSACTIONS and self.parties.are_several(rows)

    def _groups(self, region: Region) -> list[Group]:
        ties = region.ties.where(region.ties.weight > 0)
        rows, places = np.unique([ties.row, ties.other], return_inverse=True)
        rings = np.array([self.statuses[row].ring or NO_RING for row in rows.tolist()])[places.reshape(2, -1)]
        ties = ties._replace(weight=ties.weight * np.where((rings[0] == rings[1]) & (rings[0] != NO_RING), LOYALTY, 1))
        starts = {row: [row] for row in sorted(region.suspects)}
        for ring, members in region.members.items():
            together = [[row for row in self._fixed(region, ring) if row in starts]]
            if len(members) >= MOST_MEMBERS and ring not in region.partial:
                # Grouping afresh would break up what has grown link by link, so it parts only where no tie is left.
                together = tied_parts(ties, [row for row in members if row in starts], *together)
            for part in filter(None, together):
                for row in part:
                    del starts[row]
                starts[part[0]] = part
        return [
            part
            for rows in find_communities(ties, starts.values())
            for part in split_at_busy_party(
                ties, [starts[row] for row in rows if row in starts], self.parties.both, self._is_ring
            )
        ]

    def _place_the_rest(self, region: Region) -> None:
        """Members that no group claims stay while something ties them to their ring, or someone has a use for them."""
        tied = region.ties.where((region.ties.weight > 0) & ~np.isin(region.ties.row, list(self.ring_of)))
        held = {
            row
            for row, other in zip(tied.row.tolist(), tied.other.tolist(), strict=True)
            if other in self.ring_of and self.ring_of[other] == self.merged_into.get(self.statuses[row].ring or NO_RING)
        }
        followers = []
        for ring, members in region.members.items():
            for row in members:
                status = self.statuses[row]
                if row in self.ring_of:
                    continue
                kept = status.decided or status.in_use
                follows = row not in self.lookup.suspects and self.lookup.labels[row] != GOOD
                lives_on = self.merged_into.get(ring, ring if kept else NO_RING)
                self.ring_of[row] = lives_on if kept or follows or row in held else NO_RING
                if follows and not status.decided:
                    followers.append(row)
        # Those that were implicated go where the suspects went, and leave once nothing ties them to any.
        ties = self.lookup.ties(followers)
        pull: dict[int, Counter[int]] = {row: Counter() for row in followers}
        for row, other, share in zip(ties.row.tolist(), ties.other.tolist(), ties.share.tolist(), strict=True):
            if other in region.suspects and self.statuses[other].ring == self.statuses[row].ring:
                pull[row][self.ring_of[other]] += share
        for row, rings in pull.items():
            kept = self.statuses[row].in_use or self.statuses[row].ring in region.partial
            unclaimed = self.ring_of[row] if kept else NO_RING
            self.ring_of[row] = next((ring for ring, _ in rings.most_common() if ring != NO_RING), unclaimed)

    def changes(self) -> list[RingChange]:
        moves: dict[int, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for ring, heir in self.merged_into.items():
            if ring != heir:
                moves[heir]["absorbed"].append(ring)
        for row, planned in sorted(self.ring_of.items()):
            seq, old = int(self.lookup.history.seqs[row]), self.statuses[row].ring
            ring = self.merged_into.get(planned, planned)
            if old is None:
                moves[ring]["added" if row in self.lookup.suspects else "implicated"].append(seq)
            elif ring == NO_RING:
                moves[self.merged_into.get(old, old)]["removed"].append(seq)
            elif ring != self.merged_into.get(old, old):
                moves[ring][old].append(seq)
        return [
            RingChange(
                ring if ring > 0 else None,
                absorbed=tuple(parts["absorbed"]),
                added=tuple(parts["added"]),
                implicated=tuple(parts["implicated"]),
                taken={old: tuple(seqs) for old, seqs in parts.items() if isinstance(old, int)},
                removed=tuple(parts["removed"]),
            )
            for ring, parts in sorted(moves.items(), key=lambda item: (item[0] < 0, abs(item[0])))
        ]
