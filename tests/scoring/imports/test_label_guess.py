"""Files of disputes, in providers' layouts."""

# ruff: noqa: E501

import json
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from graphml.progress import silent
from scoring.events.labels import add_labels, known_fraud, retract_labels
from scoring.imports.take_back import take_back_import, undo_import
from scoring.models import Fact, Import, Transaction
from scoring.serving.labels import receive_labels
from tests.scoring.files import MAPPING, row, store

pytestmark = pytest.mark.django_db(transaction=True)
CHICAGO = 'timezone = "America/Chicago"\n' + MAPPING
DISPUTED = datetime(2025, 2, 13, 9, 30, tzinfo=UTC)

# In each, p1 is fraud, p2 is about delivery, and p3 is an inquiry.
STRIPE = """\
id,Description,Dispute Created (UTC),Charge Created (UTC),Dispute Amount,Charge ID,Customer ID,Reason,Status,Due By (UTC)
dp_901,,2025-02-13 09:30,2025-01-01 16:00,10.40,p1,u1,fraudulent,needs_response,2025-03-01 23:59
dp_902,,2025-02-14 09:30,2025-01-01 16:00,10.00,p2,u1,product_not_received,lost,2025-03-01 23:59
dp_903,,2025-02-15 09:30,2025-01-01 16:00,10.00,p3,u1,fraudulent,warning_needs_response,2025-03-01 23:59
"""
OBJECTS = [
    ("p1", "fraudulent", "won"),
    ("p2", "product_not_received", "lost"),
    ("p3", "fraudulent", "warning_closed"),
]
LAYOUTS = {
    "Stripe": STRIPE,
    "Stripe's objects": "".join(
        json.dumps({"id": f"dp_{id}", "charge": id, "created": int(DISPUTED.timestamp()), "reason": why, "status": now})
        + "\n"
        for id, why, now in OBJECTS
    ),
    "Adyen": """\
Psp Reference,Merchant Reference,Record Date,Record Date TimeZone,Record Type,Dispute PSP Reference,Dispute Reason,CB Reason Code,Payment Date,Payment Date TimeZone
p1,o-1,2025-02-16 10:30:00,CET,Chargeback,d1,Other Fraud-Card Absent Environment,10.4,2025-01-01 17:00:00,CET
p1,o-1,2025-02-13 10:30:00,CET,NotificationOfChargeback,d1,Other Fraud-Card Absent Environment,10.4,2025-01-01 17:00:00,CET
p2,o-2,2025-02-13 10:30:00,CET,Chargeback,d2,Merchandise/Services Not Received,13.1,2025-01-01 17:00:00,CET
p3,o-3,2025-02-13 10:30:00,CET,RequestForInformation,d3,Fraud analysis,,2025-01-01 17:00:00,CET
""",
    "PayPal": """\
All cases

Case type,Case ID,Disputed transaction ID,Transaction date,Case reason,Case filing date,Case status,Response due date
Chargeback,PP-D-1,p1,2025/01/01 08:00:00 -0800,Unauthorized payment,2025/02/13 01:30:00 -0800,Closed,2025/03/01
Claim,PP-D-2,p2,2025/01/01 08:00:00 -0800,Item not received,2025/02/13 01:30:00 -0800,Open,2025/03/01
Inquiry,PP-D-3,p3,2025/01/01 08:00:00 -0800,Unauthorized payment,2025/02/13 01:30:00 -0800,Open,2025/03/01
""",
    "Shopify": """\
id,order_id,type,amount,reason,network_reason_code,status,evidence_due_by,initiated_at
1,p1,chargeback,10,fraudulent,4837,lost,2025-03-01T00:00:00-05:00,2025-02-13T04:30:00-05:00
2,p2,chargeback,10,product_not_received,4855,won,2025-03-01T00:00:00-05:00,2025-02-13T04:30:00-05:00
3,p3,inquiry,10,fraudulent,4837,needs_response,2025-03-01T00:00:00-05:00,2025-02-13T04:30:00-05:00
""",
    "Square": """\
id,disputed_payment.payment_id,reason,state,due_at,created_at,updated_at
X1,p1,NO_KNOWLEDGE,LOST,2025-03-01T00:00:00Z,2025-02-13T09:30:00Z,2025-03-09T00:00:00Z
X2,p2,NOT_RECEIVED,WON,2025-03-01T00:00:00Z,2025-02-13T09:30:00Z,2025-03-09T00:00:00Z
X3,p3,NO_KNOWLEDGE,INQUIRY_CLOSED,2025-03-01T00:00:00Z,2025-02-13T09:30:00Z,2025-03-09T00:00:00Z
""",
    "German": """\
Zahlung;Datum;Uhrzeit;Zeitzone;Grund;Status
p1;13.02.2025;10:30:00;MEZ;Betrügerisch;Verloren
p2;13.02.2025;10:30:00;MEZ;Ware nicht erhalten;Gewonnen
p3;13.02.2025;10:30:00;MEZ;Betrügerisch;Anfrage
""",
    "names that say nothing": """\
Maksu,Maksettu (UTC),Avattu (UTC),Syy,Tila
p1,2025-01-01 16:00,2025-02-13 09:30,Petos,lost
p2,2025-01-01 16:00,2025-02-13 09:30,Ei toimitettu,won
p3,2025-01-01 16:00,2025-02-13 09:30,Petos,inquiry
""",
    "PayPal's objects": "".join(
        json.dumps(
            {
                "dispute_id": f"PP-D-{n}",
                "create_time": DISPUTED.isoformat(),
                "disputed_transactions": [{"seller_transaction_id": id}],
                "reason": why,
                "status": now,
            }
        )
        + "\n"
        for n, (id, why, now) in enumerate(OBJECTS)
    ),
    "a flag": """\
Order,Dispute Date,Reason,Is Inquiry,Status
p1,2025-02-13T09:30:00Z,fraudulent,false,open
p2,2025-02-13T09:30:00Z,product_not_received,false,open
p3,2025-02-13T09:30:00Z,fraudulent,true,open
""",
    "codes": """\
Order,Chargeback date,Reason code,Type
p1,2025-02-13 03:30,4837,First chargeback
p2,2025-02-13 03:30,13.1,First chargeback
p3,2025-02-13 03:30,10.4,Retrieval request
""",
}


