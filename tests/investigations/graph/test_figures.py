"""Every figure and sentence of a drawing, on random rows, against `reference`."""

import random
import re
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

import pytest

from investigations.graph.params import GraphParams
from investigations.graph.render import render_graph
from scoring.events.benign import mark_benign
from scoring.models import Entity, Transaction
from tests.desk import START
from tests.investigations.graph import reference
from tests.investigations.graph.reference import Row, counted

ENTITIES = """
user = { type = "account", role = "payer" }
shop = { type = "account", role = "payee" }
device = { type = "device" }
spare = { type = "device" }
"""
BENIGN = "d-cafe"


def random_rows(dice):
    """A busy core, a sparse rim, and the crowds on a hub, on a device that many used slowly and on an office's."""
    core, rim = [f"a{n}" for n in range(7)], [f"a{n}" for n in range(7, 40)]
    devices = [f"d{n}" for n in range(30)] + [BENIGN] * 4
    made = [
        (dice.choice(core), dice.choice([*core, ""]), dice.choice(devices[:3]), dice.choice([1, 2, 3, 4, 40, 70]))
        for _ in range(50)
    ]
    made += [
        (dice.choice(rim), dice.choice([*core, *rim, *[""] * 60]), dice.choice(devices), dice.randrange(70))
        for _ in range(35)
    ]
    for device, users, days in [
        ("d-hub", 20, [69] * 230),
        ("d-slow", 230, range(-230, 0)),
        ("d-office", 30, range(30)),
    ]:
        crowd = dice.sample(rim, 4) + [f"a-{device}{n}" for n in range(users - 4)]
        made += [(crowd[place % users], "", device, day) for place, day in enumerate(days)]
    dice.shuffle(made)
    return [
        Row(
            f"t{number}",
            START + timedelta(days=day),
            payer,
            payee,
            [device, *dice.choice([[], [], [device]])] if device != "d-hub" else [device],
            dice.randrange(-5, 90),
            dice.choice([None, dice.random()]),
            fraud=day < 60 and dice.random() < 0.15,
        )
        for number, (payer, payee, device, day) in enumerate(made, 1)
    ]


def stored(desk, dice):
    desk.entities, rows = ENTITIES, random_rows(dice)
    for row in rows:
        cells = dict(zip(["device", "spare"], [*row.used, ""], strict=False))
        known = 60 if row.fraud else None
        desk.pay(
            row.payer,
            row.score,
            fraud_known=known,
            time=row.time.isoformat(),
            shop=row.payee,
            amount=row.amount,
            **cells,
        )
    desk.store()
    seqs = dict(Transaction.objects.values_list("external_id", "seq"))
    for row in rows:
        row.seq = seqs[row.id]
    for change in [{"result": "pending"}, {"result": "declined"}, {"amount": 33}, {"voided": True}]:
        chosen = dice.sample([row for row in rows if row.payee], 5) + dice.sample(rows, 12)
        values = {"amount": Decimal(33), "base_amount": 33.0} if "amount" in change else change
        desk.amend({row.id for row in chosen}, **values)
        for row in chosen:
            vars(row).update(change)
    mark_benign(desk.ana, Entity.objects.get_or_create(type="device", value=BENIGN)[0], "Shared by guests")
    return rows


def titled(name):
    return f"{'account' if name[0] == 'a' else 'device'} {name}"


def by_type(names):
    return {counted(number, kind) for kind, number in Counter(titled(name).split()[0] for name in names).items()}


