"""Entities' embeddings, kept between scores. An entry never goes stale: whatever could change it changes its key."""

import struct
from weakref import WeakKeyDictionary

import numpy as np

from graphml.history.events import BENIGN, Ints
from graphml.history.index import FACT_CHANNEL, FACT_SEQ, FACT_TIME, History
from graphml.history.layout import Vector
from graphml.history.sampler import AS_OF, BLANK, ENTITY
from graphml.models.member import EmbeddingCache
from graphml.models.prediction import Predictor

_KEY = struct.Struct("<3q")
_scanned: WeakKeyDictionary[History, dict[int, tuple[int, int]]] = WeakKeyDictionary()


def _last_event_before(history: History, day: int) -> int:
    """The newest seq among the events that a read from the day's start sees. Only a late event moves it."""
    known = _scanned.setdefault(history, {})
    cutoff, last = known.get(day, (0, 0))
    if cutoff < history.cutoff:
        first, facts = history.since(cutoff)
        rows = history.seqs[first:][history.times[first:] < day]
        facts = facts[(facts[:, FACT_TIME] <= day) | (facts[:, FACT_CHANNEL] == BENIGN), FACT_SEQ]
        known[day] = history.cutoff, (last := int(max([last, *rows[-1:], *facts[-1:]])))
    return last


def cached_embeddings(
    predictor: Predictor, name: bytes, history: History, centres: Ints, cache: EmbeddingCache
) -> Vector:
    """As `predictor.embeddings`, computing only those that the cache lacks. `name` tells this encoder from others."""
    entities, days = centres[:, ENTITY].tolist(), centres[:, AS_OF].tolist()
    last_events = {day: _last_event_before(history, day) for day in set(days[BLANK + 1 :])}
    keys = [name + _KEY.pack(entity, day, last_events.get(day, 0)) for entity, day in zip(entities, days, strict=True)]
    found = {key: value for key, value in zip(keys, cache.get_many(keys), strict=True) if value is not None}
    if len(found) < len(keys):
        missing = [at for at, key in enumerate(keys) if at == BLANK or key not in found]
        computed = predictor.embeddings(history, centres[missing])
        fresh = {keys[at]: embedding.tobytes() for at, embedding in zip(missing, computed, strict=True)}
        cache.set_many(fresh)
        found |= fresh
    return np.frombuffer(b"".join([found[key] for key in keys]), np.float32).reshape(len(keys), -1)
