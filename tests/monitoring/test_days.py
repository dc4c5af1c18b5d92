"""The "monitor" job, on imported files."""

from datetime import UTC, date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from benchmarks.shifts import measured_days
from frontend.monitoring_panels import daily_panels
from graphml.data.mapping import load_mapping
from graphml.progress import silent
from investigations.models import Policy
from jobs.models import Job
from monitoring.jobs import monitor
from monitoring.models import Day, Shift
from monitoring.notices.inbox import notices_of
from monitoring.options import set_options
from monitoring.series import Period
from monitoring.shifts import shifts_since
from scoring.db import bulk_sql
from scoring.events.labels import add_labels, retract_labels
from scoring.imports.transactions import ingest
from scoring.models import Score, TrainedModel, Transaction
from scoring.sources.mappings import current_version
from tests.desk import START, misdate, seq_of
from tests.graphml.monitoring.seasons import DAY, ago, changed, halved, new_fingerprints, seasonal, write

weeks = cache(lambda days=22, seed=0: seasonal(seed, days, customers=1500))


@pytest.fixture
def load(desk, tmp_path):
    def load(rows, run=True):
        path, mapping = write(rows, tmp_path)
        ingest(None, [path], load_mapping(mapping), silent, lambda report: None)
        return run and monitor(silent)["days"]

    return load


def titles(user):
    return [notice.title for notice in notices_of(user)]


def score_new(model, level, seed=0):
    seqs = Transaction.objects.filter(scores=None).values_list("seq", flat=True)
    scores = np.random.default_rng(seed).beta(1, level, len(seqs))
    Score.objects.bulk_create(
        Score(transaction_id=seq, model=model, probability=score, cutoff=0)
        for seq, score in zip(seqs, scores, strict=True)
    )


def a_model(**fields):
    return TrainedModel.objects.create(name="trees", mapping=current_version(), fit_until=START, **fields)


@pytest.mark.slow
def test_sixty_steady_scored_days_raise_nothing_and_the_next_with_new_fingerprints_does(desk, load, api):
    rows = new_fingerprints(weeks(63, seed=5), ago(3))
    load(rows.filter(ago(3) > DAY), run=False)
    score_new(a_model(), 20)
    assert monitor(silent) == {"days": 60}
    assert list(Shift.objects.values_list("key", "days")) == []

    assert load(rows.filter(ago(3) == DAY)) == 1
    (title,) = titles(desk.admin)
    assert title.startswith("device matches a value seen before on 0% of its rows since Thursday 29 May 2025")
    assert titles(desk.ana) == titles(desk.auditor) == []

    load(rows.filter(ago(3) < DAY))
    assert monitor(silent) == {"days": 0}
    assert titles(desk.admin) == [title]
    answer = api(desk.auditor).get("monitoring?days=30").json()
    (shift,) = answer["shifts"]
    assert (shift["first_day"], shift["last_day"], shift["ongoing"]) == ("2025-05-29", "2025-05-31", True)
    match = next(
        each["values"] for each in answer["series"] if (each["measure"], each["subject"]) == ("match", "device")
    )
    assert (len(match), answer["days"][-3], match[-3]) == (30, "2025-05-29", 0)
    is_folded = {each["id"]: each["is_folded"] for each in daily_panels(Period(30), shifts_since(date(2025, 5, 1)), "")}
    assert [is_folded[measure] for measure in ("fill", "match", "busiest")] == [False, False, True]
    assert not Job.objects.filter(kind="train").exists()


@pytest.mark.slow
def test_days_loaded_in_any_order_measure_as_one_file_does(load, tmp_path, later):
    rows = weeks(9)
    expected = measured_days(*write(rows, tmp_path))
    for part in (rows.filter(ago(4) < DAY), rows.gather_every(2), rows):
        load(part)
    later(hours=2)
    monitor(silent)
    for day in Day.objects.all():
        stored = {key: value for key, (value, _) in day.measures.items() if key != "last_hour:"}
        assert stored == pytest.approx(
            {key: expected[day.day][key][0] for key in expected[day.day] if key != "last_hour:"}
        )
    assert Day.objects.count() == 9


@pytest.mark.slow
def test_a_days_job_reads_that_days_rows_however_long_the_history(load, monkeypatch):
    rows, fetch, read = weeks(), bulk_sql.fetch, []
    load(rows.filter(ago(1) > DAY))
    load(last := rows.filter(ago(1) == DAY), run=False)
    monkeypatch.setattr(bulk_sql, "fetch", lambda *query: read.append(found := fetch(*query)) or found)
    assert monitor(silent) == {"days": 1}
    # Each row's time, content and features, and its seven entities at most.
    assert 3 * last.height < sum(map(len, read)) <= 10 * last.height


@pytest.mark.slow
def test_a_half_size_file_is_told_of_at_once_and_its_shift_goes_when_the_rest_comes(desk, load):
    load(weeks().filter(ago(2) > DAY))
    load(halved(weeks(), ago(2)).filter(ago(2) == DAY))
    (title,) = titles(desk.admin)
    assert "of its usual size since Friday 30 May 2025" in title
    load(weeks().filter(ago(2) == DAY))
    assert not Shift.objects.exists()


