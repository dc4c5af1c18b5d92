"""The API routes `POST reports/{id}/STEP`: each hands its body to one action, and answers with the report."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from accounts.roles import Permission
from investigations.api.reports.base import WRITE, ReportView
from investigations.api.reports.institutions import find_institution
from investigations.api.serializers.reports import ReportSerializer, number, revision
from investigations.models import Report
from investigations.reports import actions, confirmations, filing, workflow
from investigations.reports.filer_change import change_institution
from investigations.reports.plain.filing import record_reference

APPROVE = Permission.APPROVE_REPORTS
SENTENCE = "A place in `check.sentences`, from 0."


def step(
    name: str, act: Callable[..., Report], about: str, role: Permission = WRITE, status: int = 200, **fields: Any
) -> URLPattern:
    """`fields` are named as the action's arguments."""
    serializer = type(f"Report{name.title().replace('-', '')}Serializer", (serializers.Serializer,), dict(fields))

    class Step(ReportView):
        needs = role

        @extend_schema(
            f"reports_{name.replace('-', '_')}",
            description=about,
            request=serializer if fields else None,
            responses={status: ReportSerializer},
        )
        def post(self, request: Request, pk: UUID) -> Response:
            return self.answer(act(self.actor, self.report(pk), **self.body(serializer)), status)

    return path(f"reports/<uuid:pk>/{name}", Step.as_view())


def _sentence_numbers() -> serializers.ListField:
    return serializers.ListField(child=number(help_text=SENTENCE), max_length=actions.LONGEST_SAVED)


def _not_file(actor: User, report: Report, reason: str) -> Report:
    return workflow.decide_not_to_file(actor, report.case, reason, report)


def _move(actor: User, report: Report, institution: int, revision: int) -> Report:
    return change_institution(actor, report, find_institution(institution), revision)


urlpatterns = [
    step("compose", actions.compose_again, "Replace the narrative with the composed draft.", revision=revision()),
    step(
        "required-text",
        actions.add_required_text,
        "Add the sentences that FinCEN wants and the narrative lacks.",
        revision=revision(),
    ),
    step("restore", actions.restore_version, "Bring back a version's narrative.", number=number(), revision=revision()),
    step("gather", actions.gather_again, "Gather the evidence again from the case as it is now."),
    step(
        "facts",
        actions.add_fact,
        "Add a fact from outside the system to the evidence.",
        status=201,
        text=serializers.CharField(),
        source=serializers.CharField(),
    ),
    step(
        "subjects",
        actions.add_subject,
        "Add a subject who isn't in the data, with the fields of a subject's `person`.",
        status=201,
        person=serializers.DictField(source="values"),
    ),
    step(
        "standing",
        actions.set_standing,
        "Say whether a payer or payee is a subject, a victim or neither.",
        entity=number(),
        standing=serializers.ChoiceField(["subject", "victim", "neither"]),
    ),
    step("institution", _move, "Move a draft to another institution.", institution=number(), revision=revision()),
    step("submit", workflow.submit_report, "Send the report for review.", revision=revision()),
    step("withdraw", workflow.withdraw_report, "Take the report back from review."),
    step(
        "return",
        workflow.return_report,
        "Return the report with comments.",
        APPROVE,
        comment=serializers.CharField(),
        revision=revision(),
    ),
    step(
        "confirm",
        confirmations.confirm_sentences,
        "Tick sentences that are `not_checkable`. Approval needs each of them ticked.",
        APPROVE,
        sentences=_sentence_numbers(),
        revision=revision(),
    ),
    step(
        "overrule",
        confirmations.overrule_sentence,
        "Accept a `contradicted` sentence, with a reason.",
        APPROVE,
        sentence=number(help_text=SENTENCE),
        reason=serializers.CharField(),
        revision=revision(),
    ),
    step(
        "unconfirm",
        confirmations.unconfirm_sentences,
        "Take back ticks or overrulings.",
        APPROVE,
        sentences=_sentence_numbers(),
        revision=revision(),
    ),
    step(
        "approve", workflow.approve_report, "Freeze and hash the report. No author may.", APPROVE, revision=revision()
    ),
    step("not-file", _not_file, "Record a decision not to file.", reason=serializers.CharField()),
    step("reopen", workflow.reopen_report, "Take back a decision not to file."),
    step("amend", workflow.amend_report, "Start an amendment, which is a new report.", status=201),
    step("reject", filing.record_rejection, "Record that the filing was rejected.", reason=serializers.CharField()),
    step("correct", workflow.correct_report, "Start a rejected report's correction, a new report.", status=201),
    step(
        "file",
        filing.record_bsa_id,
        "Record the BSA id that FinCEN gave the report.",
        bsa_id=serializers.CharField(),
        filed_on=serializers.DateField(required=False),
    ),
    step(
        "reference",
        record_reference,
        "Record that a plain report was filed, under any reference or none.",
        reference=serializers.CharField(allow_blank=True),
        filed_on=serializers.DateField(required=False),
    ),
]
