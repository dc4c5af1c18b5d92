"""The facts about a ring's parties from which its pattern and their roles follow."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np

from graphml.clock import DAY
from graphml.history.borrowing import with_borrowed
from graphml.history.events import BAD, NO_ENTITY, Ints
from graphml.history.index import History
from graphml.rings.parties import Parties

SETTLED_AFTER = 3 * DAY  # a payer has a past if it paid this long before it first paid in the ring
RECENT_PAST = 30  # transactions
BOOM = 2  # times the trade
EARLIER_SPANS = 3  # each as long as the ring's, to compare with
CROWD = 8  # an identifier with this many times more uses than the ring's is a carrier's or an office's


class RingFeatures:
    def __init__(self, history: History, rows: Ints, now: int) -> None:
        self.history, self.now, self.parties = history, now, Parties(history, now)
        self.rows = rows[np.argsort(history.times[rows], kind="stable")]
        self.first, self.last = history.times[self.rows[[0, -1]]].tolist()
        self.payers, self.payees = self.parties.payers(self.rows), self.parties.payees(self.rows)
        self.rows_of: dict[int, list[int]] = defaultdict(list)  # by payer, in order of appearance
        for payer, row in zip(self.payers, self.rows.tolist(), strict=True):
            self.rows_of[payer].append(row)
        self.receipts, self.flows = Counter(self.payees), self.parties.flows(self.rows)

    def identifiers(self, rows: Ints | list[int], whose: str = "payer", keys: bool = True) -> set[int]:
        """With `keys`, also those that near links lead to."""
        links = [at for at in self.parties.identifier_links[whose] if keys or at not in self.history.schema.near_links]
        return set(with_borrowed(self.history.index, np.asarray(rows))[:, links].ravel().tolist()) - {NO_ENTITY}

    @cached_property
    def _uses(self) -> dict[int, Counter[int]]:
        """Of the payers' identifiers, by link."""
        links = self.parties.identifier_links["payer"]
        return {link: Counter(self._entities[:, link].tolist()) for link in links}

    @cached_property
    def _entities(self) -> Ints:
        return with_borrowed(self.history.index, self.rows)

    @cached_property
    def link_of(self) -> dict[int, int]:
        """The payers' identifiers that are rare enough to tell."""
        rare = {}
        for link, counts in self._uses.items():
            for entity, uses in counts.items():
                if entity != NO_ENTITY and (uses == 1 or self._trade(entity, [link]) <= CROWD * uses):
                    rare[entity] = link
        return rare

    @cached_property
    def shared(self) -> dict[int, set[int]]:
        """The payers on each rare identifier that has several."""
        users = defaultdict(set)
        for payer, rows in self.rows_of.items():
            for entity in self.identifiers(rows) & self.link_of.keys():
                users[entity].add(payer)
        shared = {entity: payers for entity, payers in users.items() if len(payers) > 1}
        return {entity: payers for entity, payers in shared.items() if not self._repeats_closer(entity, shared)}

    def _repeats_closer(self, key: int, shared: dict[int, set[int]]) -> bool:
        """Whether it is a key, and its payers all share one of its values or a closer key."""
        near, link = self.history.schema.near_links, self.link_of[key]
        if link not in near:
            return False
        closer = [near[link], *(each for each in near if each < link and near[each] == near[link])]
        within = np.unique(self._entities[self._entities[:, link] == key][:, closer]).tolist()
        return any(shared.get(each, set()) >= shared[key] for each in within)

    @cached_property
    def tied(self) -> set[int]:
        return {payer for payers in self.shared.values() for payer in payers}

    @cached_property
    def pasts(self) -> dict[int, Ints]:
        """The last few earlier transactions, not known as fraud, of each payer that has any."""
        found = {}
        for payer, rows in self.rows_of.items():
            before = int(self.history.times[rows[0]]) - SETTLED_AFTER
            past = np.array(self.parties.past(payer, self.parties.payer_links, before)[-RECENT_PAST:])
            if len(past := past[self.history.labels(past, self.now) != BAD]):
                found[payer] = past
        return found

    @cached_property
    def novelty(self) -> float:
        """The share of identifiers on the ring's transactions that their payers, of those with a past, had not had."""
        new: list[bool] = []
        for payer, past in self.pasts.items():
            usual, rows = self.identifiers(past), self.rows_of[payer]
            new += [entity not in usual for row in rows for entity in self.identifiers([row], keys=False)]
        return sum(new) / max(len(new), 1)

    @cached_property
    def acquainted(self) -> set[int]:
        """Payers who, before the ring, already had one of the identifiers that they share in it."""
        return set(filter(self.old_ties, self.pasts))

    def old_ties(self, payer: int) -> set[int]:
        """The identifiers that a payer with a past shares in the ring, and had before."""
        return {entity for entity in self.identifiers(self.pasts[payer]) if payer in self.shared.get(entity, ())}

    def new_ties(self, payer: int) -> set[int]:
        return (self.identifiers(self.rows_of[payer]) & self.shared.keys()) - self.old_ties(payer)

    def unsuspected(self, low_scored: Collection[int]) -> set[int]:
        """Old customers with only low scores and no known fraud, who got none of the money. Never all the payers."""
        rows = np.fromiter(low_scored, np.int64, len(low_scored))
        clean = set(rows[self.history.labels(rows, self.now) != BAD].tolist())
        found = {payer for payer, own in self.rows_of.items() if clean.issuperset(own) and payer not in self.receipts}
        return found & self.pasts.keys() if 0 < len(found) < len(self.rows_of) else set()

    def without(self, payers: Collection[int]) -> "RingFeatures":
        if not payers:
            return self
        return RingFeatures(self.history, self.rows[[payer not in payers for payer in self.payers]], self.now)

    def share_of_trade(self, payee: int) -> float:
        """The ring's part in what the payee received while the ring was active."""
        links = self.parties.payee_links
        return 0 if payee < 0 or not links else self.receipts[payee] / max(self._trade(payee, links), 1)

    def is_booming(self, payee: int) -> bool:
        """Whether its trade is well above what it was. That of a shop which was broken into goes on as ever."""
        links, start = self.parties.payee_links, self.first - SETTLED_AFTER
        long_ago = start - EARLIER_SPANS * (self.last - start)
        before = len(self.parties.past(payee, links, start)) - len(self.parties.past(payee, links, long_ago))
        return bool(links) and self._trade(payee, links) >= BOOM * before / EARLIER_SPANS

    def is_public(self, entity: int) -> bool:
        """Whether the ring's uses of a shared identifier are few among all that it has ever had."""
        link = self.link_of[entity]
        return len(self.parties.past(entity, [link], self.now + 1)) > CROWD * self._uses[link][entity]

    def _trade(self, entity: int, links: list[int]) -> int:
        """The entity's transactions on some links while the ring was active, and just before."""
        until, before = (self.parties.past(entity, links, time) for time in (self.last + 1, self.first - SETTLED_AFTER))
        return len(until) - len(before)
