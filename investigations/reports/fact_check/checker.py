"""Checks a narrative sentence by sentence."""

from investigations.reports.evidence import Evidence
from investigations.reports.fact_check.claim_parser import find_claims
from investigations.reports.fact_check.claims import Claim, is_party
from investigations.reports.fact_check.gaps import find_gaps
from investigations.reports.fact_check.grammar import assign_roles
from investigations.reports.fact_check.index import EvidenceIndex
from investigations.reports.fact_check.names import Names
from investigations.reports.fact_check.outside_facts import OutsideFacts, facts_in
from investigations.reports.fact_check.results import Checked, Problem, Sentence, Status
from investigations.reports.fact_check.selection import Discourse
from investigations.reports.fact_check.sentences import SentenceCheck
from investigations.reports.fact_check.tokeniser import TokenisedSentence, tokenise
from investigations.reports.fact_check.tokens import FACTS, Finding, Token, TokenKind
from investigations.reports.narrative_text import Narrative

MOST_TOKENS = 300  # in a sentence


def check(narrative: Narrative, sheet: Evidence) -> Checked:
    return Checker(sheet).check(narrative)


class Checker:
    """For checking several texts against one sheet. Citations play no part in a verdict: a model can cite anything."""

    def __init__(self, sheet: Evidence) -> None:
        self.index = EvidenceIndex(sheet)
        self.names = Names(self.index)
        self.outside = OutsideFacts(self.names)

    def check(self, narrative: Narrative) -> Checked:
        text, discourse = narrative.text, Discourse()
        reads = tokenise(text, self.names)
        sentences: list[Sentence] = []
        facts: list[Token] = []
        heading: Claim | None = None
        for place, each in enumerate(reads):
            written, gap = text[each.start : each.end], text[reads[place - 1].end if place else 0 : each.start]
            if "\n" not in gap or (gap.count("\n") > 1 and not text[: each.start].rstrip().endswith(":")):
                heading = None
            sentence = SentenceCheck(self.index, self.outside, discourse, text, [], findings=each.findings)
            if statement := self.outside.quoting(written):
                sentence.findings, sentence.evidence = [], [statement.id]
            elif len(each.tokens) > MOST_TOKENS:
                sentence.findings.append(Finding(each.tokens[MOST_TOKENS], "This is too long to check. Split it up."))
            else:
                assign_roles(each.tokens, self.index)
                sentence.claims = find_claims(each.tokens, heading)
                sentence.declined_next = any(map(_says_it_failed, reads[place + 1 : place + 2]))
                sentence.run()
                heading = sentence.claims[-1] if written.endswith(":") and _is_heading(sentence.claims[-1]) else heading
            sentences.append(self._result(each, sentence, narrative))
            if sentences[-1].status != Status.CONTRADICTED:
                facts += facts_in(each.tokens)
        return Checked(sentences=sentences, missing=find_gaps(text, facts, self.index))

    def _result(self, each: TokenisedSentence, checked: SentenceCheck, narrative: Narrative) -> Sentence:
        text = narrative.text[each.start : each.end]
        wrong = [finding for finding in checked.findings if not finding.doubt]
        settled = (checked.evidence or checked.held) and not checked.findings
        shown = {(f.token.start, f.token.end, f.message): None for f in wrong or checked.findings}
        return Sentence(
            start=each.start,
            end=each.end,
            text=text,
            status=Status.CONTRADICTED if wrong else Status.SUPPORTED if settled else Status.NOT_CHECKABLE,
            problems=[Problem(start=max(a, each.start), end=max(b, each.start), message=said) for a, b, said in shown],
            evidence=list(dict.fromkeys([*narrative.citations.get(text, []), *checked.evidence])),
            rows=[entry.seq for entry in self.index.at(checked.rows)],
        )


def _is_heading(claim: Claim) -> bool:
    return claim.verb.kind is TokenKind.VERB or any(is_party(key) or key == "status" for key in claim.own)


def _says_it_failed(sentence: TokenisedSentence) -> bool:
    """As "It was declined" and "Two of these were declined" do."""
    words = {token.text for token in sentence.tokens}
    refers = words & {"it", "these", "them", "this", "the", "they", "both"}
    named = any(
        token.kind in FACTS and token.kind not in (TokenKind.COUNT, TokenKind.AMOUNT) for token in sentence.tokens
    )
    figures = any(token.kind in FACTS for token in sentence.tokens)
    failed = any(token.means(TokenKind.STATUS, "attempted", "pending") for token in sentence.tokens)
    return bool(refers) and failed and not named and (not figures or bool(words & {"these", "them"}))
