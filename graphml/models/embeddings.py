"""The cache of entities' embeddings. A stale one is never used: each starts with the last event that it saw."""

import struct
from weakref import WeakKeyDictionary

import numpy as np

from graphml.history.events import BENIGN, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.history.node_features import ENTITY_PROFILE
from graphml.history.queries import last_places
from graphml.history.sampler import BLANK, describe_entities
from graphml.models.member import EmbeddingCache
from graphml.models.prediction import Predictor

_KEY = struct.Struct(">2q")  # sorts by day and entity, so that a database appends where it would scatter
_STAMP = struct.Struct("<q")
_FOR_GOOD = _STAMP.pack(0)
_COUNT = ENTITY_PROFILE.index("count")
_scanned: WeakKeyDictionary[History, dict[int, tuple[int, int]]] = WeakKeyDictionary()


def last_event_before(history: History, day: int) -> int:
    """The newest seq among the events that a read from the day's start sees. Only a late event moves it."""
    known = _scanned.setdefault(history, {})
    cutoff, last = known.get(day, (0, 0))
    if cutoff < history.cutoff:
        first, facts = history.since(cutoff)
        rows = first + last_places(history.times[first:], lambda times: times < day, 1)
        seen = last_places(facts, lambda some: (some["time"] <= day) | (some["channel"] <= BENIGN), 1)
        lines = history.amendments_since(cutoff)
        moved = last_places(lines, lambda some: some["moves_reads"] & (history.times[some["row"]] < day), 1)
        last = int(max([last, *history.seqs[rows], *facts["seq"][seen], *lines["seq"][moved]]))
        known[day] = history.cutoff, last
    return last


def cached_embeddings(
    predictor: Predictor, name: bytes, history: History, centres: Ints, cache: EmbeddingCache
) -> Vector:
    """As `predictor.embeddings`, computing only those that the cache lacks. `name` tells this encoder from others."""
    ids, profiles = centres.tolist(), describe_entities(history.index, centres)
    stamps = {day: _STAMP.pack(last_event_before(history, day)) for day in {day for _, _, day in ids[BLANK + 1 :]}}
    # All that can be said of an entity without a past is its type and its profile, so those share an entry.
    wanted = [
        (name + _KEY.pack(day, entity), stamps[day])
        if count
        else (name + _STAMP.pack(link) + profiles[at].tobytes(), _FOR_GOOD)
        for at, ((entity, link, day), count) in enumerate(zip(ids, profiles[:, _COUNT].tolist(), strict=True))
    ]
    places = {entry: at for at, entry in enumerate(wanted)}
    kept = zip(places, cache.get_many([key for key, _ in places]), strict=True)
    found = {(key, stamp): value for (key, stamp), value in kept if value and value.startswith(stamp)}
    if len(found) < len(places):
        missing = [at for entry, at in places.items() if at == BLANK or entry not in found]
        computed = zip(missing, predictor.embeddings(history, centres[missing]), strict=True)
        fresh = {wanted[at]: wanted[at][1] + embedding.tobytes() for at, embedding in computed}
        cache.set_many({key: value for (key, _), value in fresh.items()})
        found |= fresh
    values = np.frombuffer(b"".join([found[entry] for entry in wanted]), np.float32).reshape(len(wanted), -1)
    return values[:, _STAMP.size // values.itemsize :]
