"""The filing form's fields: subjects, activity and institution. Stored as JSON, so a new field needs a default.

Each is kept as it was typed, so that half-finished work can be saved. `validation` says what FinCEN wouldn't take.
"""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationError

from graphml.errors import InputError
from investigations.reports.form import codes
from scoring.typed_text import without_cards_within

DAYS_TO_FILE = 30
DAYS_WITHOUT_SUSPECT = 60
MOST_SUBJECTS = 999

Text = Annotated[
    str, StringConstraints(max_length=600, pattern=r"^[^\x00]*$"), AfterValidator(lambda text: " ".join(text.split()))
]


def _field(title: str, hint: str = "", choices: Mapping[str, str] | None = None) -> Any:
    return Field("", title=title, description=hint, json_schema_extra={"choices": dict(choices)} if choices else None)


class FormPart(BaseModel, frozen=True, extra="forbid"):
    def changed(self, values: Mapping[str, Any]) -> Self:
        """With card numbers masked. A BSA id may pass for one, and is kept."""
        typed = without_cards_within(dict(values))
        if re.fullmatch(r"\d{14}", str(bsa_id := values.get("prior_bsa_id"))):
            typed["prior_bsa_id"] = bsa_id
        try:
            return self.model_validate(self.model_dump() | typed)
        except ValidationError as error:
            causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
            raise InputError(f"That can't be saved. {'; '.join(causes)}.") from None


class Addressed(FormPart, frozen=True):
    street: Text = _field("Street")
    city: Text = _field("City")
    state: Text = _field("State", "Such as NY")
    zip: Text = _field("ZIP or postal code")
    country: Text = _field("Country", "Such as US")


class Person(Addressed, frozen=True):
    """What the analyst may edit of a subject. A blank is filed as unknown."""

    kind: Literal["individual", "organization", ""] = Field(
        default="individual",
        title="Kind",
        json_schema_extra={"choices": {"": "Not known", "individual": "Individual", "organization": "Organization"}},
    )
    last_name: Text = _field("Last or organization name")
    first_name: Text = _field("First name")
    middle_name: Text = _field("Middle name")
    birth_date: Text = _field("Date of birth", "YYYY-MM-DD")
    tin: Text = _field("Tax id")
    tin_type: Text = _field("Kind of tax id", choices=codes.TIN_TYPES)
    occupation: Text = _field("Occupation or business")
    phone: Text = _field("Phone")
    email: Text = _field("Email")
    account: Text = _field("Account number")
    relationship: Text = _field("Relationship", choices=codes.RELATIONSHIPS)
    other_relationship: Text = _field("Which relationship", "Such as mortgage broker")
    insider_status: Text = _field("Status of the relationship", choices=codes.INSIDER_STATUSES)
    insider_until: Text = _field("It ended on", "YYYY-MM-DD")

    @property
    def name(self) -> str:
        if self.kind == "organization":
            return self.last_name
        return " ".join(filter(None, [self.first_name, self.middle_name, self.last_name]))

    @property
    def unasked(self) -> set[str]:
        """The fields that this kind of relationship doesn't have. What they hold is not filed."""
        insider = self.relationship in codes.INSIDERS
        asked = {
            "other_relationship": self.relationship == "other",
            "insider_status": insider,
            "insider_until": insider and self.insider_status not in ("", "continues"),
        }
        return {name for name, is_asked in asked.items() if not is_asked}


class Subject(FormPart, frozen=True):
    key: str  # "e" and the entity's id, or "p" and a number for someone who isn't in the data
    entity: int | None = None
    label: str = ""  # the entity, as pages name it
    person: Person = Person()

    def __str__(self) -> str:
        return self.person.name or self.label or "Unnamed subject"


class FormerSubject(FormPart, frozen=True):
    """A subject that left the form. It comes back with what was entered, and with its role."""

    subject: Subject
    role: str = ""
    decided: bool = True


class Rate(FormPart, frozen=True):
    dollars: Text = _field("US dollars for one unit")
    source: Text = _field("Source and date of the rate")


class Activity(FormPart, frozen=True):
    """The form's section on the suspicious activity."""

    determined_on: date = Field(title="Found suspicious on", ge=date(1990, 1, 1), le=date(2099, 1, 1))
    types: list[Text] = Field(default=[], title="Kinds of activity", max_length=99)
    other_type: Text = _field("Another kind of activity", "In a few words")
    rates: dict[Text, Rate] = Field(default={}, max_length=200)  # by currency; "" if the data names none
    prior_bsa_id: Text = _field("Prior report's BSA id", "If it was not recorded here")
    earlier_dollars: Text = _field("Dollars in the earlier reports", "For the cumulative amount")
    note: Text = _field("Note to FinCEN", "Such as an advisory's key term")
    # Where the analyst overruled whether an address is filed. `ip_addresses.py` has the default.
    ip_addresses: dict[Text, bool] = Field(default={}, title="IP addresses", max_length=5000)


class Details(FormPart, frozen=True):
    """A report's filing form, without the institution."""

    format: Literal[1] = 1
    activity: Activity
    subjects: list[Subject] = []
    continuing: bool = False  # also of an amendment of a continuing report
    # Where the analyst overruled the case's roles, by entity id. It outlasts a new gathering of evidence.
    standings: dict[int, Literal["subject", "victim", "neither"]] = {}
    former_subjects: dict[int, FormerSubject] = {}  # by entity id
    counted_dollars: int | None = None  # the part of `earlier_dollars` that comes from reports kept here
    outdated_sentences: list[str] = []  # drafted from a verdict that has since changed

    @property
    def days_to_file(self) -> int:
        return DAYS_TO_FILE if self.subjects else DAYS_WITHOUT_SUSPECT

    @property
    def due_on(self) -> date:
        return self.activity.determined_on + timedelta(days=self.days_to_file)


class Institution(Addressed, frozen=True):
    name: Text = _field("Legal name")
    organization: Text = _field("Kind of institution", choices=codes.ORGANIZATIONS)
    other_organization: Text = _field("If another kind, which")
    regulator: Text = _field("Primary federal regulator", choices=codes.REGULATORS)
    tin: Text = _field("EIN", "9 digits")
    contact_office: Text = _field("Contact office", "Where law enforcement should call")
    contact_phone: Text = _field("Its phone")
    control_code: Text = _field("Not used: every filer's control code is the same")
    transmitter_contact: Text = _field("Transmitter's contact", "The person who sends the files")
    # All blank if the institution sends its own files.
    transmitter_name: Text = _field("Legal name")
    transmitter_tin: Text = _field("Tax id", "9 digits")
    transmitter_phone: Text = _field("Phone")
    transmitter_street: Text = _field("Street")
    transmitter_city: Text = _field("City")
    transmitter_state: Text = _field("State")
    transmitter_zip: Text = _field("ZIP or postal code")
    transmitter_country: Text = _field("Country")

    def transmitter(self) -> dict[str, str]:
        """The transmitter's name, tax id, phone and address, under those fields' plain names."""
        if self.has_own_transmitter:
            return {name: getattr(self, f"transmitter_{name}") for name in TRANSMITTER_FIELDS}
        return {name: self.contact_phone if name == "phone" else getattr(self, name) for name in TRANSMITTER_FIELDS}

    @property
    def has_own_transmitter(self) -> bool:
        return any(getattr(self, f"transmitter_{name}") for name in TRANSMITTER_FIELDS)


ADDRESS_FIELDS = tuple(Addressed.model_fields)
TRANSMITTER_FIELDS = ("name", "tin", "phone", *ADDRESS_FIELDS)
