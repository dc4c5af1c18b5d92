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

from graphml.errors import InputError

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
    warmed, last_error = set[int](), ""
    while True:
        try:
            _prepare(warmed)
            last_error = ""
        except Exception as error:  # requests meet the same fault, and answer for it
            if str(error) != last_error:
                logger.warning("Live scoring is not ready: %s", error)
            last_error = str(error)
            close_old_connections()
        time.sleep(POLL_SECONDS * (10 if last_error else 1))


def _prepare(warmed: set[int]) -> None:
    """`warmed` gains the ids of the models whose code has run once."""
    from scoring.db import bulk_sql
    from scoring.features.history import history_cache

    if not (sources := bulk_sql.fetch("SELECT name FROM scoring_source ORDER BY id", [])):
        return
    if connection.vendor == "sqlite":
        bulk_sql.execute("PRAGMA wal_checkpoint(PASSIVE)")  # or the commit that fills the log would have to
    failures = []
    for (source,) in sources:
        try:
            _prepare_source(source, warmed)
        except InputError as error:  # one source's broken model holds up no other's
            failures.append(error)
    history_cache.renew(SNAPSHOT_REST_SECONDS)
    if failures:
        raise failures[0]


def _prepare_source(source: str, warmed: set[int]) -> None:
    from scoring.features.history import current_history
    from scoring.models import FIRST_SOURCE
    from scoring.serving.live_config import current_live_config

    config = current_live_config(source)
    model = config.model()
    if model or config.intake.source == FIRST_SOURCE:
        with current_history(model.schema if model else None):
            pass
    config.rules.prepare()
    if model and config.trained and config.trained.pk not in warmed:
        import_module(settings.ROOT_URLCONF)
        warm_up_model(model, config.intake)
        # A full collection would go through all that is loaded, in the middle of a request.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        warmed.add(config.trained.pk)


def warm_up_model(model: "Model", intake: "IntakeConfig") -> None:
    """Run all the compiled code that a request can reach, on the last transactions, and keep nothing."""
    from graphml.history import label_state
    from graphml.history.events import LABEL
    from scoring.decisions.reasons import brief_reasons
    from scoring.features.history import current_history

    with current_history(model.schema) as history:
        is_own = history.sources == history.schema.source_number(model.mapping.source)
        seqs = history.seqs[is_own.nonzero()[0][-WARMUP_ROWS:]]
        model.score(history, seqs, intake.columns)
        model.score(history, seqs[-1:], intake.columns, cache=intake.cache)
        brief_reasons(model, history, seqs, intake.columns)
        # Only a new label, and a reason that tells of known fraud, get this far.
        label_state.changes(history.index, history.rows_of(seqs), LABEL)
        label_state.states(history.index, history.rows_of(seqs), LABEL, 0)
