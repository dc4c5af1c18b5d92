"""The scoring app's tables. Import them from here."""

# ruff: noqa: F403
from scoring.models.challengers import *
from scoring.models.events import *
from scoring.models.feed import *
from scoring.models.imports import *
from scoring.models.live import *
from scoring.models.named_lists import *
from scoring.models.near_links import *
from scoring.models.profiles import *
from scoring.models.pulls import *
from scoring.models.registry import *
from scoring.models.rules import *
from scoring.models.scores import *
from scoring.models.sources import *
