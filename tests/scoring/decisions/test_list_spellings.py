import pytest

from graphml.errors import InputError
from graphml.progress import silent
from investigations.models import AlertItem
from investigations.rings.job import update_stored_rings
from scoring.decisions import lists
from scoring.decisions.list_loading import load_list
from scoring.events.benign import mark_benign
from scoring.events.near_links import reject_near_links, restore_near_links
from scoring.models import Entity, ListEntry
from scoring.rules.actions import RuleTerms, create_rule
from tests.scoring.conditions.spellings import MAPPING, order
from tests.scoring.files import store
from tests.scoring.serving.shop import Shop


@pytest.fixture
def shop(api, tmp_path):
    store(tmp_path, order(user="ann", email="ann@gmail.com", ip="198.51.100.1:443"), mapping=MAPPING)
    return Shop(api)


def listed(shop, of_type, value, kind="block", status=201, **more):
    response = shop.admin.post("lists", {"list": kind, "type": of_type, "value": value, "reason": "Ring", **more})
    assert response.status_code == status, response.content
    return response.json()


def decision(shop, **cells):
    return shop.send(order(**cells))["decision"]


def test_a_block_covers_spellings_that_are_first_seen_in_the_payment_and_no_neighbour(shop):
    for of_type, value, alike, others in [
        ("email", "kim.test@gmail.com", ["kimtest+9@googlemail.com"], ["kim.test@example.com", "kimtest9@gmail.com"]),
        ("address", "12 Maplewood St #4", ["12 Mapelwood Street Apt 4, c/o Lee"], ["12 Maplewood St #5"]),
        ("ip", "192.0.2.7", ["192.0.2.7:51544", "192.0.2.7, 10.0.0.1"], ["192.0.2.8", "10.0.0.1, 192.0.2.7"]),
        ("ip", "2001:db8:0:1::7", ["2001:db8:0:1:aaaa::1"], ["2001:db8:0:2::7"]),
        ("ip", "203.0.113.0/24", ["203.0.113.9:80"], ["203.0.114.9:80"]),
    ]:
        assert listed(shop, of_type, value)["spellings"]
        found = [decision(shop, **{of_type: each}) for each in (*alike, *others)]
        assert found == ["block"] * len(alike) + ["allow"] * len(others), value
    assert "lies within 203.0.113.0/24" in listed(shop, "ip", "203.0.113.9:80", "allow", 400)["detail"]
    listed(shop, "email", "k.imtest@gmail.com")
    assert [reason for reason in shop.send(order(email="kim.test+1@gmail.com"))["reasons"] if "list" in reason] == [
        "The email kim.test+1@gmail.com is another spelling of kim.test@gmail.com. Both reach one mailbox. "
        "They differ in a tag. The email kim.test@gmail.com is on the block list: Ring"
    ]


def test_an_entry_can_keep_to_its_own_spelling_as_stored_ones_do(shop):
    assert not listed(shop, "email", "kim@gmail.com", spellings=False)["spellings"]
    listed(shop, "email", "kim@gmail.com", "watch")
    listed(shop, "ip", "203.0.113.0/24", spellings=False)
    cells = [{"email": "kim@gmail.com"}, {"email": "k.im@gmail.com"}, {"ip": "203.0.113.9"}, {"ip": "203.0.113.9:80"}]
    assert [decision(shop, **each) for each in cells] == ["block", "allow", "block", "allow"]
    assert not listed(shop, "user", "bob")["spellings"]
    assert "no other spellings" in listed(shop, "user", "bob", status=400, spellings=True)["detail"]


def test_a_rejected_near_link_matches_from_neither_side(shop):
    listed(shop, "email", "kim@gmail.com")
    assert decision(shop, user="kim", email="k.im@gmail.com") == "block"
    assert "another spelling of kim@gmail.com" in listed(shop, "email", "k.im@gmail.com", "allow", 400)["detail"]
    for value, third in [("k.im@gmail.com", "block"), ("kim@gmail.com", "allow")]:
        reject_near_links(None, entity := Entity.objects.get(type="email", value=value), "Two people")
        found = [decision(shop, email=each) for each in ("kim@gmail.com", "k.im@gmail.com", "ki.m@gmail.com")]
        assert found == ["block", "allow", third]
        restore_near_links(None, entity)
    assert decision(shop, email="k.im@gmail.com") == "block"


