"""The drafter: it has the model write a narrative, and hands it the fact checker's findings for a few repairs."""

import json
import re
from dataclasses import dataclass

from graphml.progress import Progress
from investigations.models import Draft
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check import FactChecker
from investigations.reports.llm.client import ExchangeRecorder, LlmError, Written, request_narrative
from investigations.reports.llm.prompt import INSTRUCTIONS, EvidencePrompt
from investigations.reports.llm.redaction import Redactor
from investigations.reports.narrative_text import LONGEST_NARRATIVE, Narrative
from scoring.typed_text import without_cards

MOST_REPAIRS = 2
MOST_FAULTS = 25
REPAIR = "The checker found these faults. Correct or drop each such sentence, and send the whole narrative again."


@dataclass(frozen=True)
class Attempt:
    narrative: Narrative
    contradicted: int
    faults: list[dict[str, str]]  # redacted


class Drafter:
    def __init__(self, sheet: Evidence) -> None:
        self.checker = FactChecker(sheet)
        self.redactor = Redactor(self.checker.names)
        self.prompt = EvidencePrompt(sheet, self.redactor)

    def write(self, model: str, record: ExchangeRecorder, progress: Progress) -> Narrative:
        """The attempt with the fewest faults. If a repair fails, the draft before it is still of use."""
        opening = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": self.prompt.text}]
        messages, attempts = opening, list[Attempt]()
        for number in range(MOST_REPAIRS + 1):
            step = (
                f"The model is making repair {number} of at most {MOST_REPAIRS}" if number else "The model is writing"
            )
            progress(step, number / (MOST_REPAIRS + 1))
            try:
                written = request_narrative(model, messages, record)
                attempts.append(self._checked(written))
            except LlmError:
                if not attempts:
                    raise
                break
            if not attempts[-1].faults:
                break
            faults = json.dumps(attempts[-1].faults[:MOST_FAULTS], ensure_ascii=False)
            answer = {"role": "assistant", "content": written.model_dump_json()}
            messages = [*opening, answer, {"role": "user", "content": f"{REPAIR}\n{faults}"}]
        return min(reversed(attempts), key=lambda each: (each.contradicted, len(each.faults))).narrative

    def _checked(self, written: Written) -> Attempt:
        sentences = [sentence for paragraph in written.paragraphs for sentence in paragraph.sentences]
        if sum(len(sentence.text) for sentence in sentences) > 2 * LONGEST_NARRATIVE:
            raise LlmError(Draft.Cause.IGNORED_SCHEMA, "The model's narrative is far longer than can be filed.")
        restored = {each.text: without_cards(self.redactor.restore(_tidy(each.text))) for each in sentences}
        narrative = Narrative.of(
            [
                (restored[each.text], self.prompt.ids(each.evidence))
                for each in paragraph.sentences
                if restored[each.text]
            ]
            for paragraph in written.paragraphs
        )
        checked, faults = self.checker.check(narrative), []
        for sentence in checked.contradicted:
            # The model gets its own words back, which hold only placeholders.
            own = next((text for text, real in restored.items() if sentence.text in real), None)
            fault = self.redactor.redact(" ".join(problem.message for problem in sentence.problems))
            faults.append({"sentence": own or self.redactor.redact(sentence.text), "fault": fault})
        faults += [{"missing": self.redactor.redact(gap.message)} for gap in checked.missing]
        faults += [
            {"sentence": each.text, "fault": "It cites no item of the sheet."}
            for each in sentences
            if restored[each.text] and not self.prompt.ids(each.evidence)
        ]
        # Where the model cited nothing, the checker's own findings stand in.
        found = {sentence.text: sentence.evidence for sentence in checked.sentences if sentence.evidence}
        narrative = Narrative(text=narrative.text, citations=found | narrative.citations)
        return Attempt(narrative, len(checked.contradicted), faults)


def _tidy(text: str) -> str:
    """Without citation marks and Markdown, and ending as a sentence does."""
    text = " ".join(re.sub(r" ?\[(?:refs? )?\d+(?:, ?\d+)*\]|\*\*|[\0-\x08\x0e-\x1f]", "", text).split())
    return text if not text or text.rstrip("\"”')")[-1:] in ".!?" else f"{text}."
