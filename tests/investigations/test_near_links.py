"""Near links from a row's arrival to the analyst: keys, rings, the graph, pages and rejections."""

from importlib import import_module

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from graphml.evaluation.dataset import read_dataset
from graphml.history.events import NO_ENTITY
from investigations.alerts.detail import evidence_of
from investigations.alerts.members import Membership
from investigations.cases.actions import open_case
from investigations.graph.exports import export_transactions
from investigations.graph.params import TableParams
from investigations.graph.profiles import entity_profile
from investigations.models import Ring
from investigations.reports.contents import Contents
from investigations.search import search
from scoring.events.benign import mark_benign
from scoring.events.near_keys import key_for
from scoring.events.near_links import keys_in_force, reject_near_links, restore_near_links
from scoring.features.history import current_history, history_cache
from scoring.models import Entity, NearLink, Transaction
from scoring.serving.live import answer_transactions
from scoring.sources.mappings import installation_schema
from tests.desk import ENTITIES, MAPPING, audited
from tests.investigations.graph.test_render import drawn, id_of
from tests.investigations.reports.filer import drafted

ADDRESS = 'home = { type = "address" }\n'
NEAR = ENTITIES + ADDRESS + 'email = { type = "email" }\nip = { type = "ip" }\n'
# Not in the order of time or of the alphabet. The first in time has a typo, and the last is a neighbour.
HOMES = {"12 North Elm Street Apt 4, c/o Lee": 2, "12 N Elm St #4": 3, "12 N Elmm St Unit 4": 1, "12 N Elm St #5": 4}
DOORSTEPS = ["12 n elmm street #4"] * 3 + ["12 n elm street #5"]


@pytest.fixture
def desk(desk):
    desk.entities = NEAR
    return desk


def pay(desk, user, home="", email="", ip="", **options):
    return desk.pay(user, home=home, email=email, ip=ip, **options)


def pay_from_homes(desk):
    for home, day in HOMES.items():
        pay(desk, f"u{day}", home, day=day)


def keys(link):
    with current_history() as history:
        ids = history.entities[:, [each.name for each in history.schema.links].index(link)].tolist()
    return [None if pk == NO_ENTITY else Entity.objects.get(pk=pk).value for pk in ids]


def mailbox_ring(desk):
    emails = ["kim.test+2@gmail.com", "kimtest@googlemail.com", "k.imtest@gmail.com"]
    ids = [pay(desk, f"u{number}", email=email) for number, email in enumerate(emails)]
    desk.run()
    return ids, [Entity.objects.get(type="email", value=email) for email in emails]


def test_a_file_gets_the_keys_of_a_backtest_and_keeps_its_values_as_written(desk):
    pay_from_homes(desk)
    desk.store()
    assert keys("home~doorstep") == DOORSTEPS
    assert {link for row in Transaction.objects.all() for link in row.entities} == {"user", "shop", "device", "home"}
    mapping = parse_mapping(MAPPING.format(entities=NEAR, timezone="UTC"))
    history = read_dataset(desk.folder / "rows.csv", mapping).history
    first, *others = history.entities[:, [link.name for link in history.schema.links].index("home~doorstep")]
    assert [each == first for each in others] == [True, True, False]


def test_a_live_row_joins_stored_keys(desk):
    pay(desk, "u1", "12 N Elm St #4", "kim@example.org", "192.0.2.7")
    desk.store()
    assert key_for("address", "doorstep", "12 n eml st apt 4") == "12 n elm street #4"
    pay(desk, "u2", "12 N Eml St Apt 4", "kim+1@example.org", "192.0.2.7:51544", score=None)
    pay(desk, "u3", "ab-123", "5f4dcc3b", "192.0.2.99, 10.0.0.1", score=None)
    answer_transactions(None, desk.waiting)
    assert keys("home~doorstep") == ["12 n elm street #4"] * 2 + [None]
    assert keys("email~mailbox") == ["kim@example.org"] * 2 + [None]
    assert keys("ip~connection") == ["192.0.2.7", "192.0.2.7", "192.0.2.99"]
    assert keys("ip~network") == ["192.0.2.0/24"] * 3


