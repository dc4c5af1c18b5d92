"""Every sentence of an explanation, checked the slow way from its words alone. It shares no code with the engine."""

import re
from dataclasses import replace

from tests.claims import COUNT, Claims, counts, number
from tests.graphml.history.reference import DAY, DECLINED, FRAUD, HOUR, LEGITIMATE, UNKNOWN, Reference
from tests.graphml.logs import Fact, Row, settled

BLANK, ENTITY_LABEL, BENIGN = -1, -1, -2
WINDOWS = {"last hour": HOUR, "last 24 hours": DAY, "last 7 days": 7 * DAY, "last 30 days": 30 * DAY, "past": 10**18}
SOURCE = r"(?: in (?P<source>this source|the first source|[st]))?"
IT = rf"(?P<kind>\w+) #(?P<id>\d+)(?P<lent> of its event)?(?: as (?P<side>\w+(?: phone)?))?{SOURCE}"
DID = rf"{IT} (?P<did>made|had|received|was the payee of|was on)"
ROWS = r"(?P<noun>transaction|event)s?"
WHEN = rf"in the (?P<when>{'|'.join(WINDOWS)})"
SPAN = r"(?P<span>less than a minute|[\d,]+ (?:minute|hour|day)s?)"
MONEY = r"[A-Z]{3} -?[\d,]+\.\d\d"
AMOUNT = rf"the amount, (?P<amount>{MONEY}),"
OUTCOME = r"(?:a bad )?(?P<outcome>\w+)(?: “returned”)?"
SAMPLE = rf"(?:only )?(?P<bad>none|[\d,]+) of (?P<settled>[\d,]+) recent settled transactions among them had {OUTCOME}"
LEANING = "which the model links to (?:more|less) fraud"
PAID = {"paid": {False}, "paid or tried to pay": {False, True}, "tried to pay": {True}}  # which rows were declined
PAID_BY = {"was paid by": {False}, "had payments or attempts from": {False, True}, "had attempts from": {True}}
VERBS = "|".join([*PAID, *PAID_BY, "was seen with", "with"])
TIE = rf"(?P<shares>shares )?{IT} (?P<verb>{VERBS}) {COUNT} other (?P<whom>\w+?)(?:e?s)?"
CLUSTER = (
    rf"to {COUNT} other \w+ by (?P<ties>[^,:]+)"
    r"(?:, (?:and )?to (?P<direct>[\d,]+)(?: or more)? counting its other ties)?"
    r"(?:, and to (?P<all>[\d,]+)(?: or more)? counting indirect ties)?"
)

claim = Claims()


def kind_of(link):
    return link.type.rpartition("~")[2]


