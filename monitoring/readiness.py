"""What keeps this machine from storing and scoring payments: its disk, and the live model."""

import shutil
import tempfile

from django.conf import settings

from graphml.errors import InputError
from scoring.models import Source, source_pk
from scoring.registry.trained_models import live_model
from scoring.serving.live_config import current_live_config

FULL_DISK_BYTES = 32 * 2**20
LOW_DISK_BYTES = 2**30
NO_MODEL = "No model is live. Train one, or promote one."


def is_ready() -> bool:
    return not is_disk_full() and not model_problem()


def free_bytes() -> int:
    return shutil.disk_usage(settings.HOME).free


def is_disk_low() -> bool:
    """Whether the home's disk has under a gigabyte left, or a tenth of a small one."""
    disk = shutil.disk_usage(settings.HOME)
    return disk.free < max(FULL_DISK_BYTES, min(LOW_DISK_BYTES, disk.total // 10))


def is_disk_full() -> bool:
    """It tries a write too, since a quota or a read-only disk doesn't show in the free space."""
    try:
        with tempfile.TemporaryFile(dir=settings.HOME) as probe:
            probe.write(bytes(4096))
        return free_bytes() < FULL_DISK_BYTES
    except OSError:
        return True


def model_problem(source: Source | None = None) -> str:
    """Why this process can't score the source, or nothing. Events need no model."""
    if live_model(source) is None:
        return "" if Source.objects.filter(pk=source_pk(source), moves_money=False).exists() else NO_MODEL
    try:
        current_live_config(source.name if source else None).model()
    except InputError as error:
        return str(error)
    return ""
