"""Calls a running installation's API over HTTP."""

import json
import urllib.error
import urllib.request
from itertools import cycle

from tests.installation import PATIENCE, http


class Refused(AssertionError):
    def __init__(self, route, status, body):
        super().__init__(f"{route}: {status} {body}")
        self.status = status


class Caller:
    """Takes the servers in turn, as a load balancer does, each time on a new connection."""

    def __init__(self, key, *urls):
        self.key, self.urls = key, cycle(urls)

    def call(self, route, body=None, method=None):
        """The answer's JSON, or else its bytes."""
        return self._send(route, None if body is None else json.dumps(body).encode(), "application/json", method)

    def upload(self, route, name, content, field="file"):
        head = f'--cut-here\r\nContent-Disposition: form-data; name="{field}"; filename="{name}"\r\n\r\n'
        form = head.encode() + content + b"\r\n--cut-here--\r\n"
        return self._send(route, form, "multipart/form-data; boundary=cut-here", "POST")

    def _send(self, route, data, content_type, method):
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": content_type}
        request = urllib.request.Request(f"{next(self.urls)}/api/v1/{route}", data, headers, method=method)
        try:
            with http.open(request, timeout=PATIENCE) as response:
                is_json = response.headers.get_content_type() == "application/json"
                return json.load(response) if is_json else response.read()
        except urllib.error.HTTPError as error:
            raise Refused(route, error.code, error.read()) from None
