"""How faithful explanations are, and how long they take.

    python benchmarks/explanations.py FILE --mapping M --test-from DATE [--model FOLDER] [--alerts 200]

An alert here is a payer's highest-scoring transaction from that date on. Three links are removed, the whole model
scores it again, and the table gives the mean fall of the score. Without --model, the default one is trained first.
"""

import argparse
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
from scipy.special import logit

from graphml.data.mapping import load_mapping
from graphml.evaluation.dataset import Dataset, read_dataset
from graphml.explain.edge_attribution import graph_around, places_in
from graphml.explain.explainer import explain
from graphml.explain.link_ablation import own_places
from graphml.explain.methods import AttributionMethod
from graphml.explain.whatif import Place, WhatIf
from graphml.history.days import midnight
from graphml.history.events import Ints
from graphml.models.catalogue import DEFAULT_MODEL
from graphml.models.model import Model
from graphml.training.train import train_models

REMOVED = 3
DRAWS = 5


def top_alerts(model: Model, dataset: Dataset, start: int, count: int) -> Ints:
    history = dataset.history
    rows = np.flatnonzero(history.times >= start)
    rows = rows[np.argsort(-model.score(history, history.seqs[rows], dataset.columns), kind="stable")]
    _, firsts = np.unique(history.parties(rows), return_index=True)
    return history.seqs[rows[np.sort(firsts)[:count]]]


def baselines(what_if: WhatIf, rng: np.random.Generator) -> dict[str, list[list[Place]]]:
    history, own = what_if.history, own_places(what_if)

    def uses(place: Place) -> int:
        rows, _ = history.cells_of(int(history.entities[place]))
        return int((history.times[rows] <= history.times[what_if.row]).sum())

    found = {}
    for name, pool in (("around it", sorted({*own, *places_in(graph_around(what_if))})), ("of its own", own)):
        draws = [[pool[at] for at in rng.permutation(len(pool))] for _ in range(DRAWS)]
        found[f"random links {name}"] = draws
        found[f"rarest links {name}"] = [sorted(draws[0], key=uses)]
    return found


def measure(model: Model, dataset: Dataset, seqs: Ints) -> None:
    history, rng = dataset.history, np.random.default_rng(0)
    numbers = {link.name: number for number, link in enumerate(history.schema.links)}
    falls: dict[str, list[tuple[float, float]]] = defaultdict(list)
    seconds: dict[AttributionMethod, list[float]] = defaultdict(list)
    for seq in seqs.tolist():
        what_if = WhatIf(model, history, seq, dataset.columns)
        removals = baselines(what_if, rng)
        names = {entity: str(entity) for entity in range(history.entities.max() + 1)}
        for method in AttributionMethod:
            started = time.process_time()
            found = explain(WhatIf(model, history, seq, dataset.columns), names, method)
            seconds[method].append(time.process_time() - started)
            for name, links in (
                (f"{method.label}, tested", found.links),
                (f"{method.label} alone", found.attributions),
            ):
                removals[name] = [[(each.transaction - 1, numbers[each.link]) for each in links]]
        for name, choices in removals.items():
            for after in (what_if.without(places[:REMOVED]) for places in choices):
                falls[name].append((what_if.score - after, logit(what_if.score) - logit(after)))

    print(f"{len(seqs)} alerts\n\n| removed | fall in score | in log-odds |\n|---|---|---|")
    for name, each in sorted(falls.items(), key=lambda item: -np.mean(item[1], axis=0)[0]):
        print("| {} | {:.3f} | {:.2f} |".format(name, *np.mean(each, axis=0)))
    for method, times in seconds.items():
        print(f"\n{method.label}: median {np.median(times):.2f} s of CPU, 95% within {np.quantile(times, 0.95):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--mapping", type=Path, required=True)
    parser.add_argument("--test-from", type=date.fromisoformat, required=True)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--alerts", type=int, default=200)
    options = parser.parse_args()
    mapping = load_mapping(options.mapping)
    dataset, start = read_dataset(options.file, mapping), midnight(options.test_from, mapping.timezone)
    if options.model:
        model = Model.load(options.model)
    else:
        trained = train_models(
            dataset.history, dataset.columns, mapping, [DEFAULT_MODEL], known_by=start, fit_until=start
        )
        model = trained[DEFAULT_MODEL]
    measure(model, dataset, top_alerts(model, dataset, start, options.alerts))


if __name__ == "__main__":
    main()
