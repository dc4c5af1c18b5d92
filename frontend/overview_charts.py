"""The overview's charts as SVG shapes. Places are per cent of the plot, from its top left corner."""

import math
from collections.abc import Sequence
from typing import Any

from investigations.models import Verdict
from investigations.queues.overview import BudgetScenario
from investigations.queues.team_results import DayVerdicts

MOST_DAY_LABELS = 6


def budget_curve(curve: Sequence[BudgetScenario], present: BudgetScenario) -> dict[str, Any]:
    widest, (top, y_ticks) = curve[-1].multiple, value_axis(curve[-1].expected_loss)

    def place(point: BudgetScenario) -> tuple[float, float]:
        return round(100 * point.multiple / widest, 2), round(100 - 100 * point.expected_loss / top, 2)

    return {
        "y_ticks": y_ticks,
        "x_ticks": [(place(point)[0], f"{point.alerts:,}") for point in curve if point.multiple.is_integer()],
        "line": " ".join("{},{}".format(*place(point)) for point in curve),
        "present": place(present),
    }


def daily_verdicts(days: Sequence[DayVerdicts]) -> dict[str, Any]:
    top, y_ticks = value_axis(max(day.fraud + day.legitimate + day.inconclusive for day in days))
    step, bars, x_ticks = 100 / len(days), [], []
    width = min(step * 0.7, 8)
    for place, day in enumerate(days):
        middle, y, name = (place + 0.5) * step, 100.0, f"{day.day.day} {day.day:%b}"
        for verdict in Verdict.values:
            if count := getattr(day, verdict):
                y -= (height := 100 * count / top)
                box = [round(each, 2) for each in (middle - width / 2, y, width, height)]
                bars.append((verdict, *box, f"{name}: {count:,} {verdict}"))
        if (len(days) - 1 - place) % math.ceil(len(days) / MOST_DAY_LABELS) == 0:
            x_ticks.append((round(middle, 2), name))
    return {"y_ticks": y_ticks, "x_ticks": x_ticks, "bars": bars}


def value_axis(largest: float) -> tuple[float, list[tuple[float, str]]]:
    """A round top, and ticks at whole numbers."""
    rough = max(largest / 4, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    steps = max(math.ceil(largest / step), 1)
    return step * steps, [(round(100 - 100 * tick / steps, 2), _short(tick * step)) for tick in range(steps + 1)]


def _short(number: float) -> str:
    size, suffix = next((each for each in [(1e9, "bn"), (1e6, "m"), (1e3, "k")] if number >= each[0]), (1, ""))
    return f"{number / size:g}{suffix}"
