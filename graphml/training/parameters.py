"""The settings that a model was fitted with, for its record."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, cast

from graphml.models.anomaly import FLAGGED_SHARE, AnomalyScorer
from graphml.models.member import EnsembleMember
from graphml.models.model import Model
from graphml.models.trees import Trees
from graphml.training.train import SEED

if TYPE_CHECKING:
    from graphml.models.network import Network

_OF_TREES = ("objective", "learning_rate", "num_leaves", "feature_fraction", "min_data_in_leaf", "lambda_l2")


def describe_parameters(model: Model) -> dict[str, Any]:
    """The parameters of a model that was just trained: a loaded one no longer knows them all."""
    members = [
        {"name": name, "weight": model.blend.weights[name], "settings": _settings(member)}
        for name, member in model.members.items()
    ]
    return {"seed": SEED, "bias": model.blend.bias, "members": members, "inputs": model.inputs.names}


def _settings(member: EnsembleMember) -> dict[str, Any]:
    if isinstance(member, Trees):
        return {"trees": member.booster.num_trees()} | {name: member.booster.params[name] for name in _OF_TREES}
    if isinstance(member, AnomalyScorer):
        return {"flagged_share": FLAGGED_SHARE}
    network = cast("Network", member)
    return {"weights": sum(each.numel() for each in network.parameters())} | asdict(network.recipe)
