"""What a draft says of cycles, structuring and history, and how much of it is left to an approver."""

import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import pytest

from investigations.activity import Party
from investigations.reports.composer import compose, plan
from investigations.reports.composer.verifier import Verifier
from investigations.reports.evidence import PATTERNS, EarlierActivity, Evidence, LookBack, RingPattern
from investigations.reports.fact_check import check
from investigations.reports.llm.thesaurus import thesaurus
from investigations.reports.narrative_text import Narrative
from tests.investigations.reports.random_sheets import random_sheet
from tests.investigations.reports.sheets import A1, A2, A3, MULE, NOW, SHEET, entry
from tests.investigations.reports.test_composed_figures import audit, whole_citations  # noqa: F401

DEMO_CASES = Path(__file__).parents[3] / "benchmarks" / "narratives" / "demo_cases"
BRITISH = re.compile(r"(?i)\w*(?:viour|[lnr]is(?:e[drs]?|ation)s?|[ae]ll(?:ed|ing))\b")


def sheet_of(payments, typology, **others):
    start = NOW - timedelta(days=9)
    rows = [
        entry(seq, start + timedelta(hours=seq), payer, payee, amount, "USD", True, [])
        for seq, (payer, payee, amount) in enumerate(payments, 1)
    ]
    reviews = [SHEET.reviews[0].model_copy(update={"typology": typology})]
    return Evidence(case=1, timezone="UTC", transactions=rows, reviews=reviews, **others)


def cycle(rounds):
    hops = [(A1, A2), (A2, A3), (A3, A1)]
    payments = [(*hop, str(1000 * turn - 10 * n)) for turn in range(1, rounds + 1) for n, hop in enumerate(hops)]
    return sheet_of(payments, "layering", patterns=[RingPattern(ring=1, pattern="cycle", words=PATTERNS["cycle"])])


def unverified(text, sheet):
    return [each.text for each in Verifier(sheet).check(Narrative(text=text)).sentences if each.status != "supported"]


@pytest.mark.usefixtures("whole_citations")
def test_a_short_cycle_is_told_in_order_and_each_payment_once():
    audit(cycle(2))
    text = compose(cycle(2)).text
    told = ["TX-901", "TX-902", "TX-903", "a round trip", "TX-904", "TX-905", "TX-906", "another round trip"]
    assert re.findall(r"TX-\d+|\w+ round trip", text) == told
    assert "USD 1,000.00 went out and USD 980.00 came back" in text and "resemble a cycle" not in text


@pytest.mark.usefixtures("whole_citations")
def test_a_long_cycle_is_told_hop_by_hop():
    audit(cycle(5))
    hops = re.findall(r"(ACC-\d+) (?:in turn )?sent (USD \S+) (back )?to account (ACC-\d+)", compose(cycle(5)).text)
    assert hops == [
        ("ACC-1001", "USD 15,000.00", "", "ACC-2002"),
        ("ACC-2002", "USD 14,950.00", "", "ACC-3003"),
        ("ACC-3003", "USD 14,900.00", "back ", "ACC-1001"),
    ]


@pytest.mark.usefixtures("whole_citations")
@pytest.mark.parametrize(
    ("amounts", "said"),
    [
        ("9500 9900 9800", "9,500.00 and USD 9,900.00 each, which is just under the USD 10,000.00 mark"),
        ("9500 9900 9800 10000 120", "Three of the transactions were for between USD 9,500.00 and USD 9,900.00 each"),
        ("2950 2950", "Both transactions were for USD 2,950.00 each, which is just under the USD 3,000.00 mark"),
        ("6000 7000 9900 400 120", None),
    ],
)
def test_structuring_names_the_amount_that_the_payments_stay_under(amounts, said):
    sheet = sheet_of([(A1, MULE, amount) for amount in amounts.split()], "structuring")
    audit(sheet)
    text = compose(sheet).text
    assert said in text if said else "just under" not in text
    assert not Verifier(sheet).check(compose(sheet)).contradicted


