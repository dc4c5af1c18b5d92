"""An alert's header, evidence and members, checked the slow way from plain rows. It shares no code with the pages."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from tests.claims import COUNT, Claims, counts, number

DONE, PENDING, DECLINED = "done", "pending", "failed"
RATES = {"USD": 1, "EUR": 2}
PARTY = r"(?P<kind>\w+) (?P<name>#\d+)"
PERIOD = r"(?P<period>(?:on|between) [\w ]+? \d{4})"
MONEY = r"[A-Z]{3} -?[\d,]+\.\d\d"
SUMS = rf"{MONEY}(?: and {MONEY})?"
VERBS = {
    "payments": ("paid", "was paid by", "paid by"),
    "pending": ("paying", "is paying", "is being paid by", "being paid by"),
    "attempts": ("tried to pay", "had attempts from", "attempts by"),
}
VERB = rf"(?P<verb>{'|'.join(verb for verbs in VERBS.values() for verb in verbs)})"
STANDINGS = {
    "to review": "fresh",
    "already known as fraud": "known",
    "decided as fraud": "fraud",
    "decided as legitimate": "legitimate",
    "reviewed without a conclusion": "inconclusive",
}

evidence, summary = Claims(), Claims()


@dataclass(eq=False)
class Payment:
    id: str
    time: datetime
    cells: dict  # entities' names by link, without blanks
    amount: Decimal
    currency: str
    result: str
    reported: bool = False  # as fraud
    voided: bool = False
    score: float | None = None
    verdict: str = ""

    @property
    def base(self):
        return float(self.amount) * RATES[self.currency]

    @property
    def payer(self):
        return self.cells.get("user")

    @property
    def payee(self):
        return self.cells.get("shop")

    def holders(self, identifier):
        """A till is the payee's."""
        links = [link for link, name in self.cells.items() if name == identifier]
        return {self.payee if link == "till" else self.payer for link in links} - {None}


@dataclass
class Facts:
    """Which rows an alert holds, and what it is about, are given. All else follows from the rows."""

    log: list
    benign: set
    kinds: dict  # of entities, by name
    subject: str | None
    role: str
    own: list
    shown: list  # with its context, and with those that were taken back
    is_open: bool

    def __post_init__(self):
        self.rows = [row for row in self.shown if not row.voided]
        self.fresh = [row for row in self.rows if self.standing(row) == "fresh"]

    def standing(self, row):
        if row.reported and row.verdict != "fraud":
            return "known"
        return row.verdict or ("fresh" if self.is_open and row in self.own else "context")

    def uses(self, name, rows):
        return [row for row in rows if name in row.cells.values() and not row.voided]

    def shared(self, rows):
        """For each shared identifier, who shares it: its holders, or with none its transactions."""
        names = {name for row in rows for link, name in row.cells.items() if link not in ("user", "shop")}
        found = {name: set().union(*(row.holders(name) for row in rows)) or self.uses(name, rows) for name in names}
        return {name: sharers for name, sharers in found.items() if len(sharers) > 1}

    def are(self, word, things):
        kinds = {self.kinds.get(each, "transaction") for each in things}
        return word.removesuffix("s") == kinds.pop() if len(kinds) == 1 else word in ("parties", "identifiers")

    def before(self, with_fraud=False):
        """The rows to review that have the subject in its role, and its last payments before them."""
        links = {"payer": ["user"], "payee": ["shop"]}.get(self.role, ["device", "till", "billing", "shipping"])
        own = [row for row in self.log if self.subject in map(row.cells.get, links) and not row.voided]
        work = [row for row in self.fresh if row in own]
        start = min((row.time for row in work), default=None)
        month = [row for row in own if start and start - timedelta(days=30) <= row.time < start]
        month = [row for row in month if with_fraud or not (row.reported or row.verdict == "fraud")]
        return work, sorted(payments(month), key=lambda row: row.time)[-10:]


def undeclined(rows):
    return [row for row in rows if row.result != DECLINED]


def payments(rows):
    return [row for row in undeclined(rows) if row.amount >= 0]


def having(rows, result):
    return [row for row in rows if row.result == result]


def sums(rows):
    currencies = sorted({row.currency for row in rows})
    return " and ".join(f"{each} {sum(row.amount for row in rows if row.currency == each):,.2f}" for each in currencies)


def spans(period, rows):
    first, last = (pick(row.time for row in rows) for pick in (min, max))
    if first.date() == last.date():
        return period == f"on {last.day} {last:%B %Y}"
    starts = [f"{first.day} {first:%B}", *[first.day] * (first.month == last.month)]
    return period in [f"between {start} and {last.day} {last:%B %Y}" for start in starts]


def told_of(verb, rows):
    """The rows that a verb may count. One in the present tense needs all to be pending."""
    return having(rows, DECLINED) if verb in VERBS["attempts"] else payments(rows)


