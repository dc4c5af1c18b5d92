"""Claims: a sentence is cut into clauses that each tell of one set of transactions, and each gets what it leaves out.

The reading is tolerant, so that a wrong figure is found in any wording. `grammar` says where it can be relied on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from investigations.reports.fact_check.evidence_index import Rows
from investigations.reports.fact_check.patterns import (
    MOVING,
    PREPOSITION,
    PREPOSITIONS,
    RANK,
    RANKS,
    STATUS,
    STATUSES,
    THING,
    VERB,
    VERBS,
    Pattern,
)
from investigations.reports.fact_check.tokens import NOTHING, Token, Tokens, at, of_kind

FILTERS = ("party", "group", "date", "time", "row", *STATUSES)  # the kinds that pick out transactions
_LINKS = ("comma", "and", "but", "which", "among", "when", "compared")
_MOVES = f"[{' '.join(MOVING)}]"

# In "the payments made by A totalled", the first verb only describes.
_MAIN_VERB = Pattern(f"""
    (?!(?<=[payment payments money amount]) (?:{_MOVES} {PREPOSITION} | review) .* (?:{VERB} | [be total]))
    (?:{VERB} | [be have] | total (?=amount) (?!.* (?:{VERB} | be)) | tried (?=[to a count amount]))""")
_DEFINITE = Pattern(f"""
    (?:[all each] (?:count? of)? | count of)? (?:[the these its] | party s | (?<=[all each]) | (?<=of) they)
    (?:[count whole idle all only inward outward amount total average word name other date] | {STATUS} | {RANK})*
    (?:{THING} | (?<={RANK}) | (?<=[these they whole]))""")
_HAS_SUBJECT = Pattern(f"""
    (?:{PREPOSITION} [the a]? . | [date time then idle comma modal not seem past only all each] | {STATUS})*+
    (?!{VERB} | [be have total range to]) .""")
_THE_SAME_PAYMENT = Pattern(f"""
    [it this] (?:go | occur | be idle? (?:{STATUS} | [not for make on]) | have be pay by | [done failed] $)
    | [the this] payment (?:[be have go occur] | {STATUS})""")
_THESE_PAYMENTS = Pattern(f"""(?:on? date comma?)? (?:(?:[all each] count? | count | the {RANK})? of)? these (?!group)
    | (?:[all each count] | the {RANK}) of they | [they it] [be total range occur] (?!party | word | pay | charge)
    | (?:the {RANK} | [count each all total average range]) (?!.* {THING} | .* [party group] .* {VERB})""")
_OF_THE_PAYMENT = Pattern(f"[have be idle word]* (?:{STATUS} | for | go)")
_DESCRIBES = Pattern(f"(?:{_MOVES} | occur) (?:{PREPOSITION} | date)")
_ITEM = Pattern(f"with? the? {RANK} | [payment other] | amount [from to on]")


@dataclass(eq=False)
class Claim:
    tokens: Tokens
    link: Token = NOTHING  # what joins it to the claim before
    cut: bool = False  # it begins or ends where a fact was given twice, and so perhaps not at a clause's edge
    subject: Token | None = None  # if that is a party or a group
    refers: str = ""  # to the claim before: "same" for its one payment, "these" for its transactions
    rows: Rows | None = None  # those that it may be about, once known
    is_part: bool = False  # it tells of some part of those
    proved: Rows | None = None  # those that it is about, once proved

    def find(self, *kinds: str) -> Tokens:
        return of_kind(self.tokens, *kinds)

    def one(self, *kinds: str) -> Token | None:
        return next(iter(self.find(*kinds)), None)

    def beside(self, token: Token, step: int) -> str:
        """The kind of the token's neighbour."""
        return at(self.tokens, self.tokens.index(token) + step).kind

    @property
    def people(self) -> Tokens:
        return [token for token in self.find("party group") if not token.is_identifier]

    @property
    def identifiers(self) -> Tokens:
        return [token for token in self.find("party group") if token.is_identifier]

    @property
    def numbered(self) -> Tokens:
        return [token for token in self.find("party group") if token.number]

    @property
    def is_of_a_sort(self) -> bool:
        """Whether it tells of purchases, say, or incoming payments, which may be only some of the transactions."""
        return bool(self.one("inward outward")) or any(token.vague for token in self.find("payment payments"))

    @property
    def verb_place(self) -> int:
        found = _MAIN_VERB.search(self.tokens)
        return found.start() if found else len(self.tokens)

    @property
    def topic(self) -> tuple[int, int] | None:
        """The places of a definite phrase for transactions, such as "all of A's declined payments"."""
        found = _DEFINITE.search(self.tokens)
        return found.span() if found else None

    def words_from(self, start: int, end: int, *stops: str) -> Tokens:
        """A phrase with what follows it, up to the main verb or a token of these kinds."""
        verb = self.verb_place
        ends = (place for place in range(end, len(self.tokens)) if place == verb or self.tokens[place].kind in stops)
        return self.tokens[start : next(ends, None)]

    @property
    def fronted(self) -> Tokens:
        """The dates and times that open it, which hold for the claims that follow too."""
        opening = next((n for n, token in enumerate(self.tokens) if token.kind not in ("on", "at", "date", "time")), 0)
        return of_kind(self.tokens[:opening], "date time")


