"""The usual spellings of a date and time, rewritten as ISO 8601 and parsed by Polars."""

import polars as pl

from graphml.clock import DAY, SECOND
from graphml.data.cells import VALUE, apply, as_text, without_blanks
from graphml.data.conventions import Ambiguity
from graphml.data.zones import split_zones

_MONTHS = (  # in English, German, French, Spanish, Portuguese, Dutch and Italian
    "january januar jänner janvier enero janeiro januari gennaio",
    "february februar février fevrier febrero fevereiro februari febbraio",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio mei maggio",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
_MONTH_NUMBERS = {
    spelling: str(number)
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"  # juin or juillet
}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_CLOCK = (
    r"^(?<date>.*?\d)(?:(?:t|,? |,? (?:at|um|à|às|a las|om|alle) | - |:|_)(?<hour>\d{1,2})[:.](?<minute>\d\d)"
    r"(?:[:.](?<second>\d\d)(?:[.,](?<fraction>\d+))?)? ?(?:(?<half>[ap])\.?m\.?)?"
    r" ?(?<utc>z|utc|gmt)?(?:(?<sign>[+-])(?<hours>[01]?\d)(?::?(?<minutes>[0-5]\d))?(?: utc)?)?)?$"
)
_YEAR = r"(?<year>\d{4}|\d\d)"
_DATES = (
    r"^(?<year>\d{4})[-/.](?<month>\d\d?|[a-z]+)[-/.](?<day>\d\d?)$",
    r"^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$",
    rf"^(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?{_YEAR}$",  # with dots, the day comes first everywhere
    rf"^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?<month>\p{{L}}+)\.?,?[-/ ]?{_YEAR}$",
    rf"^(?<month>[a-z]+)\.?[-/ ](?<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ]{_YEAR}$",
)
# 25-03-04 is left out: its year may as well be first.
_EITHER_ORDER = r"^\d\d?(?:/\d\d?/(?:\d{4}|\d\d)|-\d\d?-\d{4})$"
_HAS_MINUTES = r"^[^:]*[T ][0-9][0-9]?:[0-5][0-9](?::[0-5][0-9]|[ Z+-]|$)"
_MINUTES = r":[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(?:\.\d+)?(?:Z|\+00:?00)?$"


def _readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Day-first and month-first readings, as `stamp` makes them."""
    if text.str.contains(_ISO).all():
        wall = (
            VALUE.str.strip_suffix("Z")
            .str.strip_suffix("+00:00")
            .str.strip_suffix("+0000")
            .str.replace(" ", "T", literal=True)
        )
        stamps = apply(text, stamp(_parse_iso(wall), VALUE.str.contains("[Z+]")))
        return stamps, stamps
    text, _ = split_zones(text)
    # Without its minutes and seconds, a batch has few distinct times to take the long way.
    within = apply(text, pl.when(VALUE.str.contains(_HAS_MINUTES)).then(VALUE.str.extract(_MINUTES, 0)))
    hours = text.zip_with(within.is_null(), text.str.replace(_MINUTES, ":00:00"))
    minutes = VALUE.str.slice(1, 2).cast(pl.Int64)
    seconds = minutes * 60 + VALUE.str.slice(4, 2).cast(pl.Int64, strict=False).fill_null(0)
    micros = apply(within, seconds * SECOND + VALUE.str.slice(7, 6).str.pad_end(6, "0").cast(pl.Int64)).fill_null(0)
    distinct = hours.unique()
    first, second = (
        hours.replace_strict(distinct, reading, return_dtype=pl.Int64) + 2 * micros
        for reading in _written_readings(distinct)
    )
    return first, second


def _written_readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    tidy = (
        text.str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.replace(_WEEKDAY, "")
        .str.replace_all(" de ", " ", literal=True)  # 1 de marzo de 2025
        .str.replace(r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?(.*)", "${1}-${2}-${3} ${4}")
        .str.replace(r" (?:uhr|uur|h)?$", "")
        .str.replace(r"^(\d{8})[t ]?(\d\d)(\d\d)(\d\d)", "${1}t${2}:${3}:${4}")
        .str.replace(r"^([a-z]{3} \d\d?) (\d\d:.*) (\d{4})$", "${1} ${3} ${2}")  # as `date` prints it
    )
    parts = tidy.str.extract_groups(_CLOCK).struct.unnest()
    parts = _with_iso_dates(parts)
    hour, half = pl.col("hour").cast(pl.Int64, strict=False).fill_null(0), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + (half == "p") * 12)
    clock = pl.format(
        "T{}:{}:{}.{}",
        hour,
        pl.col("minute").fill_null("00"),
        pl.col("second").fill_null("00"),
        pl.col("fraction").fill_null("0").str.head(6),
    )
    minutes = pl.col("hours", "minutes").cast(pl.Int64, strict=False).fill_null(0)
    parts = parts.with_columns(minutes, clock=clock)
    offset = (pl.col("hours") * 60 + pl.col("minutes")) * pl.when(sign="-").then(-60 * SECOND).otherwise(60 * SECOND)
    zoned = pl.col("utc").is_not_null() | pl.col("sign").is_not_null()
    first, second = parts.select(
        stamp(_parse_iso(pl.col(order) + pl.col("clock")) - offset, zoned) for order in ("day_first", "month_first")
    )
    return first, second


def _with_iso_dates(parts: pl.DataFrame) -> pl.DataFrame:
    date = pl.col("date")
    fixed = pl.coalesce(_iso_date(date.str.extract_groups(pattern)) for pattern in _DATES)
    either = pl.when(date.str.contains(_EITHER_ORDER)).then(date)
    day_first = either.str.extract_groups(rf"^(?<day>\d+).(?<month>\d+).{_YEAR}$")
    month_first = either.str.extract_groups(rf"^(?<month>\d+).(?<day>\d+).{_YEAR}$")
    return parts.with_columns(
        day_first=fixed.fill_null(_iso_date(day_first)), month_first=fixed.fill_null(_iso_date(month_first))
    )


def _iso_date(parts: pl.Expr) -> pl.Expr:
    year = parts.struct["year"].str.replace(r"^([7-9]\d)$", "19${1}").str.replace(r"^(\d\d)$", "20${1}")
    return pl.format("{}-{}-{}", year, parts.struct["month"].replace(_MONTH_NUMBERS), parts.struct["day"])


def _parse_iso(text: pl.Expr) -> pl.Expr:
    return text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False).dt.epoch("us")


def read_clocks(column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Times of day as stamps on 1 January 1970, and the names of zones written with them. A blank is midnight."""
    if isinstance(column.dtype, pl.Duration):
        micros = column.dt.total_microseconds()
        return 2 * micros.set(~micros.is_between(0, DAY), None).zip_with(micros.is_not_null(), pl.Series([0])), None
    text = without_blanks(as_text(column.dt.time() if isinstance(column.dtype, pl.Datetime) else column))
    text = text.fill_null("00:00").str.replace(r"^\d{4}-\d\d-\d\d[T ]", "")  # a spreadsheet's day zero
    # Fewer than five digits may be hours and minutes, or minutes and seconds that have lost their zeros.
    text = text.str.replace(r"^(\d\d?)(\d\d)(\d\d)$", "${1}:${2}:${3}").str.replace(r"^(\d\d?)h(\d\d)$", "${1}:${2}")
    times, names = split_zones("1970-01-01 " + text)
    fraction = pl.when(VALUE.str.contains(r"^0(?:[.,]\d{3,})?$")).then(
        VALUE.str.replace(",", ".").cast(pl.Float64, strict=False)
    )
    of_day = apply(text, (fraction * (DAY // SECOND)).round().cast(pl.Int64) * SECOND)
    return (2 * of_day).fill_null(_readings(times)[0]), names


def stamp(micros: pl.Expr, zoned: pl.Expr) -> pl.Expr:
    """One comparable number for a reading: twice its microseconds, plus one if they are UTC and not a wall clock's."""
    return micros * 2 + zoned.cast(pl.Int64)


DATE_ORDER = Ambiguity(_readings, ("day-first", "month-first"), "date_order", "the day or the month may come first")
