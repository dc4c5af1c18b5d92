"""The grammar of the claims that can be supported: those that have one reading, in which every word has a meaning."""

from investigations.reports.fact_check.claims import Claim
from investigations.reports.fact_check.lexicon import MEMBER_ROLES, ROLE
from investigations.reports.fact_check.patterns import MOVING, RANK, RANKS, STATUS, STATUSES, THINGS, Pattern
from investigations.reports.fact_check.references import SIDES
from investigations.reports.fact_check.tokens import Finding, Token, at, require

_WHO = "(?:all? [party group] all?)"
_SUM = """(?:(?:(?:[for with]? a)? [total average] money? of | a further | [for of with total range average])?
    amount each? (?:on? total)?)"""
_PAYMENTS = f"""(?:
    (?:[all each] (?:count? of)? | count of)? (?:[the these this a its] | party s)? further? [count whole]?
    (?:{RANK} | {STATUS} | [inward outward amount total average])* [payment payments money activity]
  | (?:[all each count] of)? (?:these whole? | they) | the {RANK} (?:of [these they])? | [row it this all each]
  | (?:a total of)? count payments?)"""
_PHRASE = f"""(?:
    on? date | at? time | [on for]? duration | [from to by] {_WHO} | [with on between] [party group] | row | ^ either
  | (?=[for of with total range average]) {_SUM} | on {_PAYMENTS} | on? total
  | (?<=[payment payments money amount]) [pay make receive] (?=[by to from]))"""
_VERB = f"""(?:
    have? be? [all each]? (?:{STATUS} | [tried either] to)?
    [pay forward make receive charge go reach leave use share link occur concern begin end]
  | have? be? all? {STATUS} | have? be [all each]? | (?=[total range average amount]))"""
_NOUN = f"(?:{_WHO} | {_PAYMENTS} | {_SUM})"
_CLAIM = Pattern(f"""verified $ | (?:of {_PAYMENTS})? {_PHRASE}*+ (?:
    party (?:of (?:the activity | a amount? payment | amount))? {_PHRASE}*+
  | (?:[report filer there] | {_NOUN})? {_PHRASE}*+ (?:{_VERB} {_NOUN}? {_NOUN}? {_PHRASE}*+)?) $""")
_HAS_SUBJECT_AND_VERB = Pattern(
    f"(?>{_PHRASE})*? (?:party | (?:[report filer there] | {_NOUN}) (?>{_PHRASE})*? {_VERB})"
)
_EQUATES = Pattern("[be have concern idle]+ (?:all of?)? (?:[the its these] | party s)")
TELLING = ("identified", "reports", "reporting")
_ANYWHERE = ("comma", "idle", "then", "onward", "respectively", "only")
_AT_MOST_ONE = (STATUSES, (*RANKS, "begin", "end"), ("duration",), ("whole",), ("inward", "outward"), ("row",))


def require_grammar(claim: Claim) -> None:
    """Raises a finding on the first word that isn't accounted for."""
    for token in [claim.link, *claim.tokens]:
        is_exact = token.text == "only" and claim.beside(token, 1) == "count" and claim.beside(token, -1) == "make"
        require(
            (is_exact or not token.vague) and token.kind not in ("word", "name", "code", "number", "not", "modal"),
            token,
        )
    tokens = [token for token in claim.tokens if token.kind not in _ANYWHERE]
    if claim.cut or claim.link.kind == "compared" or not tokens or not _CLAIM.match(tokens):
        whole = Token("word", min(t.start for t in claim.tokens), claim.tokens[-1].end, "")
        raise Finding(whole, "The checker can't follow this wording.")
    is_whole = claim.refers or tokens[0].kind in ("verified", "of") or _HAS_SUBJECT_AND_VERB.match(tokens)
    require(is_whole and tokens[-1].kind not in ("be", "have"), tokens[0])
    for kinds in _AT_MOST_ONE:
        require(len(claim.find(*kinds)) < 2, at(claim.find(*kinds), 1))
    for mention in claim.find("party group"):
        require(not mention.marks & {"these", "this", "its", "each"}, mention)
    for token in claim.tokens:
        require(token.text != "any" or claim.one("count"), token)


