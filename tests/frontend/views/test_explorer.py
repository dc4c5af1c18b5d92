from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest

from accounts.models import AuditEntry
from investigations.models import SavedView
from tests.desk import audited, entity_of, labels

CARD = "4242424242424242"


@pytest.fixture
def ana(desk, client):
    client.force_login(desk.ana)
    return client


def ids(response):
    return [row.id for row, _ in response.context["table"].rows]


def text(response):
    return unescape(response.content.decode())


def test_pages_the_csv_and_a_choice_of_all_keep_to_the_rows_that_were_counted(desk, ana):
    first = [desk.pay("a", None, day=1) for _ in range(60)]
    desk.store()
    page = ana.get("/explorer/", {"when": "amount == 100"})
    upto = {"when": "amount == 100", "upto": page.context["found"].upto}
    desk.pay("a", None, day=2), desk.pay("a", None, day=0)
    desk.store()

    second = ana.get("/explorer/", upto | {"page": 2})
    assert ids(page) + ids(second) == first[::-1]
    assert "2 transactions that came later are left out" in text(second)
    assert b"".join(ana.get(page.context["csv_url"]).streaming_content).count(b"\n") == 61
    assert audited("transactions.exported")[0].details == {"of": "explorer", "when": upto["when"], "transactions": 60}
    ana.post("/explorer/label/", {"seqs": page.context["all_seqs"], "label": "fraud", "reason": "Tests"})
    assert labels() == dict.fromkeys(first, "fraud")


def test_a_typed_card_number_is_kept_nowhere(desk, ana):
    desk.entities += 'card = { type = "card" }'
    paid = desk.pay("a", card=CARD)
    desk.pay("b", card="5555555555554444")
    desk.store()
    for when, works in [(f'card == "{CARD}"', True), (f"card == {CARD}", True), (f"crad == {CARD}", False)]:
        applied = ana.post("/explorer/filter/", {"when": when}, headers={"HX-Request": "true"})
        by_hand = ana.get("/explorer/", {"when": when}, follow=True)
        saved = ana.post("/explorer/views/save/", {"when": when, "name": CARD}, follow=True)
        assert ("HX-Redirect" in applied) == works
        assert not works or ids(by_hand) == ids(saved) == [paid]
        seen = [applied.headers, by_hand.redirect_chain, saved.redirect_chain, *map(text, (applied, by_hand, saved))]
        assert CARD not in str([seen, list(SavedView.objects.values()), list(AuditEntry.objects.values())])


def test_an_entitys_link_finds_it_in_every_role(desk, ana):
    desk.entities = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'
    paid, received, _ = desk.pay("a", shop="b"), desk.pay("c", shop="a"), desk.pay("c", shop="b")
    desk.store()
    assert ids(ana.get("/explorer/", {"entity": entity_of("a")}, follow=True)) == [received, paid]
    both = ana.get("/explorer/", {"entity": [entity_of("a"), entity_of("b")]})
    assert parse_qs(urlsplit(both.url).query)["when"] == [
        '(user == "a" or shop == "a") and (user == "b" or shop == "b")'
    ]


def test_views_are_private_until_shared_and_say_what_broke_them(desk, ana):
    desk.pay("a")
    desk.store()
    for name, asked in [
        ("Mine", {"when": "amount > 1"}),
        ("Mine", {"group": "device"}),
        ("Ours", {"when": 'device == "d1"'}),
    ]:
        ana.post("/explorer/views/save/", {"name": name, **asked})
    mine, ours = SavedView.objects.order_by("name")
    assert (mine.when, mine.group) == ("", "device")
    assert "You have another view" in text(ana.post(f"/explorer/views/{ours.pk}/edit/", {"name": "Mine"}, follow=True))
    ana.post(f"/explorer/views/{ours.pk}/edit/", {"name": "Team", "shared": "on"})

    desk.entities = desk.entities.replace('device = { type = "device" }', "")
    desk.pay("b")
    desk.store(accept_change=True)
    faults = [each["fault"] for each in ana.get("/explorer/").context["views"]]
    assert len(faults) == 2
    assert all("no column" in fault and "device" in fault for fault in faults)
    assert "without its grouping" in text(ana.get("/explorer/", {"group": "device"}))

    ana.force_login(desk.pia)
    assert [each["view"].name for each in ana.get("/explorer/").context["views"]] == ["Team"]
    for view in (mine, ours, ours):
        last = ana.post(f"/explorer/views/{view.pk}/delete/", follow=True)
    assert list(SavedView.objects.all()) == [mine]
    assert "has been deleted" in text(last)


def test_odd_addresses_get_an_answer(desk, ana):
    assert "No transactions yet" in text(ana.get("/explorer/"))
    desk.pay("a")
    desk.store()
    for asked, status, words in [
        ({"when": "amount > 1e9", "group": "user", "sort": "user", "page": "7"}, 200, "No transaction matches"),
        ({"when": "amount >", "add": "amount > 1"}, 200, "At character"),
        ({"when": "user == '\0'"}, 200, "At character"),
        ({"when": "amount > 1" + " " * 7000}, 200, "the limit is 6,000"),
        ({"sort": "nothing"}, 200, "to sort by"),
        ({"rank": "nothing"}, 400, "ordered by one of"),
        ({"upto": "x"}, 400, ""),
        ({"entity": "999"}, 404, ""),
    ]:
        response = ana.get("/explorer/", asked)
        assert (response.status_code, words in text(response)) == (status, True), asked
