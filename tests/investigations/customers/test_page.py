import html
import re

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.cases.actions import open_case
from investigations.customers import notes
from investigations.customers.display import back_office_url, save_display
from investigations.customers.records import customer_records
from investigations.graph.profiles import entity_profile
from investigations.reports.contents import Contents
from investigations.reports.institution import save_institution
from investigations.reports.workflow import start_report
from investigations.search import search
from ringtrace.demo_reports import INSTITUTION
from scoring.events.near_links import reject_near_links
from scoring.models import Entity
from scoring.profiles.updates import SentProfile, update_profiles
from tests.desk import ENTITIES, audited, entity_of
from tests.frontend.test_report_secrecy import CHANGING, whole_life_of_a_report
from tests.investigations.reports.filer import case_of
from tests.scoring.several_sources import sign_in, store_all, store_sign_ins

ANN = {"name": "Ann <b>Voss</b>", "email": "ann+1@example.com", "kyc_level": "full", "tin": "123456789", "city": "Ely"}


def update(value, fields):
    return update_profiles(None, [SentProfile(value, fields)])[0].entity


def sharers(value):
    groups = entity_profile(None, entity_of(value)).identifiers
    return {each.party.name: each for group in groups for each in group.identifiers}


def test_the_page_and_the_alert_show_the_customer(desk, client, api):
    first = desk.pay("ann")
    desk.run()
    pk, alert = update("ann", ANN), desk.alert_of(first)
    save_display(desk.admin, "user", "https://office.example/u/{id}?mail={E-mail}", [])
    case = open_case(desk.ana, alert, "Odd orders")
    client.force_login(desk.bob)
    for text in ("An older note", "Card 4242 4242 4242 4242 <i>lost</i>"):
        client.post(f"/entities/{pk}/notes/", {"text": text})
    client.post(f"/entities/{pk}/tags/", {"name": "VIP"})
    page, short = client.get(f"/entities/{pk}/").text, client.get(f"/alerts/{alert.pk}/").text
    link = 'href="https://office.example/u/ann?mail=ann%2B1%40example.com"'
    for shown in (page, short):
        assert all(
            html.escape(each) in shown for each in (ANN["name"], "Card •••• 4242 <i>lost</i>", "KYC level", "VIP")
        )
        assert link in shown and ANN["tin"] not in shown
    assert all(each in page and each not in short for each in ("An older note", "Ely", "•••• 6789"))
    assert f'href="/cases/{case.pk}/">Odd orders' in page
    answer = api(desk.auditor).get(f"entities/{pk}").json()
    assert (answer["profile"]["name"], answer["profile"]["tags"][0]["name"]) == (ANN["name"], "VIP")
    assert [each["id"] for each in answer["cases"]] == [case.pk]
    save_display(desk.admin, "user", "", ["City", "missing"])
    assert [field.value for field in customer_records([pk])[pk].key_fields] == ["Ely"]


def test_a_rings_alert_leads_with_the_member_who_has_a_note(desk, client):
    first = desk.ring("farm")[0]
    desk.run()
    update("farm0", {"name": "Ann Voss"})
    notes.add_note(desk.ana, entity_of("farm2"), "Known mule")
    client.force_login(desk.ana)
    assert re.search(
        r"(?s)Known mule.*1 more customer.*Ann Voss", client.get(f"/alerts/{desk.alert_of(first).pk}/").text
    )


def test_a_customer_with_no_rows_has_a_page(desk, client):
    desk.pay("ann")
    desk.store()
    client.force_login(desk.ana)
    page = client.get(f"/entities/{update('new', {'name': 'Nia New'})}/").text
    assert "<h1>Nia New</h1>" in page and "no activity yet" in page


def test_identifiers_come_from_every_source_and_events_count_no_money(desk, client, tmp_path):
    store_all(tmp_path)
    update("u2", {"name": "Bo Lind"})
    found, profile = sharers("u1"), entity_profile(None, entity_of("u1"))
    assert {name: {(each.party.name, each.name) for each in found[name].sharers} for name in found} == {
        "c1": set(),
        "d1": {("u2", "Bo Lind"), ("u3", "")},
        "192.0.2.7": {("u2", "Bo Lind"), ("u3", "")},
    }
    assert (profile.transactions, profile.events, [use.amount for use in profile.uses]) == (3, 1, [260, 500])
    client.force_login(desk.ana)
    page = client.get(f"/entities/{entity_of('u1')}/").text
    assert "<dt>Paid</dt><dd>760 " in page and "password reset" in page
    assert re.findall(r'class="name" href="/transactions/\d+/">(\w+)', page) == ["1", "o2", "s3", "1"]


def test_sharers_are_bounded(db, tmp_path):
    store_all(tmp_path)
    crowd = [sign_in(f"x{n}", "2025-03-02T09:00:00", f"x{n}", "d1" if n < 10 else "d4") for n in range(220)]
    store_sign_ins(tmp_path, *crowd)
    shared, hub = sharers("u1")["d1"], sharers("u4")["d4"]
    assert (len(shared.sharers), shared.sharer_count, shared.is_complete) == (5, 12, True)
    assert (hub.hub, hub.sharers, hub.is_complete) == (True, [], False)


