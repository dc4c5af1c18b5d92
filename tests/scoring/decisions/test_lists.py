"""Whom list entries reach, which are refused, and how they are found again."""

from importlib import import_module
from ipaddress import ip_address
from itertools import count

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.models import AuditEntry
from graphml.errors import InputError
from scoring.decisions.list_patterns import PatternIndex
from scoring.decisions.lists import add_value_to_list, remove_from_list
from scoring.models import AllowedPayer, ListEntry
from tests.scoring.files import MAPPING, row, store
from tests.scoring.serving.shop import Shop

PHONE, CARD = "+44 20 7946 0958", "4242 4242 4242 4242"
USED = {"ip": "203.0.113.7", "email": "ann@firm.example", "phone": PHONE, "device": "d1", "to": "shop", "card": CARD}
LINKS = """
ip = { type = "ip" }
email = { type = "email" }
phone = { type = "phone" }
device = { type = "device" }
to = { type = "user", role = "payee" }
[outcomes]"""
IDS = map("t{}".format, count())
ALLOWED = [
    ("phone", PHONE, "phone"),
    ("user", "shop", "to"),
    ("ip", "203.0.113.0/24", "ip"),
    ("email", "@firm.example", "email"),
]


@pytest.fixture
def shop(api, tmp_path):
    rows = [row("a", user="ann", **USED), row("b", user="thief", fraud="1", label_at="2025-01-02", **USED)]
    store(tmp_path, *rows, mapping=MAPPING.replace("[outcomes]", LINKS))
    return Shop(api)


def listed_on(shop, *rows):
    """For each row, the list that decided it."""
    blank = dict.fromkeys(USED, "")
    answers = shop.send([row(next(IDS), **blank | cells) for cells in rows])
    return [
        next((kind for kind in ("block", "allow") if f"{kind} list" in each["reasons"][0]), None) for each in answers
    ]


@pytest.mark.parametrize(("entity_type", "value", "link"), ALLOWED)
def test_an_allow_holds_only_for_the_payers_who_had_used_it_honestly(shop, entity_type, value, link):
    add_value_to_list(None, entity_type, value, "allow", "known")
    rows = [{"user": user, link: USED[link]} for user in ("ann", "thief", "new", "new", "")]
    assert listed_on(shop, *rows, {"user": "ann"}) == ["allow", None, None, None, None, None]
    assert listed_on(shop, rows[2]) == [None]


def test_an_allowed_account_is_allowed_to_pay_but_not_to_be_paid_by_strangers(shop):
    add_value_to_list(None, "user", "unseen", "allow", "our own")
    assert listed_on(shop, {"user": "unseen"}, {"user": "ann", "to": "unseen"}) == ["allow", None]


def test_the_upgrade_finds_the_patterns_and_the_earlier_payers_of_stored_entries(shop):
    for entity_type, value, _ in ALLOWED:
        add_value_to_list(None, entity_type, value, "allow", "known")
    expected = set(AllowedPayer.objects.values_list("entry", "payer"))
    listed_on(shop, {"user": "backdated", **USED})
    AllowedPayer.objects.all().delete()
    ListEntry.objects.update(is_pattern=False)
    apps = MigrationLoader(connection).project_state().apps
    for step in import_module("scoring.migrations.0008_scope_stored_entries").Migration.operations:
        step.code(apps, None)
    assert set(AllowedPayer.objects.values_list("entry", "payer")) == expected and len(expected) == len(ALLOWED)


@pytest.mark.parametrize(
    ("link", "value", "inside", "outside"),
    [
        ("ip", "198.51.100.9/24", "198.51.100.255", "198.51.101.0"),
        ("ip", "198.51.100.5 - 198.51.100.9", "::ffff:198.51.100.9", "198.51.100.10"),
        ("ip", "2001:DB8::/32", "2001:0db8:1::1", "2001:db9::1"),
        ("email", "*@Bad.example", "X@BAD.example", "x@notbad.example"),
        ("email", "@xn--bcher-kva.example", "x@bücher.example", "x@sub.bücher.example"),
    ],
)
def test_a_range_or_domain_blocks_until_it_is_removed(shop, link, value, inside, outside):
    rows = {link: inside}, {link: outside}, {link: "junk"}, {"device": inside}
    assert listed_on(shop, *rows) == [None] * 4
    entry = add_value_to_list(None, link, value, "block", "abuse")
    assert listed_on(shop, *rows) == ["block", None, None, None]
    with pytest.raises(InputError, match="blocking comes first"):
        add_value_to_list(None, link, inside, "allow", "known")
    remove_from_list(None, entry)
    assert listed_on(shop, *rows) == [None] * 4


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 600)), max_size=5), st.integers(0, 600))
def test_an_address_is_covered_by_just_the_ranges_that_hold_it(ranges, address):
    index = PatternIndex((pk, "ip", f"{ip_address(a)}-{ip_address(b)}") for pk, (a, b) in enumerate(ranges))
    expected = [pk for pk, ends in enumerate(ranges) if min(ends) <= address <= max(ends)]
    assert sorted(index.covering("ip", str(ip_address(address)))) == expected


