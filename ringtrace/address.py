"""Where the web server listens, and the names that it answers to."""

import errno
import http.client
import ipaddress
import socket
from dataclasses import dataclass

import psutil

from graphml.errors import InputError

DEFAULT_HOST = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    host: str  # as the user gave it
    ip: str
    port: int

    @property
    def everywhere(self) -> bool:
        return ipaddress.ip_address(self.ip).is_unspecified

    @property
    def loopback(self) -> str:
        return "::1" if ":" in self.ip else DEFAULT_HOST

    @property
    def url(self) -> str:
        return f"http://{_in_url(self.loopback if self.everywhere else self.host)}:{self.port}/"

    def names(self) -> list[str]:
        """What browsers may call this server. Never "*", which would let any site rebind its own name to it."""
        names = [self.host, self.ip]
        if self.everywhere:
            cards = [address for card in psutil.net_if_addrs().values() for address in card]
            names += [a.address.partition("%")[0] for a in cards if a.family in (socket.AF_INET, socket.AF_INET6)]
            names.append(socket.gethostname())
        return [_in_url(name) for name in names]

    def answers(self) -> bool:
        connection = http.client.HTTPConnection(self.loopback if self.everywhere else self.ip, self.port, timeout=2)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()


def free_address(host: str, port: int) -> Address:
    """Check that the port can be had. Granian would share it with another Granian without a word."""
    if not 0 <= port <= 65535:
        raise InputError(f"{port} is no port: use a number up to 65535.")
    try:
        family, *_, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
        with socket.create_server(place, family=family) as probe:
            return Address(host, *probe.getsockname()[:2])
    except UnicodeError as error:
        raise InputError(f"{host!r} is no host name or IP address.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use. Stop what uses it, or choose another with --port."
            ) from error
        raise InputError(f"Can't listen on {host}, port {port}: {error.strerror}") from error


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
