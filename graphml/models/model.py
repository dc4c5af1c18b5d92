"""A trained model: its saving, loading and scoring. Backtests, live scores and explanations all come through here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from graphml.clock import DAY
from graphml.data.mapping import Mapping
from graphml.data.mapping_diff import clashes
from graphml.errors import InputError
from graphml.history.events import Floats, Ints
from graphml.history.feature_plan import Scope
from graphml.history.index import History
from graphml.history.queries import last_places
from graphml.history.sampler import ENTITY, link_entities
from graphml.history.schema import Schema
from graphml.models import bundle
from graphml.models.anomaly import AnomalyScorer
from graphml.models.blend import Blend
from graphml.models.catalogue import NETWORK_NAMES
from graphml.models.column_encoder import ColumnEncoder, Columns
from graphml.models.inputs import Inputs
from graphml.models.member import EmbeddingCache, EnsembleMember, Shape
from graphml.models.onnx_network import ENCODER, HEAD, WEIGHTS, OnnxNetwork
from graphml.models.prediction import in_pieces
from graphml.models.trees import Trees
from graphml.progress import Progress, silent

if TYPE_CHECKING:
    from graphml.models.network import Network

ROWS_AT_ONCE = 32_768
WARMED_ROWS = 500_000  # the newest, whose entities are embedded ahead of need
WARMED_SPAN = 14 * DAY
MOST_WARMED = 200_000
WARMED_AT_ONCE = 2048
_FILES = {"trees": "trees.txt", "unusual": "unusual.json"}


@dataclass(frozen=True)
class Model:
    name: str
    mapping: Mapping
    inputs: Inputs
    members: dict[str, EnsembleMember]
    blend: Blend
    metrics: dict[str, Any]
    schema: Schema  # of all the sources that it was trained with. It scores the rows of its mapping's

    @property
    def network(self) -> "Network | None":
        """The torch form of the graph network with the most say."""
        if not self.has_network:
            return None
        member = self.members[max(self.members.keys() & NETWORK_NAMES, key=self.blend.weights.__getitem__)]
        return member.network if isinstance(member, OnnxNetwork) else cast("Network", member)

    @property
    def has_network(self) -> bool:
        return any(name in NETWORK_NAMES for name in self.members)

    def check_mapping(self, mapping: Mapping) -> None:
        """Refuse a mapping under which what the model reads means something else. It may add or drop columns."""
        if changed := sorted({key for key, _ in clashes(self.mapping, mapping)}):
            raise InputError(f"The {self.name} model was trained for a mapping with other `{'`, `'.join(changed)}`.")

    def score(
        self,
        history: History,
        seqs: Ints,
        columns: Columns,
        progress: Progress = silent,
        cache: EmbeddingCache | None = None,
    ) -> Floats:
        """Each transaction's probability of fraud, from what came before it. A loaded model uses the cache."""
        return score_together([self], history, seqs, columns, progress, cache)[0]

    def to_warm(self, history: History, day: int) -> list[tuple[OnnxNetwork, Ints]]:
        """In pieces, the centres that each network is likeliest to need on the day that starts at `day`."""
        if not self.has_network:
            return []
        rows = last_places(history.times, lambda times: times < day, WARMED_ROWS)[::-1]
        rows = rows[(history.times[rows] >= day - WARMED_SPAN) & history.is_of(self.mapping.source, rows)]
        pieces = []
        for member in self.members.values():
            if isinstance(member, OnnxNetwork):
                ids, _ = link_entities(
                    history.index, rows, np.full(len(rows), day), member.loader.links, borrowing=True
                )
                ids = ids[np.argsort(ids[: MOST_WARMED + 1, ENTITY])]  # BLANK stays first
                pieces += [(member, piece) for piece in in_pieces(ids, WARMED_AT_ONCE)]
        return pieces

    def save(self, folder: Path) -> None:
        description = {
            "name": self.name,
            "mapping": self.mapping.model_dump(mode="json"),
            "schema": asdict(self.schema),
            "features": self.inputs.features,
            "kinds": self.inputs.scope.kinds,
            "columns": self.inputs.encoder.categories,
            "blend": asdict(self.blend),
            "metrics": self.metrics,
        }
        files = {file: content for each in self.members.items() for file, content in _files(*each).items()}
        bundle.write(folder, description, files)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, files = bundle.read(folder)
        mapping, blend = Mapping.model_validate(description["mapping"]), Blend(**description["blend"])
        encoder = ColumnEncoder(description["columns"])
        scope = Scope(mapping.source, tuple(map(tuple, description.get("kinds", ()))))
        inputs = Inputs(description["features"], encoder, encoder.as_completed(mapping), scope)
        schema = mapping.graph_schema.without_near_links()  # of a model from before schemas were stored
        if "schema" in description:
            schema = Schema.restore(description["schema"])
        shape = inputs.shape(schema)
        members = {name: _restore(name, files, shape) for name in blend.weights}
        return cls(description["name"], mapping, inputs, members, blend, description["metrics"], schema)


def _restore(name: str, files: dict[str, bytes], shape: Shape) -> EnsembleMember:
    if name not in _FILES:
        return OnnxNetwork(name, files, shape)
    return (Trees if name == "trees" else AnomalyScorer).restore(files[_FILES[name]])


def _files(name: str, member: EnsembleMember) -> dict[str, bytes]:
    if name in _FILES:
        return {_FILES[name]: member.dump()}
    if isinstance(member, OnnxNetwork):
        return member.files
    from graphml.models.onnx_export import export_encoder, export_head

    network = cast("Network", member)
    return {name + WEIGHTS: network.dump(), name + ENCODER: export_encoder(network), name + HEAD: export_head(network)}


def score_together(
    models: Sequence[Model],
    history: History,
    seqs: Ints,
    columns: Columns,
    progress: Progress = silent,
    cache: EmbeddingCache | None = None,
) -> list[Floats]:
    """Each model's scores. Inputs and members that the models share are computed once."""
    for model in models:
        if history.schema != model.schema:
            raise InputError(f"The {model.name} model was trained for another mapping than that of these transactions.")
    rows = history.rows_of(seqs)
    for model in models:
        if not history.is_of(model.mapping.source, rows).all():
            raise InputError(f"The {model.name} model was trained for another source than that of these rows.")
    readers = {id(model.inputs): model.inputs for model in models}
    sources = {key: reader.source(history, columns, cache) for key, reader in readers.items()}
    members = {id(member): (member, id(model.inputs)) for model in models for member in model.members.values()}
    order = _by_day_and_party(history, rows)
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


def _by_day_and_party(history: History, rows: Ints) -> Ints:
    """Rows of one day share their graph, and those of one payer share the processor's cache."""
    return np.lexsort((history.parties(rows), history.days[rows]))
