"""The check of a sentence about events without an amount, such as sign-ins.

The grammar knows only payments, so it would hold such a sentence against the wrong rows. Its ids, parties, days, counts
and amounts are looked up one by one instead. That can show it wrong, and never proves it.
"""

import re
from collections.abc import Iterator

from graphml import humanize
from investigations.activity import ActivityRow, Party
from investigations.reports.fact_check.evidence_index import family, type_noun
from investigations.reports.fact_check.lexicon import LEXICON
from investigations.reports.fact_check.quantities import Fit
from investigations.reports.fact_check.records import Records
from investigations.reports.fact_check.tokens import Finding, Token, Tokens, of_kind
from investigations.sources import count_rows

_SIGNING_IN = r"(?:sign|log)(?:ged|ed|ging|ing)?[ -]?(?:in|on)(?:to)?"


class EventCheck:
    def __init__(self, records: Records) -> None:
        self.records, self.index, self.events = records, records.index, records.sheet.all_events
        words = {word for event in self.events for word in (event.noun.removesuffix("event").strip(), event.kind)}
        # A kind such as "payment" is a word for transactions too.
        own = [re.escape(word) for word in sorted(words) if word and word.lower() not in LEXICON]
        self._nouns = re.compile(rf"(?i)\b(?:{'|'.join(['event', _SIGNING_IN, *own])})s?\b")
        self._own_parties = self.index.named_parties - self.index.parties
        self._own_types = {family(noun) or noun for noun in (type_noun(party.type) for party in self._own_parties)}

    def concerns(self, text: str, tokens: Tokens) -> bool:
        """Whether the sentence speaks of events, or of something that only they have."""
        if not self.events:
            return False
        if not self.index.entries or self._nouns.search(text) or of_kind(tokens, "logged"):
            return True
        named = {party for token in of_kind(tokens, "party") for party in token.value}
        if named & self._own_parties:
            return True
        is_about_others = any((family(each.value) or each.value) in self._own_types for each in of_kind(tokens, "noun"))
        return is_about_others and not named - self.index.transactors and not of_kind(tokens, "amount row")

    def matching(self, tokens: Tokens) -> list[ActivityRow]:
        """The events that it names, or else those of the people and identifiers that it names."""
        if named := [self.events[place] for token in of_kind(tokens, "logged") for place in token.value]:
            return named
        return self._with_parties(self.events, tokens)

    def faults(self, text: str, tokens: Tokens) -> Iterator[Finding]:
        for token in of_kind(tokens, "code fault"):
            if token.kind == "fault":
                yield Finding(token, token.value)
            elif not self.records.mention(token):
                yield Finding(token, "The evidence has no “{}”. If it is known from elsewhere, add it with its source.")
        if of_kind(tokens, "not past modal"):
            return
        yield from (Finding(each, "No transaction or total is “{}”.") for each in self._unknown_amounts(tokens))
        if not (self._nouns.search(text) or of_kind(tokens, "logged")):
            return
        events, parties = self.matching(tokens), of_kind(tokens, "party")
        payments = (
            self._with_parties(self.index.entries, tokens) if of_kind(tokens, "amount row payment payments") else []
        )
        if parties and not (self._with_parties(events, tokens) or payments):
            yield Finding(parties[-1], "No event in the evidence has “{}” as this sentence says.")
            return
        days = {row.time.date() for row in (*events, *payments)}
        for token in of_kind(tokens, "date"):
            is_known = any(token.value.first <= day <= token.value.last for day in days) or self.records.mention(token)
            if token.value.form != "relative" and not is_known:
                yield Finding(token, f"These events took place {humanize.period(min(days), max(days))}.")
        # A list may hold a name that passes for a word or a number, and so wasn't read as a party.
        most = self.events if of_kind(tokens, "and logged") else events
        for token in of_kind(tokens, "number"):
            counts_events = self._nouns.match(text, token.end + 1) and not token.value.hedge
            if counts_events and token.value.value > len(most):
                yield Finding(token, f"The evidence has {count_rows(most)}.")

    def _unknown_amounts(self, tokens: Tokens) -> Iterator[Token]:
        """A sum may be of any transactions, so it is passed if there are some."""
        index = self.index
        if index.entries and of_kind(tokens, "total payments"):
            return
        for token in of_kind(tokens, "amount"):
            groups = (index.everything, *index.parts(index.everything))
            is_known = index.fitting(token.value, Fit.LOOSE) or any(
                index.total_fit(token.value, each) for each in groups
            )
            if token.value.value and not (is_known or self.records.mention(token)):
                yield token

    @staticmethod
    def _with_parties(rows: list[ActivityRow], tokens: Tokens) -> list[ActivityRow]:
        """Those with one of the named parties of each type. A name that may mean several types joins them."""
        groups: list[set[Party]] = []
        for token in of_kind(tokens, "party"):
            types = {party.type for party in token.value}
            alike = [group for group in groups if any(party.type in types for party in group)]
            groups = [*(group for group in groups if group not in alike), set(token.value).union(*alike)]
        known = {party.type for row in rows for party in row.parties.values()}
        wanted = [group for group in groups if any(party.type in known for party in group)]
        return [row for row in rows if not any(group.isdisjoint(row.parties.values()) for group in wanted)]
