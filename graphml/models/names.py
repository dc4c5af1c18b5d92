"""The models on offer. Commands and pages import this without loading the engine."""

NETWORK_NAMES = ("sage", "htgnn", "trustmesh")
MODEL_NAMES = ("flat", "trees", *NETWORK_NAMES, "ensemble")
DEFAULT_MODEL = "ensemble"

# The score from which a transaction is suspicious, until an admin says otherwise.
DEFAULT_THRESHOLD = 0.25
