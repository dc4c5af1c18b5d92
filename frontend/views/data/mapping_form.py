"""The form that corrects an upload's mapping."""

import copy
import re
import zoneinfo
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from django.http import QueryDict

from frontend.views.data.column_uses import DETAILS, Keys, Use, change_uses, fixed_use, listed, uses_in
from graphml.data.mapping import parse_mapping, toml_keys
from graphml.data.proposal.joins import table_name
from graphml.data.proposal.toml import keys_toml
from graphml.data.spelling import column_key
from graphml.errors import InputError
from scoring.models import Import, Transaction

ENCODINGS = {
    "": "UTF-8 or UTF-16",
    "cp1252": "Windows (CSV from Excel)",
    "cp1250": "Windows, Central Europe",
    "utf-16-le": "UTF-16 with no byte-order mark",
}
DATE_ORDERS = {"": "As the file shows", "day-first": "Day first (31/12)", "month-first": "Month first (12/31)"}
_UNITS = {"": "Dates and times", "s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds"}
_UNITS |= {"m": "Minutes", "h": "Hours", "d": "Days"}
_ADVICE = re.compile(r" (?:Add|Save it as CSV|If it is a CSV)[^`]*`(encoding|date_order|decimal)\b.*")


@dataclass(frozen=True)
class Setting:
    key: str  # its path in the mapping
    label: str
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)
    about: str = ""
    in_view: bool = False  # and not among those for unusual files
    value: str = ""
    note: str = ""  # what the proposal says to check


_DECIMALS = {"": "As the file shows", ".": "Point (1,234.50)", ",": "Comma (1.234,50)"}
_WAIT = "With no chargeback by then, a transaction counts as legitimate. 60d is 60 days."
SETTINGS = [
    Setting("timezone", "Time zone", "UTC", in_view=True),
    Setting("date_order", "Dates such as 03/04", choices=DATE_ORDERS, in_view=True),
    Setting("time.format", "Format of the time", "%d%m%y %H%M", about="Only if it isn't recognised."),
    Setting("time.unit", "The time column holds", choices=_UNITS),
    Setting("time.origin", "Counted from", "1970-01-01", about="For a time that is a number."),
    Setting("currency.base", "Currency", "USD", in_view=True),
    Setting("currency.rates", "Exchange rates", "EUR = 1.08", about="What one unit of each other currency is worth."),
    Setting("decimal", "Decimal mark", choices=_DECIMALS),
    Setting("legitimate_after", "Chargebacks come within", "60d", about=_WAIT, in_view=True),
    Setting("label_values.fraud", "Label for fraud", "1, yes, true"),
    Setting("label_values.legitimate", "Label for legitimate", "0, no, false"),
    Setting("label_delay", "Labels are known after", "7d", about="For labels that have no time of their own."),
    Setting("encoding", "Encoding", choices=ENCODINGS),
    Setting("phone_country", "Country of phones", "GB", about="For numbers with no country code."),
]


@dataclass(frozen=True)
class Row:
    name: str
    use: Use
    fixed: str = ""
    samples: list[str] = field(default_factory=list)
    remark: str = ""
    proposed_type: str = ""  # if it is made an entity
    is_missing: bool = False

    @property
    def detail_label(self) -> str:
        return DETAILS.get(self.use.kind, "")