def in_tense(verb, rows):
    return (verb in VERBS["pending"]) == all(row.result == PENDING for row in rows)


def passed_on(rows, party):
    done = [row for row in having(payments(rows), DONE) if row.payer != row.payee]
    received = [row for row in done if row.payee == party]
    return received, [row for row in done if row.payer == party and any(each.time <= row.time for each in received)]


@evidence(rf"{COUNT} transactions? (?P<standing>{'|'.join(STANDINGS)}), made {PERIOD}, worth (?P<worth>.+)\.")
def totals(facts, match):
    rows = [row for row in facts.rows if facts.standing(row) == STANDINGS[match["standing"]]]
    words = {DONE: "completed", PENDING: "pending", DECLINED: "attempted"}
    parts = [f"{sums(having(rows, result))} {word}" for result, word in words.items() if having(rows, result)]
    worth = sums(rows) if rows == having(rows, DONE) else " and ".join(parts)
    return counts(match, rows) and spans(match["period"], rows) and match["worth"].replace(", ", " and ") == worth


@evidence(
    rf"{COUNT} (?P<who>\w+) share {PARTY}"
    r"(?:(?P<benign>, which is marked benign)|, but so do (?P<others>[\d,]+) other transactions)?\."
)
def sharing(facts, match):
    name = match["name"]
    sharers, here = facts.shared(facts.rows).get(name, ()), len(facts.uses(name, facts.rows))
    others = len(facts.uses(name, facts.log)) - here
    told = others if others > 5 * here and name not in facts.benign else 0
    caveats = (bool(match["benign"]), number(match["others"] or "0")) == (name in facts.benign, told)
    return counts(match, sharers) and facts.are(match["who"], sharers) and caveats


@evidence(rf"they also share {COUNT} \w+\.")
def more_sharing(facts, match):
    return number(match["number"]) == len(facts.shared(facts.rows)) - 3


@evidence(rf"{PARTY} received (?P<received>{SUMS}), and paid (?P<paid>{SUMS}) after the first of it came\.")
def flow(facts, match):
    return (match["received"], match["paid"]) == tuple(map(sums, passed_on(facts.rows, match["name"])))


@evidence(rf"{PARTY} {VERB} {COUNT} \w+\.")
def fan(facts, match):
    own, other = ("shop", "user") if match["verb"].endswith(("by", "from")) else ("user", "shop")
    rows = [row for row in told_of(match["verb"], facts.rows) if row.cells.get(own) == match["name"]]
    return counts(match, {row.cells[other] for row in rows if other in row.cells}) and in_tense(match["verb"], rows)


@evidence(rf"{COUNT} of (?P<all>[\d,]+) transactions? (?:(?:is|are) still (?P<pending>pending)|\w+ only attempted)\.")
def results(facts, match):
    rows = having(facts.rows, PENDING if match["pending"] else DECLINED)
    return counts(match, rows) and number(match["all"]) == len(facts.rows)


@evidence(rf"{COUNT} transactions? (?:was|were) taken back\.")
def taken_back(facts, match):
    return counts(match, [row for row in facts.shown if row.voided])


@evidence(
    r"(?P<apart>apart from known fraud, )?"
    rf"the last (?:(?P<last>\d+) payments|payment) that it (?P<did>made|received|was on) before this, {PERIOD}, "
    rf"(?:was|were) for (?P<low>{MONEY})(?: to (?P<high>{MONEY}))?\."
)
def baseline(facts, match):
    _, rows = facts.before()
    if bool(match["apart"]) != (rows != facts.before(with_fraud=True)[1]):
        return False
    told = [text.split() for text in (match["low"], match["high"] or match["low"])]
    ends = [float(amount.replace(",", "")) * RATES[currency] for currency, amount in told]
    sizes = ends == [pick(row.base for row in rows) for pick in (min, max)]
    side = match["did"] == {"payer": "made", "payee": "received", "identifier": "was on"}[facts.role]
    return side and sizes and int(match["last"] or 1) == len(rows) and spans(match["period"], rows)


@evidence(r"(?P<seen>not|also) seen then: (?P<names>.+?)(?: and (?P<rest>\d+) others?)?\.")
def seen_then(facts, match):
    work, earlier = facts.before()
    now = {name for row in work for link, name in row.cells.items() if link != "user"}
    then = {name for row in earlier for name in row.cells.values()}
    wanted, named = now & then if match["seen"] == "also" else now - then, set(re.findall(r"#\d+", match["names"]))
    return named <= wanted and len(named) + int(match["rest"] or 0) == len(wanted)


