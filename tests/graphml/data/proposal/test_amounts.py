"""Files whose lines, signs, codes or names could give the wrong money or times."""

from decimal import Decimal

import pytest

from graphml.data.mapping import parse_mapping
from graphml.data.proposal.propose import propose_mapping
from graphml.data.proposal.questions import set_keys
from graphml.data.proposal.toml_writer import keys_toml
from graphml.data.summary import summarise
from tests.graphml.data.proposal.shop import paid, payments, read_right, totals, truth, write

ROWS = payments()
PAID = paid(ROWS)


def plain(p, without="", **others):
    line = {"payment_id": p.id, "created_at": p.local("UTC"), "customer_id": p.customer, "amount": p.amount}
    line |= {"currency": "USD", "status": p.say("paid", declined="failed")}
    return {name: value for name, value in line.items() if name not in without.split()} | others


def refunds(sale, refund, sign=1):
    def lines(p):
        back = plain(p, type=refund, payment_id=p.id if sign < 0 else p.id[::-1], amount=sign * p.amount)
        return [plain(p, type=sale), *([back] if p.fate == "refunded" else [])]

    return lines


def card_messages(p):
    request = {"MTI": "0100", "RRN": f"{p.number * 7919:012}", "Time": p.local("UTC"), "Customer ID": p.customer}
    request |= {"Amount": f"{p.cents:012}", "Currency Code": "840", "Response Code": ""}
    return [request, request | {"MTI": "0110", "Response Code": p.say("00", declined=["05", "51"][p.number % 2])}]


def events(p):
    kinds = ["created", *(["failed"] if p.declined else ["authorized", "captured"])]
    return [
        {"id": f"evt_{p.id}{step}", "type": f"payment.{kind}", "created": p.local("UTC", later=step)}
        | {"data.id": p.id, "data.customer": p.customer, "data.amount": p.amount}
        for step, kind in enumerate(kinds)
    ]


def events_with_statuses(p):
    status = {"data.status": p.say("succeeded", declined="failed"), "created": p.local("UTC")}
    return [line | status for line in events(p)[1:]]


def changes(p):
    states = ["", "created", *(["failed"] if p.declined else ["authorized", "captured"][: 1 + p.number % 2])]
    return [
        plain(p, "status", old_status=states[step], new_status=new, created_at=p.local("UTC", later=step))
        for step, new in enumerate(states[1:])
    ]


def taxed(net, gross, tax=None):
    def line(p):
        before = round(p.amount / Decimal("1.2"), 2)
        return plain(p, "amount", **{net: before, **({tax: p.amount - before} if tax else {}), gross: p.amount})

    return line


def two_totals(p):
    shown = f"€{p.amount + 1}" if p.number % 2 else f"${p.amount}"
    return plain(p, "amount currency", **{"Total (Purchased)": shown, "Total (Base)": f"${p.amount}"})


def exchange(p):
    sides = {"Source fee currency": "EUR", "Source amount (after fees)": p.amount, "Source currency": "USD"}
    return plain(
        p, "amount currency", **{"Target amount (after fees)": p.amount * 2, "Target currency": "GBP"}, **sides
    )


def paypal_german(p):
    sale = {"Datum": p.local("UTC", "%d.%m.%Y"), "Uhrzeit": p.local("UTC", "%H:%M:%S"), "Zeitzone": "UTC"}
    sale |= {"Typ": "Website-Zahlung", "Status": p.say("Abgeschlossen", declined="Abgelehnt"), "Währung": "EUR"}
    sale |= {"Brutto": p.comma, "Absender E-Mail-Adresse": p.email, "Transaktionscode": p.id}
    purchase = sale | {"Brutto": "-9,99", "Absender E-Mail-Adresse": "shop@example.com", "Transaktionscode": p.id[::-1]}
    return [sale, *([purchase] if p.number % 9 == 0 else [])]


def adyen_net(p):
    line = {"Psp Reference": p.id, "Booking Date": p.local("UTC"), "TimeZone": "UTC", "Main Currency": "EUR"}
    line |= {"Main Amount": p.amount, "Record Type": p.say("Authorised", declined="Refused")}
    line |= {"Payable (SC)": "", "Commission (SC)": "", "Shopper Reference": p.customer}
    net = {"Main Amount": p.amount - 1, "Payable (SC)": p.amount - 1, "Commission (SC)": "1.00"}
    return [line, *([] if p.declined else [line | net | {"Record Type": "Settled"}])]


