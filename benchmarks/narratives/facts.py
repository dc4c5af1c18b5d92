"""True facts of a case, worked out without the checker, under the names that wordings use.

p and q are payer and payee, v an identifier, a an amount, s a sum, r a sum that is given roughly, d a date, h a time,
t a transaction's id, n a count of transactions and k a count of parties. A digit tells several apart.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from investigations.activity import ActivityRow

Facts = dict[str, Any]


def _row(entry: ActivityRow, mark: str = "") -> Facts:
    facts = {"p": entry.payer, "q": entry.payee, "a": entry.amount, "d": entry.time.date(), "h": entry.time.time()}
    facts |= {"t": entry.id} | ({"v": entry.parties["via"]} if "via" in entry.parties else {})
    return {f"{name}{mark}": value for name, value in facts.items()}


def _rows(entries: list[ActivityRow], mark: str = "") -> Facts:
    amounts = [entry.amount for entry in entries]
    facts = {"n": len(entries), "s": sum(amounts), "r": sum(amounts), "alow": min(amounts), "ahigh": max(amounts)}
    facts |= {"dfirst": entries[0].time.date(), "dlast": entries[-1].time.date()}
    facts |= {"kp": len({entry.payer for entry in entries}), "kq": len({entry.payee for entry in entries})}
    return {f"{name}{mark}": value for name, value in facts.items()}


def fact_sets(entries: list[ActivityRow]) -> Iterator[tuple[str, Facts]]:
    done, tried = [e for e in entries if e.completed], [e for e in entries if not e.completed]
    for entry in entries:
        yield "one" if entry.completed else "tried", _row(entry)
    for first, second in combinations(entries, 2):
        facts = _row(first) | _row(second, "2")
        if not first.completed or first.time.date() == second.time.date():
            continue
        if not second.completed:
            yield from [("paid and tried", facts)] if first.payer == second.payer else []
        elif first.payee == second.payer:
            yield "passed on", facts
        else:
            same = (first.payer == second.payer, first.payee == second.payee)
            names = {(True, True): "same pair", (True, False): "same payer", (False, True): "same payee"}
            yield names.get(same, "unrelated"), facts
    for side, name in [("payer", "p"), ("payee", "q")]:
        for party in dict.fromkeys(getattr(entry, side) for entry in entries):
            rows = [entry for entry in entries if getattr(entry, side) == party]
            only = len(rows) == sum(party in (entry.payer, entry.payee) for entry in entries)
            if len(rows) > 1 and only and all(entry.completed for entry in rows):
                facts = {name: party} | _rows(rows) | _row(max(rows, key=lambda entry: entry.amount), "top")
                if facts["dfirst"] != facts["dlast"] and facts["kq" if side == "payer" else "kp"] > 1:
                    yield side, facts
    top = max(entries, key=lambda entry: entry.amount)
    whole = _rows(entries) | _rows(done, "done") | _rows(tried, "tried") | _row(entries[0], "1")
    yield "whole", whole | (_row(top, "top") if top.completed else {})
    shared = [entry for entry in entries if entry.parties.get("via") == entries[0].parties["via"]]
    users = {f"p{n}": party for n, party in enumerate(dict.fromkeys(entry.payer for entry in shared), 1)}
    yield "shared", {"v": shared[0].parties["via"]} | _rows(shared) | users
