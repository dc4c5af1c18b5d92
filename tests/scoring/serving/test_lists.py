from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from scoring.decisions.lists import end_expired
from scoring.models import Entity, FeedEvent, ListEntry
from tests.desk import audited
from tests.scoring.files import WITH_RESULT, row, store

CARD = {"list": "block", "type": "card", "value": "4242-4242-4242-4242", "reason": "stolen"}


def add(shop, status=201, **changes):
    response = shop.admin.post("lists", {name: value for name, value in (CARD | changes).items() if value is not ...})
    assert response.status_code == status, response.content
    return response.json()


def test_a_card_that_was_never_seen_is_blocked_in_any_spelling_until_it_is_removed(shop):
    entry = add(shop)
    add(shop, list="allow", type="user", value="u1")
    blocked = shop.send(row("a", card="4242 4242 4242 4242"))
    assert (blocked["decision"], blocked["reasons"][0]) == ("block", "The card •••• 4242 is on the block list: stolen")
    assert shop.admin.delete(f"lists/{entry['id']}").status_code == 204
    assert shop.send(row("b", card="4242424242424242"))["decision"] == "allow"
    assert shop.look_up("a")["decision"] == "block"
    assert (len(audited("list.added")), len(audited("list.removed"))) == (2, 1)
    assert "4242-4242" not in str([*FeedEvent.objects.values(), *(each.details for each in audited("list.added"))])


def test_an_entry_stops_applying_at_its_expiry_and_the_feed_hears_of_it_once(shop):
    add(shop, expires_at=timezone.now() + timedelta(hours=1))
    assert shop.send(row("a", card=CARD["value"]))["decision"] == "block"
    ListEntry.objects.update(expires_at=timezone.now())
    assert shop.send(row("b", card=CARD["value"]))["decision"] == "allow"
    assert shop.admin.get("lists").json()["results"] == []
    end_expired()
    end_expired()
    assert [event["data"].get("cause") for event in shop.till.get("feed").json()["results"]] == [None, "expired"]


def test_an_entity_is_on_one_list_at_most(shop):
    shop.send(row("a", card=CARD["value"]))
    first = add(shop)
    second = add(shop, list="allow", entity=first["entity"], type=..., value=...)
    assert [(each["replaced"], each["payers"]) for each in (first, second)] == [(None, 0), ("block", 1)]
    assert [entry["list"] for entry in shop.admin.get("lists", {"q": "4242"}).json()["results"]] == ["allow"]
    assert shop.admin.get("lists", {"list": "block"}).json()["count"] == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"type": "planet"}, "The types are: card, user"),
        ({"value": "N/A"}, "placeholder"),
        ({"value": "•••• 4242"}, "whole number"),
        ({"list": "allow"}, "only for payers who have used it"),
        ({"reason": " "}, "reason"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, "in the past"),
        ({"expires": "2090-01-01T00:00:00Z"}, "no such field"),
        ({"entity": 1}, "either"),
        ({"entity": 10**30, "type": ..., "value": ...}, "no entity"),
    ],
)
def test_a_bad_entry_is_refused_and_leaves_nothing(shop, changes, cause):
    assert cause in add(shop, 400, **changes)["detail"]
    assert (ListEntry.objects.count(), Entity.objects.count()) == (0, 1)


def test_the_feed_is_read_from_where_the_last_poll_ended(shop):
    for number in range(3):
        add(shop, type="user", value=f"u{number}")
    first = shop.till.get("feed", {"page_size": 2}).json()
    rest = shop.till.get(first["next"]).json()
    assert [event["data"]["entity"]["value"] for event in first["results"] + rest["results"]] == ["u0", "u1", "u2"]
    assert shop.till.get("feed", {"after": rest["after"]}).json() == {"results": [], "after": 3, "next": None}
    assert "ends at event 3" in shop.till.get("feed", {"after": 4}).json()["detail"]


@pytest.mark.slow
def test_the_page_takes_as_many_queries_for_many_entries_as_for_one(shop, client, django_assert_max_num_queries):
    for number in range(20):
        add(shop, type="user", value=f"<b>{number}")
    client.force_login(shop.admin_user)
    with django_assert_max_num_queries(8):
        assert "&lt;b&gt;19" in client.get("/lists/").content.decode()


def test_an_entry_decides_only_what_was_still_open_while_it_stood(shop, tmp_path):
    def decisions():
        return [shop.look_up(id)["decision"] for id in ("over", "waiting")]

    store(tmp_path, row("over", result="approved"), row("waiting", result=""), mapping=WITH_RESULT)
    entry = add(shop, type="user", value="u1")
    assert decisions() == ["allow", "block"]
    store(tmp_path, row("waiting", result="refused"), mapping=WITH_RESULT)
    shop.admin.delete(f"lists/{entry['id']}")
    assert decisions() == ["allow", "block"]


def test_a_value_that_is_known_only_in_another_case_needs_confirming(shop, client):
    assert "Did you mean u1?" in add(shop, 400, type="user", value="U1")["detail"]
    client.force_login(shop.admin_user)
    form = {"type": "user", "value": "U1", "kind": "block", "reason": "Mule"}
    assert 'name="confirmed"' in client.post(reverse("add_to_list"), form).text
    assert not ListEntry.objects.exists()
    client.post(reverse("add_to_list"), form | {"confirmed": "on"})
    assert ListEntry.objects.get().entity.value == "U1"
    add(shop, type="user", value="new")
    assert add(shop, type="user", value="NEW", confirmed=True)["value"] == "NEW"
