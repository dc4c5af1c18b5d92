"""The training of models from a history: each member is fitted, then they are blended and calibrated."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.evaluation.metrics import ranking_quality
from graphml.history.events import Floats, Ints
from graphml.history.feature_plan import OWN_FEATURES, Scope
from graphml.history.features import feature_names
from graphml.history.index import History
from graphml.memory import return_freed_memory
from graphml.models.blend import Blend
from graphml.models.catalogue import DEFAULT_MODEL, NETWORK_NAMES, check_model_name
from graphml.models.column_encoder import ColumnEncoder, Columns, without_result
from graphml.models.inputs import Inputs
from graphml.models.member import EnsembleMember
from graphml.models.model import Model
from graphml.progress import Progress, ReportLoss, WatchLoss, part_of, silent
from graphml.training.blend import fit_blend
from graphml.training.cold_start import SELECTION_BIAS_NOTE, guard_against_selection, unsupervised_model
from graphml.training.examples import (
    Examples,
    Labelled,
    common_kinds,
    describe_rows,
    labelled_rows,
    rows_between,
    spread,
    subsample,
)
from graphml.training.processes import training_processes
from graphml.training.trees import fit_trees, refit_trees

SEED = 0


def train_model(
    history: History, columns: Columns, mapping: Mapping, *, name: str = DEFAULT_MODEL, **options: Any
) -> Model:
    return train_models(history, columns, mapping, [name], **options)[name]


def train_models(
    history: History,
    columns: Columns,
    mapping: Mapping,
    names: Sequence[str],
    *,
    known_by: int,
    fit_until: int,
    fit_from: int | None = None,
    progress: Progress = silent,
    losses: WatchLoss = silent,
) -> dict[str, Model]:
    """Fit the mapping's source's rows from `fit_from` up to `fit_until` on the labels known by `known_by`.

    Older rows, and those of other sources, count as history.
    Each model comes out as it would alone, but members that several have in common are fitted once.
    """
    source = mapping.source
    wanted = {name: _member_names(name, bool(history.schema.links_of(source))) for name in names}
    processes = training_processes()
    progress("Computing features", 0.0)
    labelled = labelled_rows(history, known_by, fit_from, fit_until, source)
    traffic = rows_between(history, fit_from, fit_until, source)
    if not len(traffic):
        traffic = rows_between(history, fit_from, known_by, source)
    if not len(traffic):
        raise InputError("There are no transactions to train on.")
    sample = columns(history.seqs[spread(labelled.rows if labelled.enough else traffic)])
    encoder = ColumnEncoder.fit(without_result(sample, mapping))
    scope = Scope(source, common_kinds(history, source, fit_until))

    def fit(group: dict[str, list[str]], features: Sequence[str], progress: Progress) -> dict[str, Model]:
        inputs = Inputs(list(features), encoder, scope=scope)
        if not labelled.enough:
            return dict.fromkeys(group, unsupervised_model(history, columns, mapping, inputs, labelled, traffic))
        return _Fitting(history, columns, inputs, labelled, traffic, processes).models(mapping, group, progress, losses)

    models: dict[str, Model] = {}
    if "flat" in wanted:
        models |= fit({"flat": wanted.pop("flat")}, OWN_FEATURES, part_of(progress, 0, 0.05))
    if wanted:
        models |= fit(wanted, feature_names(history.schema, scope), part_of(progress, 0.1, 1))
    return {name: models[name] for name in names}


def _member_names(name: str, has_links: bool) -> list[str]:
    check_model_name(name)
    if name not in NETWORK_NAMES:
        return ["trees", "sage"] if name == "ensemble" and has_links else ["trees"]
    if not has_links:
        raise InputError(f"The {name} model needs a graph, and the mapping has no [entities].")
    return [name]


class _Fitting:
    """Members are fitted on earlier rows and blended on later ones: their scores for fitted rows would flatter them."""

    def __init__(
        self, history: History, columns: Columns, inputs: Inputs, labelled: Labelled, traffic: Ints, processes: int
    ) -> None:
        self.inputs, self.labelled, self.processes = inputs, labelled, processes
        self.source, self.shape = inputs.source(history, columns), inputs.shape(history.schema)
        rows, fraud, weight = subsample(labelled, self.shape.inputs, np.random.default_rng(SEED))
        self.examples = Examples(rows, fraud, weight, inputs.read(history, rows, columns))
        self.fit, self.check = self.examples.split()
        self.guard = guard_against_selection(self.source, columns, inputs, self.examples, traffic)

    def models(
        self, mapping: Mapping, wanted: dict[str, list[str]], progress: Progress, losses: WatchLoss
    ) -> dict[str, Model]:
        needed = list(dict.fromkeys(member for members in wanted.values() for member in members))
        members: dict[str, EnsembleMember] = {}
        logits: dict[str, Floats] = {}
        for at, name in enumerate(needed):
            own_progress = part_of(progress, at / len(needed), (at + 1) / len(needed))
            members[name], logits[name] = self._member(name, own_progress, partial(losses, name))
            return_freed_memory()
        models = {}
        for name, chosen in wanted.items():
            blend = fit_blend({member: logits[member] for member in chosen}, self.check.fraud, self.check.weight)
            notes = [note for note in (self.labelled.provisional, self.guard and SELECTION_BIAS_NOTE) if note]
            metrics = describe_rows(self.source.history, self.labelled.rows, notes) | {
                "fitted_frauds": int(self.labelled.fraud.sum()),
                "validation": self._quality(blend.probability(logits)),
                "members": {member: self._quality(logits[member]) for member in chosen},
            }
            own = {member: members[member] for member in chosen}
            if self.guard:
                own["unusual"], blend = self.guard, Blend(blend.weights | {"unusual": 1.0}, blend.bias)
            models[name] = Model(name, mapping, self.inputs, own, blend, metrics, self.shape.schema)
        return models

    def _member(self, name: str, progress: Progress, losses: ReportLoss) -> tuple[EnsembleMember, Floats]:
        """The member, and its logits for the later rows from before it had seen them."""
        if name in NETWORK_NAMES:
            # Not before now: torch takes seconds and 400 MB, and growing the trees is the peak of memory.
            from graphml.models.network_classes import NETWORKS
            from graphml.training.distributed import fit_in_processes

            return fit_in_processes(
                self.processes, NETWORKS[name], self.shape, self.source, self.examples, SEED, progress, losses
            )
        categories = list(self.shape.category_counts)
        trees = fit_trees(self.fit, self.check, categories, SEED, part_of(progress, 0, 0.5), losses)
        logits = trees.predict(self.source, self.check.rows, self.check.inputs)
        return refit_trees(trees, self.examples, categories, SEED, part_of(progress, 0.5, 1)), logits

    def _quality(self, scores: Floats) -> dict[str, float | None]:
        return ranking_quality(self.check.fraud, scores, self.check.weight)
