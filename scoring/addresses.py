"""The rule for every address that an admin may type: Ringtrace connects to no link-local or cloud metadata one."""

import ipaddress
import socket

from graphml.errors import InputError

# Where cloud machines find their own credentials. Private addresses are fine: that is where the user's systems are.
BARRED_NETWORKS = [
    ipaddress.ip_network(network) for network in ("169.254.0.0/16", "100.100.100.200", "fe80::/10", "fd00:ec2::/32")
]


def refuse_barred(host: str) -> None:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return  # a name, which is checked each time that it is resolved
    ip = getattr(ip, "ipv4_mapped", None) or ip
    if any(ip in network for network in BARRED_NETWORKS):
        raise InputError(f"{host} is a link-local or cloud metadata address, and nothing is sent there.")


def allowed_ips(host: str, port: int) -> list[str]:
    """A host's IP addresses, once checked. Connect to these, since a name may resolve differently a second time."""
    ips = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    for ip in ips:
        refuse_barred(ip)
    return ips


def connect(host: str, port: int, timeout: float) -> socket.socket:
    """A connection to the first of the host's allowed addresses that answers."""
    *earlier, last = allowed_ips(host, port)
    for ip in earlier:
        try:
            return socket.create_connection((ip, port), timeout)
        except OSError:
            continue
    return socket.create_connection((last, port), timeout)
