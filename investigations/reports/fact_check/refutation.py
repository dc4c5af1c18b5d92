"""Refutation: a claim is contradicted only if it fails on every one of its plausible readings."""

from dataclasses import replace
from datetime import date

from graphml import humanize
from investigations.activity import Party
from investigations.reports.evidence_items import transaction_text
from investigations.reports.fact_check.claims import FILTERS, Claim
from investigations.reports.fact_check.evidence_index import Rows, family, type_noun
from investigations.reports.fact_check.figures import Figures
from investigations.reports.fact_check.lexicon import MEMBER_ROLES, ROLE
from investigations.reports.fact_check.patterns import MOVING, RANK, RANKS, SHARING, STATUS, STATUSES, THINGS, Pattern
from investigations.reports.fact_check.quantities import BOUNDS, Fit
from investigations.reports.fact_check.readings import Readings
from investigations.reports.fact_check.references import SIDES
from investigations.reports.fact_check.tokens import Finding, Tokens, of_kind

_PAYS_SOMEONE = Pattern(
    "[pay forward receive charge] (?:[from to by]? [party group] | on? date $ | $) | buy [from at] party"
)
_RANKS_A_PAYMENT = Pattern(f"""{RANK} (?:[idle inward outward] | {STATUS})* [payment money]
    | [the its s] {RANK} (?:$ | [comma be of for on date]) | [payments money activity] idle? [begin end]
    | (?<!amount) [first last] [pay make use receive link idle] [^amount]* date [^amount]* $""")
_RANKS_ANOTHER = Pattern(f"[of from to for as] the {RANK}")
_OF_SOME_SORT = Pattern("of the word payments")
_ONLY_THIS_PARTY = Pattern("only [from to by with]? party")


