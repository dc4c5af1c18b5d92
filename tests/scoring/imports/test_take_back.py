"""Taking back an import or chosen rows."""

from itertools import permutations

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.models import User
from graphml.errors import InputError
from graphml.progress import silent
from scoring.events.labels import add_labels, retract_labels
from scoring.events.log import last_seq
from scoring.events.totals import stored_totals
from scoring.events.voids import chosen_rows, restore_row, take_back_rows
from scoring.imports import chunks, take_back
from scoring.imports.labels import import_labels
from scoring.imports.take_back import take_back_import, undo_import
from scoring.models import Entity, Import, Transaction
from scoring.profiles.store import details_of
from scoring.registry.promotion import promote
from scoring.registry.trained_models import live_model
from scoring.registry.training import train_here
from tests.desk import seq_of
from tests.scoring.files import WITH_RESULT, row, store, store_file
from tests.scoring.serving.shop import Shop, simulation, trained_shop  # noqa: F401

pytestmark = pytest.mark.django_db
FRAUD = {"fraud": "1", "label_at": "2025-01-05T00:00:00"}


def imported(folder, *rows, mapping=WITH_RESULT, **options):
    store(folder, *({"result": "approved"} | each for each in rows), mapping=mapping, **options)
    return Import.objects.latest("pk")


def undo(record):
    take_back_import(None, record, "The wrong file")
    undo_import(silent, record.pk)


def standing():
    return {name: rest for name, *rest in Transaction.objects.values_list("external_id", "result", "amount")}


def test_an_import_is_undone_whole_and_can_be_made_again(tmp_path):
    imported(tmp_path, row("a", result=""), row("b"))
    before, rows = (standing(), stored_totals().frauds), [row("a", amount="8", **FRAUD), row("b"), row("c", **FRAUD)]
    record = imported(tmp_path, *rows)
    after = standing(), stored_totals().frauds
    assert after == ({"a": ["completed", 8], "b": ["completed", 10], "c": ["completed", 10]}, 2)
    undo(record)
    assert ((standing(), stored_totals().frauds), stored_totals().taken_back) == (before, 1)

    logged = last_seq()
    undo_import(silent, record.pk)
    with pytest.raises(InputError, match="taken back already"):
        take_back_import(None, record, "Twice")
    assert last_seq() == logged
    imported(tmp_path, *rows)
    assert (standing(), stored_totals().frauds) == after


def test_with_everything_taken_back_the_file_may_be_read_in_another_zone(tmp_path):
    undo(imported(tmp_path, row("a")))
    for name in "ab":
        imported(tmp_path, row(name), mapping='timezone = "Asia/Tokyo"\n' + WITH_RESULT)
    assert [each.time.hour for each in Transaction.objects.all()] == [1, 1]


@pytest.mark.slow
def test_a_live_model_that_cant_read_the_new_mapping_gives_way_to_the_next(trained_shop):  # noqa: F811
    old, mapping = trained_shop.go_live(), simulation().mapping.replace('"UTC"', '"Asia/Tokyo"')
    undo(Import.objects.get())
    with pytest.raises(InputError, match="trained with another `timezone`"):
        store_file(trained_shop.folder / "first.csv", mapping)
    store_file(trained_shop.folder / "first.csv", mapping, accept_change=True)
    assert live_model() is None
    with pytest.raises(InputError, match="Train a new one"):
        promote(None, old)
    new = train_here(silent, promote=True, name="trees")
    assert trained_shop.send(trained_shop.rows[0])["model"] == new.pk


def test_undoing_a_correction_brings_back_the_row_that_it_replaced(tmp_path):
    imported(tmp_path, row("a"))
    first = seq_of("a")
    second, third = (imported(tmp_path, row("a", user=user), accept_corrections=True) for user in ("u2", "u3"))
    newest = seq_of("a")
    undo(second)
    assert seq_of("a") == newest
    undo(third)
    assert seq_of("a") == first


def test_a_row_of_an_import_that_was_taken_back_stays_out_when_its_correction_is_undone(tmp_path):
    for record in [imported(tmp_path, row("a", user=user), accept_corrections=True) for user in ("u1", "u2")]:
        undo(record)
    assert standing() == {}


def test_a_later_file_can_be_imported_again_for_what_it_shared_with_the_one_taken_back(tmp_path):
    imported(tmp_path, row("a", result=""))
    middle = imported(tmp_path, row("a"))
    imported(tmp_path, *(later := [row("a"), row("b")]))
    undo(middle)
    imported(tmp_path, *later)
    assert standing()["a"] == ["completed", 10]


def test_the_rows_of_an_interrupted_import_go_with_the_one_that_completed_it(tmp_path, monkeypatch):
    def interrupt(step, done):
        if Transaction.objects.exists():
            raise KeyboardInterrupt

    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 1)
    with pytest.raises(KeyboardInterrupt):
        imported(tmp_path, row("a"), row("b"), progress=interrupt)
    undo(imported(tmp_path, row("a"), row("b")))
    assert standing() == {}


