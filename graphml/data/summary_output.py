"""A file's summary as lines of text, and as JSON."""

from decimal import Decimal
from typing import Any

from graphml.clock import to_datetime
from graphml.data.label_columns import LABEL
from graphml.data.mapping import Mapping
from graphml.data.rejections import describe_rejection
from graphml.data.summary import FileSummary


def summary_json(summary: FileSummary, mapping: Mapping) -> dict[str, Any]:
    return {
        "rows": summary.rows,
        "rejected": summary.rejected,
        "attempts": summary.attempts,
        "pending": summary.pending,
        "lines_folded": summary.folded,
        "lines_skipped": summary.skipped,
        "sequels": summary.sequels,
        "source": mapping.source,
        "moves_money": mapping.moves_money,
        "amount_total": float(summary.amount_total),
        "currency": mapping.base_currency,
        "amount_by_currency": {code: float(total) for code, total in _by_currency(summary)},
        "first_time": _iso(summary.first_time),
        "last_time": _iso(summary.last_time),
        "payers": summary.payers,
        "entities": summary.entities,
        "features": summary.features,
        "labels": summary.labels,
        "outcomes": {
            name: {"bad": summary.facts[name, True], "other": summary.facts[name, False]}
            for name in sorted(mapping.outcomes)
        },
        "undated": dict(sorted(summary.undated.items())),
        "joined": {name: summary.joined[name] for name in sorted(mapping.tables)},
        "repeated_ids": summary.repeated_ids,
        "first_repeated_ids": summary.first_repeated_ids,
        "first_rejections": [
            {"line": line, "column": column, "reason": reason} for line, column, reason in summary.first_rejections
        ],
    }


def summary_lines(summary: FileSummary, mapping: Mapping) -> list[str]:
    facts = [("Rows", f"{summary.rows:,} accepted, {summary.rejected:,} rejected")]
    if mapping.completed:
        facts.append(("Attempts", f"{summary.attempts:,} rows were declined"))
    for name, count, text in (
        ("Pending", summary.pending, "rows have no result yet"),
        ("Folded", summary.folded, f"lines are further {mapping.lines} of a transaction"),
        ("Skipped", summary.skipped, "lines are left out as no transactions"),
        ("Sequels", summary.sequels, "transactions have only later steps here, so they make no rows"),
    ):
        if count:
            facts.append((name, f"{count:,} {text}"))
    for name in sorted(mapping.tables):
        facts.append(("Joined", f"{name} has the key of {summary.joined[name]:,} rows"))
    if summary.rows:
        facts.append(("Time", f"{_iso(summary.first_time)} to {_iso(summary.last_time)}"))
    total = f"{_money(summary.amount_total)} {mapping.base_currency or 'in all'}"
    if len(summary.amounts) > 1:
        total += ", from " + ", ".join(f"{_money(amount)} {code}" for code, amount in _by_currency(summary))
    facts += [
        ("Amount", total if mapping.moves_money else "none: the rows are events that move no money"),
        ("Entities", _counts(summary.entities)),
        ("Features", ", ".join(map(repr, summary.features)) or "none"),
        ("Labels", _counts(summary.labels) if mapping.label else "none"),
    ]
    for name in sorted(mapping.outcomes):
        facts.append(("Outcome", f"{name}: {summary.facts[name, True]:,} bad, {summary.facts[name, False]:,} other"))
    for name, count in sorted(summary.undated.items()):
        what, key = ("labels", "label_time") if name == LABEL else (f"values of {name}", "known_at")
        facts.append(("Undated", f"{count:,} {what} count as unknown, as their `{key}` is blank"))
    if summary.repeated_ids:
        examples = ", ".join(map(repr, summary.first_repeated_ids))
        facts.append(("Repeats", f"{summary.repeated_ids:,} rows repeat an earlier row's id, such as {examples}"))
    lines = [f"{name:<10}{text}" for name, text in facts]

    if summary.samples:
        lines += ["", "First rows:"]
    for row in summary.samples:
        cells = {**row, "time": _iso(int(row["time"] or 0))}
        line = cells.pop("line")
        if not mapping.moves_money:
            del cells["amount"]
        shown = [f"{name.split(':', 1)[-1]}={cell!r}" for name, cell in cells.items() if cell is not None]
        lines.append(f"  line {line}: " + " ".join(shown[:20]) + (" ..." if len(shown) > 20 else ""))
    if summary.rejected:
        lines += ["", "First rejections:", *(f"  {describe_rejection(*row)}" for row in summary.first_rejections)]
    return lines


def _by_currency(summary: FileSummary) -> list[tuple[str, Decimal]]:
    return sorted((code, total) for code, total in summary.amounts.items() if code)


def _iso(micros: int | None) -> str | None:
    return None if micros is None else to_datetime(micros).isoformat()


def _money(amount: Decimal) -> str:
    whole, fraction = f"{amount:,.8f}".split(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
