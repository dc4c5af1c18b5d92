"""Gather suspicious transactions into rings. The cost follows the news and the rings that it touches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import count

import numpy as np

from graphml.history.events import BAD, GOOD, UNKNOWN
from graphml.history.index import History
from graphml.rings.communities import Group, group, tied_parts, unweld
from graphml.rings.implication import implicate, worth_a_look
from graphml.rings.parties import Parties
from graphml.rings.region import MOST_MEMBERS, Region, find_region, next_to_a_ring
from graphml.rings.store import RingChange, RingStore
from graphml.rings.ties import RowLookup

FEWEST_TRANSACTIONS = 3  # to open a ring, or to split off one
LOYALTY = 2.0  # ties within a ring count this much more, so that a close call doesn't go back and forth
NO_RING = 0  # rings are numbered from 1, and those yet to be opened from -1 downward


def update_rings(
    history: History,
    book: RingStore,
    news: Iterable[int],
    threshold: float,
    now: int,
    quiet: Iterable[int] = (),
    untied: Collection[int] = (),
) -> list[RingChange]:
    """What follows from the seqs in `news`, which have a new score or label. Labels count as known by `now`.

    Those that just got a low score may be given as `quiet` instead, which costs less. `untied` has those of the
    news that lost an entity, to a benign mark or an amendment, or that were voided.
    """
    loud, low = (history.rows_of(np.fromiter(seqs, np.int64)) for seqs in (news, quiet))
    if not len(loud) + len(low) or not history.schema.links:
        return []
    until = int(history.times[np.concatenate((loud, low))].max(initial=now))
    survey, parties = RowLookup(history, book, threshold, now, until), Parties(history, until)
    rows = {*loud.tolist(), *low[history.labels(low, now) == BAD].tolist(), *next_to_a_ring(survey, low)}
    survey.learn(rows)
    plan = _Plan(survey, parties)
    candidates = {row for row in rows if plan.may_be_implicated(row)}
    if stirring := [row for row in sorted(rows) if row in survey.suspects or survey.standing[row].ring is not None]:
        cut = (row for row in stirring if row not in survey.suspects and survey.label[row] == GOOD)
        loosened = {
            survey.standing[row].ring for row in (*cut, *history.rows_of(np.fromiter(untied, np.int64)).tolist())
        }
        region = find_region(survey, stirring, set(filter(None, loosened)))
        plan.regroup(region)
        near = worth_a_look(region.ties.where(np.isin(region.ties.row, plan.ringed())), parties)
        candidates.update(row for row in near if plan.may_be_implicated(row))
    plan.ring_of |= implicate(survey, parties, candidates, plan.ring_of)
    return plan.changes()


class _Plan:
    def __init__(self, survey: RowLookup, parties: Parties) -> None:
        self.survey, self.parties, self.standing = survey, parties, survey.standing
        self.ring_of: dict[int, int] = {}  # by row, as it is to be
        self.merged_into: dict[int, int] = {}

    def may_be_implicated(self, row: int) -> bool:
        standing = self.standing[row]
        unjudged = self.survey.label[row] == UNKNOWN and not standing.decided and row not in self.survey.suspects
        return unjudged and standing.ring is None and standing.score is not None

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
            in_use = any(self.standing[row].in_use for row in members)
            heirs = (p for p, _ in votes.most_common() if fixed or in_use or self.parties.are_several(groups[p]))
            if (heir := next(heirs, None)) is not None:
                inherited[heir].append(ring)

        new_rings, living = count(-1, -1), {ring for rings in inherited.values() for ring in rings}
        for place, rows in enumerate(groups):
            own = inherited.get(place, [])
            sizes = Counter(self.standing[row].ring for row in rows)
            staying = {ring for ring in sizes.keys() & living if ring not in own and sizes[ring] < FEWEST_TRANSACTIONS}
            rows = [row for row in rows if self.standing[row].ring not in staying]
            if own or self._is_ring(rows):
                ring = min(own) if own else next(new_rings)  # the oldest keeps its id
                self.merged_into |= dict.fromkeys(own, ring)
                self.ring_of |= dict.fromkeys(rows, ring)
        self._place_the_rest(region)

    def _fixed(self, region: Region, ring: int) -> list[int]:
        return [row for row in region.members[ring] if ring in region.partial or self.standing[row].decided]

    def _is_ring(self, rows: Group) -> bool:
        return len(rows) >= FEWEST_TRANSACTIONS and self.parties.are_several(rows)

    def _groups(self, region: Region) -> list[Group]:
        ties = region.ties.where(region.ties.weight > 0)
        rows, places = np.unique([ties.row, ties.other], return_inverse=True)
        rings = np.array([self.standing[row].ring or NO_RING for row in rows.tolist()])[places.reshape(2, -1)]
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
            for rows in group(ties, starts.values())
            for part in unweld(ties, [starts[row] for row in rows if row in starts], self.parties.both, self._is_ring)
        ]

    def _place_the_rest(self, region: Region) -> None:
        """Members that no group claims stay while something ties them to their ring, or someone has a use for them."""
        tied = region.ties.where((region.ties.weight > 0) & ~np.isin(region.ties.row, list(self.ring_of)))
        held = {
            row
            for row, other in zip(tied.row.tolist(), tied.other.tolist(), strict=True)
            if other in self.ring_of and self.ring_of[other] == self.merged_into.get(self.standing[row].ring or NO_RING)
        }
        followers = []
        for ring, members in region.members.items():
            for row in members:
                standing = self.standing[row]
                if row in self.ring_of:
                    continue
                kept = standing.decided or standing.in_use
                follows = row not in self.survey.suspects and self.survey.label[row] != GOOD
                lives_on = self.merged_into.get(ring, ring if kept else NO_RING)
                self.ring_of[row] = lives_on if kept or follows or row in held else NO_RING
                if follows and not standing.decided:
                    followers.append(row)
        # Those that were implicated go where the suspects went, and leave once nothing ties them to any.
        ties = self.survey.ties(followers)
        pull: dict[int, Counter[int]] = {row: Counter() for row in followers}
        for row, other, share in zip(ties.row.tolist(), ties.other.tolist(), ties.share.tolist(), strict=True):
            if other in region.suspects and self.standing[other].ring == self.standing[row].ring:
                pull[row][self.ring_of[other]] += share
        for row, rings in pull.items():
            kept = self.standing[row].in_use or self.standing[row].ring in region.partial
            unclaimed = self.ring_of[row] if kept else NO_RING
            self.ring_of[row] = next((ring for ring, _ in rings.most_common() if ring != NO_RING), unclaimed)

    def changes(self) -> list[RingChange]:
        moves: dict[int, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for ring, heir in self.merged_into.items():
            if ring != heir:
                moves[heir]["absorbed"].append(ring)
        for row, planned in sorted(self.ring_of.items()):
            seq, old = int(self.survey.history.seqs[row]), self.standing[row].ring
            ring = self.merged_into.get(planned, planned)
            if old is None:
                moves[ring]["added" if row in self.survey.suspects else "implicated"].append(seq)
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
