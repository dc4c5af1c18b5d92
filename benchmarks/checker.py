"""How the checker marks true and false sentences. See docs/benchmarks.md.

A set is a module of wordings in narratives/, or a folder with a NAME.json (an evidence sheet) and a NAME.jsonl for each
case. A line there has "text", "true", "error" (the kind of falsehood) and perhaps "before" (the sentence before it).
"""

import argparse
import json
import os
import time
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import django

FOLDERS = [str(Path(__file__).parent / "narratives" / name) for name in ("held_out", "demo_cases")]


@dataclass
class Tally:
    true: Counter[str] = field(default_factory=Counter)
    false: Counter[str] = field(default_factory=Counter)
    kinds: Counter[tuple[str, bool]] = field(default_factory=Counter)
    misjudged: list[str] = field(default_factory=list)

    def add(self, kind: str, passage: str, sentences: list) -> None:
        """`kind` is empty for a true passage. A passage has the status of its worst sentence."""
        status = min(each.status.value for each in sentences)  # in the alphabet, the worst comes first
        (self.false if kind else self.true)[status] += 1
        self.kinds[kind, status == "contradicted"] += 1
        if status != ("contradicted" if kind else "supported"):
            problems = " ".join(problem.message for each in sentences for problem in each.problems)
            self.misjudged.append(f"{kind or 'true'}, {status}: {passage}\n    {problems}")


def measure_folder(folder: Path) -> Tally:
    """Only the sentence itself counts, and not the one before it."""
    from investigations.reports.evidence import Evidence
    from investigations.reports.fact_check import FactChecker
    from investigations.reports.narrative_text import Narrative

    tally = Tally()
    for path in sorted(folder.glob("*.jsonl")):
        checker = FactChecker(Evidence.model_validate_json(path.with_suffix(".json").read_bytes()))
        for line in map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").splitlines())):
            before = line.get("before") or ""
            passage = f"{before} {line['text']}".strip()
            sentences = [each for each in checker.check(Narrative(text=passage)).sentences if each.end > len(before)]
            tally.add("" if line["true"] else line.get("error") or "other", passage, sentences)
    if not tally.kinds:
        raise SystemExit(f"{folder} has no sentences in .jsonl files.")
    return tally


def measure_wordings(name: str, seeds: range) -> Tally:
    """Each wording is written once a case, and then corrupted."""
    from narratives.cases import make_case
    from narratives.facts import fact_sets
    from narratives.sentences import FIELD, Writer

    from investigations.reports.fact_check import FactChecker
    from investigations.reports.narrative_text import Narrative

    wordings, tally = import_module(f"narratives.{name}"), Tally()
    for seed in seeds:
        world, random = wordings.WORLDS[seed % len(wordings.WORLDS)], Random(seed)
        sheet = make_case(world, seed)
        checker, found = FactChecker(sheet), list(fact_sets(sheet.transactions))
        for topic, texts in wordings.WORDINGS.items():
            for text in texts.strip().splitlines():
                needed = {name for name, _ in FIELD.findall(text)}
                if not (fitting := [facts for each, facts in found if each == topic and needed <= facts.keys()]):
                    continue
                facts, writer = random.choice(fitting), Writer(world, wordings.STYLES, random.randrange(10**9))
                for kind, passage in [
                    ("", writer.write(text, facts)),
                    writer.corrupt(text, facts, sheet.transactions, random),
                ]:
                    tally.add(kind, passage, checker.check(Narrative(text=passage)).sentences)
    return tally


def show(name: str, tally: Tally) -> None:
    print(f"\n{name}")
    for label, counts in [("false", tally.false), ("true", tally.true)]:
        shares = (
            f"{s} {counts[s]:,} ({counts[s] / max(counts.total(), 1):.1%})"
            for s in ("contradicted", "not_checkable", "supported")
        )
        print(f"  {counts.total():,} {label}: {', '.join(shares)}")
    for kind in sorted({kind for kind, _ in tally.kinds if kind}):
        print(f"    {kind}: {tally.kinds[kind, True]} of {tally.kinds[kind, True] + tally.kinds[kind, False]} caught")


def time_checks() -> None:
    from narratives.cases import make_case
    from narratives.development_1 import WORLDS

    from investigations.reports.composer import compose
    from investigations.reports.fact_check import check

    print()
    for size in (24, 500, 5000):
        sheet = make_case(WORLDS[0], 1, size)
        narrative, start = compose(sheet), time.process_time()
        checked = check(narrative, sheet)
        print(f"{size:,} transactions, {len(checked.sentences)} sentences: {time.process_time() - start:.3f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*FOLDERS, *(f"development_{n}" for n in range(1, 8))])
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--misjudged", action="store_true", help="print each sentence that was judged wrongly")
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "ringtrace.settings", "RINGTRACE_HOME": home}
        django.setup()
        for name in options.sets:
            seeds = range(options.first_seed, options.first_seed + options.cases)
            tally = measure_folder(Path(name)) if Path(name).is_dir() else measure_wordings(name, seeds)
            print(*tally.misjudged if options.misjudged else (), sep="\n")
            show(name, tally)
        time_checks()


if __name__ == "__main__":
    main()
