"""A proposal's questions: choices that a file leaves open and that change its times or money.

An open question is a key whose value is "?". No mapping with one is valid, so nothing is stored until it is answered.
"""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from graphml.data.mapping import OPEN

Keys = dict[str, Any]  # as in a mapping's TOML, in their long forms


@dataclass(frozen=True)
class Choice:
    label: str
    keys: Keys  # by dotted path. None removes a key, and a list is added to the one that is there


@dataclass(frozen=True)
class Question:
    key: str  # a dotted path
    text: str
    choices: tuple[Choice, ...] = ()
    example: str = ""  # of the key's value, where any may be given
    provisional: Choice | None = None  # by which the file can be shown meanwhile


def question_of(stored: dict[str, Any]) -> Question:
    """A question, from what `asdict` made of it."""
    choices = tuple(Choice(**choice) for choice in stored["choices"])
    return Question(stored["key"], stored["text"], choices, stored["example"])


def options(key: str, labels: dict[Any, str]) -> tuple[Choice, ...]:
    """The choices among some values of one key."""
    return tuple(Choice(label, {key: value}) for value, label in labels.items())


_DATE_ORDERS = {"day-first": "The day comes first (31/12)", "month-first": "The month comes first (12/31)"}
_DECIMALS = {".": "A point sets off decimals (1,234.50)", ",": "A comma sets off decimals (1.234,50)"}
_NOTATIONS = {"date_order": _DATE_ORDERS, "decimal": _DECIMALS, "encoding": {}}
_ADVICE = re.compile(rf" (?:Add|Save it as CSV|If it is a CSV)[^`]*`({'|'.join(_NOTATIONS)})\b.*")


def question_in(problem: str) -> Question | None:
    """What a reader's refusal asks. Only a reader sees the whole file, any line of which may settle its notation."""
    if not (advice := _ADVICE.search(problem)):
        return None
    key = advice[1]
    return Question(key, f"{problem[: advice.start()]} How is it written?", options(key, _NOTATIONS[key]))


def without_advice(problem: str) -> str:
    """A reader's message ends by saying which key to write, where a page has a choice for it."""
    return _ADVICE.sub(" Choose below how it is written.", problem)


def still_open(questions: Iterable[Question], keys: Keys) -> list[Question]:
    return [question for question in questions if value_at(keys, question.key) == OPEN]


def provisional_keys(keys: Keys, questions: Iterable[Question]) -> Keys:
    """The keys, with each question answered as it most likely will be, or else by its first choice or its example."""
    keys = copy.deepcopy(keys)
    for question in still_open(questions, keys):
        choice = question.provisional or next(iter(question.choices), None)
        set_keys(keys, choice.keys if choice else {question.key: question.example})
    return keys


def set_keys(keys: Keys, edits: Keys) -> None:
    """Applies edits, which are as a `Choice`'s keys, to a mapping's keys."""
    for path, value in edits.items():
        *tables, key = _steps(path)
        if value is None and not isinstance(value_at(keys, ".".join(tables)) if tables else keys, dict):
            continue
        holder = keys
        for table in tables:
            holder = holder.setdefault(table, {})
        if value is None:
            holder.pop(key, None)
        else:
            holder[key] = [*holder.get(key, ()), *value] if isinstance(value, list) else value


def value_at(keys: Keys, path: str) -> Any:
    value: Any = keys
    for step in _steps(path):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _steps(path: str) -> list[str]:
    """A currency or a status that ends a path is the file's own text, and may have dots."""
    return path.split(".", 1 if path.startswith("completed.") else 2)
