"""Readings: the sets of transactions that a claim may plausibly be about.

Each holds all that the claim surely says of parties, dates and outcomes. It may be narrowed by anything else in the
sentence, or in those before it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from graphml import humanize
from investigations.reports.fact_check.claims import Claim, Context
from investigations.reports.fact_check.evidence_index import Rows
from investigations.reports.fact_check.patterns import MOVING, SHARING, STATUSES, Pattern
from investigations.reports.fact_check.quantities import BOUNDS
from investigations.reports.fact_check.records import Records
from investigations.reports.fact_check.references import SIDES
from investigations.reports.fact_check.tokens import Finding, Token, Tokens

FAILURES = ("tried", "failed", "pending", "unfinished", "either")
MOST_NARROWERS, MOST_COMBINED, MOST_HOPS = 24, 8, 6
MOST_PARTED = 300  # transactions, of which each party's and each day's part is tried
MOST_SHOWN = 4  # amounts or names in a message
_MAY_BE_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}\.\d{3}(?![\d,.])")  # "1.200 EUR"
_OF_ANOTHER = Pattern("other of the amount")  # "most of the $500 that it received"


class Readings:
    def __init__(self, claims: list[Claim], place: int, records: Records, context: Context, fails_near: bool) -> None:
        self.claims, self.claim, self.before, self.context = claims, claims[place], claims[:place], context
        self.records, self.index, self.told = records, records.index, ""
        self.next_link = claims[place + 1].link if place + 1 < len(claims) else Claim([]).link
        self.count, amount = self.claim.one("count"), self.claim.one("amount")
        self.amount = amount if amount and not self._is_outside(amount) else None
        # "A sent $5, but it was declined" doesn't say that the money arrived.
        remarks = [each for each in claims if each is not self.claim and not each.one("amount")]
        attempts = any(token.text.startswith("attempt") for token in self.claim.find("payment payments"))
        self.may_have_failed = fails_near or attempts or any(each.one(*FAILURES, "not") for each in remarks)
        self.may_have_succeeded = any(each.one("done") for each in remarks)

    def _is_outside(self, amount: Token) -> bool:
        """A balance, say, an amount from a note, or a sum or difference of the sentence's other amounts."""
        if amount.value.hedge in BOUNDS and self.claim.one("all each"):
            return False
        if _MAY_BE_THOUSANDS.search(amount.text):
            return True
        amounts = [token for each in self.claims for token in each.find("amount") if token is not amount]
        others = [item.value.value for token in amounts for item in token.items][:MOST_COMBINED]
        derived = [a + sign * b for a, b in combinations(others, 2) for sign in (1, -1)]
        derived += [sum(others)] if len(others) > 2 else []
        is_derived = not amount.value.hedge and any(map(amount.value.fit, derived))
        is_difference = any(t.start == amount.end + 1 and t.text in ("more", "less") for t in self.claim.tokens)
        return bool(self.claim.one("outside")) or is_derived or is_difference or self.is_recorded(amount)

    def is_recorded(self, token: Token) -> bool:
        """A working note explains where a figure is from, but can't stand in for a payment."""
        return self.records.mention(token, in_notes=not self.claim.one(*MOVING))

    @cached_property
    def required(self) -> Tokens:
        """The ids, parties, dates and outcome that any reading must hold."""
        claim = self.claim
        if _OF_ANOTHER.search(claim.tokens) or (claim.cut and not claim.link.kind and self.before):
            return []
        found = [*claim.find("row"), *(each for each in claim.find("party group") if self._is_sure(each))]
        if any(t.text in ("through", "via") and claim.beside(t, 1) in ("number", "group") for t in claim.tokens):
            found = [each for each in found if each not in claim.people]  # "sent $500 to C through two mules"
        for role in (*SIDES, "any") if claim.one(*SHARING) else SIDES:  # "A shared a device with B" is a list
            twins = [each for each in found if each in claim.people and each.role == role]
            if len(twins) > 1:
                items = [item for each in twins for item in each.items] if claim.one(*SHARING) else []
                both = replace(twins[0], value=frozenset().union(*(each.value for each in twins)), listed=items)
                found = [*(each for each in found if each not in twins), both]
        of_a_flow = claim.one("money activity") and not claim.one("amount payment payments")
        if of_a_flow and (claim.one("word") or not claim.subject):
            found = [each for each in found if each.role != "payer" or not self._reaches(each, found)]
        return [*found, *self._times(bool(found)), *self._outcome()]

    def _times(self, names_someone: bool) -> Tokens:
        """Beside unknown words, a date may be that of something done about the transactions."""
        claim = self.claim
        acts = self.amount or claim.one("occur begin end") or (names_someone and claim.one(*MOVING, *SHARING, "amount"))
        if claim.one("event review alert born") or (claim.one("word") and not acts):
            return []
        is_plain = not claim.one("word") and claim.one("amount") is self.amount
        return [each for each in claim.find("date time") if is_plain or not self.records.mention(each)]

    def _is_sure(self, mention: Token) -> bool:
        claim = self.claim
        if mention.kind == "group":
            is_known = mention.nouns == ("victim",) or (mention.nouns == ("subject",) and len(mention.value) == 1)
            return is_known and bool(mention.value) and mention.role in SIDES and not mention.vague
        owns_something = claim.beside(mention, 1) == "s" and claim.beside(mention, 2) in ("word", "group")
        if claim.beside(mention, -1) in ("of", "as", "for") or owns_something:
            return False
        is_alone = sum(each.kind == "party" for each in claim.people) == 1
        return any([mention.role in SIDES, mention.is_identifier, is_alone, claim.one("amount payment", *SHARING)])

    def _reaches(self, payer: Token, filters: Tokens) -> bool:
        """Money that "moved from A to C" may have gone through B."""
        reached, payees = payer.value, [each.value for each in filters if each.role == "payee"]
        for _ in range(MOST_HOPS):
            reached |= self.index.parties_in(self.index.rows_of(reached, "payer"), "payee")
        return bool(payees) and all(each & reached for each in payees)

    def _outcome(self) -> Tokens:
        claim = self.claim
        statuses = [each for each in claim.find(*STATUSES) if claim.beside(each, -1) != "other"]  # "except declined"
        several, is_mixed = claim.one("count payments total each all"), len({t.kind == "done" for t in statuses}) > 1
        if not self.index.sheet.tells_outcomes or claim.one("either modal") or is_mixed:
            return []
        if statuses and statuses[-1].kind == "tried":  # six attempted payments may be all that were made
            return [] if several or not self.amount or self.may_have_succeeded else statuses[-1:]
        if statuses:
            return [] if statuses[-1].vague and claim.one("word") and not (self.amount or self.count) else statuses[-1:]
        verb = claim.one("pay forward receive")
        if not verb or not self.amount or self.may_have_failed or claim.beside(verb, -1) == "to":
            return []
        return [replace(verb, kind="done")] if verb.kind == "receive" or verb.text == "paid" or not several else []

    def narrow(self) -> Rows:
        """The transactions that hold all that is required, or a finding on the first token that leaves none."""
        rows, earlier = self.index.everything, self.before or self.context.claims
        if self.claim.refers == "same" and earlier and all(each.rows for each in earlier):
            rows, self.told = frozenset().union(*(each.rows or () for each in earlier)), " like the one before"
        for token in self.required:
            if not (narrowed := rows & self.index.matching(token)):
                words = f"{self.told} {_in_words(token)}"
                raise Finding(token, f"The evidence has no transaction{words}. {self.summary(rows)}", rows)
            rows, self.told = narrowed, f"{self.told} {_in_words(token)}"
        return rows

    @cached_property
    def narrowers(self) -> list[Rows]:
        """What else the claim may be limited to: what was told of just before, and anything named near it."""
        index, earlier = self.index, [*self.context.earlier, *self.context.claims, *self.before]
        found = [frozenset[int]().union(*(each.rows or () for each in self.before or self.context.claims))]
        found += [index.everything - index.refunds]
        found += [each.rows for each in reversed(earlier) if each.rows]
        for token in (t for each in [*self.claims, *reversed(earlier)] for t in each.find("party group date")):
            if "pronoun" in token.marks:
                parties = sorted(token.value, key=hash)[:MOST_SHOWN]
                found += [index.rows_of(frozenset([party]), token.role) for party in parties]
            elif token not in self.required:
                found += [index.matching(replace(token, role=role)) for role in dict.fromkeys([token.role, *SIDES])]
        return [rows for rows in dict.fromkeys(found) if rows and rows != index.everything][:MOST_NARROWERS]

    def of(self, rows: Rows, *, by_outcome: bool = True, in_parts: bool = False) -> Iterator[Rows]:
        """These transactions, and each narrower set of them that may be meant."""
        index, claim = self.index, self.claim
        undirected = [each.value for each in claim.people if each.role == "any" and rows <= index.matching(each)]
        cuts = [index.rows_of(parties, side) for parties in undirected for side in SIDES] + self.narrowers
        cuts = list(dict.fromkeys(rows & each for each in cuts))
        pairs = (a & b for a, b in combinations(cuts[:MOST_COMBINED], 2))
        tells_failures = self.may_have_failed or any(each.one(*FAILURES) for each in self.claims)
        outcomes = ["done"] * (not claim.one("tried")) + ["failed", "unfinished"] * tells_failures
        seen = {frozenset[int]()}
        for scope in [rows, *cuts, *pairs, *(index.parts(rows) if in_parts and len(rows) <= MOST_PARTED else ())]:
            for each in [scope, *(scope & index.with_status[outcome] for outcome in outcomes if by_outcome)]:
                if each not in seen:
                    seen.add(each)
                    yield each

    @property
    def is_partial(self) -> bool:
        """Whether its words say that it tells of some part, which the checker can't pick out."""
        claim = self.claim
        restricted = self.next_link.kind in ("which", "when") or (claim.one("duration") and not claim.topic)
        marked = any(each.marks & {"other", "further", "past"} for each in claim.find("party group"))
        excepts = any(each.one("other") and each.verb_place == len(each.tokens) for each in self.before)
        is_example = self.count and self.count.text == "one" and not claim.one("only") and not claim.subject
        is_member = claim.link.kind == "among" and (claim.link.text != "of which" or not self.count)
        return any(
            [claim.cut, claim.one("other further fraud name"), restricted, marked, excepts, is_example, is_member]
        )

    def summary(self, rows: Rows, told: str | None = None) -> str:
        if not rows:
            return ""
        shown = self.index.at(rows) if 1 < len(rows) <= MOST_SHOWN else []
        amounts = f" ({humanize.listed(entry.money for entry in shown)})" if shown else ""
        counted = f"{humanize.count(len(rows), 'transaction')}{self.told if told is None else told}"
        return f"The evidence has {counted}, {self.index.in_words(rows)}{amounts}."

    def misfit(self, token: Token, rows: Rows, more: str = "") -> Finding:
        return Finding(token, f"“{{}}” doesn't fit. {self.summary(rows)} {more}", rows)


def _in_words(token: Token) -> str:
    if token.kind in STATUSES:
        return {"done": "completed", "pending": "pending"}.get(token.kind, "not completed")
    if token.kind in ("party", "group"):
        names = sorted(party.name for party in token.value)
        link = {"payer": "from", "payee": "to"}.get(token.role, "with")
        return f"{link} {' or '.join(names[:MOST_SHOWN])}{' or others' * (len(names) > MOST_SHOWN)}"
    if token.kind == "date" and not token.listed and token.value.form != "open" and token.value.first.year > 1:
        return humanize.period(token.value.first, token.value.last)
    return {"row": "with that id", "time": "at that time"}.get(token.kind, "on those days")
