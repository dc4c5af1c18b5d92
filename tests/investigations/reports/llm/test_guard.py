import re
from itertools import product
from random import Random

import pytest

from investigations.reports.composer import Slot, SlotKind, Statement, plan
from investigations.reports.llm import prompt
from investigations.reports.llm.client import ROOM_TO_THINK
from investigations.reports.llm.edits import mended, suggested_edits, without_refused_edits
from investigations.reports.llm.guard import SLOT, fault_in
from tests.investigations.reports.random_sheets import random_sheet
from tests.investigations.reports.sheets import SHEET

KINDS = {"period": "period", "count": "count", "amount": "amount", "date": "date", "days": "duration", "alerts": "id"}
STAGE = "{period}, {payer} paid {amount} to {payee} in {count}."
ATTEMPT = "{count} totaling {amount} from {payer} to {payee} were attempted but not completed."
CONTRAST = "In those {days}, {payer} had made {count}, none above {amount}, compared with {amount_2} on {date}."
REFUND = "{count} totaling {amount} were refunds or reversals of payments from {payer} to {payee}."
REVIEW = "A review of {alerts} {period} found the activity to be fraud."
FOUND = "The investigation identified {parties} as mules."
LARGEST = "The largest of these was for {amount} to {payee} on {date}."
ROLE = "{parties} appear to have acted as mules."


def statement(template):
    kinds = {name: SlotKind(KINDS.get(name.partition("_")[0], "name")) for name in SLOT.findall(template)}
    return Statement(template, {name: Slot(kind, name) for name, kind in kinds.items()})


@pytest.mark.parametrize(
    ("composed", "written"),
    [
        (STAGE, "{payer} transferred a total of {amount} to {payee} across {count} {period}."),
        (STAGE, "{period}, {amount} was sent to {payee} by {payer} in {count}."),
        (STAGE, "Additionally, {payee} received {amount} from {payer} {period}, through {count}."),
        (ATTEMPT, "{count} to {payee} from {payer}, worth {amount}, were attempted but did not go through."),
        (CONTRAST, "{payer} made {count} during those {days}, none exceeding {amount}, versus {amount_2} on {date}."),
        (REVIEW, "{period}, an examination of {alerts} concluded that the activity was fraudulent."),
        (LARGEST, "Among them, the biggest, worth {amount}, to {payee}, occurred on {date}."),
        (ROLE, "{parties} seem to have served as money mules."),
    ],
)
def test_the_same_statement_in_other_words_passes(composed, written):
    assert fault_in(written, statement(composed)) == ""


@pytest.mark.parametrize(
    ("composed", "written"),
    [
        (STAGE, "{period}, {payee} paid {amount} to {payer} in {count}."),
        (STAGE, "{period}, {payer} was paid {amount} by {payee} in {count}."),
        (STAGE, "{period}, {payer} received {amount} from {payee} in {count}."),
        (STAGE, "{period}, {amount} was paid to {payer} by {payee} in {count}."),
        (STAGE, "{period}, {payer} paid {amount} to {payee} in each of {count}."),
        (STAGE, "{period}, {payer} paid {amount} to {payee} in the {count}."),
        (STAGE, "{period}, {payer} paid over {amount} to {payee} in {count}."),
        (STAGE, "{period}, {payer} paid {amount} to {payee} in over {count}."),
        (STAGE, "{period}, {payer} paid {amount} in cash to {payee} in {count}."),
        (STAGE, "{period}, {payer} tried to pay {amount} to {payee} in {count}."),
        (STAGE, "{period}, {payer} paid {amount} to {payee} in {count}?"),
        (STAGE, "{period}, {payer} paid {amount!r} to {payee} in {count}."),
        (STAGE, "{period}, {payer} paid {amount}{ to {payee} in {count}."),
        (STAGE, "{period}, {payer} paid {amount} to {payee} in {count}. {payer} confessed."),
        (ATTEMPT, "{count} totaling {amount} from {payer} to {payee} were completed but not attempted."),
        (ATTEMPT, "{count} totaling {amount} from {payer} to {payee} were completed."),
        (ATTEMPT, "{count} of {amount} from {payer} to {payee} were attempted but not completed."),
        (
            CONTRAST,
            "In those {days}, {payer} had made {count}, none above {amount} on {date}, compared with {amount_2}.",
        ),
        (
            CONTRAST,
            "In those {days}, {payer} had made {count}, none above {amount_2}, compared with {amount} on {date}.",
        ),
        (
            CONTRAST,
            "{payer} had made {count}, none above {amount}, compared with {amount_2} on {date} in those {days}.",
        ),
        (REFUND, "{count} totaling {amount} from {payer} to {payee} were refunds or reversals of payments."),
        (REVIEW, "A review of {alerts} found the activity {period} to be fraud."),
        (ROLE, "{parties} acted as mules."),
        (ROLE, "{parties} appear to have acted as the mules."),
        (ROLE, "{parties} appear to have acted as organisers."),
    ],
)
def test_another_statement_is_refused(composed, written):
    assert fault_in(written, statement(composed))


