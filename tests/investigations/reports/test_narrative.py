from investigations.cases import add_note, open_case
from investigations.reports.actions import LONGEST_NARRATIVE, draft_report
from investigations.reports.evidence import Evidence
from tests.desk import seq_of


def drafted(desk, id):
    return draft_report(desk.ana, open_case(desk.ana, desk.alert_of(id)))


def test_it_says_who_what_when_where_why_and_how_with_exact_totals(desk):
    desk.timezone = "Pacific/Honolulu"  # 09:00 UTC is the evening before
    desk.pay("ann", device="farm", shop="corner", amount="0.1", fraud_known=0)
    id = desk.pay("ben", device="farm", shop="corner", amount="12345678901234.2", day=1)
    desk.pay("cat", device="farm", shop="kiosk", amount="7.125", currency="EUR", day=2)
    desk.pay("cat", device="farm", shop="kiosk", amount="50", result="declined", day=2)
    desk.run()
    desk.decide(id, "fraud", "One device.")
    text = drafted(desk, id).narrative
    for fact in [
        "4 transactions made from 3 users to 2 shops between 28 February and 2 March 2019",
        "3 were completed, for a total of EUR 7.125 and USD 12,345,678,901,234.30",
        "1 was attempted but not completed, for a total of USD 50.00",
        "kiosk, with EUR 7.125 completed and USD 50.00 attempted in 2 transactions",
        "device farm was used by 3 users: ben, cat and ann",
        "On 28 February 2019 at 23:00, user ann paid USD 0.10 to shop corner (transaction t1)",
        "user cat attempted to pay USD 50.00",
        "Fraud was already known for 1 transaction",
        'found the activity to be fraud, noting: "One device"',
    ]:
        assert fact in text
    assert "suspect" not in text


def test_what_was_left_out_of_the_verdict_is_not_reported(desk):
    victims, *others = desk.ring("farm", size=4)
    desk.run()
    desk.decide(victims, "fraud", left_out=[seq_of(victims)])
    case = open_case(desk.ana, desk.alert_of(victims))
    add_note(desk.ana, case, "The first is a victim.")
    report = draft_report(desk.ana, case)
    evidence = Evidence.model_validate_json(report.evidence)
    assert [entry.id for entry in evidence.transactions] == others
    assert [note.text for note in evidence.notes] == ["The first is a victim."]
    assert "farm0" not in report.narrative


def test_money_passed_on_is_described(desk):
    desk.entities = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'
    desk.pay("a", shop="mule", amount="60")
    desk.pay("b", shop="mule", amount="40")
    id = desk.pay("mule", shop="boss", amount="95", day=1)
    desk.run()
    expected = "Account mule received USD 100.00 on 1 March 2019, and paid out USD 95.00 on 2 March 2019."
    assert expected in drafted(desk, id).narrative


def test_a_transaction_without_parties_still_reads(desk):
    desk.pay("honest", 0.01)
    id = desk.pay("", shop="", device="")
    desk.run()
    text = drafted(desk, id).narrative
    assert "The records name no payer." in text
    assert "a payment of USD 100.00 was made" in text


def test_a_large_case_with_long_names_is_summed_up_within_the_limit(desk):
    ids = [desk.pay(f"{n % 30}{'u' * 150}", device=f"{n % 7}{'d' * 150}", shop=f"{n}{'s' * 150}") for n in range(120)]
    desk.run()
    text = drafted(desk, ids[0]).narrative
    assert len(text) <= LONGEST_NARRATIVE
    assert "120 transactions for USD 12,000.00" in text
    assert "and 22 others, with USD 8,800.00 in 88 transactions" in text
