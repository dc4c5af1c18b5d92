from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphml import humanize


@given(st.decimals(allow_nan=False, allow_infinity=False, min_value=-(10**30), max_value=10**30, places=9))
def test_money_is_never_rounded(amount):
    assert Decimal(humanize.money(amount, None).replace(",", "")) == amount


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (humanize.money(Decimal("1234.5"), "EUR"), "EUR 1,234.50"),
        (humanize.count(2, humanize.noun("ip")), "2 IP addresses"),
        (humanize.count(1200, humanize.noun("billing_country")), "1,200 billing countries"),
        (humanize.some_of(["a", "b", "c", "d"], 2), "a, b and 2 others"),
        (humanize.percent(0.9999), ">99%"),
        (humanize.period(date(2019, 3, 1), date(2019, 3, 1)), "on 1 March 2019"),
        (humanize.period(date(2019, 2, 27), date(2019, 3, 1)), "between 27 February and 1 March 2019"),
        (humanize.period(date(2018, 3, 1), date(2019, 3, 2)), "between 1 March 2018 and 2 March 2019"),
    ],
)
def test_it_reads_as_people_write(said, expected):
    assert said == expected
