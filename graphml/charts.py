"""Axes, ticks, lines and bars of every chart, as places for a template to draw in SVG.

A place is in per cent of the plot, from its top left corner. The pages draw a `Chart` with the template
frontend/parts/chart.html, and a backtest's report with the `plot` macro in evaluation/templates/parts.html.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import NamedTuple

Point = tuple[float, float]
Ticks = list[tuple[float, str]]

QUARTERS = (0, 0.25, 0.5, 0.75, 1)
MOST_TIPS = 100


class Axis(NamedTuple):
    """A linear scale from 0 to `top`. Each tick is a value and its label."""

    top: float
    ticks: Ticks
    title: str = ""


class Line(NamedTuple):
    name: str
    points: Sequence[Point | None]  # None is a gap
    dots: Sequence[Point] = ()

    @property
    def path(self) -> str:
        runs = [[f"{point[0]},{point[1]}" for point in run if point] for _, run in groupby(self.points, bool)]
        # "h0" gives a lone point a length, so that its round cap is drawn.
        return "".join(f"M{' '.join(run)}h0" for run in runs if run)


class Bar(NamedTuple):
    kind: str  # its CSS class
    x: float
    y: float
    width: float
    height: float
    tip: str


@dataclass
class Chart:
    """Two axes and the shapes on them, in the order of drawing. The methods take values on the axes, not places."""

    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)
    guide: Line | None = None  # dashed: chance, the ideal, or the budget
    now: Point | None = None  # marked on a line, which is then filled below

    def place(self, x: float, y: float) -> Point:
        return round(100 * x / self.x.top, 2), round(100 - 100 * y / self.y.top, 2)

    @property
    def x_ticks(self) -> Ticks:
        return [(self.place(value, 0)[0], label) for value, label in self.x.ticks]

    @property
    def y_ticks(self) -> Ticks:
        return [(self.place(0, value)[1], label) for value, label in self.y.ticks]

    def add_line(self, name: str, points: Iterable[Point | None], dots: Iterable[Point] = ()) -> None:
        placed = [self.place(*point) if point else None for point in points]
        self.lines.append(Line(name, placed, [self.place(*dot) for dot in dots]))

    def add_bar(self, kind: str, left: float, bottom: float, width: float, height: float, tip: str) -> None:
        size = round(100 * width / self.x.top, 2), round(100 * height / self.y.top, 2)
        self.bars.append(Bar(kind, *self.place(left, bottom + height), *size, tip))


def quartered_axis(top: float, spec: str, title: str) -> Axis:
    """Five ticks, with labels in the format `spec`."""
    return Axis(top, [(share * top, format(share * top, spec)) for share in QUARTERS], title)


def value_axis(largest: float, unit: str = "") -> Axis:
    """A round top, and ticks at whole numbers."""
    rough = max(largest / 4, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    top = step * max(math.ceil(largest / step), 1)
    return Axis(top, [(value, _abbreviated(value) + unit) for value in range(0, top + 1, step)])


def stacked_bars(days: Mapping[date, Mapping[str, int]]) -> Chart:
    """A bar for each day, stacked from its counts by kind."""
    return labelled_bars([_day_label(day) for day in days], list(days.values()))


def labelled_bars(labels: Sequence[str], stacks: Sequence[Mapping[str, int]], most_ticks: int = 6) -> Chart:
    """A bar for each label, stacked from its counts by kind."""
    ticks = [(at + 0.5, labels[at]) for at in _thinned(len(labels), most_ticks)]
    chart = Chart(Axis(len(labels), ticks), value_axis(max(sum(counts.values()) for counts in stacks)))
    width = min(0.7, 0.08 * len(labels))
    for at, counts in enumerate(stacks):
        bottom = 0
        for kind, count in counts.items():
            if count:
                chart.add_bar(kind, at + 0.5 - width / 2, bottom, width, count, f"{labels[at]}: {count:,} {kind}")
                bottom += count
    return chart


def time_series(
    days: Sequence[date],
    lines: Mapping[str, Sequence[float | None]],
    is_share: bool,
    marked: Collection[tuple[str, date]],
) -> Chart | None:
    """A line for each name, with a dot on its `marked` days and a tooltip for each day. None if there is no value."""
    given = [value for values in lines.values() for value in values if value is not None]
    if not given:
        return None
    scale, unit = (100, "%") if is_share else (1, "")
    xs = [(day - days[0]).days for day in days] if len(days) > 1 else [0.5]
    span = max(xs[-1], 1)
    ticks: Ticks = [(xs[at], _day_label(days[at])) for at in _thinned(len(days), most=5)]
    chart = Chart(Axis(span, ticks), value_axis(scale * max(given), unit))
    for name, values in lines.items():
        points = [None if value is None else (x, scale * value) for x, value in zip(xs, values, strict=True)]
        dots = [point for day, point in zip(days, points, strict=True) if point and (name, day) in marked]
        chart.add_line(name, points, dots)

    tipped = _thinned(len(days), MOST_TIPS)
    width = span / len(tipped)
    for at in tipped:
        tip = f"{days[at]:%a} {_day_label(days[at])}\n" + "\n".join(value_labels(lines, at, is_share))
        chart.add_bar("strip", min(max(xs[at] - width / 2, 0), span - width), 0, width, chart.y.top, tip)
    return chart


def value_labels(lines: Mapping[str, Sequence[float | None]], at: int, is_share: bool) -> Iterable[str]:
    """The name and value of each line that has a value at this index."""
    for name, values in lines.items():
        if (value := values[at]) is not None:
            figure = f"{value:.1%}" if is_share else f"{value:,.1f}".removesuffix(".0")
            yield f"{name} {figure}".strip()


def _thinned(count: int, most: int) -> range:
    """Evenly spaced indices, back from the last."""
    return range(count - 1, -1, -math.ceil(count / most))


def _day_label(day: date) -> str:
    return f"{day.day} {day:%b}"


def _abbreviated(number: float) -> str:
    size, suffix = next((each for each in [(1e9, "bn"), (1e6, "m"), (1e3, "k")] if number >= each[0]), (1, ""))
    return f"{number / size:g}{suffix}"
