"""Reference resolution: the transactions that a party, pronoun or date picks out. There may be several candidates."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

from investigations.activity import Party
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows, in_role
from investigations.reports.fact_check.tokens import Tag, Token

MOST_CANDIDATES = 60


@dataclass(frozen=True)
class Selection:
    """One candidate for what a token refers to, as a set of transactions."""

    rows: Rows
    each: tuple[tuple[Token, Rows], ...] = ()  # the members of a list, each of which must have a transaction
    doubt: str = ""
    parties: frozenset[Party] = frozenset()


@dataclass
class Discourse:
    """The discourse context: what the text has spoken of so far."""

    mentions: list[list[Token]] = field(default_factory=list)  # the parties named in each recent sentence
    contexts: list[Rows] = field(default_factory=list)  # the transactions of recent claims, the latest first
    days: list[date] = field(default_factory=list)  # what "the next day" counts from
    contradicted: bool = False  # the last sentence was contradicted, so what refers to it can't be settled


def resolve(token: Token, index: EvidenceIndex, discourse: Discourse) -> list[Selection]:
    if token.tag is Tag.PRONOUN:
        return _antecedents(token, index, discourse)
    if token.tag is Tag.GROUP:
        called = index.called(token.noun)
        aside = [Selection(index.everything)] if token.role in ("any", "via") else []
        if token.value.value == 1 and not token.named and "alone" not in token.marks:
            return _any_one(called, token.role, index) + (aside if len(called) == 1 else [])
        members = tuple((each, index.rows_of(each.value, token.role)) for each in token.named)
        return [Selection(index.rows_of(called, token.role), members), *([] if members else aside)]
    if token.is_date("relative"):
        days = [day + timedelta(token.value.offset) for day in discourse.days]
        unknown = [Selection(index.everything, doubt="No earlier date says which day this is.")]
        return [Selection(_between(index, day, day)) for day in days] or unknown
    members = tuple((each, _rows(each, token.role, index)) for each in token.items)
    rows = frozenset().union(*(rows for _, rows in members))
    if "between" in token.marks and len(members) > 1:
        named = {party for each in token.items for party in each.value}
        rows = index.rows_of(named, "payer") & index.rows_of(named, "payee")
    doubts = [each.value.doubt for each in token.items if each.tag is Tag.DATE and each.value.doubt]
    return [Selection(rows, members if len(members) > 1 else (), doubts[0] if doubts else "")]


def _rows(token: Token, role: str, index: EvidenceIndex) -> Rows:
    value = token.value
    match token.tag:
        case Tag.PARTY:
            return index.rows_of(value, role)
        case Tag.ROW:
            return frozenset([value])
        case Tag.DATE if value.form == "weekday":
            return frozenset(row for row, day in enumerate(index.days) if day.weekday() == value.offset)
        case Tag.DATE:
            return _between(index, value.first, value.last)
        case Tag.TIME:
            return frozenset(row for row, entry in enumerate(index.entries) if _at_time(entry.time, token, index))
    return frozenset()


def _between(index: EvidenceIndex, first: date, last: date) -> Rows:
    return frozenset(range(bisect_left(index.days, first), bisect_right(index.days, last)))


def _at_time(time: datetime, token: Token, index: EvidenceIndex) -> bool:
    clock, time = token.value, time.astimezone(UTC if token.value.zone in ("UTC", "GMT") else index.zone)
    if clock.zone not in ("", "UTC", "GMT") and clock.zone[0] != (time.tzname() or "?")[0]:
        return False
    second = time.hour * 3600 + time.minute * 60 + time.second
    return bool((second - clock.first) % 86_400 <= (clock.last - clock.first) % 86_400)


def _of(parties: frozenset[Party], role: str, index: EvidenceIndex, doubt: str = "") -> Selection:
    return Selection(index.rows_of(parties, role), doubt=doubt, parties=parties)


def _any_one(parties: frozenset[Party], role: str, index: EvidenceIndex) -> list[Selection]:
    rows = index.rows.get(role, index.rows["any"])
    busiest = sorted((party for party in parties if party in rows), key=lambda party: (-len(rows[party]), party.id))
    found = [_of(frozenset([party]), role, index) for party in busiest[:MOST_CANDIDATES]]
    if len(busiest) > MOST_CANDIDATES:
        found.append(_of(parties, role, index, "Name the party: there are too many that this could be."))
    return found or [Selection(frozenset())]


def _antecedents(token: Token, index: EvidenceIndex, discourse: Discourse) -> list[Selection]:
    role, definite = token.role, not token.noun or token.marks & {"the", "this"}
    possible = index.called(token.noun) if token.noun else frozenset(index.parties)
    if not possible:
        return [Selection(index.everything, doubt=f"The evidence has no {token.noun}.")]
    found: list[frozenset[Party]] = []
    for sentence in reversed(discourse.mentions if definite else []):
        named = [
            each for each in sentence if each.end <= token.start and (each.role != "via" or token.noun or role == "any")
        ]
        if token.value in ("former", "latter"):
            items = [item for each in named for item in each.items][-2:]
            found = [items[0 if token.value == "former" else -1].value] if items else []
        elif token.value == "many":
            sets = [frozenset(p for item in each.items for p in item.value) & possible for each in reversed(named)]
            found = [each for each in [*sets, frozenset().union(*sets)] if len(each) > 1]
        else:
            ordered = sorted(
                named, key=lambda each: ("subject" not in each.marks and "this" not in token.marks, -each.start)
            )
            found = [each.value & possible for each in ordered if not each.listed and each.value & possible]
        if found:
            break
    if token.value == "many":
        for rows in discourse.contexts if definite else []:
            for side in ("payer", "payee"):
                found.append(frozenset(party for entry in index.at(rows) for party in in_role(entry, side)) & possible)
        return [_of(each, role, index) for each in dict.fromkeys([*found, possible])]
    # A party that never had the role is no likely antecedent, as long as another is.
    found = list(dict.fromkeys(each for each in found if index.rows_of(each, role))) or found
    doubt = f"“{token.text}” could mean more than one party. Name it."
    if found:
        ranked = [_of(each, role, index, doubt if n and not token.noun else "") for n, each in enumerate(found)]
        return ranked if token.noun not in ("subject", "suspect") else [*ranked, *_any_one(possible, role, index)]
    unnamed = _any_one(possible, role, index)
    return unnamed if token.noun else [Selection(each.rows, doubt=doubt) for each in unnamed]
