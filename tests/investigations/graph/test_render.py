import pytest

from graphml.errors import InputError
from investigations.graph import paths
from investigations.graph.exports import export_links
from investigations.graph.params import GraphParams, TableParams
from investigations.graph.profiles import entity_profile
from investigations.graph.render import render_graph
from investigations.graph.transaction_table import TransactionTable
from scoring.events.benign import mark_benign
from scoring.models import Entity
from tests.desk import seq_of

ACCOUNTS = 'user = { type = "account", role = "payer" }\nshop = { type = "account", role = "payee" }'


def id_of(value):
    return Entity.objects.get(value=value).pk


def drawn(desk, **view):
    drawing = render_graph(desk.ana, GraphParams(**view))
    names = {node["id"]: node["name"] for node in drawing["nodes"]}
    drawing["named"] = {node["name"]: node for node in drawing["nodes"]}
    drawing["between"] = {(names[edge["source"]], names[edge["target"]]): edge for edge in drawing["edges"]}
    return drawing


def test_parallel_payments_merge_and_attempts_move_no_money(desk):
    first, *_ = desk.ring("dev", shop="mart")
    desk.pay("dev0", 0.95, shop="mart", device="dev", amount="10", currency="EUR", fraud_known=0)
    desk.pay("dev0", shop="mart", device="dev", amount="999", result="declined")
    desk.run()
    drawing = drawn(desk, alert=desk.alert_of(first).pk)
    arrow = drawing["between"]["dev0", "mart"]
    assert (arrow["kind"], len(arrow["transactions"]), arrow["amount"]) == ("money", 3, 120)
    assert (arrow["attempts"], arrow["fraud"], arrow["risk"]) == (1, 1, 0.95)
    assert {name: node["role"] for name, node in drawing["named"].items()} == {
        **dict.fromkeys(["dev0", "dev1", "dev2"], "payer"),
        **{"mart": "payee", "dev": "identifier"},
    }
    assert (drawing["named"]["mart"]["received"], drawing["notes"]) == (320, [])


def test_a_hub_is_drawn_from_its_newest_with_its_crowd_counted(desk):
    for number in range(260):
        desk.pay(f"u{number}", None, shop="mart")
    desk.store()
    drawing = drawn(desk, entity=id_of("mart"))
    assert drawing["named"].keys() == {"mart", "200 users"}
    assert (drawing["named"]["mart"]["hub"], drawing["named"]["mart"]["more"]) == (True, 60)
    assert drawing["notes"] == [
        "Drawn from the newest 200 of 260 transactions.",
        "Folded into 1 group: 200 users.",
        "Folded into their owners: 200 devices.",
    ]
    unfolded = drawn(desk, entity=id_of("mart"), show=(id_of("u259"),))
    assert unfolded["named"]["199 users"]["id"] == drawing["named"]["200 users"]["id"]
    assert unfolded["between"]["u259", "mart"]["amount"] + unfolded["between"]["199 users", "mart"]["amount"] == 20_000


def test_expanding_adds_other_activity_and_hiding_is_counted(desk):
    first, *_ = desk.ring("dev")
    desk.pay("dev0", None, shop="elsewhere", day=-200)
    desk.run()
    alert, user = desk.alert_of(first).pk, id_of("dev0")
    assert drawn(desk, alert=alert)["named"]["dev0"]["more"] == 1
    expanded = drawn(desk, alert=alert, expand=(user,))
    assert (expanded["named"]["dev0"]["more"], expanded["between"]["dev0", "elsewhere"]["outside"]) == (0, True)
    hidden = drawn(desk, alert=alert, hide=(f"e{user}",))
    assert ("dev0" in hidden["named"], hidden["notes"]) == (False, ["Hidden: 1 user."])


@pytest.mark.parametrize(
    ("entities", "nodes"),
    [("", 2), ('device = { type = "device" }', 3), ('user = { type = "user", role = "payer" }', 3)],
)
def test_a_transaction_stands_in_for_a_party_that_the_mapping_lacks(desk, entities, nodes):
    desk.entities = entities
    ids = [desk.pay("ann", device="dev"), desk.pay("ann", device="dev")]
    desk.store()
    drawing = drawn(desk, seqs=tuple(map(seq_of, ids)))
    assert (len(drawing["nodes"]), {drawing["named"][id]["kind"] for id in ids}) == (nodes, {"transaction"})


def test_a_path_is_found_beyond_the_drawing_and_avoids_benign_entities(desk):
    first = desk.pay("ann", device="wifi")
    desk.pay("ann", device="laptop"), desk.pay("bo", device="laptop"), desk.pay("bo", device="tablet")
    desk.pay("cy", device="tablet"), desk.pay("cy", device="wifi"), desk.pay("loner")
    desk.store()

    def path(to):
        return drawn(desk, seqs=(seq_of(first),), path=(id_of("ann"), id_of(to)))["route"]

    assert path("cy")["summary"] == "2 steps: user ann \u2013 device wifi \u2013 user cy."
    mark_benign(desk.ana, Entity.objects.get(value="wifi"), "a hotel")
    assert path("cy")["nodes"] == list(map(id_of, ["ann", "laptop", "bo", "tablet", "cy"]))
    assert sorted(path("cy")["edges"].values()) == [1, 2, 3, 4]
    assert path("loner")["summary"].startswith("There is no path between user ann and user loner")
    assert entity_profile(desk.ana, id_of("wifi")).transactions == 2
    assert drawn(desk, entity=id_of("wifi"))["named"]["wifi"]["benign"]


