"""The columns that a condition can name, and the kinds of value that they and its other parts have."""

import keyword
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from graphml.data.canonical_names import column_key
from graphml.data.mapping import Mapping
from graphml.expressions.errors import closest
from graphml.expressions.syntax import TRUTHS, text_literal
from graphml.history.schema import link_name
from graphml.results import COMPLETED, DECLINED, PENDING

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Kind(Enum):
    """A kind of value, by what messages call it."""

    NUMBER = "a number"
    TIME = "a time"
    TEXT = "text"
    CELL = "a cell"  # a feature's text, which is read as a number, a time or text as its use asks
    TRUTH = "true or false"


@dataclass(frozen=True)
class Column:
    name: str  # an entity's or a feature's name in its mapping, or a built-in one
    kind: Kind
    origin: Literal["built-in", "entity", "feature", "alert"] = "built-in"
    entity_type: str = ""
    words: tuple[str, ...] = ()  # all that it can hold, where that is known
    is_share: bool = False  # from 0 to 1
    known_later: bool = False  # than the payment is decided, so a rule can't read its own row's
    link: str = field(default="", repr=False)  # an entity's, by its name among all sources' links
    near: "tuple[str, Column] | None" = field(default=None, repr=False)  # a near link's kind and written entity


ID = Column("id", Kind.TEXT)
TIME = Column("time", Kind.TIME)
AMOUNT = Column("amount", Kind.NUMBER)  # in the base currency
CURRENCY = Column("currency", Kind.TEXT)
SCORE = Column("score", Kind.NUMBER, is_share=True)
RESULT = Column("result", Kind.TEXT, words=(PENDING, COMPLETED, DECLINED), known_later=True)
LABEL = Column("label", Kind.TEXT, words=("fraud", "legitimate"), known_later=True)
# These two are worked out from the time, so no `Rows` is asked for them.
HOUR = Column("hour", Kind.NUMBER)
WEEKDAY = Column("weekday", Kind.TEXT, words=WEEKDAYS)


class Columns:
    """One source's columns by name. A feature that shares a built-in column's name is reached by `col("name")`."""

    def __init__(self, mapping: Mapping | None, feature_columns: list[str], extra: tuple[Column, ...] = ()) -> None:
        links = mapping.entities if mapping else {}
        self.source = mapping.source if mapping else None
        self.moves_money = mapping is None or mapping.moves_money
        # PostgreSQL doesn't keep the order of a stored mapping's keys.
        names = sorted(links, key=lambda name: (links[name].role != "payer", links[name].role != "payee", name))
        entities = [
            Column(name, Kind.TEXT, "entity", links[name].type, link=link_name(self.source, name)) for name in names
        ]
        self._roles = {entity: (links[entity.name].role, links[entity.name].of or "payer") for entity in entities}
        self.near_links = _near_links(mapping, entities) if mapping else []  # no name finds them
        features = [Column(name, Kind.CELL, "feature") for name in feature_columns]
        money = [AMOUNT, CURRENCY] if mapping and mapping.currency else [AMOUNT] * self.moves_money
        built_in = [ID, TIME, *money, RESULT, SCORE, LABEL, HOUR, WEEKDAY] if mapping else []
        self.all = [*extra, *built_in, *entities, *features]
        self.payer = next((entity for entity in entities if links[entity.name].role == "payer"), None)
        self._other_names = _other_names(mapping, entities) if mapping else {}
        # These hold a file's own words, which aren't stored.
        restated = [(mapping.completed and mapping.completed.column, RESULT), (mapping.label, LABEL)] if mapping else []
        self._restated = {column_key(name): column for name, column in restated if name}
        others = {column_key(name): column for name, column in self._other_names.items()}
        self._bare = others | _by_key([*features, *built_in, *entities, *extra])
        self._in_quotes = self._bare | _by_key([*entities, *features])

    def find(self, name: str, in_quotes: bool = False) -> Column | None:
        return (self._in_quotes if in_quotes else self._bare).get(column_key(name))

    def near_link(self, kind: str, entity: Column | None) -> Column | None:
        return next((each for each in self.near_links if each.near == (kind, entity)), None)

    def counterparts(self, entity: Column, of: "Columns") -> list[Column]:
        """This source's entities of the type of another source's. Of several, one with its name or else its role."""
        if entity.near:
            return [each for each in self.near_links if each.entity_type == entity.entity_type]
        typed = [each for each in self._roles if each.entity_type == entity.entity_type]
        named = [each for each in typed if column_key(each.name) == column_key(entity.name)]
        return named or [each for each in typed if self._roles[each] == of._roles[entity]] or typed

    def meant(self, name: str) -> str | None:
        """The spelling of the column that a name which is none may stand for."""
        if column := self._restated.get(column_key(name)):
            return column.name
        by_name = self._other_names | {column.name: column for column in self.all}
        found = closest(name, by_name)
        return self.spelling(by_name[found]) if found else None

    def spelling(self, column: Column) -> str:
        """How a condition names it."""
        if column.near:
            return f"{column.near[0]}({self.spelling(column.near[1])})"
        for name in (column.name, column.name.replace(" ", "_").replace("-", "_")):
            is_free = name.isidentifier() and not keyword.iskeyword(name) and name.lower() not in TRUTHS
            if is_free and self.find(name) == column:
                return name
        return f"col({text_literal(column.name)})"


def _near_links(mapping: Mapping, entities: list[Column]) -> list[Column]:
    return [
        Column(f"{kind}({entity.name})", Kind.TEXT, "entity", link.type, link=link.name, near=(kind, entity))
        for entity in entities
        for link in mapping.graph_schema.links
        if link.near == entity.link and (kind := link.near_kind)
    ]


def _other_names(mapping: Mapping, entities: list[Column]) -> dict[str, Column]:
    """What the files call these columns, and `payer` and `payee`."""
    names = [(mapping.id, ID), (mapping.time.column, TIME), (mapping.amount.column, AMOUNT)]
    names.append((mapping.currency.column if mapping.currency else None, CURRENCY))
    for entity in reversed(entities):
        spec = mapping.entities[entity.name]
        names.append((spec.columns[0] if spec.columns and len(spec.columns) == 1 else None, entity))
        names.append((spec.role if spec.role != "identifier" else None, entity))
    return {name: column for name, column in names if name}


def _by_key(columns: list[Column]) -> dict[str, Column]:
    return {column_key(column.name): column for column in columns}
