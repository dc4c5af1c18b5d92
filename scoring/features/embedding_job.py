"""The job that computes entities' embeddings before a request needs them."""

import time
from typing import TYPE_CHECKING, Any

import numpy as np

from graphml.clock import to_datetime, to_micros
from graphml.history.days import day_starts
from graphml.progress import Progress
from scoring.events.clock import newest_time_of
from scoring.events.log import last_seq
from scoring.features.embedding_cache import SharedCache, embedding_cache
from scoring.features.history import current_history
from scoring.models import TrainedModel
from scoring.registry import trained_models
from scoring.sources.mappings import mapping_of, required_version

if TYPE_CHECKING:
    from graphml.models.model import Model

PAUSE_SECONDS = 0.002  # in which a job that raises alerts gets its turn at the history
REFILLED_EVERY_SECONDS = 3600  # a late event makes the day's entries stale


def warm_embeddings(progress: Progress) -> dict[str, Any]:
    """The "embed" job: each live model's embeddings for its source's newest day, unless the cache has them."""
    warmed = [_warm_if_due(trained, progress) for trained in trained_models.live_models()]
    first, *further = [each for each in warmed if each] or [{}]
    return first | ({"further": further} if further else {})


def _warm_if_due(trained: TrainedModel, progress: Progress) -> dict[str, Any]:
    if (now := newest_time_of(trained.source_id)) is None:
        return {}
    day = int(day_starts(np.array([to_micros(now)]), mapping_of(required_version()).timezone)[0])
    cache, newest = embedding_cache(), last_seq()
    last_check = f"looked {trained.pk} {day}".encode()
    cutoff, checked_at = map(int, (cache.get_many([last_check])[0] or b"0 0").split())
    if cutoff == newest or time.time() - checked_at < REFILLED_EVERY_SECONDS or cache.is_resting:
        return {}
    count = _warm(trained_models.load(trained), f"{trained.pk} {day}", day, cache, progress)
    cache.set_many({last_check: b"%d %d" % (newest, time.time())})
    return {"model": trained.pk, "day": to_datetime(day).isoformat(), "embeddings": count}


def _warm(model: "Model", name: str, day: int, cache: SharedCache, progress: Progress) -> int:
    """Returns how many it went through: none, unless the day is new or a late event has changed its past."""
    from graphml.models.embeddings import last_event_before

    if not model.has_network:
        return 0
    with current_history(model.schema) as history:
        done = f"warmed {name} {last_event_before(history, day)}".encode()
        if cache.get_many([done])[0]:
            return 0
        pieces = model.to_warm(history, day)
    cache.tidy()
    for at, (member, centres) in enumerate(pieces):
        if cache.is_resting:
            return 0
        progress("Computing embeddings", at / len(pieces))
        with current_history(model.schema) as history:
            member.warm(history, centres, cache)
        time.sleep(PAUSE_SECONDS)
    cache.set_many({done: b"1"})
    return sum(len(centres) - 1 for _, centres in pieces)
