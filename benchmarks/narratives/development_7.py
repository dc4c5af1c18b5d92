"""Wordings that the checker was developed against: varied ones. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("account", "SAV#######"), ("account", "SAV#######"), ("device", "android_#?#?#"), "USD", 12_000),
    World(("member", "^*?* ^*??*?"), ("retailer", "^*?*?* Trading"), ("phone", "+1646555####"), "USD", 2_000),
    World(("customer", "cust-####"), ("shop", "?*?*?*store"), ("card", "pm_?#?#?#"), "EUR", 800),
    World(("account", "##-##-######"), ("account", "##-##-######"), ("ip", "203.0.113.##"), "GBP", 250_000),
    World(("buyer", "B#####"), ("seller", "S#####"), ("email", "?*?*?.##@example.com")),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{ordinal(day.day)} of {day:%B}, {day.year}",
        lambda day: f"{day:%m/%d/%y}",
        lambda day: f"{day:%Y-%m-%d}",
        lambda day: f"{day.day} {day:%b %Y}",
        lambda day: f"{day:%a}, {day:%b} {day.day}",
        lambda day: f"{day:%B} {ordinal(day.day)}",
    ],
    amounts=["{sign}{value:,.2f}", "{code} {value:,.2f}", "{value:,.2f} {word}", "{sign}{value:.2f} {code}"],
    hedges=["approximately", "about", "around", "roughly"],
)
WORDINGS = {
    "one": """
{p} caused a transfer of {a} to be made to {q} on {d}.
On {d}, {q} was credited with a transfer from {p} worth {a}.
A look at {d} shows {a} going to {q} from {p}.
{a} was wired by {p} on {d}, and the receiving party was {q}.
{p} issued a payment of {a}, dated {d}, naming {q} as the payee.
The transfer with reference {t} took {a} to {q}.
{q} accepted a {a} deposit from {p} at {h} on {d}.
Monitoring picked up a payment by {p} to {q} on {d}, valued at {a}.
{p} handed {a} over to {q} on {d}.
In a transaction that stood out, {q} received {a} on {d} from {p}.
Connecting from {v}, {p} paid {a} into {q} on {d}.
{p} bought {a} worth of goods from {q} on {d}.
The funds ({a}) were remitted by {p} and landed with {q} on {d}.
{d} was the date of a {a} transfer between {p}, which sent it, and {q}.
{q} shows a receipt of {a} on {d}, originating from {p}.
We confirmed that {p} did send {a} to {q} on {d}.
On {d}, {p} made an unexplained payment of {a} to {q}.
{p} shifted {a} across to {q} on {d}, leaving little behind.
A sum of {a} belonging to {p} was paid to {q} on {d}.
{q} benefited from a {a} payment by {p} on {d}.
{p} paid {q} on {d}, the amount being {a}.
Consistent with this pattern, {p} funneled {a} to {q} on {d}.
The outgoing wire of {d} from {p} was in the amount of {a} and was payable to {q}.
{p} sent {a} on {d}. The money went to {q}.
Through a mobile transfer on {d}, {q} got {a} from {p}.
{p} is the account that paid {a} to {q} on {d}.
On {d} ({h}), {p} made a transfer to {q} totaling {a}.
{q} was handed {a} by {p} on {d}.
A charge of {a} from {q} appeared on {p} on {d}.
Per transaction {t}, {p} owed and paid {q} {a}.
""",
    "tried": """
{p} <sought unsuccessfully to wire|wired> {a} to {q} on {d}.
On {d}, a transfer of {a} from {p} to {q} was <attempted and refused|sent and completed>.
The {a} payment to {q} that {p} started on {d} <was cancelled|was settled>.
{p} <failed|succeeded> in an effort to move {a} to {q} on {d}.
We <blocked|completed> {p}'s transfer of {a} to {q} on {d}.
A payment to {q} of {a}, from {p}, <was never completed|was completed>.
""",
    "same payer": """
{p} remitted {a} to {q} on {d}, and on {d2} remitted {a2} to {q2}.
From {p}, {q} received {a} and {q2} received {a2}.
{p}'s payments included {a} to {q} ({d}) and {a2} to {q2} ({d2}).
{p} began with {a} to {q} and later sent {a2} to {q2}.
On {d}, {p} paid {q} {a}. It paid {q2} {a2} on {d2}.
A payment of {a} to {q} and a payment of {a2} to {q2} both came from {p}.
""",
    "same payee": """
{p} deposited {a} into {q} on {d}, and {p2} deposited {a2} on {d2}.
{q} benefited from {a} sent by {p} and {a2} sent by {p2}.
{q} received {a} ({p}, {d}) and {a2} ({p2}, {d2}).
After {p} paid {q} {a}, {p2} paid it {a2}.
""",
    "same pair": """
{q} received {a} from {p} on {d}, followed on {d2} by {a2}.
{p} transferred {a} ({d}) and then {a2} ({d2}) to {q}.
""",
    "unrelated": """
{q} was paid {a} by {p} on {d}; {q2} was paid {a2} by {p2} on {d2}.
We saw {p} send {a} to {q} and {p2} send {a2} to {q2}.
""",
    "passed on": """
{q} got {a} from {p} on {d} and by {d2} had sent {a2} to {q2}.
{a} came into {q} from {p}, and {a2} went out to {q2}.
{p} paid {q} {a}; {q}, in turn, paid {q2} {a2}.
""",
    "paid and tried": """
{p} managed to pay {a} to {q}, though its transfer of {a2} to {q2} <was rejected|was completed too>.
After a completed payment of {a} on {d}, {p} <attempted|completed> one of {a2} on {d2}.
""",
    "payer": """
{p} executed {n} transfers from {dfirst} to {dlast}, worth a combined {s}.
The {n} payments from {p} add up to {s}.
{p} distributed {s} among {kq} recipients.
Altogether, {p} paid out {r}.
{p} sent amounts from {alow} to {ahigh}.
On {dtop}, {p} made its <largest|smallest> payment, {atop}.
Total outgoing funds for {p}: {s}.
{p} made payments on {n} separate occasions, totaling {s}.
""",
    "payee": """
{q} was credited with {n} payments that total {s}.
A sum total of {s} reached {q} from {kp} senders.
{q}'s receipts between {dfirst} and {dlast} were {s}.
{n} transfers were sent to {q}, for {r} in all.
{kp} payers together paid {q} {s}.
""",
    "whole": """
The case comprises {n} transactions, the earliest on {dfirst} and the latest on {dlast}.
{ndone} payments <were completed|failed>, moving {sdone}.
<Unsuccessful|Successful> transactions amounted to {stried}.
In all there were {n} transactions, and {ntried} <were declined|were completed>.
The reported activity covers the period {dfirst} through {dlast}.
{kp} payers and {kq} payees were involved.
The <highest|lowest> amount in any one transaction was {atop}.
The value of the completed payments is {rdone}.
""",
    "shared": """
{v} was used by {p1} as well as by {p2}.
{p1}, {p2} and {p3} each logged in with {v}.
A total of {kp} {p1:type} made use of {v}.
{p2} and {p3} can be tied together through {v}.
{n} transactions carry {v}.
""",
}
