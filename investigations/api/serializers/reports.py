"""Serializers for the reports' API."""

from datetime import date
from functools import cached_property
from typing import Any

from rest_framework import serializers

from graphml.humanize import count
from investigations.models import Draft, Exchange, FilingBatch, FilingInstitution, Report, ReportStep, ReportVersion
from investigations.reports.actions import LONGEST_SAVED
from investigations.reports.case_evidence import revised_transactions
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents, is_intact
from investigations.reports.days import local_day
from investigations.reports.exports.corrections import corrections_of
from investigations.reports.form.ip_addresses import filed_ip_addresses, ip_addresses
from investigations.reports.prior_reports import related_reports

PlainSerializer = serializers.Serializer[Any]


def number(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=2**63 - 1, **options)


def revision() -> serializers.IntegerField:
    return number(help_text="The report's `revision` when you read it. If that is stale, the answer is 409.")


class ReportSummarySerializer(serializers.ModelSerializer[Report]):
    institution = serializers.IntegerField(source="filer_id", allow_null=True)
    regime = serializers.ChoiceField(FilingInstitution.Regime.choices, source="filer.regime", default="fincen")
    days_left = serializers.SerializerMethodField()

    class Meta:
        model = Report
        fields = [
            *("id", "case", "kind", "prior", "state", "version", "revision", "origin", "due_on", "days_left"),
            *("digest", "approved_at", "rejected_at", "replaces", "bsa_id", "filed_on", "created_at", "updated_at"),
            *("institution", "regime", "filing_reference"),
        ]

    def to_representation(self, instance: Report) -> dict[str, Any]:
        values = super().to_representation(instance)
        del values["filing_reference" if instance.is_fincen else "bsa_id"]
        return values

    def get_days_left(self, report: Report) -> int | None:
        return report.days_left(self._today)

    @cached_property
    def _today(self) -> date:
        return local_day()


class ReportStepSerializer(serializers.ModelSerializer[ReportStep]):
    actor = serializers.CharField()
    kind = serializers.CharField()

    class Meta:
        model = ReportStep
        fields = ["kind", "version", "actor", "created_at", "text"]


class ReportConfirmationSerializer(PlainSerializer):
    sentence = serializers.IntegerField(source="number")
    actor = serializers.CharField(source="confirmation.actor")
    reason = serializers.CharField(source="confirmation.reason", help_text="Empty unless it overrules the checker.")


class FincenFindingSerializer(PlainSerializer):
    severity = serializers.CharField(help_text="fatal, primary or secondary")
    code = serializers.CharField()
    text = serializers.CharField()
    where = serializers.CharField()


class FincenCorrectionsSerializer(PlainSerializer):
    rejected = serializers.BooleanField()
    amend_by = serializers.DateField(allow_null=True, help_text="Set while a primary warning awaits its amendment.")
    findings = FincenFindingSerializer(many=True)


class ReportSerializer(ReportSummarySerializer):
    amount_usd = serializers.IntegerField(allow_null=True, required=False, help_text="Not in a plain report.")
    activity = serializers.DictField(read_only=True)
    subjects = serializers.ListField(child=serializers.DictField(), read_only=True)
    victims = serializers.ListField(child=serializers.DictField(), read_only=True)
    facts = serializers.ListField(child=serializers.DictField(), read_only=True)
    check = serializers.DictField(read_only=True)
    problems = serializers.DictField(child=serializers.CharField(), read_only=True)
    blockers = serializers.ListField(child=serializers.CharField(), read_only=True)
    confirmations = ReportConfirmationSerializer(many=True, read_only=True)
    unconfirmed = serializers.ListField(
        child=serializers.IntegerField(),
        read_only=True,
        help_text="The places in `check.sentences` that an approver has yet to tick or overrule.",
    )
    conflicts = serializers.ListField(
        child=serializers.CharField(),
        read_only=True,
        help_text="What the case or another report has since contradicted. Each blocks approval.",
    )
    outdated = serializers.BooleanField(read_only=True)
    revised_transactions = serializers.DictField(
        child=serializers.CharField(),
        read_only=True,
        help_text="By seq, those that were `amended` or `taken back` since the evidence was gathered.",
    )
    ip_addresses = serializers.DictField(
        child=serializers.BooleanField(),
        required=False,
        help_text="Whether each is filed, which `activity.ip_addresses` overrules. Not in a plain report.",
    )
    corrections = FincenCorrectionsSerializer(
        allow_null=True, required=False, help_text="What FinCEN found wrong. Not in a plain report."
    )
    intact = serializers.BooleanField(read_only=True)
    history = ReportStepSerializer(many=True, read_only=True)
    related = ReportSummarySerializer(many=True, read_only=True)

    class Meta:
        model = Report
        fields = [
            *ReportSummarySerializer.Meta.fields,
            *("narrative", "amount_usd", "activity", "subjects", "victims", "facts", "check", "problems", "blockers"),
            *(
                "confirmations",
                "unconfirmed",
                "conflicts",
                "outdated",
                "revised_transactions",
                "ip_addresses",
                "corrections",
                "intact",
                "history",
                "related",
            ),
        ]

    def to_representation(self, instance: Report) -> dict[str, Any]:
        contents = Contents(instance)
        form = {part: contents.regime.form_fields[part] for part in ("activity", "subjects")}
        user, changes, is_open = self.context["request"].user, CaseChanges(instance), instance.state in Report.OPEN
        related, conflicts = related_reports(user, instance), changes.conflicts(user) if is_open else []
        blockers = [*([count(len(conflicts), "conflict")] if conflicts else []), *contents.blockers] if is_open else []
        return {
            **ReportSummarySerializer(instance).data,
            "narrative": instance.narrative,
            **(_fincen_fields(contents) if instance.is_fincen else {}),
            **contents.details.model_dump(mode="json", include=form),
            **contents.sheet.model_dump(mode="json", include={"victims", "facts"}),
            "check": contents.checked.model_dump(mode="json"),
            "problems": contents.problems,
            "blockers": blockers,
            "conflicts": conflicts,
            "confirmations": ReportConfirmationSerializer(
                [each for each in contents.doubtful if each.confirmation], many=True
            ).data,
            "unconfirmed": [each.number for each in contents.unconfirmed] if is_open else [],
            "outdated": is_open and changes.is_outdated,
            "revised_transactions": revised_transactions(contents.stored_sheet),
            "intact": is_intact(instance),
            "history": ReportStepSerializer(instance.steps.select_related("actor").order_by("pk"), many=True).data,
            "related": ReportSummarySerializer(related, many=True).data,
        }


