"""CSV files that are safe to open in a spreadsheet. Every CSV that a page or the API hands out is written here."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date
from numbers import Number

from django.http import HttpResponse
from django.utils.http import content_disposition_header

# Where a spreadsheet would start a formula: at the start, and after a semicolon, tab or line break, at which some
# split a cell whatever its quotes. The last four signs are the full-width forms.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text stays text, behind an apostrophe if it could be a formula. Pass numbers as numbers, so that -5 stays -5."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel reads another encoding


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=filename)
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}
    return HttpResponse(write_csv(header, rows), headers=headers)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, date):
        return value.isoformat()
    if value is None or isinstance(value, Number):
        return value
    return _FORMULA.sub("'", str(value))
