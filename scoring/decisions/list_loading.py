"""Loading any list from a file: first what that would add, what is known and what is refused, and then doing it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import column_key, fold_word, quoted
from graphml.data.card_numbers import is_rounded_card
from graphml.data.cards import display_value
from graphml.data.entity_kinds import entity_kind
from graphml.data.list_file import ListLine, read_list_file
from graphml.errors import InputError
from scoring.conditions.parsing import stored_vocabularies
from scoring.db.bulk_sql import among, in_chunks
from scoring.decisions import lists, named_lists
from scoring.decisions.allowed_payers import good_payers
from scoring.decisions.list_spellings import covers_spellings
from scoring.decisions.list_values import check_entity_type, entity_types, listable_values, mappings_with, other_cases
from scoring.errors import StaleError
from scoring.events.entities import store_entities
from scoring.events.log import locked_log
from scoring.models import Entity, ListEntry, NamedList
from scoring.typed_text import checked_text

MOST_NAMED = 100_000  # rows in a file
MOST_ALLOWED = 1000  # the history is read for each


class Loaded(NamedTuple):
    line: int
    type: str
    value: str  # as it is stored
    reason: str = ""
    spellings: bool = False  # whether its entry covers other spellings, if it has any

    @property
    def shown(self) -> str:
        return display_value(self.value)


@dataclass
class ListLoad:
    """What a file does to a list. A value that it repeats is known from its second line on."""

    new: list[Loaded] = field(default_factory=list)
    known: list[Loaded] = field(default_factory=list)
    refused: list[tuple[int, str]] = field(default_factory=list)  # each line, and why
    good_payers: int = 0  # whom a block of the new ones would have hit
    choices: list[str] = field(default_factory=list)  # as in ListFile
    unread: list[str] = field(default_factory=list)


def load_named_list(
    actor: User | None, named: NamedList, path: Path, encoding: str, *, preview: bool, choice: str = ""
) -> ListLoad:
    require(actor, named_lists.needed_to_change(named_lists.periods_reading(named)))
    names = [named.name, *_column_names(named.entity_type)]
    file = read_list_file(path, encoding, names, MOST_NAMED, choice, details=())
    load = ListLoad(choices=file.choices, unread=file.unread)
    seen = set(named.entries.filter(last_seq=None).values_list("key", flat=True))
    for each in _read_values(load, file.lines, named.entity_type):
        key = named_lists.value_key(named, each.value)
        (load.known if key in seen else load.new).append(each)
        seen.add(key)
    if not preview:
        named_lists.change_stored_values(actor, named, [each.value for each in load.new])
    return load


def load_list(
    actor: User | None,
    path: Path,
    encoding: str,
    entity_type: str,
    kind: str,
    reason: str,
    expires_at: datetime | None = None,
    priority: int | None = None,
    *,
    preview: bool,
    choice: str = "",
    spellings: bool | None = None,
) -> ListLoad:
    """The block, allow or watch list. `entity_type`, `reason` and `spellings` serve the rows that don't say.

    It replaces no entry, so a file never unblocks anyone, and loading it twice changes nothing.
    """
    require(actor, Permission.WORK_CASES)
    reason, priority = lists.checked_terms(kind, reason, expires_at, priority)
    check_entity_type(entity_type)
    most = MOST_ALLOWED if kind == ListEntry.Kind.ALLOW else lists.MOST_AT_ONCE
    file = read_list_file(path, encoding, _column_names(entity_type), most, choice)
    load = ListLoad(choices=file.choices, unread=file.unread)
    found = _read_values(load, file.lines, entity_type, kind, covers_spellings(kind, spellings))
    entities = _entities(found)
    payers = _sort_out(load, found, entities, kind)
    load.refused.sort()
    if preview and kind == ListEntry.Kind.BLOCK:
        widened = [entities[each.type, each.value] for each in load.new if each.spellings]
        load.good_payers = good_payers([entities[each.type, each.value] for each in load.new], widened)
    if preview or not load.new:
        return load
    with audit.locked(), locked_log():
        ids = store_entities(_by_type(load.new))
        listed = {Entity(ids[each.type][each.value], each.type, each.value): each for each in load.new}
        if lists.rivals(kind).filter(entity__in=among(entity.pk for entity in listed)).exists():
            raise StaleError("Someone has just listed one of these values. Load the file again.")
        reasons = {entity: each.reason for entity, each in listed.items() if each.reason}
        holders = {entity: payers[each] for entity, each in listed.items()}
        widened = [entity for entity, each in listed.items() if each.spellings]
        lists.add_entries(actor, holders, kind, reason, expires_at, priority, widened, reasons)
    return load


def _column_names(entity_type: str) -> list[str]:
    """What the mappings and their files call such values."""
    if not entity_type:
        columns = (column for each in stored_vocabularies().values() for column in each.columns.all)
        return [column.name for column in columns if column.origin != "built-in"]
    names = [entity_type]
    for mapping in mappings_with(entity_type):
        links = [link for link, spec in mapping.entities.items() if spec.type == entity_type]
        names += [*links, *(column for link in links for column in mapping.entity_columns(link))]
    return names


def _read_values(
    load: ListLoad, lines: Sequence[ListLine], entity_type: str, kind: str = "", spellings: bool = False
) -> list[Loaded]:
    types, by_type = {column_key(each): each for each in entity_types()}, defaultdict(list)
    for line in lines:
        if line.fault or not line.value:
            load.refused.append((line.line, f"It {line.fault or 'has no value'}."))
        elif line.list and column_key(line.list) not in (kind, f"{kind}ed", f"{kind}list"):
            load.refused.append((line.line, f"Its `list` is {quoted(line.list)}, and you chose the {kind} list."))
        elif line.spellings and fold_word(line.spellings) not in ("0", "1"):
            load.refused.append((line.line, f"Its `spellings` is {quoted(line.spellings)}, and not yes or no."))
        elif line.type and column_key(line.type) not in types:
            load.refused.append((line.line, f"There is no entity type {quoted(line.type)}."))
        else:
            by_type[types[column_key(line.type)] if line.type else entity_type].append(line)
    found = []
    for of_type, some in by_type.items():
        for line, value in zip(some, listable_values(of_type, [line.value or "" for line in some]), strict=True):
            try:
                if isinstance(value, InputError):
                    raise value
                _refuse_rounded_card(of_type, line.value or "", value)
                reason = checked_text(line.reason, "reason", lists.LONGEST_REASON) if line.reason else ""
                covers = fold_word(line.spellings) == "1" if line.spellings else spellings
                found.append(Loaded(line.line, of_type, value, reason, covers))
            except InputError as error:
                load.refused.append((line.line, str(error)))
    load.refused.sort()
    return sorted(found)


def _refuse_rounded_card(entity_type: str, text: str, value: str) -> None:
    may_be_card = not entity_type or entity_kind(entity_type) == "card"
    if may_be_card and is_rounded_card(text) and not Entity.objects.filter(type=entity_type, value=value).exists():
        raise InputError(
            "It ends in 0 and is no card's number, so a spreadsheet has likely rounded it. Export the column as text."
        )


def _by_type(found: Sequence[Loaded]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for each in found:
        values[each.type].add(each.value)
    return dict(values)


def _entities(found: Sequence[Loaded]) -> dict[tuple[str, str], Entity]:
    """By type and value. One that isn't stored has no id."""
    entities = {(each.type, each.value): Entity(type=each.type, value=each.value) for each in found}
    for entity_type, values in _by_type(found).items():
        for some in in_chunks(sorted(values)):
            stored = Entity.objects.filter(type=entity_type, value__in=some)
            entities |= {(entity.type, entity.value): entity for entity in stored}
    return entities


