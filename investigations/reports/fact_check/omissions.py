"""Omissions: what a narrative ought to say and doesn't."""

import re
from collections.abc import Iterator

from graphml import humanize
from investigations.activity import by_outcome, period, total
from investigations.reports.evidence_items import MOST_LISTED
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.quantities import BOUNDS
from investigations.reports.fact_check.results import Omission
from investigations.reports.fact_check.tokens import Token, of_kind
from investigations.reports.narrative_text import describes_attachment

MOST_NAMED = 25  # beyond this, further subjects make one omission
_REASON = re.compile(
    r"(?i)\b(?:because|(?:in)?consistent with|indicat\w+|suggest\w*|points? to|typical of|characteristic of|red flags?"
    r"|unusual\w*|no (?:apparent|obvious|evident|known|legitimate)|hallmarks?|out of (?:pattern|character|line)"
    r"|(?:suspicious|suspect|questionable),? (?:as|since|given|due|owing|in that|on the grounds)"
    r"|reasons? (?:for|to) susp\w+|suspects? that|(?:raise|arouse)[sd]? (?:suspicion|concern))"
)


def find_omissions(text: str, facts: list[Token], index: EvidenceIndex) -> list[Omission]:
    """`facts` are those of the sentences that aren't contradicted."""
    return [Omission(kind=kind, message=message) for kind, message in _missing(text, facts, index)]


def _missing(text: str, facts: list[Token], index: EvidenceIndex) -> Iterator[tuple[str, str]]:
    entries = index.entries
    named = {party for token in of_kind(facts, "party") for party in token.value}
    unnamed = [member.party for member in index.sheet.subjects if member.party not in named]
    for party in unnamed[:MOST_NAMED]:
        yield "subject", f"The subject {party} is not mentioned."
    if rest := unnamed[MOST_NAMED:]:
        yield "subject", f"Also not mentioned: {humanize.count(len(rest), 'more subject')}."
    amounts = [token.value for token in of_kind(facts, "amount") if token.value.hedge not in BOUNDS]
    for currency in dict.fromkeys(entry.currency for entry in entries):
        rows = [entry for entry in entries if entry.currency == currency]
        outcome, main = next(iter(by_outcome(rows).items()))
        sums = [sum(entry.amount for entry in each) for each in (main, rows)]
        if not any(each.is_in(currency) and each.fit(value) for each in amounts for value in sums):
            yield "total", f"No total is given: {total(main)} was {outcome}."
    if index.sheet.reported and not of_kind(facts, "date"):
        yield "dates", f"No date is given: the activity took place {period(index.sheet.reported)}."
    if not (_REASON.search(text) or index.sheet.is_retraction):
        yield "reason", "No reason for suspicion is given. Say why the activity is unusual."
    if len(entries) > MOST_LISTED and not describes_attachment(text):
        yield "attachment", "The attached CSV file of transactions is not mentioned."
