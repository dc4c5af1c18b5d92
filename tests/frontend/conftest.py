from tests.desk import desk  # noqa: F401
from tests.investigations.queues import wait  # noqa: F401
