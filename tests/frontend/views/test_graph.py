import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scoring.events.facts import retract_facts
from scoring.events.labels import add_labels, retract_labels
from scoring.events.log import last_seq, locked_log
from scoring.models import Entity
from scoring.serving.labels import receive_labels
from tests.desk import ENTITIES, seq_of

MARKUP = "<script>alert(1)</script>"


@pytest.mark.slow
def test_pages_take_no_more_queries_for_a_hub_than_for_a_small_ring(desk, client):
    client.force_login(desk.ana)
    taken = {}
    for name, size in [("few", 3), ("many", 220)]:
        first, *_ = desk.ring(name, min(size, 60), shop=f"{name}-shop")
        for number in range(size):
            desk.pay(f"{name}-other{number}", None, shop=f"{name}-shop", day=-5)
        desk.run()
        shop, alert = Entity.objects.get(value=f"{name}-shop").pk, desk.alert_of(first).pk
        paths = [f"/entities/{shop}/", f"/graph/?entity={shop}", f"/graph/?alert={alert}", f"/search/?q={name}"]
        paths += [f"/transactions/?entity={shop}", f"/transactions/?alert={alert}", f"/transactions/{seq_of(first)}/"]
        client.get(paths[0])
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200, path
            taken.setdefault(name, []).append(len(queries))
    assert all(many <= few <= 65 for few, many in zip(*taken.values(), strict=True)), taken


def test_an_entitys_alerts_say_when_older_transactions_were_not_read(desk, client, monkeypatch):
    desk.pay("ann", None, shop="corner", day=-5)
    desk.pay("bea", shop="corner")
    desk.run()
    client.force_login(desk.ana)
    path = f"/entities/{Entity.objects.get(value='corner').pk}/"
    assert "newest 1 rows" not in client.get(path).text
    monkeypatch.setattr("investigations.graph.profiles.RECENT", 1)
    page = client.get(path).text
    assert ("/alerts/" in page, "Alerts on its newest 1 rows" in page) == (True, True)


def test_text_from_data_stays_text(desk, client):
    desk.pay(MARKUP, None, id=f"{MARKUP}1", device=f"{MARKUP}2")
    desk.store()
    client.force_login(desk.ana)
    user = Entity.objects.get(value=MARKUP).pk
    paths = [f"/entities/{user}/", f"/transactions/{seq_of(f'{MARKUP}1')}/", f"/transactions/?entity={user}"]
    for path in [*paths, "/search/?q=<script>", f"/transactions/?entity={user}&link={MARKUP}"]:
        page = client.get(path).content.decode()
        assert "&lt;script&gt;alert(1)" in page, path
        assert MARKUP not in page


def test_the_table_has_no_blank_column(desk, client):
    ids = [desk.pay("ann"), desk.pay("bea", device="")]
    desk.store()
    client.force_login(desk.ana)
    assert [b"<th>Device" in client.get(f"/transactions/?seqs={seq_of(id)}").content for id in ids] == [True, False]


@pytest.mark.slow
def test_a_card_number_reaches_no_address_page_or_session(desk, client, caplog):
    desk.entities = ENTITIES + 'card = { type = "card" }'
    desk.pay("ann", card="4242424242424242")
    desk.store()
    client.force_login(desk.ana)
    card = Entity.objects.get(type="card").pk
    assert client.post("/search/", {"q": "4242 4242 4242 4242"}).url == f"/entities/{card}/"
    for number in ["4242424242424242", "5555555555554444", "5555555555554445", "+5555555555554444"]:
        for response in [
            client.post("/search/", {"q": number}, follow=True),
            client.get("/search/", {"q": number}, follow=True),
            client.post("/search/suggestions/", {"q": number}, follow=True),
        ]:
            sessions = [session.get_decoded() for session in Session.objects.all()]
            assert response.status_code == 200
            assert number not in f"{response.redirect_chain} {response.content} {sessions} {caplog.text}"


def test_a_transactions_page_shows_its_changes_and_lets_an_admin_take_it_back(desk, client):
    id = desk.pay("ann")
    desk.run()
    desk.amend([id], "later.csv", result="declined", **{"feature:note": MARKUP})
    client.force_login(desk.ana)
    page = client.get(path := f"/transactions/{seq_of(id)}/").text
    assert "<dd>Declined</dd>" in page and "completed → <b>declined</b>" in page and "later.csv" in page
    assert MARKUP not in page and "take-back" not in page

    client.force_login(desk.admin)
    assert f'name="ids" value="{id}"' in client.get(path).text
    confirmation = client.post("/data/take-back/", {"ids": id, "reason": "A test payment"})
    assert f'name="shown" value="{seq_of(id)}"' in confirmation.text
    client.post("/data/take-back/", {"shown": seq_of(id), "reason": "A test payment"})
    page = client.get(path).text
    assert "This transaction was taken back" in page and "take-back" not in page


def test_a_transactions_page_lists_what_was_said_of_it_and_not_the_logs_own_notes(desk, client):
    id = desk.pay("ann")
    desk.run()
    for source in ("alert 1", "alert 2"):
        add_labels(None, [seq_of(id)], False, source)
    retract_labels(None, [seq_of(id)], "alert 1")
    receive_labels(None, [{"id": id, "fraud": True, "known_at": "2020-01-01"}])
    first = last_seq() + 1
    add_labels(None, [seq_of(id)], True, "the wrong file")
    with locked_log() as log:
        retract_facts(log, (first, log.last_seq), "undoing import 2")
    client.force_login(desk.ana)
    page = client.get(f"/transactions/{seq_of(id)}/").text
    assert "From alert 1. It was undone." in page and "From alert 2. Another counts instead." in page
    assert page.count("Labelled fraud") == 1
    assert not any(note in page for note in ("restating", "withdrawing", "undoing", "the wrong file"))
