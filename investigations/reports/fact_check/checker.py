"""The fact checker's entry point, which runs the pipeline on a narrative sentence by sentence."""

from investigations.reports.evidence import Evidence
from investigations.reports.fact_check.claim_extraction import extract_claims
from investigations.reports.fact_check.claims import Claim, is_party
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.named_entities import NameTagger
from investigations.reports.fact_check.omissions import find_omissions
from investigations.reports.fact_check.outside_facts import OutsideFacts, facts_in
from investigations.reports.fact_check.references import Discourse
from investigations.reports.fact_check.results import CheckedSentence, CheckResult, Problem, SentenceStatus
from investigations.reports.fact_check.semantic_roles import assign_roles
from investigations.reports.fact_check.sentence_check import SentenceCheck
from investigations.reports.fact_check.tokeniser import TokenisedSentence, tokenise
from investigations.reports.fact_check.tokens import FACTS, Finding, Tag, Token
from investigations.reports.narrative_text import Narrative

MOST_TOKENS = 300  # in a sentence


def check(narrative: Narrative, sheet: Evidence) -> CheckResult:
    return FactChecker(sheet).check(narrative)


class FactChecker:
    """A checker of any number of texts against one sheet. Citations play no part: a model can cite anything."""

    def __init__(self, sheet: Evidence) -> None:
        self.index = EvidenceIndex(sheet)
        self.names = NameTagger(self.index)
        self.outside = OutsideFacts(self.names)

    def check(self, narrative: Narrative) -> CheckResult:
        text, discourse = narrative.text, Discourse()
        tokenised = tokenise(text, self.names)
        sentences: list[CheckedSentence] = []
        facts: list[Token] = []
        heading: Claim | None = None  # the claim that ended in a colon above this list
        for place, each in enumerate(tokenised):
            written = text[each.start : each.end]
            gap = text[tokenised[place - 1].end if place else 0 : each.start]
            if "\n" not in gap or (gap.count("\n") > 1 and not text[: each.start].rstrip().endswith(":")):
                heading = None
            sentence = SentenceCheck(self.index, self.outside, discourse, text, [], findings=each.findings)
            if statement := self.outside.quoting(written):
                sentence.findings, sentence.evidence = [], [statement.id]
            elif len(each.tokens) > MOST_TOKENS:
                sentence.findings.append(Finding(each.tokens[MOST_TOKENS], "This is too long to check. Split it up."))
            else:
                assign_roles(each.tokens, self.index)
                sentence.claims = extract_claims(each.tokens, heading)
                sentence.declined_next = any(map(_reports_a_decline, tokenised[place + 1 : place + 2]))
                sentence.run()
                if written.endswith(":") and _is_heading(sentence.claims[-1]):
                    heading = sentence.claims[-1]
            sentences.append(self._result(each, sentence, narrative))
            if sentences[-1].status != SentenceStatus.CONTRADICTED:
                facts += facts_in(each.tokens)
        return CheckResult(sentences=sentences, missing=find_omissions(text, facts, self.index))

    def _result(self, each: TokenisedSentence, checked: SentenceCheck, narrative: Narrative) -> CheckedSentence:
        text = narrative.text[each.start : each.end]
        wrong = [finding for finding in checked.findings if not finding.doubt]
        settled = (checked.evidence or checked.verified) and not checked.findings
        otherwise = SentenceStatus.SUPPORTED if settled else SentenceStatus.NOT_CHECKABLE
        spans = {(f.token.start, f.token.end, f.message): None for f in wrong or checked.findings}
        return CheckedSentence(
            start=each.start,
            end=each.end,
            text=text,
            status=SentenceStatus.CONTRADICTED if wrong else otherwise,
            problems=[Problem(start=max(a, each.start), end=max(b, each.start), message=why) for a, b, why in spans],
            evidence=list(dict.fromkeys([*narrative.citations.get(text, []), *checked.evidence])),
            rows=[entry.seq for entry in self.index.at(checked.rows)],
        )


def _is_heading(claim: Claim) -> bool:
    return claim.verb.tag is Tag.VERB or any(is_party(key) or key == "status" for key in claim.stated)


def _reports_a_decline(sentence: TokenisedSentence) -> bool:
    """As "It was declined" and "Two of these were declined" do."""
    words = {token.text for token in sentence.tokens}
    refers = words & {"it", "these", "them", "this", "the", "they", "both"}
    facts = {token.tag for token in sentence.tokens if token.tag in FACTS}
    failed = any(token.means(Tag.STATUS, "attempted", "pending") for token in sentence.tokens)
    counts_them = facts <= {Tag.COUNT, Tag.AMOUNT} and bool(words & {"these", "them"})
    return bool(refers) and failed and (not facts or counts_them)
