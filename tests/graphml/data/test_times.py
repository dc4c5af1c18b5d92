from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphml.clock import to_micros
from graphml.errors import InputError
from tests.graphml.data.samples import BASE, micros, read_columns

NEW_YORK = 'timezone = "America/New_York"\n'


def times(values, toml=BASE, **options):
    return read_columns(toml, at=values, **options).rows["time"].to_list()


def stated(details):
    return f'amount = "amount"\ntime = {{ column = "at", {details} }}\n'


@pytest.mark.parametrize(
    ("moment", "spellings"),
    [
        (
            "2025-03-14T04:00Z",
            ["2025-03-14", "2025/3/14", "20250314", "14.03.25", "14/03/2025", "3/14/25", "14-Mar-25"],
        ),
        (
            "2025-03-14T04:00Z",
            ["March 14th, 2025", "Friday, 14 March 2025", "14MAR2025:00:00:00", "3/14/2025 12:00 AM"],
        ),
        (
            "2025-03-14T19:05Z",
            ["2025-03-14T15:05:00", "2025-03-14 15:05", "Mar 14, 2025 at 3:05 p.m.", "20250314150500"],
        ),
        ("2025-03-14T19:05Z", ["2025-03-14T19:05:00Z", "2025-03-14 19:05:00 UTC", "Fri, 14 Mar 2025 19:05:00 GMT"]),
        ("2025-03-14T19:05Z", ["2025-03-15T00:35:00+05:30", "2025-03-14 11:05:00 -0800", "2025-03-14 20:05:00+01"]),
        ("2025-03-14T19:05:00.123456Z", ["2025-03-14T19:05:00.123456789Z", "2025-03-14 15:05:00,123456"]),
        ("2025-03-09T07:30Z", ["2025-03-09 02:30:00"]),  # skipped by daylight saving
        ("2025-11-02T05:30Z", ["2025-11-02 01:30:00"]),  # repeated by it
    ],
)
def test_usual_spellings_read_alike_alone_and_together(moment, spellings):
    assert times(spellings, BASE + NEW_YORK) == [micros(moment)] * len(spellings)
    assert times(spellings[:1], BASE + NEW_YORK) == [micros(moment)]


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "soon",
        "2025-02-30",
        "2025-03-01 25:00",
        "2025-03-01 13:00 PM",
        "2025-03-01 10:00 XYZ",
        "0001-01-01",
        "25-03-04",
        "1741000000",
    ],
)
def test_what_is_no_time_rejects_its_row(bad):
    assert read_columns(at=["2025-03-01", bad]).rejected.select("line", "column").rows() == [(3, "at")]


def test_the_order_of_day_and_month_comes_from_the_file_or_the_mapping():
    april, march = micros("2025-04-03T00:00Z"), micros("2025-03-04T00:00Z")
    assert times(["03/04/2025", "13/04/2025"])[0] == april
    assert times(["03/04/2025", "03/13/2025"])[0] == march
    assert times(["03/04/2025"], BASE + 'date_order = "month-first"') == [march]
    assert times(["03/04/2025"], stated('format = "%d/%m/%Y"')) == [april]


@pytest.mark.parametrize("values", [["03/04/2025", "05/05/2025"], ["03/04/2025", "13/04/2025", "04/13/2025"]])
def test_an_order_that_nothing_settles_gets_the_column_and_the_fix(values):
    with pytest.raises(InputError, match=r"'03/04/2025' in column 'at' is ambiguous.*date_order"):
        times(values)


@pytest.mark.parametrize(
    ("details", "value", "moment"),
    [
        ('unit = "s"', "1741946400.25", "2025-03-14T10:00:00.25Z"),
        ('unit = "ms"', "1741946400001", "2025-03-14T10:00:00.001Z"),
        ('unit = "ns"', "1741946400000001999", "2025-03-14T10:00:00.000001Z"),
        ('unit = "h", origin = 2025-03-09', "24", "2025-03-10T05:00Z"),
        ('unit = "d", origin = 2025-03-09', "1", "2025-03-10T04:00Z"),
        ('unit = "d", origin = 1899-12-30', "45730.4166666667", "2025-03-14T14:00Z"),
        ('unit = "m", origin = 2025-03-09T00:00:00Z', "90", "2025-03-09T01:30Z"),
        ('format = "%y%m%d %H%M%S.%f"', "250314 100000.5", "2025-03-14T14:00:00.5Z"),
        ('format = "%Y-%d-%m %H:%M %z"', "2025-04-03 10:00 +0100", "2025-03-04T09:00Z"),
    ],
)
def test_stated_units_and_formats(details, value, moment):
    assert times([value, "x"], stated(details) + NEW_YORK) == [micros(moment)]


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %Q", "%Z %Y-%m-%d %H:%M"])
def test_a_format_that_cannot_work_is_named(pattern):
    with pytest.raises(InputError, match="format"):
        times(["2025-03-01 10:00 EST"], stated(f'format = "{pattern}"'))


def test_typed_times_keep_their_zone_or_take_the_mappings():
    zoned = pl.Series([datetime(2025, 3, 14, 5, tzinfo=ZoneInfo("Europe/Berlin"))])
    naive = pl.Series([date(2025, 3, 14)])
    for column in (zoned, naive, naive.cast(pl.Datetime("ms")), naive.cast(pl.Datetime("ns"))):
        assert times(column, BASE + NEW_YORK, parquet=True) == [micros("2025-03-14T04:00Z")]


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.dates(date(1990, 1, 1), date(2024, 1, 1)),
    st.sampled_from(["Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe"]),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%b %d, %Y %I:%M %p"]),
)
def test_a_year_of_wall_clock_times_agrees_with_zoneinfo(start, zone, pattern):
    first = datetime(start.year, start.month, start.day, tzinfo=UTC)
    moments = [(first + timedelta(minutes=97 * step)).replace(tzinfo=ZoneInfo(zone)) for step in range(5500)]
    read = times([moment.strftime(pattern) for moment in moments], f'{BASE}timezone = "{zone}"')
    assert read == list(map(to_micros, moments))


def test_a_typed_date_beyond_the_calendar_rejects_its_row():
    assert times(pl.Series([1, 2**31 - 1], dtype=pl.Int32).cast(pl.Date), parquet=True) == [micros("1970-01-02T00:00Z")]
