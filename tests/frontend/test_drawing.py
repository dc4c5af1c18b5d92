import re
from datetime import UTC, datetime
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from frontend.drawing import MOST_NODES, draw
from frontend.marks import marks_for
from investigations.activity import Entry, Party, Standing

TYPES = ["user", "shop", "device"]


def entry(seq, user, shop, device, standing=Standing.FRESH):
    """Parties are given by number, or as None for a blank."""
    parties = {
        name: Party(3 * number + place + 1, name, f"{name}{number}")
        for place, (name, number) in enumerate(zip(TYPES, [user, shop, device], strict=True))
        if number is not None
    }
    time, payer, payee = datetime(2019, 3, 1, tzinfo=UTC), parties.get("user"), parties.get("shop")
    return Entry(seq, f"t{seq}", time, Decimal(10), "USD", 10.0, True, 0.9, seq, standing, parties, payer, payee)


def edges_of(drawing):
    names = {node["id"]: node["label"] for node in drawing.elements["nodes"]}
    return {(names[edge["source"]], names[edge["target"]]): edge for edge in drawing.elements["edges"]}


def accounted_for(drawing):
    nodes = [node for node in drawing.elements["nodes"] if node["type"] != "transaction"]
    drawn = sum(int(node["label"].split()[0].replace(",", "")) if node["role"] == "folded" else 1 for node in nodes)
    omitted = re.findall(r"([\d,]+) (?:user|shop|device)", " ".join(drawing.omissions))
    return drawn + sum(int(number.replace(",", "")) for number in omitted)


def test_parallel_payments_merge_into_one_arrow_and_known_fraud_marks_its_payer():
    drawing = draw([entry(1, 0, 0, 0), entry(2, 0, 0, 0, Standing.KNOWN_FRAUD), entry(3, 1, 0, 0)])
    arrow = edges_of(drawing)["user0", "shop0"]
    assert (arrow["kind"], arrow["label"], arrow["known"]) == ("money", "20 in 2", 1)
    assert [node["label"] for node in drawing.elements["nodes"] if node["known"]] == ["user0"]
    assert [kind["name"] for kind in drawing.legend] == ["user (payer)", "shop (payee)", "device"]


def test_a_marked_transaction_from_outside_the_alert_is_drawn_and_tied_to_it():
    earlier, own = entry(1, 7, 7, 0, Standing.KNOWN_FRAUD), entry(2, 0, 0, 0)
    links = [(2, "device"), (1, "shop"), (1, "user")]
    marks = marks_for([{"transaction": s, "link": name, "weight": 0.9} for s, name in links], {1: earlier, 2: own}, 2)
    assert {ends: (edge["marks"], edge["earlier"]) for ends, edge in edges_of(draw([own], marks)).items()} == {
        ("user0", "shop0"): ("", False),
        ("user0", "device0"): ("1", False),
        ("user7", "shop7"): ("2", True),
        ("user7", "device0"): ("", True),
    }
    assert [(mark.occasions, mark.known) for mark in marks] == [
        ("In this transaction", 0),
        ("In t1 on 1 Mar (USD 10.00)", 1),
    ]


@settings(max_examples=40)
@given(st.randoms(use_true_random=True), st.sampled_from([1, 10, 60, 900]), st.sampled_from([2, 30, 2000]))
def test_any_alert_fits_with_its_marks_and_every_entity_is_drawn_or_counted(dice, size, variety):
    def party():
        return None if dice.random() < 0.1 else dice.randrange(variety)

    entries = {seq: entry(seq, party(), party(), party()) for seq in range(1, size + 1)}
    chosen = [each for each in dice.choices(list(entries.values()), k=12) if each.parties]
    links = [{"transaction": each.seq, "link": dice.choice(list(each.parties)), "weight": 1} for each in chosen]
    marks = marks_for(links, entries, 1)
    drawing = draw(list(entries.values()), marks)

    ids = [node["id"] for node in drawing.elements["nodes"]]
    assert len(set(ids)) == len(ids) <= MOST_NODES
    assert all(edge["source"] in ids and edge["target"] in ids for edge in drawing.elements["edges"])
    assert {edge["id"] for edge in drawing.elements["edges"] if edge["marks"]} == {mark.tie.id for mark in marks}
    assert accounted_for(drawing) == len({party for each in entries.values() for party in each.parties.values()})
