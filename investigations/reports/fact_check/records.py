"""The sheet's records beside its transactions: added facts, the filing form, reviews, notes and the look-back."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache, cached_property
from itertools import pairwise

from graphml import humanize
from investigations.reports.evidence import EarlierActivity, Side
from investigations.reports.evidence_items import earlier_id, earlier_reports
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.patterns import Pattern, Rule, rewrite
from investigations.reports.fact_check.phrases import joined
from investigations.reports.fact_check.quantities import BOUNDS, Fit
from investigations.reports.fact_check.tokeniser import tokenise
from investigations.reports.fact_check.tokens import Token, Tokens, of_kind
from investigations.reports.narrative_text import sentence_spans

_ADDRESS = "(?:of | lives) detail (?:comma detail)*"
_PARTICULARS = Pattern(f"party (?:[comma and]? (?:be? born on? date | {_ADDRESS}))+ comma?")
_FILER = Pattern("^ (?:filer files report | report files filer) $")
_REVIEW = Pattern("""^ (?:on date comma)?
    (?:[a the] review (?:of reference)? (?:on date)? review the activity to be fraud
    | monitoring alert reference (?:on date)?) $""")
_EARLIER = Pattern("""^ (?:on past comma)? party have (?:not [make pay receive use] idle* [payments party]
    | [make receive] count [payment payments] (?:comma [count of] amount)?) (?:on past)? (?:$ | comma compared)""")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Records:
    def __init__(self, names: NameTagger) -> None:
        self.names, self.index, self.sheet = names, names.index, names.index.sheet
        self.details = {each.entity: each.details for each in self.sheet.particulars if each.entity is not None}
        self._figures = cache(self._read)

    def quoted(self, sentence: str, previous: str) -> str | None:
        """The id of the added fact, or of the form's statement, that has this very sentence after the same one."""
        return self._sentences.get(("", _wording(sentence))) or self._sentences.get(
            (_wording(previous), _wording(sentence))
        )

    def mention(self, token: Token, *, in_notes: bool = True) -> bool:
        """Whether a record has this amount, day or identifier, so that a sentence may be telling of that."""
        if token.kind == "date":
            return any(item.value.first == item.value.last in self._days for item in token.items)
        if token.kind != "amount":
            found = re.compile(rf"(?<!\w){re.escape(token.text.strip('()'))}(?!\w)")
            return token.kind == "code" and any(found.search(text.lower()) for _, text in self._texts(in_notes))
        ours = [item.value for item in token.items if item.value.hedge not in BOUNDS]
        theirs = [each.value for each in of_kind(self._figures(in_notes), "amount")]
        alike = [(a, b) for a in ours for b in theirs if a.currencies & b.currencies or not b.currencies]
        return any(a.fit(b.value) is Fit.YES for a, b in alike)

    def verify(self, tokens: Tokens) -> Tokens:
        """Words that state a record become one token, which is verified or a fault. Other words stay as they are."""
        rules: list[Rule] = [(_PARTICULARS, self._particulars), (_REVIEW, self._review), (_EARLIER, self._earlier)]
        rules += [(_FILER, lambda each: _verified(each, ""))]
        return self._check_review_day(rewrite(tokens, rules))

    def _particulars(self, tokens: Tokens) -> Tokens:
        """Such as "A, born on 17 May 1980, of 12 Elm Street". An address begins with its street."""
        party, details = tokens[0], of_kind(tokens, "detail")
        if len(party.value) != 1 or any(each.vague for each in tokens):
            return tokens
        [entity] = [each.id for each in party.value]
        born = [date.fromisoformat(each) for each in self.details.get(entity, []) if _is_day(each)]
        for token in of_kind(tokens, "date"):
            if born and token.value.has_year and not token.value.first <= born[0] <= token.value.last:
                return [party, joined(token, [token], kind="fault", value=f"The form has {humanize.day(born[0])}.")]
            if not born or token.listed or not token.value.has_year:
                return tokens
        if any(entity not in each.value for each in details) or (details and not re.search("[a-z]", details[0].text)):
            return tokens
        return [joined(party, tokens, marks=party.marks | {"is"})]

    def _review(self, tokens: Tokens) -> Tokens:
        """That monitoring raised an alert, or that a review found fraud."""
        named, is_raised = [each.value for each in of_kind(tokens, "reference")], bool(of_kind(tokens, "monitoring"))
        concludes = not is_raised and of_kind(tokens, "review")[-1].text in ("found", "determined", "concluded")
        of_all = all(each.verdict in ("fraud", "legitimate") for each in self.sheet.reviews)  # all the activity
        for review in self.sheet.reviews:
            day = self._day(review.raised_at if is_raised else review.decided_at)
            holds = review.origin == "monitoring" if is_raised else review.verdict == "fraud" and concludes and of_all
            dated = all(t.value.first == t.value.last == day and not t.listed for t in of_kind(tokens, "date"))
            if holds and dated and named in ([], [("alert", review.alert)]):
                return _verified(tokens, f"R{review.alert}")
        if concludes and not is_raised and self.sheet.is_only_suspicious:
            return [joined(tokens[0], tokens, kind="fault", value="The review's verdict was suspicious, not fraud.")]
        return tokens

    def _check_review_day(self, tokens: Tokens) -> Tokens:
        """The review of an alert ended on the day of its verdict."""
        words, dates = {token.text for token in tokens}, of_kind(tokens, "date")
        ends = of_kind(tokens, "review") and words & {"found", "completed", "concluded", "determined", "decided"}
        of_alert = "alert" in " ".join(words) and not of_kind(tokens, "payment payments amount party past")
        days = sorted(filter(None, (self._day(review.decided_at) for review in self.sheet.reviews)))
        if ends and of_alert and days and [t.value.form for t in dates] == ["day"] and not self.mention(dates[0]):
            dates[0].kind, dates[0].value = "fault", f"The evidence has a verdict on {humanize.day(days[0])}."
        return tokens

    def _earlier(self, tokens: Tokens) -> Tokens:
        """What parties had done in the look-back, with "compared with a payment of ..." left as a claim on the case."""
        who, past, back = of_kind(tokens, "party")[0], of_kind(tokens, "past"), self.sheet.look_back
        verb = of_kind(tokens, "make pay receive use")[0]
        side: Side = "payee" if verb.kind == "receive" else "payer"
        if not back or len(past) != 1 or not past[0].value or not all(map(self._is_plain, of_kind(tokens, "party"))):
            return tokens
        known = {each.party: each for each in back.parties if each.side == side}
        found = [known.get(party.id) for party in who.value]
        holds = all(each and self._was_so(each, tokens[tokens.index(verb) :], len(found)) for each in found)
        if not holds or past[0].value.value != back.days * 86_400 or past[0].value.hedge:
            return tokens
        ends = tokens[-1].kind != "compared"
        verified = _verified(tokens, earlier_id(min(party.id for party in who.value), side))
        return verified if ends else [*verified, joined(tokens[-1], tokens[-1:], kind="but"), who, verb]

    def _was_so(self, earlier: EarlierActivity, tokens: Tokens, parties: int) -> bool:
        verb, counts, amounts = tokens[0].kind, of_kind(tokens, "count"), of_kind(tokens, "amount")
        if others := of_kind(tokens, "party"):  # had not paid B, or had not used a device
            is_used = all(each.is_identifier for each in others[0].items)
            fits = verb == ("use" if is_used else "pay")
            rows = self.index.rows_of(frozenset(p for p in self.index.parties if p.id == earlier.party), earlier.side)
            # The look-back tells only of those on a party's own reported transactions.
            told = others[0].value <= self.index.parties_in(rows, "any")
            return fits and told and not any(party.id in earlier.familiar for party in others[0].value)
        if not counts:
            return verb != "use" and earlier.payments == 0
        if parties > 1 or counts[0].value.fit(earlier.payments) is not Fit.YES:
            return False
        if not amounts:
            return True
        amount = amounts[0].value
        if earlier.largest is None or amounts[0].listed or amount.upper or not amount.is_in(earlier.currency):
            return False
        if len(counts) > 1:  # "none above $80"
            return not counts[1].value.value and amount.hedge == "over" and earlier.largest <= amount.value
        return earlier.payments == 1 and amount.fit(earlier.largest) is Fit.YES

    def _is_plain(self, mention: Token) -> bool:
        """Whether each name is one party's, who is rightly called."""
        called = (item.value <= self.index.called(noun) for item in mention.items for noun in item.nouns)
        return len(mention.value) == len(mention.items) and all(called)

    def _day(self, moment: datetime | None) -> date | None:
        return moment.astimezone(self.index.zone).date() if moment else None

    def _texts(self, with_notes: bool) -> Iterator[tuple[str, str]]:
        yield from ((f"F{fact.id}", f"{fact.text}\n{fact.source}") for fact in self.sheet.facts)
        for number, each in enumerate(self.sheet.particulars, 1):
            yield from ((f"D{number}", detail) for detail in each.details if each.entity is None)
        yield from earlier_reports(self.sheet).items()
        if with_notes:
            yield from ((f"N{note.id}", note.text) for note in self.sheet.notes)
            yield from ((f"R{review.alert}", review.reason) for review in self.sheet.reviews)

    @cached_property
    def _sentences(self) -> dict[tuple[str, str], str]:
        """Each after the one before it. A working note has no source, and so supports nothing."""
        sourced = [(f"F{fact.id}", fact.text) for fact in self.sheet.facts]
        sourced += [(id, text) for id, text in self._texts(False) if id[0] == "D" and text.endswith(".")]
        found = {("", _wording(text)): id for id, text in sourced}
        for id, text in sourced:
            found |= dict.fromkeys(pairwise(["", *(_wording(text[slice(*span)]) for span in sentence_spans(text))]), id)
        return found

    def _read(self, with_notes: bool) -> Tokens:
        text = "\n".join(text for _, text in self._texts(with_notes) if re.search(r"\d", text))
        return [token for sentence in tokenise(text, self.names) for token in sentence.tokens or ()]

    @cached_property
    def _days(self) -> set[date | None]:
        moments: list[datetime | None] = [each.at for each in self.sheet.notes]
        moments += [each.at for each in self.sheet.blocks]
        moments += [at for review in self.sheet.reviews for at in (review.decided_at, review.raised_at)]
        return {*map(self._day, moments), *(token.value.first for token in of_kind(self._figures(True), "date"))}


def _verified(tokens: Tokens, id: str) -> Tokens:
    return [joined(tokens[0], tokens, kind="verified", value=id, listed=[], vague=any(t.vague for t in tokens))]


def _is_day(text: str) -> bool:
    try:
        return bool(_ISO_DAY.fullmatch(text) and date.fromisoformat(text))
    except ValueError:
        return False


def _wording(sentence: str) -> str:
    return " ".join(sentence.casefold().split()).rstrip(". ")
