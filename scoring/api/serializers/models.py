"""Serializers for trained models, trainings and the schedule."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphml.evaluation.challenger_verdict import BETTER, LEVEL, UNDECIDED, WORSE
from graphml.models.catalogue import MODEL_NAMES
from jobs.models import Job
from scoring.models import Comparison, Evaluation, Promotion, Shadow, ShadowScore, TrainedModel, TrainingSchedule
from scoring.registry import promotion
from scoring.registry.evaluations import evaluation_of, pending_evaluation
from scoring.registry.model_card import promotions_of
from scoring.registry.shadow import shadow_of
from scoring.registry.training import losses_of, origin_of


class TrainedModelSerializer(serializers.ModelSerializer[TrainedModel]):
    state = serializers.ChoiceField(["live", "challenger", "retired"])
    source = serializers.CharField(help_text="The source whose rows it scores.")  # type: ignore[assignment]

    class Meta:
        model = TrainedModel
        fields = [
            "id",
            "name",
            "source",
            "state",
            "is_live",
            "origin",
            "metrics",
            "fit_until",
            "created_at",
            "promoted_at",
        ]


class EvaluationSerializer(serializers.ModelSerializer[Evaluation]):
    class Meta:
        model = Evaluation
        fields = ["report", "problem", "budget", "at"]


class ModelComparisonSerializer(serializers.ModelSerializer[Comparison]):
    verdict = serializers.ChoiceField([BETTER, LEVEL, WORSE, UNDECIDED], source="result.verdict")

    class Meta:
        model = Comparison
        fields = ["live", "verdict", "result", "at"]


class ShadowSerializer(serializers.ModelSerializer[Shadow]):
    class Meta:
        model = Shadow
        fields = ["is_on", "result", "problem", "started_at", "ended_at"]


class ShadowScoreSerializer(serializers.ModelSerializer[ShadowScore]):
    id = serializers.CharField(source="transaction.external_id")
    score = serializers.FloatField(source="probability")

    class Meta:
        model = ShadowScore
        fields = ["id", "score", "model"]


class PromotionSerializer(serializers.ModelSerializer[Promotion]):
    actor = serializers.CharField(allow_null=True)
    verdict = serializers.CharField(source="comparison.verdict", allow_null=True)

    class Meta:
        model = Promotion
        fields = ["model", "previous", "is_rollback", "verdict", "reason", "actor", "at"]


class ModelRecordSerializer(TrainedModelSerializer):
    mapping = serializers.JSONField(source="mapping.content")
    mapping_version = serializers.IntegerField(source="mapping_id")
    evaluation = serializers.SerializerMethodField()
    comparison = serializers.SerializerMethodField(help_text="With the live model.")
    shadow = serializers.SerializerMethodField()
    promotions = serializers.SerializerMethodField()
    is_being_evaluated = serializers.SerializerMethodField()
    needs_reason = serializers.SerializerMethodField(help_text="Whether promoting it does.")

    class Meta:
        model = TrainedModel
        fields = [
            *TrainedModelSerializer.Meta.fields,
            *("checksum", "mapping_version", "mapping", "parameters", "losses", "evaluation", "is_being_evaluated"),
            *("comparison", "needs_reason", "shadow", "promotions"),
        ]

    @extend_schema_field(EvaluationSerializer(allow_null=True))
    def get_evaluation(self, trained: TrainedModel) -> Any:
        return (found := evaluation_of(trained)) and EvaluationSerializer(found).data

    @extend_schema_field(ModelComparisonSerializer(allow_null=True))
    def get_comparison(self, trained: TrainedModel) -> Any:
        return (found := promotion.comparison_with_live(trained)) and ModelComparisonSerializer(found).data

    @extend_schema_field(ShadowSerializer(allow_null=True))
    def get_shadow(self, trained: TrainedModel) -> Any:
        return (found := shadow_of(trained)) and ShadowSerializer(found).data

    @extend_schema_field(PromotionSerializer(many=True))
    def get_promotions(self, trained: TrainedModel) -> Any:
        return PromotionSerializer(promotions_of(trained), many=True).data

    def get_is_being_evaluated(self, trained: TrainedModel) -> bool:
        return pending_evaluation(trained) is not None

    def get_needs_reason(self, trained: TrainedModel) -> bool:
        return bool(promotion.promotion_objection(trained))


class TrainingSerializer(serializers.ModelSerializer[Job]):
    # Without the job's id: gaps between ids would tell an admin of reports being drafted.
    name = serializers.CharField(source="params.name", allow_null=True)
    model = serializers.IntegerField(source="result.model", allow_null=True, help_text="Once it is done.")
    not_promoted = serializers.CharField(source="result.not_promoted", allow_null=True, help_text="Why, if asked.")
    origin = serializers.SerializerMethodField()
    losses = serializers.SerializerMethodField(help_text="By member and step: on fitted rows, and on later ones.")

    class Meta:
        model = Job
        fields = [
            *("name", "origin", "state", "step", "progress", "losses", "error"),
            *("model", "not_promoted", "created_at", "finished_at"),
        ]

    def get_origin(self, job: Job) -> str:
        return origin_of(job)

    def get_losses(self, job: Job) -> dict[str, list[list[float]]]:
        return losses_of(job)


class CancellationSerializer(serializers.Serializer[Any]):
    created_at = serializers.DateTimeField(required=False, help_text="The training's, so that a retry ends no other.")


class PromotionReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(default="", allow_blank=True, help_text="Needed to promote a worse model.")


class NewTrainingSerializer(PromotionReasonSerializer):
    name = serializers.ChoiceField(MODEL_NAMES, required=False, help_text="By default, the kind that is live.")
    promote = serializers.BooleanField(default=False)


class TrainingScheduleSerializer(serializers.ModelSerializer[TrainingSchedule]):
    every_days = serializers.IntegerField()
    hour = serializers.IntegerField(help_text="0 to 23, in the mapping's time zone.")
    name = serializers.ChoiceField(MODEL_NAMES, default="", allow_blank=True, help_text="Blank: the kind that is live.")

    class Meta:
        model = TrainingSchedule
        fields = ["every_days", "hour", "name", "next_at"]
        read_only_fields = ["next_at"]
