"""The vocabulary of disputes: which reasons mean fraud, and which statuses or types are only an inquiry.

A dispute for any other reason, such as goods that never came, is no proof of fraud and none of the opposite.
"""

import re
import unicodedata
from collections.abc import Iterable

from graphml.data.canonical_names import fold_word

# A proposal lists these beside a file's own words, since a later export may have the first of them.
USUAL_REASONS = (
    *("fraud", "fraudulent", "unauthorized", "unauthorised", "unauthorized transaction", "unauthorised transaction"),
    *("unauthorized payment", "stolen card", "no cardholder authorization", "betrug", "betrügerisch", "fraude"),
    *("frauduleux", "fraudulento", "frode", "10.1", "10.2", "10.3", "10.4", "10.5", "4837", "4863", "4870", "4871"),
)
USUAL_INQUIRIES = (
    *("inquiry", "enquiry", "retrieval", "retrieval request", "request for information"),
    *("warning needs response", "warning under review", "warning closed"),
)

# Visa, Mastercard, American Express, Discover, and the returns of ACH debits.
_CODE = r"(?<![\w.])(1[0-3]\.\d(?:\.\d)?|48\d\d|fr\d|[acfmpr]\d\d|ua\d\d)(?![\w]|\.\d)"
_FRAUD_CODE = r"10\.[1-5]|48(?:37|40|49|63|70|71)|fr[246]|f\d\d|ua\d\d|r(?:05|10|29)"

# Without accents, and with spaces between words.
_FRAUD = (
    "fraud|frod[ei]|betrug|betrueg|missbrauch|oszust|bedrag|svindel|petos|podvod|doland.r|мошенн|不正|欺诈|詐欺|盗刷",
    "stolen|gestohlen|gestolen|robad[ao]|roubad[ao]|rubat[ao]|carte volee|skradzion",
    "unauthori[sz]ed|unautorisiert|unbefugt|ongeautoriseerd|ongeoorloofd|nieautoryzowan|obehorig|uautoriser|未经授权",
    "(?:not|non|no|nao|nicht|niet) (?:authori[sz]ed|autoris|autoriz|geautoriseerd|genehmigt)",
    "did ?n.?t authori[sz]e|did not authori[sz]e|cardholder authori[sz]ation",
    "counterfeit(?! (?:merch|goods|item|product))|liability shift|no knowledge|account takeover|identity theft",
)
_DENIAL = r"\b(?:non|not|no|nao|kein|geen|pas de|sin|sem) ?(?:a )?(?:fraud|frod|betrug)"
_INQUIRY = (
    r"^warning\b|[ie]nquir|retrieval|\brfi\b|request for (?:info|copy)|(?:information|copy) request",
    "information supplied",  # Adyen's line for the merchant's answer, which repeats the reason of an inquiry
    r"anfrage|demande d.?(?:info|renseign)|\bconsulta\b|solicitud de info|solicitacao de info|richiesta di info",
    "informatieverzoek|zapytanie|forfragan|照会",
)
_STATUS = (
    r"^(?:dispute )?(?:won|lost|gewonnen|verloren|gagnee?|perdue?|gan[ah]d?[ao]|perdid[ao]|vint[ao]|pers[ao])$",
    "needs response|evidence required|(?:seller|buyer|your) response|chargeback|charged back|arbitration|of fraud",
)


def is_fraud_reason(reason: str) -> bool:
    """Whether a dispute's reason, in words or as a card network's code, says that the payer never made it."""
    text = _plain(reason)
    # A code is more exact than the words beside it.
    if code := re.search(_CODE, text):
        return bool(re.fullmatch(_FRAUD_CODE, code[1]))
    return bool(re.search("|".join(_FRAUD), text)) and not re.search(_DENIAL, text) and not is_inquiry(reason)


def is_inquiry(status: str) -> bool:
    """Whether a dispute's status, stage or type says that the bank has only asked about the payment."""
    return bool(re.search("|".join(_INQUIRY), _plain(status)))


def marks_inquiry(column: str, cell: str) -> bool:
    """Whether a cell says so in words, or as a flag under a name such as "Is Inquiry"."""
    return is_inquiry(cell) or (fold_word(cell) == "1" and is_inquiry(column))


def is_dispute_status(status: str) -> bool:
    """Whether a status or a type is one that disputes have, and payments hardly ever."""
    return is_inquiry(status) or bool(re.search("|".join(_STATUS), _plain(status)))


def fraud_reasons(reasons: Iterable[str]) -> list[str]:
    """Those of a column's distinct values that mean fraud, sorted."""
    return sorted(filter(is_fraud_reason, reasons))


def inquiries(statuses: Iterable[str]) -> list[str]:
    """Those of a column's distinct values that mean an inquiry, sorted."""
    return sorted(filter(is_inquiry, statuses))


def _plain(text: str) -> str:
    """`RequestForInformation` as "request for information", and `Non-autorisé` as "non autorise"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", text)
    spaced = re.sub(r"^(1[0-3]),(\d)$", r"\1.\2", spaced.strip())  # a code that a spreadsheet took for a number
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", fold_word(spaced)))