def test_an_upgrade_fills_in_keys_by_first_use(desk):
    pay_from_homes(desk)
    desk.store()
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM scoring_nearlink")
        cursor.execute("DELETE FROM scoring_addressspelling")
    (migration,) = (name for name in _migrations() if name.endswith("fill_in_near_links"))
    import_module(f"scoring.migrations.{migration}").fill_in(None, None)
    history_cache.indexes.clear()
    assert keys("home~doorstep") == DOORSTEPS


def _migrations():
    return [name for app, name in MigrationLoader(None).disk_migrations if app == "scoring"]


def test_the_mapping_turns_near_links_off_and_on(desk):
    desk.entities = ENTITIES + 'home = { type = "place" }\nemail = { type = "email", near = false }\n'
    pay_from_homes(desk)
    desk.store()
    assert not installation_schema().near_links and not NearLink.objects.exists()
    desk.entities = desk.entities.replace('"place"', '"place", near = "address"')
    pay(desk, "u9", day=9)
    desk.store(accept_change=True)
    assert keys("home~doorstep") == [*DOORSTEPS, None]


@pytest.mark.parametrize(
    ("entity", "problem"),
    [
        ('to = { type = "email", role = "payee", near = "email" }', "a payee has no near links"),
        ('to = { type = "email~mailbox" }', "kept for near links"),
        ('to = { type = "email", near = "phone" }', "near"),
    ],
)
def test_a_wrong_mapping_is_refused(entity, problem):
    with pytest.raises(InputError, match=problem):
        parse_mapping(MAPPING.format(entities=entity, timezone="UTC"))


def test_a_mailbox_makes_a_ring_until_it_is_rejected(desk):
    ids, (first, second, _) = mailbox_ring(desk)
    assert "tied by mailbox" in Ring.objects.get().pattern_reason
    with pytest.raises(PermissionDenied):
        reject_near_links(desk.auditor, first, "Another person")
    with pytest.raises(InputError, match="no near link"):
        reject_near_links(desk.ana, Entity.objects.get(value="u0"), "Another person")
    for each in (first, first, second):
        reject_near_links(desk.ana, each, "Another person")
    desk.run()
    assert keys("email~mailbox") == [None, None, "kimtest@gmail.com"]
    assert not Transaction.objects.filter(external_id__in=ids, ring_member__isnull=False).exists()
    assert len(audited("entity.near_links_rejected")) == 2

    for each in (first, second):
        restore_near_links(desk.bob, each)
    desk.run()
    assert keys("email~mailbox") == ["kimtest@gmail.com"] * 3
    assert Transaction.objects.filter(external_id__in=ids, ring_member__isnull=False).count() == 3


def test_a_benign_value_ties_nobody_by_its_keys(desk):
    _, (first, second, _) = mailbox_ring(desk)
    mark_benign(desk.ana, first, "Our own test account")
    assert keys("email~mailbox") == [None, "kimtest@gmail.com", "kimtest@gmail.com"]
    assert list(keys_in_force(installation_schema(), [first.pk, second.pk])) == [second.pk]


def test_a_value_that_is_shared_as_written_names_the_tie(desk):
    for number in range(3):
        pay(desk, f"u{number}", ip="192.0.2.7")
    desk.run()
    assert Ring.objects.get().pattern_reason.endswith("tied by IP address.")


def test_the_graph_joins_values_that_are_alike_and_draws_no_key(desk):
    ids, (first, second, _) = mailbox_ring(desk)
    for view in ({"alert": desk.alert_of(ids[0]).pk}, {"entity": first.pk}):
        drawing = drawn(desk, **view)
        assert {node["type"] for node in drawing["nodes"]} <= {"user", "shop", "device", "email"}
        assert sum(edge["kind"] == "near" for edge in drawing["edges"]) == 2
    drawing = drawn(desk, alert=desk.alert_of(ids[0]).pk)
    (pair,) = drawing["between"][second.value, first.value]["alike"]
    assert (pair["entities"], pair["kind"]) == ([second.pk, first.pk], "mailbox") and "a tag" in pair["why"]
    reject_near_links(desk.ana, second, "Another person")
    assert (second.value, first.value) not in drawn(desk, alert=desk.alert_of(ids[0]).pk)["between"]

    assert "~" not in export_transactions(desk.ana, TableParams(entity=first.pk)).getvalue().decode()
    assert [group.link.name for group in entity_profile(desk.ana, id_of("u0")).links] == ["shop", "device", "email"]


