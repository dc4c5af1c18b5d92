from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read_columns


def amounts(values, toml=BASE, **options):
    return read_columns(toml, amount=values, **options).rows["amount"].to_list()


@pytest.mark.parametrize(
    ("exact", "spellings"),
    [
        (
            "1234.5",
            ["1234.50", "1,234.50", "1.234,50", "1\xa0234,5", "1'234.50", "$1,234.50", "1.234,50 $", "1.2345E+03"],
        ),
        ("-12.5", ["-12.50", "(12.50)", "12.50-", "\u221212,5", "-$12.50", "$-12.50", "($12.50)", "USD -12.50"]),
        ("0", ["0", "-0", "0.00", "-0,0 €", "000"]),
        ("0.125", [".125", "0,125", "+0.1250", "\uff10.\uff11\uff12\uff15"]),
        ("1234567", ["1,234,567", "1.234.567", "12,34,567", "₹ 12,34,567.00", "001234567"]),
        ("99999999999999.99", ["99999999999999.99"]),
        ("608.05", ["608.0500000000001", "608.04999999999995", "608,0500000000001"]),
        ("-0.3", ["-0.30000000000000004"]),
        ("0.00000001", ["0.00000001"]),
        ("1.000000000000000001", ["1.000000000000000001"]),
    ],
)
def test_each_spelling_gives_the_exact_amount(exact, spellings):
    assert amounts(spellings) == [exact] * len(spellings)


@pytest.mark.parametrize(
    "bad", ["", "NaN", "inf", "-Infinity", "1e99", "12..5", "1,23,4", "12 CR", "ERR 500", "--5", "(-5)", "5%", "0x1f"]
)
def test_what_is_no_amount_rejects_its_row(bad):
    batch = read_columns(amount=["1", bad, "2"])
    assert batch.rows["amount"].to_list() == ["1", "2"]
    assert batch.rejected.select("line", "column").rows() == [(3, "amount")]


def test_typed_amounts_are_exact_and_never_ambiguous():
    floats = [1.234, 1e-7, 100.0, -0.0, float("nan"), float("inf"), None]
    assert amounts(floats, parquet=True) == ["1.234", "0.0000001", "100", "0"]
    assert amounts(pl.Series([Decimal("1.230"), Decimal("100.000")]), parquet=True) == ["1.23", "100"]
    assert amounts(pl.Series([0.1], dtype=pl.Float32), parquet=True) == ["0.1"]


def test_an_ambiguous_amount_follows_the_rest_of_the_file_or_the_mapping():
    assert amounts(["1.234", "12.5"]) == ["1.234", "12.5"]
    assert amounts(["1.234", "12,5"]) == ["1234", "12.5"]
    assert amounts(["1.234", "7"], BASE + 'decimal = ","') == ["1234", "7"]
    assert amounts(["1,234", "7", "12,5"], BASE + 'decimal = "."') == ["1234", "7"]


@pytest.mark.parametrize("values", [["1.234", "7"], ["$1,234"], ["1.234", "12.5", "12,5"]])
def test_an_amount_that_nothing_settles_gets_the_column_and_the_fix(values):
    with pytest.raises(InputError, match=r"column 'amount' is ambiguous.*`decimal = \"\.\"`"):
        amounts(values)


def test_rates_give_base_amounts_and_a_currency_without_one_rejects_its_row():
    toml = BASE + 'currency = { column = "ccy", base = "USD", rates = { EUR = 1.5 } }'
    batch = read_columns(
        toml, amount=["10", "€10", "10", "10", "€10", "$2"], ccy=["USD", "eur ", "GBP", "", "USD", "USD"]
    )
    assert batch.rows.select("amount", "currency", "base_amount").rows() == [
        ("10", "USD", 10),
        ("10", "EUR", 15),
        ("2", "USD", 2),
    ]
    assert batch.rejected["column"].to_list() == ["ccy", "ccy", "amount"]
    assert "'GBP' has no rate" in batch.rejected["reason"][0]


def test_amounts_with_different_signs_are_not_taken_for_one_currency():
    with pytest.raises(InputError, match="mixes currencies"):
        amounts(["$5", "€5"])


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_survives_any_countrys_spelling(values, marks):
    written = [f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    assert amounts(written) == amounts([str(value) for value in values])
    assert list(map(Decimal, amounts(written))) == values
