"""The subjects' records in FinCEN's XML.

A value that FinCEN wouldn't take is filed as unknown. Validation refuses those, so only a report approved under earlier
checks has any.
"""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from graphml.data.ibans import compact_iban
from investigations.reports.exports.xml_nodes import ACCOUNT_HOLDER, SUBJECT, TIN, Node
from investigations.reports.form import codes
from investigations.reports.form.addresses import filed_address
from investigations.reports.form.details import Institution, Person, Subject
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.formats import is_email, is_tin, parse_day, phone_parts, to_alnum, to_ascii
from investigations.reports.form.required_text import tells_of_accounts_left_off
from investigations.reports.form.subject_records import subject_records

MOST_OF_A_KIND = 99  # phones and email addresses of a record, and accounts of an institution
UNSTATED_RELATIONSHIP = "Suspected party to the reported activity"
RELATIONSHIP_INDICATORS = {
    **{name: f"{name.title()}Indicator" for name in codes.RELATIONSHIPS},
    "none": "NoRelationshipToInstitutionIndicator",
    "owner": "OwnerShareholderIndicator",
    "other": "OtherRelationshipIndicator",
}
STATUS_INDICATORS = {
    "continues": "RelationshipContinuesIndicator",
    "terminated": "TerminatedIndicator",
    "suspended": "SuspendedBarredIndicator",
    "resigned": "ResignedIndicator",
}


def add_subjects(activity: Node, form: FilledForm) -> dict[Element, str]:
    """Returns the key of each identified subject by its record."""
    records, entries = subject_records(form.details.subjects), form.sheet.transactions
    payers, payees = {e.payer.id for e in entries if e.payer}, {e.payee.id for e in entries if e.payee}

    def record(subjects: Sequence[Subject], **values: bool | str) -> Node:
        paid, was_paid = (any(each.entity in side for each in subjects) for side in (payers, payees))
        return activity.add(
            "Party",
            ActivityPartyTypeCode=SUBJECT,
            BothPurchaserSenderPayeeReceiveIndicator=paid and was_paid,
            PayeeReceiverIndicator=was_paid and not paid,
            PurchaserSenderIndicator=paid and not was_paid,
            **values,
        )

    if not records.identified:
        people = [subject.person for subject in records.unidentified]
        party = record(
            records.unidentified,
            AllCriticalSubjectInformationUnavailableIndicator=True,
            NoKnownAccountInvolvedIndicator=not any(to_alnum(person.account) for person in people),
        )
        _phones(party, people)
        _contacts_and_relationships(party, people or [Person(relationship="none")], form.institution)
        _accounts(party, people, form.institution)
    keys, left_off = {}, {subject.key for subject in records.accounts_left_off}
    # Of an account that finds no room, "no known account" is said only where the narrative explains it.
    explained = tells_of_accounts_left_off(form.narrative)
    for subject in records.identified:
        person, individual = subject.person, subject.person.kind != "organization"
        born = parse_day(person.birth_date) if individual else None
        party = record(
            [subject],
            BirthDateUnknownIndicator=individual and not born,
            IndividualBirthDateText=f"{born:%Y%m%d}" if born else "",
            NoKnownAccountInvolvedIndicator=explained if subject.key in left_off else not to_alnum(person.account),
            PartyAsEntityOrganizationIndicator=not individual,
            UnknownGenderIndicator=individual,
        )
        _name_and_address(party, person)
        _phones(party, [person])
        if is_tin(person.tin, person.tin_type == codes.FOREIGN_TIN):
            party.add_id(person.tin, person.tin_type)
        else:
            party.add("PartyIdentification", TINUnknownIndicator=True)
        party.add("PartyIdentification", IdentificationPresentUnknownIndicator=True)
        _contacts_and_relationships(party, [person], form.institution)
        _accounts(party, [] if subject.key in left_off else [person], form.institution)
        keys[party.element] = subject.key
    return keys


