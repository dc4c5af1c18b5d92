"""How a real language model words the demo's cases. See docs/benchmarks.md.

Set the model as for Ringtrace itself. The demo's folder is copied, and not changed.
"""

import argparse
import json
import os
import shutil
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import django
from django.core.management import call_command

if TYPE_CHECKING:
    from investigations.models import Alert, Report

MEASURED = ("account takeover", "fan-in", "account farm", "cycle", "sleeper accounts")


def choose_alerts(development: bool) -> list["Alert"]:
    """The first open alert on a ring of each of five patterns, or for development, the others."""
    from investigations.models import Alert

    alerts = Alert.objects.filter(state=Alert.State.OPEN, cases=None).order_by("-kind", "pk")
    measured = [alerts.filter(ring__pattern=pattern)[0] for pattern in MEASURED]
    return [alert for alert in alerts if alert not in measured] if development else measured


def start(alert: "Alert") -> "Report":
    from accounts.models import User
    from investigations.alerts.decisions import decide_alert
    from investigations.cases.actions import open_case
    from investigations.models import Verdict
    from investigations.reports.workflow import start_report

    analyst = User.objects.get(username="analyst")
    case = open_case(analyst, alert)
    alert.refresh_from_db()
    decide_alert(analyst, alert, Verdict.FRAUD, "The activity has no ordinary explanation", alert.revision)
    return start_report(analyst, case)


def measure(alert: "Alert", show: bool) -> Counter[str]:
    from accounts.models import User
    from graphml.progress import silent
    from investigations.reports.contents import Contents
    from investigations.reports.draft_job import request_draft, run_draft
    from investigations.reports.llm.edits import share_changed

    report = start(alert)
    text, composed, began = report.narrative, Contents(report).checked, time.monotonic()
    draft = request_draft(User.objects.get(username="analyst"), report)
    run_draft(silent, draft.pk)
    seconds = round(time.monotonic() - began)
    draft.refresh_from_db()
    report.refresh_from_db()
    checked, exchanges = Contents(report).checked, list(draft.exchanges.filter(status=200))
    own = [each for each in draft.paragraphs if each["by_model"]]
    tally = Counter(
        {
            "paragraphs": len(report.narrative.split("\n\n")),
            "sent": len(draft.paragraphs),
            "the model's": len(own),
            "with no wordings offered": sum(each["tries"] == 1 for each in own),
            "with no edit refused": sum(not each["faults"] for each in own),
            "a third changed": sum(each["changed"] >= 1 / 3 for each in own),
            "half changed": sum(each["changed"] >= 1 / 2 for each in own),
            "words": (words := len(text.split())),
            "words changed": round(words * share_changed([text], [report.narrative])),
            "sentences": len(checked.sentences),
            "contradicted": len(checked.contradicted),
            "missing": len(checked.missing),
            "supported": sum(each.status == "supported" for each in checked.sentences),
            "supported as composed": sum(each.status == "supported" for each in composed.sentences),
            "requests": len(exchanges),
            "seconds": seconds,
        }
    )
    prompts = [json.loads(each.received).get("usage", {}).get("prompt_tokens", 0) for each in exchanges]
    print(f"\nAlert {alert.pk}, {alert.ring.pattern if alert.ring else alert.kind}: {_figures(tally)}")
    print(
        f"Longest prompt: {max(prompts, default=0)} tokens. Load: {os.getloadavg()[0]:.1f}. {draft.error}", flush=True
    )
    if show:
        for each in draft.paragraphs:
            worded = [f"model, {each['changed']:.0%} changed: {each['text']}"] if each["by_model"] else []
            print("", f"composed: {each['composed']}", *worded, *each["faults"], sep="\n  ")
        print(f"\n{report.narrative}", flush=True)
    return tally


def _figures(tally: Counter[str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in tally.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the folder that `ringtrace demo` filled")
    parser.add_argument("--development", type=int, metavar="N", help="draft N other cases than the measured five")
    parser.add_argument("--show", action="store_true", help="print each draft beside its composed form")
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        shutil.copytree(options.home, home, dirs_exist_ok=True)
        os.environ |= {"DJANGO_SETTINGS_MODULE": "ringtrace.settings", "RINGTRACE_HOME": home}
        django.setup()
        call_command("migrate", verbosity=0)
        total = Counter[str]()
        for alert in choose_alerts(bool(options.development))[: options.development]:
            total.update(measure(alert, options.show))
        print(f"\nIn all: {_figures(total)}")


if __name__ == "__main__":
    main()
