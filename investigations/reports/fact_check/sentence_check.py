"""The check of one sentence: each of its claims against the transactions, and then against the other evidence."""

from dataclasses import dataclass, field, replace
from datetime import date

from investigations.reports import evidence_items
from investigations.reports.fact_check.amount_fallback import AmountFallback
from investigations.reports.fact_check.claim_check import ARRIVING, ClaimVerifier, Verification, states_a_fact
from investigations.reports.fact_check.claims import Claim, Slots, is_party
from investigations.reports.fact_check.common_words import looks_like_a_word
from investigations.reports.fact_check.consistency import period_faults, unattached_facts
from investigations.reports.fact_check.coordination import expand_lists
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows
from investigations.reports.fact_check.measures import is_gap
from investigations.reports.fact_check.messages import ADD_IT, explain_failure
from investigations.reports.fact_check.outside_facts import OutsideFacts, facts_in
from investigations.reports.fact_check.references import Discourse
from investigations.reports.fact_check.semantic_roles import OPPOSITE, UNCLEAR
from investigations.reports.fact_check.tokens import MEASURES, NOTHING, Finding, Tag, Token, at, has_tag

MOST_CITED_ROWS = 5
_OF_THE_PAST = {"amount", "count", "row", "date"}
_ATTRIBUTING = ("note", "notes", "noted", "noting", "analyst", "wrote", "according to", "recorded")


