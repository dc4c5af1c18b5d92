"""The labels of a graph's nodes: names, and for those drawn alone their counts, roles, lists and marks."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from graphml import humanize
from investigations.activity import Party, named_parties
from investigations.graph.history_queries import history_queries
from investigations.graph.subgraph import Subgraph
from investigations.models import DecidedRole, RingParty
from investigations.sources import current_sources
from scoring.db.bulk_sql import among
from scoring.decisions.lists import active_entries
from scoring.models import Transaction


def node_id(node: int) -> str:
    return f"e{node}" if node > 0 else f"t{-node}"


def named(nodes: Iterable[int]) -> dict[int, Party]:
    wanted = set(nodes)
    found = named_parties(node for node in wanted if node > 0)
    if seqs := [-node for node in wanted if node < 0]:
        transactions = Transaction.with_voided.filter(pk__in=among(seqs)).values_list("pk", "external_id", "source")
        sources = current_sources()
        found |= {-seq: Party(-seq, sources[source].noun, name) for seq, name, source in transactions}
    return found


def count_by_type(types: Iterable[str]) -> str:
    return humanize.listed(humanize.count(number, humanize.noun(kind)) for kind, number in Counter(types).most_common())


def describe_nodes(nodes: list[dict[str, Any]], subgraph: Subgraph, labelled: set[int]) -> None:
    alone = [node["members"][0] for node in nodes if node["kind"] != "crowd"]
    names, scope = named(alone), subgraph.scope
    listed = dict(active_entries().filter(entity__in=alone).values_list("entity_id", "kind"))
    suggested = RingParty.objects.filter(ring__in=scope.rings, entity__in=alone)
    decided = DecidedRole.objects.filter(decision__alert__in=scope.alerts, decision__undone_at=None, entity__in=alone)
    roles = dict([*suggested.values_list("entity_id", "role"), *decided.values_list("entity_id", "role")])
    with history_queries() as queries:
        sizes = {each: (len(queries.rows(each)), queries.is_hub(each)) for each in alone if each > 0}
    for node in nodes:
        one = node["members"][0] if node["kind"] != "crowd" else 0
        total, is_hub = sizes.get(one, (len(node["transactions"]), False))
        node.update(
            noun=humanize.noun(names[one].type if one else node["type"]),
            name=names[one].name if one else humanize.count(len(node["members"]), humanize.noun(node["type"])),
            more=total - len(node["transactions"]),
            hub=is_hub,
            benign=one in subgraph.benign,
            listed=listed.get(one, ""),
            ring_role=roles.get(one, ""),
            labelled_fraud=not labelled.isdisjoint(node["members"]),
            focus=one == scope.entity,
        )