def test_two_people_work_on_notes_and_tags_at_once(desk, api):
    desk.ring("farm")
    desk.store()
    pk, ana, bob = entity_of("farm0"), api(desk.ana), api(desk.bob)
    notes.add_tag(desk.ana, entity_of("farm1"), "High Risk")
    same = [
        each.post(f"entities/{pk}/tags", {"name": name}).json()
        for each, name in [(ana, "high  risk"), (bob, "HIGH RISK")]
    ]
    assert same[0] == same[1] and same[0]["name"] == "High Risk"
    bob.post(f"entities/{pk}/tags", {"name": "Staff"})
    assert [each.delete(f"entities/{pk}/tags/{same[0]['id']}").status_code for each in (ana, bob)] == [204, 204]
    assert [tag.name for tag in customer_records([pk])[pk].tags] == ["Staff"]
    hers, his = notes.add_note(desk.ana, pk, "Hers"), notes.add_note(desk.bob, pk, "His")
    with pytest.raises(PermissionDenied):
        notes.remove_note(desk.bob, pk, hers.pk)
    assert bob.delete(f"entities/{entity_of('farm1')}/notes/{his.pk}").status_code == 404
    for actor in (desk.pia, desk.bob):
        notes.remove_note(actor, pk, his.pk)
    assert [each["text"] for each in ana.get(f"entities/{pk}/notes").json()["results"]] == ["Hers"]
    assert customer_records([pk])[pk].newest_note == hers
    assert len(audited("customer.note_removed")) == len(audited("customer.tag_removed")) == 1


def test_a_link_goes_only_to_the_host_that_the_admin_named(desk):
    desk.pay("ann")
    desk.store()
    for template, cause in [
        *((each, "must start with") for each in ("javascript:alert({id})", "//office.example/{id}", "{site}/a")),
        *((each, "host can hold") for each in ("https://{id}.example/", "https://a.example{id}", "http://a:b@c/{id}")),
        ("https://office.example/{id", "brace"),
        ("https://office.example/", "names no customer"),
    ]:
        with pytest.raises(InputError, match=cause):
            save_display(desk.admin, "user", template, [])
    template = "https://office.example/{id}/{tier}"
    assert back_office_url(template, "a/b?c#{tier}", {"tier": "é &"}).endswith("/a%2Fb%3Fc%23%7Btier%7D/%C3%A9%20%26")
    assert back_office_url(template, "a", {}) == back_office_url(template, "..", {"tier": "1"}) == ""


def test_a_report_is_prefilled_from_the_profile_but_not_from_other_fields(desk):
    case = case_of(desk)
    save_institution(desk.pia, INSTITUTION)
    pk = update("farm0", {"name": "Ann Voss", "DOB": "1980-03-04", "tin_type": "2", "kind": "organization"})
    (person,) = (each.person for each in Contents(start_report(desk.ana, case)).details.subjects if each.entity == pk)
    assert (person.first_name, person.last_name, person.birth_date, person.tin_type) == (
        "Ann",
        "Voss",
        "1980-03-04",
        "",
    )


def test_everyone_sees_the_same_customer_with_and_without_a_report(desk, api, client, settings):
    settings.LLM_MODEL = "never-called"
    case = case_of(desk)
    save_institution(desk.pia, INSTITUTION)
    pk = update("farm0", {"name": "Ann Voss"})
    notes.add_note(desk.bob, pk, "Called her.")
    programs = {user: api(user) for user in (desk.ana, desk.bob, desk.pia, desk.auditor)}
    queries = ("ann+voss", "zanzibar", "report", "31000012345678", f"case+{case.pk}")
    routes = [f"entities/{pk}", f"entities/{pk}/notes", f"rows?entity={pk}", *(f"search?q={each}" for each in queries)]

    def seen():
        found = []
        for user, program in programs.items():
            client.force_login(user)
            pages = [client.get(path).text for path in (f"/entities/{pk}/", "/search/?q=ann")]
            found += [re.sub(CHANGING, "", page.partition("<main")[2]) for page in pages]
            found += [program.get(route).json() for route in routes]
        return found

    before = seen()
    assert f"Case {case.pk}" in before[0]
    whole_life_of_a_report(desk, case)
    assert seen() == before


def test_near_links_are_marked_until_they_are_rejected_and_no_search_finds_their_keys(desk, client):
    desk.entities = ENTITIES + 'email = { type = "email" }\n'
    for user, email in [("a", "kim.test+2@gmail.com"), ("b", "kimtest@googlemail.com"), ("c", "kim.test+2@gmail.com")]:
        desk.pay(user, email=email)
    desk.store()

    def others():
        return [
            (each.party.name, each.alike and each.alike.name) for each in sharers("a")["kim.test+2@gmail.com"].sharers
        ]

    assert others() == [("c", None), ("b", "kimtest@googlemail.com")]
    client.force_login(desk.ana)
    assert re.search("Near link.*kimtest@googlemail.com.*one mailbox", client.get(f"/entities/{entity_of('a')}/").text)
    assert {hit.type for hit in search(None, "kimtest@g").hits} == {"email", "user"}
    assert {hit.name for hit in search(None, "k.i.m.test+9@gmail.com").hits if hit.type == "user"} == {"a", "b", "c"}
    reject_near_links(desk.ana, Entity.objects.get(value="kimtest@googlemail.com"), "Another person")
    assert others() == [("c", None)]


def test_an_alerts_members_are_shown_and_found_by_name(desk, client):
    first = desk.pay("ann")
    desk.run()
    update("ann", ANN)
    client.force_login(desk.ana)
    members = client.get(f"/alerts/{desk.alert_of(first).pk}/members/?member=voss").text
    assert html.escape(ANN["name"]) in members and members.count("data-member=") == 1
