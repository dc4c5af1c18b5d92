"""A mapping's keys as one use for each column. Only a use that was changed is written back, so nothing else is lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graphml.data.spelling import column_key, fits_pattern, fold_name, is_pattern

Keys = dict[str, Any]

USES = {
    "Links transactions": {"payer": "Payer", "payee": "Payee", "identifier": "Shared identifier"},
    "Describes the transaction": {
        "feature": "Feature",
        "id": "Transaction id",
        "time": "Time",
        "amount": "Amount",
        "currency": "Currency",
        "completed": "If it went through",
    },
    "Is learnt later": {
        "label": "Fraud label",
        "label_time": "Time of the label",
        "outcome": "Outcome (returns, say)",
        "present_score": "Your present score",
    },
}
ROLES = ("payer", "payee", "identifier")
DETAILS = dict.fromkeys(ROLES, "of type") | {"completed": "if it is", "outcome": "bad if it is"}
_PLAIN = ("id", "amount", "label", "present_score")
_WITH_COLUMN = ("time", "label_time", "currency")


@dataclass(frozen=True)
class Use:
    kind: str = ""
    detail: str = ""  # an entity's type, or a list of values
    known_at: str = ""  # an outcome's
    name: str = ""  # an entity's


def listed(text: str) -> list[str]:
    return [word for word in map(str.strip, text.split(",")) if word]


def uses_in(keys: Keys) -> dict[str, tuple[str, Use]]:
    """By `column_key`: a column's name and first use."""
    return {column_key(column): (column, use) for column, use in reversed(list(_uses(keys)))}


def fixed_use(keys: Keys, column: str) -> str:
    """In words, a use that only the TOML can change, for a column that has no other."""
    key = column_key(column)
    for name, entity in keys.get("entities", {}).items():
        if any(_matches(column, part) for part in entity.get("vector") or entity.get("columns") or ()):
            return f"Part of {name}"
    for name, outcome in keys.get("outcomes", {}).items():
        if column_key(outcome["known_at"].get("column", "")) == key:
            return f"When {name} was known"
    for name, fields in keys.get("subjects", {}).items():
        if any(column_key(part) == key for parts in fields.values() for part in parts):
            return f"Describes {name} in reports"
    if pattern := next((each for each in keys.get("features", ()) if _matches(column, each)), None):
        return f"Feature, by {pattern}"
    return ""


def change_uses(keys: Keys, changed: list[tuple[str, Use, Use]]) -> None:
    """Give each column its new use in place of the old."""
    freed = {}
    for column, old, _ in changed:
        if entity := _remove(keys, column, old):
            freed[old.name] = entity
    for column, old, new in changed:
        if new.kind in ROLES:
            _add_entity(keys, column, old, new, freed)
        else:
            _add(keys, column, new)
    keys["subjects"] = {
        name: each for name, each in keys.get("subjects", {}).items() if name in keys.get("entities", {})
    }


def _uses(keys: Keys) -> Iterator[tuple[str, Use]]:
    for kind in (*_PLAIN, *_WITH_COLUMN):
        if column := keys.get(kind, {}).get("column") if kind in _WITH_COLUMN else keys.get(kind):
            yield column, Use(kind)
    if completed := keys.get("completed"):
        yield completed["column"], Use("completed", ", ".join(completed["values"]))
    for name, entity in keys.get("entities", {}).items():
        if not entity.get("vector") and len(columns := entity.get("columns") or [name]) == 1:
            yield columns[0], Use(entity.get("role", "identifier"), entity["type"], name=name)
    for name, outcome in keys.get("outcomes", {}).items():
        yield name, Use("outcome", ", ".join(outcome["bad"]), outcome["known_at"].get("column", ""), name)
    for name in keys.get("features", ()):
        if not is_pattern(name):
            yield name, Use("feature")


def _matches(column: str, name: str) -> bool:
    if is_pattern(name):
        return fits_pattern(fold_name(column), name)
    return column_key(column) == column_key(name)


def _remove(keys: Keys, column: str, use: Use) -> Keys | None:
    """Returns the entity, if that is what the column was."""
    if use.kind in ROLES:
        return dict(keys["entities"].pop(use.name))
    if use.kind == "feature":
        keys["features"] = [name for name in keys["features"] if column_key(name) != column_key(column)]
    elif use.kind == "outcome":
        del keys["outcomes"][use.name]
    elif use.kind in _WITH_COLUMN:
        del keys[use.kind]["column"]
    elif use.kind:
        del keys[use.kind]
    return None


def _add(keys: Keys, column: str, use: Use) -> None:
    if use.kind in _PLAIN:
        keys[use.kind] = column
    elif use.kind in _WITH_COLUMN:
        keys[use.kind] = keys.get(use.kind, {}) | {"column": column}
    elif use.kind == "completed":
        keys["completed"] = {"column": column, "values": listed(use.detail)}
    elif use.kind == "outcome":
        keys.setdefault("outcomes", {})[column] = {"known_at": {"column": use.known_at}, "bad": listed(use.detail)}
    elif use.kind == "feature":
        keys["features"] = [*keys.get("features", ()), column]


def _add_entity(keys: Keys, column: str, old: Use, new: Use, freed: dict[str, Keys]) -> None:
    """An entity that moves to another column keeps its name, under which stored rows have it."""
    entity_type = fold_name(new.detail) or fold_name(column).removesuffix("_id")
    same = (
        name for name, was in freed.items() if (was["type"], was.get("role", "identifier")) == (entity_type, new.kind)
    )
    name = old.name if old.kind in ROLES and old.name in freed else next(same, column)
    entity = {"type": entity_type}
    if owner := freed.pop(name, {}).get("of"):
        entity["of"] = owner
    if new.kind != "identifier":
        entity = {"type": entity_type, "role": new.kind}
    keys.setdefault("entities", {})[name] = entity | (
        {} if column_key(name) == column_key(column) else {"columns": [column]}
    )
