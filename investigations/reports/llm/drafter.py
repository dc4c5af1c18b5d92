"""The drafter: it has the model reword the composer's paragraphs one at a time, and keeps what says the same."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from graphml.progress import Progress
from investigations.models import Draft
from investigations.reports.composer import Paragraph, SlotKind, plan
from investigations.reports.composer.draft import ROOM
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check import FactChecker
from investigations.reports.llm import prompt
from investigations.reports.llm.client import Client, LlmError
from investigations.reports.llm.edits import is_in, mended, share_changed, suggested_edits, without_refused_edits
from investigations.reports.llm.guard import fault_in
from investigations.reports.narrative_text import Narrative, describes_attachment

MOST_TRIES = 4  # for each paragraph
LEAST_CHANGE = 0.25  # of a paragraph's words: less is a near copy
WHOLE = -1  # the place of a fault that is the paragraph's
OF_ONE_ANSWER = (Draft.Cause.REFUSAL, Draft.Cause.CUT_OFF)  # the next request may well succeed


@dataclass
class Wording:
    """A paragraph, and what the model has made of its sentences, by their place in it."""

    composed: Paragraph
    templates: dict[int, str] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)
    by_model: bool = False
    tries: int = 0  # from the second on, the model is offered wordings

    @property
    def open_places(self) -> list[int]:
        """Not the sentences that quote someone, nor the one that decides whether the CSV is filed."""
        return [
            place
            for place, each in enumerate(self.composed.statements)
            if not describes_attachment(each.template) and all(s.kind != SlotKind.QUOTE for s in each.slots.values())
        ]

    @property
    def worded(self) -> Paragraph:
        statements = enumerate(self.composed.statements)
        changed = (replace(each, template=self.templates.get(place, each.template)) for place, each in statements)
        return replace(self.composed, statements=tuple(changed))

    @property
    def changed(self) -> float:
        return share_changed(*([each.template for each in form.statements] for form in (self.composed, self.worded)))

    @property
    def final(self) -> Paragraph:
        return self.worded if self.by_model else self.composed

    def unsettled(self) -> list[int]:
        """The sentences to ask for while the paragraph is a near copy: those that are themselves, or else all."""
        if self.changed >= LEAST_CHANGE:
            return []
        copies = [place for place in self.open_places if self._change(place, self.templates.get(place)) < LEAST_CHANGE]
        return copies or self.open_places

    def offer(self, place: int, template: str) -> None:
        """Keep it if it is accepted, whole or in part, and changes more than the wording so far."""
        statement = self.composed.statements[place]
        template = mended(template, statement)
        if fault := fault_in(template, statement):
            template = without_refused_edits(template, statement)
        if template and self._change(place, template) >= self._change(place, self.templates.get(place)):
            self.templates[place] = template
            self.faults[place] = fault and f"{fault} The composed words stay there."
        elif place not in self.templates:
            self.faults[place] = fault

    def _change(self, place: int, template: str | None) -> float:
        return share_changed([self.composed.statements[place].template], [template]) if template else 0

    def as_stored(self) -> dict[str, Any]:
        faults = [
            f"Sentence {place + 1}: {fault}" if place != WHOLE else fault
            for place, fault in sorted(self.faults.items())
            if fault
        ]
        return {
            "composed": Narrative.of([self.composed.cited]).text,
            "text": Narrative.of([self.final.cited]).text,
            "by_model": self.by_model,
            "changed": round(self.changed, 3) if self.by_model else 0,
            "tries": self.tries,
            "faults": faults,
        }


class Drafter:
    def __init__(self, sheet: Evidence) -> None:
        self.checker = FactChecker(sheet)
        self.wordings = [Wording(paragraph) for paragraph in plan(sheet) if paragraph.statements]
        self.sendable = [each for each in self.wordings if each.open_places]
        self.error: LlmError | None = None  # the last
        self.stopped = False

    @property
    def narrative(self) -> Narrative:
        return Narrative.of(each.final.cited for each in self.wordings)

    def write(self, client: Client, progress: Progress) -> Narrative:
        """If the server fails on the way, the paragraphs before that are still of use."""
        for number, wording in enumerate(self.sendable):
            progress(f"Paragraph {number + 1} of {len(self.sendable)}", number / len(self.sendable))
            if not self.stopped:
                self._ask_for(wording, client)
            if wording.changed >= LEAST_CHANGE:
                self._adopt(wording)
            elif self.stopped:
                wording.faults = {WHOLE: "The server failed before this paragraph was done."}
            else:
                wording.faults[WHOLE] = "What could be kept of the model's wording is a copy, or nearly."
        if not any(each.by_model for each in self.wordings):
            message = "None of its paragraphs both kept the meaning and changed the words."
            raise self.error or LlmError(Draft.Cause.IGNORED_SCHEMA, message)
        return self.narrative

    def _ask_for(self, wording: Wording, client: Client) -> None:
        for tried in range(MOST_TRIES):
            # Each try starts from what was kept of the last, so that a model's small changes add up.
            templates = {place: wording.worded.statements[place].template for place in wording.unsettled()}
            for batch in prompt.batches(templates):
                asked = list(batch.values())
                statements = [wording.composed.statements[place] for place in batch if tried]
                edits = (edit for each in statements for edit in suggested_edits(each, tried - 1).items())
                suggestions = {old: new for old, new in edits if is_in(old, asked)}
                wording.tries = tried + 1
                try:
                    answer = client.complete(prompt.messages(asked, suggestions), prompt.output_limit(asked))
                except LlmError as error:
                    self.error, self.stopped = error, error.cause not in OF_ONE_ANSWER
                    wording.faults |= {place: str(error) for place in batch if place not in wording.templates}
                    if self.stopped:
                        return
                else:
                    for place, template in zip(batch, prompt.sentences_in(answer, len(batch)), strict=True):
                        wording.offer(place, template)

    def _adopt(self, wording: Wording) -> None:
        """Unless it adds to what is contradicted or missing. A sentence that is no longer verified gets a reader."""
        before = self._findings()
        wording.by_model = True
        if worse := self._findings() - before:
            wording.by_model, wording.faults[WHOLE] = False, next(iter(worse))

    def _findings(self) -> Counter[str]:
        narrative = self.narrative
        checked = self.checker.check(narrative)
        found = Counter(f"The checker contradicts this wording: {each.text}" for each in checked.contradicted)
        found.update(f"The checker would miss something: {each.message}" for each in checked.missing)
        found["The narrative would be too long."] = max(0, len(narrative.text) - ROOM)
        return found
