"""A mapping's keys as one use for each column. Only a use that was changed is written back, so nothing else is lost."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from graphml.data.canonical_names import column_key, fits_patterns, fold_name, fold_word, is_pattern
from graphml.data.mapping import OPEN
from graphml.data.proposal.questions import Keys, set_keys, value_at
from graphml.expressions.derived.inputs import expression_inputs

USES = {
    "Links transactions": {"payer": "Payer", "payee": "Payee", "identifier": "Shared identifier"},
    "Describes the transaction": {
        "feature": "Feature",
        "id": "Transaction id",
        "time": "Time",
        "clock": "Time of day",
        "zone": "Time zone",
        "amount": "Amount",
        "debit": "Debit",
        "credit": "Credit",
        "direction": "Debit or credit",
        "currency": "Currency",
        "rate": "Exchange rate",
        "completed": "If it went through",
    },
    "Tells which lines are payments": {"skip": "Skip some lines", "only": "Read only some lines"},
    "Is learnt later": {
        "label": "Fraud label",
        "label_time": "Time of the label",
        "label_unless": "Stage of a dispute",
        "outcome": "Outcome (returns, say)",
        "present_score": "Your present score",
    },
}
ROLES = ("payer", "payee", "identifier")
DETAILS = dict.fromkeys(ROLES, "of type") | dict.fromkeys(("completed", "skip", "only"), "if it is")
DETAILS |= {"outcome": "bad if it is", "direction": "a credit if it is", "label_unless": "no label if it is"}
# Where a mapping names the column of each use, and where it lists that column's words.
_COLUMNS = {
    **{kind: kind for kind in ("id", "label", "present_score")},
    **{kind: f"{kind}.column" for kind in ("time", "amount", "currency", "label_time", "completed", "label_unless")},
    "clock": "time.clock",
    "zone": "time.zone_column",
    "debit": "amount.debit",
    "credit": "amount.credit",
    "direction": "amount.direction.column",
    "rate": "currency.rate_column",
}
_WORDS = {
    "completed": "completed.values",
    "label_unless": "label_unless.values",
    "direction": "amount.direction.credit",
}
_FILTERS = ("skip", "only")


@dataclass(frozen=True)
class ColumnUse:
    kind: str = ""
    detail: str = ""  # an entity's type, or a list of values
    known_at: str = ""  # an outcome's
    name: str = ""  # an entity's


def listed(text: str) -> list[str]:
    return [word for word in map(str.strip, text.split(",")) if word]


def uses_in(keys: Keys) -> dict[str, tuple[str, ColumnUse]]:
    """Each column's name and first use, by `column_key`."""
    return {column_key(column): (column, use) for column, use in reversed(list(_uses(keys)))}


def fixed_use(keys: Keys, column: str) -> str:
    """In words, a use that only the TOML can change, for a column that has no other."""
    key = column_key(column)
    for name, entity in keys.get("entities", {}).items():
        if any(_matches(column, part) for part in entity.get("vector") or entity.get("columns") or ()):
            return f"Part of {name}"
    times = {name: outcome["known_at"] for name, outcome in keys.get("outcomes", {}).items()}
    for name, spec in (times | {"the label": keys.get("label_time", {})}).items():
        if any(column_key(spec.get(part, "")) == key for part in ("column", "clock", "zone_column")):
            return f"When {name} was known"
    for name, expression in keys.get("derived", {}).items():
        with suppress(ValueError):  # as it was typed
            if key in map(column_key, expression_inputs(expression)):
                return f"Goes into {name}"
    for name, fields in keys.get("subjects", {}).items():
        if any(column_key(part) == key for parts in fields.values() for part in parts):
            return f"Describes {name} in reports"
    if pattern := next((each for each in keys.get("features", ()) if _matches(column, each)), None):
        return f"Feature, by {pattern}"
    return ""


