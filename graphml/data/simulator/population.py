"""The people and shops of a simulation. Entities are plain numbers until the export names them."""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Records = NDArray[np.void]

NOBODY = -1
IDENTIFIERS = ("card", "device", "ip", "phone", "address")
PERSON = np.dtype([(name, np.int64) for name in ("account", *IDENTIFIERS)])
ROW = np.dtype(
    [
        *PERSON.descr,  # the payer
        ("shop", np.int64),  # a card payment has a shop, a transfer a recipient
        ("recipient", np.int64),
        ("day", np.float64),  # since the start; the export bends each day's fraction to waking hours
        ("size", np.float64),  # the amount, as a standard normal score within its category
        ("refunded", np.bool_),
        ("fraud", np.bool_),
        ("ring", np.int64),
    ]
)


class Population:
    """A simulation's customers, shops and random numbers, and the makers of its rows."""

    def __init__(self, seed: int, days: int, customers: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.days = days
        self.issued: Counter[str] = Counter()

        self.customers = self.new_people(customers)
        self.joined = np.where(self.chance(0.3, customers), self.rng.uniform(0, days, customers), 0.0)
        self._form_households()
        self._regulars: Records = self.customers[self.joined == 0]

        self.shops = self.new("shop", max(customers // 15, 12))
        popularity = np.cumsum(1 / (self.shops + 3.0))
        self._popularity = popularity / popularity[-1]
        self.carrier_ips = self.new("ip", max(customers // 200, 3))
        self.parcel_lockers = self.new("address", max(customers // 500, 2))

    def _form_households(self) -> None:
        """A household joins together and has one address and IP; some of its members share more."""
        count = len(self.customers)
        head = np.maximum.accumulate(np.where(self.chance(0.7, count), np.arange(count), 0))
        self.joined = self.joined[head]
        self.joined[head == 0] = 0  # even the smallest population has regulars
        for name, share in {"address": 1.0, "ip": 1.0, "device": 0.25, "card": 0.2, "phone": 0.1}.items():
            values = self.customers[name]
            self.customers[name] = np.where(self.chance(share, count), values[head], values)

    def chance(self, probability: float, count: int) -> NDArray[np.bool_]:
        return self.rng.random(count) < probability

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def new(self, kind: str, count: int) -> Ints:
        self.issued[kind] += count
        return np.arange(self.issued[kind] - count, self.issued[kind], dtype=np.int64)

    def new_people(self, count: int) -> Records:
        people = np.empty(count, PERSON)
        for name in ("account", *IDENTIFIERS):
            people[name] = self.new(name, count)
        return people

    def regulars(self, count: int) -> Records:
        """Customers who were there from the start, so they have a history."""
        return self._regulars.take(self.rng.integers(len(self._regulars), size=count))

    def any_shops(self, count: int) -> Ints:
        return self.shops[np.searchsorted(self._popularity, self.rng.random(count))]

    def take_turns(self, people: Records, count: int) -> Records:
        """Payers for `count` rows, in random order, each person about as often as the next."""
        return people.take(self.rng.permutation(count) % len(people))

    def share(self, records: Records, name: str, *, among: int, probability: float = 1.0) -> None:
        """Have some of these people or rows use one of a few new entities."""
        chosen = self.chance(probability, len(records))
        records[name][chosen] = self.rng.choice(self.new(name, among), chosen.sum())

    def renew(self, records: Records, name: str, probability: float = 1.0) -> None:
        """Give some of these people or rows an entity that nobody else uses."""
        chosen = self.chance(probability, len(records))
        records[name][chosen] = self.new(name, int(chosen.sum()))

    def payments(self, payers: Records, day: ArrayLike, shop: ArrayLike | None = None) -> Records:
        return self._rows(payers, day, self.any_shops(len(payers)) if shop is None else shop, NOBODY)

    def transfers(self, payers: Records, day: ArrayLike, recipient: ArrayLike) -> Records:
        return self._rows(payers, day, NOBODY, recipient)

    def _rows(self, payers: Records, day: ArrayLike, shop: ArrayLike, recipient: ArrayLike) -> Records:
        rows = np.zeros(len(payers), ROW)
        for name in ("account", *IDENTIFIERS):
            rows[name] = payers[name]
        rows["day"], rows["shop"], rows["recipient"] = day, shop, recipient
        rows["size"] = self.rng.standard_normal(len(rows))
        rows["refunded"] = self.chance(0.04, len(rows))
        return rows
