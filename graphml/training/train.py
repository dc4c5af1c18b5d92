"""From a history to a trained, calibrated model."""

from typing import Any

import lightgbm
import numpy as np

from graphml.clock import to_datetime
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.evaluation.metrics import ranking_quality
from graphml.history.features import OWN_FEATURES, feature_names
from graphml.history.index import History
from graphml.models.blend import Blend
from graphml.models.columns import ColumnEncoder, Columns
from graphml.models.inputs import Inputs
from graphml.models.model import Member, Model, member_logits
from graphml.models.names import DEFAULT_MODEL, MODEL_NAMES
from graphml.progress import Progress, part_of, silent
from graphml.training.examples import Examples, Labelled, labelled_rows, subsample
from graphml.training.network import fit_network
from graphml.training.trees import fit_trees, refit_trees

SEED = 0
ROWS_FOR_ENCODER = 50_000


def train_model(
    history: History,
    columns: Columns,
    mapping: Mapping,
    *,
    name: str = DEFAULT_MODEL,
    known_by: int,
    fit_until: int,
    fit_from: int | None = None,
    progress: Progress = silent,
) -> Model:
    """Fit the rows from `fit_from` up to `fit_until` on the labels known by `known_by`. Older rows count as history."""
    if name not in MODEL_NAMES:
        raise InputError(f"There is no model called {name!r}. Choose from {', '.join(MODEL_NAMES)}.")
    if name == "sage" and not history.schema.links:
        raise InputError("The sage model needs a graph, and the mapping has no [entities].")
    progress("Computing features", 0.0)
    labelled = labelled_rows(history, known_by, fit_from, fit_until)
    features = OWN_FEATURES if name == "flat" else feature_names(history.schema)
    inputs, examples = _read_examples(history, columns, labelled, list(features))
    fit, check = examples.split()

    categories = list(inputs.category_counts)
    members: dict[str, Member] = {}
    if name != "sage":
        members["trees"] = fit_trees(fit, check, categories, SEED, part_of(progress, 0.1, 0.35))
    if name in ("sage", "ensemble") and history.schema.links:
        members["sage"] = fit_network(history, fit, check, inputs.category_counts, SEED, part_of(progress, 0.35, 0.8))

    progress("Calibrating", 0.8)
    logits = member_logits(members, history, check.rows, check.inputs)
    blend = Blend.fit(logits, check.fraud, check.weight)
    metrics = _describe(history, labelled)
    metrics["validation"] = ranking_quality(check.fraud, blend.probability(logits), check.weight)
    metrics["members"] = {member: ranking_quality(check.fraud, logits[member], check.weight) for member in members}
    if isinstance(trees := members.get("trees"), lightgbm.Booster):
        members["trees"] = refit_trees(trees, examples, categories, SEED, part_of(progress, 0.85, 1.0))
    return Model(name, mapping, inputs, members, blend, metrics)


def _read_examples(
    history: History, columns: Columns, labelled: Labelled, features: list[str]
) -> tuple[Inputs, Examples]:
    rng = np.random.default_rng(SEED)
    spread = labelled.rows[:: -(-len(labelled.rows) // ROWS_FOR_ENCODER)]
    inputs = Inputs(features, ColumnEncoder.fit(columns(history.seqs[spread])))
    rows, fraud, weight = subsample(labelled, len(inputs.names), rng)
    return inputs, Examples(rows, fraud, weight, inputs.read(history, rows, columns))


def _describe(history: History, labelled: Labelled) -> dict[str, Any]:
    first, last = history.times[labelled.rows[[0, -1]]].tolist()
    return {
        "fitted_rows": len(labelled.rows),
        "fitted_frauds": int(labelled.fraud.sum()),
        "fitted_from": to_datetime(first).isoformat(),
        "fitted_until": to_datetime(last).isoformat(),
        "provisional": labelled.provisional is not None,
        "notes": [labelled.provisional] if labelled.provisional else [],
    }