@pytest.mark.slow
def test_a_missing_day_is_drawn_as_empty_and_told_of(desk, load):
    load(weeks().filter(ago(4) != DAY))
    assert titles(desk.admin)[0].startswith("There are no transactions on Wednesday 28 May 2025")
    assert Period(7).series["rows"][""][-4] == 0


@pytest.mark.slow
def test_an_export_that_ends_in_mid_day_and_rows_with_wrong_dates_raise_nothing(desk, load):
    rows = weeks().filter(pl.col("created_at") < datetime(2025, 5, 30, 11, tzinfo=UTC))
    wrong = [datetime(*day, tzinfo=UTC) for day in [(1970, 1, 1), (2025, 6, 3), (2199, 12, 31)]]
    load(pl.concat([rows, rows.head(3).with_columns(id="X" + pl.col("id"), created_at=pl.Series(wrong))]))
    assert not Shift.objects.exists()
    assert Period(90).days[-1] == date(2025, 5, 30)


@pytest.mark.slow
def test_old_shifts_in_a_first_load_are_drawn_but_not_told_of(desk, load):
    load(weeks().filter(ago(11) != DAY))
    assert (Shift.objects.get().first_day, titles(desk.admin)) == (ago(11), [])


@pytest.mark.slow
def test_rows_that_always_come_a_day_late_are_waited_for(desk, load):
    rows = weeks().with_columns(late=pl.int_range(pl.len()) % 2 == 0)
    load(rows.filter(ago(10) > DAY))
    for day in map(ago, range(10, 1, -1)):
        if day == ago(3):
            Shift.objects.all().delete()
            told = titles(desk.admin)
        load(rows.filter(~pl.col("late"), DAY.is_between(day, day + timedelta(1))))
        load(rows.filter("late", day == DAY))
    assert titles(desk.admin) == told
    assert not Shift.objects.exists()


def test_nothing_is_judged_in_mid_import(load):
    Job.objects.create(kind="import", state="running", lease_until=datetime(2199, 1, 1, tzinfo=UTC))
    assert load(weeks(9)) == 0
    Job.objects.update(state="done")
    assert monitor(silent) == {"days": 9}


@pytest.mark.slow
@pytest.mark.parametrize("promoted", [False, True])
def test_other_scores_are_a_shift_unless_another_model_gave_them(desk, load, promoted):
    load(weeks().filter(ago(2) > DAY), run=False)
    score_new(model := a_model(), 20)
    load(weeks().filter(ago(2) == DAY), run=False)
    score_new(a_model() if promoted else model, 2)
    monitor(silent)
    assert {key.partition(":")[0] for key in Shift.objects.values_list("key", flat=True)} == (
        set() if promoted else {"score_drift", "flagged"}
    )
    assert len(titles(desk.admin)) == (not promoted)


@pytest.mark.slow
def test_a_shift_starts_one_retraining_if_an_admin_chose_that_and_no_promotion(desk, load):
    rows = changed(new_fingerprints(weeks(), ago(3)), ago(2), "ip", pl.lit(None))
    load(rows.filter(ago(3) > DAY))
    live = a_model(is_live=True)
    set_options(desk.admin, retrain_on_shift=True, watch_feed=True, silence_hours=None)
    load(rows.filter(ago(3) == DAY))
    job = Job.objects.get(kind="train")
    assert (job.params["promote"], job.params["cause"]) == (False, titles(desk.admin)[0])
    assert "A retraining has started" in notices_of(desk.admin).get().text

    Job.objects.filter(kind="train").update(state="done")
    load(rows.filter(ago(2) == DAY))
    assert titles(desk.admin)[0].startswith("ip is empty on 100% of rows since Friday")
    assert Job.objects.filter(kind="train").count() == 1
    assert TrainedModel.objects.get(is_live=True) == live


def test_precision_and_recall_follow_the_labels_and_rings_are_counted(desk):
    ring = desk.ring("farm", 4, score=0.9)
    missed = [desk.pay(f"u{number}", 0.01, fraud_known=None if number else 2) for number in range(22)]
    desk.run()

    def week():
        monitor(silent)
        (found,) = Period(30).weeks
        return found.scored, found.flagged, found.precision, found.recall, found.mature

    assert week() == (26, 4, None, 0, False)
    assert [Period(30).series[measure][""] for measure in ("rings", "ring_size")] == [[1], [4]]
    add_labels(None, map(seq_of, ring), True, "first")
    add_labels(None, [seq_of(ring[0])], False, "second")
    assert week() == (26, 4, 3 / 4, 3 / 4, False)
    retract_labels(None, [seq_of(ring[0])], "second")
    add_labels(None, map(seq_of, missed[1:]), False, "third")
    assert week() == (26, 4, 1, 4 / 5, True)

    Policy.objects.update(threshold=0.95)
    desk.scores = dict.fromkeys(missed, 0.99)
    desk.store()
    assert week() == (26, 4, 1, 4 / 5, True)  # neither a later score nor a later threshold rewrites the past