class MappingForm:
    def __init__(self, draft: Import) -> None:
        self.draft, self.keys = draft, _keys(draft.mapping)
        self.rows = self._rows()

    @cached_property
    def settings(self) -> list[Setting]:
        notes = self.draft.findings.get("notes", {})
        money = "currency.rates" if "column" in self.keys.get("currency", {}) else "currency.base"
        noted = {"time.unit": notes.get("time"), money: notes.get("currency")} | notes
        if not Transaction.objects.exists():
            noted["timezone"] = "for times with no offset, and for where a day ends. It can't be changed later"
            noted["currency.base"] = noted.get("currency.base") or "it can't be changed after the first import"
        return [self._filled(each, noted.get(each.key) or "") for each in SETTINGS]

    @property
    def unused(self) -> list[str]:
        return [row.name for row in self.rows if not row.use.kind and not row.fixed]

    @property
    def question(self) -> Setting | None:
        """The one setting that the file can't be read without."""
        asked = asked_key(self.draft.findings.get("problem", ""))
        return next((each for each in self.settings if each.key == asked), None)

    @property
    def joins(self) -> list[dict[str, Any]]:
        """For each side table that was uploaded: its columns, and how the mapping joins it."""
        found, tables = [], self.keys.get("tables", {})
        for file, columns in self.draft.findings.get("sides", {}).items():
            name = next((name for name, each in tables.items() if each["file"] == file), "")
            table = tables.get(name, {})
            key, on = table.get("key", [""]), table.get("on") or table.get("key", [""])
            join = {"key": key[0], "on": on[0], "prefix": table.get("prefix", ""), "is_fixed": len(key) > 1}
            found.append({"file": file, "name": name, "columns": columns, **join})
        return found

    @property
    def derived(self) -> list[tuple[str, str]]:
        return [*self.keys.get("derived", {}).items(), ("", "")]

    @property
    def time_zones(self) -> list[str]:
        return _time_zones()

    def corrected(self, posted: QueryDict) -> str | None:
        """The mapping with what was posted, or None if that changes nothing. An absent field is unchanged."""
        keys = copy.deepcopy(self.keys)
        change_uses(keys, self._changed_uses(posted))
        for setting in self.settings:
            if (text := str(posted.get(setting.key, setting.value)).strip()) != setting.value:
                _set(keys, setting.key, text)
        self._join(keys, posted)
        self._derive(keys, posted)
        _complete(keys)
        return None if (text := keys_toml(keys)) == keys_toml(self.keys) else text

    def _rows(self) -> list[Row]:
        uses, rows = uses_in(self.keys), []
        columns = self.draft.findings.get("columns", [])
        derived = [{"name": name, "samples": [], "why_not": "derived"} for name in self.keys.get("derived", {})]
        for column in [*columns, *derived] if columns else []:
            _, use = uses.pop(column_key(column["name"]), ("", Use()))
            fixed = "" if use.kind else fixed_use(self.keys, column["name"])
            remark = column["why_not"] or (f"could be: {column['proposed']}" if column["proposed"] else "")
            unused = not use.kind and not fixed
            if column.get("proposed") == "source of a derived column":
                remark = "the time since then is a derived column" * bool(derived)
            elif use.kind == "amount":
                remark, unused = self.draft.findings["notes"].get("amount", ""), True
            entity = re.fullmatch(r"entity \((.*)\)", column.get("proposed") or "")
            rows.append(
                Row(column["name"], use, fixed, column["samples"], remark * unused, entity[1] if entity else "")
            )
        return [*(Row(name, use, is_missing=True) for name, use in uses.values() if columns), *rows]

    def _filled(self, setting: Setting, note: str) -> Setting:
        table, _, key = setting.key.rpartition(".")
        value = (self.keys.get(table, {}) if table else self.keys).get(key) or ""
        if isinstance(value, dict):
            value = [f"{code} = {rate}" for code, rate in value.items()]
        text = ", ".join(value) if isinstance(value, list | tuple) else str(value).removesuffix(" 00:00:00")
        choices = setting.choices and setting.choices | {text: setting.choices.get(text, text)}
        return replace(setting, value=text, note=note, choices=choices, in_view=setting.in_view or bool(text or note))

    def _changed_uses(self, posted: QueryDict) -> list[tuple[str, Use, Use]]:
        changed = []
        for place, row in enumerate(self.rows):
            kind = str(posted.get(f"use-{place}", row.use.kind))
            detail = str(posted.get(f"detail-{place}", row.use.detail)).strip() if kind in DETAILS else ""
            known_at = str(posted.get(f"known-{place}", row.use.known_at)).strip() if kind == "outcome" else ""
            if (new := Use(kind, detail, known_at, row.use.name)) != row.use:
                changed.append((row.name, row.use, new))
        return changed

    def _join(self, keys: Keys, posted: QueryDict) -> None:
        tables = keys.setdefault("tables", {})
        for place, join in enumerate(self.joins):
            key, on, prefix = (str(posted.get(f"{part}-{place}", join[part])) for part in ("key", "on", "prefix"))
            if (key, on, prefix) != (join["key"], join["on"], join["prefix"]):
                table = tables.pop(join["name"], {"file": join["file"]})
                if key:
                    name = join["name"] or table_name(join["file"], tables)
                    tables[name] = table | {"key": [key], "on": [on or key], "prefix": prefix.strip()}
        uploaded = self.draft.findings.get("sides", {})
        if "drop-missing-tables" in posted:
            keys["tables"] = {name: table for name, table in tables.items() if table["file"] in uploaded}

    def _derive(self, keys: Keys, posted: QueryDict) -> None:
        """A new derived column starts as a feature, and one that goes is no feature any more."""
        if "derived-name" not in posted:
            return
        pairs = zip(posted.getlist("derived-name"), posted.getlist("derived-expression"), strict=False)
        before, after = keys.get("derived", {}), {name.strip(): text.strip() for name, text in pairs if name.strip()}
        kept = [name for name in keys.get("features", ()) if name in after or name not in before]
        keys |= {"derived": after, "features": [*kept, *(name for name in after if name not in before)]}

    @property
    def missing_tables(self) -> list[str]:
        uploaded = self.draft.findings.get("sides", {})
        return [table["file"] for table in self.keys.get("tables", {}).values() if table["file"] not in uploaded]


