"""Evidence sheets made from a seed, with no database."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

from investigations.activity import ActivityRow, Party, ReviewStatus
from investigations.reports.evidence import Evidence, EvidenceMember


@dataclass(frozen=True)
class World:
    """The types of payer, payee and identifier, each with a form for names, in which # is a digit and ? a letter."""

    payer: tuple[str, str]
    payee: tuple[str, str]
    identifier: tuple[str, str]
    currency: str = "USD"
    largest: int = 9_000

    def name(self, form: str, random: Random) -> str:
        pick = {"#": "123456789", "?": "bcdfgklmnprstvz", "*": "aeiou", "^": "BDFGKLMNPRSTVZ"}
        return "".join(random.choice(pick.get(letter, letter)) for letter in form)


def make_case(world: World, seed: int, size: int = 24) -> Evidence:
    random, parties = Random(seed), {}

    def some(kind: tuple[str, str], number: int) -> list[Party]:
        found: list[Party] = []
        while len(found) < number:
            if (name := world.name(kind[1], random)) not in parties:
                parties[name] = Party(len(parties) + 1, kind[0], name)
                found.append(parties[name])
        return found

    payers, payees = some(world.payer, max(7, size // 8)), some(world.payee, max(4, size // 40))
    own = dict(zip(payers, some(world.identifier, len(payers)), strict=True))
    own |= dict.fromkeys(payers[:3], own[payers[0]])
    time = datetime(random.randint(2019, 2025), random.randint(1, 12), random.randint(1, 28), tzinfo=UTC)
    entries = []
    for seq in range(1, size + 1):
        time += timedelta(minutes=random.randint(10, 72_000 // size))
        payer, payee = payers[seq - 1] if seq <= len(payers) else random.choice(payers), random.choice(payees)
        if world.payer == world.payee and seq > size - 3:
            payer, payee = payees[0], payees[seq % 3 + 1]  # money passed on
        amount = Decimal(random.randint(2_000, world.largest * 100)) / 100
        links = {"payer": payer, "payee": payee} | ({"via": own[payer]} if payer in own else {})
        completed = seq % 8 != 4
        entries.append(
            ActivityRow(
                *(seq, f"TX{random.randint(10**6, 10**7 - 1)}", time, amount, world.currency, float(amount), completed),
                *(0.9, None, ReviewStatus.FRAUD, links, payer, payee),
            )
        )
    subjects = [EvidenceMember(party=party, role="mule", decided=True) for party in payers[:3]]
    return Evidence(case=seed, timezone="UTC", transactions=entries, subjects=subjects)
