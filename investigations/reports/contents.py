"""A report's contents, parsed from its stored JSON, what blocks its approval, and the digest that freezes it."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from pydantic import TypeAdapter

from graphml import humanize
from graphml.data.cards import mask_cards
from investigations.activity import Party
from investigations.models import Confirmation, Report
from investigations.reports.composer.verifier import Verifier
from investigations.reports.evidence import Evidence, Particulars
from investigations.reports.exports.attachment import CsvAttachment, attachment_of
from investigations.reports.fact_check import CheckResult
from investigations.reports.fact_check.results import CheckedSentence, SentenceStatus
from investigations.reports.form.amendment import PRIOR_REFERENCE
from investigations.reports.form.details import ADDRESS_FIELDS, Details, Institution
from investigations.reports.form.dollars import needed_rates, total_dollars
from investigations.reports.form.filled_form import FilledForm
from investigations.reports.form.formats import parse_dollars, to_alnum
from investigations.reports.form.ip_addresses import withheld_ips
from investigations.reports.form.required_text import RequiredText, required_text
from investigations.reports.form.subjects import left_off
from investigations.reports.form.validation import Problems
from investigations.reports.narrative_text import Narrative, describes_attachment
from investigations.reports.plain.form import whole_csv
from investigations.reports.regime import Regime, details_of, filer_problems, regime_of

UNKNOWN_BSA_ID = "0" * 14
_PARTICULARS = TypeAdapter(list[Particulars])


@lru_cache(maxsize=4)  # a large case's sheet is read on every keystroke's check
def _parsed(evidence: str) -> Evidence:
    return Evidence.model_validate_json(evidence)


@lru_cache(maxsize=4)
def _attachment(evidence: str, is_fincen: bool, withheld: frozenset[Party]) -> CsvAttachment:
    return attachment_of(_parsed(evidence), withheld) if is_fincen else whole_csv(_parsed(evidence))


@lru_cache(maxsize=4)
def _verifier(evidence: str, particulars: bytes) -> Verifier:
    return Verifier(_parsed(evidence).with_particulars(_PARTICULARS.validate_json(particulars)))


@lru_cache(maxsize=8)  # each click on a sentence asks again
def _checked(narrative: str, evidence: str, particulars: bytes) -> CheckResult:
    return _verifier(evidence, particulars).check(Narrative.model_validate_json(narrative))


@dataclass(frozen=True)
class DoubtfulSentence:
    """A sentence that the fact checker didn't support, with the approver's tick if it has one."""

    number: int
    sentence: CheckedSentence
    confirmation: Confirmation | None

    @property
    def is_contradicted(self) -> bool:
        return self.sentence.status == SentenceStatus.CONTRADICTED


@dataclass
class Contents:
    """A report's narrative, evidence, form, fact check and filing problems. All are cached: renew it after a change."""

    report: Report

    @cached_property
    def narrative(self) -> Narrative:
        return Narrative(text=self.report.narrative, citations=self.report.citations)

    @cached_property
    def details(self) -> Details:
        return Details.model_validate_json(self.report.details)

    @property
    def regime(self) -> Regime:
        return regime_of(self.report.filer)

    @cached_property
    def institution(self) -> Institution:
        report = self.report
        return self.regime.read_institution(report.institution) if report.is_frozen else details_of(report.filer)

    @cached_property
    def stored_sheet(self) -> Evidence:
        return _parsed(self.report.evidence)

    @cached_property
    def sheet(self) -> Evidence:
        """Until approval, with what the form says now: the narrative may repeat that."""
        return self.stored_sheet if self.report.is_frozen else self.stored_sheet.with_particulars(self._particulars())

    @cached_property
    def dollars(self) -> int | None:
        return total_dollars(self.stored_sheet, self.details.activity) if self.report.is_fincen else None

    @property
    def cumulative_dollars(self) -> int | None:
        earlier = parse_dollars(self.details.activity.earlier_dollars)
        if not self.details.continuing or earlier is None or self.dollars is None:
            return None
        return earlier + self.dollars

    @cached_property
    def prior_bsa_id(self) -> str:
        """Empty for an initial report, and zeros if it isn't known."""
        if self.report.prior_id is None or not self.report.is_fincen:
            return ""
        return to_alnum(self.details.activity.prior_bsa_id) or self.prior_filed_as or UNKNOWN_BSA_ID

    @cached_property
    def prior_filed_as(self) -> str:
        """The BSA id or filing reference recorded for the prior report: now, or when this one was approved."""
        if self.report.is_frozen:
            return str(self.report.as_approved.get("prior", ""))
        if self.report.prior_id is None:
            return ""
        found = Report.objects.filter(pk=self.report.prior_id).values_list("bsa_id", "filing_reference").first()
        return "".join(found or ())

    @property
    def misnames_prior(self) -> bool:
        """Whether the sentence on the prior report has an id or a reference that was corrected since."""
        found = PRIOR_REFERENCE.search(self.report.narrative)
        named = found and self.report.prior_id and re.search(r"(?<=“).*(?=”)|\d{14}", found[0])
        return bool(named and mask_cards(named[0]) != mask_cards(self.prior_bsa_id or self.prior_filed_as))

    @property
    def heading(self) -> str:
        """An approved report keeps it when its case is renamed or merged."""
        report = self.report
        kept = report.as_approved or {"case": report.case_id, "title": report.case.title}
        return f"{report.get_kind_display()} on case {kept['case']}: {kept['title']}"

    @cached_property
    def transactions_file(self) -> CsvAttachment:
        return _attachment(self.report.evidence, self.report.is_fincen, withheld_ips(self.stored_sheet, self.details))

    @property
    def attachment(self) -> CsvAttachment | None:
        return self.transactions_file if describes_attachment(self.report.narrative) else None

    @cached_property
    def left_off(self) -> int:
        return left_off(self.stored_sheet, self.details)

    @property
    def filled_form(self) -> FilledForm:
        is_amendment = self.report.kind == Report.Kind.AMENDMENT
        return FilledForm(self.report.narrative, self.stored_sheet, self.details, self.institution, is_amendment)

    @cached_property
    def amended_form(self) -> FilledForm | None:
        prior = self.report.prior if self.report.kind == Report.Kind.AMENDMENT else None
        return Contents(prior).filled_form if prior else None

    @cached_property
    def required_text(self) -> list[RequiredText]:
        return self.required_in(self.report.narrative)

    def required_in(self, narrative: str) -> list[RequiredText]:
        """What FinCEN wants said in this report, and whether that narrative says it."""
        if not self.report.is_fincen:
            return []
        return required_text(replace(self.filled_form, narrative=narrative), self.amended_form, self.transactions_file)

    @cached_property
    def checked(self) -> CheckResult:
        particulars = _PARTICULARS.dump_json(self.sheet.particulars)
        return _checked(self.narrative.model_dump_json(), self.report.evidence, particulars)

    @cached_property
    def problems(self) -> Problems:
        if self.report.is_frozen:
            return {}
        return self.regime.problems(self) | filer_problems(self.report)

    @cached_property
    def doubtful(self) -> list[DoubtfulSentence]:
        ticks = self.report.confirmations.filter(version=self.report.version).select_related("actor")
        by_place = {(tick.start, tick.text): tick for tick in ticks}
        found = []
        for number, sentence in enumerate(self.checked.sentences):
            tick = by_place.get((sentence.start, sentence.text))
            # The institution's details can change under review, and contradict what was only ticked.
            if tick and sentence.status == SentenceStatus.CONTRADICTED and not tick.reason:
                tick = None
            if sentence.status != SentenceStatus.SUPPORTED:
                found.append(DoubtfulSentence(number, sentence, tick))
        return found

    @property
    def unconfirmed(self) -> list[DoubtfulSentence]:
        """The contradicted ones come first."""
        waiting = (each for each in self.doubtful if not each.confirmation)
        return sorted(waiting, key=lambda each: not each.is_contradicted)

    @property
    def blockers(self) -> list[str]:
        """Ticks count only under review, since nobody can give one earlier."""
        wrong = sum(each.is_contradicted for each in self.unconfirmed)
        unread = len(self.unconfirmed) - wrong if self.report.state == Report.State.IN_REVIEW else 0
        counts = {"contradicted sentence": wrong, "filing problem": len(self.problems), "unticked sentence": unread}
        return [humanize.count(number, name) for name, number in counts.items() if number]

    def _particulars(self) -> list[Particulars]:
        found = []
        for subject in self.details.subjects:
            person = subject.person
            fields = (*ADDRESS_FIELDS, "birth_date", "tin", "occupation", "phone", "email", "account")
            short = f"{person.first_name} {person.last_name}".strip()
            names = list(dict.fromkeys(filter(None, [person.name, short])))
            values = [value for name in fields if (value := getattr(person, name))]
            found.append(Particulars(entity=subject.entity, names=names, details=values, is_subject=True))
        filer = self.institution
        values = [getattr(filer, name) for name in self.regime.quoted_fields]
        found.append(Particulars(names=[filer.name] if filer.name else [], details=list(filter(None, values))))
        found.append(Particulars(details=self._figures()))
        return [each for each in found if each.names or each.details]

    def _figures(self) -> list[str]:
        if not self.report.is_fincen:
            return [self.prior_filed_as] if self.prior_filed_as else []
        sheet, activity = self.stored_sheet, self.details.activity
        values = [self.prior_bsa_id] if self.prior_bsa_id.strip("0") else []
        values += [f"USD {dollars:,}" for dollars in (self.dollars, self.cumulative_dollars) if dollars is not None]
        rates = needed_rates(sheet, activity)
        values += [
            f"{currency} 1 = USD {rate.dollars}" for currency, rate in rates.items() if currency and rate.dollars
        ]
        if self.transactions_file.is_cut:
            values.append(self.transactions_file.description)
        return list(dict.fromkeys([*values, *(each.text for each in self.required_text)]))


def frozen_files(report: Report) -> dict[str, bytes]:
    """What approval freezes, under the names that the evidence bundle gives it."""
    return {
        "narrative.txt": report.narrative.encode(),
        "evidence.json": report.evidence.encode(),
        "details.json": report.details.encode(),
        "institution.json": report.institution.encode(),
    }


def checksums(files: dict[str, bytes]) -> bytes:
    """The files' checksums, as `sha256sum` prints them."""
    return "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items()).encode()


def digest(report: Report) -> str:
    return hashlib.sha256(checksums(frozen_files(report))).hexdigest()


def is_intact(report: Report) -> bool:
    return not report.is_frozen or digest(report) == report.digest
