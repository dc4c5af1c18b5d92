"""A server on this machine with as much of S3's API as a pull uses. It checks signatures, and lists two keys a page."""

import hashlib
import hmac
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

KEY_ID, KEY = "AKIATESTONLY00000000", "a/secret+for/tests/only"


def etag(content):
    return f'"{hashlib.sha256(content).hexdigest()[:32]}"'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.requests.append(self.headers)
        name = unquote(address.path).removeprefix("/exports").removeprefix("/")
        if not self.is_signed(address):
            # As some services do, it quotes what it was sent.
            self.answer(403, f"<Error><Code>AccessDenied</Code><Message>Not for {KEY_ID}</Message></Error>".encode())
        elif not name:
            self.list_objects({key: values[0] for key, values in parse_qs(address.query).items()})
        else:
            server.before_get(name)
            if (content := server.objects.get(name)) is None or self.headers["If-Match"] not in (None, etag(content)):
                self.answer(404 if content is None else 412, b"<Error><Code>Changed</Code></Error>")
            else:
                self.answer(200, content, server.cut_at)

    def list_objects(self, query):
        names = sorted(name for name in self.server.objects if name.startswith(query.get("prefix", "")))
        names = [name for name in names if name > query.get("continuation-token", "")]
        body = f"<IsTruncated>{str(len(names) > 2).lower()}</IsTruncated>"
        body += f"<NextContinuationToken>{names[1]}</NextContinuationToken>" if len(names) > 2 else ""
        for name in names[:2]:
            content = self.server.objects[name]
            body += f"<Contents><Key>{name}</Key><Size>{len(content)}</Size><ETag>{etag(content)}</ETag>"
            body += "<LastModified>2025-01-01T00:00:00Z</LastModified></Contents>"
        self.answer(200, f"<ListBucketResult>{body}</ListBucketResult>".encode())

    def is_signed(self, address):
        parts = re.search(
            r"Credential=\w+/(\S+), SignedHeaders=(\S+), Signature=(\w+)", self.headers["Authorization"] or ""
        )
        if not parts:
            return False
        scope, names, signature = parts.groups()
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";"))
        query = "&".join(sorted(address.query.split("&")))
        request = "\n".join(["GET", address.path, query, headers, names, self.headers["X-Amz-Content-SHA256"]])
        signed = ["AWS4-HMAC-SHA256", self.headers["X-Amz-Date"], scope, hashlib.sha256(request.encode()).hexdigest()]
        key = f"AWS4{self.server.key}".encode()
        for part in [*scope.split("/"), "\n".join(signed)]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature

    def answer(self, status, body, cut_at=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:cut_at])

    def log_message(self, *args):
        pass


@contextmanager
def s3_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.objects, server.requests, server.key, server.cut_at = {}, [], KEY, None
        server.before_get, server.url = lambda name: None, f"http://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
