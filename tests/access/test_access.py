"""Walks every page and API route as every role, from the tables in this folder."""

import re
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import product
from operator import add
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import Resolver404, URLResolver, get_resolver, resolve, reverse

from accounts.models import AuditEntry
from investigations.cases.actions import open_case
from investigations.reports.exports.actions import export_xml
from investigations.reports.institution import save_institution
from investigations.reports.workflow import start_report
from ringtrace.demo_reports import INSTITUTION
from scoring.models import Entity, Score, TrainedModel, Transaction
from tests.access.routes import EVERYONE
from tests.api import ApiClient
from tests.desk import desk  # noqa: F401
from tests.investigations.reports.filer import approved, edit_form

NAMES = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"routes", Path(__file__).stem})
LOGGING_IN = ("login/", "login/code/", "logout/", "sign-on/", "<slug:provider_id>/callback/")
OPEN_TO_ALL = {"healthz", "healthz/ready", *(f"accounts/{path}" for path in LOGGING_IN)}
NO_SUCH_ROUTE = "api/"
BOOKKEEPING = {"django_session", "cache"}


def area(name):
    return import_module(f"tests.access.{name}")


def prepare(world, name):
    getattr(area(name), "prepare", lambda world: None)(world)


@pytest.fixture
def world(desk):  # noqa: F811
    first = desk.ring("farm")[0]
    desk.run()
    case = open_case(desk.ana, desk.alert_of(first))
    return SimpleNamespace(
        desk=desk,
        alert=desk.alert_of(first),
        case=case,
        transaction=Transaction.objects.get(external_id=first),
        entity=Entity.objects.get(value="farm"),
        score=Score.objects.get(transaction__external_id=first),
        model=TrainedModel.objects.get(),
    )


class Visitor:
    """One person, with a session for pages and a key for the API."""

    def __init__(self, world, role):
        user = {"nobody": None, "owner": world.desk.ana}.get(role, role)
        user = world.desk.user(f"the-{role}", role) if user == role else user
        self.world, self.browser, self.program = world, Client(), ApiClient(user)
        if user:
            self.browser.force_login(user)

    def address(self, route):
        return route.path.format(**vars(self.world))

    def send(self, route, method=None, client=None):
        client = client or (self.program if is_api(route) else self.browser)
        data = route.data(self.world) if callable(route.data) else route.data
        return getattr(client, (method or route.method).lower())(self.address(route), data)


