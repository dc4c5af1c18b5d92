"""A small evidence sheet, made with no database."""

from datetime import UTC, datetime
from decimal import Decimal

from investigations.activity import ActivityRow, Party, ReviewStatus
from investigations.reports.evidence import Evidence, EvidenceMember, Particulars, Remark, Review, RingPattern

NOW = datetime(2024, 4, 2, 12, tzinfo=UTC)
A1, A2, A3, MULE, BOSS = (Party(n, "account", f"ACC-{n}00{n}") for n in range(1, 6))
SHOP, DEVICE, OTHER = Party(6, "shop", "Café Müller"), Party(7, "device", "dev-77a"), Party(8, "device", "dev-12b")
PHONE, CARD = Party(9, "phone", "+14155550123"), Party(10, "card", "•••• 4242")
ROWS = [
    ("03-01 09:15", A1, MULE, "1200.00", "USD", True, [DEVICE]),
    ("03-01 14:40", A2, MULE, "850.50", "USD", True, [DEVICE, PHONE]),
    ("03-02 10:05", A3, MULE, "2431.75", "USD", True, [DEVICE]),
    ("03-04 08:00", A1, MULE, "975.25", "USD", True, [DEVICE]),
    ("03-04 11:30", A2, MULE, "3000.00", "USD", False, [DEVICE, PHONE]),
    ("03-05 16:20", MULE, BOSS, "5200.00", "USD", True, [OTHER]),
    ("03-09 19:45", BOSS, SHOP, "640.10", "EUR", True, [OTHER, CARD]),
    ("03-12 07:10", BOSS, SHOP, "1234567.89", "USD", False, [OTHER, CARD]),
]


def entry(seq, time, payer, payee, amount, currency, completed, identifiers):
    """`completed` is None for a pending one."""
    parties = {"payer": payer, "payee": payee} | {party.type: party for party in identifiers}
    return ActivityRow(
        *(seq, f"TX-90{seq}", time, Decimal(amount), currency, float(amount), bool(completed)),
        *(0.9, None, ReviewStatus.FRAUD),
        *({name: party for name, party in parties.items() if party}, payer, payee),
        pending=completed is None,
    )


SHEET = Evidence(
    case=7,
    timezone="UTC",
    transactions=[
        entry(seq, datetime.fromisoformat(f"2024-{time}Z"), *rest) for seq, (time, *rest) in enumerate(ROWS, 1)
    ],
    subjects=[
        EvidenceMember(party=BOSS, role="organiser", decided=True),
        EvidenceMember(party=MULE, role="mule", decided=True),
    ],
    victims=[EvidenceMember(party=A1, role="victim", decided=True)],
    patterns=[RingPattern(ring=2, pattern="fan-in", words="a fan-in pattern")],
    reviews=[Review(alert=3, title="Ring 2", verdict="fraud", reason="One device ties them.", decided_at=NOW)],
    notes=[Remark(id=1, author="ana", at=NOW, text="The victim called on 20 March 2024 about a loss of $7,777.")],
    particulars=[
        Particulars(entity=BOSS.id, names=["Viktor Hale"], details=["12 Elm Street", "Reno", "1980-05-17"]),
        Particulars(names=["Harbor Trust Bank"]),
        Particulars(details=["31000055053784", "USD 11,349", "EUR 1 = USD 1.08"]),
    ],
).with_fact(
    "The holder of ACC-1001 told Maria Lopez on 18 March 2024 that she had lost $2,500.", "Call log", "ana", NOW
)
