import gzip
import json
import shutil
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.utils import timezone

from accounts.models import AuditEntry
from graphml.data.mapping import parse_mapping
from graphml.errors import InputError
from jobs.models import Job
from scoring.events.writer import TransactionWriter
from scoring.imports import chunks, transactions
from scoring.models import Import, Pull, PulledFile, Transaction
from scoring.sources.pulls import actions, folder
from scoring.sources.pulls.remote_files import is_data_file
from tests.scoring.files import MAPPING, WITHOUT_ID, row, store, store_file, write
from tests.scoring.several_sources import SIGN_INS, SIGN_INS_MAPPING
from tests.scoring.sources.pulls.pulling import Crash, add, notices, pulled, run, run_due


def wait(seconds):
    for file in PulledFile.objects.all():
        file.seen_at -= timedelta(seconds=seconds)
        file.save()


def test_each_file_is_taken_once_and_a_replaced_one_again(admin, drop):
    write(drop / "monday.csv", [row("a"), row("b")])
    (drop / "dt=2").mkdir()
    (drop / "dt=2" / "part-0.csv.gz").write_bytes(gzip.compress(write(drop / "x", [row("c")]).read_bytes()))
    (drop / "quiet.csv").write_text(",".join(row("")) + "\n")
    pull = add(drop)
    assert run(pull) == "" and pulled() == {"a": 10, "b": 10, "c": 10}
    (drop / "monday.csv").chmod(0o600)
    assert run(pull) == "" and Import.objects.filter(pull_number=pull.pk).count() == 2
    write(drop / "monday.csv", [row("a", amount="11"), row("b"), row("d")])
    assert run(pull) == "" and pulled() == {"a": 11, "b": 10, "c": 10, "d": 10}


@pytest.mark.parametrize(
    "name",
    ["a.csv.part", "a.tmp.csv", ".a.csv", "~$a.xlsx", "_temporary/0/a.parquet", "tmp/a.csv", "a.csv.filepart", "a.key"],
)
def test_a_temporary_name_is_no_data_file(name):
    assert not is_data_file(name)


def test_only_names_that_fit_the_pattern_are_taken(admin, drop):
    for name in ("orders-1.csv", "orders-2.csv.part", "refunds.csv"):
        write(drop / name, [row(name)])
    assert run(add(drop, pattern="orders-*")) == "" and pulled() == {"orders-1.csv": 10}


def test_a_file_waits_until_it_is_still_and_longer_if_it_stops_within_a_line(admin, drop):
    header, whole = "id,time,user,card,note,fraud,label_at,status,status_at,amount\n", "a,2025-01-01,u,,,,,,,1250\n"
    (file := drop / "growing.csv").write_text(header + whole[:-3])
    pull = add(drop, settle_seconds=60)
    assert (run(pull), pull.waiting, pulled()) == ("", 1, {})
    assert pull.next_at < timezone.now() + timedelta(seconds=61)
    wait(61)
    assert (run(pull), pull.waiting, pulled()) == ("", 1, {})
    file.write_text(header + whole)
    assert (run(pull), pull.waiting, pulled()) == ("", 1, {})
    wait(61)
    assert (run(pull), pull.waiting, pulled()) == ("", 0, {"a": 1250})

    (drop / "no-line-end.csv").write_text(header + "b" + whole[1:-1])
    run(pull)
    wait(601)
    assert run(pull) == "" and pulled() == {"a": 1250, "b": 1250}


def test_a_file_that_grows_while_it_is_copied_is_left_for_later(admin, drop, monkeypatch):
    file, copy = write(drop / "a.csv", [row("a")]), shutil.copyfileobj

    def copy_while_written(content, target):
        copy(content, target)
        write(file, [row("a"), row("b")])

    pull = add(drop)
    with monkeypatch.context() as patch:
        patch.setattr(folder.shutil, "copyfileobj", copy_while_written)
        assert (run(pull), pull.waiting, pulled()) == ("", 1, {})
    assert run(pull) == "" and pulled().keys() == {"a", "b"}


def test_a_crash_within_a_file_without_ids_loses_and_doubles_nothing(transactional_db, tmp_path, drop, monkeypatch):
    store(tmp_path, row("", amount="1"), mapping=WITHOUT_ID)
    write(drop / "a.csv", [row("")] * 3 + [row("", amount=str(amount)) for amount in range(20, 24)])
    pull, write_chunk = add(drop), TransactionWriter.write

    def crash_later(*args):
        if Transaction.objects.count() > 2:
            raise Crash
        return write_chunk(*args)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(chunks, "ROWS_PER_CHUNK", 2)
        patch.setattr(TransactionWriter, "write", crash_later)
        run(pull)
    assert Transaction.objects.count() == 3
    run_due()
    assert sorted(Transaction.objects.values_list("base_amount", flat=True)) == [1, 10, 10, 10, 20, 21, 22, 23]


