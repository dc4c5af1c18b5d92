"""The `unusual` model: an anomaly score from a transaction's structure and behaviour. It needs no labels.

Each signal is measured by how far it lies in its tail, after ECOD (Li, Zhao, Hu, Botta, Ionescu and Chen, 2022).
"""

import json
from dataclasses import asdict, dataclass

import numpy as np

from graphml.history.events import Floats, Ints
from graphml.history.layout import Vector
from graphml.models.member import Source

# Features by the end of their name. Those of one family say much the same.
FAMILIES = {
    "amount": ("amount", "/size_z"),
    "burst": ("/count_1h", "/count_1d", "/attempts_1d", "/cluster_count_1d"),
    "sharing": ("/partners_1d", "/partners_7d", "/cluster_parties"),
    "change": ("/changes", "/week_share", "/partner_mean_size_shift"),
    "newness": ("/profile_age",),
    "new company": ("/cluster_party_mean_age", "/partner_mean_age"),
    "outcomes": ("/bad_outcome_rate", "/bad_outcomes_7d", "/cluster_bad_outcome_rate"),
    "fraud": ("/frauds_30d", "/cluster_frauds"),
}
LESS_IS_STRANGER = "_age"
BLANK = -1e38
TAILS = np.geomspace(0.5, 1e-4, 24)
FLAGGED_SHARE = 0.01  # of all transactions; they score 0.25 and more
FLAGGED_LOGIT = -np.log(3)
SPAN = 4.0  # logits, from a typical row up to a flagged one


def _oriented(inputs: Vector, at: int, sign: int) -> Vector:
    return np.nan_to_num(sign * inputs[:, at], nan=BLANK)


def _surprise(values: Vector, edges: list[float]) -> Floats:
    """Minus the logarithm of the share of rows that are as high."""
    passed = np.searchsorted(edges, values, side="left")
    return np.asarray(-np.log(np.append(1.0, TAILS))[passed])


@dataclass(frozen=True)
class AnomalyScorer:
    edges: list[list[tuple[int, int, list[float]]]]  # for each family, its inputs with their signs and quantiles
    typical: float = 0.0
    flagged: float = 1.0
    floor: float | None = None  # if set, the member only lowers the logits of rows that are less unusual than this

    @classmethod
    def fit(cls, names: list[str], inputs: Vector, flagged_share: float = FLAGGED_SHARE) -> "AnomalyScorer":
        def measure(at: int) -> tuple[int, int, list[float]]:
            sign = -1 if names[at].endswith(LESS_IS_STRANGER) else 1
            return at, sign, np.quantile(_oriented(inputs, at, sign), 1 - TAILS, method="higher").tolist()

        def belongs(name: str, endings: tuple[str, ...]) -> bool:
            return name in endings or name.endswith(tuple(ending for ending in endings if ending.startswith("/")))

        families = ([at for at, name in enumerate(names) if belongs(name, endings)] for endings in FAMILIES.values())
        edges = [[measure(at) for at in family] for family in families if family]
        typical, flagged = np.quantile(cls(edges)._total(inputs), (0.5, 1 - flagged_share)).tolist()
        return cls(edges, typical, max(flagged, typical + 1))

    def _total(self, inputs: Vector) -> Floats:
        total = np.zeros(len(inputs))
        for family in self.edges:
            surprises = np.array([_surprise(_oriented(inputs, at, sign), edges) for at, sign, edges in family])
            total += surprises.max(axis=0) + surprises.mean(axis=0)
        return total

    def predict(self, source: Source, rows: Ints, inputs: Vector) -> Floats:
        """Scaled to rank like a probability, which it isn't: a typical row gets about 0.5%."""
        logits = FLAGGED_LOGIT + SPAN * (self._total(inputs) - self.flagged) / (self.flagged - self.typical)
        return np.asarray(logits if self.floor is None else np.minimum(logits - self.floor, 0))

    def dump(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def restore(cls, content: bytes) -> "AnomalyScorer":
        return cls(**json.loads(content))
