"""The benchmarks' HTTP clients of a server on this machine."""

import html
import http.client
import re
import time
from typing import Any

import requests

from tests.installation import Installation

# What a page fetches by itself as soon as it is shown.
LAZY_PANEL = re.compile(r'hx-get="([^"]+)"[^>]*hx-trigger="load"')
GRAPH = re.compile(r'data-scope="([^"]+)" data-url="([^"]+)"')


class LeanClient:
    """One connection that adds little to what it times. A live payment takes about as long as `requests` itself."""

    def __init__(self, port: int, key: str, **headers: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", **headers}

    def send(self, path: str, body: bytes | None = None) -> tuple[float, bytes]:
        """The seconds that it took, and the answer. With a body it is a POST."""
        start = time.perf_counter()
        self._connection.request("GET" if body is None else "POST", path, body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        seconds = time.perf_counter() - start
        if response.status not in (200, 202) or b'"degraded":true' in answer:
            raise SystemExit(f"{path} answered {response.status}: {answer[:1000]!r}")
        return seconds, answer


class UserClient:
    """A user who logs in, and works through the pages and the API."""

    def __init__(self, installation: Installation, name: str, *roles: str) -> None:
        self._login = {"login": name, "password": installation.create_user(name, *roles)}
        self.key = installation.run("apikey", name, "--role", *roles).stdout.strip()
        self._session = requests.Session()
        self._session.trust_env = False  # the server is on this machine, whatever proxy the environment names

    def log_in(self, url: str) -> None:
        self._url = url
        self.get("/accounts/login/")
        self.post("/accounts/login/", self._login)

    def get(self, path: str) -> requests.Response:
        response = self._send("GET", path)
        if response.history and "/login/" in response.url:
            raise SystemExit(f"{path} asked for a login.")
        return response

    def post(self, path: str, form: dict[str, Any], **options: Any) -> requests.Response:
        token = next(cookie.value for cookie in self._session.cookies if "csrf" in cookie.name)
        return self._send("POST", path, data=form | {"csrfmiddlewaretoken": token}, **options)

    def show(self, path: str) -> None:
        """A page with the panels and the graph that it loads, one after the other."""
        text = self.get(path).text
        for panel in (*LAZY_PANEL.findall(text), *(f"{url}?{scope}" for scope, url in GRAPH.findall(text))):
            self.get(html.unescape(panel))

    def api(self, route: str, body: object = None, method: str = "") -> Any:
        method, headers = method or ("GET" if body is None else "POST"), {"Authorization": f"Bearer {self.key}"}
        response = self._send(method, f"/api/v1/{route}", json=body, headers=headers)
        return response.json() if response.headers.get("Content-Type") == "application/json" else response.content

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self._session.request(method, self._url + path, **options)
        if not response.ok:
            raise SystemExit(f"{method} {path} answered {response.status_code}: {response.text[:1000]}")
        return response
