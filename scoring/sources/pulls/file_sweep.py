"""One look at a pull's folder or bucket: each finished file that is new or was replaced goes to the import."""

import hmac
import os
from datetime import datetime, timedelta
from pathlib import Path, PurePosixPath

from django.utils import timezone

from graphml.data.canonical_names import quoted
from graphml.data.cards import mask_cards
from graphml.errors import InputError
from graphml.humanize import count
from jobs.cancellation import CancelledError
from jobs.runner import LeaseLostError
from scoring.db.bulk_sql import in_chunks
from scoring.events.log import card_key
from scoring.imports.duplicates import file_digest
from scoring.imports.encrypted_uploads import unnamed_scratch
from scoring.imports.uploads import with_side_files
from scoring.models import Pull, PulledFile
from scoring.sources.pulls.bucket import Bucket
from scoring.sources.pulls.folder import Folder
from scoring.sources.pulls.remote_files import FileChangedError, FileStore, RemoteFile, fits
from scoring.sources.pulls.run import PullRun

UNENDED_FACTOR = 10  # text that stops within a line has to settle this many times as long
_PLAIN_TEXT = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json")
_LONGEST_NAME = 60  # characters, of up to four bytes each


def open_store(pull: Pull, secret: str) -> FileStore:
    return Bucket(pull, secret) if pull.kind == Pull.Kind.BUCKET else Folder(pull.location)


class FileSweep:
    def __init__(self, run: PullRun) -> None:
        self._run, self._pull = run, run.pull
        self._store = open_store(run.pull, run.secret)
        self._settle = timedelta(seconds=run.pull.settle_seconds)
        self._mapping = with_side_files(run.mapping, [])
        self._sides = {table.file for table in self._mapping.tables.values()}

    def run(self) -> None:
        """Oldest first. A file that is refused holds up no other, and is tried again at every run."""
        self._run.progress("Looking for files", 0)
        listed = {file.name: file for file in self._store.files() if file.size}
        sides = {name: listed.pop(name, None) for name in self._sides}
        files = [file for file in listed.values() if fits(file.name, self._pull.pattern)]
        records = self._records([*files, *filter(None, sides.values())])
        problems = []
        for file in sorted(files, key=lambda file: (file.modified_at.replace(microsecond=0), file.name)):
            if records[file.name].is_taken:
                continue
            if not self._run.goes_on():
                break
            try:
                self._take(file, _required(sides), records)
            except FileChangedError:
                self._wait(timezone.now() + self._settle)
            except (CancelledError, LeaseLostError):
                raise
            except InputError as error:
                problems.append(str(error))
            except PermissionError:
                problems.append(f"{_plain_name(file)} may not be read.")
        if problems:
            more = f"\n{count(len(problems) - 1, 'further file')} can't be taken either." * (len(problems) > 1)
            raise InputError(problems[0] + more)

    def _records(self, files: list[RemoteFile]) -> dict[str, PulledFile]:
        """By name. One that was taken is remembered after it goes, in case the folder is only not mounted."""
        stored, key, now = {each.key: each for each in self._pull.files.all()}, card_key(), timezone.now()
        records, changed = {}, []
        for file in files:
            name_key = hmac.digest(key, os.fsencode(file.name), "sha256")[:16].hex()
            record = stored.pop(name_key) if name_key in stored else PulledFile(pull=self._pull, key=name_key)
            records[file.name] = record
            if record.version != file.version:
                record.version, record.seen_at, record.is_taken = file.version, now, False
                changed.append(record)
        PulledFile.objects.bulk_update([each for each in changed if each.pk], ["version", "seen_at", "is_taken"], 200)
        PulledFile.objects.bulk_create([each for each in changed if not each.pk], 200)
        for gone in in_chunks([each.pk for each in stored.values() if not each.digest], 500):
            PulledFile.objects.filter(pk__in=gone).delete()
        return records

    def _take(self, file: RemoteFile, sides: list[RemoteFile], records: dict[str, PulledFile]) -> None:
        record = records[file.name]
        # By the first listing too, in case a file server's clock is ahead.
        still_since = max(min(each.changed_at, records[each.name].seen_at) for each in (file, *sides))
        if not self._has_settled(still_since, self._settle):
            return
        with unnamed_scratch() as folder:
            path = folder / _plain_name(file)
            self._run.progress(f"Fetching {path.name}", 0)
            self._store.copy(file, path)
            if _stops_within_a_line(path) and not self._has_settled(still_since, UNENDED_FACTOR * self._settle):
                return
            if (digest := file_digest(path, card_key(), None)) != record.digest:
                for side in sides:
                    self._store.copy(side, folder / side.name)
                header = self._run.columns.check_file(path)
                self._run.store(path, self._mapping)
                self._run.columns.note(header)
                self._run.save()
        PulledFile.objects.filter(pk=record.pk).update(is_taken=True, digest=digest)

    def _has_settled(self, still_since: datetime, needed: timedelta) -> bool:
        if needed and still_since + needed > timezone.now():
            self._wait(still_since + needed)
            return False
        return True

    def _wait(self, until: datetime) -> None:
        self._run.waiting += 1
        self._run.come_back(until)


def _required(sides: dict[str, RemoteFile | None]) -> list[RemoteFile]:
    if missing := [name for name, file in sides.items() if file is None]:
        raise InputError(f"The mapping joins the side table {quoted(missing[0])}, which is not beside the files.")
    return [file for file in sides.values() if file]


def _plain_name(file: RemoteFile) -> str:
    """Its name with its folders, as one name that any disk and database takes."""
    name = mask_cards(file.name.replace("/", " · "))[-_LONGEST_NAME:]
    return "".join(character if character.isprintable() else "?" for character in name)


def _stops_within_a_line(path: Path) -> bool:
    if PurePosixPath(path.name).suffix.lower() not in _PLAIN_TEXT:
        return False
    with path.open("rb") as content:
        content.seek(max(path.stat().st_size - 2, 0))
        return not content.read().rstrip(b"\0").endswith((b"\n", b"\r"))  # UTF-16 has a zero after it
