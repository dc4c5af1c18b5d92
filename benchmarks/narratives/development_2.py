"""Wordings that the checker was developed against: formal ones. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("card", "tok_??##??##"), ("merchant", "^*?*?* Ltd"), ("phone", "+1212555####"), "GBP", 2_500),
    World(("account", "GB##NWBK########"), ("account", "GB##NWBK########"), ("device", "?#?#-?#?#"), "EUR", 900_000),
    World(("buyer", "?*??*?"), ("supplier", "S-##-^"), ("address", "## ^*?*? Road")),
    World(("wallet", "0x#?#?#?#?"), ("wallet", "0x#?#?#?#?"), ("ip", "172.1#.#.##"), "USD", 50_000),
    World(("user", "####"), ("shop", "###"), ("device", "^^#####")),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day:%A}, {day:%B} {day.day}, {day.year}",
        lambda day: f"{ordinal(day.day)} {day:%B %Y}",
        lambda day: f"{day:%d-%b-%Y}",
        lambda day: f"{day.month}/{day.day}/{day:%y}",
        lambda day: f"{day:%Y/%m/%d}",
        lambda day: f"{day:%b} {day.day}",
        lambda day: f"{day:%d.%m.%Y}",
        lambda day: f"{day.day} {day:%B}",
        lambda day: f"{day:%B %d %Y}",
    ],
    amounts=[
        "{sign}{value:,.2f}",
        "{code}{value:,.2f}",
        "{sign}{value:,.2f} {code}",
        "{value:.2f} {word}",
        "{sign} {value:,.2f}",
    ],
    hedges=["around", "some", "an estimated", "approx."],
)
WORDINGS = {
    "one": """
Our review shows {p} remitting {a} to {q} on {d}.
{q} was the beneficiary of a {a} transfer ordered by {p} on {d}.
At {h} on {d}, a transfer of {a} was processed from {p} for the benefit of {q}.
The sum of {a} reached {q} on {d}, having been sent by {p}.
{d} saw a {a} payment go from {p} to {q}.
On or about {d}, {p} caused {a} to be transferred to {q}.
{p}, operating from {v}, <settled|failed to settle> a payment of {a} with {q} on {d}.
Notably, the transaction referenced {t} carried {a} out of {p} and into {q}.
{q} collected {a} on {d}; the money originated with {p}.
It was on {d} that {p} pushed {a} through to {q}.
An outgoing payment for {a} posted to {q} on {d}, funded by {p}.
Payer: {p}; payee: {q}; amount: {a}; date: {d}.
{p} is recorded as having paid {a} on {d}, the recipient being {q}.
In one instance, on {d}, {a} was routed to {q} from {p} via {v}.
{q} came to our attention on {d}, when it accepted {a} from {p}.
{p} turned to {q} on {d} and paid it {a}.
""",
    "tried": """
{p} <made an unsuccessful attempt|made a successful attempt> to move {a} to {q} on {d}.
The bank <rejected|approved> a {a} transfer from {p} to {q} on {d}.
On {d}, {p} sought to pay {a} to {q}; the transaction <never settled|settled>.
A further {a}, intended for {q}, <was stopped|was delivered> after {p} submitted it on {d}.
{q} would have received {a} from {p} on {d} had the payment not been declined.
Transaction {t} ({a}, {p} to {q}) <failed|succeeded>.
""",
    "same payer": """
{p} first sent {a} to {q} ({d}) and later {a2} to {q2} ({d2}).
On {d} and {d2} respectively, {p} paid {a} to {q} and {a2} to {q2}.
Two of the payments from {p} stand out: {a} to {q} on {d} and {a2} to {q2} on {d2}.
{a} went to {q} and {a2} to {q2}, both from {p}.
Having sent {a} to {q} on {d}, {p} went on to transfer {a2} to {q2}.
{p} paid {a} to {q}. The same payer also sent {q2} {a2} on {d2}.
{p} not only paid {q} {a} but also sent {a2} to {q2}.
""",
    "same payee": """
{q} was credited {a} by {p} and {a2} by {p2}.
Deposits into {q} included {a} from {p} on {d} as well as {a2} from {p2} on {d2}.
{p} and {p2} sent {a} and {a2} to {q} on {d} and {d2}, respectively.
On {d}, {q} got {a} from {p}. Another {a2} arrived on {d2}, this time from {p2}.
Both {p} ({a} on {d}) and {p2} ({a2} on {d2}) transferred money to {q}.
""",
    "same pair": """
{p} sent {a} to {q} on {d}, then another {a2} on {d2}.
Payments from {p} to {q} were recorded on {d} ({a}) and on {d2} ({a2}).
{q} received {a} from {p} on {d}. A second payment, of {a2}, followed on {d2}.
""",
    "unrelated": """
{p} wired {a} to {q} on {d}, whereas {p2} wired {a2} to {q2} on {d2}.
{q} received {a} from {p}, and {q2} received {a2} from {p2}.
{p} and {p2} paid {q} and {q2} {a} and {a2}, respectively.
""",
    "passed on": """
{a} passed from {p} to {q} on {d}, and {q} in turn sent {a2} to {q2} on {d2}.
{p} funded {q} with {a}; the latter went on to pay {q2} {a2}.
{q} acted as a conduit, taking in {a} from {p} and paying out {a2} to {q2}.
{q2} received {a2} from {q}, which had earlier received {a} from {p}.
""",
    "paid and tried": """
Although {p} succeeded in sending {a} to {q}, a later transfer of {a2} to {q2} <was refused|also cleared>.
{p} completed a {a} payment on {d}. On {d2}, it <tried and failed to send|managed to send> {a2} to {q2}.
""",
    "payer": """
Over the period {dfirst} to {dlast}, {n} payments with an aggregate value of {s} left {p}.
{p} was responsible for {n} transfers, which together came to {s}.
Outgoing payments from {p} reached {r}, spread over {kq} payees.
{p} paid on {n} occasions, in amounts between {alow} and {ahigh}.
{p} began sending money on {dfirst}, and its last payment was on {dlast}.
In all, {p} disbursed {s}; its <biggest|smallest> single payment was {atop}.
{p} conducted {n} transactions during the review period ({dfirst} - {dlast}), for {s} altogether.
""",
    "payee": """
{q} was on the receiving end of {n} payments worth {s}.
From {dfirst} until {dlast}, {kp} separate payers sent {q} {s}.
Total receipts at {q} were {s}, of which {atop} came from {ptop} in a single payment.
{q} accumulated {r} from {kp} sources.
The {n} credits to {q} add up to {s}.
""",
    "whole": """
This filing covers {n} transactions, of which {ndone} were successful, occurring from {dfirst} to {dlast}.
<Losses|Blocked attempts> stand at {sdone}, with another {stried} <prevented|lost>.
{ndone} transfers worth {sdone} <went through|were rejected>; the other {ntried}, worth {stried}, did not.
The earliest transaction is dated {dfirst} and the most recent {dlast}.
Altogether {kp} payers directed {n} payments at {kq} recipients.
The total value of <completed|attempted> transactions was {rdone}.
The activity opened on {dfirst} with a payment of {a1} from {p1} to {q1}.
No single payment was larger than the {atop} that {ptop} sent to {qtop}.
""",
    "shared": """
A single identifier, {v}, connects {p1}, {p2} and {p3}.
{v} was common to {kp} payers, among them {p2}.
{p1} and {p3} both transacted from {v}.
{n} of the transactions were initiated from {v}.
{v} was in use from {dfirst} to {dlast}, by {kp} different {p1:type}.
""",
}
