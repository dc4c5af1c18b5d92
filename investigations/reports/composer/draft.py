"""The order of a narrative's parts, their division into paragraphs, and its length."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from investigations.activity import ReviewStatus
from investigations.reports.composer import events, grounds, response, retraction, summary
from investigations.reports.composer.history import history
from investigations.reports.composer.movement import Movement
from investigations.reports.composer.names import Names
from investigations.reports.composer.statements import Paragraph, Statement, Topic
from investigations.reports.evidence import Evidence
from investigations.reports.fact_check import FactChecker
from investigations.reports.narrative_text import LONGEST_NARRATIVE, Narrative

ROOM = LONGEST_NARRATIVE - 500  # an amendment adds a sentence of its own
LONGEST_PARAGRAPH = 4  # statements

Passages = dict[Topic, Iterable[Iterable[Statement]]]


def compose(sheet: Evidence) -> Narrative:
    return _filled(plan(sheet))


def plan(sheet: Evidence) -> list[Paragraph]:
    """The narrative's paragraphs (what, who, how, why, and what was done), in as much detail as fits in a filing."""
    checker = cache(lambda: FactChecker(sheet))

    def holds(statements: Sequence[Statement]) -> bool:
        return not checker().check(Narrative.of([[each.cited for each in statements]])).contradicted

    for most in (8, 4, 2, 1):
        names = Names(sheet, most)
        passages = (_retraction if sheet.is_retraction else _suspicion)(sheet, names) | {
            Topic.OUTSIDE_FACTS: response.outside_facts(sheet, holds, most),
            Topic.RESPONSE: [
                response.detection(sheet, holds, most),
                [*response.findings(sheet, holds, most), *response.blocks(sheet, names)],
            ],
            Topic.RECORDS: [response.records(sheet)],
        }
        paragraphs = [Paragraph.of(topic, part) for topic in Topic for part in _divided(passages.get(topic, ()))]
        if len(_filled(paragraphs).text) <= ROOM:
            break
    return paragraphs


def _suspicion(sheet: Evidence, names: Names) -> Passages:
    earlier = history(sheet, names)
    return {
        Topic.SUMMARY: [
            summary.concern(sheet),
            [*summary.extent(sheet, names), *events.extent(sheet)],
            summary.earlier_reports(sheet),
        ],
        Topic.SUBJECTS: [summary.subjects(sheet, names), [*summary.victims(sheet, names), *summary.others(names)]],
        Topic.MOVEMENT: [*Movement(sheet, names).passages(), *events.passages(sheet, names)],
        Topic.LINKS: [grounds.links(sheet, names)],
        Topic.GROUNDS: [*earlier, grounds.red_flags(sheet, names), grounds.conclusion(sheet, earlier)],
    }


def _retraction(sheet: Evidence, names: Names) -> Passages:
    """A transaction that was taken back may never have happened, so it isn't told as a payment."""
    is_on_record = all(row.standing != ReviewStatus.TAKEN_BACK for row in sheet.reported)
    return {
        Topic.SUMMARY: [
            retraction.withdrawal(sheet),
            summary.extent(sheet, names, "this report") if is_on_record else retraction.extent(sheet),
            events.extent(sheet, "this report"),
        ],
        Topic.SUBJECTS: [retraction.cleared(sheet, names), summary.others(names) if is_on_record else ()],
        Topic.MOVEMENT: Movement(sheet, names).passages() if is_on_record else [],
    }


def _filled(paragraphs: Iterable[Paragraph]) -> Narrative:
    return Narrative.of(paragraph.cited for paragraph in paragraphs)


def _divided(passages: Iterable[Iterable[Statement]]) -> Iterator[list[Statement]]:
    """Paragraphs: a passage of one statement joins a short neighbour, and one that is too long is cut evenly."""
    joined: list[list[Statement]] = []
    for passage in filter(None, map(list, passages)):
        if joined and 1 in (len(passage), len(joined[-1])) and len(passage) + len(joined[-1]) <= LONGEST_PARAGRAPH:
            joined[-1] += passage
        else:
            joined.append(passage)
    for passage in joined:
        parts = math.ceil(len(passage) / LONGEST_PARAGRAPH)
        for part in range(parts):
            yield passage[part * len(passage) // parts : (part + 1) * len(passage) // parts]