@pytest.fixture
def send(tmp_path, capsys):
    store(tmp_path, row("p1"), row("p2"), row("p3"), mapping=CHICAGO)

    def send(text, *options):
        (tmp_path / "disputes.csv").write_text(text)
        call_command("labels", tmp_path / "disputes.csv", *options)
        return capsys.readouterr().out

    return send


def stored():
    return list(Fact.objects.order_by("seq").values_list("transaction__external_id", "name", "value", "known_at"))


def fraud_now():
    rows = dict(Transaction.objects.values_list("seq", "external_id"))
    return {rows[seq] for seq in known_fraud(rows, timezone.now())}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_a_dispute_for_fraud_is_a_label_and_it_has_the_disputes_time(send, layout):
    summary = send(LAYOUTS[layout])
    assert stored() == [("p1", "label", "fraud", DISPUTED)]
    assert "stored 1 label (1 fraud);" in summary and "': 2." in summary
    assert "stored nothing" in send(LAYOUTS[layout])


def test_a_later_export_adds_only_the_inquiry_that_became_a_chargeback(send):
    send(STRIPE)
    later = STRIPE.replace("warning_needs_response", "lost").replace("needs_response", "won")
    assert "stored 1 label (1 fraud); 1 already known" in send(later.replace("02-13", "02-20"))
    assert [fact[0] for fact in stored()] == ["p1", "p3"]


def test_a_file_with_no_reason_of_fraud_stores_nothing(send):
    assert "stored nothing" in send(STRIPE.replace("fraudulent", "duplicate"))


def test_reasons_in_free_text_are_each_judged(send):
    late = "".join(f"p2,Parcel {number} never came,lost\n" for number in range(300))
    assert "known from now: 1" in send(f"Order,Reason,Status\n{late}p1,Says the card was stolen,lost\n")
    assert fraud_now() == {"p1"}


