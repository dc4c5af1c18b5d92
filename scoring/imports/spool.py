from django.conf import settings

from graphml.data import spool


class Spool(spool.Spool):
    """On the home's disk, since the system's temporary folder may be small."""

    def __init__(self) -> None:
        super().__init__(settings.HOME)
