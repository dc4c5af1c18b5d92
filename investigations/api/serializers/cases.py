"""Serializers for cases, notes and attachments."""

from typing import Any

from rest_framework import serializers as s

from investigations.api.serializers.decisions import RevisionSerializer
from investigations.api.serializers.queues import UsernameField
from investigations.cases.queries import alerts_of
from investigations.models import Alert, Case
from investigations.serializer_fields import IdField


class CaseFilterSerializer(s.Serializer[Any]):
    status = s.ChoiceField(Case.Status.values, required=False)
    owner = UsernameField(required=False)


class CaseSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    title = s.CharField()
    owner = s.CharField()
    status = s.CharField()
    revision = s.IntegerField()
    created_at = s.DateTimeField()
    merged_into = s.IntegerField(source="merged_into_id", allow_null=True)
    alert_count = s.IntegerField()
    undecided = s.IntegerField()
    at_stake = s.FloatField()
    note_count = s.IntegerField()


class CaseDetailSerializer(CaseSerializer):
    alerts = s.SerializerMethodField()

    def get_alerts(self, case: Case) -> list[int]:
        return list(alerts_of(case).values_list("pk", flat=True))


class NewCaseSerializer(s.Serializer[Any]):
    alert = IdField()
    title = s.CharField(default="", allow_blank=True, help_text="By default the alert's.")


class CaseEditSerializer(RevisionSerializer):
    title = s.CharField(required=False)
    owner = UsernameField(required=False)
    status = s.ChoiceField([Case.Status.OPEN.value, Case.Status.WAITING.value], required=False)


class AddedAlertSerializer(s.Serializer[Any]):
    alert = s.PrimaryKeyRelatedField(queryset=Alert.objects.all(), pk_field=IdField())


class ClosingSerializer(RevisionSerializer):
    reason = s.CharField(help_text="The conclusion.")


class ReopeningSerializer(s.Serializer[Any]):
    reason = s.CharField(default="", allow_blank=True)


class MergeSerializer(RevisionSerializer):
    into = s.PrimaryKeyRelatedField(queryset=Case.objects.all(), pk_field=IdField())


class NoteSerializer(s.Serializer[Any]):
    id = s.IntegerField(read_only=True)
    author = s.CharField(read_only=True)
    created_at = s.DateTimeField(read_only=True)
    text = s.CharField()


class UploadSerializer(s.Serializer[Any]):
    file = s.FileField(allow_empty_file=True)


class AttachmentSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    name = s.CharField()
    size = s.IntegerField()
    sha256 = s.CharField()
    author = s.CharField()
    created_at = s.DateTimeField()
