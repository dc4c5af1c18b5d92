"""One trained bundle, and scoring with it. Backtests, batch jobs and explanations all come through here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import safetensors.torch

from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.history.layout import Vector
from graphml.models import bundle
from graphml.models.blend import Blend
from graphml.models.columns import ColumnEncoder, Columns
from graphml.models.inputs import ROWS_AT_ONCE, Inputs
from graphml.models.networks import network_logits
from graphml.models.openmp import TREE_THREADS
from graphml.models.sage import Sage
from graphml.progress import Progress, silent

Member = lightgbm.Booster | Sage

TREES_FILE = "trees.txt"
SAGE_FILE = "sage.safetensors"


def member_logits(members: dict[str, Member], history: History, rows: Ints, inputs: Vector) -> dict[str, Floats]:
    return {
        name: network_logits(member, history, rows, inputs)
        if isinstance(member, Sage)
        else np.asarray(member.predict(inputs, raw_score=True, num_threads=TREE_THREADS))
        for name, member in members.items()
    }


@dataclass(frozen=True)
class Model:
    name: str
    mapping: Mapping
    inputs: Inputs
    members: dict[str, Member]
    blend: Blend
    metrics: dict[str, Any]

    @property
    def network(self) -> Sage | None:
        return next((member for member in self.members.values() if isinstance(member, Sage)), None)

    @property
    def has_network(self) -> bool:
        return self.network is not None

    def check_mapping(self, mapping: Mapping) -> None:
        """Refuse a mapping that changes what the model reads. How a file spells its dates or numbers may differ."""
        ours, theirs = _meaning(self.mapping), _meaning(mapping)
        if changed := [key for key in ours if ours[key] != theirs[key]]:
            raise InputError(f"The {self.name} model was trained for a mapping with other `{'`, `'.join(changed)}`.")

    def score(self, history: History, seqs: Ints, columns: Columns, progress: Progress = silent) -> Floats:
        """Each transaction's probability of fraud, from what came before it."""
        if history.schema != self.mapping.graph_schema:
            raise InputError(f"The {self.name} model was trained for another mapping than that of these transactions.")
        rows = history.rows_of(seqs)
        # Rows of one day share their graph, and neighbours in time share the processor's cache.
        order = np.argsort(history.times[rows], kind="stable")
        scores = np.empty(len(rows))
        for first in range(0, len(rows), ROWS_AT_ONCE):
            progress("Scoring", first / len(rows))
            part = order[first : first + ROWS_AT_ONCE]
            inputs = self.inputs.read(history, rows[part], columns)
            scores[part] = self.blend.probability(member_logits(self.members, history, rows[part], inputs))
        return scores

    def save(self, folder: Path) -> None:
        files = {}
        for member in self.members.values():
            if isinstance(member, Sage):
                files[SAGE_FILE] = safetensors.torch.save(member.state_dict())
            else:
                files[TREES_FILE] = member.model_to_string().encode()
        description = {
            "name": self.name,
            "mapping": self.mapping.model_dump(mode="json"),
            "features": self.inputs.features,
            "columns": self.inputs.encoder.categories,
            "blend": {"weights": self.blend.weights, "bias": self.blend.bias},
            "metrics": self.metrics,
        }
        bundle.write(folder, description, files)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, files = bundle.read(folder)
        mapping = Mapping.model_validate(description["mapping"])
        inputs = Inputs(description["features"], ColumnEncoder(description["columns"]))
        members: dict[str, Member] = {}
        if TREES_FILE in files:
            members["trees"] = lightgbm.Booster(model_str=files[TREES_FILE].decode())
        if SAGE_FILE in files:
            members["sage"] = network = Sage(mapping.graph_schema, len(inputs.names), inputs.category_counts).eval()
            network.load_state_dict(safetensors.torch.load(files[SAGE_FILE]))
        return cls(description["name"], mapping, inputs, members, Blend(**description["blend"]), description["metrics"])


def _meaning(mapping: Mapping) -> dict[str, object]:
    schema = mapping.graph_schema
    return {
        "entities": schema.links,
        "outcomes": schema.outcomes,
        "timezone": schema.timezone,
        "legitimate_after": schema.legitimate_after,
        "features": set(mapping.features),
        "currency": mapping.base_currency,
    }
