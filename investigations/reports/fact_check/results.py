"""The fact checker's results: each sentence's status, and the omissions. Positions count code points in the text."""

from enum import StrEnum

from pydantic import BaseModel


class SentenceStatus(StrEnum):
    SUPPORTED = "supported"  # every word is accounted for, and the evidence bears it out
    CONTRADICTED = "contradicted"  # a fact in it is wrong on every plausible reading
    NOT_CHECKABLE = "not_checkable"  # anything else: a person must read it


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
    kind: str  # subject, total, dates, reason or attachment
    message: str


class CheckResult(BaseModel):
    sentences: list[CheckedSentence]
    missing: list[Omission]

    @property
    def contradicted(self) -> list[CheckedSentence]:
        return [sentence for sentence in self.sentences if sentence.status == SentenceStatus.CONTRADICTED]
