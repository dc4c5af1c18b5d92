"""Windows and facts of entities as docs/expressions.md words them, from the database's rows, one by one."""

from functools import cache
from math import nan

from graphml.clock import DAY, to_micros
from scoring.events.amendments import versions_of
from scoring.models import Fact, ImportSpan, Transaction

LINKS = ("payer", "payee", "card", "device")
PAYMENTS, LOGINS = "transactions", "logins"
NAMES = {PAYMENTS: {link: link for link in LINKS}, LOGINS: {"payer": "logins.who", "device": "logins.gadget"}}
HUB_WINDOW, HUB_TRANSACTIONS = 30 * DAY, 200
RING = "alert 1, decision 1"


class Reference:
    def __init__(self):
        times = dict(Transaction.objects.order_by("time", "seq").values_list("seq", "time"))
        self.times = {seq: to_micros(time) for seq, time in times.items()}
        self.sources = dict(Transaction.objects.values_list("seq", "source__name"))
        self.versions = versions_of(list(times))
        spans = ImportSpan.objects.values_list("first_seq", "last_seq")
        self.from_file = {seq for seq in times if any(first <= seq <= last for first, last in spans)}
        self.facts = list(Fact.objects.order_by("known_at", "seq"))
        self.earlier, self.read = cache(self.earlier), ()  # `read` has the sources of the fact that is asked for

    def row(self, seq, at=0):
        values = [each.values for each in self.versions[seq] if each.since <= max(at, seq)][-1]
        links = {link: values.get(f"entity:{NAMES[self.sources[seq]].get(link)}") for link in LINKS}
        note = values["feature:note"] and values["feature:note"].lower()
        plain = {"amount": values["base_amount"], "result": values["result"], "note": note}
        return {"seq": seq, "time": self.times[seq], "source": self.sources[seq], **links, **plain}

    def earlier(self, seq):
        """The rows that it saw, as they then were."""
        before = [other for other, time in self.times.items() if (time, other) < (self.times[seq], seq)]
        return [self.row(other, seq) for other in before if other < seq or other in self.from_file]

    def members(self, seq, within, by=lambda row: (), on=None, where=lambda row: True, source=None):
        own = self.row(seq) | {"result": "pending"}
        if None in by(own):
            return None
        rows = [row for row in [*self.earlier(seq), own] if own["time"] - row["time"] < within]
        rows = [row for row in rows if row["source"] == (source or own["source"])]
        return [row for row in rows if (on or by)(row) == by(own) and where(row)]

    def window(self, seq, summary, **arguments):
        members = self.members(seq, **arguments)
        return nan if members is None else summary(members)

    def fact(self, seq, function, link, sources=()):
        entity, self.read = self.row(seq)[link], sources or [self.sources[seq]]
        return nan if entity is None else getattr(self, function)(seq, entity)

    def age(self, seq, entity):
        times = [row["time"] for row in self._with(seq, entity)] + [self.times[seq]] * (self.sources[seq] in self.read)
        return (self.times[seq] - min(times, default=nan)) / DAY

    def idle(self, seq, entity):
        return (self.times[seq] - rows[-1]["time"]) / DAY if (rows := self._with(seq, entity)) else nan

    def known_fraud(self, seq, entity, is_ring=False):
        holding = {}
        for fact in self._known(seq, "label"):
            if fact.transaction_id in self.times and (not is_ring or fact.source.endswith(RING)):
                holding[fact.transaction_id] = fact.source == RING if is_ring else fact.bad
        frauds = [each for each, bad in holding.items() if bad and (self.times[each], each) < (self.times[seq], seq)]
        return sum(entity in map(self.row(each).get, LINKS) for each in frauds if self.sources[each] in self.read)

    def tied_to_fraud(self, seq, entity):
        labels = {fact.entity_id: fact.bad for fact in self._known(seq, "label")}
        ties = self._ties(seq, entity)
        return bool(labels.get(entity)) or any(self.known_fraud(seq, each) or labels.get(each) for each in ties)

    def tied_to_ring(self, seq, entity):
        return any(self.known_fraud(seq, each, is_ring=True) for each in self._ties(seq, entity))

    def cluster_size(self, seq, entity):
        if not self._can_tie(seq, entity):
            return nan
        rows = [*self._recent(seq, entity), self.row(seq)]
        shared = {row[link] for row in rows for link in ("card", "device")} & self._ties(seq, entity)
        return len({row["payer"] for row in rows + [r for each in shared for r in self._recent(seq, each)]} - {None})

    def _with(self, seq, entity):
        return [row for row in self.earlier(seq) if entity in map(row.get, LINKS) and row["source"] in self.read]

    def _recent(self, seq, entity):
        return [row for row in self._with(seq, entity) if self.times[seq] - row["time"] < HUB_WINDOW]

    def _can_tie(self, seq, entity):
        marks = {fact.entity_id: fact.bad for fact in self._stored(seq) if fact.name == "benign"}
        return len(self._recent(seq, entity)) <= HUB_TRANSACTIONS and marks.get(entity) is None

    def _ties(self, seq, entity):
        if not self._can_tie(seq, entity):
            return set()
        on_rows = {row[link] for row in [*self._recent(seq, entity), self.row(seq)] for link in LINKS}
        return {each for each in on_rows - {None} if self._can_tie(seq, each)}

    def _stored(self, seq):
        return [fact for fact in self.facts if fact.seq < seq or seq in self.from_file]

    def _known(self, seq, name):
        return [fact for fact in self._stored(seq) if fact.name == name and to_micros(fact.known_at) <= self.times[seq]]
