"""A mapping's keys as a mapping file. A proposal's reasons become comments."""

import json
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from graphml.data.canonical_names import quoted
from graphml.data.mapping import OPEN, Mapping, parse_mapping, toml_keys
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.questions import Keys, Question
from graphml.errors import InputError

_TABLES = ("entities", "outcomes", "tables", "derived", "subjects")
_SHORT_FORMS = {
    "time": "column",
    "label_time": "column",
    "known_at": "column",
    "dated": "column",
    "amount": "column",
    "currency": "base",
}


def proposal_toml(proposal: Proposal) -> str:
    left_out = [f"#   {quoted(column.name)}: {column.why_not}\n" for column in proposal.columns if column.why_not]
    heading = [f"The columns are those of {proposal.provider}'s {proposal.layout}."] if proposal.provider else []
    for question in proposal.questions:
        heading += ["", *question_lines(question)]
    if proposal.questions:
        heading += ["", 'Nothing can be imported while a "?" is left below.', ""]
    comments = "".join(f"# {line}".rstrip() + "\n" for line in heading)
    return (
        comments
        + keys_toml(proposal.keys, proposal.notes)
        + "".join(["\n# Left out:\n", *left_out] if left_out else [])
    )


def question_lines(question: Question) -> list[str]:
    answers = [f"  {choice.label}: {_edits(choice.keys)}" for choice in question.choices]
    if question.example:
        answers.insert(0, f"  Set {question.key}, for example to {_value(question.example)}")
    return list(map(_printable, [f"QUESTION: {question.text}", *answers]))


def _printable(text: str) -> str:
    """A line break in a file's own text would end a comment, and make a key of what follows."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def _edits(keys: dict[str, Any]) -> str:
    edits = []
    for name, value in keys.items():
        if value is None:
            edits.append(f"remove {name}")
        elif value and isinstance(value, list):
            edits.append(f"add {_value(value)[1:-1]} to {name}")
        else:
            edits.append(f"set {name} = {_value(value)}")
    return ", ".join(edits)


def mapping_toml(mapping: Mapping) -> str:
    return keys_toml(mapping.model_dump(exclude_defaults=True) | {"timezone": mapping.timezone})


def long_keys(text: str) -> Keys:
    """A mapping file's keys in their long forms. What is no valid mapping came from `keys_toml`."""
    with suppress(InputError):
        mapping = parse_mapping(text)
        return _lengthened(mapping.model_dump(exclude_defaults=True) | {"timezone": mapping.timezone})
    return _lengthened(toml_keys(text))


def _lengthened(keys: Keys) -> Keys:
    for holder in (keys, *keys.get("outcomes", {}).values(), *keys.get("tables", {}).values()):
        for key, part in _SHORT_FORMS.items():
            if isinstance(holder.get(key), str):
                holder[key] = {part: holder[key]}
    for outcome in keys.get("outcomes", {}).values():
        outcome.setdefault("known_at", {"column": ""})
    return keys | {key: [keys[key]] for key in ("only", "skip") if isinstance(keys.get(key), dict)}


def keys_toml(keys: dict[str, Any], notes: dict[str, str] | None = None) -> str:
    lines = []
    for key in Mapping.model_fields:
        if keys.get(key) and key not in _TABLES:
            lines.append(_pair(key, keys[key]) + (f"  # {notes[key]}" if notes and key in notes else ""))
    for table in filter(keys.get, _TABLES):
        lines += ["", f"[{table}]", *(_pair(key, value) for key, value in keys[table].items())]
    return "\n".join(lines) + "\n"


def _pair(key: str, value: Any) -> str:
    if isinstance(value, dict) and list(value) == [_SHORT_FORMS.get(key)] and OPEN not in value.values():
        value = value[_SHORT_FORMS[key]]
    if key in ("only", "skip") and isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(key, each) for key, each in value.items() if each not in ("", None)) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, Decimal):  # TOML's own numbers are floats
        return str(value) if Decimal(repr(float(value))) == value else f'"{value}"'
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # a JSON string is a TOML string
