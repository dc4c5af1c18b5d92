"""Serializers for explanations, what-ifs and benign marks."""

from typing import Any

from rest_framework import serializers as s

from graphml.data.cards import display_value
from graphml.explain.methods import AttributionMethod
from graphml.history.schema import link_name
from investigations.explanations import MOST_DISCOUNTED
from investigations.serializer_fields import IdField
from scoring.events.marks import LONGEST_REASON
from scoring.models import FIRST_SOURCE, Fact


class TransactionId(s.CharField):
    """A field that gives a stored seq as the user's own transaction id."""

    def to_representation(self, value: Any) -> str:
        return str(self.context["rows"][value].external_id)


class TransactionSource(s.CharField):
    """A field that gives a stored seq as the name of its source."""

    def to_representation(self, value: Any) -> str:
        return str(self.context["rows"][value].source__name)


class TransactionLinkSerializer(s.Serializer[Any]):
    transaction = TransactionId(trim_whitespace=False)
    source = s.CharField(required=False, help_text="The transaction's, unless that is the first.")  # type: ignore[assignment]
    link = s.CharField(trim_whitespace=False, help_text="Its name under the mapping's [entities].")

    def to_representation(self, link: Any) -> dict[str, Any]:
        served, row = super().to_representation(link), self.context["rows"][link["transaction"]]
        if row.source == FIRST_SOURCE:
            return served
        return served | {"source": row.source__name, "link": link["link"].removeprefix(link_name(row.source__name, ""))}


class ReasonTestSerializer(s.Serializer[Any]):
    change = s.CharField()
    score = s.FloatField(help_text="The whole model's score after that change.")
    entities = s.ListField(child=s.IntegerField())
    links = TransactionLinkSerializer(many=True)


class ExplainedReasonSerializer(s.Serializer[Any]):
    text = s.CharField()
    raises = s.BooleanField(help_text="False if it speaks for innocence.")
    weight = s.FloatField(help_text="What it adds to the log-odds.")
    entity = s.IntegerField(allow_null=True)
    transactions = s.ListField(child=TransactionId(), help_text="The newest 100 of the rows behind it.")
    sources = s.ListField(child=TransactionSource(), source="transactions", help_text="The source of each of those.")
    test = ReasonTestSerializer(allow_null=True)


class AttributionSerializer(TransactionLinkSerializer):
    weight = s.FloatField()


class TestedLinkSerializer(AttributionSerializer):
    entity = s.IntegerField()
    score_without = s.FloatField()
    score_without_all = s.FloatField(help_text="Without it and the links before it.")


class FeatureWeightSerializer(s.Serializer[Any]):
    name = s.CharField()
    value = s.FloatField(allow_null=True)
    weight = s.FloatField()


class ContributionSerializer(s.Serializer[Any]):
    topic = s.CharField()
    weight = s.FloatField(help_text="What it adds to the log-odds.")
    features = FeatureWeightSerializer(many=True)


class ExplanationSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="score.pk", help_text="The score's id.")
    transaction = s.CharField(source="score.transaction.external_id")
    source = s.CharField(source="score.transaction.source.name")  # type: ignore[assignment]
    score = s.FloatField(source="score.probability")
    model = s.IntegerField(source="score.model_id")
    state = s.CharField(help_text="none, waiting, ready or failed.")
    error = s.CharField(allow_blank=True)
    method = s.CharField(allow_blank=True, help_text="Behind `attributions`. Blank for a model with no graph network.")
    reasons = ExplainedReasonSerializer(many=True)
    links = TestedLinkSerializer(many=True)
    attributions = AttributionSerializer(many=True)
    contributions = ContributionSerializer(many=True)


class ExplanationFilterSerializer(s.Serializer[Any]):
    transaction = s.CharField(required=False, trim_whitespace=False)
    source = s.CharField(required=False, help_text="The transaction's. By default the first.")  # type: ignore[assignment]
    alert = IdField(required=False)


class ExplanationRequestSerializer(s.Serializer[Any]):
    method = s.ChoiceField([method.value for method in AttributionMethod], required=False)


class WhatIfSerializer(s.Serializer[Any]):
    entities = s.ListField(child=IdField(), max_length=MOST_DISCOUNTED, default=list)
    links = s.ListField(child=TransactionLinkSerializer(), max_length=MOST_DISCOUNTED, default=list)


class RescoredSerializer(s.Serializer[Any]):
    before = s.FloatField()
    after = s.FloatField()


class NewBenignMarkSerializer(s.Serializer[Any]):
    reason = s.CharField(max_length=LONGEST_REASON)


class BenignMarkSerializer(s.Serializer[Any]):
    entity = s.IntegerField(source="entity_id")
    type = s.CharField(source="entity.type")
    value = s.SerializerMethodField("display")
    reason = s.CharField(source="value")
    marked_by = s.CharField(source="source", allow_blank=True)
    marked_at = s.DateTimeField(source="known_at")

    def display(self, mark: Fact) -> str:
        return display_value(mark.entity.value) if mark.entity else ""
