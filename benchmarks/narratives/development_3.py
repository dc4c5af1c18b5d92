"""Wordings that the checker was developed against: free and idiomatic ones. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("account", "acct_####"), ("account", "acct_####"), ("device", "fp-##??##")),
    World(("customer", "^*?*? ^*?*??"), ("merchant", "^*?*?mart"), ("card", "c####"), "USD", 1_500),
    World(("user", "U######"), ("supplier", "SUP###"), ("phone", "+4477009#####"), "GBP"),
    World(("account", "0##-8#####^#0"), ("account", "0##-8#####^#0"), ("ip", "192.0.2.##"), "EUR", 70_000),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{day:%B} {ordinal(day.day)}, {day.year}",
        lambda day: f"{day:%d %b %Y}",
        lambda day: f"{day:%m/%d/%Y}",
        lambda day: f"{day:%m-%d-%Y}",
        lambda day: f"{day:%Y-%m-%d}",
        lambda day: f"{day:%a} {day.day} {day:%B}",
        lambda day: f"{day:%B} {day.day}",
    ],
    amounts=["{sign}{value:,.2f}", "{sign}{value:.2f}", "{value:,.2f} {code}", "{code} {value:.2f}"],
    hedges=["approximately", "close to", "in the region of", "circa"],
)
WORDINGS = {
    "one": """
