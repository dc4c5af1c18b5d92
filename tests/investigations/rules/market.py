"""A seeded online market with honest look-alikes, and attacks on it of which a first part has been seen."""

import random
from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 1, tzinfo=UTC)
DAYS = 30
BIN = "453201"
MAPPING = """
id = "id"
time = "time"
amount = "amount"
currency = "USD"
label = "fraud"
label_delay = "1s"
features = ["card_bin", "category", "country", "billing_country", "order_number"]
[entities]
user = { type = "user", role = "payer" }
shop = { type = "shop", role = "payee" }
card = { type = "card" }
device = { type = "device" }
ip = { type = "ip" }
email = { type = "email" }
"""
CATEGORIES = ["food", "games", "fashion", "gift cards", "travel"]
COUNTRIES = ["US", "US", "US", "GB", "DE", "BR"]


class Market:
    def __init__(self, seed, customers=500):
        self.random, self.rows = random.Random(seed), []
        self.bins = [str(self.random.randrange(400000, 560000)) for _ in range(12)]
        self.customers = [self.person(**({"card_bin": BIN} if number < 66 else {})) for number in range(customers)]
        for customer in self.customers:
            for _ in range(self.random.randint(1, 6)):
                abroad = {"country": self.random.choice(COUNTRIES)} if self.random.random() < 0.08 else {}
                self.pay(customer | abroad, self.random.uniform(0, DAYS * 24), fraud="0")

    def token(self):
        return f"{self.random.getrandbits(40):x}"

    def person(self, **cells):
        pick, country = self.random, self.random.choice(COUNTRIES)
        return {
            **{name: f"{name[0]}{self.token()}" for name in ("user", "card", "device")},
            "ip": ".".join(str(pick.randrange(11, 99)) for _ in range(4)),
            "email": f"{self.token()}@{pick.choice(['mail', 'post', 'inbox'])}.example",
            "card_bin": pick.choice(self.bins),
            "country": country,
            "billing_country": country,
        } | cells

    def pay(self, person, hours, **cells):
        pick = self.random
        amount = pick.uniform(0.5, 3) if pick.random() < 0.06 else pick.lognormvariate(3.8, 1.1)
        row = {"id": self.token(), "time": (START + timedelta(hours=hours)).isoformat(timespec="seconds")}
        row |= {"amount": f"{amount:.2f}", "shop": f"s{pick.randrange(15)}", "category": pick.choice(CATEGORIES)}
        self.rows.append(row | person | {"order_number": str(int(hours * 50)), "fraud": ""} | cells)
        return row["id"]

    def card_tests(self):
        """Tiny payments on one BIN, each with a new card, name, device and address."""
        return [
            self.pay(self.person(card_bin=BIN), 690 + number / 40, amount=f"{self.random.uniform(0.5, 1.9):.2f}")
            for number in range(400)
        ]

    def takeovers(self):
        """Old customers buy dear gift cards from abroad, over ten days."""
        victims = self.random.sample(self.customers, 80)
        return [
            self.pay(
                victim | {"device": self.token(), "country": self.random.choice(["NG", "RO", "VN", "ID", "UA", "PH"])},
                480 + 3 * number,
                category="gift cards",
                amount=str(self.random.randrange(150, 500)),
            )
            for number, victim in enumerate(victims)
        ]

    def device_farm(self):
        """Ordinary payments of new accounts, twelve to a device, which is then thrown away."""
        devices = [f"d{self.token()}" for _ in range(16)]
        return [self.pay(self.person(device=devices[number // 12]), 600 + number / 2) for number in range(192)]
