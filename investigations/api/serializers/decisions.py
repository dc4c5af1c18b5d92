"""Serializers for one alert, its members and its decisions."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from graphml.rings.enums import MemberRole
from investigations.alerts import detail
from investigations.alerts.alert_triggers import triggers_of
from investigations.alerts.later_labels import later_labels
from investigations.alerts.members import Membership
from investigations.api.serializers.outside_alerts import AlertTriggerSerializer
from investigations.api.serializers.profiles import NamedEntitySerializer
from investigations.api.serializers.queues import ListedAlertSerializer
from investigations.models import Decision, Verdict
from investigations.queues.alert_list import ListedAlert
from investigations.serializer_fields import IdField
from investigations.timeline import timeline_events
from scoring.typologies import Typology


class MemberRoleSerializer(s.Serializer[Any]):
    entity = IdField()
    role = s.ChoiceField([each.value for each in MemberRole], allow_blank=True)


class ChoicesSerializer(s.Serializer[Any]):
    verdict = s.ChoiceField(Verdict.values)
    left_out = s.ListField(child=IdField(), required=False, help_text="Transactions, by seq, that get no label.")
    left_out_members = s.ListField(child=IdField(), required=False, help_text="Payers and payees, by entity id.")
    roles = MemberRoleSerializer(many=True, required=False, help_text="Changes to the suggested roles.")
    spare_own = s.BooleanField(
        required=False, help_text="Keep `fraud` off victims' and bystanders' own purchases, as by default."
    )


class RevisionSerializer(s.Serializer[Any]):
    revision = s.IntegerField(min_value=0, help_text="The one that you read.")


class VerdictSerializer(ChoicesSerializer, RevisionSerializer):
    reason = s.CharField()
    typology = s.ChoiceField(
        Typology.values,
        required=False,
        allow_blank=True,
        help_text="For `fraud` and `suspicious`. By default, what its triggers or its ring suggest.",
    )


class AlertAsSeenSerializer(RevisionSerializer):
    id = IdField()


class BulkVerdictSerializer(s.Serializer[Any]):
    alerts = AlertAsSeenSerializer(many=True)
    verdict = s.ChoiceField(Verdict.values)
    reason = s.CharField()


class UndoSerializer(s.Serializer[Any]):
    decision = IdField(required=False, help_text="By default the one that stands. Name it to make a retry safe.")
    reason = s.CharField(default="", allow_blank=True)


class BlockSerializer(s.Serializer[Any]):
    entities = s.ListField(child=IdField(), required=False)


class BlockCandidateSerializer(s.Serializer[Any]):
    entity = NamedEntitySerializer(source="party")
    role = s.CharField()
    here = s.IntegerField(help_text="Its transactions in this alert.")
    elsewhere = s.IntegerField()
    suggested = s.BooleanField()
    honest_first = s.BooleanField(help_text="It was in honest use before this fraud.")


class CoveredRowSerializer(s.Serializer[Any]):
    seq = s.IntegerField()
    id = s.CharField(source="external_id")
    source = s.CharField(source="source.name")  # type: ignore[assignment]


class CoverageSerializer(s.Serializer[Any]):
    covered = CoveredRowSerializer(many=True)
    left_out = CoveredRowSerializer(many=True)
    own = CoveredRowSerializer(many=True, help_text="The own purchases of victims and bystanders.")


class AlertMemberSerializer(s.Serializer[Any]):
    entity = NamedEntitySerializer(source="party")
    role = s.CharField()
    suggested_role = s.CharField()
    payments = s.IntegerField(help_text="Completed or pending, like `receipts`.")
    paid_attempts = s.IntegerField()
    paid = s.FloatField()
    paid_pending = s.FloatField()
    receipts = s.IntegerField()
    received_attempts = s.IntegerField()
    received = s.FloatField()
    received_pending = s.FloatField()
    events = s.IntegerField(help_text="The alert's rows with no amount that it is on.")
    to_review = s.IntegerField()
    known_fraud = s.IntegerField()
    top_score = s.FloatField(allow_null=True)


class TimelineEventSerializer(s.Serializer[Any]):
    at = s.DateTimeField()
    actor = s.CharField(help_text="Blank for the system.")
    action = s.CharField()
    summary = s.CharField()
    text = s.CharField()


class LaterLabelSerializer(s.Serializer[Any]):
    seq = s.IntegerField()
    id = s.CharField()
    source = s.CharField(source="row_source.name")  # type: ignore[assignment]
    value = s.CharField(source="label")
    known_at = s.DateTimeField()
    origin = s.CharField(source="source")
    overrides = s.BooleanField(help_text="Whether it counts instead of the verdict. Fraud does, whatever its date.")


class DecisionSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    alert = s.IntegerField(source="alert_id")
    verdict = s.CharField()
    reason = s.CharField()
    typology = s.CharField(help_text="What kind of crime a verdict of fraud or suspicious found, or blank.")
    actor = s.CharField()
    made_at = s.DateTimeField()
    transactions = s.SerializerMethodField(help_text="The ids of those of the first source that it covers.")
    left_out = s.SerializerMethodField()
    other_sources = s.SerializerMethodField(help_text="The ids of those that it covers, by further source.")
    left_out_of_other_sources = s.SerializerMethodField()
    roles = s.SerializerMethodField()
    blocked = s.ListField(child=s.IntegerField(), help_text="The block list's entries that it led to.")
    later_labels = s.SerializerMethodField(help_text="Labels that came after it and disagree, such as chargebacks.")
    undone_at = s.DateTimeField(allow_null=True)
    undone_by = s.CharField(allow_null=True)
    undo_reason = s.CharField()

    def get_transactions(self, decision: Decision) -> list[str]:
        return decision.transaction_ids()

    def get_left_out(self, decision: Decision) -> list[str]:
        return decision.transaction_ids(covered=False)

    def get_other_sources(self, decision: Decision) -> dict[str, list[str]]:
        return decision.further_ids()

    def get_left_out_of_other_sources(self, decision: Decision) -> dict[str, list[str]]:
        return decision.further_ids(covered=False)

    @extend_schema_field(MemberRoleSerializer(many=True))
    def get_roles(self, decision: Decision) -> Any:
        return list(decision.roles.exclude(role="").order_by("entity").values("entity", "role"))

    @extend_schema_field(LaterLabelSerializer(many=True))
    def get_later_labels(self, decision: Decision) -> Any:
        return [] if decision.undone_at else LaterLabelSerializer(later_labels(decision), many=True).data


class DecisionsSerializer(s.Serializer[Any]):
    decisions = DecisionSerializer(many=True)


class NewsSerializer(s.Serializer[Any]):
    since = s.DateTimeField()
    transactions = s.ListField(child=s.IntegerField(), help_text="Seqs of those that joined.")
    known_fraud = s.ListField(child=s.IntegerField(), help_text="Seqs of those that became known as fraud.")
    by_others = s.SerializerMethodField()

    @extend_schema_field(TimelineEventSerializer(many=True))
    def get_by_others(self, unseen: Any) -> Any:
        return TimelineEventSerializer(timeline_events(unseen.by_others), many=True).data


class SplitShareSerializer(s.Serializer[Any]):
    alert = s.IntegerField(source="alert_id", allow_null=True, help_text="Null for the part that needed no review.")
    size = s.IntegerField()
    at_stake = s.FloatField()


class AlertDetailSerializer(ListedAlertSerializer):
    merged_into = s.IntegerField(source="alert.merged_into_id", allow_null=True)
    split_into = SplitShareSerializer(
        source="alert.split_shares", many=True, help_text="If it was split up. `merged_into` got the most money."
    )
    top_score = s.IntegerField(source="alert.top_score_id", allow_null=True, help_text="The id for `explanations`.")
    cases = s.SerializerMethodField()
    evidence = s.SerializerMethodField()
    triggers = s.SerializerMethodField(help_text="The rules, lists and other systems that raised it.")
    decisions = s.SerializerMethodField(help_text="Newest first, with those that were undone.")
    earlier_alerts = s.SerializerMethodField(help_text="Decided alerts of the same ring or entity.")
    news = s.SerializerMethodField(help_text="Since your last look; null on a first look.")

    def get_cases(self, row: ListedAlert) -> list[int]:
        return list(row.alert.cases.order_by("pk").values_list("pk", flat=True))

    @extend_schema_field(AlertTriggerSerializer(many=True))
    def get_triggers(self, row: ListedAlert) -> Any:
        return AlertTriggerSerializer(triggers_of(row.alert), many=True).data

    def get_evidence(self, row: ListedAlert) -> list[str]:
        return detail.evidence_of(Membership(row.alert))

    @extend_schema_field(DecisionSerializer(many=True))
    def get_decisions(self, row: ListedAlert) -> Any:
        return DecisionSerializer(row.alert.decisions.order_by("-pk"), many=True).data

    def get_earlier_alerts(self, row: ListedAlert) -> list[int]:
        return [decision.alert_id for decision in detail.earlier_verdicts(row.alert)]

    @extend_schema_field(NewsSerializer(allow_null=True))
    def get_news(self, row: ListedAlert) -> Any:
        return None if self.context["news"] is None else NewsSerializer(self.context["news"]).data
