"""The API for a rule's backtest."""

from typing import Any

from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiView
from accounts.roles import Permission
from investigations.rules.backtest import backtest
from scoring.conditions.parsing import parse_condition
from scoring.sources.mappings import mapping_of, required_version
from scoring.sources.names import source_named


class BacktestRequestSerializer(s.Serializer[Any]):
    when = s.CharField(trim_whitespace=False, help_text="A condition.")
    source = s.CharField(required=False, help_text="By default, the first.")  # type: ignore[assignment]
    since = s.DateTimeField(
        allow_null=True, default=None, help_text="By default, all history. Without a zone, it is in the mapping's."
    )


class BacktestDaySerializer(s.Serializer[Any]):
    day = s.DateField()
    hits = s.IntegerField()
    frauds = s.IntegerField()
    legitimate = s.IntegerField()
    unlabelled = s.IntegerField()


class QueueLoadSerializer(s.Serializer[Any]):
    alerts_a_day = s.FloatField(help_text="At most: one for each payer and day, without those that a score raises.")
    busiest_day = s.DateField(allow_null=True)
    alerts_on_busiest_day = s.IntegerField()


class RuleOverlapSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="period.rule_id")
    name = s.CharField(source="period.rule.name")
    version = s.IntegerField(source="period.version.number")
    state = s.CharField(source="period.state")
    hits = s.IntegerField()


class OverlapSerializer(s.Serializer[Any]):
    compared = s.IntegerField(help_text="All of the hits, or 1,000 that are spread evenly over them.")
    alone = s.IntegerField(help_text="Those of them that no live rule hits.")
    rules = RuleOverlapSerializer(many=True)


class BacktestExampleSerializer(s.Serializer[Any]):
    id = s.CharField()
    time = s.DateTimeField()
    amount = s.FloatField(allow_null=True)
    score = s.FloatField(allow_null=True)
    label = s.CharField()  # type: ignore[assignment]
    values = s.DictField(child=s.CharField(allow_null=True))


class BacktestSerializer(s.Serializer[Any]):
    when = s.CharField(source="condition.text", help_text="As a rule would store it.")
    source = s.CharField(source="history.source.name")  # type: ignore[assignment]
    transactions = s.IntegerField(help_text="The source's rows in the period.")
    hits = s.IntegerField()
    frauds = s.IntegerField()
    legitimate = s.IntegerField()
    matured = s.IntegerField(help_text="Of the legitimate, those with no label that are past `legitimate_after`.")
    unlabelled = s.IntegerField()
    precision = s.FloatField(allow_null=True, help_text="Fraud's share of the fraud and legitimate hits.")
    recall = s.FloatField(allow_null=True)
    frauds_missed_by_model = s.IntegerField(help_text="Their first score was under the alert threshold.")
    frauds_unscored = s.IntegerField()
    good_customers = s.IntegerField(help_text="The payers of the legitimate hits.")
    fraud_amount = s.FloatField(help_text="What they paid, so without declined attempts and refunds.")
    legitimate_amount = s.FloatField()
    unlabelled_amount = s.FloatField()
    refunded = s.FloatField(help_text="By all hits, as a positive amount.")
    queue_load = QueueLoadSerializer()
    overlap = OverlapSerializer()
    by_day = BacktestDaySerializer(many=True)
    examples = BacktestExampleSerializer(many=True)


class BacktestView(ApiView):
    needs = Permission.READ_CASEWORK

    @extend_schema("rules_backtest", request=BacktestRequestSerializer, responses=BacktestSerializer)
    def post(self, request: Request) -> Response:
        """What a condition would have hit. Nothing is changed."""
        source = source_named(self.body(BacktestRequestSerializer).get("source"))
        with timezone.override(mapping_of(required_version(source)).timezone):
            asked = self.body(BacktestRequestSerializer)
        test = backtest(parse_condition(asked["when"], source=source), asked["since"])
        return Response(BacktestSerializer(test).data)


urlpatterns = [path("rules/backtest", BacktestView.as_view())]
