"""Serializers for the graph, snapshots, the transaction table, entities and search."""

from typing import Any

from rest_framework import serializers as s

from investigations.activity import ActivityRow
from investigations.graph.profiles import TransactionProfile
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
    kind = s.CharField(help_text="money or uses")
    source = s.CharField()  # type: ignore[assignment]
    target = s.CharField()
    amount = s.FloatField(help_text="Of the completed transactions, in the base currency.")
    attempts = s.IntegerField()
    minor = s.BooleanField(help_text="Pages draw it only when one of its ends is chosen.")


class GraphRouteSerializer(s.Serializer[Any]):
    kind = s.CharField(help_text="path or money")
    summary = s.CharField()
    edges = s.DictField(child=s.IntegerField(), help_text="The step or hop, by the id of an edge.")
    transactions = _ids("Seqs, in time order.")
    nodes = s.ListField(child=s.IntegerField(), required=False, help_text="Of a path: its entities in order.")
    payments = s.ListField(child=s.DictField(), required=False, help_text="Of money: seq, hop and the amount carried.")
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
        child=s.ListField(), help_text="seqs, times (milliseconds since 1970), amounts and pending_amounts."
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


class NamedEntitySerializer(s.Serializer[Any]):
    id = s.IntegerField()
    type = s.CharField()
    name = s.CharField()


class TableRowSerializer(s.Serializer[Any]):
    seq = s.IntegerField()
    id = s.CharField()
    time = s.DateTimeField()
    amount = s.SerializerMethodField()
    currency = s.CharField(allow_null=True)
    completed = s.BooleanField()
    result = s.CharField(help_text="pending, completed or declined")
    score = s.FloatField(allow_null=True)
    score_id = s.IntegerField(allow_null=True)
    status = s.CharField(source="standing")
    entities = s.DictField(child=NamedEntitySerializer(), source="parties", help_text="By link.")

    def get_amount(self, entry: ActivityRow) -> str:
        return f"{entry.amount:f}"


class KnownFactSerializer(s.Serializer[Any]):
    name = s.CharField()
    value = s.CharField()
    bad = s.BooleanField(allow_null=True, help_text="Null withdraws what was known.")
    known_at = s.DateTimeField()
    source = s.CharField()  # type: ignore[assignment]


class EarlierAlertSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    state = s.CharField()
    verdict = s.CharField()
    reason = s.CharField()
    created_at = s.DateTimeField()
    decided_at = s.DateTimeField(allow_null=True)


class EntityUseSerializer(s.Serializer[Any]):
    link = s.CharField(source="link.name")
    role = s.CharField(source="link.role")
    transactions = s.IntegerField()
    amount = s.FloatField()


class LinkedEntitySerializer(s.Serializer[Any]):
    entity = NamedEntitySerializer(source="party")
    shared = s.IntegerField(help_text="Transactions that both are on.")
    transactions = s.IntegerField()
    hub = s.BooleanField()


class LinkGroupSerializer(s.Serializer[Any]):
    link = s.CharField(source="link.name")
    distinct = s.IntegerField()
    entities = LinkedEntitySerializer(many=True)


class EntityProfileSerializer(s.Serializer[Any]):
    id = s.IntegerField(source="party.id")
    type = s.CharField(source="party.type")
    name = s.CharField(source="party.name")
    transactions = s.IntegerField()
    examined = s.IntegerField(help_text="How many of the newest transactions the links, fraud and alerts come from.")
    first_time = s.DateTimeField(allow_null=True)
    last_time = s.DateTimeField(allow_null=True)
    hub = s.BooleanField()
    known_fraud = s.IntegerField()
    labelled_fraud = s.BooleanField()
    listed = s.CharField(source="listed.kind", allow_null=True)
    uses = EntityUseSerializer(many=True)
    links = LinkGroupSerializer(many=True)
    alert_count = s.IntegerField()
    alerts = EarlierAlertSerializer(many=True)
    roles = s.DictField(child=s.CharField(), help_text="The role that a decision gave it, by alert.")
    facts = KnownFactSerializer(many=True)


class PastScoreSerializer(s.Serializer[Any]):
    id = s.IntegerField()
    probability = s.FloatField()
    model = s.IntegerField(source="model_id")
    created_at = s.DateTimeField()


class PastDecisionSerializer(s.Serializer[Any]):
    alert = s.IntegerField(source="decision.alert_id")
    verdict = s.CharField(source="decision.verdict")
    reason = s.CharField(source="decision.reason")
    actor = s.CharField(source="decision.actor.username")
    made_at = s.DateTimeField(source="decision.made_at")
    undone_at = s.DateTimeField(source="decision.undone_at", allow_null=True)
    covered = s.BooleanField(help_text="False if the transaction was left out.")


class TransactionProfileSerializer(s.Serializer[Any]):
    transaction = TableRowSerializer(source="entry")
    columns = s.SerializerMethodField()
    scores = PastScoreSerializer(many=True)
    facts = KnownFactSerializer(many=True)
    decisions = PastDecisionSerializer(many=True)
    alert = EarlierAlertSerializer(allow_null=True)
    ring = s.IntegerField(allow_null=True)

    def get_columns(self, profile: TransactionProfile) -> dict[str, str | None]:
        return dict(profile.columns)


class SearchSerializer(s.Serializer[Any]):
    q = s.CharField()
    everywhere = s.BooleanField(default=False, help_text="Look inside the values of older entities too. It is slower.")


class HitSerializer(s.Serializer[Any]):
    kind = s.CharField(help_text="entity, transaction, alert, ring or case")
    id = s.IntegerField(help_text="Of a transaction, its seq.")
    type = s.CharField()
    name = s.CharField()
    detail = s.CharField()
    exact = s.BooleanField()


class FoundSerializer(s.Serializer[Any]):
    query = s.CharField(help_text="With any card number cut to its last four digits.")
    results = HitSerializer(many=True, source="hits")
    more = s.BooleanField()
    older_unread = s.BooleanField(help_text="Nothing starts with it, and `everywhere` may find more inside values.")
