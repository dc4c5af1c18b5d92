"""Typologies: the kinds of crime that a rule looks for and a verdict finds."""

from django.db import models


class Typology(models.TextChoices):
    ACCOUNT_TAKEOVER = "account_takeover", "Account takeover"
    STOLEN_CARDS = "stolen_cards", "Stolen cards"
    CARD_TESTING = "card_testing", "Card testing"
    IDENTITY_FRAUD = "identity_fraud", "Identity fraud"
    ACCOUNT_FARM = "account_farm", "Account farm"
    SLEEPER_ACCOUNTS = "sleeper_accounts", "Sleeper accounts"
    COLLUSION = "collusion"
    SCAM = "scam"
    REFUND_ABUSE = "refund_abuse", "Refund abuse"
    MONEY_MULES = "money_mules", "Money mules"
    LAYERING = "layering"
    STRUCTURING = "structuring"
    PASS_THROUGH = "pass_through", "Pass-through"
    DORMANT_ACCOUNT = "dormant_account", "Dormant account"
    LISTED_COUNTRY = "listed_country", "Listed country"
    OTHER = "other"


LAUNDERING = frozenset(
    {
        *(Typology.MONEY_MULES, Typology.LAYERING, Typology.STRUCTURING),
        *(Typology.PASS_THROUGH, Typology.DORMANT_ACCOUNT, Typology.LISTED_COUNTRY),
    }
)
