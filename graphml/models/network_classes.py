"""The networks' torch forms, by name. Importing this loads torch."""

from graphml.models.htgnn import Htgnn
from graphml.models.network import Network
from graphml.models.sage import Sage
from graphml.models.trustmesh import TrustMesh

NETWORKS: dict[str, type[Network]] = {"sage": Sage, "htgnn": Htgnn, "trustmesh": TrustMesh}
