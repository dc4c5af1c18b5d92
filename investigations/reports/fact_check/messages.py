"""The message for a claim that fails, which says what the evidence has instead."""

from graphml import humanize
from investigations.activity import moved, period
from investigations.reports.fact_check.claim_check import Verification
from investigations.reports.fact_check.claims import Claim, is_party
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows
from investigations.reports.fact_check.measures import count_parties
from investigations.reports.fact_check.references import Discourse, resolve
from investigations.reports.fact_check.tokens import Finding, Tag, Token

MOST_AMOUNTS = 4
ADD_IT = "If it comes from outside the system, add it to the evidence with its source."
_LINKS = {"payer": "from", "payee": "to"}


def explain_failure(
    claim: Claim, outcome: Verification, index: EvidenceIndex, discourse: Discourse, text: str
) -> tuple[Finding, Rows]:
    """The finding, and the transactions nearest to the claim."""
    filters = {key: t for key, t in outcome.used.items() if is_party(key) or t.tag in (Tag.DATE, Tag.TIME, Tag.ROW)}
    ordered = sorted(filters.items(), key=lambda each: (each[0] != "row", not is_party(each[0]), each[1].start))
    rows, kept, fault = index.everything, [], outcome.fault
    for key, token in ordered:
        narrowed = rows & resolve(token, index, discourse)[0].rows
        if not narrowed:
            fault = token
            break
        rows = narrowed
        kept += [_phrase(key, token, text)] if token.tag is not Tag.GROUP else []
    scope = "".join(f" {each}" for each in kept)
    if fault is not None and not outcome.rows and fault in filters.values():
        key = next(key for key, token in ordered if token is fault)
        message = f"The evidence has no transaction{scope} {_phrase(key, fault, text)}."
        return Finding(fault, f"{message} {_summary(rows, scope, index)}"), rows
    rows, fault = outcome.rows or rows, fault or next(iter(outcome.used.values()), claim.tokens[0])
    message = f"“{text[fault.start : fault.end]}” doesn't fit. {_summary(rows, scope, index)}"
    if fault.tag is Tag.GROUP:
        message += f" They involve {humanize.count(count_parties(fault, rows, index), fault.noun)}."
    return Finding(fault, message), rows


def _phrase(key: str, token: Token, text: str) -> str:
    written = text[token.start : token.end]
    if token.tag is Tag.DATE:
        return f"on {written}" if token.value.form in ("day", "weekday") else f"for “{written}”"
    return f"{_LINKS.get(key) or {Tag.TIME: 'at', Tag.ROW: 'with id'}.get(token.tag, 'with')} {written}"


def _summary(rows: Rows, scope: str, index: EvidenceIndex) -> str:
    entries = index.at(rows)
    if not entries:
        return ""
    message = (
        f"The evidence has {humanize.count(len(entries), 'transaction')}{scope}, {period(entries)}: {moved(entries)}"
    )
    if 1 < len(entries) <= MOST_AMOUNTS:
        message += f" ({humanize.listed(entry.money for entry in entries)})"
    return f"{message}."
