"""The models of casework, one file an area."""

# ruff: noqa: F403
from investigations.models.alerts import *
from investigations.models.cases import *
from investigations.models.confirmations import *
from investigations.models.customers import *
from investigations.models.decisions import *
from investigations.models.drafts import *
from investigations.models.explanations import *
from investigations.models.explorer import *
from investigations.models.filing import *
from investigations.models.queues import *
from investigations.models.reports import *
from investigations.models.rings import *
from investigations.models.snapshots import *
from investigations.models.triggers import *
