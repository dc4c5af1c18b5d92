from importlib import import_module

import pytest
from django.apps import apps

from investigations.customers.notes import add_note, add_tag, remove_note, remove_tag
from investigations.search import search
from scoring.models import EntityDetails, EntityWords
from scoring.profiles.updates import SentProfile, update_profiles
from scoring.profiles.value_words import index_values
from tests.desk import ENTITIES, entity_of
from tests.scoring.several_sources import store_all, stored_row

PEOPLE = {
    "c1": {"name": "Jürgen Müller-Lüdenscheidt", "email": "j.mueller84@example.com", "phone": "+44 20 7946 0958"},
    "c2": {"first_name": "Siobhán", "last_name": "O'Brien", "risk_rating": "elevated", "tin": "123-45-6789"},
    "c3": {"name": "Mohammed Paris", "city": "Leeds"},
    "c4": {"name": "Иван Петров", "city": "Paris"},
}


@pytest.fixture
def people(desk):
    desk.entities = ENTITIES + 'address = { type = "address" }\n'
    desk.pay("c1", None, device="pixel-77120", address="12 North Elm Street")
    desk.store()
    update_profiles(None, [SentProfile(value, fields) for value, fields in PEOPLE.items()])
    return desk


def names(typed, **options):
    return [hit.name for hit in search(None, typed, **options).hits]


@pytest.mark.slow
def test_people_are_found_as_they_are_typed(people):
    typed = {
        "c1": [
            *("jurgen muller", "MÜLLER, Jürgen", "juergen mueller", "ludenscheidt", "Lüdenschiedt", "j muller", "jurg"),
            *("J.Mueller84@example.com", "jmueller84@exmaple.com", "020 7946 0958", "+44 (0)20 7946-0958"),
        ],
        "c2": [
            "obrien",
            "O\u2019Brien Siobhan",
            "o brien",
            "siobhan obrian",
            "elevated",
            "123 45 6789",
            "elevatde brien",
        ],
        "c3": ["muhammad", "Muhamad", "Muhamad paris", "Muhamed Paris", "paris leeds", "mohammed"],
        "c4": ["петров", "ivan petrov", "Petrof Ivan"],
    }
    for name, spellings in typed.items():
        for spelling in spellings:
            assert names(spelling) == names(spelling, thorough=False) == [name], spelling
    assert names("siobhan muller") == names("zanzibar") == names("maddie") == []
    assert names('" OR * NEAR(') == names("' | !x:*") == []


def test_a_hit_says_who_and_why_and_only_a_whole_name_is_certain(people):
    hit = search(None, "paris mohammed").certain
    assert (hit.name, hit.holder) == ("c3", "Mohammed Paris")
    assert search(None, "020 7946 0958").certain.name == "c1"
    (hit,) = search(None, "elevatde").hits
    assert (hit.exact, hit.similar, hit.detail) == (False, True, "Risk rating: elevated")
    assert search(None, "123456789").hits[0].detail == "Tax ID: •••• 6789"


def test_a_name_is_found_behind_many_who_have_the_word_elsewhere(people, monkeypatch):
    update_profiles(None, [SentProfile("c9", {"name": "Zoe Leeds"})])
    monkeypatch.setattr("investigations.customers.search.CANDIDATES", 1)
    assert names("leeds") == ["c9", "c3"]


def test_a_start_or_a_typo_is_found_beside_a_word_that_many_have(people, monkeypatch):
    update_profiles(
        None, [SentProfile(f"x{n}", {"name": f"Ann {name}"}) for n, name in enumerate(["Lee", "Roe", "Voss"])]
    )
    monkeypatch.setattr("investigations.customers.search.CANDIDATES", 2)
    assert names("ann vos") == names("ann vsos") == names("anne vooss") == ["x2"]
    assert names("jurg mull") == ["c1"]


def test_a_changed_field_and_removed_notes_and_tags_are_found_no_more(people):
    pk = entity_of("c2")
    note, tag = add_note(people.ana, pk, "Rang about a lost passport."), add_tag(people.ana, pk, "Vulnerable")
    assert names("pasport lost") == names("vulnerable siobhan") == ["c2"]
    assert search(None, "passport").hits[0].detail == "Note: Rang about a lost passport."
    remove_note(people.ana, pk, note.pk)
    remove_tag(people.ana, pk, tag.pk)
    update_profiles(None, [SentProfile("c2", {"risk_rating": "lowest"})])
    assert names("passport") == names("vulnerable") == names("elevated") == [] and names("lowest") == ["c2"]
    assert EntityWords.objects.get(pk=pk).casework == ""


def test_an_identifier_leads_to_those_who_have_it(people):
    index_values()
    assert names("pixel-77120") == names("pixle-77120") == ["pixel-77120", "c1"]
    assert names("elm stret 12") == ["12 north elm street", "c1"]
    assert search(None, "pixel-77120").hits[1].detail == "Has device pixel-77120"


def test_other_spellings_and_their_holders_come_before_partial_matches(desk):
    desk.entities = ENTITIES + 'email = { type = "email" }\n'
    spellings = ["ringboss1+a@gmail.com", "r.ing.boss1@googlemail.com", "ringboss1+shop@googlemail.com"]
    for number, email in enumerate(["ring.boss10@gmail.com", "ring.boss1@gmail.com", *spellings]):
        desk.pay(f"c{number}", None, email=email)
    desk.store()
    index_values()
    found = names("ring.boss1@gmail.com")
    assert found[:2] == ["ring.boss1@gmail.com", "c1"] and found[8:] == ["ring.boss10@gmail.com"]
    assert (set(found[2:5]), set(found[5:8])) == (set(spellings), {"c2", "c3", "c4"})
    assert {hit.detail for hit in search(None, "ring.boss1@gmail.com").hits[2:5]} == {"The same mailbox"}
    for unstored in ("ringboss1+new@gmail.com", "email ringboss1+new@gmail.com"):
        assert set(names(unstored)) == set(found[:8])


def test_the_upgrade_indexes_the_profiles_that_are_stored(people):
    EntityWords.objects.all().delete()
    EntityDetails.objects.filter(pk=entity_of("c1")).update(values={"name": [0, "Ann Voss"]}, updates={})
    assert names("voss") == []
    import_module("scoring.migrations.0014_profiles").index_stored_profiles(apps, None)
    assert names("ann vos") == ["c1"]


def test_rows_and_entities_of_every_source_are_found(db, tmp_path):
    sources = store_all(tmp_path)
    hits = {hit.id: (hit.type, hit.detail) for hit in search(None, "1").hits if hit.exact}
    assert hits == {
        stored_row(sources.orders, "1").pk: ("transaction", "transactions · 10.00"),
        stored_row(sources.sign_ins, "1").pk: ("event", "sign-ins"),
        stored_row(sources.transfers, "1").pk: ("transaction", "transfers · 500.00"),
    }
    assert names("device d4") == ["d4", "u4"]
