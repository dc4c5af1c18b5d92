"""Random conditions, each with what the manual says it means: row by row, in exact fractions, with None for a blank."""

import math
import operator
import re
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from ipaddress import ip_address, ip_network
from zoneinfo import ZoneInfo

from tests.graphml.expressions.table import ZONE

START = datetime(2025, 4, 4, 12, tzinfo=UTC)  # the clocks change a day later
NUMBERS = ["0", "1", "2", "3", "0.1", "0.3", "4.35", "100", "435", "9500", "-7"]
CELLS = {
    "amount": NUMBERS,
    "items": [*NUMBERS, "many", None],
    "country": ["GB", "gb", "NO", "Éire", "éire", "no way", None],
    "billing": ["GB", "NO", "F", None],
    "gift": ["true", "false", "Y", "no", "1", "0", "maybe", None],
    "signed_up": ["2025-04-01", "2025-04-05 09:30:00", "soon", None],
    "user": ["ann", "Ann", "bob", None],
    "friend": ["ann", "bob", None],
    "email": ["ann@mail.example", "bob@shop.example", "nobody", None],
    "ip": ["10.0.0.1", "10.0.1.255", "10.0.2.0", "2001:db8::1", "hidden", None],
}
TEXTS = ["GB", "no", "ÉIRE", "ann", "Ann", "mail.example", "b", "e", "gbgb"]
ENTITIES = ("user", "friend", "email", "ip")
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SUMS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}


def random_row(random):
    row = {name: random.choice(cells) for name, cells in CELLS.items()}
    return row | {"time": START + timedelta(minutes=30 * random.randrange(150))}


def filled(function, *parts, blank=None):
    """The function of some parts' values, unless one is blank."""
    return lambda row: blank if None in (given := [part(row) for part in parts]) else function(*given)


def as_number(cell):
    return Fraction(cell) if re.fullmatch(r"-?[\d.]+", cell) else None


def local(row):
    return row["time"].astimezone(ZoneInfo(ZONE))


def as_time(cell):
    return datetime.fromisoformat(cell).replace(tzinfo=ZoneInfo(ZONE)) if cell[0] == "2" else None


def number(random, depth):
    """One that reads a column."""
    if depth == 0:
        name = random.choice(["amount", "items", "hour"])
        return name, (lambda row: local(row).hour) if name == "hour" else filled(as_number, operator.itemgetter(name))
    (a, first), (b, second) = number(random, depth - 1), random.choice([number(random, 0), constant(random)])
    (test, holds), (words, piece), sign = truth(random, depth - 1), text(random, depth - 1), random.choice(list(SUMS))

    def both(row):
        return [value for value in (first(row), second(row)) if value is not None]

    def halves_away(value):
        return Fraction(math.floor(abs(value) * 10 + Fraction(1, 2)), 10) * (-1 if value < 0 else 1)

    calculated = filled(lambda x, y: None if y == 0 and sign in ("//", "%") else SUMS[sign](x, y), first, second)
    return random.choice(
        [
            *[(f"({a} {sign} {b})", calculated)] * 5,
            (f"({a} / 4)", filled(lambda value: Fraction(value) / 4, first)),
            (f"(-{a})", filled(operator.neg, first)),
            (f"abs({a})", filled(abs, first)),
            (f"floor({a})", filled(math.floor, first)),
            (f"ceil({a})", filled(math.ceil, first)),
            (f"round({a}, 1)", filled(halves_away, first)),
            (f"least({a}, {b})", lambda row: min(both(row), default=None)),
            (f"greatest({a}, {b})", lambda row: max(both(row), default=None)),
            (f"coalesce({a} + 0, {b})", lambda row: next(iter(both(row)), None)),
            (f"if_else({test}, {a} + 0, {b})", lambda row: first(row) if holds(row) else second(row)),
            (f"length({words})", filled(len, piece)),
        ]
    )


def constant(random):
    written = random.choice(NUMBERS)
    return written, lambda row: Fraction(written)


def text(random, depth):
    if depth == 0:
        name = random.choice(["country", "billing", "user", "friend", "email"])
        return name, operator.itemgetter(name)
    (a, first), (b, second), (test, holds) = text(random, depth - 1), text(random, 0), truth(random, depth - 1)
    return random.choice(
        [
            (f"lower({a})", filled(str.lower, first)),
            (f"left({a}, 12)", filled(lambda cell: cell[:12], first)),
            (f"lower(right({a}, 2))", filled(lambda cell: cell[-2:].lower(), first)),
            (f'before({a}, "n")', filled(lambda cell: cell.split("n")[0] or None, first)),
            (f'after({a}, "n")', filled(lambda cell: "n".join(cell.split("n")[1:]) or None, first)),
            (f"domain({a})", filled(lambda cell: cell.split("@")[-1].lower() if "@" in cell else None, first)),
            (f"concat({a}, {b})", filled(operator.add, first, second)),
            (f"coalesce({a}, {b})", lambda row: first(row) or second(row)),
            (f"if_else({test}, {a}, {b})", lambda row: first(row) if holds(row) else second(row)),
        ]
    )


