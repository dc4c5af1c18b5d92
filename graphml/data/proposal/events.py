"""The proposal for a file in which no amount was found: events, unless a column might hold money after all."""

import re
from pathlib import Path

from graphml.data.canonical_names import quoted
from graphml.data.mapping_parts import MAX_SOURCE_CHARACTERS
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import Proposal
from graphml.data.proposal.questions import Choice, Keys, Question, set_keys

_MONEY = "amount amt gross net total value price cost sum paid debit credit fee charge currency ccy"
_MOST_CHOICES = 5


def propose_events(proposal: Proposal, path: Path) -> None:
    source = proposal.keys.get("source") or _source_name(path)
    candidates = list(filter(_may_be_money, proposal.columns))
    as_events: Keys = {"amount": None, "source": source}
    if "label" not in proposal.keys:  # a thief's sign-ins would come to count as legitimate
        as_events["legitimate_after"] = None
    if not candidates:
        set_keys(proposal.keys, as_events)
        proposal.notes["source"] = "no column holds money, so there is no amount: the rows are events"
        return
    candidates.sort(key=lambda column: (not column.has(_MONEY), column.numbers is None))
    choices = [
        Choice(f"{quoted(column.name)}: {', '.join(column.samples)}", {"amount": {"column": column.name}})
        for column in candidates[:_MOST_CHOICES]
    ]
    choices.append(Choice("None: the rows are events that move no money", as_events))
    proposal.ask(Question("amount", "No column is clearly the amount. Which is it?", tuple(choices)))


def _may_be_money(column: ColumnProfile) -> bool:
    """It is named like money, or has numbers that no key of the mapping accounts for."""
    if column.use not in (None, "feature") or column.is_time or column.is_clock:
        return False
    has_numbers = column.numbers is not None or column.fits(r"\p{Sc}|^\D{0,4}\d[\d\s.,']*[.,]\d\d\D{0,4}$")
    is_flag = bool(column.folded) and column.folded <= {"0", "1"}
    return column.has(_MONEY) or (has_numbers and not column.has("id") and not is_flag)


def _source_name(path: Path) -> str:
    """The file's name without its dates and numbers."""
    words = re.findall(r"[a-z]+", path.name.lower().partition(".")[0])
    return "-".join(words)[:MAX_SOURCE_CHARACTERS].rstrip("-") or "events"
