"""Seeded evidence sheets of every shape, made with no database."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from random import Random

from graphml.rings.enums import Pattern
from investigations.activity import Party, ReviewStatus
from investigations.reports.evidence import (
    PATTERNS,
    Block,
    EarlierActivity,
    Evidence,
    EvidenceMember,
    LookBack,
    Review,
    RingPattern,
)
from scoring.typologies import Typology
from tests.investigations.reports.sheets import NOW, entry

NAMES = {
    "words": lambda kind, n: f"{['ann', 'may', 'total', 'first', 'zed', 'Will', 'corner'][n % 7]}{'x' * (n // 7)}",
    "numbers": lambda kind, n: str(n + 1),
    "years": lambda kind, n: str(2015 + n),
    "long": lambda kind, n: f"{n}{kind * 40}",
    "marks": lambda kind, n: (
        f"{['J. Doe & Co.', 'a.b@c.org', '10.0.0.1', 'Åsa (No. 1)', '{0}|80A', '李明'][n % 6]}{n // 6 or ''}"
    ),
    "people": lambda kind, n: f"{holder(n)} ({kind[0].upper()}{1000 + n})",
}
TYPES = [("account", "account"), ("account", "account"), ("user", "shop"), ("name_orig", "name_dest")]


def holder(n):
    """Some share a name."""
    return f"{['Ada', 'Bo', 'Cleo', 'Dev', 'Eli'][n % 5]} {['Ames', 'Brandt', 'Cruz', 'Dahl'][n % 4]}"


def random_sheet(seed, size=None, people=None):
    random, name = Random(seed), list(NAMES.values())[seed % len(NAMES)]
    types = random.choice(TYPES)
    size, people = size or random.choice([1, 2, 4, 5, 8, 15, 40, 150]), people or random.choice([1, 3, 6, 30])
    kinds = list(dict.fromkeys([*types, "device", "card"]))

    def party(kind, blanks, among=people):
        n = random.randrange(among)
        return None if random.random() < blanks else Party(kinds.index(kind) * 10_000 + n + 1, kind, name(kind, n))

    time, rows = NOW - timedelta(days=random.choice([300, 420])), []
    blanks = [random.choice([0, 0, 0, 0, 0.3, 1]) for _ in types]
    currencies = random.choice([["USD"], ["USD"], [None], ["USD", "EUR", "XOF"]])
    pace, has_times = random.choice([5, 600, 3000]), random.random() < 0.8
    odd, done = random.choice([0, 0, 0.15]), random.choice([1, 1, 0.7, 0])
    for seq in range(1, size + 1):
        time += timedelta(minutes=random.randrange(pace))
        amount = random.choice(["-20.5", "0"] if random.random() < odd else ["100", f"{random.uniform(80, 999):.2f}"])
        ends = [party(kind, share) for kind, share in zip(types, blanks, strict=True)]
        used = list(filter(None, [party("device", 0.1), party("card", 0.5, 20)]))
        result = random.random() < done or random.choice([None, False])
        when = time if has_times else time.replace(hour=0, minute=0)
        row = entry(seq, when, *ends, amount, random.choice(currencies), result, used)
        standing = ReviewStatus.KNOWN_FRAUD if random.random() < 0.1 else row.standing
        rows.append(replace(row, standing=standing, payee_links=("device",) if seed % 5 == 0 else ()))

    everyone = list(dict.fromkeys(each for row in rows for each in (row.payer, row.payee) if each))
    victims, roles = random.choice([0, 1, len(everyone) // 2]), random.choice([["mule"], ["mule", "organiser", ""]])
    decided, pattern = random.random() < 0.5, random.choice(list(Pattern))
    return Evidence(
        case=1,
        timezone="UTC",
        transactions=rows,
        tells_outcomes=done < 1 or random.random() < 0.5,
        subjects=[EvidenceMember(party=p, role=random.choice(roles), decided=decided) for p in everyone[victims:]],
        victims=[EvidenceMember(party=p, role="victim", decided=decided) for p in everyone[:victims]],
        patterns=[RingPattern(ring=1, pattern=pattern, words=PATTERNS[pattern])],
        reviews=[_review(random, alert) for alert in range(1, random.choice([1, 1, 4]) + 1)],
        holders={p.id: holder(p.id % 10_000 - 1) for p in everyone} if seed % len(NAMES) in (1, 5) else {},
        look_back=random.choice([None, _look_back(random, rows), _look_back(random, rows)]),
        blocks=[Block(party=p, at=NOW) for p in dict.fromkeys(p for row in rows[:6] for p in row.identifiers)],
        live_decisions={row.seq: random.choice(["review", "block"]) for row in rows if random.random() < 0.1},
    )


def with_events(sheet, seed):
    """Its payers also sign in. Some of those rows are reported, at times with no transaction left."""
    random, name, events = Random(seed), list(NAMES.values())[seed % len(NAMES)], []
    for seq in range(1001, 1001 + random.choice([1, 3, 8, 60])):
        row, n = random.choice(sheet.transactions), random.randrange(random.choice([1, 4, 30]))
        used = [Party(90_000 + n, "browser", name("browser", 50 + n)), *row.identifiers[: random.randrange(2)]]
        time = row.time - timedelta(minutes=random.choice([0, 10, 900, 20_000]))
        event = entry(seq, time, row.payer, None, "0", None, random.random() < 0.8, used)
        id, kind = random.choice([row.id, f"e-{seq}", str(seq)]), random.choice(["", "password reset", "payment"])
        events.append(replace(event, id=id, source_id=2, noun="sign-in event", kind=kind))
    events.sort(key=lambda event: (event.time, event.seq))
    if random.random() < 0.25:
        present = {party for event in events for party in event.parties.values()}
        members = {name: [m for m in getattr(sheet, name) if m.party in present] for name in ("subjects", "victims")}
        return sheet.reporting(events, look_back=None, blocks=[], live_decisions={}, **members)
    reported = random.randrange(len(events))
    related = [event for event in events[reported:] if event.payer]
    return sheet.model_copy(update={"events": events[:reported], "related_events": related})


def _review(random, alert):
    verdict = random.choice(["fraud", "suspicious", "inconclusive", "legitimate", ""])
    return Review(
        alert=alert,
        title="",
        verdict=verdict,
        reason="Checked" if verdict else "",
        decided_at=NOW + timedelta(days=alert) if verdict else None,
        typology=random.choice(["", *Typology.values]) if verdict in ("fraud", "suspicious") else "",
        raised_at=NOW - timedelta(days=alert),
        by_hand=random.random() < 0.2,
    )


def _look_back(random, rows):
    found, counts = [], random.choice([[0], [12], [0, 1, 12], [0, 1, 12]])
    for side in ("payer", "payee"):
        for party in dict.fromkeys(filter(None, (getattr(row, side) for row in rows))):
            payments = random.choice(counts)
            met = {p.id for row in rows if getattr(row, side) == party for p in row.parties.values()} - {party.id}
            money = {"largest": Decimal(random.choice(["41.5", "5000"])), "currency": rows[0].currency}
            familiar = [id for id in sorted(met) if payments and random.random() < 0.3]
            terms = {"party": party.id, "side": side, "payments": payments, "familiar": familiar}
            found.append(EarlierActivity(**terms, **(money if payments else {})))
    return LookBack(days=random.choice([30, 90]), parties=found)