@dataclass
class Context:
    """What earlier sentences leave for a pronoun or "the next day" to refer to."""

    claims: list[Claim] = field(default_factory=list)  # of the last sentence, if it is in the same paragraph
    earlier: list[Claim] = field(default_factory=list)  # of the one before those


def cut_claims(tokens: Tokens) -> list[Claim]:
    """At each "and", "but" and "which". At a comma only if the words after it give again what the claim has."""
    claims: list[Claim] = []
    for piece in _pieces(tokens):
        if claims and _goes_on(claims[-1], piece):
            claims[-1].tokens += [piece.link, *piece.tokens]
        else:
            claims.append(piece)
            claims[-2 if piece.cut else -1].cut |= piece.cut
    return claims


def _pieces(tokens: Tokens) -> Iterator[Claim]:
    piece = Claim([])
    for token in tokens:
        if token.kind in _LINKS and piece.tokens:
            yield piece
            piece = Claim([], token)
        elif token.kind in _LINKS:  # several in a row
            kept = token if piece.link.kind in ("comma", "") else piece.link
            piece.link = replace(kept, vague=token.vague or piece.link.vague)
        else:
            edge = len(piece.tokens)
            while at(piece.tokens, edge - 1).kind in (*PREPOSITIONS, "the", "a", "then", "idle", "other", "further"):
                edge -= 1
            head, tail = piece.tokens[:edge], [*piece.tokens[edge:], token]
            if (_slots(head) & _slots(tail)) - {"verb", "status"}:
                yield replace(piece, tokens=head)
                piece = Claim(tail, cut=True)
            else:
                piece.tokens.append(token)
    if piece.tokens or piece.link.kind not in ("", "comma"):  # a last word such as "before" means something too
        yield piece if piece.tokens else Claim([replace(piece.link, kind="word")])


def _slots(tokens: Tokens) -> set[str]:
    """What the tokens give, of which a claim has one each."""
    found = {"verb"} if of_kind(tokens, *VERBS, "be have") else set()
    found |= {slot for slot, kinds in [("rank", RANKS), ("status", STATUSES)] if of_kind(tokens, *kinds)}
    found |= {token.kind for token in of_kind(tokens, "amount count date time row")}
    named = [place for place, token in enumerate(tokens) if token.kind == "party" and not token.is_identifier]
    return found | ({at(tokens, place - 1).kind for place in named} & {"from", "to"})


def _goes_on(claim: Claim, piece: Claim) -> bool:
    repeated = _slots(claim.tokens) & _slots(piece.tokens)
    if piece.link.kind == "which":  # "the $500 that A sent"
        follows_money = claim.tokens[-1].kind in ("payment", "payments", "money", "amount")
        return follows_money and piece.tokens[0].kind in ("party", "he", "it", "total") and repeated <= {"verb"}
    if piece.link.kind != "comma":
        return False
    is_item = piece.link.text == ":" or ("verb" in _slots(claim.tokens) and _ITEM.match(piece.tokens))
    if is_item and (claim.one("count total") or claim.numbered):
        return False  # "two payments: $5 from A ..."
    if piece.people == piece.tokens and claim.one("amount") and claim.one("from to"):
        return False  # "from A ($5), B ($6)"
    if _DESCRIBES.match(piece.tokens) and not claim.subject and claim.link.kind != "which":
        repeated -= {"verb"}  # "the largest was $5, sent on ..."
    return not repeated


