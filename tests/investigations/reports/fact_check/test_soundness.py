"""No false sentence is supported, whatever its wording or context, and no text takes long to check."""

import json
import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from investigations.activity import Party
from investigations.reports.composer import compose
from investigations.reports.evidence import EarlierActivity, Evidence, LookBack, Particulars
from investigations.reports.fact_check import FactChecker, check
from investigations.reports.narrative_text import Narrative
from tests.investigations.reports.random_sheets import random_sheet
from tests.investigations.reports.sheets import A1, DEVICE, MULE, SHEET

GREEN, FOR_A_PERSON, RED = "supported", "not_checkable", "contradicted"
DEMO_CASES = Path(__file__).parents[4] / "benchmarks" / "narratives" / "demo_cases"
FAN_IN = Evidence.model_validate_json((DEMO_CASES / "fan_in.json").read_bytes())
TRAPS = Path(__file__).with_name("traps.txt").read_text(encoding="utf-8").splitlines()


def status(text, sheet=SHEET):
    """Of the last sentence."""
    return check(Narrative(text=text), sheet).sentences[-1].status


def test_no_false_trap_is_supported_and_no_true_one_contradicted():
    checker = FactChecker(SHEET)
    marked = [
        (line, checker.check(Narrative(text=line[2:].replace("\\n", "\n"))).sentences[-1].status) for line in TRAPS
    ]
    assert [line for line, mark in marked if mark == {"F": GREEN, "T": RED}[line[0]]] == []


@pytest.mark.slow
def test_the_demo_s_sentences_meet_the_targets():
    marks = Counter()
    for path in DEMO_CASES.glob("*.jsonl"):
        sheet = Evidence.model_validate_json(path.with_suffix(".json").read_bytes())
        for line in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            marks[line["true"], status(f"{line.get('before', '')} {line['text']}", sheet)] += 1
    assert (marks[False, GREEN], marks[True, RED]) == (0, 0)
    assert marks[False, RED] >= 68 and marks[True, GREEN] >= 22


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Farah Moreau sent $831.04 to Felix Mbeki.", GREEN),  # a victim, without the account's number
        ("Farah Moreau (1111) sent $831.04 to Felix Mbeki.", RED),
        ("Farah Mbeki sent $831.04 to Felix Mbeki.", FOR_A_PERSON),
        ("Example Harbor Bank is filing this report.", GREEN),
        ("Example Harbor Bank is filing this report on suspected money mule activity.", FOR_A_PERSON),
        ("This amendment corrects the ZIP code of Nadia Eze.", FOR_A_PERSON),
        (f"Transaction {FAN_IN.transactions[-1].id} was the last one observed.", GREEN),
        (f"Transaction {FAN_IN.transactions[-3].id} was the last one observed.", RED),
        ("All of the transfers were under $900.", GREEN),
        ("All of the transfers were under $500.", RED),
        ("Nadia Eze is the organiser. All of the transfers were under $500.", RED),
        ("Bea Nowak made three transfers. All of the transfers were under $500.", FOR_A_PERSON),
    ],
)
def test_names_filers_ranks_and_bounds_in_a_demo_case(text, expected):
    assert status(text, FAN_IN) == expected


@pytest.mark.slow
def test_no_sentence_before_it_makes_a_false_one_supported():
    checker = FactChecker(SHEET)
    befores = ["ACC-1001 made two payments.", "ACC-1001 paid $1,200 on 1 March.", "Two transactions were declined."]
    alone = [line[2:] for line in TRAPS if line[0] == "F" and ". " not in line and "further" not in line]
    texts = [f"{before} {text}" for before in befores for text in alone]
    assert [text for text in texts if checker.check(Narrative(text=text)).sentences[-1].status == GREEN] == []


@pytest.mark.parametrize("word", ["allegedly", "never", "again", "only", "cash", "reluctantly", "(reversed)", "?"])
def test_one_word_more_than_was_verified_ends_the_support(word):
    words = ["On", "1 March,", "ACC-1001", "paid", "$1,200", "to", "ACC-4004"]
    assert status(" ".join(words)) == GREEN
    texts = [" ".join([*words[:place], word, *words[place:]]) for place in range(len(words) + 1)]
    assert [
        text for text in texts if {each.status for each in check(Narrative(text=text), SHEET).sentences} == {GREEN}
    ] == []


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("In the 90 days before the activity, ACC-1001 had made 12 payments, none above $80.", True),
        ("In the 90 days before the activity, ACC-1001 had made 12 payments, none above $70.", False),
        ("In the 90 days prior to the activity, ACC-1001 had made 12 payments, none above $80.", True),
        ("In the 90 days leading up to the activity, ACC-1001 had made 12 payments.", True),
        ("In the 90 days before the activity, ACC-1001 had made 11 payments.", False),
        ("In the 120 days before the activity, ACC-1001 had made 12 payments.", False),
        ("ACC-1001 had not made any payments in the 90 days before the activity.", False),
        ("ACC-4004 had not received any payments in the 90 days before the activity.", True),
        ("ACC-4004 had not made any payments in the 90 days before the activity.", False),  # nobody looked
        ("In those 90 days, ACC-1001 had not paid ACC-4004.", True),
        ("In those 90 days, ACC-1001 had not paid ACC-5005.", False),  # nor for this
        ("In those 90 days, ACC-1001 had not used device dev-77a.", False),
    ],
)
def test_the_look_back_supports_only_what_it_holds(text, holds):
    paid = EarlierActivity(
        party=A1.id, side="payer", payments=12, largest=Decimal(80), currency="USD", familiar=[DEVICE.id]
    )
    look_back = LookBack(days=90, parties=[paid, EarlierActivity(party=MULE.id, side="payee", payments=0)])
    assert status(text, SHEET.model_copy(update={"look_back": look_back})) == (GREEN if holds else FOR_A_PERSON)


