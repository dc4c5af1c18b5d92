"""The checks of a mapping that span several keys, and the wording of a mapping's errors."""

import difflib
import graphlib
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from graphml.data.canonical_names import column_key, fits_patterns, fold_name, is_pattern
from graphml.data.mapping_parts import MAX_OUTCOMES, NESTED_KEYS
from graphml.data.profile_fields import LONGEST_FIELD_NAME, field_name
from graphml.history.schema import is_key_type

if TYPE_CHECKING:
    from graphml.data.mapping import Mapping


def check_keys_together(mapping: "Mapping") -> None:
    """Raises ValueError with the first problem."""
    checks = _check_labels, _check_entities, _check_lines, _check_money, _check_subjects, _check_derived, _check_keep_na
    for check in (*checks, _check_nothing_leaks):
        check(mapping)


def _check_labels(mapping: "Mapping") -> None:
    if mapping.label_time and mapping.label_delay:
        raise ValueError("give `label_time` or `label_delay`, not both")
    if mapping.label and not (mapping.label_time or mapping.label_delay):
        raise ValueError(
            '`label` needs `label_time` (the column that says when each label became known) or `label_delay` ("7d")'
        )
    for key in ("label_time", "label_delay", "label_unless"):
        if getattr(mapping, key) and not mapping.label:
            raise ValueError(f"`{key}` needs a `label` column")
    if len(mapping.outcomes) > MAX_OUTCOMES:
        raise ValueError(f"`outcomes` has {len(mapping.outcomes)} columns, and the limit is {MAX_OUTCOMES}")
    if "label" in mapping.outcomes:
        raise ValueError("`outcomes.label`: an outcome can't be called label; rename the column")


def _check_entities(mapping: "Mapping") -> None:
    for name, entity in mapping.entities.items():
        if is_key_type(name) or is_key_type(entity.type):
            raise ValueError(f"`entities.{name}` has a name or a type that is kept for near links; leave out the ~")


def _check_lines(mapping: "Mapping") -> None:
    if mapping.lines and not mapping.id:
        raise ValueError("`lines` needs the `id` column that the lines of one transaction share")
    if mapping.amount.per_line and mapping.lines != "items":
        raise ValueError('`amount.per_line` needs `lines = "items"`')
    if mapping.lines == "steps" and mapping.completed and mapping.completed.declined is None:
        raise ValueError('with `lines = "steps"`, `completed` needs a `declined` list, if only an empty one')


def _check_money(mapping: "Mapping") -> None:
    if mapping.currency and not mapping.moves_money:
        raise ValueError("`currency` needs an `amount`; leave out both if the rows are events that move no money")
    if mapping.amount.minor_units and not mapping.currency:
        raise ValueError("`amount.minor_units` needs a `currency`, which tells how many make one unit")
    parties = [entity for entity in mapping.entities.values() if entity.role != "identifier"]
    is_pair = sorted(entity.role for entity in parties) == ["payee", "payer"] and parties[0].type == parties[1].type
    if mapping.amount.two_way and parties and not is_pair:
        raise ValueError("payer and payee swap on a credit, so `amount` needs one of each, of the same type")


def _check_subjects(mapping: "Mapping") -> None:
    for link, fields in mapping.subjects.items():
        if link not in mapping.entities:
            raise ValueError(f"`subjects.{link}` must be named after one of [entities]: {', '.join(mapping.entities)}")
        if not fields:
            raise ValueError(f'`subjects.{link}` is empty; give it keys such as name = "full_name"')
        for field in fields:
            if len(field) > LONGEST_FIELD_NAME or not field_name(field):
                raise ValueError(f"`subjects.{link}.{field}` needs a name of up to {LONGEST_FIELD_NAME} letters")
            if field != field_name(field):
                raise ValueError(f"`subjects.{link}.{field}` is not a known key; write `{field_name(field)}`")


def _check_derived(mapping: "Mapping") -> None:
    keys = list(map(column_key, mapping.derived))
    for name in mapping.derived:
        if keys.count(column_key(name)) > 1 or is_pattern(name) or "#" in name:
            raise ValueError(f"`derived.{name}` needs a name of its own, without *, ? or #")
    try:
        mapping.derived_order()
    except graphlib.CycleError as error:
        raise ValueError(f"`derived.{error.args[1][0]}` reads itself: {' > '.join(error.args[1])}") from None


def _check_keep_na(mapping: "Mapping") -> None:
    if mapping.keep_na and not mapping.id:
        raise ValueError("`keep_na` needs an `id` column, or a stored row with NA would be taken for a new one")
    named, patterns = set(map(column_key, mapping.features)), list(filter(is_pattern, mapping.features))
    for name in mapping.keep_na:
        if is_pattern(name) or not (column_key(name) in named or fits_patterns(fold_name(name), patterns)):
            raise ValueError(f"`keep_na` names {name!r}, which is not one of the `features`")


def _check_nothing_leaks(mapping: "Mapping") -> None:
    features = [("features", name) for name in mapping.features]
    for key, column in (("id", mapping.id), ("present_score", mapping.present_score)):
        if column and column_key(column) in map(column_key, mapping.features):
            raise ValueError(f"`features` names {column!r}, which is the `{key}` column")
    later, present = mapping.later_columns(), mapping.present_score and column_key(mapping.present_score)
    joins = [(f"tables.{name}", column) for name, table in mapping.tables.items() for column in table.on or table.key]
    for key, column in mapping.content_columns() + features + joins:
        for source, spelt in mapping.sources(column).items():
            names = f"`{key}` names {column!r}, which is" + (f" made from {spelt!r}," if spelt != column else "")
            if source in later and not (key == "completed" and _is_step_label(mapping, source)):
                raise ValueError(
                    f"{names} {later[source]}: it is learnt later, so a model that saw it would be looking ahead"
                )
            if source == present and (key, column) in features:
                raise ValueError(f"{names} the `present_score` column")


def _is_step_label(mapping: "Mapping", source: str) -> bool:
    """Whether a column gives some steps a result and others a label, so that no label can move a result."""
    if not (mapping.lines == "steps" and mapping.completed and mapping.label):
        return False
    if not source == column_key(mapping.label) == column_key(mapping.completed.column):
        return False
    labels = {word for word, meaning in mapping.label_values.meanings().items() if meaning != "unknown"}
    return labels.isdisjoint(mapping.completed.meanings())


def describe_error(error: Any, top_keys: Collection[str]) -> str:
    """One of pydantic's errors in the mapping's own words."""
    place = [str(step) for step in error["loc"]]
    key = ".".join(place)
    if error["type"] == "missing":
        return f"`{key}` is missing"
    if len(place) > 1 and place[0] in ("entities", "outcomes", "tables") and error["type"] == "model_type":
        if place[1] in top_keys and len(place) == 2:
            return f"`{place[1]}` is under [{place[0]}]: move it above the first [table], or make it a {{ table }}"
        return f"`{key}` must be a {{ table }}"
    if error["type"] == "extra_forbidden":
        known = NESTED_KEYS if len(place) > 1 else top_keys
        close = difflib.get_close_matches(place[-1].lower(), known, 1)
        hint = f" (did you mean `{close[0]}`?)" if close not in ([], place[-1:]) else ""
        return f"`{key}` is not a known key{hint}"
    problem = "must be a { table }" if error["type"] == "model_type" else error["msg"].removeprefix("Value error, ")
    return f"`{key}`: {problem}" if key else problem
