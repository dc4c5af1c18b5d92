from tests.desk import desk  # noqa: F401
from tests.investigations.queues.backlog import wait  # noqa: F401
from tests.investigations.three_sources import takeover  # noqa: F401
