"""Figures: whether a claim's amount, counts and duration fit any one of its readings together."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from graphml import humanize
from investigations.reports.fact_check.evidence_index import Rows
from investigations.reports.fact_check.lexicon import MEMBER_ROLES, ROLE
from investigations.reports.fact_check.patterns import MOVING, RANKS, SHARING, STATUSES
from investigations.reports.fact_check.quantities import BOUNDS, CEILINGS, Fit, Quantity
from investigations.reports.fact_check.readings import MOST_PARTED, Readings
from investigations.reports.fact_check.references import SIDES
from investigations.reports.fact_check.tokens import Token

MOST_SUMMED = 12  # transactions, of which every part's total is tried


class Figures:
    def __init__(self, readings: Readings) -> None:
        self.readings, self.claim, self.index = readings, readings.claim, readings.index
        self.amount, self.count = readings.amount, readings.count
        groups = [each for each in self.claim.numbered if "each" not in each.marks]  # "each of the three sent $5"
        self.counts = [*self.claim.find("count"), *groups, *self.claim.find("duration")]

    def is_part(self, rows: Rows) -> bool:
        """Whether the figures fit only some unknown part. If they fit nothing, a finding on the one that fits least."""
        claim, index, amount = self.claim, self.index, self.amount
        if not amount and not self.counts:
            return False
        if len(rows) > MOST_PARTED and claim.one("name he they its"):
            return True  # one of too many to try
        readings = list(self.readings.of(rows, in_parts=self._may_mean_one_party()))
        if claim.one("word") and not claim.one("payment"):  # "the ring around A moved"
            directed = [each for each in self.readings.required if each.role != "any" or each.is_identifier]
            readings += self.readings.of(index.select(directed))
        if amount and amount.listed:
            if self.readings.is_partial or claim.numbered or (self.count and self.count.value.value < len(rows)):
                return True
            for item in amount.items:
                is_total = any(index.total_fit(item.value, each) for each in readings)
                if not is_total and not rows & index.fitting(item.value, Fit.LOOSE):
                    raise self.readings.misfit(item, rows)
            return False
        priced = [each for reading in readings for each in self._priced(reading)]
        if fitting := next((each for each in priced if all(self._fits(token, each) for token in self.counts)), None):
            is_total = bool(self.count and amount and amount.value.hedge not in BOUNDS)
            return is_total and fitting not in (rows, rows & index.with_status["done"])
        if self._may_be_a_part(rows):
            return True
        misfits = [token for token in self.counts if not self._fits(token, priced[0])] if priced else []
        wrong = misfits[0] if misfits else amount or self.counts[0]
        found = len(index.parties_in(rows, wrong.role) & wrong.value) if wrong.kind == "group" else 0
        more = f"They involve {humanize.count(found, wrong.nouns[-1])}." if found else ""
        raise self.readings.misfit(wrong, rows, more)

    def _may_mean_one_party(self) -> bool:
        """Or one day or device, as "each victim sent", "one account received" and an unknown name may."""
        claim = self.claim
        groups = [each for each in claim.find("group") if each not in self.readings.required or len(each.value) > 1]
        unnamed = claim.one("name he they its each") or any(t.marks & {"plural", "each"} != {"plural"} for t in groups)
        in_turn = any(t.listed for t in claim.tokens) and (claim.one("all") or (self.amount and self.amount.listed))
        anyones = claim.one("word") or (self.amount and not self.amount.value.hedge and not claim.one("party activity"))
        return any([unnamed, in_turn, self.readings.is_partial, anyones and not self.counts])

    def _priced(self, rows: Rows) -> Iterator[Rows]:
        """The sets that the amount may describe: all of these, as a total, average or range, or those that have it."""
        claim, index = self.claim, self.index
        if not self.amount:
            yield rows
            return
        amount: Quantity = self.amount.value
        own = rows & index.fitting(amount, Fit.LOOSE)
        if amount.upper and (claim.one("range") or "from" in self.amount.marks):
            is_round = own == rows and not amount.upper.value % 10
            yield from [rows] if is_round or index.spans(amount, rows, Fit.LOOSE) else []
        elif amount.upper:
            in_all = any(amount.value <= abs(total) <= amount.upper.value for total in index.totals(rows).values())
            yield from filter(None, [own, rows if in_all else None])
        else:
            is_one = (claim.one("payment") or claim.refers == "same") and not (self.count or claim.one("each average"))
            may_be_sum = not is_one or claim.one("total word")
            if may_be_sum and index.total_fit(amount, rows, average=bool(claim.one("average"))):
                yield rows
            of_payments = claim.refers or claim.one("payment payments each all count money")
            is_sum = (claim.one("total average") and not is_one) or (amount.hedge in CEILINGS and not of_payments)
            if own and not is_sum:
                yield from [own] if amount.hedge in BOUNDS else [own, frozenset([min(own)])]

    def _fits(self, token: Token, rows: Rows) -> bool:
        index, claim = self.index, self.claim
        if token.kind == "duration":
            return self._lasts(token.value, rows)
        if token.kind == "count" and ("bare" not in token.marks or claim.one(*STATUSES)):
            return bool(token.value.fit(len(rows)))
        number: Quantity = (token.number or token).value
        if token.is_identifier and (number.value == 1 or not token.value):
            return True  # "a single device" may be the one that they share, and others aren't in the evidence
        called = token.value if token.kind == "group" and token.value else index.transactors
        named = frozenset().union(*(each.value for each in claim.find("party")))
        is_member = token.nouns and ROLE.get(token.nouns[-1]) in MEMBER_ROLES
        alike = index.shared & called if token.is_identifier else called if is_member else index.transactors
        sets = [index.parties_in(rows, role) for role in ([token.role] if token.role in SIDES else ["any", *SIDES])]
        sizes = [len(each) for found in sets for each in (found & called, (found & called) - named, found & alike)]
        if token.kind != "group" or "the" in token.marks:
            sizes.append(len(rows if token.kind == "count" else token.value))
        return any(map(number.fit, sizes))

    def _lasts(self, span: Quantity, rows: Rows) -> bool:
        """Days may be counted with both ends or neither. A time since something else is for a person."""
        if len(rows) == 1 or self.claim.one("then forward other each") or self.readings.next_link.vague:
            return True
        if self.claim.one("word") and not self.claim.one("activity"):
            return True
        seconds, slack = self.index.seconds(rows), max(span.step * Decimal("1.5"), span.value / 5)
        if span.hedge in CEILINGS:
            return seconds <= span.value + (span.step if span.hedge == "at most" else 0)
        at_most = seconds < span.value and not self.claim.one("occur") and not span.hedge
        return seconds >= span.value - slack if span.hedge in BOUNDS else at_most or abs(seconds - span.value) <= slack

    def _may_be_a_part(self, rows: Rows) -> bool:
        """Whether every figure is small enough for some part of the transactions, and the words allow for a part."""
        claim, index, partial = self.claim, self.index, self.readings.is_partial
        counts = [(self.count.value, len(rows))] if self.count else []
        for group in claim.find("group"):
            present = index.parties_in(rows, group.role) & (group.value or index.parties)
            counts += [(group.number.value, len(present))] if group.number else []
        if any(said.value > most and said.hedge not in CEILINGS and not said.fit(most) for said, most in counts):
            return False
        if self.count and self.count.value.value == len(rows) and not self.count.value.hedge:
            return False  # it tells of them all
        partial = partial or (bool(counts) and self._is_qualified())
        if not self.amount:
            return bool(counts) and partial
        amount: Quantity = self.amount.value
        if amount.upper or amount.hedge in BOUNDS or claim.one("average"):
            return partial
        if partial and rows & index.fitting(amount, Fit.LOOSE):
            return True
        is_of_all = index.total_fit(amount, rows) and not amount.hedge and len(index.totals(rows)) == 1
        if is_of_all or (claim.one("payment") and not counts):
            return partial and not self.count and not claim.one("payment")
        fewer = any(number.value < most for number, most in counts)
        if len(rows) > MOST_SUMMED and not (partial or fewer):
            return False
        amounts = [entry.amount for entry in index.at(rows) if amount.is_in(entry.currency)]
        if len(amounts) > MOST_SUMMED:
            return abs(amount.value) < sum(map(abs, amounts))
        sizes = [size for size in range(1, len(amounts) + 1) if not self.count or self.count.value.fit(size)]
        totals = (sum(part) for size in sizes for part in combinations(amounts, size))
        return bool(partial or fewer or (claim.one("word") and not amount.hedge)) and any(map(amount.fit, totals))

    def _is_qualified(self) -> bool:
        """Whether an unknown word may say which of them are counted, as in "three transfers at odd hours"."""
        claim, first = self.claim, [*self.counts, *self.claim.numbered][0]
        if claim.one("only") and claim.beside(first, -1) == "only":
            return False
        unknown = claim.find("word name review event alert outside")
        has_verb = claim.one(*MOVING, *SHARING, *STATUSES, "occur concern there total")
        undirected = claim.is_of_a_sort and not claim.one("party")
        follows = [each for each in unknown if each.start > first.start] or "word" in first.marks
        return any([follows, undirected, claim.one(*RANKS), unknown and not has_verb])
