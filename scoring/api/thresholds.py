"""The API for the review and block thresholds."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from scoring.decisions.thresholds import current_thresholds, overdue_calibration, preview, set_rates
from scoring.models import Thresholds


class RatesSerializer(serializers.Serializer[Any]):
    review_rate = serializers.FloatField(min_value=0, max_value=1, help_text="The share to review: 0.02 is 2%.")
    block_rate = serializers.FloatField(min_value=0, max_value=1, help_text="The share to block, besides those.")


class ThresholdsSerializer(serializers.ModelSerializer[Thresholds]):
    blocking_suspended = serializers.BooleanField(
        default=False, help_text="What would be blocked is answered `review` for now."
    )
    problem = serializers.CharField(
        allow_null=True, default=None, help_text="Why a recalibration that is due has not happened."
    )

    class Meta:
        model = Thresholds
        exclude = ["id"]


def _described(thresholds: Thresholds) -> Response:
    overdue = overdue_calibration()
    state = {"blocking_suspended": bool(overdue and overdue.suspends_blocking), "problem": overdue and str(overdue)}
    return Response(ThresholdsSerializer(thresholds).data | state)


class BandSerializer(serializers.Serializer[Any]):
    score_from = serializers.FloatField(allow_null=True)
    transactions = serializers.IntegerField()
    share = serializers.FloatField()
    amount = serializers.FloatField()
    known_fraud = serializers.IntegerField()


class RatesPreviewSerializer(serializers.Serializer[Any]):
    model = serializers.IntegerField(source="model.pk")
    transactions = serializers.IntegerField()
    block = BandSerializer()
    review = BandSerializer()
    allow = BandSerializer()


class ThresholdsViewSet(ApiViewSet):
    needs = {"GET": Permission.READ_SYSTEM, "PUT": Permission.MANAGE_SYSTEM}

    @extend_schema(responses=ThresholdsSerializer)
    def retrieve(self, request: Request) -> Response:
        """The target rates, and the scores that meet them."""
        if (thresholds := current_thresholds()) is None:
            raise Http404("No thresholds are set, so no score blocks.")
        return _described(thresholds)

    @extend_schema(request=RatesSerializer, responses=ThresholdsSerializer)
    def set_rates(self, request: Request) -> Response:
        """Set the target rates. They apply from the next request on."""
        return _described(set_rates(self.actor, **self.body(RatesSerializer)))

    @extend_schema(parameters=[RatesSerializer], responses=RatesPreviewSerializer)
    def preview(self, request: Request) -> Response:
        """What two rates would have done with the last seven days. Nothing is changed."""
        return Response(RatesPreviewSerializer(preview(**self.query(RatesSerializer))).data)
