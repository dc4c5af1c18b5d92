"""A history's log of amendments. Each line keeps the values that it replaced, so any earlier state can be had back."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphml.history.events import DECLINED, NO_ENTITY, Amendments, Floats, Ints
from graphml.history.layout import AMOUNT_UNIT, SIZE_UNIT

LARGEST_AMOUNT = 1e12  # models see larger amounts as this one, which keeps totals within 64 bits and a size within 20

Values = NDArray[np.void]  # of `values_type`
AmendmentLog = NDArray[np.void]  # of `line_type`


def values_type(links: int) -> np.dtype[Any]:
    """All that an amendment can change of a row, in the index's units. A voided row's entities are blank."""
    fields = [("amount", "i8"), ("size", "i4"), ("result", "i1"), ("voided", "?"), ("kind", "i4")]
    return np.dtype([*fields, ("entities", "i4", (links,))])


def line_type(links: int) -> np.dtype[Any]:
    fields = [("seq", "i8"), ("row", "i4"), ("cause", "i1"), ("moves_reads", "?")]
    return np.dtype([*fields, ("values", values_type(links))])


def in_units(amounts: Floats) -> tuple[Floats, Floats]:
    """Each amount's AMOUNT and SIZE."""
    amounts = np.clip(amounts.astype(np.float64), -LARGEST_AMOUNT, LARGEST_AMOUNT)
    return np.rint(amounts * AMOUNT_UNIT), np.rint(np.sign(amounts) * np.log1p(np.abs(amounts)) * SIZE_UNIT)


def write_lines(lines: AmendmentLog, amendments: Amendments, rows: Ints) -> None:
    """The lines hold the new values until `exchange_values` has run."""
    values = lines["values"]
    lines["seq"], lines["row"], lines["cause"] = amendments.seq, rows, amendments.cause
    values["amount"], values["size"] = in_units(amendments.amount)
    values["result"], values["voided"] = amendments.result, amendments.voided
    values["entities"] = np.where(amendments.voided[:, None], NO_ENTITY, amendments.entities)


def exchange_values(lines: AmendmentLog, present_values: Callable[[Ints], Values]) -> tuple[Ints, Values]:
    """Give new lines the values that they replace. Returns their rows, ascending, and those rows' last values."""
    order, is_first = by_row(lines)
    rows, after = lines["row"][order].astype(np.int64), lines["values"][order]
    before = np.concatenate((after[:1], after[:-1]))
    before[is_first] = present_values(rows[is_first])
    lines["values"][order], lines["moves_reads"][order] = before, moves_reads(before, after)
    is_last = np.append(is_first[1:], True)
    return rows[is_last], after[is_last]


def by_row(lines: AmendmentLog) -> tuple[Ints, NDArray[np.bool_]]:
    """The order that puts each row's lines together, oldest first, and where in that order a row starts."""
    order = np.argsort(lines["row"], kind="stable")
    rows, is_first = lines["row"][order], np.ones(len(order), np.bool_)
    is_first[1:] = rows[1:] != rows[:-1]
    return order, is_first


def values_before(lines: AmendmentLog) -> tuple[Ints, Values]:
    """The rows that the lines amend, ascending, and the values that each had before the first of them."""
    order, is_first = by_row(lines)
    firsts = lines[order[is_first]]
    return firsts["row"].astype(np.int64), firsts["values"]


def moves_reads(before: Values, after: Values) -> NDArray[np.bool_]:
    """Whether any read tells the two apart. None does when a pending row completes, which is the usual amendment."""
    moved = (before["result"] == DECLINED) != (after["result"] == DECLINED)
    for name in ("amount", "size", "voided", "kind"):
        moved |= before[name] != after[name]
    return np.asarray(moved | (before["entities"] != after["entities"]).any(axis=1))