class Refutation:
    def __init__(self, readings: Readings) -> None:
        self.readings, self.claim, self.index, self.amount = readings, readings.claim, readings.index, readings.amount

    def run(self) -> None:
        """Raises a finding if the claim is wrong. Otherwise notes on it which transactions it may be about."""
        claim, readings, amount = self.claim, self.readings, self.amount
        self._check_codes()
        # What was so before the case, or might be, is no matter for its transactions.
        is_exact = amount and not amount.value.hedge and claim.one("party")
        past = [token for each in [*readings.before, claim] for token in each.find("past")]
        if past and not (is_exact and claim.one("date") and all(token.text == "history" for token in past)):
            return
        if not is_exact and (claim.one("modal") or readings.claims[0].one("modal")):
            return
        counts = [(each.number or each).value.value for each in [*claim.find("count"), *claim.numbered]]
        if claim.one("not") or 0 in counts:
            self._check_denial()
            return
        self._check_nouns()
        if not self._is_about_payments():
            self._check_members()
            return
        rows = claim.rows = readings.narrow()
        self._check_lists(rows)
        claim.is_part = Figures(readings).is_part(rows) or readings.is_partial
        if amount and not amount.listed and not claim.one("total payments"):
            own = rows & self.index.fitting(amount.value, Fit.LOOSE)
            if own and (claim.one("payment") or not self.index.total_fit(amount.value, rows)):
                rows = claim.rows = own
        earlier = [*readings.context.claims, *readings.before]
        if not claim.is_part and not any(each.is_part or (claim.refers and not each.rows) for each in earlier):
            self._check_whole()
            self._check_rank(rows)
            self._check_all()

    def _is_about_payments(self) -> bool:
        claim = self.claim
        if self.amount or claim.one("row") or (claim.one("count") and claim.one("payments")):
            return True
        if claim.one("event born outside lives alert") or (claim.one("review") and not claim.one("payment payments")):
            return False
        has_outcome = claim.one(*STATUSES) and claim.one("party") and not claim.one("word")
        is_counted = claim.numbered and claim.one("concern") and not claim.one("word party")
        acts = (claim.identifiers and claim.one(*SHARING)) or (claim.people and _PAYS_SOMEONE.search(claim.tokens))
        return any([claim.one(*THINGS, "count"), claim.refers, acts, has_outcome, is_counted])

    def _check_codes(self) -> None:
        """An unknown id is wrong, but a phone number or an e-mail address may just be someone's."""
        tokens = [token for each in self.readings.claims for token in each.tokens]
        for token in self.claim.find("code fault"):
            if token.kind == "fault":
                raise Finding(token, token.value)
            is_contact = token.value and not of_kind(tokens, *SHARING, *THINGS, "amount")
            if not is_contact and not of_kind(tokens, "event past lives") and not self.readings.is_recorded(token):
                raise Finding(token, "The evidence has no “{}”. If it is known from elsewhere, add it with its source.")

    def _check_nouns(self) -> None:
        index = self.index
        for mention in self.claim.find("party"):
            for item, noun in [(each, noun) for each in mention.items for noun in [*mention.nouns, *each.nouns]]:
                if all(self._is_miscalled(party, noun) for party in item.value):
                    party = min(item.value, key=hash)
                    role = f" as {index.members[party].role}" if party in index.members and noun in ROLE else ""
                    raise Finding(item, f"The evidence has {party}{role.removesuffix(' as ')}, and no such {noun}.")
            is_plain = self.claim.tokens == [mention] and not self.readings.narrowers
            if is_plain and "largest" in mention.marks and mention.role in SIDES:
                by_money, by_count = index.foremost(mention.role)
                by_size = index.parties_in(index.extreme(index.everything, "largest"), mention.role)
                if by_money and mention.value.isdisjoint(by_money | by_count | by_size):
                    raise Finding(mention, f"The largest {mention.role} is {min(by_money, key=hash)}.")

    def _is_miscalled(self, party: Party, noun: str) -> bool:
        index, role = self.index, ROLE.get(noun)
        if party in index.called(noun) or role in ("party", "identifier"):
            return False
        if role in MEMBER_ROLES:  # someone with no role may yet be a mule or a victim, but a subject is on the list
            member = index.members.get(party)
            return bool(member.role or role == "victim") if member else noun == "subject" and bool(index.sheet.subjects)
        if role:
            return party in index.transactors
        ours, theirs = family(noun), family(type_noun(party.type))
        is_someone = party in index.transactors and ours in ("holder", "business")
        return None not in (ours, theirs) and ours != theirs and not is_someone

    def _check_members(self) -> None:
        """A count of victims, subjects or mules, where the sentence tells of no payments."""
        claim = self.claim
        for group in claim.find("group") if not self.readings.is_partial else []:
            if group.number and group.value and ROLE.get(group.nouns[-1]) in MEMBER_ROLES:
                number, most = group.number.value, len(group.value)
                is_all = "the" in group.marks or (claim.one("there concern") and not claim.one("word"))
                if not number.fit(most) and (number.value > most or (is_all and not self.readings.context.claims)):
                    raise Finding(group, f"The evidence has {humanize.count(most, group.nouns[-1])}.")

    def _check_denial(self) -> None:
        """Such as "A never paid B" and "none of the transfers exceeded $200", if every word is known."""
        claim, index, amount = self.claim, self.index, self.amount
        denial = claim.one("not") or claim.one("count")
        unclear = claim.one("word name group he only all each total duration event then forward", *RANKS)
        if not denial or unclear or self.readings.is_partial or not self._is_about_payments() or claim.refers == "same":
            return
        of_some = claim.one("not") and (claim.one("count") or claim.topic or not claim.one("party"))
        of_an_amount = claim.one("amount") and not (amount and amount.value.hedge in BOUNDS)
        if of_some or of_an_amount or any(len(each.value) > len(each.items) for each in claim.find("party")):
            return
        denied = index.select(claim.find(*FILTERS))
        denied &= index.fitting(amount.value, Fit.YES) if amount else denied
        denied &= index.with_status["done"] if claim.one(*MOVING) and not claim.one(*STATUSES) else denied
        topic = index.select(of_kind(claim.tokens[: claim.verb_place], *FILTERS))
        readings = self.readings.of(topic, by_outcome=False) if self.readings.narrowers else [topic]
        if denied and all(each & denied for each in readings):
            raise Finding(denial, f"“{{}}” doesn't fit. {self.readings.summary(denied, ' like that')}", denied)

    def _check_lists(self, rows: Rows) -> None:
        """Each of a list has a transaction, and those who "used the same device" have one in common."""
        claim, index = self.claim, self.index
        for token in self.readings.required:
            is_spread = token.kind == "date" and len(self.readings.claims) > 1
            for item in token.listed if not token.vague and not is_spread else []:
                if not rows & index.matching(replace(item, role=token.role)):
                    raise self.readings.misfit(item, rows)
        people = [item.value for each in claim.people if each.kind == "party" for item in each.items]
        for used in claim.identifiers:
            is_common = claim.one("share") or "same" in used.marks
            if is_common and used.kind == "group" and used.value and "plural" not in used.marks and len(people) > 1:
                held = [index.parties_in(index.rows_of(each, index.side_of(used.value)), "any") for each in people]
                if not used.value.intersection(*held) and not claim.one("other amount"):
                    raise Finding(used, f"In the evidence they have no {used.nouns[-1]} in common.", rows)

    def _topic(self) -> tuple[Tokens, bool]:
        """The words that may say which transactions a definite phrase means, and whether it is the subject."""
        claim, (start, end) = self.claim, self.claim.topic or (0, 0)
        is_subject = end <= claim.verb_place
        words = claim.words_from(start, end, "comma", *(STATUSES if is_subject else ()))
        owner = [claim.subject] if claim.subject and (claim.one("its") or not claim.one(*RANKS)) else []
        return [*claim.fronted, *owner, *words], is_subject

    def _check_whole(self) -> None:
        """The eight of "two of the eight transactions"."""
        whole, (words, _) = self.claim.one("whole"), self._topic()
        if whole and not of_kind(words, "word name he its"):
            topic = self.index.select(each for each in self.readings.required if each in words)
            readings = [*self.readings.of(topic, in_parts=bool(self.claim.subject)), self.index.everything]
            if not any(whole.value.fit(len(each)) for each in readings):
                raise Finding(whole, f"“{{}}” doesn't fit. {self.readings.summary(topic, '')}", topic)

    def _check_rank(self, rows: Rows) -> None:
        claim, index, (words, is_subject) = self.claim, self.index, self._topic()
        rank = claim.one(*RANKS, "begin end")
        if not rank or claim.one("count") or not _RANKS_A_PAYMENT.search(claim.tokens):
            return
        of_a_party = claim.one("total group") or (claim.one("money") and not (is_subject or self.amount))
        if (of_a_party and not claim.one("payment")) or _RANKS_ANOTHER.search(claim.tokens):
            return  # "received the largest amount", "within an hour of the last payment"
        if rank not in words:  # "began" and "first paid" rank whatever the claim is about
            words = claim.find("party name he", *STATUSES)
        elif not is_subject and claim.one(*MOVING):  # "made its largest payment on ..." tells of the day
            words = [each for each in words if each.kind != "date" or each in claim.fronted]
        if of_kind(words, "name he") or self._is_unspecific(words) or _OF_SOME_SORT.search(words):
            return
        topic = index.select(each for each in self.readings.required if each in words)
        if topic and not any(index.extreme(each, rank.kind) & rows for each in self.readings.of(topic)):
            best = index.extreme(topic, rank.kind)
            raise Finding(rank, f"“{{}}” fits another. {transaction_text(index.entries[min(best)])}.", best)

    def _is_unspecific(self, words: Tokens) -> bool:
        """As "the purchases" and "its payments" are, with no party to say whose."""
        of_a_sort = of_kind(words, "its they") or Claim(words).is_of_a_sort
        return bool(of_a_sort and not of_kind(words, "party"))

    def _check_all(self) -> None:
        """Such as "all of the transfers were under $500", "only A paid B" and "the activity ran from ... to ..."."""
        claim, index, amount, required = self.claim, self.index, self.amount, self.readings.required
        choices = self._predicates()
        for said in choices:
            fitting = index.select(said)
            if amount:  # a bound says nothing of other currencies
                priced = index.split(fitting, lambda entry: [amount.value.is_in(entry.currency)]).get(True, frozenset())
                fitting -= (priced or fitting) - index.fitting(amount.value, Fit.LOOSE)
            topic = index.select(each for each in required if each not in said)
            readings = self.readings.of(topic, by_outcome=not of_kind(said, *STATUSES))
            # The period of the activity itself is no wider than it was.
            spans = [each.value for each in of_kind(said, "date") if not claim.one("all each")]
            for first, last in (index.days_of(each) for each in readings if each <= fitting):
                if all(span.last == last and span.first in (first, date.min) for span in spans if span.form == "range"):
                    return
        if choices:
            told = " that this leaves out" if topic - fitting else ""
            message = f"“{{}}” isn't so of them all. {self.readings.summary(topic - fitting or topic, told)}"
            raise Finding(next(iter(said), amount or claim.tokens[0]), message, topic - fitting or topic)

    def _predicates(self) -> list[Tokens]:
        """If the claim speaks of all of some transactions, the ways to read what it says of them beside an amount."""
        claim, amount, required, (words, is_subject) = self.claim, self.amount, self.readings.required, self._topic()
        count = claim.one("count")
        if claim.one(*RANKS, "begin end total average") or (count and not claim.one("all")):
            return []
        if found := _ONLY_THIS_PARTY.search(claim.tokens):
            return [[each] for each in claim.tokens[found.end() - 1 : found.end()] if each in required and not amount]
        is_described = of_kind(claim.tokens[slice(*claim.topic or (0, 0))], "word")
        if is_described or of_kind(words, "name he") or (self._is_unspecific(words) and not claim.refers):
            return []
        explicit = (claim.topic or claim.refers) and (claim.one("all each") or of_kind(words, "only"))
        implicit = claim.topic and is_subject and claim.one("activity payments") and not claim.one("these")
        if amount:
            is_bound = (amount.value.hedge in BOUNDS or amount.value.upper) and not amount.listed
            is_said = not is_subject or amount not in words[:-1]
            of_each = explicit or (implicit and claim.one("be") and claim.one("payments"))
            return [[]] if is_bound and is_said and of_each else []
        if (explicit and not of_kind(words, "word")) or (implicit and claim.one("occur")):
            if is_subject:
                return [[each for each in required if each not in words]]
            return [[each] for each in required if each is not claim.subject or not claim.one("its")]
        return []