class Scene:
    def __init__(self, desk, seed):
        self.actor, self.dice = desk.ana, random.Random(seed)
        self.all = stored(desk, self.dice)
        self.rows = reference.standing(self.all)
        self.names = dict(Entity.objects.values_list("pk", "value"))
        self.ids = {name: pk for pk, name in self.names.items()}

    def draw(self, **view):
        drawing = render_graph(self.actor, GraphParams(**view))
        self.check_elements(drawing)
        return drawing

    def named(self, ids):
        return {self.names[each] for each in ids}

    def check_elements(self, drawing):
        timeline = drawing["timeline"]
        rows = [row for row in self.rows if row.seq in timeline["seqs"]]
        assert timeline == {
            "seqs": [row.seq for row in rows],
            "times": [row.time.timestamp() * 1000 for row in rows],
            "amounts": [reference.total([row]) for row in rows],
            "pending_amounts": [reference.total([row], "pending") for row in rows],
            "results": [row.result for row in rows],
            "payers": [self.ids[row.payer] for row in rows],
            "payees": [self.ids.get(row.payee) for row in rows],
            "risks": [row.score for row in rows],
            "frauds": [row.fraud for row in rows],
        }
        members = {node["id"]: self.named(node["members"]) for node in drawing["nodes"]}
        for node in drawing["nodes"]:
            self.check_node(node, members[node["id"]], rows)
        drawn_as = {name: id for id, names in members.items() for name in names}
        ties = {tie for row in rows for tie in row.ties if {*tie[1:]} <= drawn_as.keys()}
        edges = {(kind, drawn_as[a], drawn_as[b]) for kind, a, b in ties}
        edges = {(kind, a, b) for kind, a, b in edges if a != b or len(members[a]) == 1}
        assert {(edge["kind"], edge["source"], edge["target"]) for edge in drawing["edges"]} == edges
        for edge in drawing["edges"]:
            along = reference.rows_along(rows, edge["kind"], members[edge["source"]], members[edge["target"]])
            assert edge.items() >= reference.edge_figures(along).items()
        if not drawing["hidden"]:
            self.check_folding(drawing, rows)

    def check_node(self, node, names, rows):
        expected = reference.node_figures(rows, names)
        if len(names) == 1:
            (name,) = names
            more = sum(name in row.names for row in self.rows) - len(expected["transactions"])
            is_hub = name != BENIGN and reference.is_hub(self.rows, name)
            expected |= {"name": name, "more": more, "hub": is_hub, "benign": name == BENIGN}
        else:
            (expected["name"],) = by_type(names)
        tucked = self.named(node["tucked"])
        assert all(row.payer in names for row in rows if row.names & tucked)
        expected["tucked_summary"] = "".join(by_type(tucked))
        assert {key: node[key] for key in expected} == expected

    def check_folding(self, drawing, rows):
        placed = [self.names[each] for node in drawing["nodes"] for each in node["members"] + node["tucked"]]
        assert sorted(placed) == sorted({name for row in rows for name in row.names})
        crowds = [node["members"] for node in drawing["nodes"] if len(node["members"]) > 1]
        crowded = self.named(each for crowd in crowds for each in crowd)
        tucked = self.named(each for node in drawing["nodes"] for each in node["tucked"])
        expected = {f"Folded into {counted(len(crowds), 'group')}": crowded, "Folded into their owners": tucked}
        notes = dict(note.removesuffix(".").split(": ") for note in drawing["notes"] if note.startswith("Folded"))
        assert {lead: set(rest.split(" and ")) for lead, rest in notes.items()} == {
            lead: by_type(names) for lead, names in expected.items() if names
        }

    def check_views(self):
        for size in (8, 40, 250):
            chosen = self.dice.sample(self.all, size)
            view = {"seqs": tuple(row.seq for row in chosen)}
            drawing = self.draw(**view)
            assert drawing["timeline"]["seqs"] == [row.seq for row in reference.standing(chosen)]
            voided = sum(row.voided for row in chosen)
            notes = [note for note in drawing["notes"] if not note.startswith("Folded")]
            assert notes == [f"Taken back, and not drawn: {counted(voided, 'transaction')}."] * bool(voided)
            hidden = self.dice.choice(drawing["nodes"])
            (what,) = by_type(self.named(hidden["members"]))
            assert self.draw(**view, hide=(hidden["id"],))["notes"][-1] == f"Hidden: {what}."
            self.draw(**view, expand=(self.ids["a1"], self.ids["d-office"]))
        for name in ("a0", "d-hub", "d-slow", BENIGN):
            drawing, own = self.draw(entity=self.ids[name]), [row.seq for row in self.rows if name in row.names]
            assert drawing["timeline"]["seqs"] == own[-200:]
            assert (f"Drawn from the newest 200 of {len(own)} transactions." in drawing["notes"]) == (len(own) > 200)

    def check_paths(self):
        neighbours, sharers = reference.neighbours_and_sharers(self.rows)
        avoided = {BENIGN, "d-hub", "d-slow"}
        assert avoided - {BENIGN} == {n for n in neighbours if len(sharers[n]) > 200 or reference.is_hub(self.rows, n)}
        usual = sorted(name for name in neighbours if "-d-" not in name)
        pairs = [self.dice.sample(usual, 2) for _ in range(10)]
        pairs += [self.dice.sample(sorted(neighbours[name]), 2) for name in ("d-hub", "d-slow", "d-office")]
        for start, goal in pairs:
            seqs = tuple(row.seq for row in self.dice.sample(self.rows, 60))
            route = self.draw(seqs=seqs, path=(self.ids[start], self.ids[goal]))["route"]
            stops, steps = (
                [self.names[each] for each in route["nodes"]],
                reference.fewest_steps(neighbours, start, goal, avoided),
            )
            if steps is None:
                assert (stops, route["edges"]) == ([], {})
                assert route["summary"].startswith(f"There is no path between {titled(start)} and {titled(goal)}")
                common = set(re.findall(r"device (\S+?),? (?=.*in common)", route["summary"].partition("They have")[2]))
                assert common == neighbours[start] & neighbours[goal]
                continue
            assert (stops[0], stops[-1], len(stops)) == (start, goal, steps + 1)
            assert all(b in neighbours[a] for a, b in pairwise(stops))
            assert not avoided & {*stops[1:-1]}
            assert set(route["edges"].values()) == set(range(1, steps + 1))
            expected = f"{counted(steps, 'step')}: " + " \u2013 ".join(map(titled, stops)) + "."
            if "d-office" in stops[1:-1] and len(sharers["d-office"]) > 25:
                expected += f" This may be chance: device d-office is shared by {len(sharers['d-office'])}."
            assert route["summary"] == expected

    def check_trails(self):
        payments = [row for row in self.all if row.payee]
        for name in ("a0", "a1", "a2"):
            made = [row.seq for row in payments if row.payer == name]
            self.check_trail(made, entity=self.ids[name], follow=self.ids[name])
        for starts in [
            *(self.dice.sample(payments, size) for size in (1, 2, 5)),
            [row for row in payments if row.voided],
        ]:
            seqs = tuple(row.seq for row in starts)
            self.check_trail(seqs, seqs=seqs, follow_transactions=seqs)

    def check_trail(self, starts, **view):
        route = self.draw(**view)["route"]
        carried, resting = reference.follow(self.rows, starts)
        assert route["payments"] == [
            {"seq": seq, "hop": min(hops), "carried": hops.total(), "by_hop": {str(hop): hops[hop] for hop in hops}}
            for seq, hops in carried.items()
        ]
        places = [(self.names[each["entity"]], each["amount"]) for each in route["resting"]]
        assert dict(places) == resting
        assert [amount for _, amount in places] == sorted(resting.values(), reverse=True)
        if not carried:
            assert route["summary"] == "There is no completed payment to follow here."
            return
        by_hop = sum(carried.values(), Counter())
        assert all(by_hop[hop + 1] <= by_hop[hop] for hop in by_hop)
        parts = [f"account {name} (USD {amount:,.2f})" for name, amount in places[:3]]
        parts += [counted(len(places) - 3, "other")] * (len(places) > 3)
        seen = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
        assert route["summary"] == f"{reference.followed(carried)} It was last seen at {seen}."


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 3))])
def test_a_drawing_says_what_the_rows_say(desk, seed):
    scene = Scene(desk, seed)
    scene.check_views()
    scene.check_paths()
    scene.check_trails()
