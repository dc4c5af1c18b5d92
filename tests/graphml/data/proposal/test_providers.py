"""The shipped mappings. Only the names of columns and the spellings of values are the providers'."""

from dataclasses import replace

import pytest

from graphml.data.proposal.providers import layouts
from graphml.data.summary import summarise
from tests.graphml.data.proposal.shop import paid, payments, read_right, totals, truth, write

ROWS = payments()


def stripe(p):
    return {
        "id": f"ch_{p.id}",
        "Created date (UTC)": p.local("UTC"),
        "Amount": p.amount,
        "Amount Refunded": p.say("0.00", refunded=p.amount),
        "Currency": "eur",
        "Captured": str(not p.declined).lower(),
        "Converted Amount": p.say(p.amount, declined=""),
        "Converted Currency": p.say("eur", declined=""),
        "Decline Reason": p.say(declined="do_not_honor"),
        "Fee": p.say(p.cents // 30 / 100, declined=0),
        "Status": p.say("Paid", declined="Failed", refunded="Refunded"),
        "Card ID": f"pm_{p.id}",
        "Card Brand": ["Visa", "MasterCard"][p.buyer % 2],
        "Card Fingerprint": p.card,
        "Customer ID": p.customer,
        "Customer Email": p.email,
        "Dispute Date (UTC)": f"{p.disputed_at:%Y-%m-%d %H:%M}" if p.disputed_at else "",
        "Dispute Reason": p.say(fraud="fraudulent", inquiry="fraudulent", late="product_not_received"),
        "Dispute Status": p.say(fraud="lost", inquiry="warning_closed", late="won"),
        "plan (metadata)": "ab"[p.buyer % 2],
    }


def stripe_charge(p):
    reason = p.say(fraud="fraudulent", inquiry="fraudulent", late="product_not_received")
    dispute = {"reason": reason, "created": p.epoch + 900_000, "status": p.say("lost", inquiry="warning_closed")}
    return {
        "id": f"ch_{p.id}",
        "object": "charge",
        "amount": p.cents,
        "amount_refunded": p.say(0, refunded=p.cents),
        "billing_details": {"email": p.email, "address": {"line1": None, "postal_code": None}},
        "captured": not p.declined and p.number > 0,
        "created": p.epoch,
        "currency": "usd",
        "customer": p.customer if p.buyer % 4 else None,
        "dispute": dispute if reason else None,
        "outcome": {"type": p.say("authorized", declined="issuer_declined")},
        "payment_method_details": {"type": "card", "card": {"fingerprint": p.card, "networks": ["visa"]}},
        "refunded": p.fate == "refunded",
        "refunds": {"data": [{"id": "re_1"}] if p.fate == "refunded" else []},
        "status": p.say("succeeded", declined="failed"),
    }


def stripe_fields(p):
    money = {"amount": p.cents, "currency": "usd", "status": p.say("succeeded", declined="failed")}
    return {"id": f"ch_{p.id}", "created": p.epoch, "customer": p.customer} | money


def stripe_intent(p):
    return {
        "id": f"pi_{p.id}",
        "object": "payment_intent",
        "amount": p.cents,
        "created": p.epoch,
        "currency": "usd",
        "customer": {"id": p.customer},
        "payment_method_types": ["card"],
        "status": p.say("succeeded", declined="requires_payment_method"),
    }


def paypal(p):
    line = {
        "Date": p.local("Europe/London", "%d/%m/%Y"),
        "Time": p.local("Europe/London", "%H:%M:%S"),
        "TimeZone": p.local("Europe/London", "%Z"),
        "Name": f"Ann {p.buyer}",
        "Type": "Website Payment",
        "Status": p.say("Completed", declined="Denied"),
        "Currency": "GBP",
        "Gross": f"{p.amount:,}",
        "Fee": "-0.30",
        "Net": p.amount - 1,
        "From Email Address": p.email,
        "To Email Address": "shop@example.org",
        "Transaction ID": p.id,
        "Balance Impact": p.say("Credit", declined="Memo"),
    }
    own = line | {"Transaction ID": f"R{p.id}", "From Email Address": "shop@example.org", "Gross": "-5.00"}
    conversion = own | {"Type": "General Currency Conversion", "Currency": "USD", "Status": "Placed"}
    return [line, *p.say([], refunded=[own | {"Type": "Payment Refund"}], late=[conversion])]


def paypal_transaction(p):
    info = {
        "transaction_id": p.id,
        "transaction_event_code": "T0006",
        "transaction_initiation_date": p.local("UTC", "%Y-%m-%dT%H:%M:%S+0000"),
        "transaction_amount": {"currency_code": "USD", "value": str(p.amount)},
        "transaction_status": p.say("S", declined="D"),
    }
    line = {"transaction_info": info, "payer_info": {"account_id": p.customer, "email_address": p.email}}
    withdrawal = {"transaction_info": info | {"transaction_id": f"W{p.id}", "transaction_event_code": "T0400"}}
    return [line, *p.say([], late=[withdrawal])]


def steps(p):
    """Each step's name, hours after the first, and amount."""
    life = [("Received", 0, p.amount), ("Refused" if p.declined else "Authorised", 0, p.amount)]
    life += [] if p.declined else [("SentForSettle", 5, p.amount), ("Settled", 50, p.amount)]
    return life + p.say([], refunded=[("Refunded", 90, "1.00")], fraud=[("Chargeback", 200, p.amount)])


def adyen(p):
    return [
        {
            "Company Account": "Co",
            "Merchant Account": "Shop",
            "Psp Reference": p.id,
            "Merchant Reference": f"order-{p.number}",
            "Booking Date": p.local("Europe/Amsterdam", later=hours),
            "TimeZone": p.local("Europe/Amsterdam", "%Z", later=hours),
            "Main Currency": "EUR",
            "Main Amount": amount,
            "Record Type": step,
            "Captured (PC)": amount if step == "SentForSettle" else "",
            "Shopper Reference": p.customer,
        }
        for step, hours, amount in steps(p)
    ]


def adyen_settlement(p):
    line = {
        "Psp Reference": p.id,
        "Creation Date": p.local("Europe/Amsterdam"),
        "TimeZone": p.local("Europe/Amsterdam", "%Z"),
        "Type": "Settled",
        "Gross Currency": "EUR",
        "Gross Debit (GC)": "",
        "Gross Credit (GC)": p.amount,
        "Net Credit (NC)": p.amount - 1,
        "Shopper Reference": p.customer,
    }
    return [line, *p.say([], refunded=[line | {"Type": "Refunded", "Gross Debit (GC)": 1, "Gross Credit (GC)": ""}])]


def adyen_webhook(p):
    item = {
        "additionalData": {"shopperReference": p.customer},
        "amount": {"currency": "EUR", "value": p.cents},
        "eventCode": "AUTHORISATION",
        "eventDate": p.local("Europe/Amsterdam", "%Y-%m-%dT%H:%M:%S%z"),
        "operations": ["CANCEL", "CAPTURE"],
        "pspReference": p.id,
        "success": str(not p.declined).lower(),
    }
    refund = item | {"eventCode": "REFUND", "pspReference": f"R{p.id}", "originalReference": p.id}
    refund["amount"] = {"currency": "EUR", "value": 100}
    return [{"NotificationRequestItem": each} for each in (item, *p.say([], refunded=[refund]))]


def shopify(p):
    order = {
        "Financial Status": p.say("paid", declined="voided", refunded="partially_refunded"),
        "Paid at": p.say(p.local("America/Toronto"), declined=""),
        "Currency": "CAD",
        "Total": p.amount,
        "Refunded Amount": p.say(0, refunded=1),
        "Id": 5_550_000_000 + p.number,
    }
    return [
        {"Name": f"#{1000 + p.number}", "Email": p.email}
        | (dict.fromkeys(order, "") if place else order)
        | {"Created at": p.local("America/Toronto", "%Y-%m-%d %H:%M:%S %z"), "Lineitem price": cents / 100}
        for place, cents in enumerate(p.parts())
    ]


def shopify_order(p):
    return {
        "id": 5_550_000_000 + p.number,
        "created_at": p.local("America/Toronto", "%Y-%m-%dT%H:%M:%S%z"),
        "currency": "CAD",
        "customer": {"id": 700 + p.buyer} if p.buyer % 5 else None,
        "email": p.email,
        "financial_status": p.say("paid", declined="voided", refunded="refunded"),
        "line_items": [{"price": cents / 100} for cents in p.parts()],
        "total_price": str(p.amount),
    }


def square(p):
    line = {
        "Date": p.local("America/New_York", "%Y-%m-%d"),
        "Time": p.local("America/New_York", "%H:%M:%S"),
        "Time Zone": "Eastern Time (US & Canada)",
        "Gross Sales": f"${p.amount - 2:,}",
        "Total Collected": f"${p.amount:,}",
        "Card": f"${p.amount:,}",
        "Fees": "-$0.30",
        "Transaction ID": p.id,
        "PAN Suffix": 1000 + p.buyer,
        "Device Name": "Till",
        "Event Type": "Payment",
        "Customer ID": p.customer,
    }
    return [line, *p.say([], refunded=[line | {"Event Type": "Refund", "Total Collected": "-$1.00"}])]


def square_payment(p):
    return {
        "id": p.id,
        "created_at": p.local("UTC", "%Y-%m-%dT%H:%M:%S.000Z"),
        "amount_money": {"amount": p.cents - 100, "currency": "USD"},
        "total_money": {"amount": p.cents, "currency": "USD"},
        "status": p.say("COMPLETED", declined="FAILED"),
        "card_details": {"status": p.say("CAPTURED", declined="FAILED"), "card": {"fingerprint": p.card}},
        "processing_fee": [{"type": "INITIAL"}],
    }


EXPORTS = [
    (stripe, "csv", "Stripe", truth(ROWS, fraud=10, currency="EUR")),
    (stripe_charge, "jsonl", "Stripe", truth(ROWS, fraud=10)),
    (stripe_fields, "csv", "Stripe", truth(ROWS)),
    (stripe_intent, "jsonl", "Stripe", truth(ROWS)),
    (paypal, "csv", "PayPal", truth(ROWS, currency="GBP")),
    (paypal_transaction, "jsonl", "PayPal", truth(ROWS)),
    (adyen, "csv", "Adyen", truth(ROWS)),
    (adyen_settlement, "csv", "Adyen", truth(paid(ROWS))),
    (adyen_webhook, "jsonl", "Adyen", truth(ROWS)),
    (shopify, "csv", "Shopify", truth(ROWS)),
    (shopify_order, "jsonl", "Shopify", truth(ROWS)),
    (square, "csv", "Square", truth(paid(ROWS))),
    (square_payment, "jsonl", "Square", truth(ROWS)),
]
NAMES = [each[0].__name__ for each in EXPORTS]


def rows_of(expected):
    return ROWS if expected["attempts"] else paid(ROWS)


@pytest.mark.parametrize(("layout", "suffix", "provider", "expected"), EXPORTS, ids=NAMES)
def test_a_providers_file_reads_right_and_no_feature_tells_what_became_of_a_payment(
    tmp_path, layout, suffix, provider, expected
):
    proposal, mapping = read_right(write(tmp_path / f"export.{suffix}", rows_of(expected), layout), expected)
    assert proposal.provider == provider
    harmless = {"Card Brand", "plan (metadata)", "Type", "payment_method_details.type"}
    assert set(mapping.features) <= harmless


def test_each_shipped_layout_is_tried():
    assert len(layouts()) == len(EXPORTS)


@pytest.mark.parametrize(("layout", "suffix", "provider", "expected"), EXPORTS, ids=NAMES)
def test_a_later_export_reads_under_the_mapping_of_one_in_which_all_went_well(
    tmp_path, layout, suffix, provider, expected
):
    calm = [replace(row, fate="paid") for row in ROWS[:60]]
    _, mapping = read_right(write(tmp_path / f"first.{suffix}", calm, layout), truth(calm))
    later = write(tmp_path / f"later.{suffix}", rows_of(expected), layout)
    if layout is adyen_webhook:  # only refunds name the payment's reference, so the first file had no such key
        expected = {"rows": expected["rows"]}
    assert totals(summarise(later, mapping), mapping, expected) == expected


def test_other_currencies_are_converted_as_stripe_converted_them(tmp_path):
    def abroad(p):
        return stripe(p) | ({"Currency": "chf", "Amount": p.amount * 2} if p.number % 5 < 3 else {})

    _, mapping = read_right(write(tmp_path / "export.csv", ROWS, abroad), truth(ROWS, currency="EUR"))
    assert mapping.currency.rates == {"CHF": 0.5}  # for the declined, which have no converted amount


def test_an_export_with_few_columns_and_older_names_is_known_too(tmp_path):
    def short(p):
        line = {name: stripe(p)[name] for name in ("id", "Amount", "Amount Refunded", "Currency", "Status")}
        return line | {"created (utc)": p.local("UTC"), "Customer Email": p.email}

    proposal, mapping = read_right(write(tmp_path / "export.csv", ROWS, short), truth(ROWS))
    assert (proposal.provider, mapping.time.zone, mapping.label) == ("Stripe", "UTC", "Dispute Reason")


@pytest.mark.parametrize("is_guest", [lambda p: p.buyer % 3 == 0, lambda p: p.number % 3 == 0, lambda p: True])
def test_guests_are_payers_too_and_nobody_counts_twice(tmp_path, is_guest):
    def with_guests(p):
        return stripe(p) | ({"Customer ID": ""} if is_guest(p) else {})

    read_right(write(tmp_path / "export.csv", ROWS, with_guests), truth(ROWS))


def without(layout, *starts):
    return lambda p: {name: value for name, value in layout(p).items() if not name.startswith(starts)}


@pytest.mark.slow
@pytest.mark.parametrize(("layout", "suffix"), [(stripe, "csv"), (stripe_charge, "jsonl")])
def test_exports_with_and_without_the_columns_of_disputes_read_under_each_others_mapping(tmp_path, layout, suffix):
    short = write(tmp_path / f"short.{suffix}", ROWS, without(layout, "Dispute", "dispute")), truth(ROWS, fraud=0)
    whole = write(tmp_path / f"whole.{suffix}", ROWS, layout), truth(ROWS, fraud=10)
    for first, (later, expected) in ((short, whole), (whole, short)):
        _, mapping = read_right(*first)
        assert totals(summarise(later, mapping), mapping, expected) == expected


@pytest.mark.parametrize("blank", [("Customer ID",), ("Customer ID", "Customer Email")])
def test_guests_of_a_later_export_are_payers_though_the_first_had_none(tmp_path, blank):
    _, mapping = read_right(write(tmp_path / "first.csv", ROWS, stripe), truth(ROWS))
    later = write(tmp_path / "later.csv", ROWS, lambda p: stripe(p) | dict.fromkeys(blank if p.buyer % 3 else (), ""))
    assert totals(summarise(later, mapping), mapping, truth(ROWS)) == truth(ROWS)