Bank records reflect a {a} disbursement by {p} to {q}, effective {d}.
{p} shelled out {a} at {q} on {d}.
{q} picked up {a} from {p} on {d}.
{q} saw {a} come in from {p} on {d}.
A credit of {a} hit {q} on {d}, with {p} as the originating party.
{p} wired the sum of {a} over to {q}, doing so on {d}.
On {d} the holder of {p} instructed us to pay {a} to {q}, which we did.
{a} changed hands on {d}, passing from {p} to {q}.
The ledger for {d} lists {p} as sender, {q} as receiver and {a} as the amount.
{q} ended up with {a} of {p}'s money on {d}.
{p} topped up {q} with {a} on {d}.
{p} pushed through a {a} transfer in favour of {q} (value date {d}).
With {v} as the access point, {p} released {a} to {q} on {d}.
Specifically, on {d} at {h}, {p} effected a transfer of {a} benefiting {q}.
{q} was enriched by {a} on {d} at the expense of {p}.
An amount of {a}, drawn on {p}, was lodged with {q} on {d}.
We observed {p} offloading {a} onto {q} on {d}.
{p} -> {q}: {a} on {d}.
Reference {t} relates to {a} remitted on {d} by {p} for credit to {q}.
For example, {q} booked an inbound {a} from {p} on {d}.
{p} was the source of {a} that {q} took delivery of on {d}.
The counterparty to {p}'s {a} payment of {d} was {q}.
{q} cashed in {a} on {d}, courtesy of {p}.
A {a} order was placed with {q} by {p} on {d}.
{p} checked out at {q} on {d} with a basket worth {a}.
There is a debit of {a} on {p}, dated {d}, and the matching credit is on {q}.
{p} moved money to {q} on {d}; the amount was {a}.
On {d}, {p} authorised a payment to {q} in the sum of {a}.
Money, {a} to be exact, made its way from {p} to {q} on {d}.
{q} received a transfer on {d}. The sender was {p}, and the amount was {a}.
Investigators traced {a} from {p} to {q}, with the transfer dated {d}.
According to our records, {p} transacted {a} with {q} on {d}.
Further review revealed that {p} had sent {q} {a} on {d}.
{p}, a customer of the bank, sent {q} a wire for {a} on {d}.
On {d}, {a} was withdrawn from {p} and deposited into {q}.
{p} swiped for {a} at {q} on {d}.
From {p} came {a} on {d}, bound for {q}.
{q} has {p} to thank for the {a} that arrived on {d}.
Of particular concern is the {a} that {p} passed to {q} on {d}.
The payment identified as {t} was sent on {d}, for {a}, and went to {q}.
{p} logged on with {v} and, at {h} on {d}, fired off {a} to {q}.
Amount {a}, date {d}, originator {p}, beneficiary {q}.
""",
    "tried": """
{p} <had a go at sending|succeeded in sending> {a} to {q} on {d}, <without success|without delay>.
Our controls <intercepted|approved> a {a} payment from {p} to {q} on {d}.
A {a} transfer from {p} to {q} on {d} was <denied|completed>.
On {d}, {p} requested that {a} be sent to {q}, <but the request was turned down|and the request was successful>.
{p} <was unable|was able> to transfer {a} to {q} on {d}.
An <attempted|completed> wire of {a} ({p} to {q}, {d}) is also on record.
The {a} that {p} meant for {q} on {d} <never arrived|arrived>.
{p} put in for a {a} transfer to {q} on {d}, which <did not complete|completed>.
On {d} a charge of {a} by {p} at {q} <was not authorised|went through>.
""",
    "same payer": """
{p} dispensed {a} to {q} on {d} before dispensing {a2} to {q2} on {d2}.
{p} is behind both the {a} sent to {q} on {d} and the {a2} sent to {q2} on {d2}.
Outflows from {p} included {a} to {q} on {d} and {a2} to {q2} on {d2}.
{q} got {a} from {p}; {q2} got {a2}.
First {p} paid {q} {a}, then it paid {q2} {a2}.
In addition to the {a} it sent {q} on {d}, {p} sent {q2} {a2} on {d2}.
{p} split its payments, with {a} going to {q} and {a2} going to {q2}.
On {d}, {p} sent {a} to {q}. This was followed on {d2} by {a2} to {q2}.
""",
    "same payee": """
{q} pulled in {a} from {p} and {a2} from {p2}.
{p} chipped in {a} on {d} and {p2} {a2} on {d2}, all of it going to {q}.
Among the senders to {q} were {p}, with {a}, and {p2}, with {a2}.
{q} was funded by {p} on {d} ({a}) and again by {p2} on {d2} ({a2}).
Like {p}, which paid {q} {a}, {p2} paid {q} {a2}.
""",
    "same pair": """
{p} paid {q} {a} on {d}, and came back on {d2} with {a2} more.
Transfers of {a} on {d} and {a2} on {d2} ran from {p} to {q}.
{p} sent {a} to {q} on {d} and repeated this on {d2} with {a2}.
""",
    "unrelated": """
{p} remitted {a} to {q} on {d}; separately, {p2} remitted {a2} to {q2} on {d2}.
Examples include {a} from {p} to {q} and {a2} from {p2} to {q2}.
{q} banked {a} from {p} on {d}, just as {q2} banked {a2} from {p2} on {d2}.
""",
    "passed on": """
{q} took {a} from {p} on {d}, only to wire {a2} out to {q2} on {d2}.
The trail runs from {p} to {q} ({a}) and onward to {q2} ({a2}).
Once {p} had put {a} into {q}, {q} shipped {a2} to {q2}.
{q} served as a pass-through: {a} in from {p}, {a2} out to {q2}.
""",
    "paid and tried": """
{p} got {a} through to {q} on {d}, but its {a2} to {q2} on {d2} was <stopped|paid too>.
One payment by {p}, for {a}, cleared; another, for {a2}, <did not|cleared as well>.
""",
    "payer": """
{p} racked up {n} payments between {dfirst} and {dlast}, adding up to {s}.
All told, {s} flowed out of {p} in {n} separate transfers.
{p} spread {s} across {kq} beneficiaries.
The {n} debits on {p} sum to {s}.
{p}'s spending came to {r} over {n} purchases.
{p} transacted {n} times, starting {dfirst} and finishing {dlast}.
Payments by {p} varied in size from {alow} up to {ahigh}.
{p} accounts for {s} of the total, in {n} transactions.
At its peak, {p} sent {atop} in one go, to {qtop} on {dtop}.
During the window of {dfirst} to {dlast}, {p} originated {n} wires valued at {s}.
""",
    "payee": """
{q} raked in {s} between {dfirst} and {dlast}.
No fewer than {kp} senders fed {q}, to the tune of {s}.
Inbound volume at {q} was {s} across {n} credits.
{q} was the destination for {n} transfers with a combined value of {s}.
{n} payments converged on {q}, netting it {r}.
The amounts reaching {q} ran from a low of {alow} to a high of {ahigh}.
""",
    "whole": """
We are reporting {n} transactions that span {dfirst} through {dlast}.
The review period runs from {dfirst} to {dlast} and covers {n} transactions.
The amount actually moved was {sdone}; attempts account for a further {stried}.
Total suspicious activity, attempts included, is {s}.
{ndone} out of {n} transactions <settled|were declined>.
The bank <stopped|let through> {ntried} payments worth {stried}.
Things kicked off on {dfirst}, when {p1} sent {a1} to {q1}.
The last of the transactions occurred on {dlast}.
Some {kp} payers and {kq} payees took part.
Transaction count: {n}. Completed value: {sdone}. Attempted value: {stried}.
The <highest|lowest>-value transfer, at {atop}, was from {ptop} to {qtop}.
This Suspicious Activity Report concerns {ndone} completed Wire Transfers totaling {sdone}.
""",
    "shared": """
{p1}, {p2} and {p3} have {v} in common.
The same identifier, {v}, turns up on {kp} {p1:type}.
{v} ties {p1} to {p3}.
{p2} signed in with {v}, and so did {p1}.
Behind {n} of the transactions stands {v}.
{kp} seemingly unrelated {p1:type} relied on {v}.
""",
}
