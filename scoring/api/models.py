from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from graphml.models.names import MODEL_NAMES
from jobs.models import Job
from scoring import registry
from scoring.models import TrainedModel
from scoring.training import latest_training, start_training, usual_name


class TrainedModelSerializer(serializers.ModelSerializer[TrainedModel]):
    class Meta:
        model = TrainedModel
        fields = ["id", "name", "is_live", "metrics", "fit_until", "created_at", "promoted_at"]


class TrainingSerializer(serializers.ModelSerializer[Job]):
    # Without the job's id: gaps between ids would tell an admin of reports being drafted.
    name = serializers.CharField(source="params.name", allow_null=True)
    model = serializers.IntegerField(source="result.model", allow_null=True, help_text="Once it is done.")

    class Meta:
        model = Job
        fields = ["name", "state", "step", "progress", "error", "model", "created_at", "finished_at"]


class NewTrainingSerializer(serializers.Serializer[Any]):
    name = serializers.ChoiceField(MODEL_NAMES, required=False, help_text="By default, the kind that is live.")
    promote = serializers.BooleanField(default=False)


class Models(ApiView):
    needs = Permission.READ_SYSTEM

    @extend_schema(responses=TrainedModelSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Trained models, newest first."""
        return self.paged(TrainedModel.objects.order_by("-pk"), TrainedModelSerializer)


class OneModel(ApiView):
    needs = Permission.READ_SYSTEM

    @extend_schema(responses=TrainedModelSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(TrainedModelSerializer(get_object_or_404(TrainedModel, pk=pk)).data)


class Promotion(ApiView):
    needs = Permission.MANAGE_SYSTEM

    @extend_schema(request=None, responses=TrainedModelSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Make the model live, from the next request on."""
        registry.promote(self.actor, trained := get_object_or_404(TrainedModel, pk=pk))
        return Response(TrainedModelSerializer(trained).data)


class Training(ApiView):
    needs = {"GET": Permission.READ_SYSTEM, "POST": Permission.MANAGE_SYSTEM}

    @extend_schema(responses=TrainingSerializer)
    def get(self, request: Request) -> Response:
        """The training that is under way, or else the last one."""
        if (job := latest_training()) is None:
            raise Http404("No training has been started.")
        return Response(TrainingSerializer(job).data)

    @extend_schema(request=NewTrainingSerializer, responses={202: TrainingSerializer})
    def post(self, request: Request) -> Response:
        """Have a worker train a model on what is stored."""
        body = self.body(NewTrainingSerializer)
        job = start_training(self.actor, body["promote"], body.get("name") or usual_name())
        return Response(TrainingSerializer(job).data, status=202)