LAYOUTS = {
    "refund lines": refunds("payment", "refund"),
    "credits": refunds("sale", "credit"),
    "refunds under the sale's id": refunds("sale", "refund", sign=-1),
    "requests and responses": card_messages,
    "events with ids of their own": events,
    "events that also have a status": events_with_statuses,
    "old and new statuses": changes,
    "only a reason": lambda p: plain(p, "status", failure_reason=p.say(declined="insufficient_funds")),
    "excl. and incl.": taxed("Amount excl. VAT", "Amount incl. VAT"),
    "HT and TTC": taxed("Montant HT", "Montant TTC"),
    "amount, tax and total": taxed("Amount", "Total", "Tax"),
    "a total in several signs": two_totals,
    "source and target": exchange,
    "micros": lambda p: plain(p, "amount", amount_micros=p.cents * 10_000),
    "a zone in the heading": lambda p: plain(p, "created_at", **{"Created (PT)": p.local("America/Los_Angeles")}),
    "a clock as a number": lambda p: plain(
        p, "created_at", txn_date=p.local("UTC", "%Y%m%d"), txn_time=int(p.local("UTC", "%H%M%S"))
    ),
    "a capture's date": lambda p: plain(
        p, "created_at", capture_date=p.local("UTC", later=9), sale_date=p.local("UTC")
    ),
    "PayPal in German, with purchases": paypal_german,
    "Adyen, net of fees": adyen_net,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_file_gives_the_shops_totals(tmp_path, name):
    read_right(write(tmp_path / "file.csv", ROWS, LAYOUTS[name]), truth(ROWS, pending=0))


def read_later(first, later, expected):
    mapping = parse_mapping(keys_toml(propose_mapping(first).keys), "The mapping")
    assert totals(summarise(later, mapping), mapping, expected) == expected


def test_a_later_export_may_be_the_first_with_payouts_and_a_gateways_other_statuses(tmp_path):
    def later(p):
        status = p.say("settling", declined="authorization_expired")
        return [plain(p, type="payment", status=status), plain(p, type="payout", payment_id=p.id[::-1])]

    first = write(tmp_path / "first.csv", ROWS, lambda p: plain(p, type="payment", status="submitted_for_settlement"))
    read_later(first, write(tmp_path / "later.csv", ROWS, later), truth(ROWS, pending=0))


def test_later_webhooks_may_be_the_first_with_captures(tmp_path):
    def item(p, **others):
        keys = {"pspReference": p.id, "eventCode": "AUTHORISATION", "eventDate": p.at.isoformat(), "success": "true"}
        return {"NotificationRequestItem": keys | {"amount": {"value": p.cents, "currency": "EUR"}} | others}

    def captured(p):
        part = {"value": 100, "currency": "EUR"}
        return [item(p), item(p, eventCode="CAPTURE", pspReference=p.id[::-1], originalReference=p.id, amount=part)]

    first, later = write(tmp_path / "first.jsonl", PAID, item), write(tmp_path / "later.jsonl", PAID, captured)
    read_later(first, later, {"rows": len(PAID), "amount_total": len(PAID)})


def test_a_refund_between_accounts_is_a_transaction(tmp_path):
    def line(p):
        return plain(p, type=p.say("payment", refunded="refund"), receiver=f"acct{p.number % 17}")

    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS))


def test_a_disputes_own_line_labels_its_payment(tmp_path):
    def lines(p):
        sale = plain(p, "payment_id status", entry_id=p.id[::-1], charge_id=p.id, fee="0.30", net=p.amount)
        sale |= {"type": "charge", "dispute_reason": ""}
        dispute = {"type": "dispute", "dispute_reason": "fraudulent", "amount": -p.amount, "entry_id": p.id[1:]}
        return [sale, *([sale | dispute | {"created_at": p.local("UTC", later=99)}] if p.fate == "fraud" else [])]

    read_right(write(tmp_path / "file.csv", PAID, lines), truth(PAID, fraud=sum(p.fate == "fraud" for p in PAID)))


@pytest.mark.parametrize(("name", "good", "bad"), [("status", "A", "D"), ("Response Code", "1", "2")])
def test_a_result_in_codes_is_asked_about(tmp_path, name, good, bad):
    path = write(tmp_path / "file.csv", ROWS, lambda p: plain(p, "status", **{name: p.say(good, declined=bad)}))
    proposal = propose_mapping(path)
    for question, choice in zip(proposal.questions, (0, 2), strict=True):
        set_keys(proposal.keys, question.choices[choice].keys)
    mapping = parse_mapping(keys_toml(proposal.keys), "The mapping")
    assert totals(summarise(path, mapping), mapping, truth(ROWS)) == truth(ROWS)


@pytest.mark.parametrize(
    ("is_out", "columns"),
    [
        (lambda p: p.number % 3, lambda p, out: {"Balance": "9000.00"}),
        (lambda p: p.number % 9 == 0, lambda p, out: {"Details": "DEBIT" if out else "CREDIT"}),
        (lambda p: p.number % 3, lambda p, out: {"Payer": "Us" if out else p.email, "Payee": p.email if out else "Us"}),
        (lambda p: True, lambda p, out: {}),
    ],
)
def test_a_statements_signs_are_directions(tmp_path, is_out, columns):
    def line(p):
        return {"Date": p.local("UTC"), "Amount": -p.amount if is_out(p) else p.amount} | columns(p, is_out(p))

    read_right(write(tmp_path / "file.csv", PAID, line), truth(PAID, payers=None))


def test_a_statement_that_names_both_ends_has_their_payers(tmp_path):
    def line(p):
        ends = ("Our Shop", f"Buyer No {p.buyer}")[:: 1 if p.number % 2 else -1]
        money = {"IBAN": f"DE{p.buyer:020}", "Amount": -p.amount if p.number % 2 else p.amount}
        return {"Date": p.local("UTC"), "Payer": ends[0], "Payee": ends[1]} | money

    payers = len({p.buyer for p in PAID if p.number % 2 == 0}) + 1
    read_right(write(tmp_path / "file.csv", PAID, line), truth(PAID, payers=payers))


def test_some_negative_refunds_keep_their_signs(tmp_path):
    signed = {p: -p.amount if p.fate == "refunded" else p.amount for p in ROWS}
    path = write(tmp_path / "file.csv", ROWS, lambda p: plain(p, amount=signed[p]))
    read_right(path, truth(ROWS, amount_total=float(sum(signed.values()))))


@pytest.mark.parametrize(
    "line",
    [
        lambda p: plain(p, "currency", amount=f"¥{p.cents:,}"),
        lambda p: plain(p, currency="CLP", amount=f"{p.cents:,}".replace(",", ".")),
    ],
)
def test_a_currency_with_no_decimals_settles_the_mark(tmp_path, line):
    read_right(write(tmp_path / "file.csv", ROWS, line), truth(ROWS, amount_total=sum(p.cents for p in ROWS)))
