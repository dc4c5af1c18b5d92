"""The history features, computed the slow and obvious way from a list of events. It shares no code with the engine."""

import math
from datetime import datetime
from statistics import mean, pstdev
from zoneinfo import ZoneInfo

from tests.graphml.logs import Fact, standing_rows

HOUR = 3600 * 10**6
DAY = 24 * HOUR
WINDOWS = {"1d": DAY, "7d": 7 * DAY, "30d": 30 * DAY}
FRAUD, LEGITIMATE, UNKNOWN = 1, 0, -1
DECLINED = 0
NAN = math.nan


def size(row):
    return round(math.copysign(math.log1p(abs(row.amount)), row.amount), 4)


def ratio(part, whole):
    return part / whole if whole else NAN


def average(values):
    return mean(values) if values else NAN


def days(micros):
    return micros / DAY


class Reference:
    def __init__(self, schema, events):
        self.schema, self.links = schema, schema.links
        self.rows = sorted(standing_rows(events), key=lambda row: (row.time, row.seq))
        self.facts = [each for each in events if isinstance(each, Fact)]
        self.sources = [source.name for source in schema.sources]
        self.outcomes = range(1, len(schema.outcomes) + 1)

    def local(self, time):
        return datetime.fromtimestamp(time / 10**6, ZoneInfo(self.schema.timezone))

    def midnight(self, row):
        return int(self.local(row.time).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()) * 10**6

    def sides(self, link):
        return [side for side, other in enumerate(self.links) if other.type == self.links[link].type]

    def payer_of(self, source):
        roles = [link.role if link.source == source else None for link in self.links]
        return roles.index("payer" if "payer" in roles else "identifier")

    def payer_by(self, link):
        return self.payer_of(self.links[link].source)

    def payer_on(self, row):
        return self.payer_of(self.sources[row.source])

    def partner_link(self, link):
        if link != self.payer_by(link):
            return self.payer_by(link)
        others = [at for at, each in enumerate(self.links) if each.source == self.links[link].source and at != link]
        return next(iter([at for at in others if self.links[at].role == "payee"] + others), None)

    def moves_money(self, link):
        return self.schema.sources[self.sources.index(self.links[link].source)].moves_money

    def is_lent(self, link):
        is_identifier = self.links[link].role == "identifier" and link != self.payer_by(link)
        return is_identifier and not self.moves_money(link) and len(self.sources) > 1

    def lender(self, row, link):
        """The event from which a row borrows a link, if any."""
        own, theirs = self.payer_on(row), self.payer_by(link)
        if not self.is_lent(link) or own == theirs or theirs not in self.sides(own) or row.entities[own] == -1:
            return None
        events = self.past(row.entities[own], theirs, (row.time, row.seq))[:8]
        return next((each for each in events if each.result != DECLINED and row.time - each.time < 30 * DAY), None)

    def entity(self, row, link):
        return (self.lender(row, link) or row).entities[link]

    def borrowers(self, event, link, row):
        """Of each source that moves money, newest first, the newest 4 before the row."""
        payers = [
            side for side in self.sides(self.payer_by(link)) if side == self.payer_by(side) and self.moves_money(side)
        ]
        pasts = [self.past(event.entities[self.payer_by(link)], side, (row.time, row.seq)) for side in payers]
        return [each for past in pasts for each in [each for each in past if self.lender(each, link) == event][:4]]

    def partner(self, row, link):
        other = self.partner_link(link)
        return -1 if other is None else row.entities[other]

    def past(self, entity, side, moment):
        """Newest first."""
        return [row for row in reversed(self.rows) if row.entities[side] == entity and (row.time, row.seq) < moment]

    def timeline(self, row, channel):
        facts = [fact for fact in self.facts if (fact.target, fact.channel) == (row.seq, channel)]
        return sorted((max(fact.known_at, row.time + 1), fact.seq, fact.value) for fact in facts)

    def state(self, row, channel, time):
        value = ([UNKNOWN] + [value for known_at, _, value in self.timeline(row, channel) if known_at <= time])[-1]
        wait = self.schema.sources[row.source].legitimate_after
        return LEGITIMATE if channel == 0 and value == UNKNOWN and wait and time >= row.time + wait else value

    def count(self, rows, channels, value, time):
        return sum(self.state(row, channel, time) == value for row in rows for channel in channels)

    def gained(self, rows, channels, value, time, window):
        return max(0, self.count(rows, channels, value, time) - self.count(rows, channels, value, time - window))

    def profile(self, entity, link, moment):
        time, by_side = moment[0], [self.past(entity, side, moment) for side in self.sides(link)]
        rows = [row for rows in by_side for row in rows]
        week = [row for row in rows if time - row.time < 7 * DAY]
        paid, paid_in_week = (
            [row for row in some if self.schema.sources[row.source].moves_money] for some in (rows, week)
        )
        own = [fact for fact in self.facts if (fact.target, fact.channel) == (entity, -1) and fact.known_at <= time]
        label = max(own, key=lambda fact: (fact.known_at, fact.seq)).value if own else UNKNOWN
        frauds, legitimate = (self.count(rows, [0], value, time) + (label == value) for value in (FRAUD, LEGITIMATE))
        bad, good = (self.count(rows, self.outcomes, value, time) for value in (1, 0))
        new_frauds = sum(self.gained(rows, [0], FRAUD, time, 14 * DAY) for rows in by_side) + (label == FRAUD)
        return {
            "count_1d": math.log1p(sum(time - row.time < DAY for row in rows)),
            "count_7d": math.log1p(len(week)),
            "count": math.log1p(len(rows)),
            "age": math.log1p(max((time - row.time for row in rows), default=0) // DAY),
            "size_shift": mean(map(size, paid_in_week)) - mean(map(size, paid)) if paid_in_week else 0,
            "frauds": math.log1p(frauds),
            "frauds_14d": math.log1p(new_frauds),
            "fraud_rate": frauds / (frauds + legitimate + 1),
            "legitimate": math.log1p(legitimate),
            "bad_outcome_rate": bad / (bad + good + 1),
        }

    def summary(self, entities, row, prefix):
        profiles = [self.profile(entity, link, (self.midnight(row), 0)) for entity, link in entities]
        figures = {}
        for name in self.profile(-2, 0, (0, 0)):
            values = [profile[name] for profile in profiles]
            figures |= {f"{prefix}mean_{name}": average(values), f"{prefix}max_{name}": max(values, default=NAN)}
        return figures

    def activity(self, row, past):
        figures, sizes = {}, [size(each) for each in past]
        for name, window in WINDOWS.items():
            inside = [each for each in past if row.time - each.time < window]
            figures[f"count_{name}"] = len(inside)
            figures[f"amount_{name}"] = sum(each.amount for each in inside)
            figures[f"size_gap_{name}"] = size(row) - average([size(each) for each in inside])
        return figures | {
            "count_1h": sum(row.time - each.time < HOUR for each in past),
            "count": len(past),
            "attempts_1d": sum(row.time - each.time < DAY and each.result == DECLINED for each in past),
            "age": days(row.time - past[-1].time) if past else NAN,
            "idle": days(row.time - past[0].time) if past else NAN,
            "week_share": ratio(figures["count_7d"], len(past)),
            "size_gap": size(row) - average(sizes),
            "size_z": (size(row) - mean(sizes)) / (pstdev(sizes) + 0.1) if past else NAN,
        }

    def habit(self, time, past):
        sizes = [size(each) for each in past if self.state(each, 0, time) == LEGITIMATE]
        return (mean(sizes), pstdev(sizes) + 0.1) if sizes else (NAN, NAN)

    def news(self, time, past):
        """Of the newest 32 changes of label, newest first: those to legitimate, and those to fraud that still stand."""
        changes = []
        for each in past:
            moments = {known_at for known_at, _, _ in self.timeline(each, 0)}
            moments.add(each.time + (self.schema.sources[each.source].legitimate_after or 0))
            changed = [at for at in moments if at <= time and self.state(each, 0, at) != self.state(each, 0, at - 1)]
            changes += [(at, self.state(each, 0, at), each) for at in changed]
        newest = sorted(changes, key=lambda change: (change[0], change[2].seq), reverse=True)[:32]
        return [
            change
            for change in newest
            if change[1] == LEGITIMATE or change[1] == self.state(change[2], 0, time) == FRAUD
        ]

    def labels(self, row, past):
        time, figures = row.time, {}
        for name, window in WINDOWS.items():
            bad, good = (self.gained(past, [0], value, time, window) for value in (FRAUD, LEGITIMATE))
            figures |= {f"frauds_{name}": bad, f"fraud_rate_{name}": ratio(bad, bad + good)}
        bad, good = (self.count(past, [0], value, time) for value in (FRAUD, LEGITIMATE))
        usual, spread = self.habit(row.time, past)

        standing = [(value, each) for _, value, each in self.news(time, past)]
        ends = [at for at, (value, _) in enumerate(standing) if value == LEGITIMATE]
        run = [each for _, each in standing[: ends[0] if ends else None]]
        frauds = [each for value, each in standing if value == FRAUD]
        return figures | {
            "frauds": bad,
            "fraud_rate": ratio(bad, bad + good),
            "legitimate": good,
            "habit_gap": size(row) - usual,
            "habit_z": (size(row) - usual) / spread,
            "run": len(run),
            "run_age": days(time - min(each.time for each in run)) if run else NAN,
            "since_fraud": days(time - frauds[0].time) if frauds else NAN,
            "since_legitimate": days(time - standing[ends[0]][1].time) if ends else NAN,
            "fraud_size_gap": average([size(each) for each in frauds]) - usual,
            "fraud_span": days(time - min(each.time for each in frauds)) if frauds else NAN,
        }

    def weighed(self, rows, side, time, prefix):
        their_link, columns = self.partner_link(side), {"frauds": [], "rate": [], "gap": []}
        for each in rows:
            theirs = self.past(self.partner(each, side), their_link, (time, 0))
            bad, good = (self.gained(theirs, [0], value, time, 30 * DAY) for value in (FRAUD, LEGITIMATE))
            usual, _ = self.habit(time, theirs)
            for name, value in zip(columns, (bad, bad / (bad + good + 1), size(each) - usual), strict=True):
                columns[name].append(0 if math.isnan(value) else value)
        ways = {"last": lambda values: values[0], "mean": mean, "max": max}
        figures = {
            f"{prefix}_{way}_partner_{name}": ways[way](values)
            for way in ways
            for name, values in columns.items()
            if values
        }
        return figures, columns["frauds"]

    def blame(self, row, past, side):
        few, _ = self.weighed([each for each in past[:3] if self.partner(each, side) != -1], side, row.time, "few")
        news = [each for at, value, each in self.news(row.time, past) if value == FRAUD and row.time - at < 30 * DAY]
        frauds = [each for each in news if self.partner(each, side) != -1][:4]
        figures, counts = self.weighed(frauds, side, row.time, "fraud")
        gap = size(row) - average([size(each) for each in frauds])
        return few | figures | {"fraud_gap": gap, "blame": sum(1 / max(1, count) for count in counts)}

    def bad_outcomes(self, row, past):
        figures = {}
        for suffix, window in (("_7d", 7 * DAY), ("", 10**4 * DAY)):
            bad, good = (self.gained(past, self.outcomes, value, row.time, window) for value in (1, 0))
            figures |= {f"bad_outcomes{suffix}": bad, f"bad_outcome_rate{suffix}": ratio(bad, bad + good)}
        return figures if self.outcomes else {}

    def recent(self, row, past, link, side):
        usual, spread = self.habit(row.time, past)
        sizes, past, own = [size(each) for each in past[:20]], past[:64], self.partner(row, link)
        unusual = [each for each in past if row.time - each.time < 14 * DAY and size(each) > usual + 1.5 * spread]
        met = [each for each in past if own != -1 and self.partner(each, side) == own]
        return {
            "few_mean_gap": average(sizes[:3]) - usual,
            "few_max_gap": max(sizes[:3], default=NAN) - usual,
            "mean_gap": average(sizes) - usual,
            "max_gap": max(sizes, default=NAN) - usual,
            "unusual_14d": len(unusual),
            "since_unusual": days(row.time - unusual[0].time) if unusual else NAN,
            "same_amount": sum(each.amount == row.amount for each in past),
            "nearest_size": min((abs(size(row) - each) for each in sizes), default=NAN),
            "last_size_gap": size(row) - sizes[0] if sizes else NAN,
            "met": len(met),
            "since_met": days(row.time - met[0].time) if met else NAN,
            "since_first_met": days(row.time - met[-1].time) if met else NAN,
        }

    def partners(self, row, past, own, side):
        ages = {}
        for each in past[:20]:
            if self.partner(each, side) != -1:
                ages.setdefault(self.partner(each, side), []).append(row.time - each.time)
        their_link = self.partner_link(side)
        others = [(partner, their_link) for partner in ages if partner != own]
        return {
            **{f"partners_{name}": sum(each[0] < window for each in ages.values()) for name, window in WINDOWS.items()},
            "partners": len(ages),
            "partner_share": len(ages) / len(past[:20]) if ages else NAN,
            "one_off_partners": ratio(sum(len(each) == 1 for each in ages.values()), len(ages)),
            "since_new_partner": days(min(each[-1] for each in ages.values())) if ages else NAN,
            **self.summary(others, row, "partner_"),
        }

    def novelty(self, row, value, link):
        payer = row.entities[self.payer_on(row)]
        past = self.past(payer, self.payer_by(link), (row.time, row.seq))[:20] if payer != -1 else []
        uses = [each for each in past if each.entities[link] == value]
        values = [value] + [each.entities[link] for each in past if each.entities[link] != -1]
        return {
            "uses": ratio(len(uses), len(past)),
            "since_first_use": days(row.time - uses[-1].time) if uses else NAN,
            "changes": ratio(sum(values[at] != values[at - 1] for at in range(1, len(values))), len(past)),
        }

    def tying_links(self):
        return [
            link
            for link, each in enumerate(self.links)
            if each.role != "payee" or self.payer_by(link) in self.sides(link)
            if not each.name.endswith("~network")
        ]

    def cluster(self, row):
        time, payer, members, visited = row.time, self.payer_on(row), [], []

        def has_key(other, link):
            keys = [at for at in self.tying_links() if self.links[at].near == self.links[link].name]
            return link != self.payer_by(link) and any(self.entity(other, at) != -1 for at in keys)

        def admit(other, links=None):
            for link in links or [each for each in self.tying_links() if not has_key(other, each)]:
                if self.entity(other, link) not in [-1, *(entity for entity, _ in members)] and len(members) < 40:
                    members.append((self.entity(other, link), link))

        def visit(other):
            if other not in visited and len(visited) < 96:
                visited.append(other)
                admit(other)

        admit(row)
        for entity, link in members:
            by_side = [self.past(entity, side, (time, row.seq)) for side in self.sides(link)]
            by_side = [[each for each in past if time - each.time < 30 * DAY] for past in by_side]
            if sum(map(len, by_side)) <= 200:
                for side, past in zip(self.sides(link), by_side, strict=True):
                    for other in past[:12]:
                        if self.moves_money(side) or other.source == row.source:
                            visit(other)
                        elif self.is_lent(side) and len(visited) < 96:
                            admit(other, [self.payer_by(side)])
                            for each in self.borrowers(other, side, row):
                                visit(each)
        parties = [each for each in members if each[1] in self.sides(payer) and each[0] != row.entities[payer]]
        labels = [self.state(each, 0, time) for each in visited]
        outcomes = [max((self.state(each, one, time) for one in self.outcomes), default=UNKNOWN) for each in visited]
        ages = [days(time - each.time) for each in visited]
        return {
            "members": len(members),
            "parties": len(parties),
            "transactions": len(visited),
            "count_1d": sum(age < 1 for age in ages),
            "count_7d": sum(age < 7 for age in ages),
            "per_party": len(visited) / (len(parties) + 1),
            "frauds": labels.count(FRAUD),
            "fraud_rate": labels.count(FRAUD) / (len(labels) - labels.count(UNKNOWN) + 1),
            "since_fraud": min((age for age, label in zip(ages, labels, strict=True) if label == FRAUD), default=30),
            "bad_outcomes": outcomes.count(1),
            "bad_outcome_rate": outcomes.count(1) / (len(outcomes) - outcomes.count(UNKNOWN) + 1),
            "mean_size": average([size(each) for each in visited]),
            "mean_age": average(ages),
            **self.summary(parties, row, "party_"),
        }

    def after_events(self, row, past, side):
        time, payer = row.time, self.payer_on(row)
        rows = [each for event in past[:32] for each in self.borrowers(event, side, row)]
        others = [each for each in rows if each.entities[self.payer_on(each)] != row.entities[payer]]
        partners = [self.partner(each, self.payer_on(each)) for each in others]
        frauds = [each for each in rows if self.state(each, 0, time) == FRAUD]
        good = self.count(rows, [0], LEGITIMATE, time)
        outcomes = [max((self.state(each, one, time) for one in self.outcomes), default=UNKNOWN) for each in rows]
        return {
            "count": len(rows),
            "count_1d": sum(time - each.time < DAY for each in rows),
            "count_7d": sum(time - each.time < 7 * DAY for each in rows),
            "by_others": len(others),
            "same_partner": sum(each == self.partner(row, payer) != -1 for each in partners),
            "size_gap": size(row) - average([size(each) for each in rows]),
            "frauds": len(frauds),
            "fraud_rate": len(frauds) / (len(frauds) + good + 1),
            "since_fraud": min((days(time - each.time) for each in frauds), default=NAN),
            "legitimate": good,
            "bad_outcomes": outcomes.count(1),
            "bad_outcome_rate": outcomes.count(1) / (len(outcomes) - outcomes.count(UNKNOWN) + 1),
        }

    def across_sources(self, row, entity, link, side, kinds):
        past, payer = self.past(entity, side, (row.time, row.seq)), self.payer_on(row)
        figures = self.activity(row, past)
        if self.moves_money(side):
            figures |= self.labels(row, past) | self.bad_outcomes(row, past)
        else:
            figures = {
                name: value for name, value in figures.items() if not name.startswith(("amount", "size", "week"))
            }
        if side != self.payer_by(side):
            own = self.partner(row, link) if self.payer_by(link) == payer else row.entities[payer]
            figures |= self.partners(row, past, own, side)
            if payer in self.sides(self.payer_by(side)):
                figures |= self.novelty(row, entity, side)
        if self.is_lent(side):
            figures |= {f"then_{name}": value for name, value in self.after_events(row, past, side).items()}
        for kind in (kind for source, kind in kinds if source == self.links[side].source):
            ages = [days(row.time - each.time) for each in past[:32] if each.kind == kind]
            figures |= {f"“{kind}” since": min(ages, default=NAN), f"“{kind}” count_1d": sum(age < 1 for age in ages)}
        return figures

    def features(self, row, kinds=()):
        """By name. Those of a blank entity are left out."""
        moment = row.time, row.seq
        hour = (row.time - self.midnight(row)) // HOUR
        found = {
            "amount": row.amount,
            "hour": hour,
            "weekday": self.local(row.time).weekday(),
        }

        def add(prefix, figures):
            found.update({prefix + name: value for name, value in figures.items()})

        payer = self.payer_on(row)
        for link in range(len(self.links)):
            entity, is_own = self.entity(row, link), self.payer_by(link) == payer
            if entity == -1:
                continue
            name = self.links[link].name if is_own else f"via {self.links[link].name}"
            add(f"{name}/profile_", self.profile(entity, link, moment))
            if is_own and link != payer:
                add(f"{name}/", self.novelty(row, entity, link))
            for side in self.sides(link):
                past = self.past(entity, side, moment)
                prefix = f"{name}/" if side == link else f"{name} as {self.links[side].name}/"
                if not is_own or self.payer_by(side) != payer:
                    add(prefix, self.across_sources(row, entity, link, side, kinds))
                    continue
                add(prefix, self.activity(row, past) | self.labels(row, past) | self.bad_outcomes(row, past))
                add(
                    prefix, self.recent(row, past, link, side) | self.partners(row, past, self.partner(row, link), side)
                )
                add(prefix, self.blame(row, past, side))
        if len(self.tying_links()) > 1:
            add("/cluster_", self.cluster(row))
        return found
