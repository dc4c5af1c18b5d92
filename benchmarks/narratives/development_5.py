"""Wordings that the checker was developed against: long and roundabout ones. They are model-written."""

from narratives.development_4 import STYLES, WORLDS

__all__ = ["STYLES", "WORDINGS", "WORLDS"]

WORDINGS = {
    "one": """
The first red flag that we noticed was a transfer of {a} from {p} to {q}, made on {d}.
Transaction records indicate that, on {d}, {q} was the recipient of {a} sent from {p}.
In a single transaction on {d}, {p} moved {a} into {q}.
{p} (the originator) remitted {a} to {q} (the beneficiary) on {d}.
One such payment, {a} on {d}, went from {p} to {q} and was completed without incident.
On {d}, {p} used {v} to send {a} to {q}, an account with which it had no prior dealings.
{q}, the ultimate beneficiary, took in {a} from {p} on {d}.
There was no invoice for the {a} that {p} paid {q} on {d}.
It is unclear why {p} would send {a} to {q}, but it did so on {d}.
{p} drew down {a} on {d} in order to pay {q}.
The balance of {q} rose by {a} on {d} following a transfer from {p}.
On {d}, {p} opened the app and sent {a} to {q}.
{p} told the bank to pay {q} {a} on {d}.
Among other things, {p} paid {a} to {q} on {d}.
Finally, on {d}, {q} took {a} off {p}.
{q} is listed as payee on a {a} item dated {d} and drawn by {p}.
Our systems flagged {p} on {d} after it transferred {a} to {q}.
As recently as {d}, {p} was sending money ({a}) to {q}.
{p} lost {a} to {q} on {d}.
A single {a} wire links {p}, the sender, with {q}, the receiver, on {d}.
{d} marks the day on which {q} was wired {a} by {p}.
By means of {v}, a {a} payment was sent from {p} to {q} at {h}.
The money - {a} - went to {q}, and it was {p} that sent it, on {d}.
Then came a {a} transfer, {p} to {q}, on {d}.
{p} did, however, pay {q} {a} on {d}.
{q} refunded nothing of the {a} it received from {p} on {d}.
At the heart of the case is {t}, by which {p} sent {q} {a}.
{p} transfers {a} to {q} on {d}.
{p} wires {a} to {q} on {d}.
On {d}, {p} deposits {a} into {q}.
""",
    "tried": """
On {d}, {p} <tried, unsuccessfully, to send|sent> {a} to {q}.
{p}'s attempt on {d} to pay {q} {a} <came to nothing|succeeded>.
A payment of {a} to {q} was requested by {p} on {d} but <not carried out|completed>.
{q} <was the intended recipient of a blocked|received a> {a} transfer from {p} on {d}.
Fraud controls <declined|passed> the {a} transfer that {p} sent to {q} on {d}.
""",
    "same payer": """
{p} sent {a} to {q} on {d} and, not long after, {a2} to {q2} on {d2}.
For instance, {p} paid {q} {a} on {d} and {q2} {a2} on {d2}.
{q} and {q2} were both paid by {p}: the first {a}, the second {a2}.
Besides {a} to {q}, {p} also moved {a2} to {q2}.
{p} made the following transfers: {a} to {q} on {d}; {a2} to {q2} on {d2}.
""",
    "same payee": """
{q} received {a} on {d} from {p}, then {a2} on {d2} from {p2}.
Money reached {q} from {p} on {d} ({a}) and from {p2} on {d2} ({a2}).
{p} paid {a}, and {p2} paid {a2}, into {q}.
""",
    "same pair": """
{p} paid {q} on {d} and again on {d2}, sending {a} and {a2}.
After an initial {a} on {d}, {p} sent {q} a further {a2} on {d2}.
""",
    "unrelated": """
The transfers include {a} ({p} to {q}, {d}) and {a2} ({p2} to {q2}, {d2}).
{p} sent {a} to {q}. Meanwhile, {p2} sent {a2} to {q2}.
""",
    "passed on": """
{q} received {a} from {p} and turned around and sent {a2} to {q2}.
{p} paid {a} into {q}, from which {a2} was later sent to {q2}.
{q} took in {a} from {p} on {d}. On {d2}, {a2} left the account for {q2}.
""",
    "paid and tried": """
{p} sent {a} to {q} on {d}; a separate {a2} transfer to {q2} on {d2} <was blocked|cleared>.
""",
    "payer": """
Over {n} transactions, {p} moved a total of {s}.
{p}'s outgoing payments, {n} in number, total {s}.
From {dfirst} to {dlast}, {p} sent {n} payments to {kq} different recipients, for a total of {s}.
Cumulatively, {s} was paid out by {p}.
{p} was the originator of {n} transfers ({s}).
None of {p}'s payments exceeded {ahigh}.
{p} made {n} payments; together they were worth {s}.
{p}: {n} payments, {s}, {dfirst} to {dlast}.
""",
    "payee": """
{q} was the beneficiary of {n} payments amounting to {s}.
Funds totaling {s} flowed into {q} from {kp} different sources.
{q} collected {s} in all, with the largest single payment, {atop}, coming from {ptop}.
The first payment to {q} arrived on {dfirst} and the last on {dlast}.
Between them, {kp} payers put {r} into {q}.
""",
    "whole": """
This report describes {n} transactions conducted from {dfirst} through {dlast}, involving {sdone} in completed payments.
Completed transactions numbered {ndone} and attempted ones {ntried}.
The total amount <completed|declined> was {sdone}.
Not counting {stried} in failed attempts, {sdone} was moved.
{sdone} was successfully transferred in {ndone} transactions.
The scheme ran from {dfirst} until {dlast}.
Overall, the group made {n} transactions, {ntried} of them <unsuccessful|successful>.
All of the activity falls between {dfirst} and {dlast}.
""",
    "shared": """
What {p1} and {p2} have in common is {v}.
{v} was used to access {kp} {p1:type}, including {p1} and {p3}.
Payments by {p1}, {p2} and {p3} all came through {v}.
{p3} is connected to {p1} by {v}.
""",
}
