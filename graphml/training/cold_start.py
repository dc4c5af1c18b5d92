"""The cold start: an unsupervised model while labels are few, and a guard against learning only from its alerts."""

from dataclasses import replace

import numpy as np

from graphml.clock import DAY
from graphml.data.mapping import Mapping
from graphml.history.events import Ints
from graphml.history.index import History
from graphml.models.anomaly import FLAGGED_LOGIT, FLAGGED_SHARE, SPAN, AnomalyScorer
from graphml.models.blend import Blend
from graphml.models.catalogue import FEWEST_OF_EACH
from graphml.models.column_encoder import Columns
from graphml.models.inputs import Inputs
from graphml.models.member import Source
from graphml.models.model import Model
from graphml.training.examples import Examples, Labelled, describe_rows, spread

FEWEST_FLAGGED_WEEKLY, LARGEST_FLAGGED_SHARE = 5, 0.1
SPARSE_LABELS = 0.2  # of the traffic
SELECTION_BIAS_NOTE = (
    "The labels are mostly on unusual transactions and say little of ordinary ones, "
    "so scores are lowered for transactions that are more ordinary than those labelled."
)


def _fit_unusual(
    history: History, columns: Columns, inputs: Inputs, traffic: Ints, share: float = FLAGGED_SHARE
) -> AnomalyScorer:
    # At the start of the data every entity is new and no usual behaviour is known, which would set the bar for unusual.
    later = spread(traffic[len(traffic) // 2 :])
    return AnomalyScorer.fit(inputs.features, inputs.read(history, later, columns), share)


def _flagged_share(history: History, traffic: Ints) -> float:
    """A small shop needs verdicts as much as a large one, and one in a hundred would leave its queue empty."""
    weeks = np.ptp(history.times[traffic]) / (7 * DAY)
    return float(np.clip(FEWEST_FLAGGED_WEEKLY * weeks / len(traffic), FLAGGED_SHARE, LARGEST_FLAGGED_SHARE))


def unsupervised_model(
    history: History, columns: Columns, mapping: Mapping, inputs: Inputs, labelled: Labelled, traffic: Ints
) -> Model:
    frauds, legitimate = int(labelled.fraud.sum()), int((~labelled.fraud).sum())
    notes = [
        "Transactions are ranked by unusual structure and behaviour, and scores are not probabilities. "
        f"Learning takes {FEWEST_OF_EACH} transactions known to be fraud and {FEWEST_OF_EACH} known to be legitimate, "
        f"and there are {frauds:,} and {legitimate:,}. Verdicts count: train again once there are enough."
    ]
    if frauds >= FEWEST_OF_EACH and mapping.legitimate_after is None:
        notes.append('If only fraud is ever labelled, set legitimate_after = "60d" in the mapping.')
    metrics = describe_rows(history, traffic, notes)
    metrics |= {"fitted_frauds": 0, "unsupervised": True, "validation": None, "members": {}}
    member = _fit_unusual(history, columns, inputs, traffic, _flagged_share(history, traffic))
    return Model("unusual", mapping, inputs, {"unusual": member}, Blend({"unusual": 1.0}, 0.0), metrics, history.schema)


def guard_against_selection(
    source: Source, columns: Columns, inputs: Inputs, examples: Examples, traffic: Ints
) -> AnomalyScorer | None:
    """A model that has seen only reviewed rows, half of them fraud, would give ordinary traffic the same odds."""
    if examples.weight.sum() >= SPARSE_LABELS * len(traffic):
        return None
    unusual = _fit_unusual(source.history, columns, inputs, traffic)
    logits = unusual.predict(source, examples.rows, examples.inputs)
    if np.median(logits[~examples.fraud]) < FLAGGED_LOGIT - 0.75 * SPAN:
        return None
    return replace(unusual, floor=float(np.median(logits)))
