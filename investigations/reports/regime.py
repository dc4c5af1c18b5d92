"""Filing regimes: which fields, checks, deadline and files a report has. Its institution decides which applies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from graphml.errors import InputError
from investigations.models import FilingInstitution, Report
from investigations.reports.exports.primary_warnings import amend_by
from investigations.reports.form import validation
from investigations.reports.form.details import ADDRESS_FIELDS, Activity, Details, FormPart, Institution, Person
from investigations.reports.form.validation import Problems
from investigations.reports.plain import form as plain

if TYPE_CHECKING:
    from investigations.reports.contents import Contents


class Regime(ABC):
    institution_type: type[Institution]
    institution_fields: tuple[str, ...]
    quoted_fields: tuple[str, ...]  # of the institution: a narrative may repeat them
    activity_fields: tuple[str, ...]
    person_fields: tuple[str, ...]
    wording: Mapping[str, tuple[str, str]] = {}  # labels and hints, in place of the fields' own

    @abstractmethod
    def problems(self, contents: "Contents") -> Problems:
        """What the narrative, the form and the institution's details lack for a filing."""

    @abstractmethod
    def institution_problems(self, institution: Institution) -> Problems: ...

    @abstractmethod
    def due_on(self, report: Report, details: Details) -> date | None: ...

    def label(self, part: type[FormPart], name: str) -> str:
        return self.wording[name][0] if name in self.wording else part.model_fields[name].title or name

    def require_own_fields(self, activity: Iterable[str], *people: Iterable[str]) -> None:
        """A field that only another regime has would be saved, and never filed."""
        foreign = set(activity) & (Activity.model_fields.keys() - self.activity_fields)
        foreign |= set().union(*people) & (Person.model_fields.keys() - self.person_fields)
        if foreign:
            raise InputError(f"This kind of report has no field “{min(foreign)}”.")

    def read_institution(self, stored: str) -> Institution:
        return self.institution_type.model_validate_json(stored)

    def institution_json(self, institution: Institution) -> str:
        return institution.model_dump_json(include=set(self.institution_fields))

    def details_json(self, details: Details) -> str:
        return details.model_dump_json(include=self.form_fields)

    @property
    def form_fields(self) -> dict[str, Any]:
        """What to include of `Details`. A draft keeps the other regime's fields unseen, in case it moves back."""
        subject = {"key": True, "entity": True, "label": True, "person": set(self.person_fields)}
        parts = {"activity": set(self.activity_fields), "subjects": {"__all__": subject}}
        former = {"__all__": {"subject": subject, "role": True, "decided": True}}
        return dict.fromkeys(("format", "continuing", "standings"), True) | parts | {"former_subjects": former}


class Fincen(Regime):
    institution_type = Institution
    institution_fields = tuple(Institution.model_fields)
    quoted_fields = (*ADDRESS_FIELDS, "tin", "contact_office", "contact_phone")
    activity_fields = tuple(Activity.model_fields)
    person_fields = tuple(Person.model_fields)

    def problems(self, contents: "Contents") -> Problems:
        return validation.filing_problems(contents.filled_form, contents.amended_form, contents.required_text)

    def institution_problems(self, institution: Institution) -> Problems:
        return validation.institution_problems(institution)

    def due_on(self, report: Report, details: Details) -> date | None:
        return amend_by(report.prior) if report.prior and report.kind == Report.Kind.AMENDMENT else details.due_on

    @property
    def form_fields(self) -> dict[str, Any]:
        return dict.fromkeys(Details.model_fields, True)


class Plain(Regime):
    institution_type = plain.PlainInstitution
    institution_fields = tuple(name for names in plain.INSTITUTION_GROUPS.values() for name in names)
    quoted_fields = tuple(name for name in institution_fields if name != "name")
    activity_fields = plain.ACTIVITY_FIELDS
    person_fields = plain.PERSON_FIELDS
    wording = plain.WORDING

    def problems(self, contents: "Contents") -> Problems:
        found = plain.plain_problems(contents.report.narrative, contents.sheet, contents.details)
        return found | {
            f"institution.{name}": text for name, text in self.institution_problems(contents.institution).items()
        }

    def institution_problems(self, institution: Institution) -> Problems:
        return plain.plain_institution_problems(institution)

    def due_on(self, report: Report, details: Details) -> None:
        return None


FINCEN, PLAIN = Fincen(), Plain()


def regime_of(filer: FilingInstitution | None) -> Regime:
    return FINCEN if filer is None or filer.is_fincen else PLAIN


def details_of(filer: FilingInstitution | None) -> Institution:
    return regime_of(filer).read_institution(filer.details if filer else "{}")


def filer_problems(report: Report) -> Problems:
    """A sequel has no choice of institution, so retirement doesn't stop it."""
    if report.filer is not None and report.filer.retired and not report.is_sequel:
        return {"institution": f"{report.filer} is retired. Choose another institution."}
    return {}
