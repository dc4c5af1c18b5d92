"""Trained models: their files, and which one is live."""

import hashlib
import tempfile
import threading
import uuid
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


def store_files(model: "Model") -> tuple[str, dict[str, str]]:
    """Save a model through Django's storage. Returns its folder there, and the hash of each file."""
    folder, hashes = f"models/{uuid.uuid4().hex}", {}
    with tempfile.TemporaryDirectory() as local:
        model.save(Path(local))
        for path in filter(Path.is_file, Path(local).rglob("*")):
            name = path.relative_to(local).as_posix()
            hashes[name] = hashlib.sha256(path.read_bytes()).hexdigest()
            with path.open("rb") as file:
                default_storage.save(f"{folder}/{name}", File(file))
    return folder, hashes


def load(trained: TrainedModel) -> "Model":
    from graphml.models.model import Model

    with _lock:
        if trained.folder not in _loaded:
            with tempfile.TemporaryDirectory() as local:
                for name in trained.files:
                    Path(local, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(local, name).write_bytes(_read_file(trained, name))
                _loaded[trained.folder] = Model.load(Path(local))
            for folder in list(_loaded)[:-MODELS_KEPT_LOADED]:
                del _loaded[folder]
        return _loaded[trained.folder]


def promote(actor: User | None, trained: TrainedModel) -> None:
    """Make a model the live one, and have it score the recent transactions."""
    require(actor, Permission.MANAGE_SYSTEM)
    for name in trained.files:
        _read_file(trained, name)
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


def _read_file(trained: TrainedModel, name: str) -> bytes:
    path = f"{trained.folder}/{name}"
    try:
        with default_storage.open(path) as file:
            content: bytes = file.read()
    except FileNotFoundError:
        problem = "missing"
    else:
        if hashlib.sha256(content).hexdigest() == trained.files[name]:
            return content
        problem = "damaged"
    raise InputError(f"The file {path} of {trained} is {problem}. Restore it, or run: ringtrace train --promote")
