import io
import json
import re
import resource
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import sync_playwright
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from graphml.data.simulator import SMALL, simulate, simulate_customers
from tests import needs
from tests.installation import Installation

pytestmark = pytest.mark.slow

OUTPUTS = {"scores.csv", "rings.csv", "report.json", "report.html"}
TEST_FROM = datetime(2025, 12, 12, tzinfo=UTC)
TIME, LABEL = pl.col("created_at"), pl.col("is_fraud")
SIMULATION = simulate(**SMALL | {"days": 70, "fraud_rate": 0.15})
MAPPING = 'present_score = "old_score"\n' + SIMULATION.mapping
PLAIN_MAPPING = SIMULATION.mapping.partition("[entities]")[0]
ODD_IDS = ["=SUM(1)", "007", 'a,"b"', "<b>é</b>", "-1+1"]


def simulated_rows():
    rows = SIMULATION.transactions
    old_score = (
        np.random.default_rng(0).normal(500, 100, len(rows))
        + 80 * rows["id"].is_in(SIMULATION.frauds.implode()).to_numpy()
    )
    rows = rows.with_columns(old_score=pl.Series(old_score.round(-1)).scatter(np.arange(0, len(rows), 40), None))
    return rows.with_columns(rows["id"].scatter(np.arange(len(rows) - len(ODD_IDS), len(rows)), ODD_IDS))


ROWS = simulated_rows()


def arguments(folder, *options, rows=ROWS, mapping=MAPPING):
    folder.mkdir(exist_ok=True)
    rows.write_csv(folder / "rows.csv")
    (folder / "mapping.toml").write_text(mapping)
    files = [folder / "rows.csv", "--mapping", folder / "mapping.toml", "--out", folder / "out"]
    return ["backtest", *map(str, [*files, "--test-from", TEST_FROM.date(), "--model", "trees", *options])]


