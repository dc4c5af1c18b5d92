"""Typologies: what kind of crime a verdict of fraud found, and which one each ring pattern suggests."""

from django.db import models

from graphml.rings.enums import Pattern


class Typology(models.TextChoices):
    ACCOUNT_TAKEOVER = "account_takeover", "Account takeover"
    STOLEN_CARDS = "stolen_cards", "Stolen cards"
    CARD_TESTING = "card_testing", "Card testing"
    IDENTITY_FRAUD = "identity_fraud", "Identity fraud"
    ACCOUNT_FARM = "account_farm", "Account farm"
    SLEEPER_ACCOUNTS = "sleeper_accounts", "Sleeper accounts"
    COLLUSION = "collusion"
    SCAM = "scam"
    MONEY_MULES = "money_mules", "Money mules"
    LAYERING = "layering"
    STRUCTURING = "structuring"
    OTHER = "other"


_OF_PATTERN: dict[str, Typology] = {
    Pattern.ACCOUNT_FARM: Typology.ACCOUNT_FARM,
    Pattern.ACCOUNT_TAKEOVER: Typology.ACCOUNT_TAKEOVER,
    Pattern.SLEEPER_ACCOUNTS: Typology.SLEEPER_ACCOUNTS,
    Pattern.COLLUSION: Typology.COLLUSION,
    Pattern.IDENTITY_CHAIN: Typology.IDENTITY_FRAUD,
    **dict.fromkeys((Pattern.FAN_IN, Pattern.FAN_OUT, Pattern.GATHER_SCATTER), Typology.MONEY_MULES),
    **dict.fromkeys((Pattern.CYCLE, Pattern.SCATTER_GATHER, Pattern.BIPARTITE, Pattern.LAYERED), Typology.LAYERING),
}


def suggested_typology(pattern: str) -> str:
    """Blank for an alert that is on no ring, or on a ring with no known pattern."""
    return str(_OF_PATTERN.get(pattern, ""))
