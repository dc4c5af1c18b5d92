from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import polars as pl
import pytest

from graphml.errors import InputError
from tests.graphml.data.samples import BASE, micros, read_columns, read_file

APART = 'time = { column = "at", clock = "clock", zone_column = "zone" }\namount = "amount"\n'
ZONES = {
    "PDT": "19:00",
    "PST": "20:00",
    "cest": "10:00",
    "MESZ": "10:00",
    "BST": "11:00",
    "SGT": "04:00",
    "CDT": "17:00",
    "GMT": "12:00",
    "UTC": "12:00",
    "Europe/Berlin": "10:00",
    "America/New_York": "16:00",
    "Eastern Time (US & Canada)": "16:00",
    "(GMT-05:00) Eastern Time (US & Canada)": "16:00",
    "(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna": "10:00",
    "Pacific Standard Time": "19:00",
    "Pacific Daylight Time": "19:00",
    "W. Europe Standard Time": "10:00",
    "British Summer Time": "11:00",
    "Arizona": "19:00",
    "Mumbai": "06:30",
    "London": "11:00",
    "+05:30": "06:30",
    "-0300": "15:00",
    "GMT-7": "19:00",
    "(GMT-07:00)": "19:00",
}


def times(toml=BASE, **columns):
    batch = read_columns(toml, **columns)
    assert batch.rejected.rows() == []
    return batch.rows["time"].to_list()


def test_a_zone_reads_alike_in_its_own_column_after_the_clock_and_after_the_time():
    expected, count = [micros(f"2025-07-01T{clock}Z") for clock in ZONES.values()], len(ZONES)
    dates = ["2025-07-01"] * count
    assert times(APART, at=dates, clock=["12:00:00"] * count, zone=list(ZONES)) == expected
    assert times(APART, at=dates, clock=[f"12:00 PM {zone}" for zone in ZONES], zone=[""] * count) == [*expected]
    assert times(at=[f"2025-07-01 12:00:00 {zone}" for zone in ZONES]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Tue Jul  1 12:00:00 PDT 2025",
        "Tue Jul 01 2025 12:00:00 GMT-0700 (Pacific Daylight Time)",
        "2025-07-01T12:00:00-07:00[America/Los_Angeles]",
        "2025-07-01 12:00:00 -0700 PDT",
        "Jul 1, 2025 12:00 pm PT",
    ],
)
def test_programs_ways_to_name_a_zone(text):
    assert times(at=[text]) == [micros("2025-07-01T19:00Z")]


def test_a_format_may_end_in_a_zone():
    toml = 'time = { column = "at", format = "%d|%m|%Y %H:%M %Z" }\ntimezone = "Asia/Tokyo"\namount = "amount"'
    expected = [micros("2025-07-01T19:00Z"), micros("2025-07-01T12:00Z")]
    assert times(toml, at=["01|07|2025 12:00 PDT", "01|07|2025 12:00 UTC"]) == expected


def test_dates_with_zone_names_show_their_order():
    assert times(at=["03/04/2025 10:00 CEST", "25/04/2025 10:00 CEST"])[0] == micros("2025-04-03T08:00Z")


def test_abbreviations_tell_the_repeated_hour_apart():
    first, second = times(APART, at=["2025-11-02"] * 2, clock=["01:30"] * 2, zone=["PDT", "PST"])
    assert (first, second) == (micros("2025-11-02T08:30Z"), micros("2025-11-02T09:30Z"))


@pytest.mark.parametrize(
    ("name", "home", "clock"),
    [
        ("IST", "Asia/Kolkata", "06:30"),
        ("IST", "Asia/Jerusalem", "10:00"),
        ("CST", "America/Chicago", "18:00"),
        ("CST", "Asia/Shanghai", "04:00"),
        ("AST", "Asia/Riyadh", "09:00"),
    ],
)
def test_an_ambiguous_abbreviation_needs_a_zone_that_uses_it(name, home, clock):
    at, expected = [f"2025-01-15 12:00 {name}"], [micros(f"2025-01-15T{clock}Z")]
    assert times(f'{BASE}timezone = "{home}"', at=at) == expected
    assert times(f'time = {{ column = "at", zone = "{home}" }}\namount = "amount"', at=at) == expected
    with pytest.raises(InputError, match=f"'{name}' is ambiguous.*`zone`"):
        times(f'{BASE}timezone = "America/New_York"', at=at)