def backtest(folder, *options, **files):
    printed, out = io.StringIO(), folder / "out"
    call_command(*arguments(folder, *options, **files), stdout=printed)
    return SimpleNamespace(
        out=out,
        printed=printed.getvalue(),
        scores=pl.read_csv(out / "scores.csv", schema={"id": pl.String, "score": pl.Float64}),
        report=json.loads((out / "report.json").read_text()),
        page=(out / "report.html").read_text(),
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    rings = tmp_path_factory.mktemp("truth") / "rings.parquet"
    SIMULATION.rings.write_parquet(rings)
    return ["--budget", 12, "--rings", rings]


@pytest.fixture(scope="module")
def run(tmp_path_factory, options):
    return backtest(tmp_path_factory.mktemp("backtest"), *options)


def test_every_test_row_gets_a_probability_under_its_own_id(run):
    assert set(contents(run.out)) == OUTPUTS
    assert (run.out / "scores.csv").read_text().startswith("id,score\n")
    assert run.scores["id"].to_list() == ROWS.filter(TIME >= TEST_FROM)["id"].to_list()
    assert run.scores["id"].to_list()[-len(ODD_IDS) :] == ODD_IDS
    assert run.scores["score"].is_between(0, 1).all()


def test_a_transaction_is_in_one_ring_at_most(run):
    rings = pl.read_csv(run.out / "rings.csv", infer_schema=False)
    assert rings.columns == ["ring", "id"]
    assert rings["ring"].n_unique() == run.report["rings"]["found"] > 0
    assert rings["id"].is_unique().all()
    assert set(rings["id"]) <= set(ROWS["id"])


def test_the_report_judges_the_rings_and_the_work_that_they_save(run):
    quality, workload = run.report["rings"]["quality"], run.report["workload"]
    true = run.scores.join(SIMULATION.rings, "id").group_by("ring").len().filter(pl.col("len") >= 4)
    assert (quality["true"], quality["recall"]) == (len(true), quality["matched"] / len(true))
    assert min(quality["precision"], quality["recall"]) > 0.5
    assert workload["with_rings"]["alerts_per_fraud"] < workload["without_rings"]["alerts_per_fraud"]
    assert f"precision {quality['precision']:.1%}" in run.printed
    assert f"Ring precision <b>{quality['precision']:.1%}" in (run.out / "report.html").read_text()


def test_the_figures_follow_from_the_scores_and_the_file(run):
    tested = run.scores.join(ROWS, "id")
    labelled, ours = tested.drop_nulls("is_fraud"), run.report["scores"]["trees"]
    counts = {"rows": len(tested), "unlabelled": len(tested) - len(labelled), "frauds": labelled["is_fraud"].sum()}
    assert counts.items() <= run.report["test"].items()
    for name, scores in (("trees", labelled["score"]), ("present", labelled["old_score"].fill_null(-1))):
        figures = run.report["scores"][name]
        assert figures["ap"] == pytest.approx(average_precision_score(labelled["is_fraud"], scores))
        assert figures["auc"] == pytest.approx(roc_auc_score(labelled["is_fraud"], scores))
        assert figures["ap_interval"][0] < figures["ap"] < figures["ap_interval"][1]
    assert ours["calibration"]["brier"] == pytest.approx(brier_score_loss(labelled["is_fraud"], labelled["score"]))
    cautious = average_precision_score(tested["is_fraud"].fill_null(0), tested["score"])
    assert ours["ap_if_unlabelled_are_legitimate"] == pytest.approx(cautious)
    assert f"would be {cautious:.3f}" in run.printed
    assert run.report["scores"]["present"]["calibration"] is None
    assert ours["ap"] > run.report["scores"]["flat"]["ap"]
    assert f"{ours['ap']:.3f}" in run.printed


def test_the_budget_is_spent_on_each_days_highest_scores(tmp_path, options):
    rows = ROWS.with_columns(old_score=np.random.default_rng(0).permutation(len(ROWS)))
    report = backtest(tmp_path, *options, rows=rows, mapping='present_score = "old_score"\n' + PLAIN_MAPPING).report
    tested = rows.filter(TIME >= TEST_FROM)
    reviewed = tested.filter(pl.col("old_score").rank(descending=True).over(TIME.dt.date()) <= 12)
    expected = {
        "reviewed": len(reviewed),
        "precision": reviewed["is_fraud"].mean(),
        "recall": reviewed["is_fraud"].sum() / tested["is_fraud"].sum(),
        "amount": reviewed.filter(LABEL == 1)["amount"].sum(),
        "rings_flagged": reviewed.join(SIMULATION.rings, "id")["ring"].n_unique(),
    }
    assert {key: report["scores"]["present"]["budget"][key] for key in expected} == pytest.approx(expected)
    assert report["rings"]["count"] == tested.join(SIMULATION.rings, "id")["ring"].n_unique()
    assert report["rings"]["source"] == "file"
    frauds = tested.group_by(TIME.dt.date()).agg(LABEL.sum())["is_fraud"]
    assert report["test"]["best_recall"] == pytest.approx(frauds.clip(0, 12).sum() / frauds.sum())


def test_a_cohort_is_judged_on_its_own_rows(run):
    paid, received = (ROWS.with_row_index().select("index", account=side) for side in ("payer", "payee"))
    seen = (
        pl.concat([paid, received]).unique().sort("index").with_columns(earlier=pl.int_range(pl.len()).over("account"))
    )
    cold = ROWS.with_row_index().join(
        seen.filter(pl.col("earlier") <= 4), left_on=["index", "payer"], right_on=["index", "account"]
    )
    cold, cohort = cold.join(run.scores, "id").drop_nulls("is_fraud"), run.report["cohorts"]["cold_start"]
    assert set(run.report["cohorts"]) == {"clean_profile", "cold_start", "linked_to_ring", "burst"}
    assert (cohort["rows"], cohort["frauds"]) == (len(cold), cold["is_fraud"].sum())
    assert cohort["scores"]["trees"]["ap"] == pytest.approx(average_precision_score(cold["is_fraud"], cold["score"]))
    assert cohort["graph_gain"]["ap"] == cohort["scores"]["trees"]["ap"] - cohort["scores"]["flat"]["ap"]


def test_another_process_writes_the_same_bytes_and_needs_no_home(run, tmp_path, options):
    Installation(tmp_path / "home").run(*arguments(tmp_path, *options))
    assert contents(tmp_path / "out") == contents(run.out)
    assert not (tmp_path / "home").exists()


def test_cutting_off_the_tail_or_the_present_score_changes_no_score(run, tmp_path):
    head = ROWS.filter(TEST_FROM + timedelta(days=6, hours=13) > TIME)
    cut = backtest(tmp_path, rows=head.drop("old_score"), mapping=SIMULATION.mapping)
    assert 0 < len(cut.scores) < len(run.scores)
    assert cut.scores.equals(run.scores.head(len(cut.scores)))


def test_labels_not_yet_known_change_no_score(run, tmp_path):
    moment = TEST_FROM + timedelta(days=5)
    flipped = ROWS.with_columns(is_fraud=pl.when(pl.col("label_at") > moment).then(1 - LABEL).otherwise(LABEL))
    scores, earlier = backtest(tmp_path, rows=flipped).scores, len(ROWS.filter(TIME.is_between(TEST_FROM, moment)))
    assert scores.head(earlier).equals(run.scores.head(earlier))
    assert not scores.equals(run.scores)


def test_dates_are_midnight_in_the_mappings_time_zone(tmp_path):
    mapping = MAPPING.replace('"UTC"', '"Asia/Tokyo"')
    day = backtest(tmp_path, "--train-from", "2025-11-01", "--test-until", "2025-12-13", mapping=mapping)
    start = TEST_FROM - timedelta(hours=9)
    assert day.scores["id"].equals(ROWS.filter(TIME.is_between(start, start + timedelta(days=1), "left"))["id"])
    first_fitted = ROWS.filter(datetime(2025, 10, 31, 15, tzinfo=UTC) <= TIME)["created_at"].min()
    assert day.report["training"]["trees"]["fitted_from"] == first_fitted.isoformat()
    single_day = {"first_day": "2025-12-12", "last_day": "2025-12-12", "days": 1, "resampled_by": "payer"}
    assert single_day.items() <= day.report["test"].items()
    assert day.report["scores"]["trees"]["ap_interval"]
    assert "groups of labelled fraud" in day.page


def test_without_an_id_rows_are_numbered_from_one_with_rejected_ones_counted(tmp_path):
    rows = ROWS.with_columns(ROWS["amount"].cast(pl.String).scatter([3, len(ROWS) - 2], ["<i>ten</i>", "x"]))
    plain = backtest(tmp_path, rows=rows, mapping=PLAIN_MAPPING.replace('id = "id"\n', ""))
    numbers = [str(at) for at, time in enumerate(ROWS["created_at"], 1) if time >= TEST_FROM and at != len(ROWS) - 1]
    assert plain.scores["id"].to_list() == numbers
    assert plain.report["file"]["rejected"] == 2
    assert "2 rejected" in plain.printed
    assert "line 5, column 'amount': '<i>ten</i>'" in plain.printed
    assert "&lt;i&gt;ten" in plain.page


def test_labels_and_outcomes_with_a_blank_time_are_counted(run, tmp_path):
    rows = ROWS.with_columns(ROWS["label_at"].scatter([0, 1, 2], None), status=pl.lit(None, pl.String), status_at=None)
    rows = rows.with_columns(rows["is_fraud"].scatter([0, 1, 2], [1, 0, None]), rows["status"].scatter(5, "returned"))
    mapping = PLAIN_MAPPING + '[outcomes]\nstatus = { known_at = "status_at", bad = ["returned"] }'
    undated = backtest(tmp_path, "--test-until", "2025-12-13", rows=rows, mapping=mapping)
    assert undated.report["file"]["undated"] == 3
    assert "with a blank time: 3." in undated.printed
    assert "with a blank time: 3." in undated.page
    assert "blank time" not in run.printed


def test_a_mapping_with_no_entities_has_no_graph_to_judge(tmp_path):
    plain = backtest(tmp_path, "--model", "ensemble", mapping=PLAIN_MAPPING)
    assert list(plain.report["scores"]) == ["ensemble", "trees", "flat"]
    assert plain.report["cohorts"] == {}
    assert "there is no graph" in plain.page
    assert (plain.out / "rings.csv").read_text() == "ring,id\n"


@pytest.mark.parametrize(
    ("label", "words"),
    [
        (pl.lit(None), "No test transaction has a label"),
        (LABEL * 0, "No test transaction is labelled fraud"),
        (pl.when(LABEL == 1).then(1), "No test transaction is labelled legitimate"),
    ],
)
def test_a_test_period_that_lacks_labels_is_scored_all_the_same(tmp_path, label, words):
    rows = ROWS.with_columns(is_fraud=pl.when(TIME < TEST_FROM).then(LABEL).otherwise(label))
    unjudged = backtest(tmp_path, "--model", "flat", "--test-until", "2025-12-15", rows=rows)
    assert len(unjudged.scores) == unjudged.report["test"]["rows"] > 0
    assert unjudged.report["scores"]["flat"]["ap"] is None
    assert not unjudged.report["scores"]["flat"]["budget"]["precision"]
    assert words in unjudged.printed
    assert words in unjudged.page


def test_a_model_trained_without_labels_is_not_judged_as_probabilities(tmp_path):
    ranked = backtest(tmp_path, rows=ROWS.with_columns(is_fraud=pl.when(TIME >= TEST_FROM).then(LABEL)))
    assert ranked.report["scores"]["trees"]["ap"] > 0
    assert ranked.report["scores"]["trees"]["calibration"] is None
    assert "ranks and not probabilities" in ranked.page


def test_a_giveaway_is_warned_of_and_the_page_keeps_its_name_as_text(run, tmp_path):
    name = "<img src=x>"
    leaky = backtest(
        tmp_path, rows=ROWS.with_columns(LABEL.alias(name)), mapping=MAPPING.replace('"kind"', f'"{name}"')
    )
    assert run.report["giveaways"] == []
    assert f"Warning: Column '{name}' alone nearly gives the label away" in leaky.printed
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=needs.chromium()) as browser:
        page, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((leaky.out / "report.html").as_uri())
        assert name in page.locator(".warning").first.inner_text()
        assert page.locator("img").count() == 0
        assert len(requests) == 1
        assert page.get_by_role("img", name="Precision and recall").locator(".series").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") == 400


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--test-from", "12/12/2025"], "not a date such as"),
        (["--test-from", "2030-01-01"], "no transactions in the test period. It runs from 2025-10-23"),
        (["--test-from", "2020-01-01"], "no transactions before --test-from"),
        (["--train-from", "2025-12-12"], "must be before --test-from"),
        (["--test-until", "2025-12-12"], "must be after --test-from"),
        (["--budget", "0"], "not a whole number from 1"),
        (["--rings", "missing.csv"], "Can't read missing.csv"),
        (["--out", "rows.csv/results"], "Can't write to --out rows.csv/results"),
        (["--out", "rows.csv"], "Can't write to --out rows.csv"),
        (["--out", ".", "--rings", "rings.csv"], "would overwrite rings.csv"),
    ],
)
def test_a_mistake_is_named_before_training_and_nothing_is_written(tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    Path("rings.csv").write_text("id,ring\nT1000001,1\n")
    with pytest.raises(CommandError, match=re.escape(cause)):
        backtest(tmp_path, *options)
    assert set(contents(tmp_path)) == {"rows.csv", "mapping.toml", "rings.csv"}
    assert all("Reading" in line for line in capsys.readouterr().err.splitlines())


def test_results_never_overwrite_a_side_table(tmp_path):
    table = tmp_path / "scores.csv"
    table.write_text("id,bureau\nT1000001,700\n")
    mapping = PLAIN_MAPPING + '[tables]\nbureau = { file = "scores.csv", key = ["id"] }'
    with pytest.raises(CommandError, match=r"would overwrite .*scores\.csv"):
        backtest(tmp_path, "--out", tmp_path, mapping=mapping)
    assert table.read_text() == "id,bureau\nT1000001,700\n"


def test_a_run_that_cannot_write_everything_leaves_the_earlier_results(tmp_path):
    (tmp_path / "out").mkdir()
    for name in OUTPUTS:
        (tmp_path / "out" / name).write_text("earlier")
    command = arguments(tmp_path, "--test-until", "2025-12-13", mapping=PLAIN_MAPPING)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))  # room for the scores, but not for the report
    try:
        with pytest.raises(CommandError, match="File too large"):
            call_command(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path / "out") == dict.fromkeys(OUTPUTS, b"earlier")


