import random

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.reports import actions
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents
from investigations.reports.diff import other_changes, text_diff
from investigations.reports.narrative_text import Narrative
from tests.investigations.reports.filer import case_of, decided_case, drafted, edit_form, subject_of, submitted, write


@pytest.fixture
def report(desk):
    return drafted(desk, case_of(desk))


def test_autosaves_share_a_version_until_much_is_deleted_or_another_writes(desk, report):
    start, composed = report.version, report.narrative
    for ending in (" It", " It is", " It is odd."):
        report = write(desk, report, composed + ending, autosave=True)
    assert report.version == start + 1
    report = write(desk, report, "", autosave=True)
    report = write(desk, report, "Short.", desk.pia, autosave=True)
    assert report.version == start + 3
    report = actions.restore_version(desk.ana, report, start + 1, report.revision)
    assert report.narrative == f"{composed} It is odd." and report.citations == report.versions.get(number=1).citations


def test_a_stale_edit_overwrites_nothing_but_edits_of_other_parts_do_not_clash(desk, report):
    write(desk, report, "Theirs.", desk.pia)
    with pytest.raises(StaleError, match="narrative was changed"):
        write(desk, report, "Mine.")
    now = edit_form(desk, report, {"note": "FIN-2020-A003"})
    assert now.narrative == "Theirs."
    with pytest.raises(StaleError, match="form was changed"):
        edit_form(desk, report, {"note": "Late"})


def test_a_draft_that_was_overtaken_is_kept_but_replaces_nothing(desk, report):
    sheet, since = Contents(report).sheet, report.narrative_revision
    write(desk, report, "Typed meanwhile.")
    assert not actions.store_draft(report, desk.ana, Narrative(text="Late."), sheet, "model", since)
    report.refresh_from_db()
    assert report.narrative == "Typed meanwhile."
    restored = actions.restore_version(desk.ana, report, report.version, report.revision)
    assert (restored.narrative, restored.origin) == ("Late.", "model")


def test_only_the_owner_or_an_approver_edits_and_only_before_review(desk, report):
    for outsider in (desk.bob, desk.admin, desk.auditor):
        with pytest.raises(PermissionDenied):
            write(desk, report, "Mine.", outsider)
    with pytest.raises(StaleError, match="In review"):
        actions.add_fact(desk.ana, submitted(desk, report), "A call.", "Log")


@pytest.mark.slow
def test_gathering_again_keeps_the_analysts_work(desk, report):
    victim = subject_of(report, "farm1").entity
    report = edit_form(desk, report, subjects={subject_of(report, "farm0").key: {"last_name": "Voss"}})
    report = actions.set_standing(desk.ana, report, victim, "victim")
    report = actions.add_subject(desk.ana, report, {"last_name": "Outsider"})
    report = actions.add_fact(desk.ana, report, "The holder called.", "Call log")
    assert not CaseChanges(report).is_outdated
    later = desk.ring("later", day=40)[0]
    desk.run()
    decided_case(desk, later, into=report.case)
    assert CaseChanges(report).is_outdated
    report = actions.gather_again(desk.ana, report)
    contents = Contents(report)
    assert (
        not CaseChanges(report).is_outdated and len(contents.sheet.transactions) == 6 and len(contents.sheet.facts) == 1
    )
    assert {"Voss", "Outsider", "user later0"} <= set(map(str, contents.details.subjects))
    assert [each.party.id for each in contents.sheet.victims] == [victim]
    assert not report.subjects.filter(entity=victim)


def test_bad_values_are_saved_each_with_its_problem(desk, report):
    bad = {
        "last_name": ("Unknown", "doesn't accept"),
        "first_name": ("Щ" * 10, "FinCEN takes 35"),
        "birth_date": ("1980-02-31", "YYYY-MM-DD"),
        "country": ("Atlantis", "two-letter"),
        "tin": ("12-345", "9 digits"),
        "phone": ("call me", "7 to 16"),
    }
    key = subject_of(report, "farm0").key
    report = edit_form(desk, report, subjects={key: {field: value for field, (value, _) in bad.items()}})
    for field, (value, problem) in bad.items():
        assert getattr(subject_of(report, "farm0").person, field) == value
        assert problem in Contents(report).problems[f"subjects.{key}.{field}"]


def test_what_cannot_be_stored_is_refused_by_name_and_cards_are_masked(desk, report):
    key = subject_of(report, "farm0").key
    for values, cause in [({"nickname": "x"}, "nickname"), ({"city": "a\0"}, "city"), ({"zip": 5}, "zip")]:
        with pytest.raises(InputError, match=cause):
            edit_form(desk, report, subjects={key: values})
    report = edit_form(desk, report, subjects={key: {"account": "4242 4242 4242 4242"}})
    assert subject_of(report, "farm0").person.account == "XXXX 4242"


def test_a_diff_shows_the_words_and_the_fields_that_changed(desk, report):
    pieces = text_diff("It paid USD 10.00 then. It ended.", "It paid USD 12.00 then. It ended.")
    assert [(each.kind, each.text) for each in pieces if each.kind != "same"] == [
        ("removed", "10.00 "),
        ("added", "12.00 "),
    ]
    appended = [(each.kind, each.text) for each in text_diff("It ended.", "It ended.\n\nMore.") if each.kind != "same"]
    assert appended == [("added", "\n\nMore.")]
    old = report.versions.get(number=report.version)
    new = edit_form(desk, report, {"note": "FIN-1"}).versions.get(number=report.version + 1)
    assert [(each.kind, each.text) for each in other_changes(old, new)] == [("added", "Note to FinCEN: FIN-1")]


def test_a_diff_holds_both_texts():
    rng = random.Random(0)
    for _ in range(200):
        old, new = ("".join(rng.choices(["a", "b.", " ", "\n", "c! "], k=rng.randint(0, 40))) for _ in range(2))
        pieces = text_diff(old, new)
        assert "".join(each.text for each in pieces if each.kind != "added") == old
        assert "".join(each.text for each in pieces if each.kind != "removed") == new
