"""The events that trigger notices, read from the database. A second pass gives the same keys, and no new notice."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import AuditEntry, User
from accounts.roles import Permission, Role
from investigations.models import Alert, Case, Draft, Queue, Report, ReportStep
from investigations.queues.filters import due_soon
from investigations.reports.access import is_author, may_write_report
from investigations.reports.days import local_day
from investigations.rules.problems import rule_problems
from jobs.models import Job
from monitoring.feed_silence import current_feed
from monitoring.models import Notice
from monitoring.notices.by_source import about, key_of, page_of
from monitoring.notices.inbox import NewNotice, to_admins
from scoring.models import Source

RECENT = timedelta(days=7)
# A job of these kinds shows that a report exists.
REPORT_JOBS = ("draft",)
JOB_NAMES = {
    "train": "Training",
    "score": "Scoring or importing",
    "import": "An import",
    "take_back": "Taking back an import",
    "pull": "Pulling",
    "rings": "Ring finding",
}
JOB_PAGES = {"train": "/models/", "evaluate": "/models/", "import": "/data/", "take_back": "/data/"}
# Days left, and how that is put.
REPORT_DEADLINES = {-1: "is overdue", 1: "is due by tomorrow", 7: "is due within a week"}
# How each is put, and the part of the date with which it is told again.
RULE_PROBLEMS = {
    "broken": ("can't be worked out", "%F"),
    "floods": ("floods", "%F"),
    "stale": ("has gone stale", "%Y-%m"),
}
IN_REVIEW = "A report is waiting for review."
SENT_BACK = {
    ReportStep.Kind.RETURNED.value: "A report was returned to you.",
    ReportStep.Kind.REJECTED.value: "A report was not accepted, and has to be filed again.",
}

Deliveries = Iterator[tuple[User, NewNotice]]


def due_notices() -> Deliveries:
    on_reports = chain(_failed_drafts(), _in_review(), _sent_back(), _due_reports())
    on_casework = chain(_due_alerts(), _handed_cases())
    return chain(_stopped_feed(), _failed_jobs(), _rule_problems(), on_reports, on_casework)


def outdated_notices() -> QuerySet[Notice]:
    """Unread calls to review a report that has since been approved, returned or taken back."""
    current = [f"step:{step}" for step in _submissions(Q()).values()]
    return Notice.objects.filter(report__isnull=False, title=IN_REVIEW, read_at=None).exclude(key__in=current)


def _stopped_feed() -> Deliveries:
    for source in Source.objects.all():
        feed = current_feed(source)
        if feed.stopped and feed.last_arrival:
            title = f"The feed has stopped: no {source.noun} has arrived since {feed.last_arrival:%A %d %B, %H:%M} UTC."
            text = "Until it resumes, a quiet queue doesn't mean a quiet day."
            key = key_of(source, f"feed:{feed.last_arrival.isoformat()}")
            yield from to_admins(key, Notice.Kind.FEED, about(source, title), text, page_of(source, "/monitoring/"))


def _failed_jobs() -> Deliveries:
    failed = Job.objects.filter(state=Job.State.FAILED, finished_at__gt=timezone.now() - RECENT)
    # Someone is looking on while an upload is inspected, and when they press Ctrl-C.
    for job in failed.exclude(kind__in=[*REPORT_JOBS, "inspect"]).exclude(error="Interrupted."):
        title = f"{JOB_NAMES.get(job.kind, f'The {job.kind} job')} failed."
        # The schedule's jobs fail again every minute, so they are told of once a day.
        key = f"job:{job.pk}" if job.actor else f"job:{job.kind}:{job.finished_at:%F}"
        link = JOB_PAGES.get(job.kind, "")
        if job.actor:
            yield job.actor, NewNotice(key, Notice.Kind.JOB, title, job.error, link)
        if not (job.actor and job.actor.is_active and job.actor.last_login):  # nobody would see a program's notices
            yield from to_admins(key, Notice.Kind.JOB, title, job.error, link)


def _rule_problems() -> Deliveries:
    """To those who can stop the rule, and to its author."""
    for period, kind, text in rule_problems():
        state, again = RULE_PROBLEMS[kind]
        key, title = f"rule:{period.pk}:{kind}:{timezone.now():{again}}", f"Rule {period.rule_id} {state}."
        notice = NewNotice(key, Notice.Kind.RULE, title, f"{period.version}: {text}", f"/rules/{period.rule_id}/")
        authors = User.objects.filter(pk=period.version.author_id or 0, is_active=True)
        for user in {*User.objects.with_role(Role.APPROVER), *User.objects.with_role(Role.ADMIN), *authors}:
            yield user, notice


def _failed_drafts() -> Deliveries:
    failed = Q(state=Draft.State.FAILED) | Q(state=Draft.State.WAITING, job__state=Job.State.FAILED)
    recent = Draft.objects.filter(failed, created_at__gt=timezone.now() - RECENT)
    for draft in recent.select_related("actor").defer("placeholders"):
        yield draft.actor, _on_report(draft.report_id, f"draft:{draft.pk}", Notice.Kind.JOB, "A draft failed.")


def _in_review() -> Deliveries:
    """To the approvers who can approve it, once each time that it is sent."""
    newest = _submissions(Q(created_at__gt=timezone.now() - RECENT))
    for report in Report.objects.filter(pk__in=newest).only("kind", "prior"):
        notice = _on_report(report.pk, f"step:{newest[report.pk]}", Notice.Kind.REPORT, IN_REVIEW)
        yield from ((user, notice) for user in User.objects.with_role(Role.APPROVER) if not is_author(user, report))


def _submissions(chosen: Q) -> dict[UUID, int]:
    """For each report in review, the step that last sent it there."""
    steps = ReportStep.objects.filter(chosen, kind=ReportStep.Kind.SUBMITTED, report__state=Report.State.IN_REVIEW)
    return dict(steps.order_by("pk").values_list("report", "pk"))


def _sent_back() -> Deliveries:
    """To whoever owns the case, and whoever sent the report for review."""
    for step in ReportStep.objects.filter(kind__in=SENT_BACK, created_at__gt=timezone.now() - RECENT):
        report = _reports().get(pk=step.report_id)
        earlier = report.steps.filter(kind=ReportStep.Kind.SUBMITTED, pk__lt=step.pk).order_by("-pk")
        notice = _on_report(report.pk, f"step:{step.pk}", Notice.Kind.REPORT, SENT_BACK[step.kind])
        for user in {*_owners(report), *(each.actor for each in earlier[:1])}:
            if user.pk != step.actor_id and may_write_report(user, report.case):
                yield user, notice


def _due_reports() -> Deliveries:
    unfiled = _reports().exclude(state__in=[Report.State.FILED, Report.State.NOT_FILED]).exclude(due_on=None)
    if not unfiled.exists():
        return
    today = local_day()
    for report in unfiled.filter(due_on__lte=today + timedelta(max(REPORT_DEADLINES))):
        stage = min(days for days in REPORT_DEADLINES if (report.days_left(today) or 0) <= days)
        key, title = f"due:{report.pk}:{report.due_on}:{stage}", f"A report {REPORT_DEADLINES[stage]}."
        approvers = User.objects.with_role(Role.APPROVER) if report.state == Report.State.IN_REVIEW or stage < 0 else []
        for user in {*_owners(report), *approvers}:
            yield user, _on_report(report.pk, key, Notice.Kind.DEADLINE, title)


def _due_alerts() -> Deliveries:
    """An alert that nobody holds has no owner. The overview counts those."""
    held = Alert.objects.filter(state=Alert.State.OPEN, holder__isnull=False)
    if not held.exists():
        return
    for alert in held.filter(due_soon(Queue.in_use())).select_related("holder"):
        if alert.holder:
            state = "overdue" if alert.is_overdue else "near its deadline"
            title, link = f"Alert {alert.pk}, which you hold, is {state}.", f"/alerts/{alert.pk}/"
            yield alert.holder, NewNotice(f"alert:{alert.pk}:{state}", Notice.Kind.DEADLINE, title, link=link)


def _handed_cases() -> Deliveries:
    """To the new owner, while the case is still theirs."""
    changes = AuditEntry.objects.filter(action__in=["case.edited", "case.merged"], at__gt=timezone.now() - RECENT)
    for entry in changes:
        if entry.details.get("handed_to") in (None, entry.actor_name):
            continue
        case = Case.objects.select_related("owner").get(pk=entry.details.get("into", entry.target_id))
        if case.owner.username == entry.details["handed_to"]:
            fate = f"merged into your case {case.pk}" if "into" in entry.details else "handed to you"
            title, text = f"Case {entry.target_id} was {fate}.", f"From {entry.actor_name}."
            yield case.owner, NewNotice(f"case:{entry.number}", Notice.Kind.CASE, title, text, f"/cases/{case.pk}/")


def _reports() -> QuerySet[Report]:
    return Report.objects.select_related("case__owner").only("state", "due_on", "case")


def _owners(report: Report) -> list[User]:
    """The case's owner or, if they may not know of the report, the approvers."""
    owner = report.case.owner
    return [owner] if may_write_report(owner, report.case) else User.objects.with_role(Role.APPROVER)


def _on_report(report: UUID, key: str, kind: str, title: str) -> NewNotice:
    return NewNotice(key, kind, title, link=f"/reports/{report}/", needs=Permission.DRAFT_REPORTS, report_id=report)
