"""What the routes in graph.py answer with."""

from typing import Any

from rest_framework.serializers import (
    BooleanField,
    CharField,
    DateTimeField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    SerializerMethodField,
)

from investigations.activity import ActivityRow
from investigations.graph.profiles import TransactionProfile
from investigations.serializer_fields import LARGEST_ID


def _ids(help_text: str) -> ListField:
    return ListField(child=IntegerField(), help_text=help_text)


class _Element(Serializer[Any]):
    id = CharField()
    transactions = _ids("Seqs, in time order.")
    risk = FloatField(allow_null=True, help_text="The top score.")
    pending = IntegerField(help_text="How many of the transactions have no result yet.")
    pending_amount = FloatField(help_text="Of those, in the base currency.")
    fraud = IntegerField(help_text="How many of the transactions are known or decided to be fraud.")
    outside = BooleanField(help_text="It was added, and has none of the subject's own transactions.")


class GraphNodeSerializer(_Element):
    kind = CharField(help_text="entity, crowd or transaction")
    type = CharField()
    name = CharField()
    role = CharField(help_text="payer, payee, both or identifier")
    members = _ids("The entities that it stands for. A transaction is the negative of its seq.")
    tucked = _ids("Identifiers that nobody else here used.")
    paid = FloatField()
    received = FloatField()
    more = IntegerField(help_text="Its transactions that are not drawn.")
    hub = BooleanField()
    benign = BooleanField()
    labelled_fraud = BooleanField()
    listed = CharField(help_text="block, allow or blank")
    ring_role = CharField()


class GraphEdgeSerializer(_Element):
    kind = CharField(help_text="money or uses")
    source = CharField()  # type: ignore[assignment]
    target = CharField()
    amount = FloatField(help_text="Of the completed transactions, in the base currency.")
    attempts = IntegerField()
    minor = BooleanField(help_text="Pages draw it only when one of its ends is chosen.")


class GraphRouteSerializer(Serializer[Any]):
    kind = CharField(help_text="path or money")
    summary = CharField()
    edges = DictField(child=IntegerField(), help_text="The step or hop, by the id of an edge.")
    transactions = _ids("Seqs, in time order.")
    nodes = ListField(child=IntegerField(), required=False, help_text="Of a path: its entities in order.")
    payments = ListField(child=DictField(), required=False, help_text="Of money: seq, hop and the amount carried.")
    resting = ListField(child=DictField(), required=False, help_text="Of money: entity and amount, largest first.")


class DrawingSerializer(Serializer[Any]):
    """It documents a drawing, which is sent as it is."""

    format = IntegerField()
    currency = CharField()
    nodes = GraphNodeSerializer(many=True)
    edges = GraphEdgeSerializer(many=True)
    notes = ListField(child=CharField(), help_text="What is folded, hidden or left out.")
    route = GraphRouteSerializer(allow_null=True)
    timeline = DictField(
        child=ListField(), help_text="seqs, times (milliseconds since 1970), amounts and pending_amounts."
    )


class SnapshotFilterSerializer(Serializer[Any]):
    case = IntegerField(min_value=1, max_value=LARGEST_ID, required=False)


class SnapshotSerializer(Serializer[Any]):
    id = IntegerField()
    case = IntegerField(source="case_id")
    title = CharField()
    author = CharField(source="author.username")
    created_at = DateTimeField()


class WholeSnapshotSerializer(SnapshotSerializer):
    drawing = DictField(help_text="As `graph` gives it, with `positions`, `marks` and `until`.")


class NamedEntitySerializer(Serializer[Any]):
    id = IntegerField()
    type = CharField()
    name = CharField()


class TableRowSerializer(Serializer[Any]):
    seq = IntegerField()
    id = CharField()
    time = DateTimeField()
    amount = SerializerMethodField()
    currency = CharField(allow_null=True)
    completed = BooleanField()
    result = CharField(help_text="pending, completed or declined")
    score = FloatField(allow_null=True)
    score_id = IntegerField(allow_null=True)
    status = CharField(source="standing")
    entities = DictField(child=NamedEntitySerializer(), source="parties", help_text="By link.")

    def get_amount(self, entry: ActivityRow) -> str:
        return f"{entry.amount:f}"