def test_a_large_graph_keeps_the_first_spelling_and_folds_the_others(desk):
    ids = [pay(desk, f"u{number}", email=f"kim+{number}@example.org") for number in range(12)]
    desk.run()
    drawing = drawn(desk, alert=desk.alert_of(ids[0]).pk)
    near = {ends for ends, edge in drawing["between"].items() if edge["kind"] == "near"}
    assert near == {(f"u{number}", "kim+0@example.org") for number in range(1, 12)}


def test_the_page_and_the_api_say_why_and_reject(desk, api, client):
    _, (first, second, third) = mailbox_ring(desk)
    client.force_login(desk.ana)
    program, key = api(desk.ana), Entity.objects.get(type="email~mailbox")
    assert "the provider&#x27;s other domain" in client.get(f"/entities/{first.pk}/").text
    assert "Spellings" in client.get(f"/entities/{key.pk}/").text
    assert "Undo the rejection" in client.post(f"/near-links/{third.pk}/", {"reason": "Another person"}).text
    assert client.post(f"/near-links/{second.pk}/?graph", {"reason": " "}).status_code == 400
    alike = program.get(f"near-links/{first.pk}").json()["alike"]
    assert {each["value"]: each["rejected"] for each in alike} == {second.value: False, third.value: True}
    assert program.delete(f"near-links/rejections/{third.pk}").status_code == 204
    assert program.put(f"near-links/rejections/{first.pk}", {"reason": "No"}).json()["marked_by"] == "ana"
    assert [each["entity"] for each in program.get("near-links/rejections").json()["results"]] == [first.pk]


def test_search_does_not_call_a_rejected_value_the_same_mailbox(desk):
    _, values = mailbox_ring(desk)
    reject_near_links(desk.ana, values[1], "Another person")
    hits = search(desk.ana, "k.i.m.t.e.s.t+zzz@googlemail.com").hits
    assert {hit.id for hit in hits if hit.detail == "The same mailbox"} == {values[0].pk, values[2].pk}


def test_an_alert_and_its_report_tell_what_is_shared_under_other_spellings(desk):
    emails = ["kim.test+2@gmail.com", "kimtest@googlemail.com", "k.imtest@gmail.com"]
    ips = ["192.0.2.7", "192.0.2.7:51544", "192.0.2.8"]
    ids = [pay(desk, f"u{n}", *cells) for n, cells in enumerate(zip(list(HOMES)[1:], emails, ips, strict=True))]
    desk.run()
    alert = desk.alert_of(ids[0])

    def shared():
        return {each for each in evidence_of(Membership(alert)) if "share" in each}

    others = {f"2 users share one {kind}, written in 2 ways." for kind in ("doorstep", "connection")}
    assert "3 users share one mailbox" in alert.summary
    assert shared() == {"3 users share one mailbox, written in 3 ways.", *others}
    case = open_case(desk.ana, alert)
    desk.decide(ids[0], "fraud", "Checked")
    sentences = Contents(drafted(desk, case)).checked.sentences
    assert {each.text.partition(" the same ")[2]: each.status for each in sentences if "denote" in each.text} == {
        "mailbox, which connects users u0, u1 and u2.": "supported",
        "internet connection, which connects users u0 and u1.": "supported",
        "premises, which connects users u0 and u1.": "not_checkable",
    }
    reject_near_links(desk.ana, Entity.objects.get(value=emails[2]), "Another person")
    assert shared() == {"2 users share one mailbox, written in 2 ways.", *others}
