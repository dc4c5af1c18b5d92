"""Trained models: their files, and which one is live."""

import hashlib
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from graphml.models import bundle
from jobs.queue import enqueue
from scoring.clock import newest_time
from scoring.models import ScoringCursor, TrainedModel

if TYPE_CHECKING:
    from graphml.models.model import Model

# The newest transactions are kept out of fitting, and are the ones that a promoted model scores.
RECENT = timedelta(days=7)
MODELS_KEPT_LOADED = 2

_lock = threading.Lock()
_loaded: dict[str, "Model"] = {}


def live_model() -> TrainedModel | None:
    return TrainedModel.objects.filter(is_live=True).first()


def store_files(model: "Model") -> tuple[str, str]:
    """Save a model through Django's storage. Returns its folder there, and its checksum."""
    folder = f"models/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as local:
        model.save(Path(local))
        for path in Path(local).iterdir():
            with path.open("rb") as file:
                default_storage.save(f"{folder}/{path.name}", File(file))
        return folder, _checksum(Path(local))


def load(trained: TrainedModel) -> "Model":
    from graphml.models.model import Model

    with _lock:
        if trained.folder not in _loaded:
            with _local_copy(trained) as local:
                _loaded[trained.folder] = Model.load(local)
            for folder in list(_loaded)[:-MODELS_KEPT_LOADED]:
                del _loaded[folder]
        return _loaded[trained.folder]


def promote(actor: User | None, trained: TrainedModel) -> None:
    """Make a model the live one, and have it score the recent transactions."""
    require(actor, Permission.MANAGE_SYSTEM)
    with _local_copy(trained) as local:
        bundle.read(local)  # checks every file, and needs no torch
    with transaction.atomic():
        audit.lock_log()
        cursor = ScoringCursor.objects.select_for_update().get_or_create(pk=1)[0]
        previous = live_model()
        if previous == trained:
            return
        if previous is None:
            cursor.scored_to, start = trained.cutoff, trained.fit_until
        else:
            start = (newest_time() or trained.fit_until) - RECENT
        # What the previous model had not got round to is still owed.
        cursor.rescore_from, cursor.rescored_to = min(start, cursor.rescore_from or start), 0
        cursor.save()
        TrainedModel.objects.filter(is_live=True).update(is_live=False)
        trained.is_live, trained.promoted_at = True, timezone.now()
        trained.save(update_fields=["is_live", "promoted_at"])
        audit.record(actor, "model.promoted", trained, name=trained.name, previous=previous and previous.pk)
        enqueue("score")


def _checksum(folder: Path) -> str:
    """Of the manifest alone, which holds the checksums of the other files."""
    return hashlib.sha256((folder / bundle.MANIFEST).read_bytes()).hexdigest()


@contextmanager
def _local_copy(trained: TrainedModel) -> Iterator[Path]:
    """The model's files in a temporary folder. A fault in them, found here or in the block, names the model."""
    with tempfile.TemporaryDirectory() as local:
        try:
            for name in default_storage.listdir(trained.folder)[1]:
                with default_storage.open(f"{trained.folder}/{name}") as file:
                    Path(local, name).write_bytes(file.read())
            if _checksum(Path(local)) != trained.checksum:
                raise InputError(f"The model's file {bundle.MANIFEST} is damaged.")
            yield Path(local)
        except (InputError, FileNotFoundError) as error:
            cause = error if isinstance(error, InputError) else "The model's files are missing."
            raise InputError(
                f"{cause} Restore files/{trained.folder} for {trained}, or run: ringtrace train --promote"
            ) from error
