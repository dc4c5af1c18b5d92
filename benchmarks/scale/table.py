"""The figures as Markdown: a table for each set-up, with a column for each scenario. The newest of a kind counts."""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.scale.recorder import Figure

NOTABLE_BYTES = 5e8


def tables(figures: list[Figure]) -> Iterator[str]:
    setups: dict[str, dict[tuple[str, str], dict[str, Figure]]] = defaultdict(lambda: defaultdict(dict))
    for figure in figures:
        setups[figure.setup][figure.interface, figure.step][figure.scenario] = figure
    for setup, steps in setups.items():
        scenarios = list(dict.fromkeys(figure.scenario for figure in figures if figure.setup == setup))
        yield _line(setup, "through", *scenarios)
        yield "|---" * (2 + len(scenarios)) + "|"
        for (interface, step), row in steps.items():
            yield _line(step, interface, *(_cell(row[name]) if name in row else "" for name in scenarios))
        yield ""


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(figure: Figure) -> str:
    memory = f"{figure.peak_bytes / 1e9:.1f} GB" if (figure.peak_bytes or 0) >= NOTABLE_BYTES else ""
    if not figure.unit:
        return f"{figure.value:,.0f}" if figure.value or not figure.peak_bytes else memory
    value, unit = (figure.value, "s") if figure.value >= 1 else (1000 * figure.value, "ms")
    return f"{value:,.{1 if value < 10 else 0}f} {unit}" + (f", {memory}" if memory else "")