def test_payments_that_arrive_during_an_import_stay(tmp_path, api, monkeypatch):
    imported(tmp_path, row("first"))
    shop = Shop(api)
    monkeypatch.setattr(chunks, "ROWS_PER_CHUNK", 1)
    undo(imported(tmp_path, row("a"), row("b"), progress=lambda step, done: shop.send(row(f"live{last_seq()}"))))
    assert not {"a", "b"} & standing().keys() and stored_totals().taken_back == 2


def test_nothing_is_imported_while_an_import_is_being_taken_back(tmp_path):
    take_back_import(None, imported(tmp_path, row("a")), "The wrong file")
    (labels := tmp_path / "labels.csv").write_text("id,fraud\na,1\n")
    for attempt in (lambda: imported(tmp_path, row("a")), lambda: import_labels(None, labels, silent)):
        with pytest.raises(InputError, match="being taken back"):
            attempt()


def test_a_file_of_labels_is_taken_back_too(tmp_path):
    imported(tmp_path, row("a"))
    (labels := tmp_path / "labels.csv").write_text("id,fraud\na,1\n")
    frauds = []
    for _ in range(2):
        import_labels(None, labels, silent)
        frauds.append(stored_totals().frauds)
        undo(Import.objects.latest("pk"))
        frauds.append(stored_totals().frauds)
    assert frauds == [1, 0, 1, 0]


def test_a_chosen_row_stays_out_of_later_files_and_requests_until_it_is_restored(tmp_path, api):
    imported(tmp_path, row("a"), row("b"))
    shop, chosen = Shop(api), chosen_rows(["a"]).get()
    assert [take_back_rows(None, [chosen.seq], "A test payment") for _ in range(2)] == [1, 0]
    assert imported(tmp_path, row("a", amount="3"), row("c")).counts["withheld"] == 1
    shop.send(row("a", result="approved"))
    assert (sorted(standing()), shop.look_up("a")["taken_back"]) == (["b", "c"], True)
    restore_row(None, chosen)
    assert standing()["a"] == ["completed", 10]
    with pytest.raises(InputError, match="can return"):
        restore_row(None, chosen)


def test_the_list_of_rows_taken_back_makes_no_query_for_each(tmp_path, api, client):
    imported(tmp_path, *map(row, "abcdef"))
    client.force_login(Shop(api).admin_user)
    counts = []
    for ids, listed in [("a", 1), ("bcde", 5)]:
        take_back_rows(None, [each.seq for each in chosen_rows(list(ids))], "Test payments")
        with CaptureQueriesContext(connection) as queries:
            assert client.get("/data/taken-back/").text.count(">Restore<") == listed
        counts.append(len(queries))
    assert counts[1] <= counts[0]


def test_a_chosen_row_frees_its_id_for_one_with_the_right_time(tmp_path):
    imported(tmp_path, row("a"))
    take_back_rows(None, [(old := chosen_rows(["a"]).get()).seq], "The wrong day")
    assert imported(tmp_path, row("a", time="2025-01-02T10:00:00")).counts["stored"] == 1
    with pytest.raises(InputError, match="can return"):
        restore_row(None, old)


def test_no_report_is_prefilled_from_a_row_that_was_taken_back(tmp_path):
    named = WITH_RESULT + '[subjects.user]\nname = "note"'
    imported(tmp_path, row("a", note="Ann"), row("b", user="u2", note="Bo"), mapping=named)
    undo(imported(tmp_path, row("c", time="2025-01-02T10:00:00", note="Somebody else"), mapping=named))
    users = list(Entity.objects.order_by("value").values_list("pk", flat=True))
    assert [details_of(users).get(user, {}) for user in users] == [{}, {"name": "Bo"}]


@pytest.mark.parametrize(
    ("again", "frauds"),
    [({}, 1), ({"time": "2025-06-01T10:00:00"}, 1), ({"user": "u2"}, 1), ({"time": "2025-06-01", "user": "u2"}, 0)],
)
def test_a_row_that_is_imported_again_gets_its_verdict_back_unless_it_is_another_payment(tmp_path, again, frauds):
    record = imported(tmp_path, row("a"), row("b", **FRAUD))
    add_labels(None, [old := seq_of("a")], fraud=True, source="alert 1")
    undo(record)
    imported(tmp_path, row("a", **again), row("b"))
    assert (stored_totals().frauds, stored_totals().taken_back) == (frauds, 0)
    retract_labels(None, [old], "alert 1")
    assert stored_totals().frauds == 0


def test_undoing_a_middle_import_leaves_what_the_last_one_said(tmp_path):
    imported(tmp_path, row("a", result=""))
    middle = imported(tmp_path, row("a", amount="999"))
    imported(tmp_path, row("a", amount="5"))
    undo(middle)
    assert standing() == {"a": ["completed", 5]}


