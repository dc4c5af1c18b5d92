"""API routes for the daily measures, monitoring's options and Prometheus metrics."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView, ApiViewSet
from accounts.roles import Permission
from monitoring.feed_silence import current_feed
from monitoring.metrics import exposition
from monitoring.models import Options
from monitoring.options import LONGEST_SILENCE, set_options
from monitoring.series import Period, PeriodSerializer
from monitoring.shifts import shifts_since
from scoring.api.sources import SOURCE_PARAMETER, BySource


class SeriesSerializer(s.Serializer[Any]):
    measure = s.CharField()
    subject = s.CharField(help_text="A link or a feature, or blank.")
    values = s.ListField(child=s.FloatField(allow_null=True), help_text="One for each of `days`.")


class ScoredWeekSerializer(s.Serializer[Any]):
    start = s.DateField()
    scored = s.IntegerField()
    flagged = s.IntegerField()
    frauds = s.IntegerField()
    labelled = s.FloatField()
    mature = s.BooleanField()
    precision = s.FloatField(allow_null=True)
    recall = s.FloatField(allow_null=True)


class ShiftSerializer(s.Serializer[Any]):
    measure = s.CharField()
    subject = s.CharField()
    first_day = s.DateField()
    last_day = s.DateField()
    ongoing = s.BooleanField()
    value = s.FloatField()
    usual = s.FloatField()
    cause = s.CharField()


class FeedStateSerializer(s.Serializer[Any]):
    last_arrival = s.DateTimeField(allow_null=True)
    watched = s.BooleanField()
    stopped = s.BooleanField()


class MonitoringSerializer(s.Serializer[Any]):
    days = s.ListField(child=s.DateField())
    series = SeriesSerializer(many=True)
    weeks = ScoredWeekSerializer(many=True)
    shifts = ShiftSerializer(many=True)
    feed = FeedStateSerializer()


class MonitoringOptionsSerializer(s.Serializer[Any]):
    retrain_on_shift = s.BooleanField()
    watch_feed = s.BooleanField()
    silence_hours = s.IntegerField(
        min_value=1, max_value=LONGEST_SILENCE, allow_null=True, help_text="Null learns it from when data has come."
    )


class MonitoringViewSet(ApiViewSet, BySource):
    needs = {"GET": Permission.READ_SYSTEM, "PUT": Permission.MANAGE_SYSTEM}

    @extend_schema(parameters=[PeriodSerializer, SOURCE_PARAMETER], responses=MonitoringSerializer)
    def measures(self, request: Request) -> Response:
        """Every measure by day, precision and recall by week, the shifts, and the state of the feed."""
        source = self.source
        period = Period(self.query(PeriodSerializer)["days"], source)
        series = [
            {"measure": measure, "subject": subject, "values": values}
            for measure, lines in period.series.items()
            for subject, values in lines.items()
        ]
        shifts = shifts_since(period.days[0], source) if period.days else []
        figures = vars(period) | {"series": series, "shifts": shifts, "feed": current_feed(source)}
        return Response(MonitoringSerializer(figures).data)

    @extend_schema(responses=MonitoringOptionsSerializer)
    def read_options(self, request: Request) -> Response:
        """Whether a shift starts a retraining, and how long the feed may be silent."""
        return Response(MonitoringOptionsSerializer(Options.current()).data)

    @extend_schema(request=MonitoringOptionsSerializer, responses=MonitoringOptionsSerializer)
    def set_options(self, request: Request) -> Response:
        """Set them."""
        options = set_options(self.actor, **self.body(MonitoringOptionsSerializer))
        return Response(MonitoringOptionsSerializer(options).data)


class MetricsView(ApiView):
    # Not READ_SYSTEM, so that a scraper can do with a key that reads no casework.
    needs = Permission.READ_METRICS

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponse:
        """Metrics in Prometheus's text format."""
        return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