def test_a_row_dated_far_ahead_on_a_summer_night_stops_nothing(desk):
    desk.timezone = "America/New_York"
    id, _ = desk.pay("a"), desk.pay("b")
    desk.store()
    misdate([seq_of(id)], datetime(2150, 7, 1, 4, 30, tzinfo=UTC))
    assert monitor(silent) == {"days": 2}
    assert Day.objects.latest("day").day == date(2150, 7, 1)


def test_a_link_and_a_feature_that_the_mapping_drops_are_measured_no_more(desk, tmp_path):
    rows = weeks(9)
    path, text = write(rows.filter(ago(1) > DAY), tmp_path)
    full = load_mapping(text)
    ingest(None, [path], full, silent, lambda report: None)
    entities = {name: link for name, link in full.entities.items() if name != "ip"}
    fewer = full.model_copy(update={"entities": entities, "features": tuple({*full.features} - {"channel"})})
    write(rows.filter(ago(1) == DAY), tmp_path)
    ingest(None, [path], fewer, silent, lambda report: None, accept_change=True)
    monitor(silent)
    assert "channel" in full.features and "fill:device" in Day.objects.latest("day").measures
    assert not {"fill:ip", "feature_fill:channel"} & Day.objects.latest("day").measures.keys()
    assert titles(desk.admin) == []


def test_days_end_in_the_mappings_time_zone(desk):
    desk.timezone = "Pacific/Honolulu"  # where 09:00 UTC is 23:00 of the day before
    desk.pay("a")
    desk.pay("b", day=0.1)
    desk.store()
    monitor(silent)
    assert dict(Day.objects.values_list("day", "rows")) == {date(2019, 2, 28): 1, date(2019, 3, 1): 1}
    assert [day.measures["rows:"][0] for day in Day.objects.all()] == [1, 1]


@pytest.mark.slow
def test_a_drift_over_months_is_told_of_once_and_no_more_after_a_retraining(desk, load):
    rows = seasonal(1, 120, customers=300)
    passed = (pl.col("created_at") - pl.col("created_at").min()).dt.total_days() / 120
    chance = pl.Series(np.random.default_rng(0).random(rows.height))
    rows = rows.with_columns(
        amount=(pl.col("amount") * 4**passed).round(2), ip=pl.when(passed * 0.5 < chance).then("ip")
    )
    load(rows.filter(ago(75) > DAY))
    model = TrainedModel.objects.create(
        name="trees", mapping=current_version(), fit_until=rows["created_at"].min() + timedelta(28), is_live=True
    )
    assert not Shift.objects.exists()
    for day in (ago(6), ago(4)):
        load(rows.filter(day > DAY))
    assert set(Shift.objects.values_list("key", "drifted_from")) == {("fill:ip", ago(120)), ("amount_drift:", ago(120))}
    (notice,) = notices_of(desk.admin)
    assert notice.title.startswith("ip is empty on 4") and notice.text.startswith("Amounts are distributed differently")
    assert notice.title.endswith("was usual in February 2025. The change came slowly.")

    TrainedModel.objects.filter(pk=model.pk).update(fit_until=rows["created_at"].max() - timedelta(7))
    load(rows)
    assert Shift.objects.latest("last_day").last_day == ago(6)


@pytest.mark.slow
def test_a_sudden_change_that_lasts_is_not_told_of_again_as_a_drift(desk, load):
    load(changed(seasonal(1, 90, customers=300), ago(40), "ip", pl.lit(None)))
    assert list(Shift.objects.values_list("key", "drifted_from")) == [("fill:ip", None)]


@pytest.mark.slow
def test_rows_that_are_taken_back_count_in_no_measure_until_they_are_restored(desk, load, tmp_path):
    rows = weeks(6)
    gone = pl.concat([rows.filter(ago(3) == DAY), rows.filter(ago(5) == DAY).gather_every(3)])["id"]
    load(rows, run=False)
    score_new(a_model(), 5)
    monitor(silent)
    whole = list(Day.objects.order_by("day").values_list("rows", "tally", "measures"))

    desk.take_back(*gone)
    monitor(silent)
    expected = measured_days(*write(rows.filter(~pl.col("id").is_in(gone.implode())), tmp_path))
    for day in Day.objects.all():
        figures = {key: value for key, (value, _) in expected.get(day.day, {}).items() if key != "last_hour:"}
        assert {key: day.measures[key][0] for key in figures} == pytest.approx(figures)
        assert day.rows == sum(day.tally.values()) == figures.get("rows:", 0)
    assert Period(7).series["rows"][""].count(0) == 1

    desk.restore(*gone)
    monitor(silent)
    assert list(Day.objects.order_by("day").values_list("rows", "tally", "measures")) == whole
    desk.take_back(*rows["id"])
    monitor(silent)
    assert Period(7).days == [] and not Shift.objects.exists()
