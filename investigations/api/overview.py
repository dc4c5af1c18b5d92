"""The API route of the team lead's overview, with its serializers."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.queues.actions import find_queue
from investigations.queues.overview import OverviewFilterSerializer, overview


class BacklogSerializer(s.Serializer[Any]):
    queue = s.IntegerField(allow_null=True)
    name = s.CharField()
    open = s.IntegerField()
    at_stake = s.FloatField()
    expected_loss = s.FloatField()
    oldest = s.DateTimeField(allow_null=True)
    overdue = s.IntegerField()
    due_soon = s.IntegerField()
    daily_budget = s.IntegerField()
    decided_today = s.IntegerField()
    days_to_clear = s.FloatField()


class AgeBandSerializer(s.Serializer[Any]):
    from_days = s.IntegerField()
    to_days = s.IntegerField(allow_null=True)
    alerts = s.IntegerField()


class VerdictCountsSerializer(s.Serializer[Any]):
    fraud = s.IntegerField()
    legitimate = s.IntegerField()
    suspicious = s.IntegerField()
    inconclusive = s.IntegerField()


class DecidedDaySerializer(VerdictCountsSerializer):
    day = s.DateField()


class TallySerializer(VerdictCountsSerializer):
    name = s.CharField()
    decided = s.IntegerField()
    precision = s.FloatField(allow_null=True)
    caught = s.FloatField()
    hours = s.FloatField()
    caught_per_hour = s.FloatField(allow_null=True, help_text="Null until `hours` reaches 1.")
    minutes_per_alert = s.FloatField(allow_null=True)


class TeamResultsSerializer(s.Serializer[Any]):
    total = TallySerializer()
    by_analyst = TallySerializer(many=True)
    by_pattern = TallySerializer(many=True)
    by_day = DecidedDaySerializer(many=True)


class EstimateSerializer(s.Serializer[Any]):
    """An estimate, with its 95% interval."""

    estimate = s.FloatField()
    low = s.FloatField()
    high = s.FloatField()


class MissedSerializer(s.Serializer[Any]):
    """The fraud below the line on an average day. The estimates are null until a sampled alert is decided."""

    days = s.IntegerField(help_text="Those on which someone opened the queue. The averages are over all of them.")
    overflow_days = s.IntegerField()
    picked = s.IntegerField()
    reviewed = s.IntegerField()
    confirmed = s.IntegerField()
    below_line = s.FloatField(help_text="Alerts on an average day, in the queues that the estimates cover.")
    unsampled = s.FloatField(help_text="The same in the other queues, which have no decided pick.")
    share = EstimateSerializer(allow_null=True)
    alerts = EstimateSerializer(allow_null=True)
    money = EstimateSerializer(allow_null=True)


class CatchSerializer(s.Serializer[Any]):
    multiple = s.FloatField()
    alerts = s.IntegerField()
    hours = s.FloatField()
    expected_loss = s.FloatField()
    share = s.FloatField()


class OverviewSerializer(s.Serializer[Any]):
    days = s.IntegerField()
    backlog = BacklogSerializer()
    queues = BacklogSerializer(many=True)
    ages = AgeBandSerializer(many=True)
    results = TeamResultsSerializer()
    missed = MissedSerializer()
    budget_curve = CatchSerializer(many=True)


class OverviewView(ApiView):
    needs = Permission.READ_CASEWORK

    @extend_schema("overview", [OverviewFilterSerializer], responses=OverviewSerializer)
    def get(self, request: Request) -> Response:
        """The backlog, deadlines, results, missed fraud, and what other budgets would catch."""
        asked = self.query(OverviewFilterSerializer)
        queue = find_queue(asked["queue"]) if "queue" in asked else None
        return Response(OverviewSerializer(overview(asked["days"], queue)).data)


urlpatterns = [path("overview", OverviewView.as_view())]
