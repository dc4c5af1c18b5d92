import random
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from django.conf import settings as django_settings

from graphml.clock import DAY, HOUR, to_micros
from graphml.columnar import chains, running_windows, sweep
from graphml.errors import InputError
from graphml.expressions.columns import AMOUNT, LABEL, SCORE
from scoring.conditions import cells, history, live_windows, scores, store
from scoring.conditions.live_windows import LiveWindows
from scoring.conditions.parsing import current_columns, stored_condition
from scoring.conditions.rows import all_rows, rows_of
from scoring.events.benign import mark_benign, unmark_benign
from scoring.events.facts import FACT_TYPES, append_facts, undo_labels
from scoring.events.log import locked_log
from scoring.events.voids import restore_row, take_back_rows
from scoring.models import Entity, Score, TrainedModel, Transaction
from scoring.serving.live import answer_transactions
from scoring.sources.mappings import required_version
from scoring.sources.names import source_named
from tests.scoring import files
from tests.scoring.conditions.reference import LOGINS, PAYMENTS, RING, Reference

pytestmark = pytest.mark.django_db

START = datetime(2025, 1, 1, tzinfo=UTC)
MAPPING = """
id = "id"
time = "time"
amount = "amount"
completed = { column = "result", values = ["approved"], pending = ["waiting"] }
features = ["note"]
[entities]
payer = { type = "account", role = "payer" }
payee = { type = "account", role = "payee" }
card = { type = "card" }
device = { type = "device" }
"""
LOGINS_MAPPING = f"""
source = "{LOGINS}"
id = "id"
time = "time"
completed = {{ column = "result", values = ["approved"], pending = ["waiting"] }}
features = ["note"]
[entities]
who = {{ type = "account", role = "payer", columns = ["payer"] }}
gadget = {{ type = "device", columns = ["device"] }}
"""


def of(*names):
    return lambda row: tuple(row[name] for name in names)


def total(rows):
    return sum(row["amount"] for row in rows)


def distinct(name):
    return lambda rows: len({row[name] for row in rows} - {None})


WINDOWS = {
    'count(within="2d")': {"summary": len, "within": 2 * DAY},
    'count(by=card, within="3d", where=result == "declined")': {
        "summary": len,
        "within": 3 * DAY,
        "by": of("card"),
        "where": lambda row: row["result"] == "declined",
    },
    'total(amount, by=payer, within="500w", where=result != "completed")': {
        "summary": total,
        "within": 10**17,
        "by": of("payer"),
        "where": lambda row: row["result"] != "completed",
    },
    'total(amount, by=payer, on=payee, within="20d")': {
        "summary": total,
        "within": 20 * DAY,
        "by": of("payer"),
        "on": of("payee"),
    },
    'distinct(card, by=device, within="12d")': {"summary": distinct("card"), "within": 12 * DAY, "by": of("device")},
    'distinct(amount, by=note, within="5d")': {"summary": distinct("amount"), "within": 5 * DAY, "by": of("note")},
    'distinct(note, by=(note, payer, payee), on=(note, payee, payer), within="60d", where=amount > 1)': {
        "summary": distinct("note"),
        "within": 60 * DAY,
        "by": of("note", "payer", "payee"),
        "on": of("note", "payee", "payer"),
        "where": lambda row: row["amount"] > 1,
    },
    'count(by=amount, on=-amount + 10, within="24h")': {
        "summary": len,
        "within": 24 * HOUR,
        "by": of("amount"),
        "on": lambda row: (10 - row["amount"],),
    },
}
FUNCTIONS = ("age", "idle", "known_fraud", "tied_to_fraud", "tied_to_ring", "cluster_size")
FACTS = [(function, link) for function in FUNCTIONS for link in ("payer", "device")]
# For rows of logins, and further ones for payments once there are logins.
MORE_WINDOWS = {
    PAYMENTS: {
        'count(by=payee, within="9d", source="logins", where=note == "x" and result != "declined")': {
            "summary": len,
            "within": 9 * DAY,
            "by": of("payee"),
            "on": of("payer"),
            "where": lambda row: row["note"] == "x" and row["result"] != "declined",
            "source": LOGINS,
        },
        'distinct(who, by=(note, device), within="40d", source="logins")': {
            "summary": distinct("payer"),
            "within": 40 * DAY,
            "by": of("note", "device"),
            "source": LOGINS,
        },
        'count(within="3d", source="logins")': {"summary": len, "within": 3 * DAY, "source": LOGINS},
    },
    LOGINS: {
        'count(within="2d")': {"summary": len, "within": 2 * DAY},
        'distinct(who, by=gadget, within="12d")': {
            "summary": distinct("payer"),
            "within": 12 * DAY,
            "by": of("device"),
        },
        'total(amount, by=who, within="20d", source="transactions")': {
            "summary": total,
            "within": 20 * DAY,
            "by": of("payer"),
            "source": PAYMENTS,
        },
        'count(by=lower(who), on=lower(payee), within="20d", source="transactions")': {
            "summary": len,
            "within": 20 * DAY,
            "by": of("payer"),
            "on": of("payee"),
            "source": PAYMENTS,
        },
    },
}