def change_uses(keys: Keys, changed: list[tuple[str, ColumnUse, ColumnUse]]) -> None:
    """Give each column its new use in place of the old."""
    freed = {}
    for column, old, new in changed:
        if entity := _remove(keys, column, old, stays=new.kind == old.kind):
            freed[old.name] = entity
    for column, old, new in changed:
        if new.kind in ROLES:
            _add_entity(keys, column, old, new, freed)
        else:
            _add(keys, column, new)
    keys["subjects"] = {
        name: each for name, each in keys.get("subjects", {}).items() if name in keys.get("entities", {})
    }


def _uses(keys: Keys) -> Iterator[tuple[str, ColumnUse]]:
    for kind, path in _COLUMNS.items():
        if (column := value_at(keys, path)) and column != OPEN:
            words = value_at(keys, _WORDS[kind]) if kind in _WORDS else None
            yield column, ColumnUse(kind, ", ".join(words or ()))
    for kind in _FILTERS:
        for column, words in _filters(keys, kind).items():
            yield column, ColumnUse(kind, ", ".join(words))
    for name, entity in keys.get("entities", {}).items():
        if not entity.get("vector") and len(columns := entity.get("columns") or [name]) == 1:
            yield columns[0], ColumnUse(entity.get("role", "identifier"), entity["type"], name=name)
    for name, outcome in keys.get("outcomes", {}).items():
        yield name, ColumnUse("outcome", ", ".join(outcome["bad"]), outcome["known_at"].get("column", ""), name)
    for name in keys.get("features", ()):
        if not is_pattern(name):
            yield name, ColumnUse("feature")


def _filters(keys: Keys, kind: str) -> dict[str, list[str]]:
    """The words of `skip` or `only`, by column."""
    words: dict[str, list[str]] = {}
    for condition in keys.get(kind, ()):
        words.setdefault(condition["column"], []).extend(condition.get("values", ()))
    return words


def _matches(column: str, name: str) -> bool:
    if is_pattern(name):
        return fits_patterns(fold_name(column), [name])
    return column_key(column) == column_key(name)


def _remove(keys: Keys, column: str, use: ColumnUse, stays: bool) -> Keys | None:
    """Returns the entity, if that is what the column was. A use that `stays` only gets other words."""
    if use.kind in ROLES:
        return dict(keys["entities"].pop(use.name))
    if use.kind == "feature":
        keys["features"] = [name for name in keys["features"] if column_key(name) != column_key(column)]
    elif use.kind == "outcome":
        if not stays:
            del keys["outcomes"][use.name]
    elif use.kind in _FILTERS:
        keys[use.kind] = [each for each in keys[use.kind] if column_key(each["column"]) != column_key(column)]
    elif use.kind in _WORDS and not stays:
        set_keys(keys, {_WORDS[use.kind].rpartition(".")[0]: None})
    elif use.kind:
        set_keys(keys, {_WORDS.get(use.kind, _COLUMNS[use.kind]): None})
    return None


def _add(keys: Keys, column: str, use: ColumnUse) -> None:
    words = listed(use.detail)
    if use.kind in _COLUMNS:
        set_keys(keys, {_COLUMNS[use.kind]: column})
    if use.kind in _WORDS:
        set_keys(keys, {_WORDS[use.kind]: tuple(words)})
    if use.kind == "completed":  # a word has one result
        moved, completed = set(map(fold_word, words)), keys["completed"]
        for name in completed.keys() & {"pending", "declined"}:
            completed[name] = [word for word in completed[name] if fold_word(word) not in moved]
    elif use.kind in _FILTERS:
        keys[use.kind] = [*keys.get(use.kind, ()), {"column": column, "values": words}]
    elif use.kind == "outcome":
        known_at = keys.setdefault("outcomes", {}).pop(use.name, {}).get("known_at", {})
        known_at = known_at if known_at.get("column") == use.known_at else {"column": use.known_at}
        keys["outcomes"][column] = {"known_at": known_at, "bad": words}
    elif use.kind == "feature":
        keys["features"] = [*keys.get("features", ()), column]


def _add_entity(keys: Keys, column: str, old: ColumnUse, new: ColumnUse, freed: dict[str, Keys]) -> None:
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
    columns = {} if column_key(name) == column_key(column) else {"columns": [column]}
    keys.setdefault("entities", {})[name] = entity | columns