class KnownFactSerializer(Serializer[Any]):
    name = CharField()
    value = CharField()
    bad = BooleanField(allow_null=True, help_text="Null withdraws what was known.")
    known_at = DateTimeField()
    source = CharField()  # type: ignore[assignment]


class EarlierAlertSerializer(Serializer[Any]):
    id = IntegerField()
    state = CharField()
    verdict = CharField()
    reason = CharField()
    created_at = DateTimeField()
    decided_at = DateTimeField(allow_null=True)


class EntityUseSerializer(Serializer[Any]):
    link = CharField(source="link.name")
    role = CharField(source="link.role")
    transactions = IntegerField()
    amount = FloatField()


class LinkedEntitySerializer(Serializer[Any]):
    entity = NamedEntitySerializer(source="party")
    shared = IntegerField(help_text="Transactions that both are on.")
    transactions = IntegerField()
    hub = BooleanField()


class LinkGroupSerializer(Serializer[Any]):
    link = CharField(source="link.name")
    distinct = IntegerField()
    entities = LinkedEntitySerializer(many=True)


class EntityProfileSerializer(Serializer[Any]):
    id = IntegerField(source="party.id")
    type = CharField(source="party.type")
    name = CharField(source="party.name")
    transactions = IntegerField()
    examined = IntegerField(help_text="How many of the newest transactions the links, fraud and alerts come from.")
    first_time = DateTimeField(allow_null=True)
    last_time = DateTimeField(allow_null=True)
    hub = BooleanField()
    known_fraud = IntegerField()
    labelled_fraud = BooleanField()
    listed = CharField(source="listed.kind", allow_null=True)
    uses = EntityUseSerializer(many=True)
    links = LinkGroupSerializer(many=True)
    alert_count = IntegerField()
    alerts = EarlierAlertSerializer(many=True)
    roles = DictField(child=CharField(), help_text="The role that a decision gave it, by alert.")
    facts = KnownFactSerializer(many=True)


class PastScoreSerializer(Serializer[Any]):
    id = IntegerField()
    probability = FloatField()
    model = IntegerField(source="model_id")
    created_at = DateTimeField()


class PastDecisionSerializer(Serializer[Any]):
    alert = IntegerField(source="decision.alert_id")
    verdict = CharField(source="decision.verdict")
    reason = CharField(source="decision.reason")
    actor = CharField(source="decision.actor.username")
    made_at = DateTimeField(source="decision.made_at")
    undone_at = DateTimeField(source="decision.undone_at", allow_null=True)
    covered = BooleanField(help_text="False if the transaction was left out.")


class TransactionProfileSerializer(Serializer[Any]):
    transaction = TableRowSerializer(source="entry")
    columns = SerializerMethodField()
    scores = PastScoreSerializer(many=True)
    facts = KnownFactSerializer(many=True)
    decisions = PastDecisionSerializer(many=True)
    alert = EarlierAlertSerializer(allow_null=True)
    ring = IntegerField(allow_null=True)

    def get_columns(self, profile: TransactionProfile) -> dict[str, str | None]:
        return dict(profile.columns)


class SearchSerializer(Serializer[Any]):
    q = CharField()
    everywhere = BooleanField(default=False, help_text="Look inside the values of older entities too. It is slower.")


class HitSerializer(Serializer[Any]):
    kind = CharField(help_text="entity, transaction, alert, ring or case")
    id = IntegerField(help_text="Of a transaction, its seq.")
    type = CharField()
    name = CharField()
    detail = CharField()
    exact = BooleanField()


class FoundSerializer(Serializer[Any]):
    query = CharField(help_text="With any card number cut to its last four digits.")
    results = HitSerializer(many=True, source="hits")
    more = BooleanField()
    older_unread = BooleanField(help_text="Nothing starts with it, and `everywhere` may find more inside values.")
