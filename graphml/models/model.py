"""One trained bundle, and scoring with it. Backtests, batch jobs and explanations all come through here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.history.events import Floats, Ints
from graphml.history.index import History
from graphml.models import bundle
from graphml.models.blend import Blend
from graphml.models.columns import ColumnEncoder, Columns
from graphml.models.htgnn import Htgnn
from graphml.models.inputs import ROWS_AT_ONCE, Inputs
from graphml.models.member import Member
from graphml.models.network import Network
from graphml.models.sage import Sage
from graphml.models.trees import Trees
from graphml.models.trustmesh import TrustMesh
from graphml.models.unusual import Unusual
from graphml.progress import Progress, silent

NETWORKS: dict[str, type[Network]] = {"sage": Sage, "htgnn": Htgnn, "trustmesh": TrustMesh}
_KINDS: dict[str, type[Network | Trees | Unusual]] = {"trees": Trees, "unusual": Unusual, **NETWORKS}
_FILES = {"trees": "trees.txt", "unusual": "unusual.json"} | {name: f"{name}.safetensors" for name in NETWORKS}


@dataclass(frozen=True)
class Model:
    name: str
    mapping: Mapping
    inputs: Inputs
    members: dict[str, Member]
    blend: Blend
    metrics: dict[str, Any]

    @property
    def network(self) -> Network | None:
        """The graph network with the most say."""
        names = sorted(self.members, key=lambda name: -self.blend.weights[name])
        return next((member for name in names if isinstance(member := self.members[name], Network)), None)

    @property
    def has_network(self) -> bool:
        return self.network is not None

    def check_mapping(self, mapping: Mapping) -> None:
        """Refuse a mapping that changes what the model reads. How a file spells its dates or numbers may differ."""
        ours, theirs = self.mapping.meaning(), mapping.meaning()
        if changed := [key for key in ours if ours[key] != theirs[key]]:
            raise InputError(f"The {self.name} model was trained for a mapping with other `{'`, `'.join(changed)}`.")

    def score(self, history: History, seqs: Ints, columns: Columns, progress: Progress = silent) -> Floats:
        """Each transaction's probability of fraud, from what came before it."""
        return score_together([self], history, seqs, columns, progress)[0]

    def save(self, folder: Path) -> None:
        description = {
            "name": self.name,
            "mapping": self.mapping.model_dump(mode="json"),
            "features": self.inputs.features,
            "columns": self.inputs.encoder.categories,
            "blend": asdict(self.blend),
            "metrics": self.metrics,
        }
        bundle.write(folder, description, {_FILES[name]: member.dump() for name, member in self.members.items()})

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, files = bundle.read(folder)
        mapping, blend = Mapping.model_validate(description["mapping"]), Blend(**description["blend"])
        inputs = Inputs(description["features"], ColumnEncoder(description["columns"]))
        shape = inputs.shape(mapping.graph_schema)
        members: dict[str, Member] = {name: _KINDS[name].restore(files[_FILES[name]], shape) for name in blend.weights}
        return cls(description["name"], mapping, inputs, members, blend, description["metrics"])


def score_together(
    models: Sequence[Model], history: History, seqs: Ints, columns: Columns, progress: Progress = silent
) -> list[Floats]:
    """Each model's scores. Inputs and members that the models share are computed once."""
    for model in models:
        if history.schema != model.mapping.graph_schema:
            raise InputError(f"The {model.name} model was trained for another mapping than that of these transactions.")
    rows = history.rows_of(seqs)
    readers = {id(model.inputs): model.inputs for model in models}
    sources = {key: reader.source(history, columns) for key, reader in readers.items()}
    members = {id(member): (member, id(model.inputs)) for model in models for member in model.members.values()}
    # Rows of one day share their graph, and neighbours in time share the processor's cache.
    order = np.argsort(history.times[rows], kind="stable")
    scores = np.empty((len(models), len(rows)))
    for first in range(0, len(rows), ROWS_AT_ONCE):
        progress("Scoring", first / len(rows))
        part = order[first : first + ROWS_AT_ONCE]
        inputs = {key: reader.read(history, rows[part], columns) for key, reader in readers.items()}
        logits = {
            key: member.predict(sources[read], rows[part], inputs[read]) for key, (member, read) in members.items()
        }
        for at, model in enumerate(models):
            scores[at, part] = model.blend.probability({name: logits[id(each)] for name, each in model.members.items()})
    return list(scores)
