"""The API for models: training, evaluation, promotion, shadow scoring and the schedule."""

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.authentication import Needs
from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from scoring.api.serializers import models as serializers
from scoring.api.sources import SOURCE_PARAMETER, BySource
from scoring.models import TrainedModel, source_pk
from scoring.registry import promotion, shadow
from scoring.registry.evaluations import request_evaluation
from scoring.registry.model_card import export_card
from scoring.registry.schedule import current_schedule, remove_schedule, set_schedule
from scoring.registry.training import cancel_training, default_model_name, latest_training_of, start_training

MANAGE = Permission.MANAGE_SYSTEM
NEEDS: Needs = {"GET": Permission.READ_SYSTEM, "POST": MANAGE, "PUT": MANAGE, "DELETE": MANAGE}


class TrainedModelViewSet(ApiViewSet, BySource):
    needs = NEEDS

    @extend_schema(parameters=[SOURCE_PARAMETER], responses=serializers.TrainedModelSerializer(many=True))
    def list_models(self, request: Request) -> Response:
        """A source's trained models, newest first."""
        models = (
            TrainedModel.objects.filter(source=source_pk(self.source))
            .select_related("source")
            .defer("parameters", "losses")
            .order_by("-pk")
        )
        return self.paged(models, serializers.TrainedModelSerializer)

    @extend_schema(responses=serializers.ModelRecordSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One model, with its mapping, parameters, evaluation report and comparison with the live model."""
        return Response(serializers.ModelRecordSerializer(get_object_or_404(TrainedModel, pk=pk)).data)

    @extend_schema(request=serializers.PromotionReasonSerializer, responses=serializers.TrainedModelSerializer)
    def promote(self, request: Request, pk: int) -> Response:
        """Make the model live, from the next request on."""
        trained = get_object_or_404(TrainedModel, pk=pk)
        promotion.promote(self.actor, trained, **self.body(serializers.PromotionReasonSerializer))
        return Response(serializers.TrainedModelSerializer(trained).data)

    @extend_schema(request=serializers.PromotionReasonSerializer, responses=serializers.TrainedModelSerializer)
    def roll_back(self, request: Request, pk: int) -> Response:
        """Replace this live model with the one that it replaced. The answer is that one."""
        live = get_object_or_404(TrainedModel, pk=pk)
        earlier = promotion.roll_back(self.actor, live, **self.body(serializers.PromotionReasonSerializer))
        return Response(serializers.TrainedModelSerializer(earlier).data)

    @extend_schema(request=None, responses={202: serializers.ModelRecordSerializer})
    def evaluate(self, request: Request, pk: int) -> Response:
        """Have its report and comparison made again, with today's labels and budget."""
        trained = get_object_or_404(TrainedModel, pk=pk)
        request_evaluation(self.actor, trained)
        return Response(serializers.ModelRecordSerializer(trained).data, status=202)

    @extend_schema(responses=serializers.ShadowScoreSerializer(many=True))
    def shadow_scores(self, request: Request, pk: int) -> Response:
        """The scores that it gave in shadow, newest first."""
        scores = get_object_or_404(TrainedModel, pk=pk).shadow_scores.select_related("transaction")
        return self.paged(scores.order_by("-transaction_id"), serializers.ShadowScoreSerializer)

    @extend_schema(request=None, responses=serializers.ModelRecordSerializer)
    def start_shadow(self, request: Request, pk: int) -> Response:
        """Have it score new transactions in shadow, in place of any other model that does."""
        trained = get_object_or_404(TrainedModel, pk=pk)
        shadow.start_shadow(self.actor, trained)
        return Response(serializers.ModelRecordSerializer(trained).data)

    @extend_schema(responses={204: None})
    def stop_shadow(self, request: Request, pk: int) -> Response:
        """Stop scoring in shadow. Its scores are kept."""
        shadow.stop_shadow(self.actor, get_object_or_404(TrainedModel, pk=pk))
        return Response(status=204)

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.BINARY})
    def card(self, request: Request, pk: int) -> FileResponse:
        """The model card: one self-contained page."""
        return export_card(self.actor, get_object_or_404(TrainedModel, pk=pk))


class TrainingViewSet(ApiViewSet, BySource):
    needs = NEEDS

    @extend_schema(parameters=[SOURCE_PARAMETER], responses=serializers.TrainingSerializer)
    def latest(self, request: Request) -> Response:
        """The source's training that is under way, or else the last one."""
        if (job := latest_training_of(self.source)) is None:
            raise Http404("No training has been started.")
        return Response(serializers.TrainingSerializer(job).data)

    @extend_schema(
        parameters=[SOURCE_PARAMETER],
        request=serializers.NewTrainingSerializer,
        responses={202: serializers.TrainingSerializer},
    )
    def start(self, request: Request) -> Response:
        """Have a worker train a model on what is stored."""
        body, source = self.body(serializers.NewTrainingSerializer), self.source
        name = body.get("name") or default_model_name(source)
        job = start_training(self.actor, body["promote"], name, body["reason"], source)
        return Response(serializers.TrainingSerializer(job).data, status=202)

    @extend_schema(
        parameters=[SOURCE_PARAMETER],
        request=serializers.CancellationSerializer,
        responses=serializers.TrainingSerializer,
    )
    def cancel(self, request: Request) -> Response:
        """End the source's training that is under way."""
        job = cancel_training(self.actor, **self.body(serializers.CancellationSerializer), source=self.source)
        return Response(serializers.TrainingSerializer(job).data)


@extend_schema(parameters=[SOURCE_PARAMETER])
class ScheduleView(BySource):
    needs = NEEDS

    @extend_schema(responses=serializers.TrainingScheduleSerializer)
    def get(self, request: Request) -> Response:
        if (schedule := current_schedule(self.source)) is None:
            raise Http404("No schedule is set.")
        return Response(serializers.TrainingScheduleSerializer(schedule).data)

    @extend_schema(request=serializers.TrainingScheduleSerializer, responses=serializers.TrainingScheduleSerializer)
    def put(self, request: Request) -> Response:
        """Have a challenger trained every so many days."""
        schedule = set_schedule(self.actor, **self.body(serializers.TrainingScheduleSerializer), source=self.source)
        return Response(serializers.TrainingScheduleSerializer(schedule).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        remove_schedule(self.actor, self.source)
        return Response(status=204)