class Past(Reference):
    """What one transaction's score could see. Benign entities are blank."""

    def __init__(self, schema, events, seq):
        marks = {each.target: each.value for each in events if isinstance(each, Fact) and each.channel == BENIGN}
        self.benign, log = {entity for entity, value in marks.items() if value == LEGITIMATE}, settled(events)
        self.marked_row = next(each for each in log if isinstance(each, Row) and each.seq == seq)
        self.log = [blanked(each, self.benign) for each in log]
        super().__init__(schema, self.log)
        self.row = blanked(self.marked_row, self.benign)
        self.payer = self.payer_on(self.row)
        self.payee = self.partner_link(self.payer)
        self.party = self.row.entities[self.payer]
        self.now = self.row.time
        self.earlier = [row for row in self.rows if (row.time, row.seq) < (self.now, seq)]
        self.behind = []  # the rows that the sentence links to

    def check(self, sentence, seqs):
        self.behind = [row for row in self.earlier if row.seq in seqs]
        assert len(self.behind) == len(seqs), sentence
        claim.check(self, sentence)

    def sides_meant(self, match, role=None):
        """Words that name no side speak of all that the entity did."""
        sides = [
            at for at, link in enumerate(self.links) if kind_of(link) == match["kind"] and role in (None, link.role)
        ]
        words = match.groupdict()
        if words.get("source"):
            names = {"this source": self.sources[self.row.source], "the first source": None}
            sides = [at for at in sides if self.links[at].source == names.get(match["source"], match["source"])]
        if words.get("noun") or role in ("payer", "payee") or words.get("usual"):
            sides = [at for at in sides if self.moves_money(at) == (words.get("noun") != "event")]
        named = [at for at in sides if match["side"] in (self.links[at].key.replace("_", " "), self.links[at].role)]
        assert int(match["id"]) in (self.with_borrowed(self.row) if match["lent"] else self.row).entities
        return named if match["side"] else sides

    def with_borrowed(self, row):
        return replace(row, entities=tuple(self.entity(row, link) for link in range(len(self.links))))

    def on(self, link):
        """Its entity there, which on another source's party link is its party."""
        return self.party if link == self.payer_by(link) and link in self.sides(self.payer) else self.row.entities[link]

    def of(self, match, role=None):
        sides = self.sides_meant(match, role)
        return [row for row in self.earlier if any(row.entities[side] == int(match["id"]) for side in sides)]

    def done(self, match):
        return self.of(match, {"made": "payer", "had": "payer", "was on": "identifier"}.get(match["did"], "payee"))

    def with_entity(self, entity):
        return [row for row in self.earlier if entity in row.entities]

    def within(self, rows, window):
        return [row for row in rows if self.now - row.time < window]

    def having(self, rows, value, channel=0):
        return [row for row in rows if self.state(row, channel, self.now) == value]

    def reported(self, rows, when):
        """Those that turned to fraud in the window, and still are."""

        def turned(row, at):
            return self.state(row, 0, at) == FRAUD != self.state(row, 0, at - 1) and 0 <= self.now - at < WINDOWS[when]

        return [row for row in self.having(rows, FRAUD) if any(turned(row, at) for at, *_ in self.timeline(row, 0))]

    def label_of(self, entity):
        own = [each for each in self.facts if (each.target, each.channel) == (entity, ENTITY_LABEL)]
        known = sorted((each.known_at, each.seq, each.value) for each in own if each.known_at <= self.now)
        return known[-1][2] if known else UNKNOWN

    def outcomes_of(self, rows, match):
        """The settled ones, and the bad ones."""
        channel = 1 + self.schema.outcomes.index(match["outcome"])
        known = [row for row in rows if self.state(row, channel, self.now) != UNKNOWN]
        return known, self.having(known, FRAUD, channel)

    def age(self, entity):
        return self.now - min(row.time for row in [self.row, *self.with_entity(entity)])


def blanked(event, entities):
    if not isinstance(event, Row):
        return event
    return replace(event, entities=tuple(BLANK if each in entities else each for each in event.entities))


def lasts(span, time):
    if span == "less than a minute":
        return time < HOUR // 60
    size, unit = span.split()
    return time // {"minute": HOUR // 60, "hour": HOUR, "day": DAY}[unit.removesuffix("s")] == number(size)


def seqs(rows):
    return {row.seq for row in rows}


def money(text):
    return float(text[4:].replace(",", ""))


def is_payment(row):
    return row.result != DECLINED and row.amount >= 0