def check_evidence(facts, sentences):
    for sentence in sentences:
        evidence.check(facts, sentence)
    owed = {
        "to review": facts.fresh,
        "already known as fraud": [row for row in facts.rows if facts.standing(row) == "known"],
        "still pending": having(facts.rows, PENDING),
        "only attempted": having(facts.rows, DECLINED),
        " share ": facts.shared(facts.rows),
        "before this": facts.role != "ring" and facts.before()[1],
    }
    assert {words for words in owed if words in " ".join(sentences)} == set(filter(owed.get, owed)), sentences


SIDE = r"\w+ #\d+|[\d,]+ \w+"


def is_side(facts, text, names):
    """The alert's own subject goes unnamed."""
    names -= {None}
    if text is None:
        return names <= {facts.subject}
    first, second = text.split()
    return names == {second} if "#" in second else len(names) == number(first) and facts.are(second, names)


@summary(rf"(?:(?P<who>{SIDE}) )?(?P<verb>paid|paying|tried to pay) (?P<whom>{SIDE})")
@summary(rf"(?P<verb>paid by|being paid by|attempts by) (?P<who>{SIDE})(?P<whom>(?!))?")
def route(line, match):
    facts, rows = line
    told = told_of(match["verb"], rows)
    payers, payees = {row.payer for row in told}, {row.payee for row in told}
    only_attempts = match["verb"] not in VERBS["attempts"] or not payments(rows)
    sides = is_side(facts, match["who"], payers) and is_side(facts, match["whom"], payees)
    return sides and only_attempts and in_tense(match["verb"], told)


@summary(rf"{COUNT} \w+, (?:which all|of which (?P<some>[\d,]+)) passed money on")
def passing(line, match):
    _, rows = line
    parties = {party for row in payments(rows) for party in (row.payer, row.payee)} - {None}
    passers = [party for party in parties if passed_on(rows, party)[1]]
    return counts(match, parties) and len(passers) == number(match["some"] or match["number"])


@summary(rf"{COUNT} (?P<who>\w+) share one (?P<kind>\w+)")
def sharing_one(line, match):
    facts, rows = line
    ties = {name: sharers for name, sharers in facts.shared(rows).items() if name not in facts.benign}
    fitting = [sharers for name, sharers in ties.items() if facts.kinds[name] == match["kind"]]
    return any(counts(match, sharers) and facts.are(match["who"], sharers) for sharers in fitting)


@summary(rf"{COUNT} (?P<what>transaction|pending|attempt|known fraud)s?")
def tally(line, match):
    facts, rows = line
    known = [row for row in facts.rows if row.reported]
    found = {"transaction": rows, "pending": having(rows, PENDING), "attempt": having(rows, DECLINED)}
    return counts(match, found.get(match["what"], known))


def whole(amount):
    return f"{amount:,.{2 if 0 < abs(amount) < 1 else 0}f}".replace("-", "\N{MINUS SIGN}")


def percent(share):
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def figures(facts):
    at_risk, scores = undeclined(facts.fresh), [row.score for row in facts.fresh if row.score is not None]
    return {
        **({"Risk": percent(max(scores))} if scores else {}),
        "At stake": f"{whole(sum(abs(row.base) for row in at_risk))} USD",
        "Expected loss": f"{whole(sum((row.score or 0) * abs(row.base) for row in at_risk))} USD",
    }


def money_cell(rows):
    done, pending = (sum(row.base for row in having(rows, result)) for result in (DONE, PENDING))
    amounts = [whole(done)] * bool(done or not pending) + [f"{whole(pending)} pending"] * bool(pending)
    parts = [f"{' + '.join(amounts)} ({len(undeclined(rows))})"] * bool(undeclined(rows))
    attempts = len(having(rows, DECLINED))
    return " + ".join(parts + [f"{attempts} attempt{'s' * (attempts > 1)}"] * bool(attempts))


def members(facts):
    """The table's rows, up to the role."""
    found = []
    for name in {party for row in facts.rows for party in (row.payer, row.payee)} - {None}:
        paid, received = ([row for row in facts.rows if row.cells.get(link) == name] for link in ("user", "shop"))
        known = sum(row.reported for row in {*paid, *received})
        scores = [row.score for row in [*paid, *received] if row.score is not None]
        title = f"{name} {known} known fraud{'s' * (known > 1)}" if known else name
        found.append([title, percent(max(scores)) if scores else "", money_cell(paid), money_cell(received)])
    return sorted(found)


def table_row(facts, row, links):
    standing = {"fresh": "To review", "known": "Known fraud", "context": "Context"}.get(facts.standing(row))
    result = {DONE: "", PENDING: " Pending", DECLINED: " Attempt"}[row.result]
    return [
        *(row.id, f"{row.time.day} {row.time:%b %Y, %H:%M}", sums([row])),
        "" if row.score is None else percent(row.score),
        ("Taken back" if row.voided else standing) + result,
        *(row.cells.get(link, "") for link in links),
    ]
