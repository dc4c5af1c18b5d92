"""What else a simulated company knows of its customers: their e-mail addresses, sign-ins and profiles."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from graphml.data.simulator.emails import EMAIL_ENTITY, emails_on_rows, own_emails
from graphml.data.simulator.sign_ins import SIGN_INS_MAPPING, sign_ins
from graphml.data.simulator.simulation import TIME_FORMAT, Simulation

KYC_LEVELS = {"basic": 0.3, "verified": 0.6, "enhanced": 0.1}
RISK_RATINGS = {"low": 0.8, "medium": 0.17, "high": 0.03}


@dataclass(frozen=True)
class CustomerData:
    simulation: Simulation  # whose transactions have an `email`
    sign_ins: pl.DataFrame  # id, at, account, kind, device, ip
    profiles: pl.DataFrame  # account, name, email, kyc_level, risk_rating

    def write_sign_ins(self, folder: Path) -> tuple[Path, Path]:
        """A CSV file and its mapping."""
        folder.mkdir(parents=True, exist_ok=True)
        events, mapping = folder / "sign-ins.csv", folder / "sign-ins.toml"
        self.sign_ins.write_csv(events, datetime_format=TIME_FORMAT)
        mapping.write_text(SIGN_INS_MAPPING, encoding="utf-8")
        return events, mapping


def simulate_customers(simulation: Simulation, seed: int = 0) -> CustomerData:
    """Its random numbers are its own, so the transactions stay as they are."""
    for_emails, for_sign_ins, for_profiles = np.random.default_rng([seed, 1]).spawn(3)
    rows = simulation.transactions.join(simulation.rings, on="id", how="left", maintain_order="left")
    rows = rows.cast({"pattern": pl.String}).with_columns(fraud=pl.col("id").is_in(simulation.frauds.implode()))
    emails = own_emails(for_emails, rows)
    transactions = simulation.transactions.clone()
    transactions.insert_column(transactions.columns.index("address") + 1, emails_on_rows(for_emails, rows, emails))
    mapping = simulation.mapping.replace("\n[outcomes]", f"{EMAIL_ENTITY}\n[outcomes]")

    def drawn(shares: dict[str, float]) -> pl.Series:
        return pl.Series(for_profiles.choice(list(shares), len(emails), p=list(shares.values())))

    profiles = pl.DataFrame({"account": list(emails)}).with_columns(
        name=pl.col("account").str.replace(r" \(\d+\)$", ""),
        email=pl.Series(list(emails.values())),
        kyc_level=drawn(KYC_LEVELS),
        risk_rating=drawn(RISK_RATINGS),
    )
    with_emails = replace(simulation, transactions=transactions, mapping=mapping)
    return CustomerData(with_emails, sign_ins(for_sign_ins, rows), profiles)
