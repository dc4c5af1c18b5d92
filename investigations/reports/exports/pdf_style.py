"""The PDF's fonts, styles and tables, and text that its font can show."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from typing import Any
from xml.sax.saxutils import escape

from anyascii import anyascii
from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph, Table

FONT, BOLD = "DejaVuSans", "DejaVuSans-Bold"
INK, MUTED, LINE, SUNKEN, DANGER = map(HexColor, ("#181d29", "#5b6578", "#d5d9e2", "#f3f5f8", "#bb1f33"))
WIDTH = 492  # of the text, in points

BODY = ParagraphStyle("body", fontName=FONT, fontSize=9, leading=13.8, textColor=INK, spaceAfter=7)
TITLE = ParagraphStyle("title", BODY, fontName=BOLD, fontSize=17, leading=21, spaceAfter=3)
LEAD = ParagraphStyle("lead", BODY, textColor=MUTED, spaceAfter=10)
HEADING = ParagraphStyle("heading", BODY, fontName=BOLD, fontSize=10.5, spaceBefore=15, spaceAfter=5, keepWithNext=True)
CELL = ParagraphStyle("cell", BODY, fontSize=7.8, leading=10.6, spaceAfter=0)
LABEL = ParagraphStyle("label", CELL, textColor=MUTED)
RECORD_HEADING = ParagraphStyle("record heading", CELL, fontName=BOLD, spaceBefore=5, keepWithNext=True)
NUMBER = ParagraphStyle("number", CELL, alignment=2)
NUMBER_LABEL = ParagraphStyle("number label", LABEL, alignment=2)


@cache
def load_fonts() -> frozenset[int]:
    """Register DejaVu Sans, and return the characters that both weights have.

    It covers Greek and Cyrillic, unlike ReportLab's own fonts. matplotlib ships it, and Captum installs that anyway.
    """
    folder = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    fonts = [TTFont(name, str(folder / f"{name}.ttf")) for name in (FONT, BOLD)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph.keys() & fonts[1].face.charToGlyph.keys())


def printable(text: str) -> str:
    """Letters that the font lacks, and scripts that run right to left, are spelt in ASCII as in the filing."""
    if text.isascii() and text.isprintable():
        return text
    known = load_fonts()

    def drawable(letter: str) -> str:
        if letter.isspace():
            return " "
        if not letter.isprintable():
            return ""
        drawn = ord(letter) in known and ord(letter) <= 0xFFFF and unicodedata.bidirectional(letter) not in ("R", "AL")
        return letter if drawn else anyascii(letter)

    return "".join(map(drawable, unicodedata.normalize("NFC", text)))


def text(words: object, style: ParagraphStyle = BODY) -> Paragraph:
    return Paragraph("<br/>".join(escape(printable(line)) for line in str(words).split("\n")), style)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], shares: Sequence[int], number: int = -1) -> Table:
    """`number` is the column that is set to the right. A header is repeated on each page."""
    cells = [[text(cell, NUMBER if at == number else CELL) for at, cell in enumerate(row)] for row in rows]
    top = [text(name, NUMBER_LABEL if at == number else LABEL) for at, name in enumerate(header)]
    return _ruled([top, *cells], shares, [("BACKGROUND", (0, 0), (-1, 0), SUNKEN)], repeatRows=1)


def facts(pairs: Sequence[tuple[str, object]]) -> Table:
    return _ruled([[text(name, LABEL), text(value, CELL)] for name, value in pairs if value], [1, 3], [])


def _ruled(cells: list[list[Paragraph]], shares: Sequence[int], style: list[Any], **options: Any) -> Table:
    rules = [
        ("FONTNAME", (0, 0), (-1, -1), FONT),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, LINE),
        ("LINEABOVE", (0, 0), (-1, 0), 0.4, LINE),
        ("LEFTPADDING", (0, 0), (-1, -1), 4),
        ("RIGHTPADDING", (0, 0), (-1, -1), 4),
    ]
    widths = [WIDTH * share / sum(shares) for share in shares]
    return Table(cells, widths, style=[*rules, *style], hAlign="LEFT", **options)
