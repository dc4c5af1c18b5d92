"""The warm-up of a web process, so that no request pays for loading a model or for catching up with an import."""

import gc
import logging
import sys
import threading
import time
from importlib import import_module
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import close_old_connections, connection

if TYPE_CHECKING:
    from graphml.models.model import Model
    from scoring.serving.live_config import IntakeConfig

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
WARMUP_ROWS = 8
SNAPSHOT_REST_SECONDS = 900  # longer than a worker's, so that this saves one only on a machine without a worker


def shorten_switch_interval() -> None:
    """Each query gives up Python's lock. Beside a busy thread, getting it back would take 5 ms every time."""
    sys.setswitchinterval(0.0005)


def start_warmup() -> None:
    shorten_switch_interval()
    threading.Thread(target=_keep_warm, name="warmup", daemon=True).start()


def _keep_warm() -> None:
    from scoring.features.history import history_cache

    history_cache.saves_snapshots = False
    warmed, last_error = None, ""
    while True:
        try:
            warmed = _prepare(warmed)
            last_error = ""
        except Exception as error:  # requests meet the same fault, and answer for it
            if str(error) != last_error:
                logger.warning("Live scoring is not ready: %s", error)
            last_error = str(error)
            close_old_connections()
        time.sleep(POLL_SECONDS * (10 if last_error else 1))


def _prepare(warmed: int | None) -> int | None:
    """Returns the id of the model whose code has run once."""
    from scoring.db import bulk_sql
    from scoring.features.history import current_history, history_cache
    from scoring.serving.live_config import current_live_config

    if not bulk_sql.fetch("SELECT id FROM scoring_mappingversion LIMIT 1", []):
        return None
    if connection.vendor == "sqlite":
        bulk_sql.execute("PRAGMA wal_checkpoint(PASSIVE)")  # or the commit that fills the log would have to
    config = current_live_config()
    model = config.model()
    with current_history(model.schema if model else None):
        pass
    history_cache.renew(SNAPSHOT_REST_SECONDS)
    config.rules.prepare()
    if model and config.trained and config.trained.pk != warmed:
        import_module(settings.ROOT_URLCONF)
        warm_up_model(model, config.intake)
        # A full collection would go through all that is loaded, in the middle of a request.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
    return config.trained.pk if config.trained else None


def warm_up_model(model: "Model", intake: "IntakeConfig") -> None:
    """Run all the compiled code that a request can reach, on the last transactions, and keep nothing."""
    from graphml.history import label_state
    from graphml.history.events import LABEL
    from scoring.decisions.reasons import brief_reasons
    from scoring.features.history import current_history

    with current_history(model.schema) as history:
        seqs = history.seqs[-WARMUP_ROWS:]
        model.score(history, seqs, intake.columns)
        model.score(history, seqs[-1:], intake.columns, cache=intake.cache)
        brief_reasons(model, history, seqs, intake.columns)
        # Only a new label, and a reason that tells of known fraud, get this far.
        label_state.changes(history.index, history.rows_of(seqs), LABEL)
        label_state.states(history.index, history.rows_of(seqs), LABEL, 0)
