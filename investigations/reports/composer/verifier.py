"""The fact check of a narrative, with support for each fact that the composer states in the very same words."""

import re
from collections.abc import Iterator

from investigations.reports.composer.draft import plan
from investigations.reports.composer.statements import SlotKind, Statement
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check import CheckResult, check
from investigations.reports.fact_check.results import SentenceStatus
from investigations.reports.narrative_text import Narrative

# The words by which a template leans on the sentences before it.
_LEANS = re.compile(
    r"(?i)^(?:it|each|all were|both were)\b"
    r"|\b(?:these|those|their|same|further|in turn|back to|also|other|another|for instance)\b"
)
_ANNOUNCES = "illustrate"  # the sentences after it


class Verifier:
    """The composer works each statement out from the sheet, so it needs no grammar to know that one holds."""

    def __init__(self, sheet: Evidence) -> None:
        self.sheet = sheet
        self.passages = dict(_passages(sheet)) if sheet.reported else {}

    def check(self, narrative: Narrative) -> CheckResult:
        """What the checker contradicts stays so. A colon may change the meaning of all that follows it."""
        checked, text = check(narrative, self.sheet), narrative.text
        starts = {each.start for each in checked.sentences}
        found = {
            (match.start("own"), match.end("own")): statement
            for passage, statement in self.passages.items()
            for match in re.finditer(passage, text)
            if match.start() in starts
        }
        listed = [match.span() for match in re.finditer(r":[ \t]*\n(?:.+\n?)*", text)]
        for each in checked.sentences:
            statement = found.get((each.start, each.end))
            is_listed = any(start < each.start < end for start, end in listed)
            if statement and each.status == SentenceStatus.NOT_CHECKABLE and not is_listed:
                each.status, each.problems = SentenceStatus.SUPPORTED, []
                each.evidence = list(dict.fromkeys([*statement.evidence, *each.evidence]))
        return checked


def _passages(sheet: Evidence) -> Iterator[tuple[str, Statement]]:
    """Each fact with a pattern of its words, amid those of the sentences that it needs."""
    before: list[str] = []
    for paragraph in plan(sheet):
        texts = [re.escape(each.text) for each in paragraph.statements]
        for place, statement in enumerate(paragraph.statements):
            before = before if _LEANS.search(statement.template) else []
            after = texts[place + 1 :] if _ANNOUNCES in statement.template else []
            if not statement.is_inference and all(each.kind != SlotKind.QUOTE for each in statement.slots.values()):
                yield r"\s+".join([*before, f"(?P<own>{texts[place]})", *after]), statement
            before = [*before, texts[place]]
