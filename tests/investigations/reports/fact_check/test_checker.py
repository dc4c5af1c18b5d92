from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from investigations.reports.fact_check import FactChecker, check
from investigations.reports.narrative_text import Narrative, describes_attachment
from tests.investigations.reports.sheets import SHEET

CHECKER = FactChecker(SHEET)
GREEN, FOR_A_PERSON, RED = "supported", "not_checkable", "contradicted"

# In <a|b|?c> the first is true and each other is false. A false one is contradicted, or with a ? not supported.
# A true passage that begins with + is supported, and one with ? at least not contradicted.
PASSAGES = Path(__file__).with_name("passages.txt").read_text(encoding="utf-8").splitlines()


def versions(passage):
    """The true passage, and then each with one false choice, with the statuses that it may have."""
    parts = [part.split("|") for piece in passage[2:].replace("\\n", "\n").split("<") for part in piece.split(">")]
    yield "".join(part[0] for part in parts), {GREEN} if passage[0] == "+" else {GREEN, FOR_A_PERSON}
    for place, choices in enumerate(parts):
        for choice in choices[1:]:
            text = "".join(choice.lstrip("?") if n == place else part[0] for n, part in enumerate(parts))
            yield text, {RED, FOR_A_PERSON} if choice.startswith("?") else {RED}


def checked(text):
    return CHECKER.check(Narrative(text=text))


def worst(text):
    return min(sentence.status for sentence in checked(text).sentences)


@pytest.mark.parametrize("passage", PASSAGES)
def test_no_true_passage_is_contradicted_and_no_false_one_supported(passage):
    assert [(text, worst(text)) for text, allowed in versions(passage) if worst(text) not in allowed] == []


@pytest.mark.parametrize(
    "text",
    [
        "The pattern suggests that the accounts were run by the same hands.",
        "ACC-4004 passed on most of the $5,457.50 that it received.",
        "ACC-4004 forwarded 95% of the money.",
        "ACC-1001 wangled $1,200.",
        "ACC-1001 never paid ACC-5005.",
        "There was a transaction of $3,000 from ACC-2002.",
        "The analyst noted that the victim called on 20 March 2024 about a loss of $7,777.",
        "ACC-2002 is a mule.",
        "The bank received three complaints.",
        "The victim called on 20 March 2024 about a loss of $7,777.",  # a note is no source
        "ACC-1001 was opened on 1 March 2024.",
        "ACC-4004 had a balance of $5,200.",
        "ACC-4004 kept $257.50.",
        "Am 1. März 2024 überwies ACC-1001 1.200 USD an ACC-4004.",
        "ACC-5005 zahlte am 9. März 2024 640,10 EUR an Café Müller.",
        "Mallory paid $1,200 to ACC-4004.",  # who may hold ACC-1001
        "ACC-1001 wired $1,200 to ACC-4004.",  # no column tells the channel
        "ACC-4004 paid $5,200 to ACC-5005, and then ACC-1001 paid $1,200.",
    ],
)
def test_what_code_cannot_settle_is_neither_supported_nor_contradicted(text):
    assert worst(text) == "not_checkable"


@pytest.mark.parametrize(
    "text",
    [
        "Dormancy preceded the burst of activity.",
        "This SAR is filed under 31 U.S.C. 5318(g) and 31 CFR 1020.320.",
        "A Section 314(b) request has not been made.",
        "The Bank's Financial Intelligence Unit referred the matter to the Money Laundering Reporting Officer.",
        "Enhanced Due Diligence was performed and Know Your Customer records were reviewed.",
        "The Bank will continue to monitor the accounts and will conduct a 90-day review.",
    ],
)
def test_the_usual_phrases_of_a_filing_are_not_taken_for_invented_facts(text):
    assert worst(text) != "contradicted"