def test_a_failure_raises_a_notice_that_clears_and_holds_up_no_other_file(admin, drop):
    pull = add(drop)
    write(drop / "bad.csv", [row("a", time="never")])
    write(drop / "good.csv", [row("b")])
    assert "bad.csv: 1 of 1 rows can't be read" in run(pull) and pulled() == {"b": 10}
    assert notices(admin) == [(f"Pull {pull.pk} is failing, so some rows aren't arriving.", pull.error)]
    assert str(settings.HOME) not in pull.error
    write(drop / "bad.csv", [row("a")])
    assert run(pull) == "" and notices(admin) == []

    drop.rename(away := drop.with_name("away"))
    assert run(pull) == f"There is no folder {drop}." and len(notices(admin)) == 1
    away.rename(drop)
    assert run(pull) == "" and notices(admin) == []


def renamed(cells, old, new):
    return {new if name == old else name: cell for name, cell in cells.items()}


def write_json(path, rows):
    path.write_text("".join(json.dumps({k: v for k, v in each.items() if v}) + "\n" for each in rows))


@pytest.mark.parametrize(("writer", "ending"), [(write, "csv"), (write_json, "jsonl")])
def test_a_renamed_column_stores_nothing_until_the_mapping_follows(admin, drop, tmp_path, writer, ending):
    writer(drop / f"1.{ending}", [row("a", card="c1", note="x")])
    writer(drop / f"2.{ending}", [row("b")])
    pull = add(drop)
    assert run(pull) == ""
    writer(drop / f"3.{ending}", [renamed(row("c", card="c1"), "card", "instrument")])
    assert "'card'" in run(pull) and "New: 'instrument'." in pull.error
    assert pulled().keys() == {"a", "b"} and len(notices(admin)) == 1

    follows = MAPPING.replace('{ type = "card" }', '{ type = "card", columns = ["instrument"] }')
    store_file(write(tmp_path / "new.csv", [renamed(row("first"), "card", "instrument")]), follows)
    assert run(pull) == "" and pulled().keys() == {"a", "b", "c"} and notices(admin) == []


def test_a_key_that_json_leaves_out_can_be_accepted_and_is_not_new_when_it_is_back(admin, drop):
    write_json(drop / "1.jsonl", [row("a", card="c1")])
    write_json(drop / "2.jsonl", [renamed(row("b", card="c1"), "card", "instrument")])
    write(drop / "3.csv", [renamed(row("c", card="c1"), "card", "instrument")])
    pull = add(drop)
    assert "accept them, which leaves 'card' blank." in run(pull)
    actions.accept_columns(admin, pull)
    (drop / "3.csv").unlink()
    write_json(drop / "4.jsonl", [row("d", card="c1", colour="red")])
    assert run(pull) == "" and pulled().keys() == {"a", "b", "d"}
    assert pull.column_change == "Gone: 'instrument'. New: 'colour'."


def test_columns_that_leave_a_pattern_no_match_can_not_be_accepted(admin, drop):
    store(drop.parent, row("first"), mapping=MAPPING.replace('["note"]', '["no*"]'), accept_change=True)
    write(drop / "1.csv", [row("a")])
    write(drop / "2.csv", [renamed(row("b"), "note", "memo")])
    pull = add(drop)
    assert "The mapping needs 'no*'." in run(pull)
    with pytest.raises(InputError, match="The mapping can't read the columns"):
        actions.accept_columns(admin, pull)


@pytest.mark.slow
def test_a_new_column_is_told_of_and_stops_the_pull_only_if_a_pattern_would_read_it(admin, drop):
    store(drop.parent, row("first"), mapping=MAPPING.replace('["note"]', '["no*"]'), accept_change=True)
    write(drop / "1.csv", [row("a")])
    write(drop / "2.csv", [row("b", colour="red")])
    pull = add(drop)
    assert run(pull) == "" and pulled().keys() == {"a", "b"}
    told = "New: 'colour'. The mapping reads none of them, so rows still arrive."
    assert notices(admin) == [(f"The columns of {pull} have changed.", told)]
    actions.accept_columns(admin, pull)
    assert notices(admin) == []

    write(drop / "3.csv", [row("c", colour="red", Nominal="1")])
    write(drop / "4.csv", [row("d", colour="red")])
    assert "New: 'Nominal'." in run(pull) and pulled().keys() == {"a", "b", "d"}
    (drop / "3.csv").rename(drop / "3.csv.held")
    assert run(pull) == "" and notices(admin) == []
    (drop / "3.csv.held").rename(drop / "3.csv")
    assert run(pull)
    actions.accept_columns(admin, pull)
    assert run(pull) == "" and "c" in pulled()


def test_side_tables_are_taken_from_beside_the_files(admin, drop, tmp_path):
    joined = MAPPING.replace('["note"]', '["note", "tier"]') + '[tables]\nusers = { file = "users.csv", key = "user" }'
    (tmp_path / "users.csv").write_text("user,tier\nu1,gold\n")
    store(tmp_path, row("first"), mapping=joined, accept_change=True)
    write(drop / "a.csv", [row("a")])
    pull = add(drop)
    assert "side table 'users.csv'" in run(pull)
    (drop / "users.csv").write_text("user,tier\nu1,silver\n")
    assert run(pull) == "" and Transaction.objects.get(external_id="a").features["tier"] == "silver"


