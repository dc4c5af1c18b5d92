"""The API for sending transactions and labels, and for reading a transaction's decision."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import OpenApiResponse, PolymorphicProxySerializer, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import TooLarge
from accounts.roles import Permission
from graphml.data.json_size import MAX_ROWS, exceeded_limit
from graphml.data.json_table import parse_json
from graphml.errors import InputError
from scoring.api.sources import BySource
from scoring.models import FRAUD, LEGITIMATE, Decision, Result, RuleAction
from scoring.serving.labels import receive_labels
from scoring.serving.live import answer_transactions
from scoring.serving.status import find_transaction, transaction_status

MOST_BYTES = 32 * 2**20


class MetRuleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    version = serializers.IntegerField()
    action = serializers.ChoiceField(RuleAction.values)


class AnswerSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    score = serializers.FloatField(allow_null=True, help_text="The probability of fraud.")
    decision = serializers.ChoiceField(Decision.values, help_text="Only a live rule of yours gives `challenge`.")
    reasons = serializers.ListField(child=serializers.CharField())
    model = serializers.IntegerField(allow_null=True, help_text="The id of the model that gave the score.")
    degraded = serializers.BooleanField(help_text="It is stored, but could not be scored yet.")
    rules = MetRuleSerializer(many=True, required=False, help_text="The live rules that it met, if any.")


class DifferenceSerializer(serializers.Serializer[Any]):
    column = serializers.CharField()
    old = serializers.CharField(allow_blank=True)
    new = serializers.CharField(allow_blank=True)


class AmendmentSerializer(serializers.Serializer[Any]):
    made_at = serializers.DateTimeField()
    source = serializers.CharField()  # type: ignore[assignment]
    differences = DifferenceSerializer(many=True)


class StoredTransactionSerializer(AnswerSerializer):
    source = serializers.CharField()  # type: ignore[assignment]
    seq = serializers.IntegerField(help_text="Its place in the log, by which other routes name it.")
    time = serializers.DateTimeField()
    amount = serializers.CharField(
        allow_null=True, help_text="An exact decimal. Null for an event that moves no money."
    )
    currency = serializers.CharField(allow_null=True)
    result = serializers.ChoiceField(Result.values)
    completed = serializers.BooleanField(help_text="Whether its result is that.")
    taken_back = serializers.BooleanField()
    amendments = AmendmentSerializer(many=True, help_text="Oldest first.")
    entities = serializers.DictField(child=serializers.CharField())
    features = serializers.DictField(child=serializers.CharField(allow_null=True))
    first_decision = serializers.ChoiceField(Decision.values, allow_null=True, help_text="Null if it came in a file.")
    label = serializers.ChoiceField([FRAUD, LEGITIMATE], allow_null=True)  # type: ignore[assignment]


class LabelCountsSerializer(serializers.Serializer[Any]):
    stored = serializers.IntegerField()
    repeated = serializers.IntegerField(help_text="Those that were known already.")
    blank = serializers.IntegerField(help_text="Rows that say neither fraud nor legitimate.")


def _one_or_a_list(row: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"oneOf": [row, {"type": "array", "items": row, "maxItems": MAX_ROWS}]}}


class RowsView(BySource):
    """The base of views that take rows by the user's own columns. A serializer would cost more than a row's score."""

    needs = Permission.SEND_DATA
    most_bytes = MOST_BYTES

    def rows(self) -> tuple[list[dict[str, Any]], bool]:
        """The rows, and whether they came as a list."""
        if (media_type := self.request.content_type.partition(";")[0].strip().lower()) != "application/json":
            raise UnsupportedMediaType(media_type, "Send JSON, with the header Content-Type: application/json.")
        body = self.request.stream.read() if self.request.stream else b""
        if cause := exceeded_limit(body):
            raise TooLarge(cause)
        sent = parse_json(body)
        rows = sent if isinstance(sent, list) else [sent]
        if not all(isinstance(row, dict) for row in rows):
            raise InputError("The body must be an object, or a list of objects.")
        return rows, rows is sent


class TransactionListView(RowsView):
    @extend_schema(
        "transactions_send",
        request=_one_or_a_list({"type": "object", "additionalProperties": True}),
        responses=OpenApiResponse(
            PolymorphicProxySerializer("Answers", [AnswerSerializer, AnswerSerializer(many=True)], None, many=False),
            "An answer for each row, in the shape that was sent.",
        ),
    )
    def post(self, request: Request, **path: str) -> Response:
        """Store and score one transaction or a list, keyed by your own column names. A known id gets the first answer.

        A new result, amount, feature or identifier amends the stored row. Another time, payer or payee is a conflict.
        """
        rows, is_list = self.rows()
        answers = [
            {
                "id": name,
                "score": reply.score,
                "decision": reply.decision,
                "reasons": reply.reasons,
                "model": reply.model,
                "degraded": is_degraded,
                **({"rules": [rule._asdict() for rule in reply.rules]} if reply.rules else {}),
            }
            for name, reply, is_degraded in answer_transactions(self.actor, rows, self.source_name)
        ]
        return Response(answers if is_list else answers[0])


class TransactionDetailView(BySource):
    needs = Permission.READ_DECISIONS

    @extend_schema("transactions_retrieve", responses=StoredTransactionSerializer)
    def get(self, request: Request, id: str, **path: str) -> Response:
        """The stored row, with its newest score and its final decision."""
        if "\0" in id or (row := find_transaction(id, self.source)) is None:
            raise Http404("No stored transaction has this id.")
        return Response(StoredTransactionSerializer(transaction_status(row)).data)


class LabelListView(RowsView):
    _FIELDS = {
        "id": {"type": "string", "description": "A transaction's id."},
        "type": {"type": "string", "description": "With `value`, an entity in place of `id`."},
        "value": {"type": "string"},
        "fraud": {"type": "boolean"},
        "known_at": {"type": "string", "format": "date-time", "description": "By default, now."},
    }

    @extend_schema(
        "labels_send",
        request=_one_or_a_list({"type": "object", "properties": _FIELDS}),
        responses=LabelCountsSerializer,
    )
    def post(self, request: Request, **path: str) -> Response:
        """Store one label or a list. The mapping's outcome columns may be sent too."""
        return Response(receive_labels(self.actor, self.rows()[0], self.source_name))


@extend_schema_view(post=extend_schema("events_send", description="As sending transactions, for any source."))
class EventListView(TransactionListView):
    pass


@extend_schema_view(get=extend_schema("events_retrieve"))
class EventDetailView(TransactionDetailView):
    pass


@extend_schema_view(post=extend_schema("event_labels_send"))
class EventLabelListView(LabelListView):
    pass
