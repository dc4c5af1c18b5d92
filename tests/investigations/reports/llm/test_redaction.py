import json
import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from investigations.activity import Party
from investigations.reports.evidence import Evidence, EvidenceMember, Remark
from investigations.reports.fact_check import FactChecker
from investigations.reports.llm.drafter import Drafter
from investigations.reports.llm.redaction import Redactor
from tests.investigations.reports.sheets import A1, DEVICE, NOW, PHONE, SHEET, SHOP, entry

NAMES = FactChecker(SHEET).names


@pytest.mark.parametrize(
    ("party", "typed"),
    [
        *((A1, typed) for typed in ["ACC-1001", "acc 1001", "Acc_1001", "acc1001"]),
        *((SHOP, typed) for typed in ["CAFE MULLER", "café-müller", "Cafe\u0301 Mu\u0308ller"]),
        *((PHONE, typed) for typed in ["(415) 555-0123", "415.555.0123", "+1 415 555 0123"]),
    ],
)
def test_a_party_has_one_placeholder_however_it_is_typed(party, typed):
    redactor = Redactor(NAMES)
    assert redactor.redact(f"We asked about {typed} today.") == f"We asked about {redactor.party(party)} today."


@pytest.mark.parametrize(
    "typed",
    [
        *[
            "Gwen Okafor",
            "gwen okafor",
            "GWEN OKAFOR",
            "Mr Price",
            "Hope Street",
            "john smith",
            "O'Brien",
            "Иван",
            "李明",
        ],
        *["viktor", "HALE", "12 Elm Street", "June Carter", "mark", "@gwen_o", "https://shop.example/u/7"],
        *[
            "help@bank.example",
            "help (at) bank (dot) net",
            "help at bank dot net",
            "06 12 34 56 78",
            "+44 20 7946 0958",
        ],
        *["900-12-3456", "GB29 NWBK 6016 1331 9268 19", "192.168.4.20", "fe80::1a2b", "4471", "AB12cd", "17 May 1980"],
        *["five five five oh one two three", "\uff14\uff11\uff15\uff15\uff15\uff15"],
    ],
)
def test_names_and_numbers_that_the_case_does_not_have_are_masked_too(typed):
    redactor, text = Redactor(NAMES), f"We asked about {typed} today."
    masked = redactor.redact(text)
    assert re.fullmatch(r"We asked about (\[[A-Z]+_\d\][ :]*)+ today\.", masked)
    assert redactor.restore(masked) == text


@pytest.mark.parametrize("text", ["Hope called us.", "Price's card was used.", "Page and his wife paid.", "ask ford"])
def test_a_name_that_is_also_a_word_is_masked_at_the_start_of_a_sentence(text):
    assert not re.search("(?i)hope|price|page|ford", Redactor(NAMES).redact(text))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ask hope about it", "hope"),
        ("the money went to price", "price"),
        ("will called us", "will"),
        ("spoke with ground yesterday", "ground"),
        ("it is spot's card", "spot"),
    ],
)
def test_a_name_that_is_also_a_word_is_masked_in_lower_case(text, name):
    assert Redactor(NAMES).redact(text) == text.replace(name, "[PRIVATE_1]")


def test_the_same_words_go_where_they_are_no_names():
    text = "we hope the price is right. small payments may be tests, and she paid in cash the next day."
    assert Redactor(NAMES).redact(text) == text


def test_typed_text_can_be_kept_from_the_model_altogether(settings):
    assert "quoted" in Drafter(SHEET).prompt.text
    settings.LLM_GETS_NOTES = False
    assert "quoted" not in Drafter(SHEET).prompt.text


def test_plain_words_amounts_and_dates_of_the_case_go_as_they_are():
    text = "The customer denied making 3 payments of $1,200.50 on 4 March 2024, and says her password was stolen."
    assert Redactor(NAMES).redact(text) == text


@given(st.text(max_size=60))
def test_no_run_of_digits_and_no_known_name_is_left_in_any_text(text):
    masked = Redactor(NAMES).redact(f"{text} x ACC-1001 x 99887766554 x {text}")
    assert "1001" not in masked
    assert "99887766554" not in masked


def test_restoring_says_what_a_party_is_unless_the_model_did_and_leaves_invented_placeholders():
    redactor = Redactor(NAMES)
    assert (redactor.party(A1), redactor.party(DEVICE)) == ("[ACCOUNT_1]", "[DEVICE_1]")
    restored = redactor.restore("[ACCOUNT_1] used account DEVICE_1 with [Account 2].")
    assert restored == "Account ACC-1001 used account dev-77a with [ACCOUNT_2]."


def test_five_thousand_transactions_fit_the_prompt_by_summary():
    users = [Party(n, "user", f"payer-{n}") for n in range(900)]
    entries = [
        entry(n, NOW + timedelta(hours=n), users[n % 900], SHOP, "10.01", "USD", n % 5 > 0, [DEVICE])
        for n in range(5000)
    ]
    notes = [Remark(id=n, author="ana", at=NOW, text="The customer called. " * 400) for n in range(200)]
    subjects = [EvidenceMember(party=user, role="mule") for user in users]
    text = Drafter(Evidence(case=1, timezone="UTC", transactions=entries, subjects=subjects, notes=notes)).prompt.text
    sheet = json.loads(text)
    assert len(text) < 24_000
    assert "payer-" not in text
    assert sheet["attachment"]
    assert sheet["overview"]["completed"].startswith("4,000 transactions totalling USD 40,040.00")
    assert sheet["overview"]["attempted"].startswith("1,000 transactions totalling USD 10,010.00")


def test_a_transaction_that_a_note_names_gets_its_placeholder_and_is_restored():
    redactor = Redactor(NAMES)
    assert redactor.redact("Transaction TX-906 moved") == "Transaction [TRANSACTION_1] moved"
    assert redactor.restore("Transaction [TRANSACTION_1] moved") == "Transaction TX-906 moved"