def asked_key(problem: str) -> str:
    return match[1] if (match := _ADVICE.search(problem)) else ""


def without_advice(problem: str) -> str:
    """A reader's message ends by saying which key to write, where a page has a choice for it."""
    return _ADVICE.sub(" Choose below how it is written.", problem)


def _keys(text: str) -> Keys:
    """In their long forms. What is no valid mapping came from this form or a proposal, which write few short ones."""
    with suppress(InputError):
        mapping = parse_mapping(text)
        return mapping.model_dump(exclude_defaults=True) | {"timezone": mapping.timezone}
    keys = toml_keys(text)
    places = [(keys, "time", "column"), (keys, "label_time", "column"), (keys, "currency", "base")]
    for table, key, part in [*places, *((each, "known_at", "column") for each in keys.get("outcomes", {}).values())]:
        if isinstance(table.get(key), str) or (key == "known_at" and key not in table):
            table[key] = {part: table.get(key, "")}
    return keys


def _set(keys: Keys, path: str, text: str) -> None:
    """A value that doesn't parse is kept as it was typed, and the mapping's own check says what is wrong with it."""
    value: Any = text
    if path.startswith("label_values"):
        value = listed(text)
    elif path == "time.origin":
        with suppress(ValueError):
            value = datetime.fromisoformat(text)
    elif path == "currency.rates":
        pairs = [re.fullmatch(r"(\w*)[\s=:]*(.*)", pair, re.DOTALL) for pair in listed(text)]
        value = {
            pair[1]: Decimal(pair[2]) if re.fullmatch(r"\d+(\.\d+)?", pair[2]) else pair[2] or "?"
            for pair in pairs
            if pair
        }
    table, _, key = path.rpartition(".")
    holder = keys.setdefault(table, {}) if table else keys
    holder[key] = value
    if not value:
        del holder[key]


def _complete(keys: Keys) -> None:
    """Keys that only go together."""
    if not keys.get("label_time", {}).get("column") or "label" not in keys:
        keys.pop("label_time", None)
    if "label" in keys and "label_time" not in keys:
        keys.setdefault("label_delay", "7d")
    else:
        keys.pop("label_delay", None)
    if "column" not in keys.get("time", {}):
        keys.pop("time", None)


@cache
def _time_zones() -> list[str]:
    return sorted(zone for zone in zoneinfo.available_timezones() if "/" in zone and not zone.startswith("Etc"))
