"""References: who a pronoun is, which day "the next day" is, and who pays and who is paid in each claim."""

from dataclasses import replace
from datetime import timedelta

from investigations.reports.fact_check.claims import Claim, Context, cut_claims, fill_in, in_parallel
from investigations.reports.fact_check.evidence_index import EvidenceIndex
from investigations.reports.fact_check.lexicon import ROLE
from investigations.reports.fact_check.patterns import MENTIONS, MOVING, PAYING, PREPOSITIONS, SHARING, STATUS, Pattern
from investigations.reports.fact_check.tokens import Tokens, at, of_kind

SIDES = ("payer", "payee")
# From a subject to its verb, past any aside between commas.
_TO_VERB = Pattern(f"""(?:comma [^comma]*? comma)?
    (?:[be have then onward idle all each seem not to word only first last modal past begin]
    | {STATUS} | on? date | use party)*?
    (?P<VERB>[pay forward make buy receive charge] | tried (?!to) | [use share link] (?!party to))""")
_PASSIVE = Pattern(f"be (?:[then idle word not all each] | {STATUS})* $")


def read_claims(tokens: Tokens, index: EvidenceIndex, context: Context) -> list[Claim]:
    claims: list[Claim] = []
    for claim in cut_claims(tokens):
        fill_in(claim, claims)
        _resolve_pronouns(claim, [*context.claims, *claims], index)
        _resolve_dates(claim, [*context.claims, *claims], index)
        _assign_roles(claim, index)
        claims += in_parallel(claim)
    return claims


def _resolve_pronouns(claim: Claim, before: list[Claim], index: EvidenceIndex) -> None:
    """A pronoun may be any party that was just named, and is vague unless there was only one."""
    mentions = [token for each in before for token in each.find(*MENTIONS, "report filer")]
    named = frozenset().union(*(token.value for token in of_kind(mentions, "party"))) & index.transactors
    unnamed = any(token.kind != "party" and not token.marks & {"plural", "identifier"} for token in mentions)
    for place, token in reversed(list(enumerate(claim.tokens))):
        acts = token.kind == "it" and not claim.refers and _TO_VERB.match(claim.tokens[place + 1 :])
        owns = token.kind == "its" and token.text != "their" and not of_kind(claim.tokens[:place], *MENTIONS, "it")
        if named and not unnamed and (token.kind == "he" or acts or owns):
            party = replace(token, kind="party", value=named, vague=len(named) > 1, marks=frozenset(["pronoun"]))
            claim.tokens[place : place + 1] = [party, replace(token, kind="s")] if owns else [party]
        elif acts:
            claim.tokens[place] = replace(token, kind="he")
        elif token.kind == "it" and at(claim.tokens, place + 1).text in ("covers", "concerns"):
            claim.tokens[place] = replace(token, kind="report")


def _resolve_dates(claim: Claim, before: list[Claim], index: EvidenceIndex) -> None:
    """From the last claim's day. "Two days later" may be three by the calendar."""
    last = next((each for each in reversed(before) if each.one("date") or each.rows), Claim([]))
    told = last.one("date")
    days = {day for item in told.items for day in (item.value.first, item.value.last)} if told else set()
    for place, token in enumerate(claim.tokens):
        if token.kind != "date" or all(item.value.form != "relative" for item in token.items):
            continue
        days, offset = days or {index.days[row] for row in last.rows or ()}, token.value.offset
        if told and token.text == "the same period":
            claim.tokens[place] = replace(told, start=token.start, end=token.end)
        elif len(days) == 1 and not token.listed and 1000 < min(days).year < 9000 and "period" not in token.text:
            ends = sorted(min(days) + timedelta(n) for n in (offset, offset + (offset > 1) - (offset < -1)))
            span = replace(token.value, first=ends[0], last=ends[1], form="day")
            sure = last is before[-1] and abs(offset) < 2 and (last.proved or told in last.fronted or last.rows is None)
            claim.tokens[place] = replace(token, value=span, vague=token.vague or not sure or bool(told and told.vague))
        else:
            claim.tokens[place] = replace(token, kind="other", vague=True)


def _assign_roles(claim: Claim, index: EvidenceIndex) -> None:
    tokens = claim.tokens
    for place, token in enumerate(tokens):
        if token.kind in MENTIONS:
            tokens[place] = replace(token, role="any" if token.is_identifier else _role(tokens, place))
    bare = [each for each in claim.find("party group") if claim.beside(each, -1) not in PREPOSITIONS]
    bare = [each for each in bare if claim.beside(each, 1) != "s"]
    if bare and tokens.index(bare[0]) < claim.verb_place < len(tokens):
        claim.subject = bare[0]
    undirected = [token for token in claim.people if token.role == "any"]
    called = [token for token in claim.find("group") if token.role in SIDES and ROLE.get(token.nouns[-1]) in SIDES]
    if (way := claim.one("inward outward")) and len(undirected) == 1:
        undirected[0].role = "payee" if way.kind == "inward" else "payer"
    elif len(called) == len(undirected) == 1 and claim.beside(undirected[0], -1) == "be":
        undirected[0].role = called[0].role  # "the recipient of the payment was A"
    elif claim.one("use share") and claim.identifiers:
        for token in undirected:
            token.role = index.side_of(claim.identifiers[0].value)
    if len(tokens) == 1 and tokens[0].role in SIDES and "only" in tokens[0].marks and not tokens[0].listed:
        claim.refers = "same"  # "the recipient was A"


def _role(tokens: Tokens, place: int) -> str:
    token, before, owns = tokens[place], at(tokens, place - 1).kind, at(tokens, place + 1).kind == "s"
    verbs = of_kind(tokens[:place], *MOVING, *SHARING)
    verb = at(verbs, len(verbs) - 1).kind
    # A purchase "from" a shop pays the shop.
    buys = verb in ("buy", "charge") or any(each.text.startswith(("purchase", "charge", "order")) for each in tokens)
    called = [ROLE[noun] for noun in token.nouns if ROLE.get(noun) in SIDES]
    by_noun = "is" in token.marks or before in ("on", "between") or not of_kind(tokens, *MOVING)
    if called and by_noun and before not in ("from", "to"):
        return called[0]
    if "its" in token.marks:  # "charged to A's card"
        return "any"
    if before in ("from", "to", "at") and verb not in ("link", "share") and not owns:
        governor = at(tokens, place - 2)  # "traced to", "losses to"
        if not verb and (governor.kind == "word" or governor.text.startswith("loss")):
            return "any"
        return "payee" if before != "from" else "any" if buys else "payer"
    if before == "by" and at(tokens, place - 2).kind in ("payment", "payments") and not buys:
        return "payer"
    if before == "by" and at(tokens, place - 2).kind != "word" and verb not in SHARING:
        return "payee" if verb in ("receive", "charge") else "payer" if verb in PAYING or not buys else "any"
    if before in ("pay", "forward", "reach", "leave", "charge") and not owns:
        return "payer" if before in ("leave", "charge") else "payee"
    if before not in PREPOSITIONS and (found := _TO_VERB.match(tokens[place + 1 :])):
        *between, acts = tokens[place + 1 : place + 2 + found.start("VERB")]
        passive = bool(_PASSIVE.search(between)) and not acts.text.endswith("ing")
        if acts.kind not in SHARING:
            return "payee" if (acts.kind in ("receive", "charge")) != passive else "payer"
    return "any"
