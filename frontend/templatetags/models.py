from collections.abc import Iterable
from typing import Any

from django import template

from graphml.evaluation import charts, verdicts

register = template.Library()

_TONES = {verdicts.BETTER: "good", verdicts.WORSE: "danger", verdicts.UNDECIDED: "outline"}


@register.filter
def verdict_tone(verdict: str) -> str:
    return _TONES.get(verdict, "")


@register.filter
def hundredths(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


@register.filter
def signed(number: float, spec: str = ".3f") -> str:
    return format(number, f"+z{spec}")


@register.inclusion_tag("frontend/models/plot.html")
def plot(kind: str, title: str, *figures: Any) -> dict[str, Any]:
    """One of the evaluation's charts, in per cent of the plot from its top left corner."""
    chart: charts.Chart = getattr(charts, kind)(*figures)

    def placed(points: Iterable[charts.Point]) -> list[tuple[float, float]]:
        return [(round(100 * x, 2), round(100 - 100 * y, 2)) for x, y in points]

    lines = {name: placed(points) for name, points in reversed(chart.lines.items())}
    return {
        "title": title,
        "x_title": chart.x_title,
        "chart": {
            "x_ticks": [(round(100 * place, 2), text) for place, text in chart.x_ticks],
            "y_ticks": [(round(100 - 100 * place, 2), text) for place, text in chart.y_ticks],
        },
        "guide": placed(chart.guide),
        "lines": list(lines.items()),
        "dots": [point for points in lines.values() for point in points if chart.dots or len(points) == 1],
    }


@register.filter
def sides(comparison: dict[str, Any]) -> list[dict[str, Any]]:
    return [comparison["challenger"], comparison["live"]]
