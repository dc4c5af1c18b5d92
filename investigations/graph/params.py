"""The parameters of a graph or a transaction table. Pages and the API check them with the same serializers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Self

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphml.errors import InputError
from investigations.serializer_fields import IdField

MOST_EXPANDED = 50
MOST_NAMED = 600
MOST_GIVEN_ROWS = 200_000
SORTS = ["review", "time", "-time", "amount", "-amount", "score", "-score"]


@dataclass(frozen=True)
class Scope:
    """Whose transactions a graph or a table shows: an alert's, a case's, a ring's or an entity's, or those given."""

    alert: int | None = None
    case: int | None = None
    ring: int | None = None
    entity: int | None = None
    transaction: int | None = None
    seqs: tuple[int, ...] | None = None  # with another subject, these take the place of its transactions

    @classmethod
    def of(cls, checked: Mapping[str, Any]) -> Self:
        return cls(**{field.name: checked[field.name] for field in fields(cls) if field.name in checked})


@dataclass(frozen=True)
class GraphParams(Scope):
    expand: tuple[int, ...] = ()
    include: tuple[int, ...] = ()
    show: tuple[int, ...] = ()
    hide: tuple[str, ...] = ()
    path: tuple[int, ...] = ()
    follow: int | None = None
    follow_transactions: tuple[int, ...] = ()


@dataclass(frozen=True)
class TableParams(Scope):
    link: str | None = None
    other: int | None = None
    since: datetime | None = None
    before: datetime | None = None
    sort: str = "review"


def _id(help_text: str) -> IdField:
    return IdField(required=False, help_text=help_text)


@extend_schema_field(str)
class CommaListField(serializers.Field[Any, Any, Any, Any]):
    """Values with commas between them, or in JSON a list."""

    def __init__(self, most: int, help_text: str, each: serializers.Field[Any, Any, Any, Any] | None = None) -> None:
        super().__init__(required=False, help_text=f"{help_text} Separated by commas, {most:,} at most.")
        self.most, self.each = most, each or _id("")

    def to_internal_value(self, data: Any) -> tuple[Any, ...]:
        values = data if isinstance(data, list) else [value for value in str(data).split(",") if value]
        if len(values) > self.most:
            raise serializers.ValidationError(f"That is {len(values):,} values, and the limit is {self.most:,}.")
        return tuple(dict.fromkeys(map(self.each.run_validation, values)))

    def to_representation(self, value: Any) -> str:
        return ",".join(map(str, value))


class ScopeSerializer(serializers.Serializer[Any]):
    alert = _id("An alert's transactions, with the rest of its ring.")
    case = _id("The transactions of a case's alerts.")
    ring = _id("A ring's transactions.")
    entity = _id("An entity's transactions.")
    transaction = _id("One transaction, by its seq. A graph adds what happened around it.")
    seqs = CommaListField(MOST_GIVEN_ROWS, "These transactions.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        subjects = attrs.keys() & {"alert", "case", "ring", "entity", "transaction"}
        if len(subjects) > 1 or not (subjects or "seqs" in attrs):
            raise serializers.ValidationError("Give one of alert, case, ring, entity, transaction and seqs.")
        return attrs


class GraphViewSerializer(ScopeSerializer):
    expand = CommaListField(MOST_EXPANDED, "Entities whose other transactions are added.")
    include = CommaListField(MOST_NAMED, "Transactions to add.")
    show = CommaListField(MOST_NAMED, "Entities that are never folded.")
    hide = CommaListField(MOST_NAMED, "Ids of nodes to leave out.", serializers.CharField(max_length=24))
    path = CommaListField(2, "Two entities to find a shortest path between.")
    follow = _id("An entity whose payments are followed forward in time.")
    follow_transactions = CommaListField(MOST_NAMED, "Payments to follow forward in time.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.get("path", ())) == 1:
            raise serializers.ValidationError({"path": "A path needs two different entities."})
        if sum(bool(attrs.get(name)) for name in ("path", "follow", "follow_transactions")) > 1:
            raise serializers.ValidationError("Give only one of path, follow and follow_transactions.")
        return super().validate(attrs)


class TableViewSerializer(ScopeSerializer):
    link = serializers.CharField(required=False, help_text="With `entity`: only where it is on this link.")
    other = _id("Only transactions that this entity is on too.")
    since = serializers.DateTimeField(required=False)
    before = serializers.DateTimeField(required=False)
    sort = serializers.ChoiceField(SORTS, required=False, help_text="`review` is those to review, then the newest.")


def parse_params(serializer_class: type[serializers.Serializer[Any]], sent: Any) -> dict[str, Any]:
    """A page's checked parameters. The API's base does the same for its views."""
    serializer = serializer_class(data=sent)
    if not serializer.is_valid():
        name, problem = next(iter(serializer.errors.items()))
        while not isinstance(problem, str):
            problem = next(iter(problem.values() if isinstance(problem, dict) else problem))
        raise InputError(problem if name == "non_field_errors" else f"{name}: {problem}")
    return dict(serializer.validated_data)
