"""The models' names and the default threshold. Commands and pages import this without loading the engine."""

from graphml.errors import InputError

NETWORK_NAMES = ("sage", "htgnn", "trustmesh")
MODEL_NAMES = ("flat", "trees", *NETWORK_NAMES, "ensemble")
DEFAULT_MODEL = "ensemble"

# Known frauds, and legitimate rows, without which a model only ranks by what is unusual.
FEWEST_OF_EACH = 20

# The score from which a transaction is suspicious, until an admin says otherwise.
DEFAULT_THRESHOLD = 0.25


def check_model_name(name: str) -> None:
    if name not in MODEL_NAMES:
        raise InputError(f"There is no model named {name!r}. The models are {', '.join(MODEL_NAMES)}.")