def require_one_reading(claim: Claim) -> None:
    """Of a claim about transactions: each party has one plain role, and each quantifier one thing to range over."""
    amount, people, first = claim.one("amount"), claim.people, claim.tokens[0]
    require(claim.refers or claim.one(*MOVING, *THINGS, "use share link concern row count"), first)
    require(claim.verb_place < len(claim.tokens) or claim.one(*STATUSES, "amount of"), first)
    for mention in claim.identifiers:
        acts = mention is claim.subject and claim.one("use share link")
        require(acts or claim.beside(mention, -1) in ("with", "from", "on", "use", "share", "concern"), mention)
    for mention in people:
        before, is_only_one = claim.beside(mention, -1), [each.role for each in people].count(mention.role) == 1
        undirected = claim.one("concern link") or claim.beside(mention, 1) == "s" or before == "between"
        require(before not in ("with", "on") and is_only_one and (mention.role in SIDES or undirected), mention)
        require(before != "between" or (mention.number and len(people) == 1), mention)
        if "is" in mention.marks:
            require(not set(map(ROLE.get, mention.nouns)) & set(MEMBER_ROLES), mention)
            require(amount or claim.refers or "only" not in mention.marks, mention)
    if verb := claim.one("use share link"):
        require(len(claim.identifiers) == 1 and not claim.identifiers[0].listed, verb)
    if rank := claim.one(*RANKS, "begin end"):
        several = claim.one("payments") and rank.kind in RANKS and not claim.one("of")
        require((claim.topic or claim.refers) and not several and not claim.one("count all each"), rank)
    subject, predicate = Claim(claim.tokens[: claim.verb_place]), Claim(claim.tokens[claim.verb_place :])
    if (subject.topic or claim.refers == "these") and not subject.one(*RANKS):  # "A's payments were all the payments"
        is_ranked = subject.one("payment") and predicate.one("begin end")
        require(not _EQUATES.match(predicate.tokens) and not is_ranked, at(predicate.tokens, 0))
    if verb := claim.one("occur"):
        require(claim.topic or claim.refers or claim.one("row count"), verb)
    for token in claim.find("its"):
        require(claim.subject and not claim.subject.listed and claim.subject.start < token.start, token)
    _require_fitting_verb(claim)
    _require_scopes(claim)


def _require_fitting_verb(claim: Claim) -> None:
    """The institution only tells of transactions, and only it does. To "make $5" and to "be moved" is not to pay."""
    concerns, teller = claim.one("concern"), claim.one("report filer")
    require(concerns or not teller, teller)
    require(not claim.one("there") or not claim.one(*MOVING), claim.one("there"))
    if concerns and not concerns.text.startswith("involv"):
        require(not claim.subject, concerns)
        require(concerns.text not in TELLING or not claim.one("date time"), concerns)  # it may be when they were found
    of_payments = claim.refers or claim.one("payment payments count row")
    require(of_payments or not claim.one("make"), claim.one("make"))
    for verb in claim.find(*MOVING):
        require(of_payments or claim.one("amount money") or verb.text.startswith(("pay", "paid")), verb)
    if claim.one("its s") and claim.one("all"):  # no sheet has a balance
        require(not claim.one("money"), claim.one("all"))


def _require_scopes(claim: Claim) -> None:
    amount, figures = claim.one("amount"), [*claim.find("count"), *claim.numbered]
    lists = [token for token in claim.tokens if token.listed]
    several = any(each.listed or each.kind == "group" for each in claim.people)
    for token in claim.find("all each"):  # "A and B each paid $5" is no total of $5
        of_payments = claim.topic or claim.refers or (token.kind == "each" and claim.one("payments"))
        require(not (amount or figures) or (of_payments and not (several and token.kind == "each")), token)
    for token in claim.find("total average range"):
        require(amount or (token.kind == "total" and figures), token)
    require(not (lists and claim.one("respectively")), claim.one("respectively"))
    if amount and not claim.one("total"):  # "paid $5 twice" and "paid $5 on Monday and Tuesday" may mean $10
        times = [token for token in claim.tokens if token.text in ("twice", "times")]
        require(not times and not any(token.kind in ("date", "row") for token in lists if not amount.listed), amount)
    require(not (amount and amount.listed and len(lists) > 1), amount)
