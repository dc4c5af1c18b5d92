"""An OpenID Connect provider on this machine. It vouches for whoever `claims` names."""

import base64
import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT, SECRET = "ringtrace", "a client secret that is long enough to sign with"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (_, _, path, query, _) = self.server, urlsplit(self.path)
        if path == "/authorize":
            server.asked = dict(parse_qsl(query))
            answer = urlencode({"state": server.asked["state"], **server.answer})
            self.reply(302, {}, Location=f"{server.asked['redirect_uri']}?{answer}")
        elif path == "/userinfo":
            self.reply(200, server.userinfo or server.claims)
        else:
            ends = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
            links = {name: f"{server.url}/{end}" for name, end in (ends | {"jwks_uri": "keys"}).items()}
            self.reply(200, {"issuer": server.url, **links})

    def do_POST(self):
        server, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if form["client_secret"] != server.secret or challenge.decode() != server.asked["code_challenge"]:
            return self.reply(401, {"error": "invalid_client"})
        claims = {"iss": server.url, "aud": server.audience, "exp": time.time() + 600, **server.claims}
        return self.reply(200, {"access_token": "token", "id_token": jwt.encode(claims, SECRET)})

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@contextmanager
def providing():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.secret, server.audience = f"http://127.0.0.1:{server.server_port}", SECRET, CLIENT
        server.answer = {"code": "granted"}
        server.claims = {"sub": "1", "email": "Ana@Example.com", "email_verified": True}
        server.userinfo = None  # where it differs from the ID token
        server.environment = {
            "RINGTRACE_OIDC_ISSUER": f"{server.url}/",
            "RINGTRACE_OIDC_CLIENT_ID": CLIENT,
            "RINGTRACE_OIDC_CLIENT_SECRET": SECRET,
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
