"""The names of ring patterns and members' roles. Pages import this, so it imports no array library."""

from enum import StrEnum


class Pattern(StrEnum):
    ACCOUNT_FARM = "account farm"
    ACCOUNT_TAKEOVER = "account takeover"
    SLEEPER_ACCOUNTS = "sleeper accounts"
    COLLUSION = "buyer-seller collusion"
    IDENTITY_CHAIN = "identity chain"
    FAN_IN = "fan-in"
    FAN_OUT = "fan-out"
    CYCLE = "cycle"
    SCATTER_GATHER = "scatter-gather"
    GATHER_SCATTER = "gather-scatter"
    BIPARTITE = "bipartite"
    LAYERED = "layered"


class MemberRole(StrEnum):
    ORGANISER = "organiser"
    MULE = "mule"
    VICTIM = "victim"
    BYSTANDER = "bystander"
