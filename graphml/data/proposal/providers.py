"""The mappings that ship for providers' exports, each a file in layouts/, and how one is fitted to a file."""

import copy
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from graphml.data.derived.syntax import expression_inputs
from graphml.data.proposal.draft import SOURCE, Proposal
from graphml.data.proposal.profile import Column
from graphml.data.proposal.questions import Keys
from graphml.data.spelling import fits_pattern, fold_name


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid")

    provider: str
    name: str
    telling: list[str]  # the columns by which a file is known
    aliases: dict[str, list[str]] = {}  # a column's names in other versions of the export
    local_times: bool = False  # they are the account's, so a file that doesn't name their zone leaves it open
    left_out: dict[str, list[str]] = {}  # by reason: patterns, for columns that the mapping gives no use
    proposed: list[str] = ["*"]  # patterns for the other columns that get the general proposal
    mapping: Keys  # a key applies if the file has its columns


def apply_layout(proposal: Proposal) -> Layout | None:
    """Takes the keys of the layout that the file has, if any."""
    fitting = [layout for layout in layouts() if all(_find(proposal, layout, name) for name in layout.telling)]
    if not fitting:
        return None
    layout = max(fitting, key=lambda layout: len(layout.telling))
    proposal.provider, proposal.layout = layout.provider, layout.name
    _Fitting(proposal, layout).take_keys()
    return layout


def leave_out_others(proposal: Proposal, layout: Layout) -> None:
    for column in proposal.unused():
        reasons = (reason for reason, patterns in layout.left_out.items() if _matches(column, patterns))
        unknown = None if _matches(column, layout.proposed) else f"{layout.provider}'s mapping has no use for it"
        column.why_not = next(reasons, unknown)


@cache
def layouts() -> list[Layout]:
    paths = sorted(files(__package__).joinpath("layouts").iterdir(), key=lambda path: path.name)
    return [Layout(**tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths if path.name.endswith(".toml")]


def _matches(column: Column, patterns: list[str]) -> bool:
    return any(fits_pattern(fold_name(column.name), pattern) for pattern in patterns)


def _find(proposal: Proposal, layout: Layout, name: str) -> Column | None:
    columns = map(proposal.column, (name, *layout.aliases.get(name, ())))
    return next((column for column in columns if column and (not column.why_not or column.is_empty)), None)


class _Fitting:
    """A layout's mapping, cut down to one file's columns and spelt as the file spells them."""

    def __init__(self, proposal: Proposal, layout: Layout) -> None:
        self._proposal, self._layout = proposal, layout
        self._keys = copy.deepcopy(layout.mapping)
        self._derived: dict[str, str] = self._keys.pop("derived", {})

    def take_keys(self) -> None:
        keys = self._proposal.keys
        entities, features = self._keys.pop("entities", {}), self._keys.pop("features", [])
        subjects = self._keys.pop("subjects", {})
        if not self._has(self._keys.get("label")):
            self._keys = {key: value for key, value in self._keys.items() if not key.startswith("label")}
        for key, value in self._keys.items():
            if key in ("id", "label"):
                keys |= {key: self._take(value, key)} if self._has(value) else {}
            elif key in ("only", "skip"):
                keys[key] = [each | {"column": self._name(each["column"])} for each in value if self._has(each["column"])]
            elif not isinstance(value, dict) or "column" not in value:
                keys[key] = value
            elif self._has(value["column"]):
                keys[key] = self._with_columns(key, value)
        if "label" in keys and "label_time" not in keys:
            keys["label_delay"] = "30d"
        keys["entities"] = {self._name(name): self._entity(name, each) for name, each in entities.items() if self._has(name)}
        for name in filter(self._is_filled, features):
            self._take(name, "feature")
        self._take_subjects(subjects)

    def _with_columns(self, key: str, value: dict[str, Any]) -> dict[str, Any]:
        uses = {"column": key, "clock": f"{key}'s clock", "zone_column": f"{key}'s zone", "rate_column": "exchange rate"}
        kept = {part: each for part, each in value.items() if part not in uses or self._has(each)}
        return {part: self._take(each, uses[part]) if part in uses else each for part, each in kept.items()}

    def _entity(self, name: str, entity: dict[str, Any]) -> dict[str, Any]:
        use = f"entity ({entity['type']})"
        self._take(name, use)
        parts = [self._take(part, use) for part in entity.pop("columns", ()) if self._has(part)]
        return entity | ({"columns": parts} if parts not in ([], [self._name(name)]) else {})

    def _take_subjects(self, subjects: dict[str, dict[str, str]]) -> None:
        for link, fields in subjects.items():
            found = {field: [self._name(name)] for field, name in fields.items() if self._is_filled(name)}
            if found and self._has(link):
                self._proposal.keys.setdefault("subjects", {})[self._name(link)] = found

    def _has(self, name: str | None) -> bool:
        if name in self._derived:
            return all(map(self._proposal.column, expression_inputs(self._derived[name])))
        return name is not None and _find(self._proposal, self._layout, name) is not None

    def _is_filled(self, name: str) -> bool:
        column = _find(self._proposal, self._layout, name)
        return column is not None and not column.is_empty

    def _name(self, name: str) -> str:
        column = _find(self._proposal, self._layout, name)
        return column.name if column else name

    def _take(self, name: str, use: str) -> str:
        if name in self._derived:
            sources = filter(None, map(self._proposal.column, expression_inputs(self._derived[name])))
            return self._proposal.derive(name, self._derived[name], *sources)
        if (column := _find(self._proposal, self._layout, name)) and column.use in (None, SOURCE):
            column.give(use)
        return self._name(name)
