"""Proof: a claim is supported only if the evidence bears out each of its words, on its strictest reading."""

from dataclasses import replace
from functools import cached_property
from itertools import product

from investigations.reports.fact_check.claims import FILTERS, Claim, Context, at_end
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows
from investigations.reports.fact_check.grammar import TELLING, require_grammar, require_one_reading
from investigations.reports.fact_check.lexicon import ROLE
from investigations.reports.fact_check.patterns import MOVING, RANKS, STATUSES, THINGS, Pattern
from investigations.reports.fact_check.quantities import BOUNDS, CEILINGS, Fit
from investigations.reports.fact_check.tokens import Token, Tokens, at, of_kind, require

_ARRIVED = ("pay", "forward", "receive", "charge", "reach", "leave")  # verbs of money that was completed
_BESIDES = ("also", "in addition", "additionally")
_OF_PARTIES_ALONE = Pattern("(?:(?:[report filer] concern)? party (?:of the activity)? | there be group) comma? $")


def prove(claims: list[Claim], place: int, index: EvidenceIndex, context: Context) -> Rows:
    """The transactions of a sentence's claim, or a finding on the first part of it that isn't proved."""
    claim = claims[place]
    require_grammar(claim)
    if claim.one("verified"):
        return frozenset()
    for mention in claim.find("party group"):
        _identify(mention, index)
    if _OF_PARTIES_ALONE.match([token for token in claim.tokens if token.kind != "idle"]) and not claim.refers:
        return _prove_membership(claim, index)
    require_one_reading(claim)
    earlier = claims[:place]
    while claim.one("count") and claim.link.kind != "among" and at_end(earlier).refers and at_end(earlier).one("count"):
        earlier.pop()  # in "of these, six were completed and two were not", both count the same set
    before = at_end(earlier or (context.claims if len(context.claims) == 1 else []))
    fronted = [] if claim.one("date time then") else claims[0].fronted
    rows = Proof(claim, index, before, fronted, [*context.earlier, *context.claims, *earlier]).rows()
    # "A paid $5 and B paid $6 to C on Monday" may say that A paid C on Monday, and then that must hold too.
    neighbours = [*claims[max(0, place - 1) : place], *claims[place + 1 : place + 2]]
    if borrowed := [token for other in neighbours for token in _borrowed(claim, other)]:
        Proof(claim, index, before, [*fronted, *borrowed], [*context.earlier, *context.claims, *earlier]).rows()
    return rows


def _borrowed(claim: Claim, other: Claim) -> Tokens:
    if claim.refers or other.refers or not claim.one(*MOVING, *THINGS, "amount"):
        return []
    roles = {token.value: token.role for token in claim.people}
    same_way = all(roles.get(token.value, token.role) == token.role for token in other.people)
    people = [each for each in other.find("party") if each in other.people and each.role not in roles.values()]
    in_sequence = claim.one("then") or other.one("then")
    times = [each for each in other.find("date time") if not claim.one(each.kind) and not in_sequence]
    return [*(people if same_way else []), *times, *([] if claim.identifiers or not same_way else other.identifiers)]


def _identify(mention: Token, index: EvidenceIndex) -> None:
    """A name must be one party's, and what it is called must be so. A role that no analyst decided needs a hedge."""
    for item in mention.items:
        for noun in [*mention.nouns, *item.nouns]:
            # An account is not known to be a person, or a card to be a credit card.
            plain = {noun, noun.removesuffix(" number"), f"{noun} address", noun.removesuffix(" address")}
            require(noun in ROLE or plain & index.types or (noun == "account" and "is" not in mention.marks), item)
            require(item.value <= index.called(noun), item)
            if ROLE.get(noun) in ("mule", "organiser", "victim") and "is" in mention.marks:
                require("seem" in mention.marks or all(index.members[party].decided for party in item.value), item)
    if mention.kind == "party":
        is_unique = all(len(item.value) == 1 for item in mention.items) and len(mention.value) == len(mention.items)
        require(is_unique and "same" not in mention.marks, mention)
        if "largest" in mention.marks:
            require(mention.role in ("payer", "payee") and index.foremost(mention.role)[0] == mention.value, mention)
    elif "same" in mention.marks:
        require(mention.is_identifier and "plural" not in mention.marks, mention)
    elif mention.marks & {"the", "all"}:
        size = mention.number.value.value if mention.number else len(mention.value) if "plural" in mention.marks else 1
        require(len(mention.value) == size, mention)