class Asked:
    """The windows and facts to work out for one source's rows, in the language and for the reference."""

    def __init__(self, source, sources):
        self.source = source
        self.windows = (WINDOWS if source == PAYMENTS else {}) | (MORE_WINDOWS[source] if sources[1:] else {})
        spelt = {"payer": "payer", "device": "device" if source == PAYMENTS else "gadget"}
        self.facts = {f"{function}({spelt[link]})": (function, link) for function, link in FACTS}
        for function in FUNCTIONS if sources[1:] else ():
            others = [each for each in sources if each != source]
            self.facts[f'{function}(payer, source="{others[0]}")'] = function, "payer", others
            self.facts[f"{function}({spelt['device']}, source={sources})"] = function, "device", sources
        self.questions = [question(text, source) for text in (*self.windows, *self.facts)]
        self.conditions = [stored_condition(f"{text} > 0", source=source_named(source)) for text in self.windows]

    def rows(self, since=None):
        return all_rows(since, source=self.conditions[0].source)


def ring_verdicts():
    return {RING}


@pytest.fixture(autouse=True)
def fresh(settings, monkeypatch):
    settings.RING_VERDICTS = f"{__name__}.ring_verdicts"
    monkeypatch.setattr(store, "_current", None)
    monkeypatch.setattr(live_windows, "REST_FACTOR", 0)


def question(text, source=None):
    return stored_condition(text if text.startswith("tied") else f"{text} > 0", source=source_named(source)).questions[
        0
    ]


def answers(rows, questions):
    return np.array([rows.history(each) for each in questions]).T


def payment(name, hours=0, **cells):
    cells = {
        "amount": 10,
        "result": "approved",
        "note": "",
        "payer": "a",
        "payee": "",
        "card": "",
        "device": "",
    } | cells
    return {"id": str(name), "time": (START + timedelta(hours=hours)).isoformat(), **cells}


def drawn_values(draw):
    return {
        "amount": draw.choice([0.1, 2.5, 5, 7.5, 9500.35]),
        "result": draw.choice(["approved", "failed", "waiting"]),
        "note": draw.choice(["", "x", "X", "y"]),
        "card": draw.choice(["", *(f"c{number}" for number in range(12))]),
        "device": draw.choice(["", *(f"d{number}" for number in range(12))]),
    }


def drawn_payment(draw, name, day):
    parties = {link: f"a{draw.randrange(14)}" for link in ("payer", "payee")}
    return payment(name, 24 * day, **parties, **drawn_values(draw))


def send(row):
    """A row whose id says so is a login."""
    source = LOGINS if row["id"].startswith(LOGINS) else None
    answer_transactions(None, [{name: str(cell) for name, cell in row.items()}], source)
    return Transaction.objects.get(external_id=row["id"]).seq


def label(day, bad, source="test", seq=None, entity=None):
    fact = seq, entity, "label", "fraud" if bad else "legitimate", bad, to_micros(START) + day * DAY
    with locked_log() as log:
        append_facts(log, pl.DataFrame([fact], FACT_TYPES, orient="row"), source)


def check_against_reference(by_source, draw):
    reference = Reference()
    return {seq: found for asked in by_source.values() for seq, found in check_source(reference, asked, draw)}