def test_an_entry_that_could_never_match_is_refused_with_the_cause(shop):
    refused = {
        "more than one": [
            *(("ip", "1.2.3.4, 1.2.3.5"), ("ip", "1.2.3.4 1.2.3.5"), ("email", "a@x.example; b@x.example")),
            *(("phone", f"{PHONE}, {PHONE}"), ("device", "d1,d2"), ("card", f"{CARD}, 4111 1111 1111 1111")),
        ],
        "whole number": [("card", "4242"), ("card", "xxxx-xxxx-xxxx-4242"), ("card", "**** 4242"), ("phone", "0958")],
        "country code": [("phone", "020 7946 0958")],
        "Wildcards": [("ip", "1.2.3.*"), ("email", "ann*@x.example"), ("email", "*@*.example"), ("device", "d*")],
        "never match": [("ip", "1.2.3"), ("ip", "1.2.3.0/33"), ("ip", "1.2.3.4-::1"), ("email", "x.example")],
        "too wide": [("ip", "0.0.0.0/0")],
        "only for a type": [("device", "1.2.3.0/24")],
    }
    for cause, entries in refused.items():
        for entity_type, value in entries:
            with pytest.raises(InputError, match=cause):
                add_value_to_list(None, entity_type, value, "block", "abuse")
    assert not ListEntry.objects.exists()


def test_an_odd_value_is_taken_where_the_data_has_such_values(api, tmp_path):
    odd = {"ip": "hash1", "email": "hash1", "phone": "020 7946 0000", "device": "SQ *TILL, 1", "card": "1001"}
    store(tmp_path, row("a", **odd, to=""), mapping=MAPPING.replace("[outcomes]", LINKS))
    unseen = {link: f"{value[:-1]}2" for link, value in odd.items()}
    for link, value in unseen.items():
        add_value_to_list(None, link, value, "block", "abuse")
    assert listed_on(Shop(api), *({link: value} for link, value in unseen.items())) == ["block"] * len(odd)
    for link, value in [("phone", PHONE), ("ip", "1.2.3.0/24")]:
        with pytest.raises(InputError, match="The stored"):
            add_value_to_list(None, link, value, "block", "abuse")


def test_the_page_says_what_an_entry_replaces_and_whom_it_holds_for(shop, client):
    client.force_login(shop.admin_user)

    def add(kind):
        form = {"type": "device", "value": "d1", "kind": kind, "reason": "x"}
        return client.post("/lists/add/", form, follow=True).content.decode()

    assert "takes it off" not in add("block")
    assert "takes it off the block list. It holds for the 1 payer" in add("allow")
    assert "takes it off the allow list" in add("block")


def test_the_audit_log_names_an_entry_and_finds_it_in_any_spelling(shop, client):
    client.force_login(shop.admin_user)
    for entity_type, value in [("phone", PHONE), ("card", CARD), ("email", "@Bad.example")]:
        remove_from_list(None, add_value_to_list(None, entity_type, value, "block", "abuse"))
    names = {
        "0044 (20) 7946-0958": "phone +442079460958",
        CARD: "card •••• 4242",
        "*@BAD.example": "email *@bad.example",
    }
    for text, name in names.items():
        found = [entry for entry, *_ in client.get("/audit/", {"text": text}).context["rows"]]
        assert [(each.action, each.details["values"]) for each in found] == [
            ("list.removed", [name]),
            ("list.added", [name]),
        ]
    assert "42424242" not in str(list(AuditEntry.objects.values_list("details_json"))).replace(" ", "")
