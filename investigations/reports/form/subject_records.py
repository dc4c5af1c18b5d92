"""The subjects as FinCEN wants them recorded, which is not always one record for each.

A subject with no name, address, tax id or date of birth is unidentified. Beside identified subjects it gets no record,
and the narrative tells of it. If all are unidentified, they share one record (p. 147).
"""

from collections.abc import Sequence
from dataclasses import dataclass

from investigations.reports.form.addresses import filed_address
from investigations.reports.form.details import Person, Subject
from investigations.reports.form.formats import to_alnum, to_ascii

MOST_ACCOUNT_HOLDERS = 99  # in a report. Each record names its account's institution anew (p. 79)


@dataclass(frozen=True)
class SubjectRecords:
    identified: list[Subject]
    unidentified: list[Subject]
    accounts_left_off: list[Subject]  # the identified ones whose accounts find no room


def is_identified(person: Person) -> bool:
    address = vars(filed_address(person.model_dump())).values()
    return any(map(to_ascii, [person.name, person.birth_date, person.tin, *address]))


def subject_records(subjects: Sequence[Subject]) -> SubjectRecords:
    groups: dict[bool, list[Subject]] = {True: [], False: []}
    for subject in subjects:
        groups[is_identified(subject.person)].append(subject)
    with_accounts = [subject for subject in groups[True] if to_alnum(subject.person.account)]
    return SubjectRecords(groups[True], groups[False], with_accounts[MOST_ACCOUNT_HOLDERS:])
