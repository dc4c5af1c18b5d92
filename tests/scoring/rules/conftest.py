from tests.desk import desk  # noqa: F401
from tests.scoring.serving.shop import shop, trained_shop  # noqa: F401
