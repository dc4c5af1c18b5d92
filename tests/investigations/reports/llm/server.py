"""A local HTTP server that speaks Chat Completions, and answers as a test tells it to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-not-a-real-key"
SILENCE, HANG_UP = object(), object()
OPENING = "The present filing relates to potential"
SYNONYMS = {
    "This report concerns suspected": OPENING,
    ", in which": ", a scheme where",
    "It covers": "The activity consists of",
    "totaling": "amounting to",
    " in {count": " across {count",
    " paid {": " transferred {",
    " sent {": " transferred {",
    "was used": "was utilized",
    "the same day": "on that day",
    "is suspicious because": "raises suspicion given that",
    "is consistent with": "matches",
}


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return 200, json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]})


def asked(request):
    return re.findall(r"(?m)^\d+\. (.*)", request["messages"][-1]["content"])


def reworded(template):
    """As a model that keeps the meaning might."""
    for old, new in SYNONYMS.items():
        template = template.replace(old, new)
    return template


def wording(change):
    """An answer that changes each sentence that was asked for."""
    return lambda request: completion("\n".join(f"{n}. {change(each)}" for n, each in enumerate(asked(request), 1)))


faithful = wording(reworded)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        answer = server.answers[min(len(server.requests), len(server.answers)) - 1]
        if answer is SILENCE:
            server.over.wait()
        elif answer is not HANG_UP:
            status, body = answer(server.requests[-1]) if callable(answer) else answer
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_a_model():
    """Set `answers`, of which the last repeats, and read `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests, server.over = [], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


@pytest.fixture
def model_server(settings, monkeypatch):
    with serving_a_model() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        settings.LLM_MODEL = "test-model"
        yield server