@pytest.mark.parametrize(
    "text",
    [
        "ACC-1001 paid $1,200 on 31 February 2024.",
        "ACC-1001 did not pay ACC-4004.",
        "None of the transfers to ACC-4004 exceeded $2,000.",
        "[ACCOUNT_9] paid $1,200 to ACC-4004.",
        "ACC-10011 paid $1,200.",
        "Only ACC-1001 paid ACC-4004.",
        "The largest recipient was ACC-1001.",
        "Viktor Hale was born on 18 May 1980.",
        "The holder reported a further loss of $7,431.55.",
    ],
)
def test_a_fact_that_fits_nothing_is_contradicted(text):
    assert worst(text) == RED


def test_a_sentence_has_its_span_rows_evidence_and_the_place_of_its_fault():
    text = "ACC-1001 paid $1,200 on 1 March.\n\nACC-1001 paid $975.52 on 4 March."
    good, bad = checked(text).sentences
    assert (text[good.start : good.end], good.rows, good.evidence) == (good.text, [1], ["E1", "T1"])
    [problem] = bad.problems
    assert (text[problem.start : problem.end], bad.rows) == ("$975.52", [4])
    assert "USD 975.25" in problem.message


def test_a_sentence_may_begin_with_a_name_in_lower_case():
    text = "It is odd, etc. and so on. dev-77a was used by ACC-1001. café müller received €640.10. dev-99z was too."
    statuses = [each.status for each in checked(text).sentences]
    assert statuses == ["not_checkable", "supported", "supported", "contradicted"]


def test_citations_are_kept_through_edits_and_never_decide_a_status():
    narrative = Narrative.of([[("It looks planned.", ["P2"]), ("ACC-1001 paid $1,300.", ["T1"])]])
    first, second = check(narrative, SHEET).sentences
    assert (first.status, first.evidence, second.status) == ("not_checkable", ["P2"], "contradicted")
    assert narrative.edited("Hello. It looks planned. ACC-1001 paid $1,200.").citations == {"It looks planned.": ["P2"]}


def test_an_added_fact_supports_its_own_words_and_lifts_the_block_on_others():
    fact, reworded = "ACC-4004 paid $990 in cash on 20 March 2024.", "On 20 March, ACC-4004 withdrew $990."
    sheet = SHEET.with_fact(fact, "Memo", "ana", SHEET.notes[0].at)
    quoted, other = check(Narrative(text=f"{fact} {reworded}"), sheet).sentences
    assert (worst(fact), worst(reworded)) == (RED, RED)
    assert (quoted.status, quoted.evidence, other.status) == (GREEN, ["F2"], FOR_A_PERSON)


def test_what_is_missing_is_flagged_until_it_is_said():
    gaps = checked("ACC-4004 was involved.").missing
    assert [gap.kind for gap in gaps] == ["subject", "total", "total", "dates", "reason"]
    assert "ACC-5005" in gaps[0].message
    text = "In March 2024, $10,657.50 and €640.10 were paid. ACC-4004 paid Viktor Hale, which suggests laundering."
    assert checked(text).missing == []


@pytest.mark.parametrize(
    ("text", "described"),
    [
        ("See the attached CSV file.", True),
        ("The transactions are attached.", True),
        ("The victim attached a screenshot.", False),
        ("The victim opened an email attachment.", False),
    ],
)
def test_the_attachment_is_missed_exactly_when_it_would_not_be_filed(text, described):
    gaps = check(
        Narrative(text=text),
        SHEET.model_copy(update={"transactions": sorted(SHEET.transactions * 2, key=lambda e: e.seq)}),
    ).missing
    assert (describes_attachment(text), "attachment" in [gap.kind for gap in gaps]) == (described, not described)


WORDS = sorted({word for passage in PASSAGES for word in next(versions(passage))[0].split(" ")} | {"(", ")", "0", "\n"})


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=25))
def test_any_text_is_checked_and_its_sentences_cover_it(words):
    text = " ".join(words)
    sentences = checked(text).sentences
    assert "".join("".join(sentence.text for sentence in sentences).split()) == "".join(text.split())
    assert all(
        each.start <= problem.start <= problem.end <= each.end for each in sentences for problem in each.problems
    )
