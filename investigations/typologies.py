"""Which typology each ring pattern suggests."""

from graphml.rings.enums import Pattern
from scoring.typologies import Typology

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
