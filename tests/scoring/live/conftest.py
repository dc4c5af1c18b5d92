from tests.desk import desk  # noqa: F401
from tests.scoring.live.shop import shop, trained_shop  # noqa: F401
