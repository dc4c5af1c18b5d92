"""A proposal as a mapping file, with its reasons as comments."""

import json
import re
from datetime import date
from typing import Any

from graphml.data.mapping import Mapping
from graphml.data.proposal.propose import Proposal
from graphml.data.spelling import quoted

_TABLES = ("entities", "outcomes")


def proposal_toml(proposal: Proposal) -> str:
    lines = []
    for key in Mapping.model_fields:
        if proposal.keys.get(key) and key not in _TABLES:
            note = f"  # {proposal.notes[key]}" if key in proposal.notes else ""
            lines.append(f"{key} = {_value(proposal.keys[key])}{note}")
    for table in filter(proposal.keys.get, _TABLES):
        lines += ["", f"[{table}]", *_pairs(proposal.keys[table])]
    if left_out := [column for column in proposal.columns if column.why_not]:
        lines += ["", "# Left out:", *(f"#   {quoted(column.name)}: {column.why_not}" for column in left_out)]
    return "\n".join(lines) + "\n"


def _pairs(table: dict[str, Any]) -> list[str]:
    return [
        f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"
        for key, value in table.items()
    ]


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pairs(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # a JSON string is a TOML string
