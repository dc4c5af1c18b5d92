"""From a rule's hit, through a verdict of suspicious, to a report that follows the typology."""

import pytest

from investigations.alert_generation.triggers import raise_alerts
from investigations.alerts.decisions import current_decision, undo_decision
from investigations.alerts.manual_alerts import open_alert_on, open_case_on
from investigations.cases.actions import open_case
from investigations.errors import StaleError
from investigations.models import Trigger
from investigations.queues.overview import overview
from investigations.reports.case_evidence import determination_day
from investigations.reports.composer import compose
from investigations.reports.conflicts import CaseChanges
from investigations.reports.contents import Contents
from investigations.reports.fact_check import check
from investigations.reports.form.prefill import other_type, suggested_types
from investigations.reports.workflow import start_report
from scoring.models import FeedEvent, Transaction
from tests.desk import labels, seq_of
from tests.investigations.reports.sheets import SHEET

RULE = "The rule “Under 10,000”, version 2, flagged it."


def test_six_transfers_below_a_threshold_lead_to_a_report_and_to_no_label(desk):
    desk.entities = 'user = { type = "user", role = "payer" }\ncard = { type = "card", columns = ["device"] }'
    ids = [desk.pay("ann", None, amount=str(9500 + number), device="tok") for number in range(6)]
    desk.store()
    trigger = Trigger(key="rule 1 version 2", source="rule", type="Under 10,000", reason=RULE, typology="structuring")
    raise_alerts(trigger, map(seq_of, ids))
    alert = desk.decide(ids[0], "suspicious", "Kept below a threshold")
    desk.run()
    total = overview(7).results.total
    assert (labels(), total.suspicious, total.precision, total.caught) == ({}, 1, 1, 0)
    assert FeedEvent.objects.get().data["verdict"] == "suspicious"

    case = open_case(desk.ana, alert)
    assert determination_day(case)
    report = start_report(desk.ana, case)
    contents = Contents(report)
    narrative = compose(contents.sheet)
    assert contents.details.activity.types == ["1/114"]
    for words in ("suspected structuring", "USD 57,015.00", "subject is user ann", "to be suspicious", RULE):
        assert words in narrative.text
    assert "fraud" not in narrative.text
    assert not check(narrative, contents.sheet).contradicted
    assert check(narrative.edited("The review found the activity to be fraud."), contents.sheet).contradicted

    undo_decision(desk.ana, current_decision(alert))
    assert "undone" in CaseChanges(report).conflicts(desk.pia)[0]


@pytest.mark.parametrize(
    ("typology", "words", "code"),
    [
        ("pass_through", "pass-through activity", "8/821"),
        ("dormant_account", "dormant account", "8/812"),
        ("listed_country", "high-risk jurisdiction", "9/928"),
        ("card_testing", "card testing", "3/305"),
        ("refund_abuse", "refund abuse", "Refund abuse"),
    ],
)
def test_the_narrative_and_the_codes_follow_the_typology(typology, words, code):
    review = SHEET.reviews[0].model_copy(update={"verdict": "suspicious", "typology": typology, "reason": "Odd"})
    sheet = SHEET.model_copy(update={"reviews": [review]})
    narrative = compose(sheet)
    assert words in narrative.text.partition(".")[0]
    assert code in [*suggested_types(sheet), other_type(sheet)]
    assert not check(narrative, sheet).contradicted


def test_opening_a_case_by_hand_leaves_what_was_found_suspicious_under_its_verdict(desk):
    id = desk.pay("ann")
    desk.run()
    decided, row = desk.decide(id, "suspicious"), Transaction.objects.get()
    for subject in ({"transaction": row}, {"entity": decided.entity}):
        assert open_case_on(desk.ana, **subject, reason="Police request")[0] == decided
        with pytest.raises(StaleError, match=f"already decided as suspicious, in alert {decided.pk}"):
            open_alert_on(desk.ana, **subject, reason="Police request")


def test_a_narrative_of_card_tests_counts_the_cards_though_each_has_a_payer_of_its_own(desk):
    desk.entities += 'card = { type = "card" }'
    ids = [desk.pay(f"u{number}", device="bot", card=f"tok{number}", amount="1") for number in range(14)]
    desk.run()
    alert = desk.decide(ids[0], "fraud", typology="card_testing")
    sheet = Contents(start_report(desk.ana, open_case(desk.ana, alert))).sheet
    narrative = compose(sheet)
    assert "The transactions involved 14 cards." in narrative.text
    assert not check(narrative, sheet).contradicted
