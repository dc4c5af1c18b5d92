"""Wordings that the checker was developed against: plain ones. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("account", "ACC-#####"), ("account", "ACC-#####"), ("device", "dev_?#?#?#")),
    World(("user", "?*?*?##"), ("shop", "^*?*? ^*??*"), ("device", "D-####"), "EUR", 900),
    World(("account", "########"), ("account", "########"), ("ip", "10.#.##.1#"), "USD", 400_000),
    World(("customer", "C####"), ("merchant", "M###"), ("email", "?*?*?#@example.com")),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day.day} {day:%B %Y}",
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{day:%b}. {day.day}, {day.year}",
        lambda day: f"{day:%Y-%m-%d}",
        lambda day: f"{day:%m/%d/%Y}",
        lambda day: f"{day:%B} {ordinal(day.day)}",
        lambda day: f"the {ordinal(day.day)} of {day:%B}",
        lambda day: f"{day.day} {day:%b}",
    ],
    amounts=[
        "{sign}{value:,.2f}",
        "{code} {value:,.2f}",
        "{value:,.2f} {code}",
        "{value:,.2f} {word}",
        "{sign}{value:.2f}",
    ],
    hedges=["about", "approximately", "roughly"],
)
WORDINGS = {
    "one": """
{p} <sent|tried to send> {a} to {q} on {d}.
On {d}, {q} received {a} from {p}.
A payment of {a} was <made|attempted> by {p} to {q} on {d}.
{a} was transferred from {p} to {q} on {d} at {h}.
{q} was paid {a} by {p} on {d}.
{p} paid {q} {a} on {d}, using {v}.
Transaction {t}, dated {d}, moved {a} from {p} to {q}.
{p}'s {a} transfer to {q} on {d} <went through|did not go through>.
Records show that on {d} {q} was credited with {a}, which came from {p}.
Using {v}, {p} wired {a} to {q}.
On {d}, {p} was debited {a} in favor of {q}.
The {d} payment from {p} to {q} was for {a}.
{p} made a purchase of {a} from {q} on {d}.
{q} charged {p} {a} on {d}.
Funds in the amount of {a} left {p} on {d} and reached {q} the same day.
{p} logged in from {v} on {d}. It then sent {a} to {q}.
{p} initiated a transfer to {q} on {d}. The transfer was for {a}.
The sender was {p} and the recipient was {q}, for {a} on {d}.
{d}: {p} -> {q}, {a} ({t}).
""",
    "tried": """
{p} <attempted to send|sent> {a} to {q} on {d}.
On {d}, a {a} payment from {p} to {q} was <declined|completed>.
{p} tried to pay {q} {a} on {d}, but the payment was blocked.
An attempt by {p} to transfer {a} to {q} failed on {d}.
{p} submitted a payment of {a} to {q} on {d}; it <was not completed|was completed>.
A transfer of {a} to {q}, <unsuccessfully|successfully> initiated by {p}, took place on {d}.
""",
    "same payer": """
{p} paid {a} to {q} on {d} and {a2} to {q2} on {d2}.
{p} sent {a} and {a2} to {q} and {q2}, respectively.
{q} and {q2} received {a} and {a2} respectively from {p}.
After paying {q} {a} on {d}, {p} sent {a2} to {q2} on {d2}.
On {d}, {p} sent {a} to {q}; on {d2}, it sent {a2} to {q2}.
{p} made payments to {q} ({a}, {d}) and {q2} ({a2}, {d2}).
{p} transferred {a} to {q} on {d}, followed by {a2} to {q2} on {d2}.
{p} paid {q} {a} and {q2} {a2}.
{p} sent {a} to {q} on {d}. On {d2}, it paid {q2} a further {a2}.
""",
    "same payee": """
{q} received {a} from {p} on {d} and {a2} from {p2} on {d2}.
{p} and {p2} paid {q} {a} and {a2}, respectively.
{q} was paid by {p} ({a}) and {p2} ({a2}).
Payments of {a} from {p} and {a2} from {p2} were sent to {q}.
{p} paid {a} to {q} on {d}, and {p2} paid it {a2} on {d2}.
""",
    "same pair": """
{p} paid {q} {a} on {d} and {a2} on {d2}.
{p} sent {q} {a} and {a2} on {d} and {d2}, respectively.
{q} received transfers of {a} ({d}) and {a2} ({d2}) from {p}.
""",
    "unrelated": """
{p} paid {a} to {q} and {p2} paid {a2} to {q2}.
While {p} sent {a} to {q} on {d}, {q2} received {a2} from {p2} on {d2}.
On {d}, {a} went from {p} to {q}, and on {d2}, {a2} went from {p2} to {q2}.
""",
    "passed on": """
{p} sent {a} to {q}, which then forwarded {a2} to {q2} on {d2}.
{q} received {a} from {p} on {d} and sent {a2} on to {q2} on {d2}.
After receiving {a} from {p}, {q} moved {a2} to {q2}.
{q}, which had received {a} from {p} on {d}, paid {a2} to {q2}.
""",
    "paid and tried": """
{p} paid {a} to {q} on {d} and <attempted|completed> a payment of {a2} to {q2} on {d2}.
{p}'s payment of {a} to {q} succeeded, but its payment of {a2} to {q2} <was declined|cleared>.
""",
    "payer": """
Between {dfirst} and {dlast}, {p} made {n} payments totaling {s}.
{p} sent a total of {s} to {kq} recipients.
{p} paid out {r} in {n} transactions from {dfirst} to {dlast}.
{n} transfers, worth {s} in all, originated from {p}.
{p} made {n} payments ranging from {alow} to {ahigh}.
The <largest|smallest> payment by {p} was {atop}, sent to {qtop} on {dtop}.
{p} was active from {dfirst} through {dlast}. It sent {s} in total.
{p} made {n} payments. These totalled {s}.
""",
    "payee": """
{q} received {s} from {kp} payers between {dfirst} and {dlast}.
A total of {s} was deposited into {q} across {n} transactions.
{kp} different senders paid {q} a combined {s}.
{q} took in {r} over {n} payments, the largest of which was {atop}.
Payments to {q} amounted to {s}, including {atop} from {ptop} on {dtop}.
""",
    "whole": """
The activity comprised {n} transactions between {dfirst} and {dlast}.
Of the {n} transactions, {ndone} totaling {sdone} were completed and {ntried} totaling {stried} were declined.
<Completed|Declined> payments came to {sdone}, while <failed|successful> ones came to {stried}.
{ntried} of the {n} payments <failed|succeeded>.
The activity began on {dfirst} and ended on {dlast}.
In total, {rdone} was moved, and a further {stried} was attempted.
The scheme involved {kp} payers and {kq} payees.
The <largest|smallest> single transaction was {atop}, paid by {ptop} to {qtop} on {dtop}.
There were {n} transactions ({ndone} completed, {ntried} declined).
""",
    "shared": """
{p1}, {p2} and {p3} all used {v}.
{v} was shared by {kp} {p1:type}.
{kp} {p1:type} ({p1:bare}, {p2:bare} and {p3:bare}) were linked by {v}.
{v} appears in {n} transactions between {dfirst} and {dlast}.
{p1} shared {v} with {p2}.
""",
}
