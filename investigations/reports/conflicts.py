"""What has happened since a report's evidence was gathered. What contradicts the report blocks its approval."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from accounts.models import User
from accounts.roles import Permission
from graphml.humanize import count, some_of
from investigations.activity import ActivityRow, ReviewStatus, RowKey
from investigations.models import Alert, Report
from investigations.reports.case_evidence import basis_of, current_evidence, stated_values
from investigations.reports.chain import Chain, Place
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence, Review
from investigations.reports.form.subjects import with_standings
from investigations.sources import counted, current_sources

MOST_NAMED = 3
FOUND_FRAUD = (ReviewStatus.FRAUD, ReviewStatus.KNOWN_FRAUD)


@dataclass
class CaseChanges:
    """A report beside its case and the other reports as they are now. A mere addition contradicts nothing."""

    report: Report

    @cached_property
    def is_outdated(self) -> bool:
        """Whether gathering the evidence again would change it."""
        return basis_of(self._current) != self.report.basis or bool(
            self._of_the_case or self._of_the_chain(self._chain)
        )

    @property
    def contradictions(self) -> list[str]:
        """Of the evidence, by the case. An approved report may have some too."""
        return self._of_the_case

    @property
    def corrected_prior_id(self) -> str:
        """The BSA id that an approved report's prior has now, if the report gives it another."""
        prior, given = self.report.prior, self._contents.prior_bsa_id
        return prior.bsa_id if prior and given.strip("0") and given != prior.bsa_id else ""

    def conflicts(self, user: User) -> list[str]:
        """Why a report under way can't be approved, as far as the user may know of other reports."""
        found = [*self._of_the_case, *self._of_the_chain(self._chain)]
        if not found and user.may(Permission.SEE_ALL_REPORTS):
            found = self._of_hidden_reports()
        prior = self._chain.place.prior
        if prior is not None and prior.rejected_at:
            found.append("The report that it continues was rejected, and must be corrected first.")
        return found + [
            f"“{sentence}” was drafted from a verdict that has since changed. Rewrite it, or compose again."
            for sentence in self._contents.details.outdated_sentences
            if sentence in self.report.narrative
        ]

    @cached_property
    def _contents(self) -> Contents:
        return Contents(self.report)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.report)

    @cached_property
    def _current(self) -> Evidence:
        return current_evidence(self.report)

    @cached_property
    def _of_the_case(self) -> list[str]:
        stored = self._contents.stored_sheet
        found = [*_changed_verdicts(stored.reviews), *self._changed_transactions(stored)]
        return found or list(_changed_roles(stored, with_standings(self._current, self._contents.details)))

    def _changed_transactions(self, stored: Evidence) -> Iterator[str]:
        now = {entry.key: entry for entry in self._current.reported}
        gone = [entry.key for entry in stored.reported if entry.key not in now]
        twice = self._chain.reported_elsewhere(gone)
        changed = [entry.key for entry in stored.reported if entry.key in now and _differs(entry, now[entry.key])]
        dropped = (self._chain.own_transactions() & now.keys()) - {entry.key for entry in stored.reported}
        for keys, what in [
            (list(twice), "already in another report"),
            ([key for key in gone if key not in twice], "cleared, left out, taken back or no longer in the case"),
            (changed, "amended, or no longer found to be fraud"),
            (sorted(dropped), "missing, though reported earlier and still suspicious"),
        ]:
            if keys:
                yield f"{_named(keys)} {'is' if len(keys) == 1 else 'are'} {what}."

    def _of_the_chain(self, chain: Chain) -> list[str]:
        if chain.place != Place.of(self.report):
            return ["The report that it follows has since been amended, continued, rejected or accepted."]
        if self._contents.misnames_prior:
            return ["The narrative names the prior report wrongly: this one is filed with another id for it."]
        details = self._contents.details
        if chain.recounted(details).activity != details.activity:
            return ["The amount in the earlier reports has changed."]
        return []

    def _of_hidden_reports(self) -> list[str]:
        chain = Chain(self.report, everything=True)
        keys = {entry.key for entry in self._contents.stored_sheet.reported} - chain.own_transactions()
        holders = chain.reported_elsewhere(keys)
        cases = some_of([str(pk) for pk in sorted({each.case_id for each in holders.values()})], MOST_NAMED)
        found = [f"A report on case {cases} already holds {_named(sorted(holders))}."] if holders else []
        hint = "The case's owner can't see that. Returning this report lets them take it in."
        return [f"{each} {hint}" for each in found or self._of_the_chain(chain)]


def _named(keys: list[RowKey]) -> str:
    sources = current_sources()
    nouns = Counter(sources[source].noun for source, _ in keys)
    return f"{counted(nouns)} ({some_of([id for _, id in keys], MOST_NAMED)})"


def _differs(then: ActivityRow, now: ActivityRow) -> bool:
    if (then.seq, stated_values(then)) != (now.seq, stated_values(now)):
        return True
    if then.standing in FOUND_FRAUD:
        return now.standing not in FOUND_FRAUD
    return now.standing != then.standing and then.standing != ReviewStatus.FRESH and now.standing not in FOUND_FRAUD


def _changed_verdicts(reviews: list[Review]) -> Iterator[str]:
    given = {review.alert: review for review in reviews if review.verdict}
    for alert in Alert.objects.filter(pk__in=given).order_by("pk"):
        if alert.decided_at != given[alert.pk].decided_at or alert.verdict != given[alert.pk].verdict:
            then = f", and it is now decided as {alert.verdict}" if alert.verdict else ""
            if alert.verdict == given[alert.pk].verdict:
                then = " and given anew, perhaps with another typology or reason"
            yield f"The verdict of {given[alert.pk].verdict} on alert {alert.pk} was undone{then}."


def _changed_roles(stored: Evidence, current: Evidence) -> Iterator[str]:
    for name, before, after in [
        ("subject", stored.subjects, current.subjects),
        ("victim", stored.victims, current.victims),
    ]:
        now = {member.party.id: member for member in after}
        changed = [
            str(member.party)
            for member in before
            if (found := now.get(member.party.id)) is None
            or (member.role and found.decided and found.role not in ("", member.role))
        ]
        if changed:
            yield f"The case now gives another role to {count(len(changed), name)} ({some_of(changed, MOST_NAMED)})."
