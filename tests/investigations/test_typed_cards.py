import pytest

from accounts.models import AuditEntry
from investigations.cases.actions import add_note
from investigations.models import Alert, Note, Report, ReportStep
from investigations.reports.workflow import return_report
from scoring.typed_text import without_cards
from tests.investigations.reports.filer import case_of, drafted, submitted, write


@pytest.mark.parametrize("card", ["4242424242424242", "4242 4242 4242 4242", "4242-4242-4242-4242"])
def test_a_typed_card_number_is_stored_as_its_last_four_digits(desk, card):
    id, typed = desk.pay("u"), f"They used {card} 12/27."
    case = case_of(desk)
    desk.decide(id, "fraud", typed)
    add_note(desk.ana, case, typed)
    report = submitted(desk, write(desk, drafted(desk, case), typed))
    return_report(desk.pia, report, typed, report.revision)
    for model in (Alert, AuditEntry, Note, Report, ReportStep):
        stored = str(list(model.objects.values()))
        assert " 4242 12/27." in stored and card not in stored


def test_numbers_that_are_no_cards_stay_as_typed(desk):
    for name in ("5555555555554444", "5555555555554445"):
        desk.pay("u", None, id=name)
    desk.store()
    for text in [
        "transaction 5555555555554444",
        "order 4242424242424241",
        "amounts of 4,242.42, 4,242.42 and 4,242.42, 42.42, 42.42",
        "accounts DE89 4242 4242 4242 4242 00 and GB29NWBK36227206271667",
    ]:
        assert without_cards(text) == text
