"""The fact checker's entry point, which runs the pipeline on a narrative sentence by sentence."""

from dataclasses import dataclass, field

from investigations.activity import ActivityRow
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import ALL, MOST_LISTED, party_id, row_id
from investigations.reports.fact_check.claims import Context
from investigations.reports.fact_check.events import EventCheck
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.omissions import find_omissions
from investigations.reports.fact_check.phrases import join_phrases
from investigations.reports.fact_check.proof import prove
from investigations.reports.fact_check.readings import FAILURES, Readings
from investigations.reports.fact_check.records import Records
from investigations.reports.fact_check.references import read_claims
from investigations.reports.fact_check.refutation import Refutation
from investigations.reports.fact_check.results import CheckedSentence, CheckResult, Problem, SentenceStatus
from investigations.reports.fact_check.tokeniser import Sentence, tokenise
from investigations.reports.fact_check.tokens import FACT_KINDS, Finding, Token, of_kind
from investigations.reports.narrative_text import Narrative


def check(narrative: Narrative, sheet: Evidence) -> CheckResult:
    return FactChecker(sheet).check(narrative)


@dataclass
class Verdict:
    """What was found in one sentence."""

    faults: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    rows: Rows = frozenset()
    events: list[ActivityRow] = field(default_factory=list)
    supported: bool = False


class FactChecker:
    """A checker of any number of texts against one sheet. Citations play no part: a model can cite anything."""

    def __init__(self, sheet: Evidence) -> None:
        self.index = EvidenceIndex(sheet)
        self.names = NameTagger(self.index)
        self.records = Records(self.names)
        self.events = EventCheck(self.records)

    def check(self, narrative: Narrative) -> CheckResult:
        text, context = narrative.text, Context()
        sentences, checked = list(tokenise(text, self.names)), []
        facts: list[Token] = []
        in_list = False  # under a line that ends in a colon, which may change what each item means
        for place, sentence in enumerate(sentences):
            previous = sentences[place - 1] if place else None
            if previous and text.count("\n", previous.end, sentence.start) > 1:
                context, in_list = Context(earlier=context.claims), False
            in_list = in_list or bool(previous and previous.text.endswith(":"))
            following = [token for each in sentences[place + 1 : place + 2] for token in each.tokens or ()]
            fails_next = bool(of_kind(following, *FAILURES, "not")) and not of_kind(following, "party")
            if id := self.records.quoted(sentence.text, previous.text if previous else ""):
                verdict, context = Verdict(evidence=[id], supported=True), Context()
            else:
                verdict, context = self._judge(sentence, context, in_list or fails_next)
            verdict.supported &= not in_list
            checked.append(self._result(sentence, verdict, narrative))
            facts += [] if verdict.faults else sentence.tokens or []
        return CheckResult(sentences=checked, missing=find_omissions(text, facts, self.index))

    def _judge(self, sentence: Sentence, context: Context, fails_near: bool) -> tuple[Verdict, Context]:
        if sentence.tokens is None:
            all_of_it = Token("word", 0, len(sentence.text), "")
            return Verdict(doubts=[Finding(all_of_it, "This is too long to check. Split it up.")]), Context()
        if self.events.concerns(sentence.text, sentence.tokens):
            return self._judge_events(sentence.text, sentence.tokens), Context()
        verdict, tokens = Verdict(), self.records.verify(join_phrases(sentence.tokens, self.index))
        claims = read_claims(tokens, self.index, context)
        for place, claim in enumerate(claims):
            try:
                claim.rows = claim.proved = prove(claims, place, self.index, context)
            except Finding as doubt:
                verdict.doubts.append(doubt)
                try:
                    Refutation(Readings(claims, place, self.records, context, fails_near)).run()
                except Finding as fault:
                    verdict.faults.append(fault)
        verdict.supported = bool(claims) and not verdict.doubts
        found = [each.rows for each in verdict.faults] or [each.rows or frozenset() for each in claims]
        verdict.rows = frozenset().union(*found)
        if not verdict.faults:
            named = [party for token in of_kind(tokens, "party") for party in sorted(token.value, key=hash)]
            listed = self.index.at(verdict.rows) if len(verdict.rows) <= MOST_LISTED else []
            whole = [ALL] if verdict.rows == self.index.everything and len(verdict.rows) > 1 else []
            verdict.evidence = [
                *(each.value for each in of_kind(tokens, "verified") if each.value),
                *map(party_id, named),
                *(whole or map(row_id, listed)),
            ]
        if not any(token.kind in FACT_KINDS and token.kind not in ("word", "noun") for token in sentence.tokens):
            verdict.doubts = []  # an opinion, in which no word is more doubtful than another
        return verdict, Context(claims, context.claims)

    def _judge_events(self, text: str, tokens: list[Token]) -> Verdict:
        doubt = Finding(Token("word", 0, len(text), ""), "The checker can't prove this of events. Compare the rows.")
        is_specific = bool(of_kind(tokens, "party logged date number amount"))
        events = self.events.matching(tokens) if is_specific else []
        return Verdict(list(self.events.faults(text, tokens)), [doubt] if is_specific else [], events=events)

    def _result(self, sentence: Sentence, verdict: Verdict, narrative: Narrative) -> CheckedSentence:
        otherwise = SentenceStatus.SUPPORTED if verdict.supported else SentenceStatus.NOT_CHECKABLE
        problems = {
            (each.token.start, each.token.end): each.told(sentence.text)
            for each in verdict.faults or verdict.doubts[:1]
        }
        return CheckedSentence(
            start=sentence.start,
            end=sentence.end,
            text=sentence.text,
            status=SentenceStatus.CONTRADICTED if verdict.faults else otherwise,
            problems=[
                Problem(start=sentence.start + start, end=sentence.start + end, message=message)
                for (start, end), message in problems.items()
            ],
            evidence=list(dict.fromkeys([*narrative.citations.get(sentence.text, []), *verdict.evidence])),
            rows=[entry.seq for entry in (*self.index.at(verdict.rows), *verdict.events)],
        )