def check_source(reference, asked, draw):
    rows, questions = asked.rows(), asked.questions
    seqs = [seq for seq in reference.times if reference.sources[seq] == asked.source]
    assert rows.seqs.tolist() == seqs
    expected = [
        [reference.window(seq, **each) for each in asked.windows.values()]
        + [reference.fact(seq, *each) for each in asked.facts.values()]
        for seq in seqs
    ]
    found = answers(rows, questions)
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-12)
    for count in (1, 4, 30):
        places = draw.choices(range(len(rows)), k=count)
        np.testing.assert_array_equal(answers(rows_of(rows.seqs[places]), questions), found[places])
    np.testing.assert_array_equal(answers(asked.rows(START + timedelta(30)), questions)[-1], found[-1])
    text, arguments = draw.choice(list(asked.windows.items())[:4])
    for seq, members in zip(seqs, rows.window_members(question(text, asked.source)), strict=True):
        plain = reference.members(seq, **{name: each for name, each in arguments.items() if name != "summary"})
        assert members.tolist() == [row["seq"] for row in plain or []]
    return zip(seqs, found.tolist(), strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))])
def test_a_live_row_a_backtest_and_the_reference_agree(seed, tmp_path, monkeypatch):
    draw = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(sweep, "BLOCK", 16)
        monkeypatch.setattr(history, "MOST_GATHERED", 1)
        monkeypatch.setattr(history, "ROWS_PER_TURN", 7)
        monkeypatch.setattr(cells, "FEW_LINES", 2)
        monkeypatch.setattr(chains, "LONGEST_DETOUR", 0)
        monkeypatch.setattr(running_windows, "FEWEST_SLOTS", 2)
        monkeypatch.setattr(running_windows, "LINES_PER_STEP", 5)
    sent = [drawn_payment(draw, f"file{number}", draw.randrange(20)) for number in range(20)]
    files.store(tmp_path, *sent, mapping=MAPPING)
    sources = [PAYMENTS, LOGINS] if seed % 3 else [PAYMENTS]
    if LOGINS in sources:
        sent += [drawn_payment(draw, f"{LOGINS} in a file {number}", draw.randrange(20)) for number in range(10)]
        files.store(tmp_path, *sent[20:], mapping=LOGINS_MAPPING)
    asked = {source: Asked(source, sources) for source in sources}
    live, in_ring, day = {}, [], 15
    running, from_sums = LiveWindows([condition for each in asked.values() for condition in each.conditions]), 0
    arrived = {source: [] for source in sources}
    for step in range(130):
        day += draw.random() < 0.4
        seq, entity = draw.choice(Transaction.objects.order_by("pk")).seq, draw.choice(Entity.objects.order_by("pk"))
        match draw.choices(["new", "late", "amend", "label", "entity", "ring", "benign"], [7, 3, 5, 3, 0.3, 1, 1])[0]:
            case "new" | "late" as kind:
                source = draw.choice(sources)
                sent.append(drawn_payment(draw, f"{source} {step}", day - (kind == "late") * draw.randrange(12)))
                seq, questions = send(sent[-1]), asked[source].questions
                live[seq] = answers(rows_of([seq], as_decided=True), questions)[0].tolist()
                arrived[source].append(seq)
                running.prepare(store.current_store())
                seqs = draw.sample(arrived[source][-4:], min(len(arrived[source]), draw.randint(1, 2)))
                running.answer(rows := rows_of(seqs, as_decided=True))
                np.testing.assert_array_equal(answers(rows, questions), [live[each] for each in seqs])
                from_sums += bool(rows.answers)
            case "amend":
                row = draw.choice(sent[-10:])
                row.update(draw.sample(sorted(drawn_values(draw).items()), 2))
                send(row)
            case "label":
                label(day + draw.randint(-15, 3), draw.random() < 0.6, seq=draw.choice([seq, seq, 1, 2]))
            case "entity":
                label(day + draw.randint(-15, 3), draw.random() < 0.6, entity=entity.pk)
            case "ring" if in_ring and draw.random() < 0.4:
                with locked_log() as log:
                    undo_labels(log, in_ring, RING, to_micros(START) + day * DAY)
            case "ring":
                in_ring.append(seq)
                label(day, True, RING, seq)
            case "benign" if draw.random() < 0.7:
                mark_benign(None, entity, "an office")
            case "benign":
                for each in Entity.objects.filter(facts__name="benign").distinct():
                    unmark_benign(None, each)

    backtest = check_against_reference(asked, draw)
    np.testing.assert_equal({seq: backtest[seq] for seq in live}, live)
    assert from_sums > len(live) / 2

    taken = draw.sample(sorted(backtest), 8)
    take_back_rows(None, taken, "sent by mistake")
    restore_row(None, Transaction.with_voided.get(seq=taken[0]))
    older = [drawn_payment(draw, f"older{number}", draw.randrange(-9, 9)) for number in range(10)]
    files.store(tmp_path, *older, mapping=MAPPING)
    backtest = check_against_reference(asked, draw)
    monkeypatch.setattr(store, "_current", None)
    anew = [found for each in asked.values() for found in answers(each.rows(), each.questions).tolist()]
    np.testing.assert_equal(anew, list(backtest.values()))


