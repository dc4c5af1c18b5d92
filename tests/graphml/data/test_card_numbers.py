import random
import re
import uuid
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.data.canonical_names import masked_whole
from graphml.data.cards import mask_cards
from tests.graphml.data.test_cards import with_check_digit

WIDE = str.maketrans("0123456789", "０１２３４５６７８９")  # noqa: RUF001


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.from_regex(r"4[0-9]{14}|5[1-5][0-9]{13}|3[47][0-9]{12}|62[0-9]{16}", fullmatch=True),
    st.sampled_from(["", " ", ".", "/", "-", "_", ",", " - ", "\n", "\r\n", "\xa0", "\u202f", "\u2013", " " * 9]),
    st.sampled_from(
        ["{}", "card_{}", "visa{}.pdf", "{} 12/27", "{}/12/27 123", "{}12/27", "ref 12 {}", "1.{}", "{0}, {0}"]
    ),
    st.sampled_from([{}, WIDE]),
)
def test_no_spelling_keeps_the_number(body, gap, sentence, digits):
    card = with_check_digit(body)
    typed = sentence.format(gap.join(re.findall(r"\d{1,4}", card)).translate(digits))
    for masked in (mask_cards(typed), masked_whole(f"of {typed}")):
        assert "••••" in masked
        assert card[:12] not in "".join(str(int(digit)) for digit in re.findall(r"\d", masked))


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("card_4532015112830366.png", "card_•••• 0366.png"),
        ("12:30:45,4532 0151 1283 0366,9.50", "12:30:45,•••• 0366,9.50"),
        ("3782 822463 10005", "•••• 0005"),
        ("Card 4532, 0151, 1283, 0366, lost", "Card •••• 0366, lost"),
        ("3782; 822463; 10005", "•••• 0005"),
        ("?q=4532+0151+1283+0366", "?q=•••• 0366"),
        ("4532%200151%201283%200366", "•••• 0366"),
        ("card%204532%2D0151%2d1283&nbsp;0366", "card%20•••• 0366"),
        ("45320151128303664532015112830366", "•••• 0366•••• 0366"),
        ("4532 0151 1283 0366378282246310005 12/27", "•••• 0366•••• 0005 12/27"),
        ("45320151128303661227", "•••• 03661227"),
        ("45 32 01 51 12 83 03 66 12/27", "•••• 0366 12/27"),
        ("4532 0151 12\n83 0366", "•••• 0366"),
        ("4 5 3 2 0 1 5 1 1 2 8 3 0 3 6 6", "•••• 0366"),
    ],
)
def test_only_the_number_is_cut(typed, masked):
    assert mask_cards(typed) == masked


def test_lists_of_other_numbers_stay_whatever_their_check_digit():
    generator = random.Random(0)
    number = generator.randrange
    kinds = [
        lambda: str(date(2024, 1, 1) + timedelta(number(900))),
        lambda: f"{number(1, 29):02}/{number(1, 13):02}/2025 {number(24):02}:{number(60):02}",
        lambda: f"{number(100, 10**7) / 100:,.2f}",
        lambda: f"{number(100, 10**6) / 100:.2f}",
        lambda: f"+49 151 {number(10**7, 10**8)}",
        lambda: str(number(1000, 10**4)),
        lambda: f"0049151{number(10**7, 10**8)}",
        lambda: f"415-555-{number(10**4):04}",
        lambda: ".".join(str(number(256)) for _ in range(4)),
        lambda: f"{generator.getrandbits(256):064x}",
        lambda: str(generator.random()),
    ]
    for kind in kinds:
        for joint in [", ", " and "] * 40:
            text = joint.join(kind() for _ in range(5))
            assert mask_cards(text) == text
    for kind in kinds[:4]:
        for joint in [" ", "\n"] * 40:
            text = joint.join(kind() for _ in range(5))
            assert mask_cards(text) == text


@pytest.mark.parametrize(
    "typed",
    [
        *("4532015112830367", "453201511283036", "45320151128303666", "4532 0151 1283 0367", "4532-0151-128-0366"),
        *("3782 822463 10006", "5555.5555.5555.4445x", "4532, 0151, 1283, 0366"),
    ],
)
def test_a_message_cuts_a_mistyped_card_too(typed):
    assert re.fullmatch(r"•••• \d{4}x?", masked_whole(typed))


def test_messages_and_samples_show_honest_values_whole():
    generator = random.Random(0)
    number, pick = generator.randrange, generator.choice

    def time(joint, places, zone):
        clock = ":".join(f"{number(24):02}" for _ in range(3))
        return f"{date(2024, 1, 1) + timedelta(number(900))}{joint}{clock}.{number(10**places):0{places}}{zone}"

    def ids(places, joint):
        return joint.join(str(number(10 ** (places - 1), 10**places)) for _ in range(number(3, 8)))

    kinds = [
        lambda: time(pick("T "), pick([3, 6, 9]), pick(["+0000", "-0500", "-05:00", " +0100", "Z"])),
        lambda: f"2025{number(1, 13):02}{number(1, 29):02}{number(10**9):09}",
        lambda: str(uuid.UUID(int=generator.getrandbits(128))),
        lambda: f"DE{number(10, 99)} " + " ".join(str(number(1000, 10**4)) for _ in range(4)) + " 00",
        lambda: f"GB{number(10, 99)}WEST{number(10**13, 10**14)}",
        lambda: f"{pick(['+', '00'])}49 151 {number(10**7, 10**8)}",
        lambda: f"+86{number(10**10, 10**11)}",
        lambda: str(number(17 * 10**17, 18 * 10**17) // pick([1, 10**3, 10**6, 10**9])),
        lambda: f"{number(10**15) / 100:,.2f}",
        lambda: f"{number(10**14) / 100:.2f}",
        lambda: str(generator.random() * 10 ** number(8)),
        lambda: ids(number(5, 13), pick([",", ", ", " ", "\n", ";", "|"])),
        lambda: ".".join(str(number(256)) for _ in range(4)),
    ]
    values = ["2025-11-02T06:32:35.000000+0000", *(kind() for kind in kinds for _ in range(300))]
    assert [value for value in values if masked_whole(value) != value] == []