def _prove_membership(claim: Claim, index: EvidenceIndex) -> Rows:
    """Such as "A is a victim", "the subjects are A and B" and "there are three mules"."""
    [mention] = claim.find("party group")
    if mention.kind == "group":
        require(mention.number and mention.number.value.fit(len(mention.value)) is Fit.YES, mention)
    else:
        called = index.parties.intersection(*map(index.called, mention.nouns))
        require("is" in mention.marks and ("only" not in mention.marks or called == mention.value), mention)
    return index.rows_of(mention.value, "any")


class Proof:
    """Of a claim about transactions. `before` is what it may refer to, and `extra` what its neighbours lend."""

    def __init__(self, claim: Claim, index: EvidenceIndex, before: Claim, extra: Tokens, told: list[Claim]) -> None:
        self.claim, self.index, self.before, self.extra, self.told = claim, index, before, extra, told
        self.amount, self.count, self.first = claim.one("amount"), claim.one("count"), claim.tokens[0]
        self.rank, self.done = claim.one(*RANKS, "begin end"), index.with_status["done"]

    def rows(self) -> Rows:
        claim, index = self.claim, self.index
        require(index.sheet.tells_outcomes or not claim.one(*STATUSES), claim.one(*STATUSES))
        rows = self._select([*claim.tokens, *self.extra])
        self._require_sides(rows)
        if self.count and not self.count.value.value:
            return self._require_none(rows, self.count)
        if claim.one(*_ARRIVED) and not claim.one(*STATUSES):
            rows &= self.done
        if self.rank:
            # "It was the largest" ranks it among all, and "the largest of these" among those.
            is_said = claim.refers and claim.tokens.index(self.rank) > claim.verb_place
            among = index.select(of_kind(self.restrictors, *FILTERS)) if is_said else self.topic
            require(not claim.refers or is_said == (len(self.universe) == 1), self.rank)
            rows &= index.extreme(among, self.rank.kind)
        require(rows, self.rank or claim.one(*FILTERS) or self.first)
        rows = self._with_amount(self.amount, rows) if self.amount else rows
        require(not self.is_universal or rows == self.topic, claim.one("all each", *THINGS) or self.first)
        if (verb := claim.one("concern")) and not verb.text.startswith(("involv", *TELLING)) and not claim.refers:
            require(rows == self.topic, verb)  # "this report covers ..." leaves nothing out
        for check in (self._require_outcome, self._require_counts, self._require_coverage, self._require_order):
            check(rows)
        return rows

    @cached_property
    def universe(self) -> Rows:
        """A reference back holds only to a claim that was itself proved."""
        bare = self.count if self.count and "bare" in self.count.marks else None
        pointer = self.claim.one("these this they it") or bare
        if not self.claim.refers:
            require(not pointer, pointer)
            return self.index.everything
        rows = self.before.proved or frozenset()
        of_payments = self.before.refers or self.before.one(*MOVING, *THINGS, "row")
        require(rows and of_payments and (len(rows) == 1 or self.claim.refers == "these"), pointer or self.first)
        return rows

    def _select(self, tokens: Tokens) -> Rows:
        """A group that is only counted, as in "involves two mules", leaves all transactions in."""
        counted = [each for each in self.claim.people if each.kind == "group" and each.number and each.role == "any"]
        return self.universe & self.index.select(each for each in of_kind(tokens, *FILTERS) if each not in counted)

    @cached_property
    def restrictors(self) -> Tokens:
        """The words that say which transactions a definite phrase means. In doubt they are fewer, which is stricter."""
        claim, (start, end) = self.claim, self.claim.topic or (0, 0)
        words = claim.tokens[start:end]
        if words and (end <= claim.verb_place or claim.beside(words[0], -1) == "be"):
            words = claim.words_from(start, end, "comma", "amount", *STATUSES)
        return [claim.subject, *words] if claim.subject and of_kind(words, "its") else words

    @cached_property
    def topic(self) -> Rows:
        rows = self._select(self.restrictors)
        if self.amount and self.amount in self.restrictors and not self.rank:
            rows &= self.index.fitting(self.amount.value, Fit.YES)
        return rows

    @property
    def is_universal(self) -> bool:
        """Whether it speaks of all the transactions that it names: "the transfers", "these", "each payment"."""
        claim = self.claim
        is_part = self.count and (not claim.topic or claim.tokens[claim.topic[0]] is self.count)
        is_sum = of_kind(self.restrictors, "total average")
        return bool(claim.topic or claim.refers) and not (is_part or is_sum or self.rank or claim.link.kind == "among")

    def _require_sides(self, rows: Rows) -> None:
        """An identifier is its user's, "A's payment" is one that A made, and "incoming" is to someone."""
        claim, index, subject = self.claim, self.index, self.claim.subject
        for token in claim.identifiers:
            uses = subject in claim.people and subject and subject.role != index.side_of(token.value)
            require(not uses, token)
            for party in claim.people if claim.one("link") else []:
                require(party.kind == "party" and party.value <= index.holders(token.value, rows), party)
        for owner in [each for each in claim.people if each.role == "any" and claim.beside(each, 1) == "s"]:
            either_way = any(each.text.startswith(("transactions", "activity")) for each in claim.tokens)
            require(either_way or owner.value.isdisjoint(index.parties_in(rows, "payee")), owner)
        for token in claim.find("inward outward"):
            roles = [each.role for each in claim.people if each is subject or each in self.restrictors]
            require(roles[:1] == ["payee" if token.kind == "inward" else "payer"], token)

    def _require_none(self, rows: Rows, count: Token) -> Rows:
        """Only of transactions in the report: the sheet can't prove that there were no others."""
        claim, amount = self.claim, self.amount
        if amount:
            require(amount.value.hedge in BOUNDS and not amount.listed and not claim.one("total average"), amount)
            require(all(map(amount.value.is_in, self.index.totals(rows))), amount)
            rows &= self.index.fitting(amount.value, Fit.YES)
        more = self.rank or claim.one("duration whole then group forward share further onward")
        require((claim.topic or claim.refers) and self.topic and not (rows or more or count.value.hedge), count)
        self._require_same_set(self.topic)
        return self.topic

    def _with_amount(self, amount: Token, rows: Rows) -> Rows:
        """The transactions that are left once the amount is read as a range, an average, a total or one's own."""
        claim, index, quantity = self.claim, self.index, amount.value
        items, currencies = [item.value for item in amount.items], len(index.totals(rows))
        own = [rows & index.fitting(item, Fit.YES) for item in items]
        if quantity.upper or claim.one("average range"):
            require(len(items) == currencies == 1 and not claim.one("total"), amount)
            if claim.one("average"):
                require(not quantity.upper and index.total_fit(quantity, rows, average=True) is Fit.YES, amount)
            else:
                require(own[0] == rows and index.spans(quantity, rows, Fit.YES), amount)
            return rows
        several = self.count.value.value > 1 if self.count else claim.one("payments") or claim.refers == "these"
        is_one = self.rank or (not several and (claim.one("payment row time") or claim.refers == "same"))
        is_total = len({item.currencies for item in items}) == len(items) == currencies
        is_total = is_total and all(index.total_fit(item, rows) is Fit.YES for item in items)
        bound, found = quantity.hedge in BOUNDS, frozenset().union(*own)
        describes = claim.beside(amount, -1) in ("of", "be") or claim.beside(amount, 1) == "payments"
        if claim.one("total") and not is_one:
            require(is_total and not claim.one("each"), amount)
        elif claim.one("each all"):
            require(found == rows and not amount.listed, amount)
        elif amount.listed and not (is_total and not is_one):
            require(all(len(each) >= own.count(each) for each in own) and len(found) >= len(items), amount)
            return found
        elif several and not is_one and (describes or bound or claim.one("whole")):
            require(found and (found == rows or self.count or not bound), amount)  # "payments of up to $5" are all so
            return found
        elif is_one or not is_total:  # one transaction's own, unless the words suggest a sum of several
            spread = [each for each in claim.find("party group date") if each.listed or "plural" in each.marks]
            period = claim.one("duration") or any(token.value.form != "day" for token in claim.find("date"))
            suggests_sum = several or period or quantity.hedge or claim.topic
            require(found and not spread and (is_one or not suggests_sum), amount)
            return found
        return rows

    def _require_same_set(self, rows: Rows) -> None:
        """After a sentence on some transactions, "the transfers" may be those, and the claim must hold of them too."""
        claim, earlier = self.claim, self.before.rows or frozenset()
        unspecific = claim.topic and not claim.refers and not of_kind(self.restrictors, *FILTERS, "activity")
        if unspecific and self.before.one("payments") and earlier != self.index.everything:
            of_none = self.count and not self.count.value.value
            of_each = claim.one("all each") and not claim.one("total count range") and not claim.numbered
            require(of_none or of_each or (self.rank and rows <= earlier), self.first)

    def _require_outcome(self, rows: Rows) -> None:
        """A declined payment must be called one, except in a count or a sum of whatever was tried."""
        claim = self.claim
        moves = claim.one("make go") or next((each for each in claim.tokens if each.text in ("funds", "money")), None)
        if rows & self.index.refunds:  # which go the other way, and are no payments
            require(not claim.one(*MOVING) and (len(rows) > 1 or not self.amount), self.amount or self.first)
        if not claim.one(*STATUSES) and not rows <= self.done:
            if moves:
                arrives = claim.one("go") and (claim.one("to") or not claim.one("from"))
                is_count = not self.amount and not arrives and (self.count or self.is_universal)
                require(len(rows) > 1 and rows & self.done and is_count, moves)
            else:
                require(len(rows) > 1 or self.rank or claim.one("use share link"), self.amount or self.first)
        self._require_same_set(rows)

    def _require_counts(self, rows: Rows) -> None:
        claim, index = self.claim, self.index
        for token in claim.find("count whole"):
            require(token.value.fit(len(rows if token.kind == "count" else self.topic)) is Fit.YES, token)
        require(len(rows) > 1 or self.count or self.rank or not claim.one("payments"), claim.one("payments"))
        for token in [each for each in claim.tokens if each.text == "both"]:
            require(2 in ([len(rows)] if claim.topic or claim.refers else [len(t.listed) for t in claim.people]), token)
        for mention in claim.find("party group"):
            present = index.parties_in(rows, mention.role) & mention.value
            if mention.kind == "party" and mention.number:  # "three accounts, A, B and C" are all that there are
                others = index.parties_in(self._select([t for t in claim.tokens if t is not mention]), mention.role)
                require(others.intersection(*map(index.called, mention.nouns)) == mention.value, mention)
            elif mention.number:
                require(mention.number.value.fit(len(present)) is Fit.YES, mention)
                everyone = index.parties_in(rows, "any") & index.transactors
                require(claim.beside(mention, -1) != "between" or present == everyone, mention)
            elif mention.kind == "group" and mention.marks & {"the", "all"} and "same" not in mention.marks:
                require(present == mention.value, mention)
            elif mention.kind == "group":
                require(len(present) > 1 if "plural" in mention.marks else len(present) == 1, mention)
        for used in [each for each in claim.identifiers if claim.one("share") or "same" in each.marks]:
            require(len(index.parties_in(rows, "any") & used.value) == 1 < len(index.holders(used.value, rows)), used)

    def _require_coverage(self, rows: Rows) -> None:
        """Each item of a list has a transaction, and a period ends on days of these or of the case."""
        claim, index = self.claim, self.index
        ends, whole = index.days_of(rows), index.days_of(index.everything)
        for token in claim.find("party date row time"):
            require(len({item.value for item in token.items}) == len(token.items), token)
            for item in token.items:
                require(rows & index.matching(replace(item, role=token.role)), item)
                if item.kind == "date" and item.value.form == "range":
                    other = ends if self.is_universal or claim.one("occur") else whole
                    require(item.value.first in (ends[0], other[0]) and item.value.last in (ends[1], other[1]), item)
        lists = [token for token in claim.tokens if token.listed]
        if not self.amount and not self.count:  # "A and B paid C and D" may mean that each paid each
            require(len(lists) < 3, self.first)
            for items in product(*([replace(item, role=token.role) for item in token.items] for token in lists)):
                require(rows & index.select(items), at(lists, 1))
        for token in claim.find("duration"):  # days are counted on the calendar, with both ends
            span, days = token.value, (ends[1] - ends[0]).days + 1
            exact = span.step == 86_400 and not span.hedge and days * span.step == span.value
            within = span.hedge in CEILINGS and index.seconds(rows) < span.value and (self.count or self.is_universal)
            require((exact or within) and len(rows) > 1 and not claim.one("forward then onward each"), token)

    def _require_order(self, rows: Rows) -> None:
        index, entries, earlier = self.index, self.index.entries, self.before.proved
        for token in self.claim.find("then"):
            require(earlier and entries[max(earlier)].time < entries[min(rows)].time, token)
        for token in self.claim.find("further"):
            require(self.told and self.told[-1].proved and rows.isdisjoint(self.told[-1].proved), token)
        for token in self.claim.tokens if self.amount or self.count else []:  # no payment is told as two
            paid = [each for each in self.told if each.proved and each.one(*MOVING)]
            if token.kind != "further" and token.text not in _BESIDES:
                paid = [each for each in paid if token is each.one(*MOVING) and self.claim.link.kind == "and"]
            require(all(rows.isdisjoint(each.proved or ()) for each in paid), token)
        for token in self.claim.find("forward onward"):  # of money that had come in
            for payer in index.parties_in(rows, "payer"):
                sent, got = rows & index.by_role["payer"][payer], index.rows_of(frozenset([payer]), "payee") & self.done
                came = sum(entries[row].base_amount for row in got if row < max(sent))
                enough = came >= sum(entries[row].base_amount for row in sent)
                require(got and min(got) < min(sent) and (enough or token.kind == "onward"), token)
