from typing import Any

from rest_framework.serializers import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    SerializerMethodField,
)

from graphml.data.entities import display_value
from graphml.explain.methods import AttributionMethod
from investigations.explanations import MOST_DISCOUNTED
from scoring.events.benign import LONGEST_REASON
from scoring.models import Fact

LARGEST_ID = 2**63 - 1


class TransactionId(CharField):
    """Explanations store seqs, which go out as the user's own ids."""

    def to_representation(self, value: Any) -> str:
        return str(self.context["ids"][value])


class TransactionLinkSerializer(Serializer[Any]):
    transaction = TransactionId(trim_whitespace=False)
    link = CharField(trim_whitespace=False, help_text="Its name under the mapping's [entities].")


class ReasonTestSerializer(Serializer[Any]):
    change = CharField()
    score = FloatField(help_text="The whole model's score after that change.")
    entities = ListField(child=IntegerField())
    links = TransactionLinkSerializer(many=True)


class ExplainedReasonSerializer(Serializer[Any]):
    text = CharField()
    raises = BooleanField(help_text="False if it speaks for innocence.")
    weight = FloatField(help_text="What it adds to the log-odds.")
    entity = IntegerField(allow_null=True)
    transactions = ListField(child=TransactionId(), help_text="The newest 100 of the rows behind it.")
    test = ReasonTestSerializer(allow_null=True)


class AttributionSerializer(TransactionLinkSerializer):
    weight = FloatField()


class TestedLinkSerializer(AttributionSerializer):
    entity = IntegerField()
    score_without = FloatField()
    score_without_all = FloatField(help_text="Without it and the links before it.")


class FeatureWeightSerializer(Serializer[Any]):
    name = CharField()
    value = FloatField(allow_null=True)
    weight = FloatField()


class ContributionSerializer(Serializer[Any]):
    topic = CharField()
    weight = FloatField(help_text="What it adds to the log-odds.")
    features = FeatureWeightSerializer(many=True)


class ExplanationSerializer(Serializer[Any]):
    id = IntegerField(source="score.pk", help_text="The score's id.")
    transaction = CharField(source="score.transaction.external_id")
    score = FloatField(source="score.probability")
    model = IntegerField(source="score.model_id")
    state = CharField(help_text="none, waiting, ready or failed.")
    error = CharField(allow_blank=True)
    method = CharField(allow_blank=True, help_text="Behind `attributions`. Blank for a model with no graph network.")
    reasons = ExplainedReasonSerializer(many=True)
    links = TestedLinkSerializer(many=True)
    attributions = AttributionSerializer(many=True)
    contributions = ContributionSerializer(many=True)


class ExplanationFilterSerializer(Serializer[Any]):
    transaction = CharField(required=False, trim_whitespace=False)
    alert = IntegerField(required=False, min_value=1, max_value=LARGEST_ID)


class ExplanationRequestSerializer(Serializer[Any]):
    method = ChoiceField([method.value for method in AttributionMethod], required=False)


class WhatIfSerializer(Serializer[Any]):
    entities = ListField(
        child=IntegerField(min_value=1, max_value=LARGEST_ID), max_length=MOST_DISCOUNTED, default=list
    )
    links = ListField(child=TransactionLinkSerializer(), max_length=MOST_DISCOUNTED, default=list)


class RescoredSerializer(Serializer[Any]):
    before = FloatField()
    after = FloatField()


class NewBenignMarkSerializer(Serializer[Any]):
    reason = CharField(max_length=LONGEST_REASON)


class BenignMarkSerializer(Serializer[Any]):
    entity = IntegerField(source="entity_id")
    type = CharField(source="entity.type")
    value = SerializerMethodField("shown")
    reason = CharField(source="value")
    marked_by = CharField(source="source", allow_blank=True)
    marked_at = DateTimeField(source="known_at")

    def shown(self, mark: Fact) -> str:
        return display_value(mark.entity.value) if mark.entity else ""
