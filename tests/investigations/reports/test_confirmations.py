import json
import zipfile
from io import BytesIO

import pytest
from django.core.exceptions import PermissionDenied

from graphml.errors import InputError
from investigations.errors import StaleError
from investigations.reports import workflow
from investigations.reports.confirmations import confirm_sentences, overrule_sentence, unconfirm_sentences
from investigations.reports.contents import Contents
from investigations.reports.exports.bundle import evidence_bundle
from investigations.reports.institution import save_institution
from ringtrace.demo_reports import INSTITUTION
from tests.investigations.reports.filer import case_of, drafted, submitted, ticked, write

OPINION, WRONG = "Nothing explains it.", "User farm0 paid USD 7,431.55."
TEXT = f"User farm0 paid USD 100.00. {OPINION} {WRONG} {OPINION}"


@pytest.fixture
def report(desk):
    return submitted(desk, write(desk, drafted(desk, case_of(desk)), TEXT))


def waiting(report):
    return [each.number for each in Contents(report).unconfirmed]


def settle(desk, report):
    confirm_sentences(desk.pia, report, report.revision, [1, 3])
    return overrule_sentence(desk.pia, report, report.revision, 2, "It is on the other bank's statement")


def test_approval_needs_every_doubtful_sentence_ticked_or_overruled(desk, report):
    assert Contents(report).blockers == ["1 contradicted sentence", "2 unticked sentences"]
    overrule_sentence(desk.pia, report, report.revision, 2, "A slip")
    confirm_sentences(desk.pia, report, report.revision, [1])
    with pytest.raises(InputError, match=f"1 unticked sentence.*{OPINION}"):
        workflow.approve_report(desk.pia, report, report.revision)
    report = workflow.approve_report(desk.pat, settle(desk, report), report.revision)
    said = f"pia overruled the checker on “{WRONG}” Reason: It is on the other bank's statement"
    assert report.steps.latest("pk").text == said
    history = json.loads(zipfile.ZipFile(BytesIO(evidence_bundle(Contents(report)))).read("history.json"))
    assert [(each["by"], each["text"]) for each in history["confirmations"]] == [
        ("pia", text) for text in (OPINION, OPINION, WRONG)
    ]
    with pytest.raises(StaleError):
        unconfirm_sentences(desk.pia, report, report.revision, [1])


def test_a_tick_can_be_taken_back_and_an_edit_clears_all(desk, report):
    unconfirm_sentences(desk.pat, settle(desk, report), report.revision, [2, 3])
    assert waiting(report) == [2, 3]
    again = submitted(desk, workflow.withdraw_report(desk.ana, report))
    assert waiting(again) == [2, 3]
    edited = submitted(desk, write(desk, workflow.withdraw_report(desk.ana, again), f"{TEXT} {OPINION}", autosave=True))
    assert waiting(edited) == [2, 1, 3, 4]
    with pytest.raises(StaleError):
        confirm_sentences(desk.pia, edited, report.revision, [1])


@pytest.mark.parametrize(
    ("sentences", "cause"), [([1, 2], "contradicts"), ([1, 0], "needs no tick"), ([1, 4], "no sentence 4")]
)
def test_a_refused_list_ticks_nothing(desk, report, sentences, cause):
    with pytest.raises(InputError, match=cause):
        confirm_sentences(desk.pia, report, report.revision, sentences)
    assert waiting(report) == [2, 1, 3]


def test_an_overruling_needs_a_reason_and_a_contradiction(desk, report):
    for sentence, reason, cause in [(2, " ", "reason"), (1, "Fine", "Tick it instead")]:
        with pytest.raises(InputError, match=cause):
            overrule_sentence(desk.pia, report, report.revision, sentence, reason)


def test_no_author_ticks(desk, report):
    report = submitted(desk, write(desk, workflow.withdraw_report(desk.ana, report), OPINION, desk.pia))
    for author in (desk.ana, desk.pia):
        with pytest.raises(PermissionDenied):
            confirm_sentences(author, report, report.revision, [0])


def test_a_change_of_the_institution_under_review_is_seen_and_clears_the_ticks_that_quote_it(desk):
    text = f"{OPINION} {INSTITUTION['name']} thinks it odd."
    report = ticked(desk, submitted(desk, write(desk, drafted(desk, case_of(desk)), text)))
    save_institution(desk.admin, {"name": "Renamed Bank"})
    with pytest.raises(StaleError):
        workflow.approve_report(desk.pia, report, report.revision)
    report.refresh_from_db()
    assert waiting(report) == [1]
