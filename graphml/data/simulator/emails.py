"""The e-mail address on each simulated transaction. Rings respell a mailbox, and honest people vary theirs a little."""

import numpy as np
import polars as pl
from numpy.random import Generator

from graphml.data.simulator import names

DOMAINS = ("example.com", "example.net", "example.org")
TAGS = ("shop", "bills", "pay", "home", "orders", "me", "1", "2", "3", "7", "12", "22")
EMAIL_ENTITY = 'email = { type = "email" }\n'


def own_emails(rng: Generator, rows: pl.DataFrame) -> dict[str, str]:
    """By account, the address that it signed up with. `rows` are transactions with `ring`, `pattern` and `fraud`."""
    accounts = rows["payer"].unique().sort().to_list()
    emails = {account: _mailbox(rng, account) for account in accounts}
    homes = rows.filter(~pl.col("fraud"), pl.col("address").str.contains(", "))
    homes = homes.group_by("payer", maintain_order=True).agg(pl.col("address").first())
    for household in homes.group_by("address", maintain_order=True).agg("payer")["payer"].to_list():
        if 1 < len(household) < 5 and rng.random() < 0.12:  # one of them reads the mail for all
            emails |= {account: _respelt(rng, emails[household[0]]) for account in household[1:]}
    for members in _own_accounts(rows):
        mailbox = emails[members[0]]
        emails |= {account: _respelt(rng, mailbox) for account in members if rng.random() < 0.75}
    return emails


def emails_on_rows(rng: Generator, rows: pl.DataFrame, own: dict[str, str]) -> pl.Series:
    emails = [own[payer] for payer in rows["payer"]]
    for place in np.flatnonzero(rng.random(len(emails)) < 0.04).tolist():
        emails[place] = _respelt(rng, emails[place])
    # A thief has some receipts sent to a mailbox of their own.
    taken_over = rows.with_row_index("place").filter(pl.col("pattern") == "takeover")
    for places in taken_over.group_by("ring", maintain_order=True).agg("place")["place"].to_list():
        mailbox = _mailbox(rng, names.people(rng, 1)[0])
        for place in places:
            emails[place] = _respelt(rng, mailbox) if rng.random() < 0.5 else emails[place]
    return pl.Series("email", emails, pl.String)


def _own_accounts(rows: pl.DataFrame) -> list[list[str]]:
    """For each ring, the accounts that it opened, and not those of its victims."""
    is_opened = pl.col("fraud").all().over("payer") | (pl.col("pattern") == "sleepers")
    members = rows.filter(is_opened, pl.col("pattern") != "takeover")
    accounts = members.group_by("ring", maintain_order=True).agg(pl.col("payer").unique(maintain_order=True))
    return accounts["payer"].to_list()


def _mailbox(rng: Generator, account: str) -> str:
    given, family, number = account.lower().split()
    return f"{given}{rng.choice(['.', '_', ''])}{family}{number.strip('()')}@{rng.choice(DOMAINS)}"


def _respelt(rng: Generator, email: str) -> str:
    name, domain = email.split("@")
    name = name.partition("+")[0]
    return f"{name.title() if rng.random() < 0.2 else name}+{rng.choice(TAGS)}@{domain}"
