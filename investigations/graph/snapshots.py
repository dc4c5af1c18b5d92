"""Graph snapshots: a drawing saved to a case."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from rest_framework import serializers

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from investigations.cases.actions import LONGEST_TITLE, open_case
from investigations.errors import StaleError
from investigations.graph.params import MOST_NAMED, GraphParams, GraphViewSerializer
from investigations.graph.render import render_graph
from investigations.models import Alert, Case, GraphSnapshot, Policy
from investigations.serializer_fields import IdField, NumberField
from scoring.typed_text import checked_text

FARTHEST = 1e6


class SnapshotMarkSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(min_value=1, max_value=MOST_NAMED)
    weight = NumberField(min_value=0, max_value=1)


class NewSnapshotSerializer(serializers.Serializer[Any]):
    case = IdField(
        required=False,
        help_text="If left out, the case of the view's alert, which is opened if there is none.",
    )
    title = serializers.CharField()
    view = GraphViewSerializer()
    positions = serializers.DictField(
        child=serializers.ListField(
            child=NumberField(min_value=-FARTHEST, max_value=FARTHEST), min_length=2, max_length=2
        ),
        required=False,
        help_text="[x, y] by the id of a node. The others are laid out when the snapshot is opened.",
    )
    marks = serializers.DictField(child=SnapshotMarkSerializer(), required=False, help_text="By the id of an edge.")
    until = serializers.IntegerField(
        min_value=-(2**53), max_value=2**53, required=False, help_text="Where the replay stands, as in `timeline`."
    )


def save_snapshot(
    actor: User,
    title: str,
    view: Mapping[str, Any],
    case: int | None = None,
    positions: Mapping[str, Sequence[float]] | None = None,
    marks: Mapping[str, Mapping[str, float]] | None = None,
    until: int | None = None,
) -> GraphSnapshot:
    """The sender says only what to show and where. Names, amounts and labels are drawn here, from the record."""
    require(actor, Permission.WORK_CASES)
    title, params = checked_text(title, "title", LONGEST_TITLE), GraphParams.of(view)
    drawing = render_graph(actor, params)
    drawing["positions"] = _of_those_drawn(positions, drawing["nodes"])
    drawing["marks"] = _of_those_drawn(marks, drawing["edges"])
    drawing["until"] = until
    with transaction.atomic():
        Policy.lock()
        home = _case_for(actor, case or params.case, params.alert)
        snapshot = GraphSnapshot.objects.create(case=home, title=title, author=actor, drawing=drawing)
        audit.record(actor, "case.snapshot_saved", home, snapshot=snapshot.pk, title=title)
    return snapshot


def _of_those_drawn(values: Mapping[str, Any] | None, elements: list[dict[str, Any]]) -> dict[str, Any]:
    return {each["id"]: values[each["id"]] for each in elements if values and each["id"] in values}


def _case_for(actor: User, pk: int | None, alert_pk: int | None) -> Case:
    if pk:
        case = Case.objects.filter(pk=pk).first()
    elif alert_pk:
        alert = Alert.objects.get(pk=alert_pk)
        case = alert.cases.first() or open_case(actor, alert)
    else:
        raise InputError("Choose a case to save the snapshot to.")
    if case is None:
        raise InputError(f"There is no case {pk}.")
    case = case.merged_into or case
    if not case.is_active:
        raise StaleError(f"Case {case.pk} is closed. Reopen it to add a snapshot.")
    return case