def test_outcomes_are_for_a_person_where_no_column_tells_them():
    assert not FAN_IN.tells_outcomes
    said = "A payment of $831.04 from Farah Moreau was {}."
    assert {status(said.format(outcome), FAN_IN) for outcome in ("completed", "declined")} == {FOR_A_PERSON}


def seconds(text, checker):
    start = time.process_time()
    checker.check(Narrative(text=text))
    return time.process_time() - start


HOSTILE = ["ACC-1001 ", "ACC-1001, ", "$1,", "1 ", "one ", ".", "the ", "1-", "a@", "March 1, ", "( ", "A. ", "\n", " "]
HOSTILE += [
    "ACC-1001 paid $5 to ACC-4004 and " * 20 + "so. ",
    "the largest payment from " * 30 + "it. ",
    "a" * 99,
    "9" * 99,
]


@pytest.mark.parametrize("piece", HOSTILE, ids=lambda piece: repr(piece[:12]))
def test_hostile_text_of_a_filing_s_length_is_checked_at_once(piece):
    checker, sentence = FactChecker(SHEET), piece * (2400 // len(piece))
    assert seconds(piece * (17_000 // len(piece)), checker) < 3
    assert seconds(f"{sentence}. " * 7, checker) < 3


@pytest.mark.slow
def test_5000_transactions_and_999_subjects_are_checked_at_once():
    sheet = random_sheet(3, size=5000, people=2000)
    many = [Particulars(entity=10**6 + n, names=[f"Ann No{n}"], details=[f"{n} Row"]) for n in range(999)]
    sheet = sheet.with_particulars([*sheet.particulars, *many])
    assert seconds(compose(sheet).text, FactChecker(sheet)) < 3


def test_a_name_that_two_parties_have_is_supported_only_with_its_number():
    twins = {A1: Party(1, "account", "Ann Lee (1111)"), MULE: Party(4, "account", "Ann Lee (4444)")}
    row = replace(SHEET.transactions[0], payer=twins[A1], payee=twins[MULE], parties={"a": twins[A1], "b": twins[MULE]})
    sheet = Evidence(case=1, timezone="UTC", transactions=[row, replace(row, seq=2, time=row.time + timedelta(1))])
    said = "{} sent $1,200 on 1 March."
    marks = [status(said.format(name), sheet) for name in ("Ann Lee (1111)", "Ann Lee", "Ann Lee (4444)")]
    assert marks == [GREEN, FOR_A_PERSON, RED]


@pytest.mark.slow
def test_hundreds_of_wrong_amounts_are_checked_at_once_against_5000_transactions():
    text = "".join(f"It sent ${n}.17 somehow. The largest was ${n}. " for n in range(1, 300))
    assert seconds(text, FactChecker(random_sheet(3, size=5000, people=2000))) < 5


def test_a_refund_is_not_supported_as_a_payment_and_need_not_be_counted():
    first, *others = SHEET.transactions
    sheet = SHEET.model_copy(update={"transactions": [replace(first, amount=-first.amount), *others]})
    said = ["ACC-1001 paid $1,200 to ACC-4004.", "ACC-1001 made two payments.", "ACC-1001 made one payment."]
    assert [status(text, sheet) for text in said] == [FOR_A_PERSON] * 3


@pytest.mark.parametrize(
    ("verdict", "expected"), [("legitimate", GREEN), ("inconclusive", FOR_A_PERSON), ("", FOR_A_PERSON)]
)
def test_the_activity_was_found_to_be_fraud_only_if_all_of_it_was(verdict, expected):
    other = SHEET.reviews[0].model_copy(update={"alert": 4, "verdict": verdict})
    sheet = SHEET.model_copy(update={"reviews": [*SHEET.reviews, other]})
    assert status("A review found the activity to be fraud.", sheet) == expected


def test_part_of_an_added_fact_is_supported_only_in_its_place():
    first, second = "The caller told a lie.", "He never met the victim."
    sheet = SHEET.with_fact(f"{first} {second}", "Call log", "ana", SHEET.notes[0].at)
    assert status(f"{first} {second}", sheet) == GREEN
    assert status(f"Viktor Hale is the organiser. {second}", sheet) == FOR_A_PERSON
