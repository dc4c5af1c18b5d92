"""FinCEN's codes. Here and beside this file, a page is one of its SAR XML user guide 1.6."""

from graphml.rings.enums import Pattern

REGULATORS = {
    "1": "Federal Reserve",
    "2": "FDIC",
    "3": "NCUA",
    "4": "OCC",
    "6": "SEC",
    "7": "IRS",
    "9": "CFTC",
    "13": "FHFA",
    "99": "No federal regulator",
}
# A subtype, where FinCEN asks for one, follows the slash.
ORGANIZATIONS = {
    "2": "Depository institution",
    "4": "Money services business",
    "11": "Loan or finance company",
    "3": "Insurance company",
    "12": "Housing GSE",
    "1/101": "Casino, state licensed",
    "1/102": "Casino, tribal",
    "1/103": "Card club",
    "5/535": "Securities: clearing broker",
    "5/540": "Securities: introducing broker",
    "5/541": "Securities: execution-only broker",
    "5/542": "Securities: self-clearing broker",
    "5/514": "Investment adviser",
    "5/539": "Investment company",
    "5/508": "Futures commission merchant",
    "5/533": "Retail foreign exchange dealer",
    "999": "Another kind",
}
OTHER_ORGANIZATION = "999"
TIN_TYPES = {"1": "SSN or ITIN", "2": "EIN", "9": "Foreign"}
EIN, FOREIGN_TIN = "2", "9"
# The IRS examines casinos, insurers and money services (p. 164).
IRS, EXAMINED_BY_IRS = "7", ("1", "3", "4")
CASINO = "1"

RELATIONSHIPS = {
    "customer": "Our customer",
    "none": "No relationship to us",
    "borrower": "Borrower",
    "agent": "Agent",
    "accountant": "Accountant",
    "appraiser": "Appraiser",
    "attorney": "Attorney",
    "employee": "Employee",
    "officer": "Officer",
    "director": "Director",
    "owner": "Owner or controlling shareholder",
    "other": "Another relationship",
}
INSIDERS = ("employee", "officer", "director", "owner")
INSIDER_STATUSES = {
    "continues": "It continues",
    "terminated": "Terminated",
    "suspended": "Suspended or barred",
    "resigned": "Resigned",
}

# By heading; each key is a type and a subtype.
ACTIVITY_GROUPS = {
    "Fraud": {
        "3/305": "Credit or debit card",
        "3/320": "ACH",
        "3/312": "Wire transfer",
        "3/301": "Check",
        "3/304": "Consumer loan",
        "3/321": "Business loan",
        "3/322": "Advance fee",
        "3/309": "Mass marketing",
        "3/324": "Ponzi scheme",
    },
    "Money laundering": {
        "8/824": "Funnel account",
        "8/807": "Suspicious use of multiple accounts",
        "8/805": "Suspicious EFT or wire transfers",
        "8/809": "Third-party transactors",
        "8/812": "Out of pattern for the customer",
        "8/821": "Source of funds",
        "8/822": "Exchange of currencies",
        "8/823": "Trade-based laundering",
    },
    "Other activity": {
        "9/920": "Account takeover",
        "9/905": "Identity theft",
        "9/911": "People working together",
        "9/921": "Elder financial exploitation",
        "9/925": "No apparent lawful purpose",
        "9/903": "Embezzlement or theft",
        "9/913": "Unlicensed money services",
        "9/927": "Human trafficking",
        "9/928": "High-risk jurisdiction",
    },
    "Structuring, identity and cyber": {
        "1/114": "Below the CTR threshold",
        "1/113": "Below the recordkeeping threshold",
        "4/402": "Several people with similar identities",
        "4/405": "One person with several identities",
        "4/409": "Questionable or false identification",
        "11/1102": "Cyber event against customers",
        "11/1101": "Cyber event against the institution",
        "7/701": "Terrorist financing",
    },
}
ACTIVITIES = {code: name for group in ACTIVITY_GROUPS.values() for code, name in group.items()}
OTHER_ACTIVITY = "9/9999"
CARD_FRAUD = "3/305"
CYBER_EVENT = "11/"
ACTIVITIES_OF_PATTERN: dict[str, tuple[str, ...]] = {
    Pattern.ACCOUNT_FARM: ("8/807",),
    Pattern.ACCOUNT_TAKEOVER: ("9/920",),
    Pattern.SLEEPER_ACCOUNTS: ("8/807", "8/812"),
    Pattern.COLLUSION: ("9/911",),
    Pattern.IDENTITY_CHAIN: ("4/402",),
    Pattern.FAN_IN: ("8/824", "8/805"),
    Pattern.GATHER_SCATTER: ("8/824", "8/805", "9/911"),
    **dict.fromkeys(
        (Pattern.FAN_OUT, Pattern.CYCLE, Pattern.SCATTER_GATHER, Pattern.BIPARTITE, Pattern.LAYERED),
        ("8/807", "8/805", "9/911"),
    ),
}

# Placeholders that FinCEN refuses in any field, with their usual variants (p. 143).
BANNED = {
    "AKA",
    "COMPUTER GENERATED",
    "CUSTOMER",
    "DBA",
    "N/A",
    "NON CUSTOMER",
    "NONE",
    "NOT APPLICABLE",
    "NOT AVAILABLE",
    "NOT KNOWN",
    "OTHER",
    "SAME",
    "SAME AS ABOVE",
    "SEE ABOVE",
    "SEE NARRATIVE",
    "SIGNATURE CARD",
    "T/A",
    "UNKNOWN",
    "VARIOUS",
    "XX",
}