def _sort_out(
    load: ListLoad, found: Sequence[Loaded], entities: dict[tuple[str, str], Entity], kind: str
) -> dict[Loaded, set[int]]:
    """Returns the new ones, with the payers for whom each entry would hold."""
    stored = among(entity.pk for entity in entities.values() if entity.pk)
    listed = dict(lists.rivals(kind).filter(entity__in=stored).values_list("entity", "kind"))
    unseen = _by_type([each for each in found if entities[each.type, each.value].pk is None])
    meant = {entity_type: other_cases(entity_type, values) for entity_type, values in unseen.items()}
    seen, payers = set(), {}
    for each in found:
        entity = entities[each.type, each.value]
        try:
            if (each.type, each.value) in seen or listed.get(entity.pk) == kind:
                load.known.append(each)
                continue
            if entity.pk in listed:
                raise InputError(f"{each.shown} is on the {listed[entity.pk]} list. Remove it from there first.")
            if other := meant.get(each.type, {}).get(each.value):
                raise InputError(f"No transaction has {each.shown}, and case counts. Did you mean {other}?")
            payers[each] = lists.payers_for(entity, kind, each.spellings)
            load.new.append(each)
            seen.add((each.type, each.value))
        except InputError as error:
            load.refused.append((each.line, str(error)))
    return payers
