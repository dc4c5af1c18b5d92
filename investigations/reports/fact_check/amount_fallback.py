"""A second opinion that needs no parse: an amount points to its transactions, and the facts around it must be theirs.

Grammar can misread unusual wording. A sentence that fails as parsed but passes here is left to a person.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from investigations.reports.fact_check.claims import Claim
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows, in_role
from investigations.reports.fact_check.measures import count_parties, sums_of
from investigations.reports.fact_check.quantities import BOUNDS, Fit
from investigations.reports.fact_check.references import Discourse, resolve
from investigations.reports.fact_check.semantic_roles import OPPOSITE
from investigations.reports.fact_check.tokens import PARTIES, Tag, Token

MOST_AMOUNTS = 4
MOST_NAMED = 6
MOST_TRIES = 200
_PLACED = (Tag.PARTY, Tag.ROW, Tag.DATE, Tag.TIME, Tag.COUNT, Tag.GROUP, Tag.STATUS)
_UNTESTED = (Tag.DURATION, Tag.NUMBER, Tag.NAME)


class AmountFallback:
    def __init__(self, claims: Sequence[Claim], index: EvidenceIndex, earlier: Sequence[Rows]) -> None:
        self.claims, self.index, self.earlier = claims, index, earlier
        self.tokens = sorted((token for claim in claims for token in claim.tokens), key=lambda token: token.start)
        self.amounts = self._items(Tag.AMOUNT)
        self.names, self.dates = self._items(Tag.PARTY), self._items(Tag.DATE)
        self.named = {party for name in self.names for party in name.value}
        self.touched = index.rows_of(self.named, "any")
        self.wholes = (index.everything, *index.by_outcome.values())
        self.facts = [self._trusted(token) for token in self.tokens if token.tag in _PLACED]

    def rows(self) -> Rows:
        """The transactions that hold all of the sentence's facts together, if any do."""
        if not self._applies():
            return frozenset()
        meant = [[rows for rows in self._meant_by(amount) if self._is_fully_described(rows)] for amount in self.amounts]
        for picked in islice(product(*meant), MOST_TRIES):
            if len(set(picked)) == len(picked) and (self._in_runs(picked) or self._in_step(picked)):
                return frozenset().union(*picked)
        return frozenset()

    def _items(self, tag: Tag) -> list[Token]:
        return [item for token in self.tokens if token.tag is tag for item in token.items]

    def _trusted(self, token: Token) -> Token:
        """Without a role that was guessed, or that rests on a misread verb: "A drew down $5 to pay B" has no payer."""
        if token.tag is not Tag.PARTY or token.role not in OPPOSITE:
            return token
        others = {each.role for each in self.tokens if each.tag in PARTIES and each is not token} & {*OPPOSITE}
        misread = "subject" in token.marks and len(self.amounts) == 1 and others == {token.role}
        return replace(token, role="any") if misread or "guessed" in token.marks else token

    def _applies(self) -> bool:
        stands_in = any(t.tag is Tag.PRONOUN and not t.noun and t.role in OPPOSITE for t in self.tokens)
        ranks = {token.value for token in self.tokens if token.tag is Tag.EXTREME}
        return (
            0 < len(self.amounts) <= MOST_AMOUNTS
            and len(self.names) <= MOST_NAMED
            and not (stands_in and any(token.tag is Tag.PARTY and token.role == "any" for token in self.facts))
            and (not ranks or (ranks <= {"first", "last"} and len(self.amounts) > 1))
            and not any(each.value.upper or each.value.hedge in BOUNDS for each in self.amounts)
            and not any(token.tag in _UNTESTED and "form" not in token.marks for token in self.tokens)
            and not any(claim.has_cue("each", "average", "known") for claim in self.claims)
            and all(each.value.form in ("day", "range") for each in self.dates)
        )

    def _meant_by(self, amount: Token) -> Iterator[Rows]:
        index, stated = self.index, amount.value
        if not any(claim.has_cue("total") for claim in self.claims) or len(self.amounts) > 1:
            for row in sorted(self.touched):
                entry = index.entries[row]
                if stated.is_in(entry.currency) and not stated.hedge and stated.fit(entry.amount) is Fit.YES:
                    yield frozenset([row])
        sides = [[index.everything, *(index.rows_of(name.value, role) for name in self.names)] for role in OPPOSITE]
        for scope in {payers & payees for payers, payees in product(*sides)}:
            for rows in {scope & whole for whole in self.wholes}:
                totals = sums_of(rows, index).items()
                if any(stated.is_in(currency) and stated.fit(total) is Fit.YES for currency, total in totals):
                    yield rows

    def _is_fully_described(self, rows: Rows) -> bool:
        """Whatever the sentence gives of any transaction (a payer, a payee, a day), it gives of these."""
        index = self.index
        roles = {token.role for token in self.tokens if token.tag in PARTIES and token.tag is not Tag.GROUP}
        # A balance, or a sum that someone spoke of, is a transaction's only if both of its parties are there.
        if any(claim.has_cue("outside") or claim.verb.value == "event" for claim in self.claims):
            roles = {*OPPOSITE}
        sides = [{party for row in rows for party in in_role(index.entries[row], role)} for role in roles & {*OPPOSITE}]
        days = {day for each in self.dates for day in (each.value.first, each.value.last)}
        failed = any(token.means(Tag.STATUS, "attempted", "pending", "either") for token in self.tokens)
        return (
            all(side <= self.named for side in sides)
            and (not days or {index.days[min(rows)], index.days[max(rows)]} <= days)
            and (rows <= index.completed or failed)
            and (rows in self.wholes or bool(rows & self.touched))
            and not (self.claims[0].refers_back and self.earlier and not rows <= self.earlier[0])
        )

    def _in_runs(self, picked: Sequence[Rows]) -> bool:
        """Each fact goes with the amount before it or the one after, and no two of those ties cross."""
        reached = 0
        for token in self.facts:
            passed = sum(amount.start < token.start for amount in self.amounts)
            near = list(range(max(reached, passed - 1), min(passed + 1, len(picked))))
            near = [place for place in near if not self._parted(token, self.amounts[place])] or near
            found = next((place for place in near if self._fits(token, picked[place])), None)
            if found is None:
                return False
            reached = found
        return True

    def _in_step(self, picked: Sequence[Rows]) -> bool:
        """Of each sort of fact there is one for all amounts, or one for each in their order."""
        sorts: dict[tuple[Tag, str], list[Token]] = {}
        for token in self.facts:
            sorts.setdefault((token.tag, token.role), []).extend(replace(t, role=token.role) for t in token.items)
        return all(
            len(tokens) in (1, len(picked)) and all(map(self._fits, tokens * len(picked), picked))
            for tokens in sorts.values()
        )

    def _parted(self, one: Token, other: Token) -> bool:
        low, high = sorted([one.start, other.start])
        return any(low < token.start < high and token.means(Tag.SEPARATOR, ";", "but") for token in self.tokens)

    def _fits(self, token: Token, rows: Rows) -> bool:
        index = self.index
        if token.tag is Tag.STATUS:
            return rows <= index.with_status(token)
        if token.tag is Tag.COUNT:
            return token.value.fit(len(rows)) is Fit.YES
        if token.tag is Tag.GROUP:
            return not token.named and token.value.fit(count_parties(token, rows, index)) is Fit.YES
        if token.tag is Tag.DATE:
            days = {index.days[min(rows)], index.days[max(rows)]}
            return all({each.value.first, each.value.last} <= days for each in token.items)
        [selection] = resolve(token, index, Discourse())
        return rows <= selection.rows and all(rows & own for _, own in selection.each)
