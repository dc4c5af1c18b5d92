"""Where a graph's labels lie, and what they and the line below it say of random rows."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.graph_labels import cut_off, faults, measured
from tests.browser.site import press
from tests.browser.test_graph import AMEND, CY, click, drawn
from tests.investigations.graph import reference
from tests.investigations.graph.reference import Row, counted

pytestmark = pytest.mark.slow
FRAUD_SIGN = "\u26a0\ufe0e"
ROLES = """
    for name, role in roles.items():
        entity = Entity.objects.get(value=name)
        RingParty.objects.filter(ring=ring, entity=entity).update(role=role)
"""
RELABELLED = f"() => Math.abs({CY}.nodes()[0].data('scale') - Math.min(1 / {CY}.zoom(), 2.5)) < 1e-6"
SAID = f"""() => {CY}.elements().not(".future").map((each) => {{
    each.emit({{ type: "mouseover", position: {{ x: 0, y: 0 }} }});
    const [title, facts] = [...document.getElementById("graph-tip").childNodes].map((part) => part.textContent);
    each.emit("mouseout");
    const ends = each.isEdge() ? [each.source(), each.target()] : [each];
    const names = ends.map((end) => end.data("name"));
    return {{ kind: each.data("kind"), names, label: each.data("label"), title, facts }};
}})"""


def test_labels_cover_nothing_lie_at_their_own_nodes_and_go_to_mules_before_victims(site):
    mules = [f"Mule Montgomery ({number}000)" for number in range(4)]
    victims = [f"Victim Vanderbilt ({number:04})" for number in range(16)]
    rows = [site.row(payer=victim, payee=mules[place % 4], device="") for place, victim in enumerate(victims)]
    rows += [site.row(payer=mule, payee="Collector of it all", device="mules-laptop", amount="390") for mule in mules]
    rows += [site.row(payer=mules[a], payee=mules[b], device="mules-laptop") for a, b in [(0, 1), (1, 0), (2, 2)]]
    ring = site.store(rows)
    site.python(ROLES, ring=ring.ring, roles=dict.fromkeys(mules, "mule") | dict.fromkeys(victims, "victim"))
    page = site.log_in("analyst", at=f"/alerts/{ring.alert}/")

    def share_named():
        drawn(page)
        page.wait_for_function(RELABELLED)
        drawing = measured(page)
        assert faults(drawing) == []
        named = Counter(node["name"].split()[0] for node in drawing["nodes"] if node["label"])
        return named["Mule"] / len(mules), named["Victim"] / len(victims)

    shares = [share_named()]
    assert shares[0][0] == 1
    for _ in range(3):
        press(page, "Zoom out")
        shares.append(share_named())
    assert all(of_mules >= of_victims for of_mules, of_victims in shares), shares
    assert shares[-1][1] < 1

    click(page, victims[0])
    press(page, "Follow money")
    expect(page.locator("#graph-detail")).to_contain_text("followed through")
    assert share_named()[0] == 1


@pytest.mark.parametrize("size", [3, 6, 16])
def test_no_name_is_cut_off_on_a_phone(site, size):
    names = [f"Wilhelmina Montgomery-Wood {size}{number:02}" for number in range(size)]
    payees = [f"The Wholesale Warehouse {size}{number % 3}" for number in range(size)]
    rows = [
        site.row(payer=payer, payee=payee, device=f"laptop-{size}") for payer, payee in zip(names, payees, strict=True)
    ]
    page = site.log_in("analyst", at=f"/alerts/{site.store(rows).alert}/", viewport={"width": 390, "height": 800})
    drawn(page)
    page.wait_for_function(RELABELLED)
    drawing = measured(page)
    assert (cut_off(drawing), faults(drawing)) == ([], [])
    assert sum(bool(node["label"]) for node in drawing["nodes"]) >= 3


def random_rows(site, dice, tag):
    accounts, devices = [f"{tag} {letter}" for letter in "ABCDE"], [f"{tag}-dev{number}".lower() for number in range(2)]
    rows, sent = [], []
    now = datetime.fromisoformat(site.python("from scoring.events.clock import newest_time; result = newest_time()"))
    for second in range(1, 37):
        payer, payee, device = dice.choice(accounts), dice.choice([*accounts, ""]), dice.choice(devices)
        amount, score, fraud = dice.randrange(10, 400), dice.randrange(2, 10) / 100, dice.random() < 0.1
        time = now + timedelta(seconds=second)  # as the site will date it
        label = {"is_fraud": "1", "label_at": time.isoformat()} if fraud else {}
        sent.append(site.row(score, payer=payer, payee=payee, device=device, amount=amount, **label))
        rows.append(Row(sent[-1]["id"], time, payer, payee, [device], amount, score, fraud))
    for row, seq in zip(rows, site.store(sent).seqs, strict=True):
        row.seq = seq
    for change in [{"result": "pending"}, {"result": "declined"}, {"voided": True}]:
        chosen = dice.sample(rows, 5)
        site.python(AMEND, seqs=[row.seq for row in chosen], values=change)
        for row in chosen:
            vars(row).update(change)
    return rows


def facts_of(figures, *money):
    pending = figures["pending"] and f"USD {figures['pending_amount']:,.2f} pending"
    risk = [f"top score {figures['risk']:.0%}", figures["fraud"] and f"{figures['fraud']} known fraud"]
    return [counted(len(figures["transactions"]), "transaction"), *money, pending], risk


def of_node(rows, name):
    figures = reference.node_figures(rows, {name})
    money = [figures[way] and f"{way} USD {figures[way]:,.2f}" for way in ("received", "paid")]
    first, last = facts_of(figures, *money)
    return {"title": f"{'Device' if '-dev' in name else 'Account'} {name}", "facts": first + last}


def sum_label(rows, words):
    return " ".join(filter(None, [any(row.fraud for row in rows) and FRAUD_SIGN, words, rows[1:] and f"({len(rows)})"]))


def of_edge(rows, kind, source, target, carried):
    rows = reference.rows_along(rows, kind, {source}, {target})
    figures, results = reference.edge_figures(rows), {row.result for row in rows}
    only_tried = kind == "money" and results == {"declined"}
    only_pending = "pending" in results and "completed" not in results
    verb = "tried to pay" if only_tried else "has a payment pending to" if only_pending else "paid"
    first, last = facts_of(figures, not only_tried and not only_pending and f"USD {figures['amount']:,.2f}")
    facts = [*first, not only_tried and figures["attempts"] and f"{figures['attempts']} only attempted", *last]
    if kind == "uses":
        return {"title": f"Account {source} used device {target}", "facts": facts, "label": ""}
    sums = [
        figures["amount"] and f"{figures['amount']:,}",
        figures["pending"] and f"{figures['pending_amount']:,} pending",
    ]
    lines = [sum_label(rows, "tried" if only_tried else " + ".join(filter(None, sums)))]
    hops = sorted(sum((carried.get(row.seq, Counter()) for row in rows), Counter()).items())
    if hops:
        lines = []
        for hop, amount in hops:
            carrying = [row for row in rows if hop in carried.get(row.seq, ())]
            lines.append(f"hop {hop}: " + sum_label(carrying, f"{amount:,}" if amount >= 10 else f"{amount:.2f}"))
            facts.append(f"USD {amount:,.2f} followed at hop {hop}")
        lines = lines if len(lines) < 3 else [lines[0], f"and {len(lines) - 1} later hops"]
    return {"title": f"Account {source} {verb} account {target}", "facts": facts, "label": "\n".join(lines)}


def check_words(page, rows, carried, when=""):
    said = page.evaluate(SAID)
    assert {(each["kind"], *each["names"]) for each in said} == {
        *(tie for row in rows for tie in row.ties),
        *(("entity", name) for row in rows for name in row.names),
    }
    for each in said:
        is_node = each["kind"] == "entity"
        expected = of_node(rows, *each["names"]) if is_node else of_edge(rows, each["kind"], *each["names"], carried)
        expected["facts"] = when + " · ".join(filter(None, expected["facts"]))
        assert {key: each[key] for key in expected} == expected


@pytest.mark.parametrize("seed", range(2))
def test_labels_and_the_line_below_say_what_the_rows_say_at_each_time_of_a_replay(site, seed):
    stored = random_rows(site, random.Random(seed), f"Random{seed}")
    rows = reference.standing(stored)
    page = site.log_in("analyst", at=f"/transactions/?seqs={','.join(str(row.seq) for row in stored)}")
    drawn(page)
    check_words(page, rows, {})

    payer = next(row.payer for row in rows if row.result == "completed" and row.payee not in ("", row.payer))
    click(page, payer)
    press(page, "Follow money")
    carried, _ = reference.follow(rows, [row.seq for row in rows if row.payer == payer])
    detail, slider = page.locator("#graph-detail"), page.get_by_role("slider", name="Time")
    expect(detail).to_contain_text(reference.followed(carried))
    drawn(page)
    check_words(page, rows, carried)
    assert faults(measured(page)) == []

    def rewind(count):
        for _ in range(count):
            slider.press("ArrowLeft")
            carried.pop(rows.pop().seq, None)
        when = f"Up to {slider.get_attribute('aria-valuetext')}: "
        check_words(page, rows, carried, when)
        return when

    for count in (1, 7):
        when = rewind(count)
        expect(detail).to_have_text(when + reference.followed(carried))
    click(page, payer)
    when, expected = rewind(8), of_node(rows, payer)
    expect(detail).to_have_text(f"{expected['title']} {when}{' · '.join(filter(None, expected['facts']))}")