def test_an_unknown_zone_or_clock_rejects_its_row_and_a_blank_one_is_the_default():
    batch = read_columns(
        APART + 'timezone = "Europe/Berlin"',
        at=["2025-01-15"] * 4,
        clock=["12:00", "", "12:00", "noon"],
        zone=["", "UTC", "Mars", "UTC"],
    )
    assert batch.rows["time"].to_list() == [micros("2025-01-15T11:00Z"), micros("2025-01-15T00:00Z")]
    assert batch.rejected.rows() == [
        (4, "zone", "'Mars' is not a known time zone"),
        (5, "clock", "'noon' is not a time of day"),
    ]


@pytest.mark.parametrize("day", [["15-JAN-2025"], ["2025-01-15T00:00:00+01:00"], [date(2025, 1, 15)], [20250115]])
@pytest.mark.parametrize(
    "clock",
    [
        *(["6:05:09 PM"], ["18.05.09"], ["180509"], [180509], ["1899-12-30 18:05:09"], [0.753576389]),
        *([time(18, 5, 9)], [timedelta(hours=18, seconds=309)], [datetime(1970, 1, 1, 18, 5, 9, tzinfo=UTC)]),
    ],
)
def test_a_date_and_a_clock_of_any_type(day, clock):
    assert times(APART, parquet=True, at=day, clock=clock, zone=["CET"]) == [micros("2025-01-15T17:05:09Z")]


def test_a_workbooks_date_and_clock(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["at", "clock", "zone", "amount"])
    for clock in (time(18, 5, 9), time(0), timedelta(hours=7)):
        book.active.append([date(2025, 1, 15), clock, "CET", 5])
    book.save(tmp_path / "book.xlsx")
    expected = ["2025-01-15T17:05:09Z", "2025-01-14T23:00Z", "2025-01-15T06:00Z"]
    assert read_file(tmp_path / "book.xlsx", APART).rows["time"].to_list() == list(map(micros, expected))


def test_a_format_with_hours_covers_the_clock():
    toml = 'time = { column = "at", clock = "clock", format = "%y%m%d %H%M" }\namount = "amount"'
    assert times(toml, at=["250115"], clock=["1805"]) == [micros("2025-01-15T18:05Z")]


def test_a_file_in_utc_keeps_its_times_while_the_day_is_local():
    rest = 'amount = "amount"\ntimezone = "America/Chicago"\nlabel = "fraud"\nlabel_time = "told"\n'
    columns = {"at": ["2025-01-15 12:00"], "fraud": ["1"], "told": ["2025-01-20 12:00"]}
    batch = read_columns('time = { column = "at", zone = "UTC" }\n' + rest, **columns)
    assert (batch.rows["time"][0], batch.facts["known_at"][0]) == (
        micros("2025-01-15T12:00Z"),
        micros("2025-01-20T12:00Z"),
    )


def test_a_zone_in_a_columns_name_changes_nothing():
    toml = 'time = "Created (UTC)"\namount = "amount"\ntimezone = "America/Chicago"'
    assert times(toml, **{"Created (UTC)": ["2025-01-15 12:00"]}) == [micros("2025-01-15T18:00Z")]


def test_a_row_over_a_day_ahead_is_rejected():
    now = datetime.now(UTC)
    batch = read_columns(parquet=True, at=pl.Series([now, now + timedelta(hours=23), now + timedelta(hours=25)]))
    assert batch.rows.height == 2
    assert batch.rejected["reason"].item().endswith("is over a day in the future")
