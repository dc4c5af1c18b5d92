from investigations.reports.checking.results import Checked, Sentence, Status
from investigations.reports.evidence import Evidence
from investigations.reports.text import Narrative, sentence_spans


def check(narrative: Narrative, sheet: Evidence) -> Checked:
    text = narrative.text
    sentences = [Sentence(start=a, end=b, text=text[a:b], status=Status.NOT_CHECKABLE) for a, b in sentence_spans(text)]
    return Checked(sentences=sentences, missing=[])