@pytest.mark.slow
def test_the_checker_contradicts_no_draft_on_structuring():
    for random in map(Random, range(150)):
        least = random.choice([100, 7500, 9500])
        payments = [
            (*random.choice([(A1, MULE), (A2, MULE), (MULE, A3)]), str(random.randrange(least, 10_300)))
            for _ in range(random.randrange(2, 15))
        ]
        sheet = sheet_of(payments, "structuring")
        assert [each.text for each in check(compose(sheet), sheet).contradicted] == []


@pytest.mark.parametrize("payments", [0, 12])
def test_only_a_party_with_a_history_is_out_of_keeping_with_it(payments):
    earlier = EarlierActivity(
        party=A1.id, side="payer", payments=payments, largest=Decimal(80) if payments else None, currency="USD"
    )
    text = compose(SHEET.model_copy(update={"look_back": LookBack(days=90, parties=[earlier])})).text
    assert ("out of keeping" in text, "departs from" in text) == (bool(payments),) * 2
    assert ("ACC-1001 had not made any recorded payments in the 90 days" in text) == (not payments)


def test_drafts_and_what_a_model_may_put_in_them_are_in_american_spelling():
    templates = [s.template for seed in range(60) for each in plan(random_sheet(seed)) for s in each.statements]
    wordings = [" ".join(new) for pairs in thesaurus().by_first_word.values() for _, new in pairs]
    assert set(BRITISH.findall(" ".join([*templates, *wordings]))) <= {"controlled", "comprises"}


@pytest.mark.parametrize("holder", ["", "Ann Lee", "Ann B. Lee"])
def test_brackets_are_neither_nested_nor_side_by_side(holder):
    ann = Party(1, "account", "Ann Lee (7655)")
    sheet = sheet_of([(A2, ann, "50"), (ann, A3, "20")], "scam", holders={ann.id: holder, A3.id: "Bo Ray"})
    text = compose(sheet).text
    assert "7655" in text and not re.search(r"\([^)]*\(|\) \(", text)


def test_of_a_composed_draft_only_judgments_and_quotations_are_for_a_person():
    sheet = Evidence.model_validate_json((DEMO_CASES / "fan_in.json").read_bytes())
    assert [" ".join(each.split()[:3]) for each in unverified(compose(sheet).text, sheet)] == [
        "This report concerns",  # only the ring's pattern suggests the scheme
        "This overlap suggests",
        "The payments resemble",
        "In sum, the",
        "The reason given",
    ]


def test_a_composed_sentence_is_supported_only_unchanged_and_while_the_evidence_gives_it():
    sheet = cycle(2)
    [trip] = re.findall(r"Money made a round.*?back\.", compose(sheet).text)
    assert unverified(trip, sheet) == []
    for changed in (trip.replace("980", "990"), f"Allegedly {trip}"):
        assert unverified(changed, sheet) == [changed]
    assert trip in unverified(f"None of this happened:\n{trip}", sheet)
    first, *others = sheet.transactions
    declined = sheet.model_copy(update={"transactions": [replace(first, completed=False), *others]})
    assert unverified(trip, declined) == [trip]


def test_a_composed_sentence_that_leans_on_another_is_supported_only_after_it():
    sheet = cycle(5)
    text = compose(sheet).text
    [leaning] = re.findall(r"In the same period, account ACC-3003 .*?transactions\.", text)
    assert leaning not in unverified(text, sheet)
    assert leaning in unverified(text.replace(leaning, f"The account was opened in May 2020. {leaning}"), sheet)


@pytest.mark.parametrize(
    "reason", ["is considered suspicious, as it", "is suspect since it", "is suspicious because it"]
)
def test_a_reason_for_suspicion_is_seen_in_its_usual_wordings(reason):
    def missing(text):
        return {each.kind for each in Verifier(cycle(2)).check(Narrative(text=text)).missing}

    assert missing("The activity went round.") - missing(f"The activity {reason} went round.") == {"reason"}
