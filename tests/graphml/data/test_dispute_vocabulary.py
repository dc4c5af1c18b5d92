import pytest

from graphml.data.dispute_vocabulary import USUAL_INQUIRIES, USUAL_REASONS, fraud_reasons, inquiries

FRAUD = """fraudulent|UNAUTHORISED|Unauthorized transaction|debit_not_authorized|NO_KNOWLEDGE|EMV_LIABILITY_SHIFT|fraud
Other Fraud-Card Absent Environment|No Cardholder Authorisation|NotificationOfFraud|10.4|10,4|4837|4837.0|Visa 10.1|F29
UA02|4863 Cardholder does not recognize|Betrug|Betrügerisch|Nicht autorisierte Zahlung|Paiement non autorisé|Frode
Transação não autorizada|Cargo no autorizado|Frauduleux|不正利用|Counterfeit card|R10"""
OTHER = """product_not_received|duplicate|unrecognized|general|MERCHANDISE_OR_SERVICE_NOT_RECEIVED|NOT_AS_DESCRIBED|13.1
4853|C08|13.4 Counterfeit Merchandise|Counterfeit goods|11.3 No Authorization|4808 Not authorized|Non-fraud|Kein Betrug
Ware nicht erhalten|110.4|10.45|Fraud inquiry|retrieval|R01"""
INQUIRIES = """warning_needs_response|warning_closed|INQUIRY|INQUIRY_CLOSED|RequestForInformation|Retrieval|RFI|Anfrage
Demande d'informations"""
DISPUTES = "needs_response|under_review|won|lost|CHARGEBACK|NotificationOfChargeback|Early fraud warning"


@pytest.mark.parametrize(
    ("choose", "wanted", "others"), [(fraud_reasons, FRAUD, OTHER), (inquiries, INQUIRIES, DISPUTES)]
)
def test_providers_words_and_networks_codes_are_told_apart(choose, wanted, others):
    wanted, others = (text.replace("\n", "|").split("|") for text in (wanted, others))
    assert choose(wanted + others) == sorted(wanted)


def test_the_words_that_a_proposal_lists_mean_the_same_in_a_file_of_disputes():
    assert fraud_reasons(USUAL_REASONS) == sorted(USUAL_REASONS)
    assert inquiries(USUAL_INQUIRIES) == sorted(USUAL_INQUIRIES)
