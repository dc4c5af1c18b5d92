"""The API for the review and block thresholds."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from scoring.api.sources import SOURCE_PARAMETER, BySource
from scoring.decisions.thresholds import (
    current_thresholds,
    overdue_calibration,
    preview,
    preview_scores,
    set_rates,
    set_scores,
)
from scoring.models import Thresholds

RATES, SCORES = {"review_rate", "block_rate"}, {"review_from", "block_from"}


class RatesSerializer(serializers.Serializer[Any]):
    """Both rates, or else scores. Where a score is null or left out, none earns that decision."""

    review_rate = serializers.FloatField(min_value=0, max_value=1, required=False, help_text="To review: 0.02 is 2%.")
    block_rate = serializers.FloatField(min_value=0, max_value=1, required=False, help_text="To block, besides those.")
    review_from = serializers.FloatField(min_value=0, max_value=1, required=False, allow_null=True)
    block_from = serializers.FloatField(min_value=0, max_value=1, required=False, allow_null=True)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if not given.keys() & SCORES:
            if missing := RATES - given.keys():
                raise serializers.ValidationError(dict.fromkeys(sorted(missing), "This field is required."))
            return given
        if given.keys() & RATES:
            raise serializers.ValidationError("Give either rates or scores, and not both.")
        return dict.fromkeys(SCORES) | given


class ThresholdsSerializer(serializers.ModelSerializer[Thresholds]):
    blocking_suspended = serializers.BooleanField(
        default=False, help_text="What would be blocked is answered `review` for now."
    )
    problem = serializers.CharField(
        allow_null=True, default=None, help_text="Why a recalibration that is due has not happened."
    )

    class Meta:
        model = Thresholds
        exclude = ["id", "source"]


def _described(thresholds: Thresholds) -> Response:
    overdue = overdue_calibration(thresholds.source_id)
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


@extend_schema(parameters=[SOURCE_PARAMETER])
class ThresholdsViewSet(ApiViewSet, BySource):
    needs = {"GET": Permission.READ_SYSTEM, "PUT": Permission.MANAGE_SYSTEM}

    @extend_schema(responses=ThresholdsSerializer)
    def retrieve(self, request: Request) -> Response:
        """The target rates, and the scores that meet them. The rates are null if the scores were set themselves."""
        if (thresholds := current_thresholds(self.source)) is None:
            raise Http404("No thresholds are set, so no score blocks.")
        return _described(thresholds)

    @extend_schema(request=RatesSerializer, responses=ThresholdsSerializer)
    def set_rates(self, request: Request) -> Response:
        """Set the target rates, or the scores themselves. They apply from the next request on."""
        body = self.body(RatesSerializer)
        setter = set_rates if body.keys() == RATES else set_scores
        return _described(setter(self.actor, **body, source=self.source))

    @extend_schema(parameters=[RatesSerializer], responses=RatesPreviewSerializer)
    def preview(self, request: Request) -> Response:
        """What two rates or scores would have done with the last seven days. Nothing is changed."""
        asked = self.query(RatesSerializer)
        planned = (preview if asked.keys() == RATES else preview_scores)(**asked, source=self.source)
        return Response(RatesPreviewSerializer(planned).data)