def test_the_reasons_that_count_can_be_chosen(send):
    send(STRIPE, "--only", "Reason", "fraudulent", "product_not_received")
    assert fraud_now() == {"p1", "p2"}


def test_disputes_without_reasons_are_neither_outcomes_nor_fraud_unasked(send):
    text = "id,Status,Opened\np1,lost,2025-02-13\np3,inquiry,2025-02-13\n"
    with pytest.raises(CommandError, match="no column of their reasons"):
        send(text)
    send(text, "--all", "dispute")
    assert [fact[:3] for fact in stored()] == [("p1", "label", "fraud")]


def test_returns_with_a_reason_stay_outcomes(send):
    assert "stored 2 outcomes" in send("id,status,reason\np1,returned,Unauthorized\np2,returned,No funds\n")


def test_payments_under_another_id_are_named_and_label_no_customer(send):
    with pytest.raises(CommandError, match=r"'Charge ID' \(such as 'ch_1'\).*Stored ids look like 'p3'"):
        send(STRIPE.replace(",p1,", ",ch_1,").replace(",p2,", ",ch_2,").replace(",p3,", ",ch_3,"))
    assert stored() == []


def test_a_disputes_own_number_is_not_taken_for_a_payments(send, tmp_path):
    store(tmp_path, row("1"), row("2"), row("3"), mapping=CHICAGO)
    with pytest.raises(CommandError, match="'order_id'"):
        send(LAYOUTS["Shopify"].replace(",p1,", ",71,").replace(",p2,", ",72,").replace(",p3,", ",73,"))


@pytest.mark.parametrize(
    ("text", "options"),
    [(STRIPE, []), ("Order,Reason\np1,fraud\n", []), ("Order\np1\n", ["--target", "Order", "--all", "fraud"])],
    ids=["dated", "undated", "a list"],
)
def test_a_verdict_given_in_knowledge_of_a_chargeback_outlasts_the_same_file(send, text, options):
    add_labels(None, [1], False, "alert 1")
    send(text, *options)
    assert fraud_now() == {"p1"}
    add_labels(None, [1], False, "alert 2")
    assert "stored nothing" in send(text + "\n", *options)
    assert fraud_now() == set()


def test_an_undated_chargeback_outlasts_a_verdict_that_agreed_and_is_undone(send):
    add_labels(None, [1], True, "alert 1")
    receive_labels(None, [{"id": "p1", "fraud": True}])
    retract_labels(None, [1], "alert 1")
    assert fraud_now() == {"p1"}


@pytest.mark.slow
def test_taking_back_and_undoing_reach_a_corrected_row_and_the_file_can_be_imported_again(send, tmp_path):
    add_labels(None, [2], True, "alert 1")
    send(STRIPE)
    record = Import.objects.get(kind="labels")
    store(tmp_path, row("p1", user="u2"), row("p2", user="u2"), row("p3"), mapping=CHICAGO, accept_corrections=True)
    assert (Transaction.with_voided.count(), fraud_now()) == (5, {"p1", "p2"})
    retract_labels(None, [2], "alert 1")
    take_back_import(None, record, "the wrong shop's")
    undo_import(silent, record.pk)
    assert fraud_now() == set()
    send(STRIPE)
    assert fraud_now() == {"p1"}


def test_labels_follow_a_mapping_whose_own_are_disputes_reasons(tmp_path):
    own = """
    label_values = { fraud = ["fraudulent", "unrecognized"], others = "unknown" }
    label_unless = { column = "note", values = ["inquiry"] }
    """
    store(tmp_path, row("p1"), row("p2"), row("p3"), mapping=own + MAPPING.replace('features = ["note"]', ""))
    sent = [("p1", "unrecognized", "lost"), ("p2", "duplicate", "lost"), ("p3", "fraudulent", "inquiry")]
    counts = receive_labels(None, [{"id": id, "fraud": why, "note": stage} for id, why, stage in sent])
    assert (counts["blank"], fraud_now()) == (2, {"p1"})