def test_a_further_source_is_history_and_is_not_scored(tmp_path, run):
    customers = simulate_customers(SIMULATION)
    found = backtest(tmp_path / "run", "--also", *customers.write_sign_ins(tmp_path))
    assert found.scores["id"].equals(run.scores["id"]) and not found.scores["score"].equals(run.scores["score"])
    assert set(pl.read_csv(found.out / "rings.csv", infer_schema=False)["id"]) <= set(ROWS["id"])
    assert (found.report["file"]["rows"], found.report["test"]["rows"]) == (len(ROWS), run.report["test"]["rows"])
    assert f"Also read, as sign-ins: {len(customers.sign_ins):,} accepted, 0 rejected." in found.printed
    assert found.report["file"]["also"][0]["shared_parties"] > 0.5


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ('time = "at"', "its mapping is for the source 'transactions', and so is another"),
        ('source = "fx"\ntime = "at"\namount = "n"\ncurrency = "CHF"', "the same base `currency`"),
    ],
)
def test_a_further_source_needs_a_name_of_its_own_and_the_same_currency(tmp_path, mapping, cause):
    (tmp_path / "other.toml").write_text(mapping)
    with pytest.raises(CommandError, match=cause):
        backtest(tmp_path, "--also", tmp_path / "other.csv", tmp_path / "other.toml")


def test_a_report_on_events_tells_of_no_money(tmp_path):
    lines = [line for line in PLAIN_MAPPING.splitlines() if not line.startswith(("amount", "currency"))]
    found = backtest(tmp_path, mapping="\n".join(lines))
    assert "Fraud caught" in found.page and "Precision and recall are" in found.printed
    assert "money" not in (found.page + found.printed).lower()