def usual(past, rows):
    fraud = past.having(rows, FRAUD)
    amounts = sorted(row.amount for row in rows[-200:] if is_payment(row) and row not in fraud)
    return amounts[len(amounts) // 2]


def did(match, rows):
    """Nobody receives an attempt or a refund."""
    told = [row for row in rows if match["did"] != "received" or is_payment(row)]
    return counts(match, rows) and counts(match, told)


@claim(rf"{IT} is itself reported as (?P<label>fraud|legitimate)")
def entity_label(past, match):
    return past.label_of(int(match["id"])) == (match["label"] == "fraud")


@claim(rf"{DID} {COUNT} {ROWS} known to be legitimate, and (?:only )?(?P<bad>none|[\d,]+) known as fraud")
def legitimate(past, match):
    rows = past.done(match)
    return did(match, past.having(rows, LEGITIMATE)) and len(past.having(rows, FRAUD)) == number(match["bad"])


@claim(rf"{DID} {COUNT} {ROWS} reported as fraud {WHEN}")
def frauds(past, match):
    rows = past.reported(past.done(match), match["when"])
    return did(match, rows) and past.behind == rows


@claim(rf"the last settled {ROWS} of {IT} (?P<had>had|did not have) {OUTCOME}")
def last_outcome(past, match):
    known, bad = past.outcomes_of(past.of(match), match)
    return (known[-1] in bad) == (match["had"] == "had")


@claim(rf"(?:only )?(?P<bad>none|[\d,]+) of the last (?P<last>[\d,]+) settled {ROWS} of {IT} had {OUTCOME}")
def outcomes(past, match):
    known, bad = past.outcomes_of(past.of(match), match)
    last = known[-number(match["last"]) :]
    return (len(last), sum(row in bad for row in last)) == (number(match["last"]), number(match["bad"]))


@claim(rf"{AMOUNT} is (?P<how>close to|below|far below|[\d,.]+ times) the usual (?P<usual>{MONEY}) for {IT}")
def against_usual(past, match):
    (side,), typical = past.sides_meant(match), usual(past, past.of(match))
    ratio = past.row.amount / typical
    fits = {"close to": 2 / 3 < ratio < 1.5, "below": ratio < 1, "far below": ratio < 1 / 3}
    same_side = past.row.entities[side] == int(match["id"])
    figures = (money(match["amount"]), money(match["usual"])) == (past.row.amount, typical)
    if match["how"] in fits:
        return same_side and figures and fits[match["how"]]
    return same_side and figures and abs(float(match["how"].split()[0].replace(",", "")) - ratio) < 0.0501


@claim(rf"{DID} {COUNT} earlier {ROWS} of exactly (?P<amount>{MONEY})")
def same_amounts(past, match):
    rows = [row for row in past.done(match) if row.amount == past.row.amount]
    return did(match, rows) and money(match["amount"]) == past.row.amount


@claim(rf"{DID} {COUNT} {ROWS} far above its usual (?P<usual>{MONEY}) in the last 14 days")
def large_amounts(past, match):
    rows, typical = past.done(match), money(match["usual"])
    large = [row for row in past.within(rows, 14 * DAY) if row.amount > 3 * typical]
    return usual(past, rows) == typical and did(match, large)


@claim(rf"{DID} {COUNT} (?:other )?{ROWS} {WHEN}(?:, of which (?P<declined>[\d,]+) (?:was|were) declined)?")
def burst(past, match):
    rows = past.within(past.done(match), WINDOWS[match["when"]])
    declined = sum(row.result == DECLINED for row in rows)
    return did(match, rows) and declined == number(match["declined"] or "0") and past.behind == rows


@claim(rf"no burst of activity: {DID} (?P<least>)(?P<number>no|[\d,]+) (?:other )?{ROWS} {WHEN}")
def no_burst(past, match):
    return did(match, past.within(past.done(match), WINDOWS[match["when"]]))


@claim(rf"{DID} no {ROWS} for {SPAN} before this one")
def idle(past, match):
    return lasts(match["span"], past.now - past.done(match)[-1].time)


@claim(rf"{IT} has been known for {SPAN}, with {COUNT} earlier {ROWS}")
def long_known(past, match):
    return counts(match, past.of(match)) and lasts(match["span"], past.age(int(match["id"])))


@claim(rf"{IT} has never been seen before")
def never_seen(past, match):
    return not past.of(match)


@claim(rf"{IT} was first seen only {SPAN} earlier")
def first_seen(past, match):
    return lasts(match["span"], past.age(int(match["id"])))


@claim(rf"{IT} has only {COUNT} earlier {ROWS}")
def little_seen(past, match):
    return counts(match, past.of(match))


WHO = r"\w+ #(?P<who>\d+)(?: as \w+)?"
MET = rf"(?P<verb>{'|'.join(PAID)}|used|dealt with) {IT}"


def together(past, match):
    """The earlier rows of the transaction's party with the entity. Only an identifier of one's own is used."""
    verb = match["verb"]
    sides = past.sides_meant(match, "payee" if verb in PAID else None)
    rows = past.of(match, "payee" if verb in PAID else None)
    rows = [row for row in rows if row.entities[past.payer_on(row)] == who(match)]
    rows = [row for row in rows if verb not in PAID or row.amount >= 0]
    assert past.row.entities[past.payer] == who(match)
    assert (verb == "dealt with") == (
        verb not in PAID and all("payee" in (past.links[side].of, past.links[side].role) for side in sides)
    )
    assert not rows or verb not in PAID or {row.result == DECLINED for row in rows} == PAID[verb], match[0]
    return rows


def who(match):
    return int(match["who"])


@claim(rf"{WHO} has never {MET} before")
def never_met(past, match):
    return not together(past, match)


@claim(rf"{WHO} first {MET} only {SPAN} earlier")
def first_met(past, match):
    return lasts(match["span"], past.now - together(past, match)[0].time)


@claim(rf"{WHO} has {MET} (?P<least>)(?P<number>once|[\d,]+)(?: times)? before, going back {SPAN}")
def often_met(past, match):
    rows = together(past, match)
    return counts(match, rows) and lasts(match["span"], past.now - rows[0].time)


def meetings(past, match):
    """The entity's earlier rows with other parties, each with the party."""
    verb, entity = match["verb"], int(match["id"])
    role = "payer" if verb in PAID else "payee" if verb in PAID_BY else None
    (side,) = past.sides_meant(match, role)
    theirs = past.partner_link(side)
    assert past.links[theirs].type.startswith(match["whom"]) and bool(match["shares"]) == (verb == "with")
    if match["shares"]:  # which payers do with their own identifiers, and not with a payee's
        own = [
            link for link, each in zip(past.links, past.with_borrowed(past.row).entities, strict=True) if each == entity
        ]
        assert past.links[side].of == "payer" and any(link.of == "payer" for link in own), match[0]
    found = [(row, row.entities[theirs]) for row in past.of(match, role) if not role or row.amount >= 0]
    return [(row, party) for row, party in found if party not in (BLANK, entity, past.on(theirs))]


def tied(past, match, keep):
    """Whether the count and the verb are true of the meetings that the rest of the sentence picks."""
    found = [(row, party) for row, party in meetings(past, match) if keep(row, party)]
    if declined := (PAID | PAID_BY).get(match["verb"]):
        if match["least"]:
            found = [(row, party) for row, party in found if (row.result == DECLINED) in declined]
        elif {row.result == DECLINED for row, _ in found} != declined:
            return False
    return counts(match, {party for _, party in found})


@claim(rf"{TIE} {WHEN}")
def sharing(past, match):
    return tied(past, match, lambda row, party: past.within([row], WINDOWS[match["when"]]))


@claim(rf"{TIE}, too many to suggest a tie")
def crowd(past, match):
    return tied(past, match, lambda row, party: True) and number(match["number"]) >= 20


@claim(rf"no other (?P<whom>\w+) has been seen with {IT}")
def unshared(past, match):
    theirs = past.partner_link(past.sides_meant(match)[0])
    return {row.entities[theirs] for row in past.of(match)} == {past.on(theirs)}


@claim(rf"{TIE} that had fraud reported on it {WHEN}")
def fraud_on_it(past, match):
    return tied(past, match, lambda row, party: past.reported([row], match["when"]))


@claim(rf"{TIE} that had fraud reported {WHEN}")
def fraud_of_partners(past, match):
    guilty = {party for _, party in meetings(past, match) if past.reported(past.with_entity(party), match["when"])}
    return tied(past, match, lambda row, party: party in guilty)


@claim(rf"{TIE} with no known fraud")
def clean_partners(past, match):
    parties = {party for _, party in meetings(past, match) if past.label_of(party) != FRAUD}
    clean = {party for party in parties if not past.having(past.with_entity(party), FRAUD)}
    return tied(past, match, lambda row, party: party in clean)


@claim(rf"{TIE} (?P<age>first seen in the last 30 days|known for 30 days or more)")
def age_of_partners(past, match):
    return tied(past, match, lambda row, party: (past.age(party) < 30 * DAY) == match["age"].startswith("first"))


def sampled(past, match, rows):
    """Whether some "of N settled" is true of the rows, or could be of a part of them where it says "at least"."""
    known, bad = past.outcomes_of(rows, match)
    told_known, told_bad = number(match["settled"]), number(match["bad"])
    if match["least"] or len(rows) > 200:
        return told_bad <= len(bad) and told_known - told_bad <= len(known) - len(bad)
    return (told_known, told_bad) == (len(known), len(bad))


@claim(rf"{TIE}: {SAMPLE}")
def outcomes_of_partners(past, match):
    parties = {party for _, party in meetings(past, match)}
    rows = [row for row in past.earlier if parties & set(row.entities) and past.moves_money(past.payer_on(row))]
    return tied(past, match, lambda row, party: True) and sampled(past, match, rows)


KIND = r"“(?P<what>[\w ]+)”"
FOLLOWED = r"followed an event with (?P<kind>\w+) #(?P<id>\d+)"


def of_kind(rows, match):
    return [row for row in rows if row.kind == match["what"].replace(" ", "_")]


@claim(
    rf"\w+ #(?P<who>\d+) had an event {SPAN} earlier(?:, (?P<gap>[\w ]+) after an? {KIND},)? with (?P<kind>\w+) "
    rf"#(?P<id>\d+), which {COUNT} other \w+ used{SOURCE} {WHEN}"
)
def shared_by_event(past, match):
    (link,) = [at for at, each in enumerate(past.links) if each.type == match["kind"] and past.is_lent(at)]
    event, party = past.lender(past.row, link), past.payer_by(link)
    assert (event.entities[link], event.entities[party]) == (int(match["id"]), who(match))
    before = past.past(who(match), party, (event.time, event.seq))
    assert not match["gap"] or any(lasts(match["gap"], event.time - row.time) for row in of_kind(before, match))
    sides = [link] if match["source"] else past.sides(link)
    rows = past.within(past.earlier, WINDOWS[match["when"]])
    users = {past.partner(row, side) for row in rows for side in sides if row.entities[side] == int(match["id"])}
    return lasts(match["span"], past.now - event.time) and counts(match, users - {BLANK, who(match)})


@claim(rf"{DID} {COUNT} {ROWS} of the kind {KIND} {WHEN}")
def events_of_a_kind(past, match):
    return counts(match, past.within(of_kind(past.done(match), match), WINDOWS[match["when"]]))


@claim(rf"{DID} an? {KIND} {SPAN} earlier")
def last_of_a_kind(past, match):
    return lasts(match["span"], past.now - of_kind(past.of(match), match)[-1].time)


def followers(past, match):
    lent = [link for link in range(len(past.links)) if past.is_lent(link)]
    rows = [row for row in past.earlier if past.moves_money(past.payer_on(row))]
    return [row for row in rows if int(match["id"]) in [past.entity(row, link) for link in lent]]


@claim(rf"{COUNT} transactions? that {FOLLOWED} (?:was|were) reported as fraud")
def fraud_of_followers(past, match):
    return counts(match, past.having(followers(past, match), FRAUD))


@claim(rf"none of {COUNT} earlier transactions that {FOLLOWED} was reported as fraud")
def clean_followers(past, match):
    return counts(match, followers(past, match)) and not past.having(followers(past, match), FRAUD)


@claim(rf"{COUNT} earlier transactions? {FOLLOWED}: {SAMPLE}")
def outcomes_of_followers(past, match):
    return counts(match, followers(past, match)) and sampled(past, match, followers(past, match))


@claim(rf"{COUNT} transactions? by others {FOLLOWED} {WHEN}")
def others_among_followers(past, match):
    rows = past.within(followers(past, match), WINDOWS[match["when"]])
    return counts(match, [row for row in rows if row.entities[past.payer_on(row)] != past.party])


class Cluster:
    """All that the last 30 days tie to the transaction, never through a hub or a shop."""

    def __init__(self, past):
        self.past, self.own, month = past, past.row.entities[past.payer], past.within(past.earlier, 30 * DAY)
        cells = [entity for row in month for entity in row.entities]
        month, own = list(map(past.with_borrowed, month)), past.with_borrowed(past.row)
        self.rows, self.entities = [own], set()
        for row in self.rows:
            for entity in {row.entities[link] for link in past.tying_links()} - self.entities - {BLANK}:
                if cells.count(entity) <= 200:
                    self.entities.add(entity)
                    self.rows += [each for each in month if entity in each.entities and each not in self.rows]
        self.others = set().union(*map(self.holders, self.entities))
        self.theirs = [row for row in self.rows[1:] if self.others & set(row.entities)]
        near = [own, *(row for row in self.rows if self.own != BLANK and self.own in row.entities)]
        close = {entity for row in near for entity in row.entities} & self.entities - {self.own}
        self.ties = set(filter(self.holders, close))

    def holders(self, entity):
        """The other parties whose identifier it is, or itself if it is a party."""
        links, found = self.past.links, set()
        for row in self.rows:
            payee = self.past.partner_link(payer := self.past.payer_on(row))
            between_parties = links[payee or 0].role == "payee" and links[payee].type == links[payer].type
            for link in (link for link, each in enumerate(row.entities) if each == entity):
                holder = payee if between_parties and links[link].of == "payee" else payer
                found.add(entity if links[link].type == links[payer].type else row.entities[holder])
        return found - {self.own, BLANK}

    def is_told_by(self, match):
        named = {int(each) for each in re.findall(r"#(\d+)", match["ties"])}
        if not (named and named <= self.ties and counts(match, set().union(*map(self.holders, named)))):
            return False
        told = (number(match["direct"] or match["number"]), number(match["all"] or match["direct"] or match["number"]))
        true = (len(set().union(*map(self.holders, self.ties))), len(self.others))
        return told[0] <= true[0] and told[1] <= true[1] if match["least"] else told == true


@claim(r"nothing ties it to another \w+ in the last 30 days")
def untied(past, match):
    return not Cluster(past).others


@claim(rf"tied in the last 30 days {CLUSTER}")
def cluster(past, match):
    found = Cluster(past)
    on_ties, behind = seqs(row for row in found.theirs if found.ties & set(row.entities)), seqs(past.behind)
    return found.is_told_by(match) and (behind <= on_ties if match["least"] else behind == on_ties)


@claim(rf"tied {CLUSTER}, with (?P<bad>none|[\d,]+) of (?P<rows>[\d,]+) recent {ROWS} among them reported as fraud")
def cluster_fraud(past, match):
    found, told = Cluster(past), (number(match["bad"]), number(match["rows"]))
    bad = past.having(found.theirs, FRAUD)
    if match["least"]:
        return (
            found.is_told_by(match) and len(seqs(past.behind) & seqs(bad)) == told[0] and told[1] <= len(found.theirs)
        )
    return found.is_told_by(match) and told == (len(bad), len(found.theirs))


@claim(rf"tied {CLUSTER}: {SAMPLE}")
def cluster_outcomes(past, match):
    found = Cluster(past)
    return found.is_told_by(match) and sampled(past, match, found.theirs)


@claim(rf"{AMOUNT} is (?:(?P<how>larger|smaller) than (?P<percent>\d+)% of|not large among) recent transactions")
def against_all(past, match):
    others = [row.amount for row in past.earlier if row.seq < past.row.seq and row.source == past.row.source]
    beaten = sum(each > past.row.amount if match["how"] == "smaller" else each < past.row.amount for each in others)
    percent = 100 * beaten // len(others)
    fits = min(percent, 99) == int(match["percent"]) if match["how"] else percent <= 80
    return fits and money(match["amount"]) == past.row.amount


@claim(rf"it was made (?:at (?P<time>\d\d:\d\d)|on a (?P<day>\w+)), {LEANING}")
def time(past, match):
    return past.local(past.now).strftime("%H:%M" if match["time"] else "%A") == (match["time"] or match["day"])


def cell_named(past, name):
    return past.marked_row.entities[
        [
            {"ip": "IP address"}.get(link.key, link.key.replace("_", " ")) if past.payer_by(at) == past.payer else None
            for at, link in enumerate(past.links)
        ].index(name)
    ]


@claim(r"no (?P<link>[\w ]+) is known for it")
def blank(past, match):
    return cell_named(past, match["link"]) == BLANK


@claim(rf"{IT} was marked benign, so it was scored as if it had no (?P<link>[\w ]+)")
def benign(past, match):
    return cell_named(past, match["link"]) == int(match["id"]) and int(match["id"]) in past.benign
