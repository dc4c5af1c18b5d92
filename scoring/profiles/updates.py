"""Updates of profiles from a file or the API, and the rules for which value wins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import FUTURE_TOLERANCE, to_micros, wall_now
from graphml.data.canonical_names import fold_name, quoted
from graphml.data.cards import display_value
from graphml.data.entities import MAX_KEY_CHARACTERS, read_entities
from graphml.data.profile_fields import LONGEST_FIELD_NAME, MOST_FIELDS, field_name
from graphml.data.subjects import read_detail
from graphml.errors import InputError
from scoring.decisions.list_values import check_entity_type, other_cases
from scoring.errors import RowProblem, RowsError
from scoring.events.entities import find_entities, store_entities
from scoring.events.log import card_key, locked_log
from scoring.models import Entity
from scoring.profiles.store import StoredProfile, save_profiles, stored_profiles
from scoring.sources.mappings import installation_schema, mapping_of, required_version

MOST_AT_ONCE = 1000
NEVER_FILED = ""  # no undated file has given the field. No value is blank, and None is one that cleared it


class Dating(Enum):
    """How an update got its time."""

    STATED = auto()
    SENT_NOW = auto()
    UNDATED_FILE = auto()  # the time of its import, although its values may be much older


class Update(NamedTuple):
    time: int
    dating: Dating
    fields: Mapping[str, str | None]  # None clears
    is_replay: bool = False  # its file was imported before, so it loses a tie


@dataclass
class Effect:
    """The names of the fields that an update changed, and of those that keep another, newer value."""

    changed: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)


def updated(profile: StoredProfile, update: Update) -> tuple[StoredProfile, Effect]:
    after, effect = replace(profile, updates=dict(profile.updates)), Effect()
    for name, text in update.fields.items():
        held, last = profile.held(name), profile.updates.get(name)
        time, filed = update.time, last[2] if last else NEVER_FILED
        is_news = True
        if update.dating is Dating.UNDATED_FILE:
            # An export that repeats the one before may not know of a change that was made since.
            is_news, filed = text != filed, text
        if held and update.dating is not Dating.STATED and not update.is_replay:
            time = max(time, held.time)  # a row's time may lie a little ahead of the clock
        if is_news and (not last or last[0] < time or (last[0] == time and not update.is_replay)):
            after.updates[name] = [time, text, filed]
        now_held = after.held(name)
        if now_held and now_held.text != text:
            effect.outdated.append(name)
        elif text != (held.text if held else None):
            effect.changed.append(name)
    return after, effect


def customer_type(named: str | None) -> str:
    """The type that was named, or else that of the first source's payers."""
    if named:
        check_entity_type(fold_name(named))
        return fold_name(named)
    required_version()
    for role in ("payer", "payee"):
        if link := next((link for link in installation_schema().links if link.role == role), None):
            return link.type
    raise InputError("The mapping has no payer or payee, so name the type of entity that the profiles are of.")


def other_case_reason(meant: str) -> str:
    return f"differs from the stored {quoted(meant)} only in case, and case counts"


@dataclass(frozen=True)
class SentProfile:
    value: str
    fields: Mapping[str, str | None]
    type: str | None = None
    updated_at: datetime | None = None


class UpdatedProfile(NamedTuple):
    entity: int
    changed: list[str]
    outdated: list[str]


