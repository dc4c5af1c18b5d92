"""API routes for explanations, what-ifs and benign marks. Transactions go by the user's own ids here."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.base import ApiViewSet
from accounts.roles import Permission
from graphml.data.canonical_names import quoted
from graphml.errors import InputError
from graphml.explain.methods import AttributionMethod
from graphml.explain.results import Cell
from graphml.history.schema import link_name
from investigations.api.serializers import explanations as serializers
from investigations.explanations import request_explanation, score_without
from investigations.models import Alert, Explanation
from scoring.db.bulk_sql import in_chunks
from scoring.events.benign import benign_marks, mark_benign, unmark_benign
from scoring.models import Entity, Score, Transaction
from scoring.sources.names import source_named

READ, WORK = Permission.READ_CASEWORK, Permission.WORK_CASES


def _scores() -> QuerySet[Score]:
    return Score.objects.select_related("transaction__source", "model", "explanation")


def _served(scores: Sequence[Score], many: bool = False) -> Any:
    stored = [getattr(score, "explanation", None) or Explanation(score=score, state="none") for score in scores]
    seqs = {seq for each in stored for seq in each.transactions}
    columns = ("pk", "external_id", "source", "source__name")
    rows = {
        row.pk: row
        for chunk in in_chunks(list(seqs))
        for row in Transaction.with_voided.filter(pk__in=chunk).values_list(*columns, named=True)
    }
    return serializers.ExplanationSerializer(stored if many else stored[0], many=many, context={"rows": rows}).data


def _cells(source_name: str | None, links: list[dict[str, str]]) -> list[Cell]:
    """Those of the links that name this source, as they are stored."""
    source, own = source_named(source_name), [link for link in links if link.get("source") == source_name]
    ids = {link["transaction"] for link in own}
    seqs = dict(Transaction.objects.of_source(source).filter(external_id__in=ids).values_list("external_id", "pk"))
    if unknown := ids - seqs.keys():
        raise InputError(f"No stored transaction has the id {quoted(min(unknown))}.")
    return [
        Cell(seqs[link["transaction"]], link_name(source.mapping_name if source else None, link["link"]))
        for link in own
    ]


class ExplanationViewSet(ApiViewSet):
    needs = {"GET": READ, "POST": WORK, "what_if": READ}

    @extend_schema(
        "explanations_list",
        [serializers.ExplanationFilterSerializer],
        responses=serializers.ExplanationSerializer(many=True),
    )
    def list_explanations(self, request: Request) -> Response:
        """A transaction's scores or an alert's top score, explained or not. With no filter, all explanations."""
        wanted, scores = self.query(serializers.ExplanationFilterSerializer), _scores().order_by("-pk")
        if "transaction" in wanted:
            rows = Transaction.objects.of_source(source_named(wanted.get("source")))
            scores = scores.filter(transaction__in=rows.filter(external_id=wanted["transaction"]))
        elif "source" in wanted:
            scores = scores.filter(transaction__source=source_named(wanted["source"]))
        if "alert" in wanted:
            scores = scores.filter(pk__in=Alert.objects.filter(pk=wanted["alert"]).values("top_score"))
        page = self.paginate_queryset(
            scores if wanted.keys() - {"source"} else scores.filter(explanation__isnull=False)
        )
        return self.get_paginated_response(_served(page or [], many=True))

    @extend_schema("explanation_read", responses=serializers.ExplanationSerializer)
    def retrieve(self, request: Request, score_id: int) -> Response:
        """Why a score was given."""
        return Response(_served([get_object_or_404(_scores(), pk=score_id)]))

    @extend_schema(
        "explanation_request",
        request=serializers.ExplanationRequestSerializer,
        responses=dict.fromkeys((200, 202), serializers.ExplanationSerializer),
    )
    def explain(self, request: Request, score_id: int) -> Response:
        """Have a worker explain it next. The answer is 202 until `state` is no longer `waiting`."""
        method = self.body(serializers.ExplanationRequestSerializer).get("method")
        found = request_explanation(
            self.actor, get_object_or_404(Score, pk=score_id), method and AttributionMethod(method)
        )
        status = 202 if found.state == Explanation.State.WAITING else 200
        return Response(_served([_scores().get(pk=score_id)]), status=status)

    @extend_schema("what_if", request=serializers.WhatIfSerializer, responses=serializers.RescoredSerializer)
    def what_if(self, request: Request, score_id: int) -> Response:
        """Score again without some entities and links, by the model and history of the time. Nothing is stored."""
        score, asked = get_object_or_404(_scores(), pk=score_id), self.body(serializers.WhatIfSerializer)
        sources = dict.fromkeys(link.get("source") for link in asked["links"])
        links = [cell for name in sources for cell in _cells(name, asked["links"])]
        return Response(score_without(self.actor, score, asked["entities"], links)._asdict())


class BenignMarkViewSet(ApiViewSet):
    needs = {"GET": READ, "PUT": WORK, "DELETE": WORK}

    @extend_schema("benign_list", responses=serializers.BenignMarkSerializer(many=True))
    def list_marks(self, request: Request) -> Response:
        """The entities that are marked benign, newest first."""
        return self.paged(benign_marks().select_related("entity"), serializers.BenignMarkSerializer)

    @extend_schema(
        "benign_mark", request=serializers.NewBenignMarkSerializer, responses=serializers.BenignMarkSerializer
    )
    def mark(self, request: Request, pk: int) -> Response:
        """Mark an entity as benign. From now on it counts as blank in scores, and joins no ring."""
        entity = get_object_or_404(Entity, pk=pk)
        mark = mark_benign(self.actor, entity, **self.body(serializers.NewBenignMarkSerializer))
        return Response(serializers.BenignMarkSerializer(mark).data)

    @extend_schema("benign_lift", request=None, responses={204: None})
    def lift(self, request: Request, pk: int) -> Response:
        """Lift the mark."""
        unmark_benign(self.actor, get_object_or_404(Entity, pk=pk))
        return Response(status=204)


urlpatterns = [
    path("explanations", ExplanationViewSet.as_view({"get": "list_explanations"})),
    path("explanations/<int:score_id>", ExplanationViewSet.as_view({"get": "retrieve", "post": "explain"})),
    path("explanations/<int:score_id>/what-if", ExplanationViewSet.as_view({"post": "what_if"})),
    path("benign", BenignMarkViewSet.as_view({"get": "list_marks"})),
    path("benign/<int:pk>", BenignMarkViewSet.as_view({"put": "mark", "delete": "lift"})),
]
