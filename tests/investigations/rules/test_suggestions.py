import pytest

from graphml.errors import InputError
from graphml.rule_search import search
from investigations.rules.backtest import backtest
from investigations.rules.suggestions import suggest_for_filter, suggest_for_rows
from scoring.conditions.parsing import parse_condition
from scoring.models import Transaction
from tests.investigations.rules.market import BIN, MAPPING, Market
from tests.scoring.files import row, store

pytestmark = pytest.mark.django_db


def seqs_of(ids):
    return set(Transaction.objects.filter(external_id__in=ids).values_list("seq", flat=True))


def seen_half_of(attack, folder, seed=1):
    """Stores history up to the middle of the attack. Returns the rows seen, and a function that stores the rest."""
    market = Market(seed)
    ids = getattr(market, attack)()
    seen, later = ids[: len(ids) // 2], ids[len(ids) // 2 :]
    rows = sorted(market.rows, key=lambda each: each["time"])
    middle = next(place for place, each in enumerate(rows) if each["id"] == later[0])
    store(folder, *rows[:middle], mapping=MAPPING)
    return seqs_of(seen), lambda: store(folder, *rows[middle:], mapping=MAPPING) and seqs_of(later)


def caught_and_good(condition, later):
    test = backtest(condition)
    return len(later & set(test.history.rows.seqs[test.places].tolist())) / len(later), test.good_customers


@pytest.mark.parametrize(("attack", "least_caught"), [("card_tests", 0.95), ("takeovers", 0.9), ("device_farm", 0.85)])
def test_the_best_suggestion_catches_the_attacks_next_rows_and_few_good_customers(attack, least_caught, tmp_path):
    seen, go_on = seen_half_of(attack, tmp_path)
    found = suggest_for_rows(seen).found
    later = go_on()
    texts = [each.backtest.condition.text for each in found]
    caught, good = caught_and_good(found[0].backtest.condition, later)
    print(attack, [(text, caught_and_good(parse_condition(text), later)) for text in texts])
    assert caught >= least_caught, texts
    assert good <= 3, texts
    assert not [text for text in texts if "order_number" in text or "time" in text or len(text) > 160]
    assert len(set(texts)) == len(texts)
    if attack == "card_tests":
        assert caught_and_good(parse_condition(f"card_bin == {BIN}"), later) == (1, 66)


def test_a_part_of_an_attack_in_a_sample_of_history_leads_to_the_rest_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "SAMPLED", 200)
    seen, go_on = seen_half_of("card_tests", tmp_path, seed=2)
    best = suggest_for_rows(sorted(seen)[40:190:6]).found[0]
    assert best.covered + best.other_unlabelled + best.other_legitimate == best.backtest.hits
    caught, good = caught_and_good(best.backtest.condition, go_on())
    assert (caught >= 0.9, good <= 3) == (True, True), best.reading


def test_a_filter_may_read_labels_and_its_suggestions_do_not(tmp_path):
    good = [row(f"g{number}", user=f"u{number}", fraud="0", label_at="2025-01-02") for number in range(20)]
    bad = [row(f"b{n}", user=f"v{n}", note='say "hi" or 1', fraud="1", label_at="2025-01-02") for n in range(6)]
    store(tmp_path, *good, *bad)
    best = suggest_for_filter('label == "fraud"').found[0]
    assert (best.covered, best.backtest.hits, best.backtest.frauds) == (6, 6, 6)
    assert suggest_for_rows(seqs_of(["g3", "g4", "g5", "g6", "g7", "g8"])).found[:1] != [best]
    for when, cause in [("amount > 99", "No stored transaction"), ("amount > 1", "All transactions")]:
        with pytest.raises(InputError, match=cause):
            suggest_for_filter(when)


def test_precision_counts_the_chosen_rows_as_fraud(tmp_path):
    good = [row(f"g{n}", user=f"u{n}", note="" if n else "odd", fraud="0", label_at="2025-01-02") for n in range(20)]
    bad = [row(f"b{n}", user=f"v{n}", note="odd") for n in range(9)]
    store(tmp_path, *good[1:10], *bad[:4], good[0], *bad[4:], *good[10:])
    best = suggest_for_rows(seqs_of([f"b{n}" for n in range(9)])).found[0]
    assert (best.covered, best.other_legitimate, best.precision) == (9, 1, 0.9)


def test_the_same_test_of_columns_that_go_together_is_suggested_once(tmp_path):
    market = Market(1, customers=80)
    ids = [market.pay(market.person(email="", ip=""), 700 + number / 10, amount="3") for number in range(30)]
    store(tmp_path, *market.rows, mapping=MAPPING)
    assert sum("is_blank" in each.reading for each in suggest_for_rows(seqs_of(ids)).found) == 1