@contextmanager
def tables_written():
    def note(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        found = re.match(r'\s*(?:INSERT\b.*?INTO|UPDATE|DELETE FROM) "?(\w+)', sql)
        if found and context["cursor"].rowcount and 'SET "used_at"' not in sql:
            written.add(found[1])
        return result

    written = set()
    with connection.execute_wrapper(note):
        yield written


def is_api(route):
    return route.path.startswith("/api/")


def text_of(response):
    is_text = not response.streaming and response.get("Content-Type", "").startswith(("text/html", "application/json"))
    return response.content.decode() if is_text else ""


def pattern_of(route):
    """Each placeholder stands for a number or a UUID."""
    first, *rest = re.split(r"\{.*?\}", route.path.partition("?")[0])
    for ids in product(["1", str(UUID(int=1))], repeat=len(rest)):
        with suppress(Resolver404):
            if (pattern := resolve(first + "".join(map(add, ids, rest))).route) != NO_SUCH_ROUTE:
                return pattern
    pytest.fail(f"No route serves {route.path}")


def served(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from served(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


def verbs_of(view):
    """A view set has its handlers only once it is routed, and adds HEAD on its first request."""
    if hasattr(view, "actions"):
        return [verb.upper() for verb in view.actions if verb != "head"]
    return view.cls().allowed_methods


def test_every_route_is_listed():
    listed = {(pattern_of(route), route.method) for name in NAMES for route in area(name).ROUTES}
    unlisted = []
    for pattern, view in served():
        if pattern.startswith("api/") and pattern != NO_SUCH_ROUTE:
            assert verbs_of(view), pattern
            unlisted += [(pattern, verb) for verb in verbs_of(view) if (pattern, verb) not in listed]
        elif pattern not in OPEN_TO_ALL | {NO_SUCH_ROUTE} | {pattern for pattern, _ in listed}:
            unlisted.append((pattern, "any"))
    assert not unlisted, "List who may reach these in tests/access/"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_route_admits_exactly_its_roles_and_audits_what_it_changes(world, name):
    prepare(world, name)
    for role in sorted(EVERYONE):
        visitor = Visitor(world, role)
        for route in area(name).ROUTES:
            entries = AuditEntry.objects.count()
            with transaction.atomic(), tables_written() as written:
                response = visitor.send(route)
                place = f"{role}: {route.method} {visitor.address(route)}"
                assert response.status_code in (route.answers if role in route.who else (403, route.refusal)), place
                if role not in route.who or not route.audits:
                    assert AuditEntry.objects.count() == entries, place
                elif role == "owner" and "/take" in route.path:
                    pass  # it only renews their hold
                elif response.status_code < 400 and (route.method == "GET" or written - BOOKKEEPING):
                    assert AuditEntry.objects.count() > entries, f"{place} is not audited: {written}"
                if not is_api(route):
                    assert not re.search(r'<style|\sstyle=|\son\w+=|<script>|="https?://', text_of(response)), place
                transaction.set_rollback(True)


@pytest.mark.parametrize("name", NAMES)
def test_nothing_opens_without_a_login_or_a_key_or_by_an_unlisted_method(world, name):
    prepare(world, name)
    stranger, insider = Visitor(world, "nobody"), Visitor(world, "approver")
    listed = {(pattern_of(route), route.method) for other in NAMES for route in area(other).ROUTES}
    for route in area(name).ROUTES:
        if is_api(route):
            assert stranger.send(route).status_code == 401, route
            assert insider.browser.generic(route.method, insider.address(route)).status_code == 401, route
        else:
            for client in (stranger.browser, insider.program):
                assert client.generic(route.method, insider.address(route)).url.startswith(reverse("account_login"))
            for method in ("GET", "POST"):
                if (pattern_of(route), method) not in listed:
                    assert insider.browser.generic(method, insider.address(route)).status_code == 405, route


@pytest.mark.slow
def test_an_auditor_is_offered_no_form_that_would_be_refused(world):
    for name in NAMES:
        prepare(world, name)
    visitor, routes = Visitor(world, "auditor"), [route for name in NAMES for route in area(name).ROUTES]
    allowed = {pattern_of(route) for route in routes if route.method == "POST" and "auditor" in route.who}
    for route in routes:
        if route.method == "GET" and "auditor" in route.who and not is_api(route):
            targets = re.findall(r'(?:method="post" action|hx-post)="(/[^"?#]*)', text_of(visitor.send(route)))
            assert {resolve(target).route for target in targets} <= allowed | OPEN_TO_ALL, route.path


@pytest.mark.slow
def test_a_report_changes_nothing_for_those_who_may_not_know_of_it(world):
    others = [name for name in NAMES if name != "reports"]
    for name in others:
        prepare(world, name)
    save_institution(None, INSTITUTION)
    outsiders = {role: Visitor(world, role) for role in ("admin", "analyst")}
    visits = [route for name in others for route in area(name).ROUTES if route.method == "GET" and not route.audits]
    visits = [
        (role, route) for role in outsiders for route in visits if role in route.who and "schema" not in route.path
    ]

    def seen(role, route):
        # Tokens differ on each request, and ages with the clock.
        changing = r"[A-Za-z0-9]{64}|(&lt;)?\d+ min|\d\d:\d\d(:[\d.]+)?|\d+\.\d+(e-\d+)?"
        return re.sub(changing, "", text_of(outsiders[role].send(route)))

    for visit in visits:
        seen(*visit)  # a first look is remembered
    before = [seen(*visit) for visit in visits]
    report = edit_form(world.desk, start_report(world.desk.ana, world.case), {"types": ["8/807"]})
    export_xml(world.desk.ana, [approved(world.desk, report)])
    for (role, route), earlier in zip(visits, before, strict=True):
        assert seen(role, route) == earlier, f"{role}: {route.path}"
