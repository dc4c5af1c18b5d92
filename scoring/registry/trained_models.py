"""Trained models: which one is live, and storing, loading and checking their files."""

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

from graphml.data.mapping_diff import changes
from graphml.errors import InputError
from graphml.models import bundle
from scoring.models import Source, SourceRef, TrainedModel, source_pk
from scoring.sources.mappings import mapping_of, required_version
from scoring.sources.names import source_option

if TYPE_CHECKING:
    from graphml.models.model import Model

# The newest transactions are kept out of fitting, and are the ones that a promoted model scores.
RECENT = timedelta(days=7)
MODELS_KEPT_LOADED = 3  # for each source: the live one, a shadow, and an earlier one whose score is being explained

_loading = threading.Lock()  # so that two threads don't both load a model
# By folder too, since a restored database gives ids out again. The last used comes last.
_loaded: dict[tuple[int, str], "Model"] = {}


def live_model(source: SourceRef = None) -> TrainedModel | None:
    return TrainedModel.objects.filter(is_live=True, source=source_pk(source)).first()


def live_models() -> list[TrainedModel]:
    """That of each source that has one, with the first source's first."""
    return list(TrainedModel.objects.filter(is_live=True).order_by("source"))


def has_earlier_mapping(trained: TrainedModel) -> bool:
    """Whether its source's mapping has changed since, in a way that only a new model can follow."""
    return bool(changes(mapping_of(trained.mapping), mapping_of(required_version(trained.source_id))))


def store_files(model: "Model") -> tuple[str, str]:
    """Save a model through Django's storage. Returns its folder there, and its checksum."""
    folder = f"models/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as local:
        model.save(Path(local))
        for path in Path(local).iterdir():
            with path.open("rb") as file:
                default_storage.save(f"{folder}/{path.name}", File(file))
        return folder, _checksum(Path(local))


def remove_files(folder: str) -> None:
    for name in default_storage.listdir(folder)[1]:
        default_storage.delete(f"{folder}/{name}")


def check_storage() -> None:
    with _storage_faults_named():
        default_storage.exists("models")


def load(trained: TrainedModel) -> "Model":
    """A model in use stays loaded, whatever then happens to its files."""
    key = trained.pk, trained.folder
    with _loading:
        if key in _loaded:
            _loaded[key] = _loaded.pop(key)
            return _loaded[key]
        _loaded[key] = model = _load(trained)
        for unused in list(_loaded)[: -MODELS_KEPT_LOADED * max(Source.objects.count(), 1)]:
            del _loaded[unused]
        return model


def _load(trained: TrainedModel) -> "Model":
    from graphml.models.model import Model

    with _local_copy(trained) as local:
        return Model.load(local)


def check_files(trained: TrainedModel) -> None:
    with _local_copy(trained) as local:
        bundle.read(local)  # checks every file, and needs no torch


def files_problem(trained: TrainedModel) -> str:
    try:
        check_files(trained)
    except InputError as error:
        return str(error)
    return ""


def _checksum(folder: Path) -> str:
    """Of the manifest alone, which holds the checksums of the other files."""
    return hashlib.sha256((folder / bundle.MANIFEST).read_bytes()).hexdigest()


@contextmanager
def _local_copy(trained: TrainedModel) -> Iterator[Path]:
    """The model's files in a temporary folder. A fault in them, found here or in the block, names the model."""
    with tempfile.TemporaryDirectory() as local:
        try:
            with _storage_faults_named():
                for name in default_storage.listdir(trained.folder)[1]:
                    with default_storage.open(f"{trained.folder}/{name}") as file:
                        Path(local, name).write_bytes(file.read())
            if _checksum(Path(local)) != trained.checksum:
                raise InputError(f"The model's file {bundle.MANIFEST} is damaged.")
            yield Path(local)
        except (InputError, OSError) as error:
            command = f"ringtrace train --promote{source_option(trained.source_id)}"
            remedy = f"Restore files/{trained.folder} for {trained}, or run: {command}"
            raise InputError(f"{_cause(error)} {remedy}") from error


@contextmanager
def _storage_faults_named() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:  # each backend has errors of its own
        raise InputError(f"The file storage can't be used (see RINGTRACE_STORAGE): {error}.") from error


def _cause(error: InputError | OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "The model's files are missing, or on a machine that doesn't share its storage with this one."
    return f"The model's files can't be read: {error.strerror or error}." if isinstance(error, OSError) else str(error)