def test_a_row_that_returns_gets_the_amendments_of_the_one_that_corrected_it(tmp_path, api):
    imported(tmp_path, row("a"))
    correction = imported(tmp_path, row("a", user="u2"), accept_corrections=True)
    (shop := Shop(api)).send(row("a", user="u2", result="reversed", amount="9"))
    undo(correction)
    assert (standing(), shop.look_up("a")["entities"]) == ({"a": ["declined", 9]}, {"user": "u1"})


def test_it_takes_an_admin_a_reason_and_known_ids(tmp_path):
    record = imported(tmp_path, row("a"))
    for action, target in [(take_back_import, record), (take_back_rows, [seq_of("a")])]:
        with pytest.raises(PermissionDenied):
            action(User(roles=["analyst"]), target, "Because")
        with pytest.raises(InputError, match="reason is empty"):
            action(None, target, " ")
    with pytest.raises(InputError, match="has the id 'nobody'"):
        chosen_rows(["a", "nobody"])
    assert list(standing()) == ["a"]


@pytest.mark.slow
def test_imports_taken_back_newest_first_pass_through_each_earlier_state(tmp_path, monkeypatch):
    monkeypatch.setattr(take_back, "EVENTS_PER_STEP", 2)
    cells = {
        "result": ["", "approved", "declined"],
        "amount": ["1", "2"],
        "user": ["u1", "u1", "u2"],
        "fraud": ["", "0", "1"],
    }
    line = st.fixed_dictionaries({name: st.sampled_from(values) for name, values in cells.items()})

    def state():
        return set(Transaction.objects.values_list("seq", "result", "amount")), stored_totals().frauds

    @settings(max_examples=8)
    @given(st.lists(st.dictionaries(st.sampled_from("abc"), line, min_size=1), min_size=2, max_size=4))
    def check(files):
        with transaction.atomic():
            done = []
            for day, lines in enumerate(files, 2):
                rows = [row(name, label_at=f"2025-01-0{day}", **each) for name, each in lines.items()]
                done.append((state(), imported(tmp_path, *rows, accept_corrections=True)))
            for before, record in reversed(done):
                if record.spans.exists():
                    undo(record)
                assert state() == before
            transaction.set_rollback(True)

    check()


def test_a_row_keeps_its_labels_when_the_first_of_two_corrections_is_taken_back(tmp_path):
    imported(tmp_path, row("a", **FRAUD))
    second, _ = (imported(tmp_path, row("a", user=user), accept_corrections=True) for user in ("u2", "u3"))
    undo(second)
    assert stored_totals().frauds == 1


@pytest.mark.parametrize("by_verdict", [False, True])
def test_a_label_that_came_after_a_correction_returns_with_the_row_and_can_still_be_undone(tmp_path, by_verdict):
    imported(tmp_path, row("a"))
    correction = imported(tmp_path, row("a", user="u2"), accept_corrections=True)
    successor = seq_of("a")
    if by_verdict:
        add_labels(None, [successor], True, "alert 1")
    else:
        (labels := tmp_path / "labels.csv").write_text("id,fraud\na,1\n")
        import_labels(None, labels, silent)
    undo(correction)
    assert seq_of("a") != successor and stored_totals().frauds == 1
    if by_verdict:
        retract_labels(None, [successor], "alert 1")
    else:
        undo(Import.objects.latest("pk"))
    assert stored_totals().frauds == 0


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_a_label_lasts_as_long_as_its_own_import_whatever_is_taken_back_first(tmp_path, order):
    imported(tmp_path, row("a"))
    files = [row("a", user="u2"), row("a", user="u2", **FRAUD), row("a", user="u3"), row("a", user="u4")]
    records = [imported(tmp_path, each, accept_corrections=True) for each in files]
    for done, place in enumerate(order, 1):
        undo(records[place])
        assert (list(standing()), stored_totals().frauds) == (["a"], 1 not in order[:done])


@pytest.mark.parametrize("by_file", [False, True])
def test_a_row_that_stays_out_names_nobody_when_it_comes_again(tmp_path, api, by_file):
    named, sent = WITH_RESULT + '[subjects.user]\nname = "note"', row("a", note="Somebody else", result="approved")
    imported(tmp_path, sent, mapping=named)
    take_back_rows(None, [seq_of("a")], "A test payment")
    if by_file:
        imported(tmp_path, sent, mapping=named)
    else:
        Shop(api).send(sent)
    assert not any(details_of(list(Entity.objects.values_list("pk", flat=True))).values())


def test_a_row_that_was_read_in_another_way_than_those_that_stand_is_not_restored(tmp_path):
    imported(tmp_path, row("a"))
    take_back_rows(None, [(old := chosen_rows(["a"]).get()).seq], "The wrong zone")
    imported(tmp_path, row("b"), mapping='timezone = "Asia/Tokyo"\n' + WITH_RESULT)
    with pytest.raises(InputError, match="timezone"):
        restore_row(None, old)
