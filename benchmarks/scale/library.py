"""`graphml` with no database: the steps of a backtest, then one score and one explanation at a time."""

import os
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.scale.recorder import Recorder
from benchmarks.scale.scenarios import LAST_DAY

ONE_AT_A_TIME = 200
EXPLAINED = 10


def measure_library(record: Recorder, stored: Path) -> None:
    def step(name: str):
        return record.once("library", name, os.getpid())

    with step("start-up"):
        from graphml.clock import to_micros
        from graphml.data.mapping import load_mapping
        from graphml.evaluation.dataset import read_dataset
        from graphml.explain.explainer import explain
        from graphml.explain.whatif import WhatIf
        from graphml.progress import silent
        from graphml.rings.replay import replay_rings
        from graphml.training.train import train_model

    mapping, last_week = load_mapping(stored / "mapping.toml"), to_micros(LAST_DAY - timedelta(days=7))
    with step("read and index"):
        dataset = read_dataset(stored / "transactions.csv", mapping)
    history, columns = dataset.history, dataset.columns
    with step("train"):
        model = train_model(history, columns, mapping, known_by=last_week, fit_until=last_week)
    rows = np.flatnonzero(history.times >= last_week)
    seqs = history.seqs[rows]
    with step("score the last week"):
        scores = model.score(history, seqs, columns)
    with step("find its rings"):
        replay_rings(history, rows, scores, silent)

    def explain_one(seq: int) -> None:
        names = defaultdict[int, str](lambda: "a name")
        explain(WhatIf(model, history, seq, columns), names)

    record.median(
        "library", "score one row", lambda seq: model.score(history, seq, columns), seqs[-ONE_AT_A_TIME:, None]
    )
    record.median("library", "explain a score", explain_one, seqs[np.argsort(-scores)[:EXPLAINED]].tolist())
