"""Consistency checks: whether the claims of a sentence, each true on its own, also belong together."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from investigations.activity import period
from investigations.reports.evidence_items import transaction_text
from investigations.reports.fact_check.claim_check import ClaimVerifier, Verification
from investigations.reports.fact_check.claims import Claim
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows, in_role
from investigations.reports.fact_check.references import Discourse, resolve
from investigations.reports.fact_check.semantic_roles import OPPOSITE, UNCLEAR
from investigations.reports.fact_check.tokens import MEASURES, PARTIES, Finding, Tag, Token, has_tag

VerifiedClaims = Sequence[tuple[ClaimVerifier, Verification]]


def unattached_facts(verified: VerifiedClaims, claims: Sequence[Claim], index: EvidenceIndex) -> Iterator[Finding]:
    """Where an amount points to one transaction, a party or a day in a clause of its own should be that one's too."""
    measured = [each for _, each in verified if "amount" in each.used and len(each.rows) == 1]
    if not measured:
        return
    tokens = [token for claim in claims for token in claim.tokens]
    measured_rows = frozenset().union(*(each.rows for _, each in verified if has_tag(each.used.values(), *MEASURES)))
    for verifier, outcome in verified:
        if has_tag(outcome.used.values(), *MEASURES) or verifier.claim.has_cue("then"):
            continue
        for token in verifier.claim.stated.values():
            stray = _is_particular(token) and not _rows_of(token, index) & measured_rows
            lacking = [each for each in measured if stray and _lacks(each, token, tokens, index)]
            if lacking and _stands_apart(verifier.claim):
                yield Finding(token, "The checker can't tell if this goes with the amount.", doubt=True)
            elif lacking:
                entry = index.at(lacking[0].rows)[0]
                yield Finding(token, f"This doesn't go with the amount. {transaction_text(entry)}.")
    for outcome in measured:
        entry = index.at(outcome.rows)[0]
        sides = [t for t in tokens if t.tag is Tag.PARTY and t.value & {entry.payer, entry.payee}]
        directed = any(t.tag in PARTIES and (t.role in OPPOSITE or "between" in t.marks) for t in tokens)
        if len({token.value for token in sides}) > 1 and not directed:
            yield Finding(sides[0], UNCLEAR, doubt=True)


def _is_particular(token: Token) -> bool:
    return token.tag in (Tag.PARTY, Tag.ROW) or token.is_date("day")


def _rows_of(token: Token, index: EvidenceIndex) -> Rows:
    return resolve(token, index, Discourse())[0].rows


def _lacks(outcome: Verification, stray: Token, tokens: Sequence[Token], index: EvidenceIndex) -> bool:
    """Whether the sentence leaves open the place in this transaction that the stray fact would fill."""
    alike = [token for token in tokens if token.tag is stray.tag]
    if stray.tag is not Tag.PARTY:
        return not any(_rows_of(token, index) & outcome.rows for token in alike if _is_particular(token))
    entry, named = index.at(outcome.rows)[0], {party for t in alike for item in t.items for party in item.value}
    if stray.role == "via":
        return any(
            party.type == each.type and party not in named for party in entry.identifiers for each in stray.value
        )
    roles = [stray.role] if stray.role in OPPOSITE else list(OPPOSITE)
    return any(party not in named for role in roles for party in in_role(entry, role))


def _stands_apart(claim: Claim) -> bool:
    """Whether it tells of something else, as "also paid B" and "shares a device with B" do."""
    further = claim.has(Tag.DETERMINER, "other") or any(t.text in ("also", "again", "like") for t in claim.tokens)
    return further or claim.verb.value == "use" or claim.has(Tag.THING, "many") or claim.has(Tag.EXTREME)


def period_faults(verified: VerifiedClaims, index: EvidenceIndex) -> Iterator[Finding]:
    """A period gives the first and last days of what it dates, or of the whole case, or is whole months."""
    dated = [(verifier, each, each.used["date"]) for verifier, each in verified if "date" in each.used and each.rows]
    for token in dict.fromkeys(token for _, _, token in dated if token.value.form == "range" and not token.listed):
        sharing = [(verifier, outcome) for verifier, outcome, each in dated if each is token]
        when = token.value
        sets = [rows for _, each in sharing for rows in (each.rows, each.wider)]
        sets += [frozenset().union(*sets[::2]), frozenset().union(*sets), index.everything, index.completed]
        fits = any(
            when.first in (date.min, index.days[min(rows)]) and when.last in (date.max, index.days[max(rows)])
            for rows in sets
            if rows
        )
        fits = fits or (when.first.day == 1 and when.last < date.max and (when.last + timedelta(1)).day == 1)
        verifier, outcome = sharing[0]
        undated = verifier.verify({key: each for key, each in outcome.used.items() if key != "date"})
        short = undated.holds and "date" not in undated.used and undated.rows > outcome.rows and len(sharing) == 1
        if not fits or (short and "amount" not in outcome.used):
            rows = undated.rows if short else frozenset().union(*(each.rows for _, each in sharing))
            yield Finding(token, f"These transactions were made {period(index.at(rows))}.")