@dataclass
class SentenceCheck:
    """One sentence's claims, and the findings, cited evidence and rows that `run` collects for them."""

    index: EvidenceIndex
    outside: OutsideFacts
    discourse: Discourse
    text: str  # the whole narrative
    claims: list[Claim]
    declined_next: bool = False  # the next sentence says that this didn't go through

    findings: list[Finding] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)
    verified: list[tuple[ClaimVerifier, Verification]] = field(default_factory=list)
    parse_findings: list[Finding] = field(default_factory=list)  # those that rest on how the sentence was parsed

    def run(self) -> None:
        tokens = [token for claim in self.claims for token in claim.tokens]
        parties = [token for token in tokens if token.tag is Tag.PARTY]
        self.discourse.mentions = [*self.discourse.mentions[-3:], parties]
        for token in facts_in(tokens):
            self._look_up(token, facts_in(parties))
        before = list(self.discourse.contexts)
        for place, claim in enumerate(self.claims):
            self._check(claim, self.claims[place + 1 :])
            found = [outcome.rows for _, outcome in reversed(self.verified)]
            wider = [outcome.wider for _, outcome in reversed(self.verified)]
            joined = [frozenset().union(*found), *wider] if found else []
            self.discourse.contexts = list(dict.fromkeys([*found, *joined, *before[:3]]))[:8]
        self.findings += period_faults(self.verified, self.index)
        self.findings += unattached_facts(self.verified, self.claims, self.index)
        self._reconsider(before)
        self.discourse.contradicted = any(not finding.doubt for finding in self.findings)

    def _reconsider(self, earlier: list[Rows]) -> None:
        wrong = [finding for finding in self.parse_findings if not finding.doubt]
        if wrong and (rows := AmountFallback(self.claims, self.index, earlier).rows()):
            message = "These facts belong together in the evidence, but the checker can't follow what is said of them."
            self.findings = [each for each in self.findings if each not in wrong]
            self.findings.append(Finding(wrong[0].token, message, doubt=True))
            self.rows, self.discourse.contexts = set(rows), [rows, *earlier[:3]]
            self.evidence += self._cite(rows)

    def _look_up(self, token: Token, parties: list[Token]) -> None:
        sheet = self.index.sheet
        if token.tag is Tag.PARTY:
            self.evidence += [evidence_items.party_id(party) for party in sorted(token.value, key=lambda each: each.id)]
        elif token.tag is Tag.DATE and token.value.fault:
            self.findings.append(Finding(token, token.value.fault))
        elif token.tag is Tag.REFERENCE:
            known = {("case", sheet.case): evidence_items.ALL}
            known |= {("alert", review.alert): f"R{review.alert}" for review in sheet.reviews}
            known |= {("ring", each.ring): f"P{each.ring}" for each in sheet.patterns}
            if token.value in known:
                self.evidence.append(known[token.value])
            elif not self.outside.naming(replace(token, value=token.text), []):
                self.findings.append(Finding(token, f"The evidence has no {token.text}."))
        elif token.tag is Tag.NAME:
            self._look_up_name(token, parties)

    def _look_up_name(self, name: Token, parties: list[Token]) -> None:
        with_amount = any(name in claim.tokens and "amount" in claim.stated for claim in self.claims)
        paying = name.role in OPPOSITE and with_amount
        if statement := self.outside.naming(name, parties):
            self.evidence.append(statement.id)
        elif "worded" in name.marks and all(map(looks_like_a_word, name.text.split())) and not paying:
            self.findings.append(Finding(name, "If this is a name, it isn't in the evidence.", doubt=True))
        else:
            noted = any(note.holds_name(name) for note in self.outside.notes)
            self._unsourced(name, noted, f"“{self.text[name.start : name.end]}” is not in the evidence. {ADD_IT}")

    def _unsourced(self, token: Token, noted: bool, otherwise: str) -> None:
        attributed = any(each.text in _ATTRIBUTING for claim in self.claims for each in claim.tokens)
        message = "Only an analyst's note says this. Add it to the evidence with its source." if noted else otherwise
        self.findings.append(Finding(token, message, doubt=noted and attributed))

    def _check(self, claim: Claim, later: list[Claim]) -> None:
        if any(token.text in ("will", "shall") for token in claim.tokens) and not claim.stated.keys() & _OF_THE_PAST:
            return
        numbers = [token for token in claim.tokens if token.tag is Tag.NUMBER]
        if not states_a_fact(claim) and not numbers and not ("status" in claim.stated and self._is_definite(claim)):
            return
        for token in numbers:
            if not self._stated_outside(claim, {}):
                self.findings.append(Finding(token, "The evidence doesn't count or measure this.", doubt=True))
        if any(token.tag is Tag.DATE and token.value.fault for token in facts_in(claim.slots.values())):
            return
        qualified = any("status" in each.stated and (each.part or not states_a_fact(each)) for each in later)
        contrasted = any(each.stated.get("status", NOTHING).value == "completed" for each in self.claims)
        verifier = ClaimVerifier(self.index, self.discourse, claim, qualified or self.declined_next, contrasted)
        for slots in expand_lists(claim) if claim.stated else []:
            if not self._check_event(claim, slots):
                self._check_transactions(verifier, slots)
        of_parties = any(map(is_party, claim.stated)) and not {"amount", "count"} & claim.stated.keys()
        for token in claim.tokens:
            if token.means(Tag.CUE, "vague") or (token.text == "only" and of_parties):
                self.findings.append(Finding(token, f"The checker can't work out “{token.text}”.", doubt=True))

    def _is_definite(self, claim: Claim) -> bool:
        is_of_all = claim.has_cue("all") or any(token.text == "every" for token in claim.tokens)
        return is_of_all or claim.refers_back or bool(claim.implied)

    def _check_event(self, claim: Claim, slots: Slots) -> bool:
        """Whether the claim is about something other than transactions, such as a review or a phone call."""
        stated = {key: token for key, token in slots.items() if key in claim.stated}
        figures = [token for token in stated.values() if token.tag in (Tag.DATE, Tag.AMOUNT, Tag.TIME)]
        of_money = claim.has(Tag.THING, "one", "many") or has_tag(stated.values(), *MEASURES)
        is_vague_verb = claim.verb.value in (None, "make", "begin")
        reviewing = claim.verb.value == "review" or (is_vague_verb and claim.has_cue("review"))
        if reviewing and (day := stated.get("date")) and day.value.form == "day":
            if cited := self._reviewed(claim, day.value.first, day.value.has_year):
                self.evidence += cited
                rest = {key: token for key, token in slots.items() if key != "date"}
                if has_tag(rest.values(), *MEASURES, Tag.PARTY):
                    self._check_transactions(ClaimVerifier(self.index, self.discourse, claim), rest)
                return True
            other = not of_money
        else:
            routed = claim.verb.value in ARRIVING and OPPOSITE.keys() <= stated.keys()
            other = claim.verb.value == "event" and not claim.has(Tag.THING, "one", "many")
            other = other or (claim.has_cue("outside") and not routed)
        if not other or not figures:
            return False
        if not self._stated_outside(claim, stated):
            noted = bool(self.outside.stating(claim, stated, self.outside.notes))
            self._unsourced(figures[0], noted, f"No transaction, review or added fact shows this. {ADD_IT}")
            self.parse_findings.append(self.findings[-1])
        return True

    def _reviewed(self, claim: Claim, day: date, has_year: bool) -> list[str]:
        alerts = {token.value[1] for token in claim.tokens if token.tag is Tag.REFERENCE and token.value[0] == "alert"}
        sheet = self.index.sheet
        times = [
            (f"R{r.alert}", r.decided_at) for r in sheet.reviews if r.decided_at and (not alerts or r.alert in alerts)
        ]
        times += [(f"N{note.id}", note.at) for note in sheet.notes if not alerts]
        days = [(id, time.astimezone(self.index.zone).date()) for id, time in times]
        return [
            id for id, each in days if (each.month, each.day) == (day.month, day.day) and (each == day or not has_year)
        ]

    def _stated_outside(self, claim: Claim, slots: Slots) -> bool:
        statement = self.outside.stating(claim, slots, self.outside.statements)
        self.evidence += [statement.id] if statement else []
        return statement is not None

    def _check_transactions(self, verifier: ClaimVerifier, slots: Slots) -> None:
        claim, outcome = verifier.claim, verifier.verify(slots)
        if not outcome.holds and (statement := self.outside.converting(slots)):
            self.evidence.append(statement.id)
            slots = {key: token for key, token in slots.items() if key != "amount"}
            if not slots:
                return
            outcome = verifier.verify(slots)
        focus = next((t for t in slots.values() if t.tag in MEASURES), None) or next(iter(slots.values()))
        if denial := _denial(claim):
            plain = outcome.holds and not outcome.doubt and claim.verb.value in ("pay", "receive") and len(slots) > 1
            message = "The evidence has what this denies." if plain else "The checker can't prove a denial."
            wordy = claim.has(Tag.WORD) and len(claim.tokens) > 9
            self.findings.append(Finding(denial, message, doubt=not plain or wordy))
        elif outcome.holds:
            self._accept(verifier, outcome, focus)
        elif not self._stated_outside(claim, slots):
            finding, rows = explain_failure(claim, outcome, self.index, self.discourse, self.text)
            self.rows |= rows
            name_flagged = any(each.token.tag is Tag.NAME and each.token in slots.values() for each in self.findings)
            if self.outside.stating(claim, slots, self.outside.notes):
                self._unsourced(finding.token, True, "")
            elif not name_flagged:
                self.findings.append(replace(finding, doubt=self._is_unsettled(verifier, slots, outcome)))
                self.parse_findings.append(self.findings[-1])

    def _is_unsettled(self, verifier: ClaimVerifier, slots: Slots, outcome: Verification) -> bool:
        """Whether the claim may well be true in a sense that the checker doesn't work out."""
        claim, fault = verifier.claim, outcome.fault or NOTHING
        anaphoric = claim.refers_back or any(t.tag is Tag.PRONOUN or t.is_date("relative") for t in slots.values())
        if self.discourse.contradicted and anaphoric:
            return True
        if fault.tag is Tag.DURATION:
            return is_gap(fault) and not self.discourse.contexts
        if fault.tag in (Tag.COUNT, Tag.GROUP) and "partial" in fault.marks:
            return bool(fault.value.value < len(outcome.rows)) and not self.discourse.contexts and "amount" not in slots
        if claim.has_cue("each") and has_tag(slots.values(), Tag.GROUP) and "count" in slots:
            return True
        loosely_linked = all(key.startswith("any") and token.tag is not Tag.GROUP for key, token in slots.items())
        return loosely_linked and not any("between" in token.marks for token in slots.values())

    def _accept(self, verifier: ClaimVerifier, outcome: Verification, focus: Token) -> None:
        claim, index, used = verifier.claim, self.index, outcome.used
        doubt, contexts = outcome.doubt, self.discourse.contexts
        if "amount" in used and any("unclear" in token.marks and token.role == "any" for token in used.values()):
            doubt = UNCLEAR
        is_bare = claim.verb is NOTHING and not has_tag(claim.tokens, Tag.THING, Tag.EXTREME)
        only_dates = is_bare and "date" in claim.stated and used.keys() <= {"date", "any"}
        if only_dates and not (claim.elaborates and contexts) and used["date"].value.form == "day":
            doubt = "There are transactions on this date, but the checker can't tell what is said of it."
        if "duration" in used and len(outcome.rows) == 1 and not any(contexts):
            doubt = "The checker can't tell what this length of time is counted from."
        follows = claim.has_cue("then") and contexts and contexts[0] and outcome.rows and claim.verb is not NOTHING
        if follows and index.entries[max(outcome.rows)].time < index.entries[min(contexts[0])].time:
            doubt = "In the evidence this comes before what was last told, not after it."
        if doubt:
            self.findings.append(Finding(focus, doubt, doubt=True))
        self.verified.append((verifier, outcome))
        self.rows |= outcome.rows
        self.evidence += self._cite(outcome.rows)
        if outcome.rows and ("date" in used or len(outcome.rows) == 1):
            self.discourse.days = list(dict.fromkeys([index.days[max(outcome.rows)], index.days[min(outcome.rows)]]))

    def _cite(self, rows: Rows) -> list[str]:
        index = self.index
        if len(rows) <= MOST_CITED_ROWS:
            return [evidence_items.row_id(entry) for entry in index.at(rows)]
        named = {some: evidence_items.outcome_id(outcome) for outcome, some in index.by_outcome.items()}
        return [(named | {index.everything: evidence_items.ALL}).get(rows, evidence_items.ALL)]


def _denial(claim: Claim) -> Token | None:
    for place, token in enumerate(claim.tokens):
        if token.means(Tag.CUE, "not") and not at(claim.tokens, place + 1).text.endswith("ing"):
            ahead = [at(claim.tokens, place + n) for n in (1, 2)]
            denies_verb = any(each.tag is Tag.VERB and each.value not in ("event", "review") for each in ahead)
            if denies_verb or has_tag(ahead, Tag.PARTY, Tag.AMOUNT, Tag.DATE):
                return token
    return None
