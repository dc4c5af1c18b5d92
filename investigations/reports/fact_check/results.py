"""The fact checker's results: each sentence's status, and the omissions. Positions count code points in the text."""

from enum import StrEnum

from pydantic import BaseModel


class SentenceStatus(StrEnum):
    SUPPORTED = "supported"  # it states at least one fact, and the evidence holds all of them together
    CONTRADICTED = "contradicted"  # it states a fact that the evidence doesn't hold; this blocks approval
    NOT_CHECKABLE = "not_checkable"  # opinion, or wording that code can't settle: a person must read it


class Problem(BaseModel):
    start: int
    end: int
    message: str


class CheckedSentence(BaseModel):
    start: int
    end: int
    text: str
    status: SentenceStatus
    problems: list[Problem] = []  # why it is contradicted, or what in it couldn't be checked
    evidence: list[str] = []  # ids, which `evidence_items.describe` puts in words
    rows: list[int] = []  # seqs of the transactions that it is about; if contradicted, of the nearest


class Omission(BaseModel):
    kind: str  # subject, total, dates, reason, attachment or length
    message: str


class CheckResult(BaseModel):
    sentences: list[CheckedSentence]
    missing: list[Omission]

    @property
    def contradicted(self) -> list[CheckedSentence]:
        return [sentence for sentence in self.sentences if sentence.status == SentenceStatus.CONTRADICTED]
