"""A user of the running server, through its pages and its API."""

import html
import re
from typing import Any

import requests

from tests.installation import Installation

# What a page fetches by itself as soon as it is shown.
LAZY_PANEL = re.compile(r'hx-get="([^"]+)"[^>]*hx-trigger="load"')
GRAPH = re.compile(r'data-scope="([^"]+)" data-url="([^"]+)"')


class Client:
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
