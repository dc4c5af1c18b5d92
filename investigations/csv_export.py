"""CSV files that are safe to open in a spreadsheet. Every CSV that a page or the API hands out is written here."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, islice
from numbers import Number

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

# Where a spreadsheet would start a formula: at the start, and after a semicolon, tab or line break, at which some
# split a cell whatever its quotes. The last four signs are the full-width forms.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text stays text, behind an apostrophe if it could be a formula. Pass numbers as numbers, so that -5 stays -5."""
    return b"".join(_pieces(header, rows))


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    return HttpResponse(write_csv(header, rows), headers=_headers(filename))


def csv_stream(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    """A streamed CSV file, for rows without a bound. They are read after the view has returned."""
    return StreamingHttpResponse(_pieces(header, rows), headers=_headers(filename))


def _headers(filename: str) -> dict[str, str | None]:
    disposition = content_disposition_header(as_attachment=True, filename=filename)
    return {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}


def _pieces(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without the mark, Excel reads another encoding
    lines = chain([header], rows)
    while piece := list(islice(lines, 2_000)):
        file = io.StringIO()
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in piece)
        yield file.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, date):
        return value.isoformat()
    if value is None or isinstance(value, Number):
        return value
    return _FORMULA.sub("'", str(value))
