import random
from contextlib import suppress

import phonenumbers
import polars as pl
import pytest

from graphml.data.entities import read_usual_entity
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, read_columns


def entities(entity_type, values, settings="", **options):
    toml = f'{BASE}{settings}\n[entities]\nwho = {{ type = "{entity_type}" }}'
    return read_columns(toml, who=values, **options).rows["entity:who"].to_list()


@pytest.mark.parametrize(
    ("entity_type", "stored", "spellings"),
    [
        ("phone", "+442079460958", ["+44 20 7946 0958", "+44 (0)20 7946-0958", "0044 20 7946 0958", "+4402079460958"]),
        ("phone", "4155552671", ["(415) 555-2671", "415.555.2671", "4155552671.0"]),
        ("phone", "02079460958", ["020 7946 0958"]),
        ("phone", "+14155552671x12", ["+1 415 555 2671 ext. 12"]),
        ("phone", "Ask Reception 2", []),
        ("email", "ann@example.com", [" Ann@Example.COM ", "Ann Lee <ann@example.com>", "mailto:ann@example.com"]),
        ("billing_email", "a.nn+x@bücher.example", ["A.nn+x@xn--bcher-kva.example"]),
        ("email", "Not An Address", []),
        ("ip", "2001:db8::1", ["2001:0DB8:0000:0000:0000:0000:0000:0001", "[2001:db8::1]"]),
        ("IP address", "192.0.2.1", ["::ffff:192.0.2.1"]),
        ("ip", "IP-64", []),
        ("address", "12 rue emile apt 4", ["12  Rue Émile, Apt. 4", "\uff11\uff12 RUE E\u0301MILE\nAPT 4"]),
        ("address", "hauptstrasse 1.5", ["Hauptstraße 1.5", "HAUPTSTRASSE 1.5"]),
        ("user", "007", [" 007", "'007'", "'007", '="007"']),
        ("user", "123", ["123.0"]),
    ],
)
def test_spellings_of_one_entity_become_its_stored_value(entity_type, stored, spellings):
    assert set(entities(entity_type, [stored, *spellings])) == {stored}


def test_a_stated_country_joins_national_and_international_numbers():
    assert set(entities("phone", ["020 7946 0958", "+442079460958"], 'phone_country = "GB"')) == {"+442079460958"}


def test_ordinary_ids_stay_as_they_are():
    ids = ["0", "00", "000000", "1111", "1111111111", "7", "007", "Ab", "aB", "8000E1234", "1.5", "-1"]
    assert entities("user", ids) == ids


@pytest.mark.parametrize(
    ("entity_type", "values"),
    [
        ("user", ["", " ", "N/A", "null", "None", "unknown", "-", "???", "0000000000", "#REF!"]),
        ("device", ["00000000-0000-0000-0000-000000000000", "00:00:00:00:00:00"]),
        ("card", ["0000 0000 0000 0000"]),
        ("phone", ["0", "000-000-0000", "+1 000 000 0000", "999 999 9999", "1234567890"]),
        ("email", ["none@none.com", "NoEmail@shop.example"]),
        ("ip", ["0.0.0.0", "::", "0:0:0:0:0:0:0:0"]),
    ],
)
def test_blanks_and_placeholders_link_nothing(entity_type, values):
    assert set(entities(entity_type, values)) == {None}


def test_typed_ids_read_as_their_text():
    assert entities("user", [0, 12, None], parquet=True) == ["0", "12", None]
    assert entities("user", [0.0, 1e15, float("nan")], parquet=True) == ["0", "1000000000000000", None]


@pytest.mark.parametrize(
    "values", [["1.23E+15"], ["1,23E+15"], ["4e+15"], [1.2e17], pl.Series([2.0**25], dtype=pl.Float32)]
)
def test_ids_that_lost_digits_refuse_the_file(values):
    with pytest.raises(InputError, match=r"Column 'who' .* as text"):
        entities("user", values, parquet=True)


def test_a_key_of_several_columns_needs_them_all_and_keeps_them_apart():
    toml = BASE + '[entities]\nfrom = { type = "account", columns = ["bank", "number"] }'
    batch = read_columns(toml, bank=["01", "0", "a|b", "a", "01", ""], number=["2", "12", "c", "b|c", "", "2"])
    assert batch.rows["entity:from"].to_list() == ["01|2", "0|12", r"a\|b|c", r"a|b\|c", None, None]


def test_an_address_in_several_columns_needs_only_its_first():
    toml = BASE + '[entities]\nhome = { type = "address", columns = ["street", "flat", "town"] }'
    batch = read_columns(toml, street=["1 Elm Way", ""], flat=["", ""], town=["Leeds", "Leeds"])
    assert batch.rows["entity:home"].to_list() == ["1 elm way leeds", None]


def test_an_overlong_value_rejects_its_row():
    assert entities("user", ["a" * 255, "a" * 256]) == ["a" * 255]


def test_an_international_number_reads_as_the_library_parses_it():
    rng = random.Random(0)
    for code in [*phonenumbers.COUNTRY_CODE_TO_REGION_CODE, 999, "011 44", "00 44"]:
        for country in (None, "US", "GB") * 4:
            national = rng.choice(["", "", "0", "1", "8", "9", "15"]) + str(rng.randrange(10 ** rng.randint(5, 10)))
            written, expected = f"+{code} {national}", f"+{code}{national}".replace(" ", "")
            with suppress(phonenumbers.NumberParseException):
                if phonenumbers.is_possible_number(number := phonenumbers.parse(written, country)):
                    expected = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            assert read_usual_entity(written, "phone", country, b"") == expected