def test_the_home_is_never_read(admin, drop, settings):
    (home := drop / "home").mkdir()
    settings.HOME = home
    write(home / "inside.csv", [row("inside")])
    (drop / "link.csv").symlink_to(home / "inside.csv")
    (drop / "linked").symlink_to(home)
    for location in (home, home / "files", drop / "linked", drop / "x" / ".." / "home"):
        with pytest.raises(InputError, match="Ringtrace's own home"):
            add(location, admin)
    assert run(add(drop, admin)) == "" and pulled() == {}

    (moved := drop.with_name("moved")).mkdir()
    pull = add(moved, admin)
    moved.rmdir()
    moved.symlink_to(home)
    assert "own home" in run(pull) and pulled() == {}


def test_the_schedule_runs_what_is_due_and_not_paused(admin, drop):
    pull = add(drop, every_minutes=30)
    run_due()
    write(drop / "a.csv", [row("a")])
    run_due()
    assert pulled() == {}
    actions.set_paused(admin, pull, True)
    run_due()
    assert pulled() == {}
    actions.set_paused(admin, pull, False)
    run_due()
    assert pulled() == {"a": 10} and not Job.objects.filter(state="failed").exists()


@pytest.mark.parametrize(
    ("location", "typed", "cause"),
    [
        ("exports", {}, "whole path"),
        ("{drop}/missing", {}, "There is no folder"),
        ("{drop}", {"every_minutes": 0}, "from 1 to"),
        ("{drop}", {"query": "SELECT 1"}, "takes no query"),
        ("{drop}\0", {}, "one line"),
        ("ftp://localhost/exports", {}, "A pull reads a folder"),
        ("s3://key:secret@bucket", {}, "with no key in it"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(admin, drop, location, typed, cause):
    with pytest.raises(InputError, match=cause):
        add(location.format(drop=drop), **typed)
    assert not Pull.objects.exists()


@pytest.mark.slow
def test_the_command_adds_a_source_and_runs_pauses_and_removes_its_pull(admin, drop, tmp_path, capsys):
    write(drop / "sign-ins.csv", SIGN_INS)
    (mapping := tmp_path / "sign-ins.toml").write_text(SIGN_INS_MAPPING)
    call_command("pull", "add", str(drop), "--mapping", str(mapping), "--settle", "1")
    number = str(Pull.objects.get().pk)
    with pytest.raises(CommandError, match="already reads that"):
        call_command("pull", "add", str(drop), "--source", "sign-ins")
    call_command("pull", "run")
    assert "stored 4 events" in capsys.readouterr().out
    call_command("pull", "pause", number)
    call_command("pull", "list")
    assert f"sign-ins from {drop}, paused" in capsys.readouterr().out
    (drop / "other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(CommandError, match=r"other\.csv has other columns"):
        call_command("pull", "run", number)
    call_command("pull", "remove", number)
    assert Transaction.objects.filter(source__name="sign-ins").count() == 4
    done = AuditEntry.objects.filter(action__startswith="pull.").order_by("number").values_list("action", flat=True)
    assert list(done) == ["pull.added", "pull.paused", "pull.removed"]


def test_a_model_that_fails_to_score_holds_up_no_pull(admin, drop, monkeypatch):
    def fail(progress):
        raise InputError("The model's file is damaged.")

    monkeypatch.setattr(transactions, "score_pending", fail)
    write(drop / "a.csv", [row("a")])
    pull = add(drop)
    assert (run(pull), run(pull), pulled()) == ("", "", {"a": 10})
    assert Import.objects.filter(pull_number=pull.pk).count() == 1


def test_columns_that_are_accepted_during_a_run_stay_accepted(admin, drop):
    write(drop / "1.csv", [row("a")])
    write(drop / "2.csv", [row("b", colour="red")])
    pull = add(drop)
    assert run(pull) == "" and pull.column_change

    def accept(step, done):
        if step == "Looking for files":
            actions.accept_columns(admin, pull)

    assert run(pull, accept) == "" and "colour" in pull.columns and notices(admin) == []


def test_events_are_pulled_before_the_payments_whose_scores_read_them(admin, drop, tmp_path, monkeypatch):
    (events := tmp_path / "events").mkdir()
    orders, sign_ins = add(drop), add(events, source=parse_mapping(SIGN_INS_MAPPING))
    write(drop / "a.csv", [row("a")])
    write(events / "a.csv", SIGN_INS)
    run_due()
    order = Import.objects.exclude(pull_number=None).order_by("pk").values_list("pull_number", flat=True)
    assert list(order) == [sign_ins.pk, orders.pk]

    def crash(store, within=""):
        if store._root == events:
            raise Crash
        return files(store, within)

    files = folder.Folder.files
    monkeypatch.setattr(folder.Folder, "files", crash)
    write(drop / "b.csv", [row("b")])
    Pull.objects.update(next_at=timezone.now())
    for _ in range(2):  # one that crashes goes last
        with pytest.raises(Crash):
            run_due()
    assert "b" in pulled()