def _fincen_fields(contents: Contents) -> dict[str, Any]:
    sheet, corrections = contents.stored_sheet, corrections_of(contents.report)
    filed = {ip.address for ip in filed_ip_addresses(sheet, contents.details)}
    return {
        "amount_usd": contents.dollars,
        "ip_addresses": {ip.address: ip.address in filed for ip in ip_addresses(sheet, contents.details)},
        "corrections": corrections and FincenCorrectionsSerializer(corrections).data,
    }


class ReportVersionSerializer(serializers.ModelSerializer[ReportVersion]):
    actor = serializers.CharField()

    class Meta:
        model = ReportVersion
        fields = ["number", "change", "actor", "created_at", "narrative"]


class ReportPieceSerializer(PlainSerializer):
    kind = serializers.CharField(help_text="same, removed or added")
    text = serializers.CharField()


class ReportDiffSerializer(PlainSerializer):
    version = ReportVersionSerializer()
    against = serializers.IntegerField(allow_null=True)
    narrative = ReportPieceSerializer(many=True)
    others = ReportPieceSerializer(many=True)


class ReportExchangeSerializer(serializers.ModelSerializer[Exchange]):
    class Meta:
        model = Exchange
        fields = ["sent_at", "sent", "status", "received"]


class ReportDraftSerializer(serializers.ModelSerializer[Draft]):
    is_running = serializers.BooleanField()
    failure = serializers.CharField()
    exchanges = ReportExchangeSerializer(many=True)

    class Meta:
        model = Draft
        fields = [
            "model",
            "created_at",
            "finished_at",
            "is_running",
            "cause",
            "failure",
            "stopped_by",
            "paragraphs",
            "placeholders",
            "exchanges",
        ]


class ReportBatchSerializer(serializers.ModelSerializer[FilingBatch]):
    actor = serializers.CharField()

    class Meta:
        model = FilingBatch
        fields = ["id", "actor", "created_at", "sha256", "reports"]


class ReportFilterSerializer(PlainSerializer):
    state = serializers.ChoiceField(Report.State.choices, required=False)
    case = number(required=False)
    institution = number(required=False)
    entity = number(required=False, help_text="Only reports with this entity as a subject.")


class NewReportSerializer(PlainSerializer):
    case = number()
    continues = serializers.UUIDField(required=False, help_text="The approved report that this one continues.")
    institution = number(required=False, help_text="Who files it. By default, the oldest institution in use.")
    not_filed_because = serializers.CharField(required=False, help_text="Records a decision not to file.")


class ReportChangeSerializer(PlainSerializer):
    revision = revision()
    narrative = serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_SAVED)
    activity = serializers.DictField(required=False, help_text="Fields of `activity` to change.")
    subjects = serializers.DictField(
        child=serializers.DictField(), required=False, help_text="By a subject's `key`, fields of its `person`."
    )


class ReportAgainstSerializer(PlainSerializer):
    against = number(required=False, help_text="By default, the version before.")
