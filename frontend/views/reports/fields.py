"""The HTML inputs for a part of the filing form, and the changes that are posted from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django.http import QueryDict

from investigations.reports.form.details import FormPart


@dataclass(frozen=True)
class FormInput:
    name: str
    label: str
    value: str
    hint: str
    problem: str
    choices: Mapping[str, str]
    type: str


def form_inputs(
    part: FormPart, prefix: str, problems: Mapping[str, str], typed: Mapping[str, Any]
) -> dict[str, FormInput]:
    """The inputs, by field. `typed` holds unsaved values, which are shown in place of the saved ones."""
    found = {}
    for name, field in type(part).model_fields.items():
        if isinstance(value := getattr(part, name), str | date):
            extra: Any = field.json_schema_extra or {}
            choices = extra.get("choices", {})
            found[name] = FormInput(
                name=prefix + name,
                label=field.title or name,
                value=str(typed.get(name, value)),
                hint=field.description or "",
                problem=problems.get(prefix + name, ""),
                choices={"": "Not given", **choices} if choices and field.default == "" else choices,
                type="date" if isinstance(value, date) else "text",
            )
    return found


def posted_changes(posted: QueryDict, part: FormPart, prefix: str) -> dict[str, Any]:
    """The posted values that differ from the part's."""
    inputs = form_inputs(part, prefix, {}, {})
    return {name: posted[each.name] for name, each in inputs.items() if posted.get(each.name, each.value) != each.value}


def reworded(found: Mapping[str, FormInput], wording: Mapping[str, tuple[str, str]]) -> dict[str, FormInput]:
    """With a regime's own labels and hints."""
    return {
        name: replace(each, label=wording[name][0], hint=wording[name][1]) if name in wording else each
        for name, each in found.items()
    }


def pick(found: Mapping[str, FormInput], names: Iterable[str]) -> list[FormInput]:
    return [found[name] for name in names]
