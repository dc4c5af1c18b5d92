"""Feature contributions: what each input adds to a score's log-odds, by TreeSHAP or by blanking. It needs no torch."""

from functools import cache

import numpy as np

from graphml.explain.topics import Theme, Topic, topics_of
from graphml.history.events import Floats, Ints
from graphml.history.feature_plan import Scope
from graphml.history.layout import Vector
from graphml.history.schema import Schema
from graphml.models.anomaly import SPAN, AnomalyScorer
from graphml.models.member import EnsembleMember, Source
from graphml.models.model import Model
from graphml.models.trees import THREADS, Trees

FEWEST_SHARED = 256  # rows; after fewer, idle threads would spin for longer than they had worked


def input_topics(model: Model) -> tuple[Topic, ...]:
    return topics_of(model.schema, tuple(model.inputs.names), tuple(model.inputs.retired), model.inputs.scope)


def contributions(model: Model, source: Source, rows: Ints, inputs: Vector, quickly: bool = False) -> Floats:
    """[rows, inputs]. `quickly` follows the trees' paths, and leaves out a network where another member can speak."""
    found = np.zeros(inputs.shape)
    quickly &= any(isinstance(member, Trees | AnomalyScorer) for member in model.members.values())
    for name, member in model.members.items():
        weight = model.blend.weights[name]
        if isinstance(member, Trees) and quickly:
            found += weight * member.forest.path_weights(inputs)
        elif isinstance(member, Trees):  # TreeSHAP; the last column is the bias
            threads = THREADS if len(inputs) >= FEWEST_SHARED else 1
            found += weight * np.asarray(member.booster.predict(inputs, pred_contrib=True, num_threads=threads))[:, :-1]
        elif isinstance(member, AnomalyScorer) or not quickly:
            for at, row in enumerate(rows.tolist()):
                own = _by_blanking(member, input_topics(model), source, row, inputs[at])
                found[at] += weight * (_against_typical(member, own) if isinstance(member, AnomalyScorer) else own)
    return found


def _against_typical(member: AnomalyScorer, weights: Floats) -> Floats:
    """A signal can only add to unusualness, so one that adds nothing speaks for innocence, by a typical row's share."""
    signals = [at for family in member.edges for at, _, _ in family]
    if member.floor is None and signals:
        share = SPAN * member.typical / (member.flagged - member.typical) / len(signals)
        weights[[at for at in signals if not weights[at]]] = -share
    return weights


def _by_blanking(member: EnsembleMember, topics: tuple[Topic, ...], source: Source, row: int, inputs: Vector) -> Floats:
    """What a member's logit loses when one topic's inputs are blank, shared evenly among them."""
    numbers = {topic: number for number, topic in enumerate(dict.fromkeys(topics), 1)}
    groups = np.array([numbers[topic] for topic in topics])
    trials = np.where(groups == np.arange(len(numbers) + 1)[:, None], np.float32(np.nan), inputs)
    logits = member.predict(source, np.full(len(trials), row), trials)
    return np.asarray((logits[0] - logits[groups]) / np.bincount(groups)[groups])


def by_topic(model: Model, weights: Floats) -> dict[Topic, float]:
    """One row's contributions added up, the largest either way first."""
    topics, numbers = _numbered_topics(
        model.schema, tuple(model.inputs.names), tuple(model.inputs.retired), model.inputs.scope
    )
    sums = np.bincount(numbers, weights).tolist()
    current = [(topic, total) for topic, total in zip(topics, sums, strict=True) if topic.theme != Theme.RETIRED]
    return dict(sorted(current, key=lambda item: -abs(item[1])))


@cache
def _numbered_topics(
    schema: Schema, names: tuple[str, ...], retired: tuple[str, ...], scope: Scope
) -> tuple[list[Topic], Ints]:
    """The distinct topics, and each input's place among them."""
    topics = topics_of(schema, names, retired, scope)
    places = {topic: at for at, topic in enumerate(dict.fromkeys(topics))}
    return list(places), np.array([places[topic] for topic in topics])
