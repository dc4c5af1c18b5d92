"""The form that corrects an upload's mapping."""

import copy
import re
import zoneinfo
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from django.http import QueryDict

from frontend.views.data.column_uses import DETAILS, ColumnUse, change_uses, fixed_use, uses_in
from frontend.views.data.mapping_settings import SETTINGS, Setting, typed_number, write_setting
from graphml.data.canonical_names import column_key
from graphml.data.proposal.draft import SOURCE
from graphml.data.proposal.joins import table_name
from graphml.data.proposal.questions import (
    Keys,
    Question,
    question_in,
    question_of,
    set_keys,
    still_open,
    value_at,
)
from graphml.data.proposal.toml_writer import keys_toml, long_keys
from scoring.models import Import, Transaction
from scoring.sources.names import find_source


@dataclass(frozen=True)
class ColumnRow:
    name: str
    use: ColumnUse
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
        self.draft, self.keys = draft, long_keys(draft.mapping)
        self.rows = self._rows()

    @cached_property
    def settings(self) -> list[Setting]:
        notes = self.draft.findings.get("notes", {})
        money = "currency.rates" if "column" in self.keys.get("currency", {}) else "currency.base"
        noted = {
            "time.unit": notes.get("time"),
            money: notes.get("currency"),
            "label_values.fraud": notes.get("label_values"),
        }
        noted |= notes
        is_new = self.draft.named_source and not find_source(self.draft.named_source)
        if is_new or not Transaction.objects.of_source(self.draft.source_id).exists():
            use = notes.get("timezone", "for times that carry no offset, and for where a day ends")
            noted["timezone"] = f"{use}. It can't be changed later"
        asked = [f"{question.key}." for question in self.questions]
        unasked = (each for each in SETTINGS if not any(key.startswith(f"{each.key}.") for key in asked))
        return [self._filled(each, noted.get(each.key) or "") for each in unasked]

    @cached_property
    def questions(self) -> list[Question]:
        return still_open(map(question_of, self.draft.findings.get("questions", ())), self.keys)

    @property
    def unused(self) -> list[str]:
        return [row.name for row in self.rows if not row.use.kind and not row.fixed]

    @property
    def question(self) -> Setting | None:
        """The one setting that the file can't be read without."""
        asked = question_in(self.draft.findings.get("problem", ""))
        return next((each for each in self.settings if asked and each.key == asked.key), None)

    @property
    def joins(self) -> list[dict[str, Any]]:
        """For each side table that was uploaded: its columns, and how the mapping joins it."""
        found, tables = [], self.keys.get("tables", {})
        for file, columns in self.draft.findings.get("sides", {}).items():
            name = next((name for name, each in tables.items() if each["file"] == file), "")
            table = tables.get(name, {})
            key, dated = table.get("key") or [""], table.get("dated", {}).get("column", "")
            on = table.get("on") or key
            join = {"key": key[0], "on": on[0], "prefix": table.get("prefix", ""), "dated": dated}
            found.append({"file": file, "name": name, "columns": columns, "is_fixed": len(key) > 1, **join})
        return found

    @property
    def derived(self) -> list[tuple[str, str]]:
        return [*self.keys.get("derived", {}).items(), ("", "")]

    @staticmethod
    @cache
    def time_zones() -> list[str]:
        return sorted(zone for zone in zoneinfo.available_timezones() if "/" in zone and not zone.startswith("Etc"))

    def corrected(self, posted: QueryDict) -> str | None:
        """The mapping with what was posted, or None if that changes nothing. An absent field is unchanged."""
        keys = copy.deepcopy(self.keys)
        change_uses(keys, self._changed_uses(posted))
        for setting in self.settings:
            if (text := str(posted.get(setting.key, setting.value)).strip()) != setting.value:
                write_setting(keys, setting.key, text)
        self._join(keys, posted)
        self._derive(keys, posted)
        self._answer(keys, posted)
        _complete(keys)
        text = keys_toml(keys)
        return None if text == keys_toml(self.keys) else text

    def _answer(self, keys: Keys, posted: QueryDict) -> None:
        for place, question in enumerate(self.questions):
            chosen = {str(number): choice for number, choice in enumerate(question.choices)}
            typed = str(posted.get(f"typed-{place}", "")).strip() if question.example else ""
            choice = chosen.get(str(posted.get(f"answer-{place}")))
            if (typed or choice) and still_open([question], keys):
                set_keys(keys, choice.keys if choice and not typed else {question.key: typed_number(typed)})

    def _rows(self) -> list[ColumnRow]:
        uses, rows = uses_in(self.keys), []
        columns = self.draft.findings.get("columns", [])
        derived = [{"name": name, "samples": [], "why_not": "derived"} for name in self.keys.get("derived", {})]
        for column in [*columns, *derived] if columns else []:
            _, use = uses.pop(column_key(column["name"]), ("", ColumnUse()))
            fixed = "" if use.kind else fixed_use(self.keys, column["name"])
            remark = column["why_not"] or (f"could be: {column['proposed']}" if column["proposed"] else "")
            unused = not use.kind and not fixed
            if column.get("proposed") == SOURCE:
                remark = ""
            elif use.kind in ("amount", "debit"):
                remark, unused = self.draft.findings["notes"].get("amount", ""), True
            entity = re.fullmatch(r"entity \((.*)\)", column.get("proposed") or "")
            rows.append(
                ColumnRow(column["name"], use, fixed, column["samples"], remark * unused, entity[1] if entity else "")
            )
        absent = uses.values() if columns else ()
        if "problem" in self.draft.findings:
            return [*(ColumnRow(name, use, is_missing=True) for name, use in absent), *rows]
        return [*rows, *(ColumnRow(name, use, remark="not in this file") for name, use in absent)]

    def _filled(self, setting: Setting, note: str) -> Setting:
        value = value_at(self.keys, setting.key) or ""
        if value is True:
            value = "true"
        if isinstance(value, dict):
            value = [f"{code} = {rate}" for code, rate in value.items()]
        text = ", ".join(value) if isinstance(value, list | tuple) else str(value).removesuffix(" 00:00:00")
        choices = setting.choices and setting.choices | {text: setting.choices.get(text, text)}
        return replace(setting, value=text, note=note, choices=choices, in_view=setting.in_view or bool(text or note))

    def _changed_uses(self, posted: QueryDict) -> list[tuple[str, ColumnUse, ColumnUse]]:
        changed = []
        for place, row in enumerate(self.rows):
            kind = str(posted.get(f"use-{place}", row.use.kind))
            detail = str(posted.get(f"detail-{place}", row.use.detail)).strip() if kind in DETAILS else ""
            known_at = str(posted.get(f"known-{place}", row.use.known_at)).strip() if kind == "outcome" else ""
            if (new := ColumnUse(kind, detail, known_at, row.use.name)) != row.use:
                changed.append((row.name, row.use, new))
        return changed

    def _join(self, keys: Keys, posted: QueryDict) -> None:
        tables = keys.setdefault("tables", {})
        for place, join in enumerate(self.joins):
            parts = {part: str(posted.get(f"{part}-{place}", join[part])) for part in ("key", "on", "prefix", "dated")}
            if parts.items() <= join.items():
                continue
            table = tables.pop(join["name"], {"file": join["file"]}) | {"prefix": parts["prefix"].strip()}
            key, on = parts["key"], parts["on"] or parts["key"]
            table |= {"key": [key], "on": [on]} if key else {"key": None, "on": None}
            if parts["dated"] != join["dated"]:
                table["dated"] = {"column": parts["dated"]} if parts["dated"] else None
            if key or parts["dated"]:
                tables[join["name"] or table_name(join["file"], tables)] = table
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


def _complete(keys: Keys) -> None:
    """Keys that only go together."""
    if not keys.get("label_time", {}).get("column") or "label" not in keys:
        keys.pop("label_time", None)
    if "label" in keys and "label_time" not in keys:
        keys.setdefault("label_delay", "7d")
    else:
        keys.pop("label_delay", None)
    needs = {
        "time": value_at(keys, "time.column"),
        "label_unless": "label" in keys,
        "lines": "id" in keys,
        "amount.per_line": "id" in keys and keys.get("lines") == "items",
        "amount.decimals": value_at(keys, "amount.minor_units"),
        "currency.inverse": value_at(keys, "currency.rate_column"),
        "amount": keys.get("amount", {}).keys() & {"column", "debit", "credit"},
    }
    set_keys(keys, {key: None for key, is_met in needs.items() if not is_met})
    if keys.get("lines") == "steps" and "completed" in keys:
        keys["completed"].setdefault("declined", [])
