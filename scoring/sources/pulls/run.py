"""One run of a pull: what its files or pieces share on their way to the import."""

import logging
import math
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.encryption import UnreadableSecretError, decrypt
from graphml.data.cards import mask_cards
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.progress import Progress
from jobs.cancellation import CancelledError
from jobs.runner import LeaseLostError
from scoring.imports.mapping_effect import UnacceptedChangeError
from scoring.imports.staging import EmptyFileError
from scoring.imports.transactions import TransactionsImported, ingest
from scoring.models import Import, Pull
from scoring.sources.mappings import mapping_of, required_version
from scoring.sources.pulls.columns import ColumnWatch

logger = logging.getLogger(__name__)

Report = Callable[[TransactionsImported], object]
LONGEST_TURN_SECONDS = 300  # after which other pulls get theirs


class PullRun:
    def __init__(self, pull: Pull, progress: Progress, report: Report, takes_turns: bool) -> None:
        self.pull, self.progress, self._report = pull, progress, report
        self._version = required_version(pull.source)
        self.mapping = mapping_of(self._version)
        self._saved_columns = pull.columns
        self.columns = ColumnWatch(pull, self.mapping, self._version.pk)
        self.again_at: datetime | None = None  # when there is more to take
        self.waiting = 0
        self._ends_at = time.monotonic() + (LONGEST_TURN_SECONDS if takes_turns else math.inf)

    @property
    def secret(self) -> str:
        try:
            return decrypt(self.pull.secret) if self.pull.secret else ""
        except UnreadableSecretError as error:
            raise InputError(f"{error} Put that key back, or give the pull its secret again.") from None

    def goes_on(self) -> bool:
        """Whether to take another file or piece: not once the pull is paused or removed, or its turn is over."""
        if not Pull.objects.filter(pk=self.pull.pk, is_paused__in={False, self.pull.is_paused}).exists():
            return False
        # A run with the earlier mapping would put that one back.
        if time.monotonic() > self._ends_at or required_version(self.pull.source) != self._version:
            self.come_back(timezone.now())
            return False
        return True

    def come_back(self, at: datetime) -> None:
        self.again_at = min(at, self.again_at or at)

    def store(self, path: Path, mapping: Mapping) -> None:
        """Import a file. Rows that an interrupted attempt stored add nothing, so the next one completes it."""
        name = mask_cards(path.name)
        record = Import(kind=Import.Kind.TRANSACTIONS, name=name, pull_number=self.pull.pk)
        try:
            ingest(None, [path], mapping, self.progress, self._report, upload=record)
        except EmptyFileError:
            pass  # a quiet hour's export
        except UnacceptedChangeError:
            raise InputError(f"{name} would change what models or rules read. Upload it to see the effect.") from None
        except Exception as error:
            if isinstance(error, CancelledError | LeaseLostError) or not self._has_ended(record):
                raise
            # The score job tries again, and a broken model has a notice of its own.
            logger.warning("The rows of pull %d are stored, and wait for their scores", self.pull.pk)
        self._version = required_version(self.pull.source) if mapping != self.mapping else self._version

    @staticmethod
    def _has_ended(record: Import) -> bool:
        return Import.objects.filter(pk=record.pk, state=Import.State.DONE).exists()

    def save(self, **fields: Any) -> None:
        """Store these fields and the columns. What an admin changed meanwhile stays."""
        stored = Pull.objects.filter(pk=self.pull.pk)
        with transaction.atomic():
            for columns in stored.select_for_update().values_list("columns", flat=True):
                if columns != self._saved_columns:
                    self.columns.accept(columns)
            stored.update(**{name: getattr(self.pull, name) for name in ColumnWatch.FIELDS}, **fields)
        self._saved_columns = self.pull.columns