def hits(text, **options):
    return stored_condition(text, hindsight=True).hits(all_rows(**options)).tolist()


def test_a_row_is_read_as_it_is_now_or_as_it_was_decided(tmp_path, monkeypatch):
    files.store(tmp_path, payment("a", note="first", card="c1"), mapping=MAPPING)
    seq = send(payment("a", amount=25, note="second", card="c2"))
    send(payment("b", 1))
    model = TrainedModel.objects.create(name="trees", mapping=required_version(), cutoff=0, fit_until=START)
    for probability in (0.25, 0.5):
        Score.objects.create(transaction_id=seq, model=model, probability=probability, cutoff=0)
    for few in (10, 0):
        monkeypatch.setattr(scores, "FEW_ROWS", few)
        assert hits('amount == 25 and note == "second" and card == "c2" and score == 0.5') == [True, False]
        assert hits('amount == 10 and note == "first" and card == "c1" and score == 0.25', as_decided=True)[0]
    assert rows_of([seq + 2, seq], {seq + 2: 0.75}).column(SCORE).tolist() == [0.75, 0.5]
    assert hits('total(amount, within="1d") in [10, 35]') == [True, True]


def test_a_label_is_the_latest_that_is_known_now(tmp_path):
    files.store(tmp_path, *map(payment, "abc"), mapping=MAPPING)
    for seq, day, bad in [(1, 1, False), (1, 1, True), (2, 2, False), (2, 99_999, True)]:
        label(day, bad, seq=seq)
    assert all_rows().column(LABEL).to_list() == ["fraud", "legitimate", None]


def test_what_a_changed_mapping_reads_anew_has_always_been_so(tmp_path):
    rows = [payment(hour, hour, card="c1", device="d1", bin="411111") for hour in range(3)]
    files.store(tmp_path, *rows, mapping=MAPPING.replace('device = { type = "device" }', ""))
    assert hits('count(by=card, within="1d", where=is_blank(note)) == 3') == [False, False, True]
    files.store(tmp_path, *rows, mapping=MAPPING.replace('["note"]', '["note", "bin"]'), accept_change=True)
    text = 'col("bin") == 411111 and count(by=(device, col("bin")), within="1d") == 3 and age(device) > 0'
    assert hits(text, as_decided=True) == [False, False, True]


def test_a_hub_ties_nobody_and_is_still_counted(tmp_path, monkeypatch):
    files.store(tmp_path, *(payment(n, n / 10, payer=f"p{n}", device="d") for n in range(203)), mapping=MAPPING)
    label(0, True, seq=1)
    rows = all_rows()
    assert rows.history(question("cluster_size(payer)")).tolist() == [*range(1, 202), 1, 1]
    assert rows.history(question("tied_to_fraud(payer)")).tolist() == [0, *[1] * 200, 0, 0]
    assert rows.history(question("known_fraud(device)"))[-1] == 1
    assert rows.history(question('distinct(payer, by=device, within="1d")'))[-1] == 203
    monkeypatch.setattr(history, "MOST_STEPS", 1000)
    with pytest.raises(InputError, match="shorter period"):
        rows.history(question("cluster_size(payer)"))


