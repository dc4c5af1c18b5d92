from tests.scoring.serving.shop import trained_shop  # noqa: F401
