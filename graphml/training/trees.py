"""The fitting of gradient-boosted trees with LightGBM."""

import lightgbm
from lightgbm.callback import CallbackEnv

from graphml.history.feature_plan import OWN_FEATURES
from graphml.models.trees import THREADS, Trees
from graphml.progress import Progress, ReportLoss, silent
from graphml.training.examples import Examples

MOST_ROUNDS = 800
FEWEST_ROUNDS = 30
PATIENCE = 40
LEAF_ROWS = 20
LEAF_PRIOR = 10.0
FULL_SIZE = 1000  # rows
FEW_INPUTS = 40
BINS = 255
AMOUNT_BINS = 2047  # fraud gathers at limits, far out in the tail of amounts
# LightGBM copies the values from which it picks its bins, at 12 bytes each. Beside a large history there is no room
# for all of them.
LARGE_HISTORY, MOST_BINNED_VALUES = 2_000_000, 32_000_000
PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 31,
    "feature_fraction": 0.25,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": THREADS,
    "verbosity": -1,
}


def fit_trees(
    examples: Examples,
    check: Examples | None,
    categories: list[int],
    seed: int,
    progress: Progress,
    losses: ReportLoss = silent,
    rounds: int = MOST_ROUNDS,
) -> Trees:
    """Grows `rounds` trees, or fewer if they stop helping on `check`."""

    def report(state: CallbackEnv) -> None:
        progress("Growing trees", state.iteration / rounds)
        if state.evaluation_result_list and isinstance(state.model, lightgbm.Booster):
            losses(float(state.model.eval_train()[0][2]), float(state.evaluation_result_list[0][2]))

    parameters = PARAMETERS | {"seed": seed}
    # A first model from a few dozen verdicts could make no split at all under the usual limits.
    smallness = min(1.0, len(examples.rows) / FULL_SIZE)
    parameters |= {"min_data_in_leaf": max(2, round(LEAF_ROWS * smallness)), "lambda_l2": LEAF_PRIOR * smallness}
    inputs = range(examples.inputs.shape[1])
    parameters["max_bin_by_feature"] = [AMOUNT_BINS if at == OWN_FEATURES.index("amount") else BINS for at in inputs]
    if len(inputs) < FEW_INPUTS:
        parameters["feature_fraction"] = 1.0
    if examples.weight.sum() > LARGE_HISTORY:
        parameters["bin_construct_sample_cnt"] = MOST_BINNED_VALUES // len(inputs)
    fitted = lightgbm.Dataset(examples.inputs, examples.fraud, categorical_feature=categories)
    if check is None:
        return Trees(lightgbm.train(parameters, fitted, rounds, callbacks=[report]))
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    checked = [lightgbm.Dataset(check.inputs, check.fraud, reference=fitted, categorical_feature=categories)]
    return Trees(lightgbm.train(parameters, fitted, rounds, checked, callbacks=[report, stop]))


def refit_trees(checked: Trees, examples: Examples, categories: list[int], seed: int, progress: Progress) -> Trees:
    """Grows as many trees on all examples: the newest, which the check held back, are the most like what comes next."""
    return fit_trees(examples, None, categories, seed, progress, rounds=max(checked.booster.num_trees(), FEWEST_ROUNDS))