def update_profiles(actor: User | None, sent: Sequence[SentProfile]) -> list[UpdatedProfile]:
    """All or none. The audit log gets the names of the fields, and never their values."""
    require(actor, Permission.SEND_DATA)
    if len(sent) > MOST_AT_ONCE:
        raise InputError(f"These are {len(sent):,} profiles, and the limit is {MOST_AT_ONCE:,}. Send them in parts.")
    types = {named: customer_type(named) for named in {each.type for each in sent}}
    country, key, problems = mapping_of(required_version()).phone_country, card_key(), list[RowProblem]()
    values = {
        entity_type: _read_values(sent, [types[each.type] == entity_type for each in sent], entity_type, problems)
        for entity_type in set(types.values())
    }
    updates = _read_updates(sent, country, key, problems)
    if problems:
        raise RowsError(sorted(problems, key=lambda problem: problem["row"]))
    with audit.locked(), locked_log():
        ids = store_entities({entity_type: set(by_row.values()) for entity_type, by_row in values.items()})
        entities = [ids[types[each.type]][values[types[each.type]][row]] for row, each in enumerate(sent)]
        before = stored_profiles(entities)
        profiles, results = dict(before), []
        for row, (pk, update) in enumerate(zip(entities, updates, strict=True)):
            profiles[pk], effect = updated(profiles.get(pk, StoredProfile()), update)
            if len(profiles[pk].texts()) > MOST_FIELDS and any(map(update.fields.get, effect.changed)):
                reason = f"the profile would have over {MOST_FIELDS} fields"
                raise RowsError([RowProblem(row=row, field="fields", reason=reason)])
            audit.record(actor, "profile.updated", Entity(pk=pk), **vars(effect))
            results.append(UpdatedProfile(pk, effect.changed, effect.outdated))
        save_profiles(profiles, before)
    return results


def _read_values(
    sent: Sequence[SentProfile], chosen: list[bool], entity_type: str, problems: list[RowProblem]
) -> dict[int, str]:
    """The chosen rows' customers, as an import would store them."""
    rows = [row for row, is_chosen in enumerate(chosen) if is_chosen]
    written = pl.Series("value", [sent[row].value for row in rows], pl.String)
    values = read_entities([written], entity_type, mapping_of(required_version()).phone_country, card_key())
    meant = other_cases(entity_type, values.filter(find_entities(entity_type, values).is_null()).drop_nulls().to_list())
    for row, value in zip(rows, values, strict=True):
        if value is None or len(value) > MAX_KEY_CHARACTERS:
            reason = f"is blank, a placeholder or over {MAX_KEY_CHARACTERS} characters"
            problems.append(RowProblem(row=row, field="value", reason=reason))
        elif value in meant:
            reason = f"{quoted(display_value(value))} {other_case_reason(meant[value])}"
            problems.append(RowProblem(row=row, field="value", reason=reason))
    return dict(zip(rows, values, strict=True))


def _read_updates(
    sent: Sequence[SentProfile], country: str | None, key: bytes, problems: list[RowProblem]
) -> list[Update]:
    cells: dict[str, dict[int, str | None]] = {}
    for row, each in enumerate(sent):
        for written, text in each.fields.items():
            name = field_name(written) if len(written) <= LONGEST_FIELD_NAME else ""
            if not name:
                reason = f"{quoted(written)} needs a letter or a digit, and at most {LONGEST_FIELD_NAME} characters"
                problems.append(RowProblem(row=row, field="fields", reason=reason))
            elif row in cells.setdefault(name, {}):
                problems.append(RowProblem(row=row, field="fields", reason=f"two names mean the field `{name}`"))
            else:
                cells[name][row] = text
    if len(cells) > MOST_FIELDS:
        raise InputError(f"These profiles have {len(cells):,} different fields, and the limit is {MOST_FIELDS}.")
    fields: list[dict[str, str | None]] = [{} for _ in sent]
    for name, by_row in cells.items():
        texts = read_detail(name, [pl.Series(name, list(by_row.values()), pl.String)], country, key)
        for (row, cell), text in zip(by_row.items(), texts, strict=True):
            if text or cell is None:
                fields[row][name] = text
    now, updates = wall_now(), []
    for row, each in enumerate(sent):
        time = to_micros(each.updated_at) if each.updated_at else now
        if time > now + FUTURE_TOLERANCE:
            problems.append(RowProblem(row=row, field="updated_at", reason="is over a day in the future"))
        updates.append(Update(min(time, now), Dating.STATED if each.updated_at else Dating.SENT_NOW, fields[row]))
    return updates