@pytest.mark.parametrize(
    ("composed", "right", "wrong"),
    [
        ("There are {count}.", "There were {count}.", "There is {count}."),
        (FOUND, "The inquiry found that {parties} were mules.", "The inquiry found that {parties} was mules."),
        (FOUND, "{parties} were named by the inquiry as mules.", "{parties} was named by the inquiry as mules."),
        (FOUND, "The inquiry identified {parties} as mules.", "Inquiry identified {parties} as mules."),
        ("{parties} acted as a mule.", "{parties} was a mule.", "{parties} were a mule."),
        (ROLE, "{parties} seem to have acted as mules.", "{parties} seems to have acted as mules."),
        (ROLE, "{parties} appear to have served as mules.", "{parties} appear to have were mules."),
        (REVIEW, REVIEW.replace("A review", "An analysis"), REVIEW.replace("review", "analysis")),
        ("{payer} had not paid {payee}.", "{payer} did not pay {payee}.", "{payer} had not transferred {payee}."),
        ("Money was passed on.", "Funds were forwarded.", "Funds was forwarded."),
        (
            "{count} totaling {amount} went to {payee}.",
            "{count} worth {amount} were sent to {payee}.",
            "{count} worth {amount} was sent to {payee}.",
        ),
    ],
)
def test_bad_grammar_is_refused(composed, right, wrong):
    assert fault_in(right, statement(composed)) == ""
    assert fault_in(wrong, statement(composed))


def test_words_that_a_slot_brings_along_are_not_said_twice():
    written = "During the {Period}, the {payer} paid {amount} dollars to {payee} in {count} transactions."
    assert mended(written, statement(STAGE)) == STAGE
    own = "None of the {count} had paid {payee}."
    assert mended(own, statement(own)) == own


def test_a_refused_edit_is_undone_and_the_others_stay():
    written = "{period}, {payer} wired {amount} to {payee} across {count}, and fled."
    assert without_refused_edits(written, statement(STAGE)) == STAGE.replace(" in ", " across ")
    assert without_refused_edits("The police were called.", statement(STAGE)) == ""


@pytest.mark.slow
def test_each_composed_sentence_passes_and_no_corruption_of_it_does():
    random, statements = Random(1), [each for paragraph in plan(SHEET) for each in paragraph.statements]
    assert len(statements) > 15
    for each in statements:
        template, slots = each.template, list(each.slots)
        assert fault_in(template, each) == ""
        words = template.removesuffix(".").split()
        corrupted = [
            " ".join([*words[:place], added, *words[place:]]) + "."
            for added in ("not", "all", "never", "only", "each", "knowingly", "twice", "12", "Smith")
            for place in random.choices(range(len(words) + 1), k=3)
        ]
        corrupted += [
            SLOT.sub(lambda found, a=a, b=b: "{" + {a: b, b: a}.get(found[1], found[1]) + "}", template)
            for a in slots
            for b in slots
            if a < b and each.slots[a].kind == each.slots[b].kind
        ]
        weighty = re.finditer(r"\b(?:not|no|none|attempted|pending|suspected|appears?|most|largest|back) ", template)
        corrupted += [template[: found.start()] + template[found.end() :] for found in weighty]
        assert [written for written in corrupted if not fault_in(written, each)] == []


@pytest.mark.slow
def test_what_is_suggested_to_the_model_is_accepted():
    tried, sheets = 0, (SHEET, *map(random_sheet, range(8)))
    statements = {s.template: s for sheet in sheets for paragraph in plan(sheet) for s in paragraph.statements}
    for each, turn in product(statements.values(), range(3)):
        for old, new in suggested_edits(each, turn).items():
            written = re.sub(rf"(?i)(?<!\w){re.escape(old)}(?!\w)", new, each.template, count=1)
            tried += written != each.template
            assert fault_in(written, each) == "", written
    assert tried > 300


def test_a_request_and_its_answer_fit_4096_tokens_however_long_the_paragraph():
    batches = list(prompt.batches(dict(enumerate([CONTRAST] * 100))))
    assert [place for batch in batches for place in batch] == list(range(100))
    advice = {f"{n} of the composer": "the model's longer phrase" for n in range(50)}
    for batch in batches:
        characters = sum(len(each["content"]) + 20 for each in prompt.messages(list(batch.values()), advice))
        assert characters / 2.5 + max(ROOM_TO_THINK, prompt.output_limit(list(batch.values()))) <= 4096


@pytest.mark.parametrize(
    "answer",
    ["1. One.\n2. Two.", "Sure:\n```\n2) Two\n\n1) **One.**\n```\nAnything else?", "One.\nTwo.", "4. One.\n5. Two."],
)
def test_an_answer_is_read_by_its_numbers(answer):
    assert prompt.sentences_in(answer, 2) == ["One.", "Two."]
