"""The models on offer. Commands and pages import this without loading the engine."""

NETWORK_NAMES = ("sage",)
MODEL_NAMES = ("flat", "trees", *NETWORK_NAMES, "ensemble")
DEFAULT_MODEL = "ensemble"
