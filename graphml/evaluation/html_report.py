"""A backtest's report and the model card as self-contained HTML, and the report's summary for a terminal."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from graphml.evaluation import plots
from graphml.evaluation.conclusions import PRESENT

PRINTED_REJECTIONS = 3


def _formatter(spec: str) -> Callable[[float | None], str]:
    return lambda number: "n/a" if number is None else format(number, spec)


_FORMATS = {"count": ",.0f", "figure": ".3f", "fine": ".4f", "signed": "+z.3f", "percent": ".1%", "ratio": ".2f"}
_WAYS = {
    "with_rings": "With rings: a ring, or else a payer",
    "without_rings": "Without rings: a payer",
    "by_transaction": "Without rings: a transaction",
}


def render_page(report: dict[str, Any]) -> str:
    return _render("report.html", report)


def render_card(card: dict[str, Any]) -> str:
    return _render("card.html", card["evaluation"] and card["evaluation"].report, card=card)


def _render(template: str, report: dict[str, Any] | None, **more: Any) -> str:
    environment = Environment(
        loader=PackageLoader("graphml.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {name: _formatter(spec) for name, spec in _FORMATS.items()}
    environment.globals |= {"report": report, "plots": plots, "PRESENT": PRESENT, "WAYS": _WAYS}
    return environment.get_template(template).render(report or {}, **more)


def terminal_summary(report: dict[str, Any]) -> str:
    test, file = report["test"], report["file"]
    figure, percent = _formatter(_FORMATS["figure"]), _formatter(_FORMATS["percent"])
    table = [["score", "AP", "95% interval", "AUC", "precision", "recall", "money"]]
    for name, score in report["scores"].items():
        interval = " to ".join(map(figure, score["ap_interval"] or [None]))
        at_budget = [percent(score["budget"][key]) for key in ("precision", "recall", "amount_share")]
        table.append([name, figure(score["ap"]), interval, figure(score["auc"]), *at_budget])
    lines = [
        f"Rows read: {file['rows']:,} accepted, {file['rejected']:,} rejected.",
        *(f"  {rejection}" for rejection in file["first_rejections"][:PRINTED_REJECTIONS]),
        *(
            f"Also read, as {each['source']}: {each['rows']:,} accepted, {each['rejected']:,} rejected."
            for each in file["also"]
        ),
        f"Rows tested, {test['first_day']} to {test['last_day']}: {test['rows']:,}, "
        f"with {test['frauds']:,} labelled fraud and {test['unlabelled']:,} unlabelled.",
    ]
    if test["frauds"]:
        layout = "{:<10}{:>6}{:>17}{:>8}{:>11}{:>8}" + "{:>8}" * file["moves_money"]
        measures = "Precision, recall and money caught" if file["moves_money"] else "Precision and recall"
        lines += ["", *(layout.format(*row) for row in table)]
        lines += [f"{measures} are at a daily review budget of {test['daily_budget']:,}.", ""]
        per_fraud = [_formatter(_FORMATS["ratio"])(report["workload"][way]["alerts_per_fraud"]) for way in _WAYS]
        lines.append(
            "Alerts per fraud caught: {} with rings; without, {} by payer and {} by transaction.".format(*per_fraud)
        )
    if quality := report["rings"]["quality"]:
        found = f"precision {percent(quality['precision'])}, recall {percent(quality['recall'])}"
        lines.append(f"Rings against the true ones: {found}, F1 {figure(quality['f1'])}.")
    return "\n".join([*lines, *report["conclusions"], *(f"Warning: {warning}" for warning in report["warnings"])])