def test_a_path_is_the_historys_shortest_and_a_payment_shows_it_before_an_attempt(desk):
    desk.entities = ACCOUNTS
    chain = [desk.pay(payer, shop=payee) for payer, payee in ["ab", "bc", "cd"]]
    paid = desk.pay("d", shop="a", day=-90)
    desk.pay("d", shop="a", result="declined")
    desk.store()
    route = drawn(desk, seqs=tuple(map(seq_of, chain)), path=(id_of("a"), id_of("d")))["route"]
    assert (route["summary"], route["transactions"]) == ("1 step: account a \u2013 account d.", [seq_of(paid)])


def test_a_search_that_reaches_its_limit_says_so_and_falls_back_on_what_is_drawn(desk, monkeypatch):
    desk.entities = ACCOUNTS
    chain = [desk.pay(payer, shop=payee) for payer, payee in ["ab", "bc", "cd", "ax", "xd", "ay", "dz"]]
    desk.store()
    monkeypatch.setattr(paths, "ROWS_PER_ENTITY", 1)

    def summary(ids):
        return drawn(desk, seqs=tuple(map(seq_of, ids)), path=(id_of("a"), id_of("d")))["route"]["summary"]

    assert summary([]).endswith("The search reached its limit, so one may exist.")
    assert summary(chain[:3]).startswith("3 steps")
    assert summary(chain[:3]).endswith("The search reached its limit, so a shorter path may exist.")


def test_money_is_followed_only_forward_and_only_as_far_as_it_lasts(desk):
    desk.entities = ACCOUNTS
    for payer, payee, amount, more in [
        ("mule", "before", 50, {}),
        ("victim", "mule", 100, {}),
        ("mule", "declined", 50, {"result": "no"}),
        ("mule", "second", 70, {}),
        ("mule", "third", 80, {}),
        ("mule", "after", 50, {}),
        ("second", "boss", 70, {"day": 2}),
        ("third", "late", 30, {"day": 40}),
    ]:
        desk.pay(payer, shop=payee, amount=str(amount), **more)
    desk.store()
    drawing = drawn(desk, entity=id_of("victim"), follow=id_of("victim"))
    route = drawing["route"]
    assert drawing["named"].keys() == {"victim", "mule", "second", "third", "boss"}
    assert [(each["hop"], each["carried"]) for each in route["payments"]] == [(1, 100), (2, 70), (2, 30), (3, 70)]
    assert route["summary"] == (
        "USD 100.00 followed through 4 payments in 3 hops. "
        "It was last seen at account boss (USD 70.00) and account third (USD 30.00)."
    )


def test_money_that_comes_back_in_a_cycle_is_counted_once(desk):
    desk.entities = ACCOUNTS
    for payer, payee in ["ab", "bc", "ca", "ab"]:
        desk.pay(payer, shop=payee)
    desk.store()
    route = drawn(desk, entity=id_of("a"), follow=id_of("a"))["route"]
    assert (len(route["payments"]), route["resting"]) == (4, [{"entity": id_of("b"), "amount": 100}])


def test_an_entitys_table_is_filtered_and_sorted_across_its_links(desk):
    desk.entities = ACCOUNTS
    paid = desk.pay("a", 0.2, shop="b", amount="5", day=2)
    got = desk.pay("c", 0.7, shop="a", amount="9", day=1)
    own = desk.pay("a", None, shop="a", amount="7", day=3)
    desk.pay("b", shop="c")
    desk.store()

    def ids(**view):
        return [entry.id for entry in TransactionTable(desk.ana, TableParams(entity=id_of("a"), **view))[:]]

    assert ids() == [own, paid, got]
    assert (ids(sort="amount"), ids(sort="-score")) == ([paid, own, got], [got, paid, own])
    assert (ids(link="shop"), ids(other=id_of("b"))) == ([own, got], [paid])
    with pytest.raises(InputError, match="no link named 'x'"):
        ids(link="x")
    with pytest.raises(InputError, match="no transaction 999"):
        ids(seqs=(999,))


def test_an_entitys_table_shows_what_waits_in_an_alert_and_an_alerts_only_its_own(desk):
    first, second = desk.pay("a", shop="corner"), desk.pay("b", shop="corner")
    desk.pay("c", 0.01, shop="corner")
    desk.run()

    def standings(**view):
        return [entry.standing for entry in TransactionTable(desk.ana, TableParams(sort="time", **view))[:]]

    assert standings(entity=id_of("corner")) == ["fresh", "fresh", "context"]
    assert standings(alert=desk.alert_of(first).pk, seqs=(seq_of(first), seq_of(second))) == ["fresh", "context"]


def test_a_link_that_was_only_declined_is_exported_as_attempted_and_a_row_counts_once(desk):
    desk.entities = ACCOUNTS
    desk.pay("a", shop="b", result="declined"), desk.pay("b", shop="b")
    desk.store()
    assert b'"a","attempted"' in export_links(desk.ana, GraphParams(entity=id_of("a"))).content
    (group,) = entity_profile(desk.ana, id_of("a")).links
    assert [(linked.party.name, linked.transactions) for linked in group.entities] == [("b", 2)]


def test_an_account_is_not_linked_to_the_devices_of_those_who_paid_it(desk):
    desk.entities = ACCOUNTS + '\ndevice = { type = "device" }'
    desk.pay("sender", shop="mule", device="theirs")
    desk.pay("mule", shop="corner", device="own")
    desk.store()

    def devices(name):
        (group,) = [each for each in entity_profile(desk.ana, id_of(name)).links if each.link.name == "device"]
        return [linked.party.name for linked in group.entities]

    assert (devices("mule"), devices("corner")) == (["own"], ["own"])
