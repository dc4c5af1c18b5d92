"""Files that were cut down, flattened, translated or given a footer on their way from a provider."""

import pytest

from graphml.data.proposal.preview import preview
from graphml.data.proposal.propose import propose_mapping
from tests.graphml.data.proposal.shop import payments, read_right, totals, truth, write

ROWS = payments()
FRAUDS = sum(p.fate == "fraud" for p in ROWS)


def sale(p, without="", **others):
    line = {"id": p.id, "created": p.at.isoformat(), "customer": p.customer, "amount": p.amount}
    line |= {"status": p.say("succeeded", declined="failed")}
    return {name: value for name, value in line.items() if name not in without.split()} | others


def charge(p, without="", **others):
    return sale(p, without, **{"id": f"ch_{p.id}", "created": p.epoch, "amount": p.cents, "currency": "usd"} | others)


def likeliest(path, expected):
    """The keys that are asked for, after checking the totals by the likeliest answers."""
    mapping, summary = preview(proposal := propose_mapping(path), path)
    assert totals(summary, mapping, expected) == expected
    return [question.key for question in proposal.questions]


@pytest.mark.parametrize("joint", [".", "_", "__", "/"])
def test_a_providers_keys_are_found_however_they_were_flattened(tmp_path, joint):
    def line(p):
        dispute = {"reason": p.say(fraud="fraudulent", late="duplicate"), "created": p.say(fraud=p.epoch + 9999)}
        return charge(p, object="charge") | {f"dispute{joint}{key}": value for key, value in dispute.items()}

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, fraud=FRAUDS))


@pytest.mark.parametrize(
    "line",
    [
        lambda p: charge(p, "status", paid=str(not p.declined).lower()),
        lambda p: charge(p, amount=p.amount),
        lambda p: charge(p, amount=p.amount, object="charge"),
    ],
)
def test_a_providers_amounts_are_cents_unless_they_were_converted(tmp_path, line):
    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS))


@pytest.mark.parametrize(
    "money",
    [
        lambda p: {"amount": p.cents},
        lambda p: {"amount": p.cents, "currency": "EUR"},
        lambda p: {"debit": p.cents if p.number % 3 else "", "credit": "" if p.number % 3 else p.cents},
    ],
)
def test_a_processors_whole_numbers_are_asked_about_and_shown_as_cents(tmp_path, money):
    path = write(tmp_path / "file.csv", ROWS, lambda p: sale(p, "amount customer", **money(p)))
    assert likeliest(path, truth(ROWS, payers=None)) == ["amount.minor_units"]


def test_debits_and_credits_in_cents_need_no_currency(tmp_path):
    def line(p):
        sides = (p.cents, "")[:: 1 if p.number % 3 else -1]
        return sale(p, "amount", debit_cents=sides[0], credit_cents=sides[1])

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, payers=None))


@pytest.mark.parametrize(
    "amount",
    [lambda p, out: f"{p.amount:,} {'DR' if out else 'CR'}", lambda p, out: f"{p.comma} {'S' if out else 'H'}"],
)
def test_an_amount_may_end_in_its_direction(tmp_path, amount):
    def line(p):
        return sale(p, "customer", account="0012", counterparty=p.customer, amount=amount(p, p.number % 9))

    payers = len({p.buyer for p in ROWS if p.number % 9 == 0}) + 1
    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, payers=payers))


def test_of_unknown_statuses_the_second_commonest_is_likeliest_a_decline(tmp_path):
    path = write(tmp_path / "file.csv", ROWS, lambda p: sale(p, status=p.say("Maksettu", declined="Hylätty")))
    assert likeliest(path, truth(ROWS)) == ["completed.Maksettu", "completed.Hylätty"]


@pytest.mark.parametrize(
    ("amount", "fee", "status", "good", "bad"),
    [("Tutar", "Komisyon", "Durum", "Ödendi", "Reddedildi"), ("金額", "手数料", "ステータス", "完了", "失敗")],
)
def test_money_and_results_are_found_in_further_languages(tmp_path, amount, fee, status, good, bad):
    def line(p):
        return sale(p, "amount status") | {fee: "0.49", amount: p.amount, status: p.say(good, declined=bad)}

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS))


@pytest.mark.parametrize(
    ("pattern", "march", "april"),
    [
        ("%d. {} %Y um %H:%M:%S Uhr", "März", "April"),
        ("%d {} %Y à %H:%M:%S", "mars", "avr."),
        ("%d de {} de %Y, %H:%M:%S", "marzo", "abril"),
        ("%d-{}-%Y %H:%M:%S", "mrt", "apr"),
        ("%Y年{}月%d日 %H:%M:%S", "3", "4"),
    ],
)
def test_dates_may_be_written_in_other_languages(tmp_path, pattern, march, april):
    def line(p):
        return sale(p, created=p.local("UTC", pattern).format(march if p.at.month == 3 else april))

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS))


@pytest.mark.parametrize("is_paid", [True, False])
def test_a_processing_order_went_through_if_it_says_when_it_was_paid(tmp_path, is_paid):
    def line(p):
        paid_at = p.say(p.local("UTC"), declined="", late=p.local("UTC") * is_paid)
        return sale(p, status=p.say("completed", declined="failed", late="processing"), date_paid=paid_at)

    pending = 0 if is_paid else sum(p.fate == "late" for p in ROWS)
    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, pending=pending))


def test_a_flag_may_say_that_a_dispute_is_an_inquiry(tmp_path):
    def line(p):
        dispute = {"Dispute Reason": p.say(fraud="fraudulent", inquiry="fraudulent"), "Dispute Date": p.disputed_at}
        dispute |= {
            "Dispute Status": p.say(fraud="open", inquiry="open"),
            "Is Inquiry": p.say(fraud="No", inquiry="Yes"),
        }
        return sale(p) | {name: value or "" for name, value in dispute.items()}

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, fraud=FRAUDS))


@pytest.mark.parametrize("footer", ["Total,,,{},", ",Grand Total:,,{},", "Summe,,,{},"])
def test_a_line_of_totals_is_skipped(tmp_path, footer):
    path = write(tmp_path / "file.csv", ROWS, sale)
    path.write_text(path.read_text() + footer.format(sum(p.amount for p in ROWS)) + "\n")
    read_right(path, truth(ROWS, lines_skipped=1))
