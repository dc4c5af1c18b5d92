"""Serializers for the graph and its snapshots."""

from typing import Any

from rest_framework import serializers as s

from investigations.api.serializers.near_links import AlikePairSerializer
from investigations.serializer_fields import IdField


def _ids(help_text: str) -> s.ListField:
    return s.ListField(child=s.IntegerField(), help_text=help_text)


class _Element(s.Serializer[Any]):
    id = s.CharField()
    transactions = _ids("Seqs, in time order.")
    risk = s.FloatField(allow_null=True, help_text="The top score.")
    pending = s.IntegerField(help_text="How many of the transactions have no result yet.")
    pending_amount = s.FloatField(help_text="Of those, in the base currency.")
    fraud = s.IntegerField(help_text="How many of the transactions are known or decided to be fraud.")
    outside = s.BooleanField(help_text="It was added, and has none of the subject's own transactions.")


class GraphNodeSerializer(_Element):
    kind = s.CharField(help_text="entity, crowd or transaction")
    type = s.CharField()
    name = s.CharField()
    role = s.CharField(help_text="payer, payee, both or identifier")
    members = _ids("The entities that it stands for. A transaction is the negative of its seq.")
    tucked = _ids("Identifiers that nobody else here used.")
    paid = s.FloatField()
    received = s.FloatField()
    more = s.IntegerField(help_text="Its transactions that are not drawn.")
    hub = s.BooleanField()
    benign = s.BooleanField()
    labelled_fraud = s.BooleanField()
    listed = s.CharField(help_text="block, allow or blank")
    ring_role = s.CharField()


class GraphEdgeSerializer(_Element):
    kind = s.CharField(help_text="money, uses or near")
    source = s.CharField()  # type: ignore[assignment]
    target = s.CharField()
    amount = s.FloatField(help_text="Of the completed transactions, in the base currency.")
    attempts = s.IntegerField()
    minor = s.BooleanField(help_text="Pages draw it only when one of its ends is chosen.")
    alike = AlikePairSerializer(many=True, required=False, help_text="Of a near link: the values, and why.")
    more_alike = s.IntegerField(required=False, help_text="How many more pairs it stands for.")


class GraphRouteSerializer(s.Serializer[Any]):
    kind = s.CharField(help_text="path or money")
    summary = s.CharField()
    edges = s.DictField(child=s.IntegerField(), help_text="The step or hop, by the id of an edge.")
    transactions = _ids("Seqs, in time order.")
    nodes = s.ListField(child=s.IntegerField(), required=False, help_text="Of a path: its entities in order.")
    payments = s.ListField(
        child=s.DictField(),
        required=False,
        help_text="Of money: seq, the amount carried, that amount by_hop, and the first such hop.",
    )
    resting = s.ListField(child=s.DictField(), required=False, help_text="Of money: entity and amount, largest first.")


class DrawingSerializer(s.Serializer[Any]):
    """A graph's drawing: its nodes and edges."""

    format = s.IntegerField()
    currency = s.CharField()
    nodes = GraphNodeSerializer(many=True)
    edges = GraphEdgeSerializer(many=True)
    notes = s.ListField(child=s.CharField(), help_text="What is folded, hidden or left out.")
    route = GraphRouteSerializer(allow_null=True)
    timeline = s.DictField(
        child=s.ListField(),
        help_text="seqs, times (milliseconds since 1970), amounts, pending_amounts, results, payers, payees, risks "
        "and frauds. If some rows have no amount, `events` has what each of those is called.",
    )


class SnapshotFilterSerializer(s.Serializer[Any]):
    case = IdField(required=False)


class SnapshotSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    case = s.IntegerField(source="case_id")
    title = s.CharField()
    author = s.CharField(source="author.username")
    created_at = s.DateTimeField()


class WholeSnapshotSerializer(SnapshotSerializer):
    drawing = s.DictField(help_text="As `graph` gives it, with `positions`, `marks` and `until`.")
