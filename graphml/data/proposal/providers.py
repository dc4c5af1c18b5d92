"""The mappings that ship for providers' exports, each a file in layouts/, and how one is fitted to a file."""

import copy
import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from graphml.data.canonical_names import fits_patterns, fold_name
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import SOURCE, Proposal
from graphml.data.proposal.questions import Keys
from graphml.expressions.derived.inputs import expression_inputs

_PARTS = {"column": "{}", "clock": "{}'s clock", "zone_column": "{}'s zone"}  # of a key, and their columns' uses
_JOINTS = "._/"  # with which programs flatten nested keys


class ProviderLayout(BaseModel):
    """A provider's export, such as Stripe's: how to recognise it, and its mapping."""

    model_config = ConfigDict(extra="forbid")

    provider: str
    name: str
    required_columns: list[str]  # the columns by which a file is known
    required_values: dict[str, str] = {}  # and a value that some of them have
    shapes: dict[str, str] = {}  # or a regular expression that all their values fit
    aliases: dict[str, list[str]] = {}  # a column's names in other versions of the export
    prefixes: list[str] = []  # of all columns, where the objects come in an envelope
    optional: list[str] = []  # keys that expressions read, and that a later file may be the first to have
    local_times: bool = False  # they are the account's, so a file that doesn't name their zone leaves it open
    left_out: dict[str, list[str]] = {}  # by reason: patterns, for columns that the mapping gives no use
    proposed: list[str] = ["*"]  # patterns for the other columns that get the general proposal
    # A key applies if the file has its columns. A derived column takes the first of its expressions that fits.
    mapping: Keys


def apply_layout(proposal: Proposal) -> ProviderLayout | None:
    """Takes the keys of the layout that the file has, if any."""
    for layout in layouts():
        if (fit := _LayoutFit(proposal, layout)).is_recognised():
            proposal.provider, proposal.layout = layout.provider, layout.name
            fit.take_keys()
            return layout
    return None


def leave_out_others(proposal: Proposal, layout: ProviderLayout) -> None:
    for column in proposal.unused():
        name = fold_name(column.name)
        reasons = (reason for reason, patterns in layout.left_out.items() if fits_patterns(name, patterns))
        unknown = f"the mapping for {layout.provider} has no use for it"
        column.why_not = next(reasons, None if fits_patterns(name, layout.proposed) else unknown)


def expect_disputes(proposal: Proposal, layout: ProviderLayout) -> None:
    """For a file with no labels: a later export may be the first with the columns of disputes."""
    if "label" in proposal.keys:
        return
    fit = _LayoutFit(proposal, layout)
    for key, value in copy.deepcopy(layout.mapping).items():
        if key.startswith("label"):
            has_column = isinstance(value, dict) and "column" in value
            proposal.keys[key] = value | {"column": fit.name(value["column"])} if has_column else value


@cache
def layouts() -> list[ProviderLayout]:
    paths = sorted(files(__package__).joinpath("layouts").iterdir(), key=lambda path: path.name)
    return [
        ProviderLayout(**tomllib.loads(path.read_text(encoding="utf-8")))
        for path in paths
        if path.name.endswith(".toml")
    ]


class _LayoutFit:
    """A layout's mapping, cut down to one file's columns and spelt as the file spells them."""

    def __init__(self, proposal: Proposal, layout: ProviderLayout) -> None:
        self._proposal, self._layout = proposal, layout

    def is_recognised(self) -> bool:
        if not all(map(self._find, self._layout.required_columns)):
            return False
        shaped = ((self._find(name), f"^(?:{shape})$") for name, shape in self._layout.shapes.items())
        if not all(column and column.values.str.contains(shape).all() for column, shape in shaped):
            return False
        holders = ((self._find(name), word) for name, word in self._layout.required_values.items())
        return all(column and column.commonest(1) == [word] for column, word in holders)

    def take_keys(self) -> None:
        keys, shipped = self._proposal.keys, copy.deepcopy(self._layout.mapping)
        for key, value in shipped.items():
            if key == "derived" or (key.startswith("label") and not self._has(shipped["label"])):
                continue
            if fitted := self._fitted(key, value):
                keys[key] = fitted
        if "label" in keys and "label_time" not in keys:
            keys["label_delay"] = "30d"

    def _fitted(self, key: str, value: Any) -> Any:
        if key in ("id", "label"):
            return self._has(value) and self._take(value, key)
        if key in ("only", "skip"):
            return [each | {"column": self._source(each["column"])} for each in value if self._has(each["column"])]
        if key == "features":
            return [self._take(name, "feature") for name in value if self._is_filled(name)]
        if key == "entities":
            return {self.name(name): self._entity(name, each) for name, each in value.items() if self._has(name)}
        if key == "subjects":
            subjects = {self.name(link): self._subject(fields) for link, fields in value.items() if self._has(link)}
            return {link: fields for link, fields in subjects.items() if fields}
        if isinstance(value, dict) and "column" in value:
            return self._has(value["column"]) and self._with_columns(key, value)
        return value

    def _with_columns(self, key: str, value: Keys) -> Keys:
        kept = {part: each for part, each in value.items() if part not in _PARTS or self._has(each)}
        return kept | {part: self._take(kept[part], use.format(key)) for part, use in _PARTS.items() if part in kept}

    def _entity(self, name: str, entity: Keys) -> Keys:
        use = f"entity ({entity['type']})"
        parts = [self._take(part, use) for part in entity.pop("columns", [name]) if self._has(part)]
        return entity | ({"columns": parts} if len(parts) > 1 else {})

    def _subject(self, fields: dict[str, str]) -> dict[str, list[str]]:
        return {field: [self.name(name)] for field, name in fields.items() if self._is_filled(name)}

    def _find(self, name: str) -> ColumnProfile | None:
        """Of a column's spellings, one that has values comes first."""
        names = [name, *self._layout.aliases.get(name, ())]
        paths = [prefix + each for prefix in ("", *self._layout.prefixes) for each in names]
        columns = (self._proposal.column(path.replace(".", joint)) for joint in _JOINTS for path in paths)
        usable = [column for column in columns if column and (not column.why_not or column.is_empty)]
        return min(usable, key=lambda column: column.is_empty, default=None)

    def _expression(self, name: str) -> str | None:
        expressions: list[str] = self._layout.mapping.get("derived", {}).get(name, [])
        optional = self._layout.optional if self._proposal.omits_blanks else []
        for expression in expressions:
            if all(each in optional or self._find(each) for each in expression_inputs(expression)):
                return expression
        return None

    def _has(self, name: str) -> bool:
        return bool(self._expression(name) or self._find(name))

    def _is_filled(self, name: str) -> bool:
        column = self._find(name)
        return column is not None and not column.is_empty

    def name(self, name: str) -> str:
        if column := self._find(name):
            return column.name
        prefixes = (
            each for each in self._layout.prefixes if self._proposal.column(each + self._layout.required_columns[0])
        )
        return next(prefixes, "") + name

    def _take(self, name: str, use: str) -> str:
        """Gives a column its use, and returns its name in the mapping."""
        if not self._expression(name) and (column := self._find(name)) and column.use in (None, SOURCE):
            column.assign(use)
        return self._source(name)

    def _source(self, name: str) -> str:
        """A column's name in the mapping, to which a derived one is added."""
        if expression := self._expression(name):
            spelt = re.sub(r'col\("(.*?)"\)', lambda call: f"col({self.name(call[1])!r})", expression)
            return self._proposal.derive(name, spelt, *filter(None, map(self._find, expression_inputs(expression))))
        return self.name(name)
