"""Writing a mapping or a proposal as TOML, with a proposal's questions and reasons as comments.

Every command imports this module and few write TOML, so each function imports tomlkit for itself.
"""

from datetime import datetime, time
from decimal import Decimal
from typing import Any

from graphml.data.canonical_names import quoted
from graphml.data.mapping import OPEN, Mapping, parse_mapping, toml_keys
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.questions import Keys, Question
from graphml.errors import InputError

_TABLES = ("entities", "outcomes", "tables", "derived", "subjects")
_SHORT_FORMS = dict.fromkeys(("time", "label_time", "known_at", "dated", "amount"), "column") | {"currency": "base"}


def proposal_toml(proposal: Proposal) -> str:
    heading = [f"The columns are those of {proposal.provider}'s {proposal.layout}."] if proposal.provider else []
    for question in proposal.questions:
        heading += ["", *question_lines(question)]
    if proposal.questions:
        heading += ["", 'Nothing can be imported while a "?" is left below.', ""]
    text = toml_comments(heading) + keys_toml(proposal.keys, proposal.notes)
    left_out = [f"  {quoted(column.name)}: {column.why_not}" for column in proposal.columns if column.why_not]
    return text + "\n" + toml_comments(["Left out:", *left_out]) if left_out else text


def toml_comments(lines: list[str]) -> str:
    import tomlkit

    return "".join(tomlkit.comment(_printable(line).rstrip()).as_string() for line in lines)


def question_lines(question: Question) -> list[str]:
    answers = [f"  {choice.label}: {_edits(choice.keys)}" for choice in question.choices]
    if question.example:
        answers.insert(0, f"  Set {question.key}, for example to {_item(question.example).as_string()}")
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
            edits.append(f"add {_item(value).as_string()[1:-1]} to {name}")
        else:
            edits.append(f"set {name} = {_item(value).as_string()}")
    return ", ".join(edits)


def mapping_toml(mapping: Mapping) -> str:
    return keys_toml(_stated_keys(mapping))


def _stated_keys(mapping: Mapping) -> Keys:
    return mapping.model_dump(exclude_defaults=True) | {"timezone": mapping.timezone}


def long_keys(text: str) -> Keys:
    """A mapping file's keys in their long forms. What is no valid mapping came from `keys_toml`."""
    try:
        keys = _stated_keys(parse_mapping(text))
    except InputError:
        keys = toml_keys(text)
    for holder in (keys, *keys.get("outcomes", {}).values(), *keys.get("tables", {}).values()):
        for key, part in _SHORT_FORMS.items():
            if isinstance(holder.get(key), str):
                holder[key] = {part: holder[key]}
    for outcome in keys.get("outcomes", {}).values():
        outcome.setdefault("known_at", {"column": ""})
    return keys | {key: [keys[key]] for key in ("only", "skip") if isinstance(keys.get(key), dict)}


def keys_toml(keys: Keys, notes: dict[str, str] | None = None) -> str:
    """A mapping file with each key on one line, in its short form. `notes` are comments, by key."""
    import tomlkit

    document = tomlkit.document()
    for key in Mapping.model_fields:
        if keys.get(key) and key not in _TABLES:
            item = _item(keys[key], key)
            if notes and key in notes:
                item.comment(_printable(notes[key])).trivia.comment_ws = "  "
            document.add(key, item)
    for name in filter(keys.get, _TABLES):
        document.add(name, _filled(tomlkit.table(), keys[name]))
    return document.as_string()


def _filled(table: Any, keys: Keys) -> Any:
    table.value.parsing(True)  # or else tomlkit searches the whole table for each key's place
    table.update({key: _item(value, key) for key, value in keys.items()})
    return table


def _item(value: Any, key: str = "") -> Any:
    """A value as a tomlkit item that takes one line, in the short form that `key` allows."""
    import tomlkit

    if isinstance(value, dict) and list(value) == [_SHORT_FORMS.get(key)] and OPEN not in value.values():
        value = value[_SHORT_FORMS[key]]
    if key in ("only", "skip") and isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        stated = {name: each for name, each in value.items() if each not in ("", None)}
        table = tomlkit.inline_table().append(None, tomlkit.ws(" "))
        return _filled(table, stated).append(None, tomlkit.ws(" "))
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    if isinstance(value, datetime) and value.timetz() == time():
        value = value.date()
    if isinstance(value, Decimal):  # TOML's own numbers are floats
        return tomlkit.value(str(value)) if Decimal(repr(float(value))) == value else tomlkit.item(str(value))
    return tomlkit.item(value)
