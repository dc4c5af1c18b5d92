"""The explorer's chart and table, ready for their templates."""

from dataclasses import dataclass
from typing import NamedTuple

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from frontend.templatetags.formatting import moment
from graphml import humanize
from graphml.charts import Chart, labelled_bars
from graphml.expressions.columns import AMOUNT, CURRENCY, ID, LABEL, RESULT, SCORE, TIME, Column, Kind
from graphml.expressions.terms import for_reading
from graphml.history.events import Ints
from investigations.explorer.exploration import Exploration
from investigations.explorer.facets import Facet
from investigations.explorer.periods import UNITS
from investigations.explorer.table import TableRow, mapped_columns, table_rows

MOST_TICKS = 4  # more would overlap on a phone


class Strip(NamedTuple):
    """The clickable column over a bar, in per cent of the plot."""

    x: float
    width: float
    clause: str
    tip: str


@dataclass(frozen=True)
class ChartPanel:
    chart: Chart
    strips: list[Strip]
    unit: str
    span: str


class Heading(NamedTuple):
    title: str
    is_number: bool
    sorted: str  # for aria-sort
    next_sort: str


@dataclass(frozen=True)
class TablePanel:
    headings: list[Heading]
    rows: list[tuple[TableRow, SafeString]]  # with their cells


def chart_panel(found: Exploration) -> ChartPanel | None:
    if not (periods := found.periods()):
        return None
    stacks = [
        {"fraud": each.fraud, "legitimate": each.legitimate, "unlabelled": each.unlabelled} for _, each in periods
    ]
    chart, width = labelled_bars([period.title for period, _ in periods], stacks, MOST_TICKS), 100 / len(periods)
    strips = []
    for at, ((period, figures), stack) in enumerate(zip(periods, stacks, strict=True)):
        if figures.count:
            kinds = humanize.listed(f"{number:,} {kind}" for kind, number in stack.items() if number)
            strips.append(Strip(round(at * width, 2), round(width, 2), period.clause, f"{period.title}: {kinds}"))
    return ChartPanel(chart, strips, UNITS[periods[0][0].length], humanize.period(*found.first_and_last_day()))


def table_panel(found: Exploration, places: Ints, base_currency: str) -> TablePanel:
    own = [column for column in (ID, TIME, AMOUNT, CURRENCY, RESULT, SCORE, LABEL) if column in found.columns.all]
    facets = [found.facet(column) for column in [*own, *mapped_columns(found.columns)]]
    # Reversing a URL for every cell would take longer than all the rest of the table.
    urls = {name: reverse(name, args=[0]).removesuffix("0/") for name in ("entity", "transaction")}
    rows = [
        (row, SafeString("".join(_cell(facet, row, urls, base_currency) for facet in facets)))
        for row in table_rows(found, places)
    ]
    return TablePanel([_heading(facet, found.query.sort, base_currency) for facet in facets], rows)


def _heading(facet: Facet, sort: str, base_currency: str) -> Heading:
    column, down = facet.column, f"-{facet.name}"
    title = humanize.noun(column.name) if column.origin != "feature" and column != ID else column.name
    title = f"{title}, {base_currency}" if column == AMOUNT and base_currency else title
    first, second = (down, facet.name) if column.kind in (Kind.NUMBER, Kind.TIME) else (facet.name, down)
    state = {facet.name: "ascending", down: "descending"}.get(sort, "")
    return Heading(title, column.kind is Kind.NUMBER, state, second if sort == first else first)


def _cell(facet: Facet, row: TableRow, urls: dict[str, str], base_currency: str) -> SafeString:
    """Built here, since a template takes too long over the cells of a wide mapping."""
    column, value = facet.column, row.cells[facet.column]
    if column == ID:
        return format_html('<td><a class="name clipped" href="{}{}/">{}</a></td>', urls["transaction"], row.seq, value)
    text, after = _text(facet, row), SafeString()
    if column.origin == "entity" and value:
        link = '<a class="opens" href="{}{}/" aria-label="Open {}" title="Open its page">&rsaquo;</a>'
        after = format_html(link, urls["entity"], row.entities[column.link], text)
    elif column == CURRENCY and row.currency not in (None, base_currency):
        after = format_html(' <span class="muted">{}</span>', humanize.money(row.amount, None))
    button = '<td class="{}"><button form="refine" name="add" value="{}" title="{}" class="value {}">{}</button>{}</td>'
    clause, look = facet.clause(value), _look(column, value)
    aligned = "number" if column.kind is Kind.NUMBER else ""
    return format_html(button, aligned, clause, for_reading(clause), look, text or "\N{EN DASH}", after)


def _text(facet: Facet, row: TableRow) -> str:
    value = row.cells[facet.column]
    if facet.column == TIME:
        return moment(row.time)
    return humanize.percent(value) if facet.column == SCORE and isinstance(value, float) else facet.title(value)


def _look(column: Column, value: object) -> str:
    return "blank" if value is None else str(value) if column in (LABEL, RESULT) else ""
