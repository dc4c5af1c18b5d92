"""Types a card number into every text input of the pages and the API, and looks for it in all that is written."""

import re
from contextlib import contextmanager
from html.parser import HTMLParser

import pytest
from django.apps import apps
from django.contrib.messages.storage.cookie import CookieStorage
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client

from tests.access.test_access import NAMES, area, is_api, prepare, text_of, world  # noqa: F401
from tests.api import ApiClient
from tests.desk import desk  # noqa: F401

pytestmark = pytest.mark.slow
CARD = "4532015112830366"
TYPED = "card_4532.0151.1283.0366"
WHOLE = re.compile(r"\W{0,3}".join(CARD))
FILLERS = {"email": "someone@example.com", "url": "http://127.0.0.1/hook", "number": "1", "date": "2031-01-01"}
SPELLINGS = {"email": f"{TYPED}@example.com", "url": f"http://127.0.0.1/{CARD}"}


class Forms(HTMLParser):
    """Each posted form's target, what it would send, and the types of the inputs that take text or a file."""

    def __init__(self, html):
        super().__init__()
        self.found, self.select = [], None
        self.sent, self.inputs = {}, {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type", "text")
        if tag == "form":
            self.sent, self.inputs = {}, {}
            if given.get("method") == "post" or "hx-post" in given:
                self.found.append((given.get("action") or given.get("hx-post"), self.sent, self.inputs))
        elif tag == "select":
            self.select = name
        elif tag == "option" and (self.select not in self.sent or "selected" in given):
            self.sent[self.select] = given.get("value", "")
        elif name and (tag == "button" or kind in ("hidden", "radio") or "checked" in given):
            self.sent.setdefault(name, given.get("value", "on"))
        elif name and tag in ("input", "textarea") and kind != "checkbox":
            self.sent[name] = given.get("value") or (FILLERS.get(kind, "Words") if "required" in given else "")
            if kind in ("text", "search", "email", "url", "tel", "password", "file"):
                self.inputs[name] = kind


@contextmanager
def writes():
    """All that is sent to the database to be stored, which is then rolled back."""

    def note(execute, sql, params, many, context):
        params = list(params) if many else params
        if re.match(r"\s*(INSERT|UPDATE)", sql):
            written.append(str([bytes(each) if isinstance(each, memoryview) else each for each in params or []]))
        return execute(sql, params, many, context)

    written = []
    with transaction.atomic(), connection.execute_wrapper(note):
        yield written
        transaction.set_rollback(True)


def remembered(response):
    """The session and the messages, which are stored compressed."""
    cookies, request = response.cookies, response.wsgi_request
    waiting = CookieStorage(request)._decode(cookies["messages"].value) if "messages" in cookies else None
    session = SessionStore(request.session.session_key).load()
    return str([[str(each) for each in waiting or []], session, response.get("Location")])


def a_file():
    return SimpleUploadedFile(f"{TYPED}.csv", f"id,note\nt1,{CARD}\n".encode())


def page_inputs(world, browser, routes):  # noqa: F811
    pages = [route.path.format(**vars(world)) for route in routes if route.method == "GET" and not is_api(route)]
    seen = set()
    for page in [*pages, f"/alerts/{world.free.pk}/", f"/reports/{world.approved.pk}/", "/accounts/login/"]:
        client = Client() if page == "/accounts/login/" else browser
        for target, sent, inputs in Forms(text_of(client.get(page))).found:
            for name, kind in inputs.items():
                place = (re.sub(r"\d+", "", f"{target} {sent.get('step', '')} {name}"), name)
                if place not in seen:
                    seen.add(place)
                    typed = a_file() if kind == "file" else SPELLINGS.get(kind, TYPED)
                    yield f"{target or page} {name}", client.post, target or page, sent | {name: typed}


def bodies(shape, schema):
    """Values of a JSON schema, each with the card number in another of its texts."""
    shape = resolved(shape, schema)
    if shape.get("type") == "string" and "enum" not in shape:
        yield "", TYPED
    elif shape.get("type") == "array":
        yield from ((place, [value]) for place, value in bodies(shape["items"], schema))
    for name, field in shape.get("properties", {}).items():
        yield from ((f"{name} {place}", {name: value}) for place, value in bodies(field, schema))


def resolved(shape, schema):
    shape = shape.get("allOf", [shape])[0]
    return schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape


def api_inputs(world, program, routes):  # noqa: F811
    schema = program.get("schema", {"format": "json"}).json()
    for route in routes:
        if not is_api(route) or route.method in ("GET", "DELETE"):
            continue
        address, method = route.path.format(**vars(world)), route.method.lower()
        fitting = [path for path in schema["paths"] if re.fullmatch(re.sub(r"\{.*?\}", "[^/]+", path), address)]
        operation = schema["paths"][min(fitting, key=lambda path: path.count("{"))][method]
        contents = operation.get("requestBody", {}).get("content", {})
        if "multipart/form-data" in contents:
            yield (
                f"{address} file",
                lambda *given: program.post(*given, format="multipart"),
                address,
                {"file": a_file()},
            )
        shape = resolved(contents.get("application/json", {}).get("schema", {}), schema)
        usual = {name: world.report.revision if name == "revision" else "Words" for name in shape.get("required", [])}
        usual |= route.data(world) if callable(route.data) else route.data
        for place, body in bodies(shape, schema):
            yield f"{address} {place.strip()}", getattr(program, method), address, usual | body
    row = {"id": "new", "time": "2019-03-02", "amount": 1, "currency": "USD"}
    for column in (world.desk.folder / "rows.csv").read_text().splitlines()[0].split(","):
        yield f"/api/v1/transactions {column}", program.post, "transactions", row | {column: TYPED}
    for name in ("id", "known_at"):
        yield f"/api/v1/labels {name}", program.post, "labels", {"id": "t1", "fraud": True, name: TYPED}
    yield "/api/v1/labels value", program.post, "labels", {"type": "user", "value": TYPED, "fraud": True}


def test_a_card_number_is_stored_whole_from_no_input(world, settings, caplog):  # noqa: F811
    for name in NAMES:
        prepare(world, name)
    user = world.desk.ana
    user.roles = ["analyst", "approver", "admin", "service"]
    user.save()
    browser, program = Client(), ApiClient(user)
    browser.force_login(user)
    routes = [route for name in NAMES for route in area(name).ROUTES]
    leaks, masked = [], []
    for place, send, address, data in [*page_inputs(world, browser, routes), *api_inputs(world, program, routes)]:
        with writes() as written:
            response = send(address, data)
            written.append(remembered(response))
            if address in ("transactions", "labels"):  # their bulk inserts go past Django's cursor
                written += [list(model._base_manager.values()) for model in apps.get_app_config("scoring").get_models()]
        browser.cookies.pop("messages", None)
        if WHOLE.search(str(written)):
            leaks.append(place)
        elif "0366" in str(written):
            masked.append(re.sub(r"/[\da-f-]+(?=[/ ])", "", place))
    assert not leaks, "\n".join(leaks)
    assert not WHOLE.search(caplog.text)
    files = [path for path in settings.HOME.rglob("*") if path.is_file()]
    assert files and not [path for path in files if WHOLE.search(f"{path} {path.read_bytes()}")]
    # The forms were taken, and not merely refused.
    assert {"/alerts/decide/ reason", "/cases/attachments/ file", "/api/v1/transactions user"} <= set(masked)
    assert len(masked) > 100
