"""A chain of reports, and which report holds each transaction.

A *line* is an initial or continuing report with its copies: its amendments, and the corrections of those that were
rejected. The copy approved last *stands* for the line. A *chain* is the lines that continue one another.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q

from accounts.roles import Permission
from investigations.activity import RowKey
from investigations.models import Report, ReportedTransaction, ReportStep
from investigations.reports.contents import Contents
from investigations.reports.evidence import REPORTED
from investigations.reports.form.details import Details
from investigations.reports.form.formats import parse_dollars
from scoring.db.bulk_sql import in_chunks

Kind = Report.Kind
LONG_FIELDS = ("narrative", "citations", "evidence", "details", "institution")


@dataclass(frozen=True)
class Place:
    """What a report is filed as, and what it follows."""

    kind: str
    prior: Report | None
    replaces: Report | None = None

    @classmethod
    def of(cls, report: Report) -> "Place":
        return cls(report.kind, report.prior, report.replaces)


class Chain:
    """The approved reports around one, as far as its case's owner may know of them, or all of them."""

    def __init__(self, report: Report, everything: bool = False) -> None:
        self.report, ancestors = report, _ancestors(report)
        owner = report.case.owner
        self._everything = everything or owner.may(Permission.SEE_ALL_REPORTS)
        self._cases = {each.case_id for each in (report, *ancestors)}
        # An approver who returns a report tells its writer of the other reports that stood in its way.
        returned = ReportStep.objects.filter(report=report.pk, kind=ReportStep.Kind.RETURNED).order_by("pk").last()
        self._told_at = returned.created_at if returned else None
        lines: dict[UUID, list[Report]] = {}
        origins: dict[UUID, UUID] = {}
        for each in sorted(_descendants([report, *ancestors][-1]), key=_approved_at):
            origins[each.pk] = origins[each.original_id] if each.original_id else each.pk
            lines.setdefault(origins[each.pk], []).append(each)
        self.lines = [line for line in lines.values() if self._is_known(line[0])]
        self.own_line = self._line_of(report if report.is_frozen else report.original)

    @property
    def earlier(self) -> list[Report]:
        """The standing reports that this one continues, oldest first."""
        before = self.lines.index(self.own_line) if self.own_line else len(self.lines)
        return [line[-1] for line in self.lines[:before]]

    @property
    def place(self) -> Place:
        """Where the report belongs now. FinCEN takes the correction of a rejected report as what that one was."""
        if not self.own_line:
            return Place(Kind.CONTINUING, self.earlier[-1]) if self.earlier else Place(Kind.INITIAL, None)
        if accepted := [each for each in self.own_line if not each.rejected_at]:
            kind, prior = Kind.AMENDMENT, accepted[-1]
        elif self.earlier:
            kind, prior = Kind.CONTINUING, self.earlier[-1]
        else:
            kind, prior = Kind.INITIAL, None
        last = self.own_line[-1]
        return Place(kind, prior, last if last.rejected_at else None)

    @property
    def earlier_dollars(self) -> int:
        return sum(Contents(each).dollars or 0 for each in self.earlier)

    def recounted(self, details: Details) -> Details:
        """With the earlier reports' dollars as they stand now, and whatever was added to them by hand."""
        if not details.continuing:
            return details
        now, typed = self.earlier_dollars, parse_dollars(details.activity.earlier_dollars)
        if details.counted_dollars is not None and typed is not None and now != details.counted_dollars:
            dollars = max(typed + now - details.counted_dollars, 0)
            details = details.model_copy(
                update={"activity": details.activity.changed({"earlier_dollars": str(dollars)})}
            )
        return details.model_copy(update={"counted_dollars": now})

    def own_transactions(self) -> set[RowKey]:
        """The keys of those that the report's line has reported, as it stands."""
        held = ReportedTransaction.objects.filter(report=self.own_line[-1]) if self.own_line else None
        return set() if held is None else set(held.values_list("source_id", "external_id"))

    def reported_elsewhere(self, keys: Iterable[RowKey]) -> dict[RowKey, Report]:
        """Those that another line of the same institution holds. Of two that hold one, the first approved keeps it."""
        wanted, held = set(keys), ReportedTransaction.objects.values_list("source_id", "external_id", "report")
        holdings = [
            ((source, id), report)
            for some in in_chunks(list({id for _, id in wanted}))
            for source, id, report in held.filter(external_id__in=some)
            if (source, id) in wanted
        ]
        found = Report.objects.filter(pk__in={pk for _, pk in holdings}, filer=self.report.filer_id)
        holders = {each.pk: each for each in found.select_related("case").defer(*LONG_FIELDS) if self._is_known(each)}
        known = [(key, holders[pk]) for key, pk in holdings if pk in holders]
        first = dict(sorted(known, key=lambda each: _approved_at(each[1]), reverse=True))
        return {key: holder for key, holder in first.items() if holder not in self.own_line}

    def _line_of(self, member: Report | None) -> list[Report]:
        return next((line for line in self.lines if member in line), [])

    def _is_known(self, other: Report) -> bool:
        if self._everything or other.case_id in self._cases or other.case.owner_id == self.report.case.owner_id:
            return True
        return self._told_at is not None and _approved_at(other) < self._told_at


def take_place(report: Report) -> None:
    place = Chain(report).place
    report.kind, report.prior, report.replaces = place.kind, place.prior, place.replaces


def record_transactions(report: Report) -> None:
    """A newly approved report holds its transactions, in place of the one that it is a copy of."""
    ReportedTransaction.objects.filter(report__in=Chain(report).own_line).delete()
    keys = {entry.key for entry in Contents(report).stored_sheet.reported if entry.standing in REPORTED}
    ReportedTransaction.objects.bulk_create(
        ReportedTransaction(report=report, source_id=source, external_id=id) for source, id in sorted(keys)
    )


def copy_of(report: Report) -> Report | None:
    """Its amendment or its correction, unless it was decided not to file that."""
    copies = Report.objects.filter(Q(replaces=report) | Q(prior=report, kind=Kind.AMENDMENT))
    return copies.exclude(state=Report.State.NOT_FILED).defer(*LONG_FIELDS).order_by("created_at").last()


def _approved_at(report: Report) -> datetime:
    return report.approved_at or report.created_at


def _ancestors(report: Report) -> list[Report]:
    found = []
    while (parent := report.replaces or report.prior) is not None:
        found.append(report := parent)
    return found


def _descendants(root: Report) -> list[Report]:
    """The approved ones, with the root if it is approved."""
    frozen = Report.objects.filter(state__in=Report.FROZEN).select_related("case").defer(*LONG_FIELDS)
    found, newest = dict[UUID, Report](), list(frozen.filter(pk=root.pk))
    while newest:
        found |= {each.pk: each for each in newest}
        newest = list(frozen.filter(Q(prior__in=newest) | Q(replaces__in=newest)).exclude(pk__in=found))
    return list(found.values())
