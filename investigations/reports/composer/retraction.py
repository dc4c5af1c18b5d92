"""What an amendment says once none of the reported transactions is suspect: why not, and that nobody is accused."""

from collections import Counter
from collections.abc import Iterator

from graphml.humanize import were
from investigations.activity import ReviewStatus
from investigations.reports.composer import figures
from investigations.reports.composer.names import Names
from investigations.reports.composer.statements import Statement, infer, say
from investigations.reports.composer.summary import NAMES_IN_A_SENTENCE
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import ALL, party_id

FATES = {
    ReviewStatus.LEGITIMATE: "later found to be legitimate",
    ReviewStatus.LEFT_OUT: "later left out of the review's finding",
    ReviewStatus.TAKEN_BACK: "later taken back from the institution's records",
}


def withdrawal(sheet: Evidence) -> Iterator[Statement]:
    yield infer("the institution no longer regards the reported activity as suspicious", ALL)
    standings, noun = Counter(row.standing for row in sheet.reported), "record" if sheet.events else "transaction"
    for standing, words in FATES.items():
        if number := standings[standing]:
            yield say(f"{{count}} {were(number)} {words}", ALL, count=figures.share(number, len(sheet.reported), noun))


def extent(sheet: Evidence) -> Iterator[Statement]:
    if not (rows := sheet.transactions):
        return
    slots = {"count": figures.count(len(rows)), "amount": figures.total(rows), "period": figures.period(rows)}
    yield say(f"the records had shown {{count}} {figures.totaling(rows)} {{amount}} {{period}}", ALL, **slots)


def cleared(sheet: Evidence, names: Names) -> Iterator[Statement]:
    for members, word in ((names.subjects, "against"), (names.victims, "concerning")):
        for start in range(0, len(members), NAMES_IN_A_SENTENCE):
            parties = [member.party for member in members[start : start + NAMES_IN_A_SENTENCE]]
            template = f"the institution withdraws what it had alleged {word} {{parties}}"
            yield infer(template, *map(party_id, parties), parties=names.in_full(parties))
    if len(names.subjects) < len(sheet.subjects):
        yield infer("the same holds for the other subjects, who are named in the supporting records", ALL)