def test_a_backtest_knows_when_an_entity_ceases_to_be_a_hub(tmp_path):
    crowd = [payment(n, n / 10, payer=f"p{n}", device="d") for n in range(203)]
    files.store(tmp_path, *crowd, mapping=MAPPING)
    before = [send(payment(f"a{n}", 30 + n, payer=f"a{n}", device="d")) for n in range(2)]
    for row in crowd[-5:]:
        send(row | {"device": "another"})
    hours = [33, 34, 30 * 24 - 1, 30 * 24 + 0.25]
    after = [send(payment(f"b{n}", hour, payer=f"b{n}", device="d")) for n, hour in enumerate(hours)]
    assert rows_of(before + after).history(question("cluster_size(payer)")).tolist() == [1, 1, 201, 1, 1, 201]


def test_ties_are_walked_only_for_the_rows_that_the_other_tests_leave_open(tmp_path, monkeypatch):
    files.store(tmp_path, *(payment(n, n, payer=f"p{n}", device="d", amount=n) for n in range(5)), mapping=MAPPING)
    walked, fact = [], history.PastReader.fact
    monkeypatch.setattr(history.PastReader, "fact", lambda *given: walked.append(len(given[2])) or fact(*given))
    assert hits("cluster_size() < 5 and amount > 2") == [False, False, False, True, False]
    assert hits("cluster_size() == 1 or amount > 0") == [True] * 5
    assert hits('amount > 9 and (tied_to_fraud() or note == "x" and score > 0.5)') == [False] * 5
    assert walked == [2, 1]


def test_running_windows_give_way_to_what_they_cannot_follow_and_are_built_anew(tmp_path):
    files.store(tmp_path, *(payment(n, n) for n in range(5)), mapping=MAPPING)
    text = 'count(by=payer, within="10h")'
    running = LiveWindows([stored_condition(f"{text} > 0")])

    def pay(name, hours, then=lambda: None):
        running.prepare(store.current_store())
        seq = send(payment(name, hours))
        then()
        running.answer(rows := rows_of([seq], as_decided=True))
        return rows.history(question(text))[0], bool(rows.answers)

    assert pay("a", 5) == (6, True)
    assert pay("b", 6, lambda: take_back_rows(None, [1], "sent by mistake")) == (6, False)
    assert pay("c", 7) == (7, True)
    assert pay("d", 8, lambda: files.store(tmp_path, payment("file", 3), mapping=MAPPING)) == (9, False)
    assert pay("e", 9) == (10, True)
    assert pay("far ahead", 9000) == (1, True)
    assert pay("f", 11) == (10, True)
    assert pay("long ago", -100) == (1, False)


@pytest.mark.slow
def test_a_worker_saves_the_columns_once_the_log_has_run_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LONGEST_TAIL", 3)
    saved_to = []
    for hour in range(7):
        files.store(tmp_path, payment(hour, hour), mapping=MAPPING)
        store.renew_snapshot()
        saved_to.append(store.Store(store.current_store().table.schema).table.cutoff)
    assert saved_to == [0, 0, 3, 3, 3, 6, 6]


def test_a_new_process_starts_from_saved_columns_which_may_be_lost_or_damaged(tmp_path, monkeypatch):
    for module, name in [(store, "LONGEST_TAIL"), (cells, "UNSAVED_LINES"), (cells, "FEW_LINES")]:
        monkeypatch.setattr(module, name, 3)
    files.store(tmp_path, *(payment(n, n, amount=n, note="xy"[n % 2]) for n in range(5)), mapping=MAPPING)
    note = current_columns().find("note")

    def read_anew():
        monkeypatch.setattr(store, "_current", None)
        rows = all_rows()
        return rows.column(AMOUNT).tolist(), "".join(rows.column(note).to_list())

    assert read_anew() == ([0, 1, 2, 3, 4], "xyxyx")
    with monkeypatch.context() as unread:
        unread.delattr(store, "read_events")
        unread.delattr(cells.Cells, "_read")
        assert read_anew() == ([0, 1, 2, 3, 4], "xyxyx")
    send(payment(1, 1, amount=7, note="z"))
    assert read_anew() == ([0, 7, 2, 3, 4], "xzxyx")
    folders = [django_settings.HOME / name for name in (store.SNAPSHOTS, cells.FOLDER)]
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        path.unlink()
        path.write_bytes(b"damaged")
    assert read_anew() == ([0, 7, 2, 3, 4], "xzxyx")
    for folder in folders:
        shutil.rmtree(folder)
    assert read_anew() == ([0, 7, 2, 3, 4], "xzxyx")