def fill_in(claim: Claim, before: list[Claim]) -> None:
    """A clause without a subject or a verb has those of the clause before: "A paid B $5 and C $6"."""
    previous, link = at_end(before), claim.link.kind
    if link == "among":
        claim.refers = "these"
    elif previous.tokens and link and not _HAS_SUBJECT.match(claim.tokens) and claim.verb_place < len(claim.tokens):
        _fill_subject(claim, before)
    elif previous.tokens and link and claim.verb_place == len(claim.tokens):
        _fill_verb(claim, before)
    is_amount = [token.text for token in claim.tokens[:3]] == ["the", "amount", "was"]
    if _THE_SAME_PAYMENT.match(claim.tokens) or is_amount:
        claim.refers = "same"
    elif _THESE_PAYMENTS.match(claim.tokens):
        claim.refers = claim.refers or "these"


def at_end(claims: list[Claim]) -> Claim:
    return claims[-1] if claims else Claim([])


def _fill_subject(claim: Claim, before: list[Claim]) -> None:
    previous, last = before[-1], before[-1].tokens[-1]
    one_payment = previous.refers == "same" or (previous.one("payment row amount") and not previous.one("payments"))
    of_money = _OF_THE_PAYMENT.match(claim.tokens) and not claim.one("amount party payment")
    start = next(place for place, token in enumerate(claim.tokens) if token.kind not in ("on", "date", "then", "comma"))
    if claim.link.kind == "which" and last.kind in ("party", "group") and not of_money:
        claim.tokens.insert(0, replace(last, number=None, marks=last.marks - {"is", "only"}))
    elif claim.link.kind != "which" and not of_money and (subject := _subject_of(before)):
        claim.tokens.insert(start, subject)
    elif claim.link.kind == "and" and previous.topic and previous.topic[1] <= previous.verb_place and not one_payment:
        claim.tokens[start:start] = previous.tokens[previous.topic[0] : previous.verb_place]
    else:
        claim.refers = "same" if one_payment else "these"


def _fill_verb(claim: Claim, before: list[Claim]) -> None:
    previous, place = before[-1], before[-1].verb_place
    group = previous.tokens[place:][:3]
    verb = group[: next((n + 1 for n, token in enumerate(group) if token.kind in (*MOVING, "concern")), 0)]
    first = next((token for token in claim.tokens if token.kind not in ("on", "date", "then", "comma")), NOTHING)
    if verb and verb[-1].kind == "concern" and first.number and len(claim.tokens) == 1:  # "... and five payees"
        claim.tokens[:0] = [*of_kind(previous.tokens[:place], "the activity report"), *verb]
    if not verb or not (subject := _subject_of(before)) or not claim.one("amount date party"):
        return
    if claim.link.text == "(" and len(claim.tokens) == 1:  # "$5 (EUR 4)" is one payment
        return
    is_object = first.kind == at(previous.tokens, place + len(verb)).kind == "party"
    own_side = {"payer": "from", "payee": "to"}.get(subject.role, "")
    stands_alone = claim.one(*RANKS, "each all total inward outward word", own_side)
    if (is_object or first.kind not in ("party", "name", "group")) and not stands_alone:
        start = claim.tokens.index(first) if first.kind else 0
        claim.tokens[start:start] = [subject, *verb]


def _subject_of(before: list[Claim]) -> Token | None:
    """After "A paid B, who paid C", a verb may have either subject."""
    if not (subject := before[-1].subject):
        return None
    if subject.kind == "party" and before[-1].link.kind == "which" and len(before) > 1:
        either = subject.value.union(*(token.value for token in before[-2].find("party")))
        return replace(subject, value=either, listed=[], vague=True, marks=frozenset(["pronoun"]))
    vague = subject.vague or (subject.kind == "group" and "the" not in subject.marks)  # the same three, but which?
    return replace(subject, number=None, marks=subject.marks - {"is", "only"}, vague=vague)


def in_parallel(claim: Claim) -> list[Claim]:
    """Lists with "respectively" make a claim of each place in them."""
    lengths = [len(token.listed) for token in claim.tokens if token.listed]
    if not claim.one("respectively") or len(lengths) < 2 or len(set(lengths)) > 1:
        return [claim]

    def pick(token: Token, place: int) -> Token:
        item = token.listed[place]
        return replace(item, role=token.role, vague=token.vague, nouns=(*token.nouns, *item.nouns))

    return [
        replace(claim, tokens=[pick(t, place) if t.listed else t for t in claim.tokens]) for place in range(lengths[0])
    ]
