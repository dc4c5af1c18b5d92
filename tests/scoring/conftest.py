import hashlib
import pickle

import pytest

from graphml.progress import silent
from graphml.training import train, trees

_fitted = {}


@pytest.fixture(autouse=True)
def trees_fitted_once(monkeypatch):
    """Many of these tests train on the same rows. The same examples give the same trees, as tests/graphml checks."""
    fit = trees.fit_trees

    def fit_once(examples, check, categories, seed, progress, losses=silent, **options):
        key = hashlib.sha256(pickle.dumps((examples, check, categories, seed, options))).digest()
        if key not in _fitted:
            steps, curve = [], []
            reports = (lambda *step: steps.append(step), lambda *point: curve.append(point))
            _fitted[key] = fit(examples, check, categories, seed, *reports, **options), steps, curve
        fitted, steps, curve = _fitted[key]
        for step in steps:
            progress(*step)
        for point in curve:
            losses(*point)
        return fitted

    monkeypatch.setattr(trees, "fit_trees", fit_once)
    monkeypatch.setattr(train, "fit_trees", fit_once)