def _name_and_address(party: Node, person: Person) -> None:
    individual, last, suffix = person.kind != "organization", to_ascii(person.last_name), ""
    if individual and (found := re.fullmatch(r"(?i)(.+?),? (jr|sr|ii|iii|iv)\.?", last)):
        last, suffix = found.groups()
    party.add(
        "PartyName",
        EntityLastNameUnknownIndicator=not last,
        FirstNameUnknownIndicator=individual and not to_ascii(person.first_name),
        PartyNameTypeCode="L",
        RawEntityIndividualLastName=last,
        RawIndividualFirstName=to_ascii(person.first_name),
        RawIndividualMiddleName=re.sub(r"^(\w)\.$", r"\1", to_ascii(person.middle_name)),  # p. 144
        RawIndividualNameSuffixText=suffix,
    )
    address = filed_address(person.model_dump())
    party.add_address(
        address,
        CityUnknownIndicator=not address.city,
        CountryCodeUnknownIndicator=not address.country,
        StateCodeUnknownIndicator=address.has_states and not address.state,
        StreetAddressUnknownIndicator=not address.street,
        ZIPCodeUnknownIndicator=not address.zip,
    )


def _phones(party: Node, people: Sequence[Person]) -> None:
    """A number of unknown type is an individual's home, or an organization's work (p. 150)."""
    phones = {parts: person.kind for person in people if (parts := phone_parts(person.phone))}
    for (number, extension), kind in list(phones.items())[:MOST_OF_A_KIND]:
        place = "W" if kind == "organization" else "R"
        party.add("PhoneNumber", PhoneNumberExtensionText=extension, PhoneNumberText=number, PhoneNumberTypeCode=place)


def _contacts_and_relationships(party: Node, people: Sequence[Person], institution: Institution) -> None:
    if len(occupations := {to_ascii(person.occupation) for person in people}) == 1 and all(occupations):
        party.add("PartyOccupationBusiness", OccupationBusinessText=occupations.pop())
    emails = dict.fromkeys(to_ascii(person.email) for person in people if is_email(person.email))
    for email in list(emails)[:MOST_OF_A_KIND]:
        party.add("ElectronicAddress", ElectronicAddressText=email, ElectronicAddressTypeCode="E")
    # No relationship is recorded only if there is none at all (p. 62).
    related = [person for person in people if person.relationship != "none"] or people
    for values in list(dict.fromkeys(map(_relationship, related)))[:MOST_OF_A_KIND]:
        tin = to_alnum(institution.tin)
        party.add("PartyAssociation", SubjectRelationshipFinancialInstitutionTINText=tin, **dict(values))


def _relationship(person: Person) -> tuple[tuple[str, str], ...]:
    if person.relationship not in RELATIONSHIP_INDICATORS:
        person = Person(relationship="other", other_relationship=UNSTATED_RELATIONSHIP)
    person = person.model_copy(update=dict.fromkeys(person.unasked, ""))
    ended = parse_day(person.insider_until)
    values = {
        RELATIONSHIP_INDICATORS[person.relationship]: "Y",
        "OtherPartyAssociationTypeText": to_ascii(person.other_relationship),
        "ActionTakenDateText": f"{ended:%Y%m%d}" if ended else "",
    }
    status = STATUS_INDICATORS.get(person.insider_status)
    return tuple((values | ({status: "Y"} if status else {})).items())


def _accounts(party: Node, people: Sequence[Person], institution: Institution) -> None:
    """A customer's account is held here, unless it is a card, which any bank may have issued."""
    by_holder: dict[tuple[bool, bool], dict[str, None]] = {}
    filer_abroad = not filed_address(institution.model_dump()).in_us
    for person in people:
        if number := to_alnum(person.account):
            is_iban = compact_iban(person.account) is not None  # no US bank has them
            here = person.relationship == "customer" and not number.startswith("XXXX") and (filer_abroad or not is_iban)
            by_holder.setdefault((here, is_iban or (here and filer_abroad)), {})[number] = None
    if not by_holder:
        return
    accounts = party.add("PartyAccountAssociation", PartyAccountAssociationTypeCode=7)
    for (here, abroad), numbers in by_holder.items():
        for at, number in enumerate(numbers):
            if at % MOST_OF_A_KIND == 0:
                holder = accounts.add(
                    "Party", ActivityPartyTypeCode=ACCOUNT_HOLDER, NonUSFinancialInstitutionIndicator=abroad
                )
                if here:
                    holder.add_id(institution.tin, TIN)
            account = holder.add("Account", AccountNumberText=number)
            account.add("PartyAccountAssociation", PartyAccountAssociationTypeCode=5)