def test_an_allow_entry_is_widened_only_when_asked_and_then_for_earlier_payers(shop):
    create_rule(None, "All", RuleTerms("amount > 0", "review"), "live")
    assert not listed(shop, "email", "ann@gmail.com", "allow")["spellings"]
    assert decision(shop, user="ann", email="ann+1@gmail.com") == "review"
    listed(shop, "email", "ann@gmail.com", "allow", spellings=True)
    assert [decision(shop, user=user, email="ann+2@gmail.com") for user in ("ann", "eve")] == ["allow", "review"]


def test_a_file_says_for_each_line_and_the_page_counts_the_payers_of_all_spellings(shop, tmp_path, client):
    shop.send([order(user=f"u{n}", email=f"kim+{n}@gmail.com") for n in range(lists.WIDE)])
    (path := tmp_path / "list.csv").write_text(
        "value,spellings\nkim@gmail.com,\nlee@gmail.com,no\nmo@gmail.com,perhaps"
    )
    load = load_list(None, path, "utf-8", "email", "block", "Ring", preview=True)
    assert (load.good_payers, [line for line, _ in load.refused]) == (lists.WIDE, [4])
    client.force_login(shop.admin_user)
    form = {"type": "email", "value": "kim@gmail.com", "kind": "block", "reason": "Ring"}
    assert b"in any spelling, is on transactions of 10 payers" in client.post("/lists/add/", form).content
    load_list(None, path, "utf-8", "email", "block", "Ring", preview=False)
    assert dict(ListEntry.objects.values_list("entity__value", "spellings")) == {
        "kim@gmail.com": True,
        "lee@gmail.com": False,
    }
    client.post("/lists/add/", form | {"spellings": "no"})
    assert [decision(shop, email=each) for each in ("kim@gmail.com", "k.im@gmail.com")] == ["block", "allow"]
    with pytest.raises(InputError, match="List one of its spellings"):
        lists.add_to_list(None, [Entity.objects.get(value="198.51.100.0/24").pk], "block", "A hint")


def test_a_watch_entry_alerts_on_another_spelling_and_says_why(shop):
    listed(shop, "email", "kim@gmail.com", "watch")
    listed(shop, "email", "lee@gmail.com", "watch", spellings=False)
    shop.send([order(email="kim+1@gmail.com"), order(email="lee+1@gmail.com")])
    update_stored_rings(silent)
    assert AlertItem.objects.get().alert.trigger.reason.startswith("The email kim+1@gmail.com is another spelling of")


def test_an_entitys_page_names_the_entries_of_other_values_that_cover_it(shop, client):
    def covered_by(value):
        entity = Entity.objects.get(type__in=["email", "ip"], value=value)
        return shop.admin.get(f"entities/{entity.pk}").json()["covered_by"]

    listed(shop, "email", "a.nn@gmail.com", spellings=False)
    assert covered_by("ann@gmail.com") == []
    listed(shop, "email", "a.nn@gmail.com")
    listed(shop, "ip", "198.51.100.0/25", "watch")
    assert covered_by("198.51.100.1:443")[0].endswith("198.51.100.0/25 is on the watch list: Ring")
    assert covered_by("a.nn@gmail.com") == []
    client.force_login(shop.admin_user)
    ann = Entity.objects.get(type="email", value="ann@gmail.com")
    page = client.get(f"/entities/{ann.pk}/").text
    assert "Blocked as another spelling" in page and "a.nn@gmail.com is on the block list: Ring" in page
    reject_near_links(None, ann, "Two people")
    assert covered_by("ann@gmail.com") == []


def test_a_benign_value_is_no_spelling_of_a_blocked_one_and_can_be_allowed(shop):
    listed(shop, "email", "a.nn@gmail.com")
    mark_benign(None, Entity.objects.get(type="email", value="ann@gmail.com"), "Our own")
    assert decision(shop, user="ann", email="ann@gmail.com") == "allow"
    listed(shop, "email", "ann@gmail.com", "allow")
