"""Wordings that the checker was developed against: an investigator's prose. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("account", "A######"), ("account", "A######"), ("device", "DEV###")),
    World(("user", "user_###"), ("shop", "shop_##"), ("email", "?*?*?.?*?@example.org"), "USD", 700),
    World(("customer", "#########"), ("merchant", "^*?*? & ^*?*"), ("device", "?#?#?#?#?#"), "EUR"),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{day.day} {day:%B %Y}",
        lambda day: f"{day:%Y-%m-%d}",
        lambda day: f"{day.month}/{day.day}/{day.year}",
        lambda day: f"{day:%b} {ordinal(day.day)}",
    ],
    amounts=["{sign}{value:,.2f}", "{code} {value:,.2f}", "{value:,.2f} {word}"],
    hedges=["about", "roughly", "approximately"],
)
WORDINGS = {
    "one": """
Analysis of the account history disclosed a {a} transfer on {d} from {p} to {q}.
{q}'s statement shows {a} arriving from {p} on {d}.
{p}'s statement shows {a} leaving for {q} on {d}.
{p} completed an online transfer to {q} for {a} on {d}, with no stated purpose.
On {d}, funds totaling {a} were moved out of {p} and credited to {q}.
{q} was sent {a} by {p} on {d}.
{p} was charged {a} by {q} on {d}.
{p} processed a payment to {q} in the amount of {a} on {d}.
{q} processed a payment from {p} in the amount of {a} on {d}.
As an illustration, consider {t}: {a}, sent {d}, {p} to {q}.
{p} and {q} transacted on {d}, with the former paying the latter {a}.
{q}, on {d}, obtained {a} out of {p}.
An ACH credit for {a}, originated by {p}, posted to {q} on {d}.
The transfer that {p} made on {d} put {a} in {q}.
Shortly after {h} on {d}, {p} cleared {a} to {q}.
On {d} a session on {v} ended with {p} sending {a} to {q}.
{p} has no known relationship with {q}, yet sent it {a} on {d}.
Without any apparent business reason, {p} paid {a} to {q} on {d}.
A transaction between {p} (payer) and {q} (payee) for {a} was recorded on {d}.
{d} - {a} - from {p} - to {q}.
{a} is what {q} got from {p} on {d}.
The bank honored {p}'s instruction of {d} to remit {a} to {q}.
{p} purchased goods worth {a} at {q} on {d}.
{q} sold {a} of merchandise to {p} on {d}.
A deposit was made to {q} on {d}; it came from {p} and amounted to {a}.
Value of {a} was conveyed to {q} by {p} on {d}.
{p} is shown as the remitter of {a} on {d}, and {q} as the beneficiary.
The alert was triggered by a {a} payment from {p} to {q} on {d}.
{p} sent money to {q} on {d}, namely {a}.
We note that {q} secured {a} from {p} as of {d}.
""",
    "tried": """
{p} initiated a {a} transfer to {q} on {d} that <was ultimately declined|was ultimately completed>.
On {d}, an effort by {p} to pay {q} {a} <failed|succeeded>.
{a} <was attempted, but not completed,|was completed> from {p} to {q} on {d}.
<A declined|A settled> transaction of {a} on {d} involved {p} as payer and {q} as payee.
{p} <could not complete|completed> a {a} purchase at {q} on {d}.
The system <prevented {p} from sending|recorded that {p} sent> {a} to {q} on {d}.
{q} <did not receive|received> the {a} that {p} sent on {d}<, as it was declined|>.
""",
    "same payer": """
{p} made a {a} payment to {q} on {d} and a {a2} payment to {q2} on {d2}.
{p} disbursed {a} ({q}, {d}) and {a2} ({q2}, {d2}).
{q} was paid {a} and {q2} was paid {a2}, each time by {p}.
Starting with {a} to {q} on {d}, {p} continued with {a2} to {q2} on {d2}.
{p} transferred {a} to {q} on {d}. Later, on {d2}, the same {p:bare} transferred {a2} to {q2}.
On {d} {p} paid {q} ({a}), and on {d2} it paid {q2} ({a2}).
""",
    "same payee": """
{q} received funds from {p} ({a} on {d}) as well as from {p2} ({a2} on {d2}).
{p} contributed {a} and {p2} contributed {a2} to {q}.
Incoming payments at {q} include one of {a} by {p} and one of {a2} by {p2}.
{p} sent {q} {a} on {d}; {p2} followed on {d2} with {a2}.
""",
    "same pair": """
{q} received {a} on {d} and {a2} on {d2}, both from {p}.
{p} wired {a} to {q} on {d} and another {a2} on {d2}.
""",
    "unrelated": """
On {d} {p} paid {q} {a}, and on {d2} {p2} paid {q2} {a2}.
{a} was sent by {p} to {q}; {a2} was sent by {p2} to {q2}.
""",
    "passed on": """
{q} was credited {a} from {p} on {d}, and debited {a2} to {q2} on {d2}.
Funds entered {q} from {p} ({a}) and exited to {q2} ({a2}).
Following receipt of {a} from {p}, {q} transferred {a2} to {q2}.
""",
    "paid and tried": """
{p} successfully sent {a} to {q} and <unsuccessfully|successfully> sent {a2} to {q2}.
While the {a} payment by {p} on {d} settled, the {a2} payment on {d2} <was rejected|also settled>.
""",
    "payer": """
{p} conducted {n} outgoing transfers totaling {s} from {dfirst} to {dlast}.
The total sent by {p} was {s}.
{p} sent money {n} times, for a sum of {s}.
{s} in total left {p}, divided among {kq} payees.
Between {dfirst} and {dlast}, {p} spent {r}.
{p}'s {n} payments had a cumulative value of {s}, the <largest|smallest> being {atop}.
The number of payments made by {p} is {n}.
{p} first transacted on {dfirst} and last transacted on {dlast}.
""",
    "payee": """
{q} received {n} incoming transfers from {kp} distinct senders, totaling {s}.
Deposits to {q} totaled {s} during the period from {dfirst} to {dlast}.
In aggregate, {kp} payers transferred {s} to {q}.
{q} was paid {n} times for {s} overall.
The funds received by {q} ({s}) came from {kp} payers.
""",
    "whole": """
Between {dfirst} and {dlast}, the bank identified {n} suspicious transactions.
A total of {ndone} transactions, amounting to {sdone}, were <completed|declined>.
In addition, {ntried} transactions amounting to {stried} were <attempted|completed>.
The date range of the suspicious activity is {dfirst} to {dlast}.
The {n} transactions had a face value of {s}, of which {sdone} was completed.
Actual losses were {sdone}, and attempted losses were {stried}.
The activity was first observed on {dfirst} and continued until {dlast}.
Payments came from {kp} different payers and went to {kq} different payees.
The biggest payment of all, {atop}, took place on {dtop}.
""",
    "shared": """
{p1}, {p2}, and {p3} were all accessed using {v}.
{v} was observed on transactions by {p1} and {p2}.
The link between {p1} and {p3} is {v}.
{kp} {p1:type} have used {v}.
A common identifier ({v}) was present in {n} transactions.
""",
}
