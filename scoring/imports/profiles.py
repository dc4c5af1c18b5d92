"""The import of a file of profiles. It is read to its end first, and importing it twice changes nothing."""

import hashlib
import hmac
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from django.conf import settings

from accounts.models import User
from accounts.roles import Permission, require
from graphml.clock import to_datetime, to_micros, wall_now
from graphml.data.canonical_names import masked, quoted
from graphml.data.cards import display_value, mask_cards
from graphml.data.profile_file import FIELD, ProfileLayout, ProfileReader
from graphml.data.spool import Spool
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from scoring.db.write_lock import give_way
from scoring.decisions.list_values import other_cases
from scoring.events.entities import find_entities, find_or_store_entities
from scoring.events.log import card_key, locked_log
from scoring.imports.records import finish_import
from scoring.imports.rejected_rows import RejectedRows
from scoring.models import Import, ProfileFile
from scoring.profiles.store import StoredProfile, save_profiles, stored_profiles
from scoring.profiles.updates import Dating, Update, customer_type, other_case_reason, updated
from scoring.sources.mappings import mappings_by_source

ROWS_PER_CHUNK = 1_000


class StagedProfiles:
    def __init__(self, path: Path, layout: ProfileLayout) -> None:
        self._layout, self.entity_type = layout, customer_type(layout.entity)
        mappings = list(mappings_by_source().values())
        self._as_of = _read_as_of(layout.as_of, ZoneInfo(mappings[0].timezone))
        self._reader = ProfileReader(path, self.entity_type, layout, mappings, card_key())
        self.left_out, self._rows = RejectedRows(), Spool(settings.HOME)
        self.digest, self._unseen, self._undated = "", 0, 0

    def read(self, progress: Progress) -> None:
        content = 0
        for batch in self._reader.batches(progress):
            self.left_out.add(batch.rejected)
            rows = self._without_other_cases(batch.rows)
            if self._as_of is not None:
                rows = rows.with_columns(pl.col("time").fill_null(self._as_of))
            self._rows.append(rows)
            self._undated += rows["time"].null_count()
            content += _content(rows)
        # Of what the rows say, in any order, so that a file is known again after a spreadsheet has saved it.
        described = (self.entity_type, sorted(self._reader.fields), self._layout.clear_blanks, content)
        self.digest = hmac.new(card_key(), repr(described).encode(), "sha256").hexdigest()[:32]

    def preview(self) -> dict[str, Any]:
        """How the file reads, and what an import would do now."""
        earlier, counts = ProfileFile.objects.filter(digest=self.digest).first(), Counter[str]()
        for rows in self._chunks():
            entities = find_entities(self.entity_type, rows["value"]).to_list()
            before = stored_profiles([pk for pk in entities if pk])
            self._merged(rows, entities, before, earlier, wall_now(), counts)
        return self._counts(counts) | self.reading() | {"examples": self.left_out.examples()}

    def store(self, progress: Progress) -> dict[str, int]:
        file, is_new = ProfileFile.objects.get_or_create(digest=self.digest)
        counts, done = Counter[str](), 0
        for rows in self._chunks():
            entities = find_or_store_entities(self.entity_type, rows["value"]).to_list()
            give_way()
            with locked_log():
                before = stored_profiles(entities)
                started = to_micros(file.first_imported_at)
                save_profiles(self._merged(rows, entities, before, None if is_new else file, started, counts), before)
            done += rows.height
            progress("Storing profiles", done / self._rows.height)
        return self._counts(counts)

    def reading(self) -> dict[str, Any]:
        header = [masked(name) for name in self._reader.table.header]
        return {
            "entity": self.entity_type,
            "key": [header[at] for at in self._reader.key],
            "dated_by": [header[at] for at in self._reader.dated],
            "fields": [[field, [header[at] for at in places]] for field, places in self._reader.fields.items()],
        }

    def close(self) -> None:
        self.left_out.close()
        self._rows.close()

    def _without_other_cases(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`c0003` beside a stored `C0003` would be a second customer, whose profile no alert shows."""
        unseen = rows["value"].filter(find_entities(self.entity_type, rows["value"]).is_null()).unique().to_list()
        meant = other_cases(self.entity_type, unseen)
        self._unseen += len(unseen) - len(meant)
        is_other = pl.col("value").is_in(pl.Series(list(meant), dtype=pl.String).implode())
        refused, column = rows.filter(is_other), masked(self._reader.table.header[self._reader.key[0]])
        reasons = [f"{quoted(display_value(value))} {other_case_reason(meant[value])}" for value in refused["value"]]
        self.left_out.add(refused.select("line", column=pl.lit(column), reason=pl.Series(reasons, dtype=pl.String)))
        return rows.filter(~is_other)

    def _chunks(self) -> Iterator[pl.DataFrame]:
        """A customer's lines keep their order, and neighbours share pages."""
        for rows in self._rows:
            yield from rows.sort("value", maintain_order=True).iter_slices(ROWS_PER_CHUNK)

    def _merged(
        self,
        rows: pl.DataFrame,
        entities: list[int],
        before: dict[int, StoredProfile],
        earlier: ProfileFile | None,
        now: int,
        counts: Counter[str],
    ) -> dict[int, StoredProfile]:
        """In a preview, a customer who isn't stored has no id."""
        profiles, names, clears = dict(before), list(self._reader.fields), self._layout.clear_blanks
        started = to_micros(earlier.first_imported_at) if earlier else now
        cells = rows.select(FIELD + name for name in names).iter_rows()
        for pk, time, texts in zip(entities, rows["time"], cells, strict=True):
            fields = {name: text for name, text in zip(names, texts, strict=True) if text or clears}
            dating = Dating.UNDATED_FILE if time is None else Dating.STATED
            update = Update(started if time is None else min(time, started), dating, fields, bool(earlier))
            profile, effect = updated(profiles.get(pk) or StoredProfile(), update)
            if pk:
                profiles[pk] = profile
            counts["stored" if effect.changed else "repeated"] += 1
            counts["outdated"] += len(effect.outdated)
        return profiles

    def _counts(self, counts: Counter[str]) -> dict[str, int]:
        merged = {name: counts[name] for name in ("stored", "repeated", "outdated")}
        return merged | {"rejected": len(self.left_out), "unseen": self._unseen, "undated": self._undated}


def import_profiles(
    actor: User | None, path: Path, progress: Progress, layout: ProfileLayout, upload: Import | None = None
) -> tuple[Import, dict[str, Any]]:
    """Returns the import's record, and how the file was read."""
    require(actor, Permission.SEND_DATA)
    with closing(StagedProfiles(path, layout)) as file:
        file.read(part_of(progress, 0, 0.2))
        counts = file.store(part_of(progress, 0.2, 1))
        record = upload or Import(kind=Import.Kind.PROFILES, name=mask_cards(path.name), actor=actor)
        finish_import(actor, record, file.digest, file.left_out, counts)
        return record, file.reading()


def _content(rows: pl.DataFrame) -> int:
    """The sum of the rows' hashes. Polars' own hash changes between its versions."""
    cells = [pl.col(name).cast(pl.String).fill_null("") for name in sorted(rows.columns) if name != "line"]
    lines = rows.select(pl.concat_str(cells, separator="\x1f")).to_series()
    return sum(int.from_bytes(hashlib.blake2b(line.encode(), digest_size=16).digest()) for line in lines)


def _read_as_of(text: str | None, zone: ZoneInfo) -> int | None:
    if text is None:
        return None
    try:
        time = to_datetime(wall_now()) if text == "now" else datetime.fromisoformat(text)
        micros = to_micros(time if time.tzinfo else time.replace(tzinfo=zone))
    except (ValueError, OverflowError):
        raise InputError(f"{quoted(text)} is no time of export. Write `now`, 2025-03-31 or 2025-03-31T18:00.") from None
    if micros > wall_now():
        raise InputError(f"The time of export, {quoted(text)}, is in the future.")
    return micros
