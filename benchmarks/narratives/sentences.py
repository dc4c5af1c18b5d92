"""Fills wordings with facts, spelt in a seeded style, and corrupts one fact at a time.

In a wording, {p} is a fact, {p:bare} a name without its noun, {p:type} the plural of its noun, and <a|b> a choice of
which only the first is true.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from random import Random

from graphml import humanize
from investigations.activity import ActivityRow, Party
from narratives.cases import World
from narratives.facts import Facts

FIELD = re.compile(r"\{(\w+)(?::(\w+))?\}")
CHOICE = re.compile(r"<([^|>]*)\|([^>]*)>")
SIGNS = {"USD": ("$", "dollars"), "EUR": ("€", "euros"), "GBP": ("£", "pounds")}
SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
SMALL += ["thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"]


def ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


@dataclass(frozen=True)
class Styles:
    dates: Sequence[Callable[[date], str]]
    amounts: Sequence[str]  # formats of code, sign, word and value
    hedges: Sequence[str]


@dataclass(frozen=True)
class Writer:
    world: World
    styles: Styles
    seed: int
    other_currency: str = ""  # the field that is given in it

    def write(self, text: str, facts: Facts, wrong_choice: bool = False) -> str:
        text = CHOICE.sub(lambda found: found[2 if wrong_choice else 1], text)
        text = FIELD.sub(lambda found: self._spelt(found[1], facts[found[1]], found[2]), text)
        return re.sub(r"(^|\. )(\w)(?=[a-z]+[ -])", lambda found: found[1] + found[2].upper(), text)

    def _spelt(self, name: str, value: object, form: str | None) -> str:
        random = Random(self.seed)
        if isinstance(value, Party):
            noun = humanize.noun(value.type)
            plain = form == "bare" or (form != "noun" and random.random() < 0.3 and not value.name.isdigit())
            return humanize.plural(noun) if form == "type" else value.name if plain else f"{noun} {value.name}"
        if isinstance(value, date):
            return random.choice(self.styles.dates)(value)
        if isinstance(value, time):
            return random.choice([f"{value:%H:%M}", f"{value:%I:%M %p}".lstrip("0"), f"{value:%H:%M} UTC"])
        if isinstance(value, Decimal):
            code = (
                self.world.currency if name != self.other_currency else "GBP" if self.world.currency != "GBP" else "USD"
            )
            sign, word = SIGNS[code]
            if name[0] != "r":
                return random.choice(self.styles.amounts).format(code=code, sign=sign, word=word, value=value)
            if value > 10**6:
                return f"{sign}{value / 10**6:.1f} million"
            return f"{random.choice(self.styles.hedges)} {sign}{float(f'{value:.2g}'):,.0f}"
        if isinstance(value, int) and random.random() < 0.5:
            return SMALL[value] if value <= 20 else f"twenty-{SMALL[value - 20]}" if value < 30 else str(value)
        return str(value)

    def corrupt(self, text: str, facts: Facts, entries: Sequence[ActivityRow], random: Random) -> tuple[str, str]:
        """The kind of corruption, and the sentence. It is false because no two amounts of a case are the same."""
        fields = [(name, form) for name, form in FIELD.findall(CHOICE.sub(r"\1", text)) if form != "type"]
        if CHOICE.search(text) and random.random() < 0.3:
            return "wrong outcome or rank", self.write(text, facts, wrong_choice=True)
        name, form = random.choice(fields)
        value, names = facts[name], {name for name, _ in fields}
        if isinstance(value, Party):
            kind, changes = self._other_party(name, form, facts, names, entries, random)
        elif isinstance(value, Decimal):
            others = [
                e.amount
                for e in entries
                if not {e.payer, e.payee} & set(facts.values()) and e.amount not in facts.values()
            ]
            kind = random.choice(
                ["changed digit", "changed digit", "other currency", "another's amount" if others else "changed digit"]
            )
            if kind == "other currency":
                return kind, replace(self, other_currency=name).write(text, facts)
            changes = {name: _changed_digit(value, random) if kind == "changed digit" else random.choice(others)}
            if name[0] == "r":
                kind, changes = (
                    "wrong rough amount",
                    {name: value * Decimal(random.choice(["0.6", "0.8", "1.25", "10"]))},
                )
            elif f"{name}2" in names and random.random() < 0.3:
                kind, changes = "swapped amounts", {name: facts[f"{name}2"], f"{name}2": value}
        elif isinstance(value, date):
            kind, changes = "shifted date", {name: value + timedelta(random.choice([-31, -7, -2, -1, 1, 2, 3, 10, 30]))}
        elif isinstance(value, time):
            kind, changes = "shifted time", {name: value.replace(hour=(value.hour + random.randint(1, 12)) % 24)}
        elif isinstance(value, int):
            kind, changes = "changed count", {name: value + random.choice([1, 2, -1 if value > 2 else 3])}
        else:
            kind, changes = "another's id", {name: random.choice([e.id for e in entries if e.id != value])}
        return kind, self.write(text, facts | changes)

    def _other_party(
        self, name: str, form: str, facts: Facts, names: set[str], entries: Sequence[ActivityRow], random: Random
    ) -> tuple[str, Facts]:
        party, world = facts[name], self.world
        link = {"p": "payer", "q": "payee", "v": "via"}[name[0]]
        others = [e.parties[link] for e in entries if link in e.parties and e.parties[link] not in facts.values()]
        opposite = {"p": "q", "q": "p", "v": "?"}[name[0]] + name[1:]
        kind = random.choice(["invented name", "other party", "swapped parties", "wrong type"])
        if kind == "swapped parties" and opposite in names:
            return kind, {name: facts[opposite], opposite: party}
        if kind == "wrong type" and form != "bare" and self._spelt(name, party, form) != party.name:
            return kind, {name: replace(party, type="account" if link == "via" else "device")}
        if kind != "invented name" and others:
            return "other party", {name: random.choice(others)}
        known = {each.name for entry in entries for each in entry.parties.values()}
        pattern = {"p": world.payer, "q": world.payee, "v": world.identifier}[name[0]][1]
        while (invented := world.name(pattern, random)) in known:
            pass
        return "invented name", {name: replace(party, name=invented)}


def _changed_digit(value: Decimal, random: Random) -> Decimal:
    digits = f"{value:.2f}"
    place = random.choice([n for n, digit in enumerate(digits) if digit != "."])
    new = random.choice([digit for digit in "123456789" if digit != digits[place]])
    return Decimal(digits[:place] + new + digits[place + 1 :])