def truth(random, depth):
    if depth and random.random() < 0.4:
        (a, first), (b, second) = truth(random, depth - 1), truth(random, depth - 1)
        return random.choice(
            [
                (f"({a} and {b})", lambda row: first(row) and second(row)),
                (f"({a} or {b})", lambda row: first(row) or second(row)),
                (f"(not {a})", lambda row: not first(row)),
                (f"(({a} and true) == false)", lambda row: not first(row)),
            ]
        )
    written, holds = random.choice(
        random.choice([of_numbers, of_numbers, of_texts, of_texts, of_others])(random, depth)
    )
    return f"({written})", holds


def of_numbers(random, depth):
    (a, first), (b, second), sign = number(random, depth), number(random, 0), random.choice(list(ORDERS))
    c, d = sorted(random.sample(NUMBERS[:6] if a == "hour" else NUMBERS, 2), key=Fraction)
    low, high, order = Fraction(c), Fraction(d), ORDERS[sign]
    return [
        (f"{a} {sign} {c}", filled(lambda value: order(value, low), first, blank=False)),
        (f"{c} {sign} {a}", filled(lambda value: order(low, value), first, blank=False)),
        (f"{a} {sign} {b}", filled(order, first, second, blank=False)),
        (f"{c} < {a} <= {d}", filled(lambda value: low < value <= high, first, blank=False)),
        (f"{a} == {d}", lambda row: first(row) == high),
        (f"{a} != {d}", lambda row: first(row) != high),
        (f"{a} not in [{c}, {d}]", lambda row: first(row) not in (low, high)),
        (f"{a} + 0 == {b}", filled(operator.eq, first, second, blank=False)),
        (f"{a} + 0 != {b}", filled(operator.ne, first, second, blank=False)),
        (f"is_blank({a} + 0)", lambda row: first(row) is None),
    ]


def of_texts(random, depth):
    (a, first), (b, second), (c, d) = text(random, depth), text(random, 0), random.sample(TEXTS, 2)
    fold = str if a in ENTITIES else str.casefold
    both = str if a in ENTITIES and b in ENTITIES else str.casefold
    is_among = filled(lambda cell: fold(cell) in (fold(c), fold(d)), first, blank=False)
    pieces = c.casefold(), d.casefold()
    return [
        (f'{a} == "{c}"', filled(lambda cell: fold(cell) == fold(c), first, blank=False)),
        (f'{a} != "{c}"', filled(lambda cell: fold(cell) != fold(c), first, blank=True)),
        (f'{a} in ["{c}", "{d}"]', is_among),
        (f'{a} not in ("{c}", "{d}")', lambda row: not is_among(row)),
        (f"{a} == {b}", filled(lambda x, y: both(x) == both(y), first, second, blank=False)),
        (f"{a} != {b}", filled(lambda x, y: both(x) != both(y), first, second, blank=False)),
        (f"is_blank({a})", lambda row: first(row) is None),
        (f'starts_with({a}, "{c}", "{d}")', filled(lambda x: x.casefold().startswith(pieces), first, blank=False)),
        (f'ends_with({a}, "{c}", "{d}")', filled(lambda x: x.casefold().endswith(pieces), first, blank=False)),
        (f'contains({a}, "{c}")', filled(lambda x: pieces[0] in x.casefold(), first, blank=False)),
    ]


def of_others(random, depth):
    sign, network = random.choice(list(ORDERS)), random.choice(["10.0.0.0/23", "10.0.2.0/32", "2001:db8::/32"])
    order, signed_up = ORDERS[sign], filled(as_time, operator.itemgetter("signed_up"))
    age = filled(operator.sub, operator.itemgetter("time"), signed_up)
    return [
        ("gift", lambda row: row["gift"] in ("true", "Y", "1")),
        ("gift == false", lambda row: row["gift"] in ("false", "no", "0")),
        ('weekday == "Sunday"', lambda row: local(row).weekday() == 6),
        ('time == "2025-04-06"', lambda row: local(row).date() == date(2025, 4, 6)),
        (f'time {sign} "2025-04-06"', lambda row: order(local(row).date(), date(2025, 4, 6))),
        (f'time {sign} "2025-04-05 09:30"', lambda row: order(row["time"], as_time("2025-04-05 09:30"))),
        (f"days_between(signed_up, time) {sign} 1", filled(lambda gap: order(gap, timedelta(1)), age, blank=False)),
        (
            f'in_range(ip, "{network}")',
            lambda row: row["ip"] not in (None, "hidden") and ip_address(row["ip"]) in ip_network(network),
        ),
    ]
