from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from investigations import wording


@given(st.decimals(allow_nan=False, allow_infinity=False, min_value=-(10**30), max_value=10**30, places=9))
def test_money_is_never_rounded(amount):
    assert Decimal(wording.money(amount, None).replace(",", "")) == amount


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (wording.money(Decimal("1234.5"), "EUR"), "EUR 1,234.50"),
        (wording.count(2, wording.noun("ip")), "2 IP addresses"),
        (wording.count(1200, wording.noun("billing_country")), "1,200 billing countries"),
        (wording.some_of(["a", "b", "c", "d"], 2), "a, b and 2 others"),
        (wording.percent(0.9999), ">99%"),
        (wording.period(date(2019, 3, 1), date(2019, 3, 1)), "on 1 March 2019"),
        (wording.period(date(2019, 2, 27), date(2019, 3, 1)), "between 27 February and 1 March 2019"),
        (wording.period(date(2018, 3, 1), date(2019, 3, 2)), "between 1 March 2018 and 2 March 2019"),
    ],
)
def test_it_reads_as_people_write(said, expected):
    assert said == expected
