"""Wordings that the checker was developed against: mixed ones. They are model-written."""

from narratives.cases import World
from narratives.sentences import Styles, ordinal

WORLDS = [
    World(("account", "CHK-######"), ("account", "CHK-######"), ("device", "ios-?#?##?"), "USD", 20_000),
    World(("client", "^*??* ^*?*?"), ("store", "^*?*? Outlet"), ("email", "?*??*##@example.net"), "GBP", 1_200),
    World(("card", "card_#####"), ("merchant", "m_####"), ("ip", "198.51.100.##"), "USD", 3_000),
    World(("account", "DE##########"), ("account", "DE##########"), ("phone", "+49151########"), "EUR", 150_000),
    World(("user", "?*?*?_##"), ("vendor", "V####"), ("device", "########")),
]
STYLES = Styles(
    dates=[
        lambda day: f"{day:%B} {day.day}, {day.year}",
        lambda day: f"{day:%d %B %Y}",
        lambda day: f"{day:%m/%d/%Y}",
        lambda day: f"{day:%Y-%m-%d}",
        lambda day: f"{day:%b}. {ordinal(day.day)}, {day.year}",
        lambda day: f"{day:%A} the {ordinal(day.day)} of {day:%B}",
        lambda day: f"{day.day}-{day:%b-%y}",
    ],
    amounts=[
        "{sign}{value:,.2f}",
        "{code} {value:,.2f}",
        "{value:,.2f} {word}",
        "{sign}{value:.2f}",
        "{value:.2f} {code}",
    ],
    hedges=["roughly", "around", "approximately", "about"],
)
WORDINGS = {
    "one": """
On {d}, an electronic transfer in the amount of {a} was sent from {p} and received by {q}.
{p} routed {a} to {q} by online banking on {d}.
The account history for {q} includes a {a} credit from {p}, posted {d}.
{q} gained {a} on {d}, when {p} made a payment to it.
Transaction {t} was a payment of {a} by {p} to {q}.
At approximately {h} on {d}, {q} was paid {a} from {p}.
It appears that {p} deliberately moved {a} into {q} on {d}.
{p} settled a bill of {a} with {q} on {d}.
A same-day transfer took {a} from {p} to {q} on {d}.
During the review, we found that {a} had been sent to {q} by {p} on {d}.
{p}, acting through {v}, transmitted {a} to {q} on {d}.
The {a} received by {q} on {d} was sent by {p}.
{q} is the payee of a {a} transaction that {p} executed on {d}.
On {d} there was a payment, {p} to {q}, of {a}.
{p} then forwarded {a} to {q}; this took place on {d}.
{a} found its way to {q} on {d}, the payer being {p}.
Activity on {d} included {p} paying {a} to {q}.
{p} spent {a} with {q} on {d}.
{q} billed {p} for {a} on {d} and was paid.
Using funds of unknown origin, {p} wired {q} {a} on {d}.
Records obtained from the core system confirm a {d} transfer of {a} from {p} to {q}.
{p} was the payer, and {q} the payee, in a {a} transaction on {d}.
On {d}, {q} logged an incoming {a} payment from {p}.
The most telling item is {p}'s transfer of {a} to {q} on {d}.
{p} sent {q} a payment on {d} for {a}, which is inconsistent with its stated occupation.
Out of {p} and into {q} went {a} on {d}.
{p} made {q} a payment of {a} on {d}.
On {d}, {p} liquidated {a} by way of a transfer to {q}.
{q} obtained a {a} payment on {d}. It had been sent by {p}.
From: {p}. To: {q}. Amount: {a}.
""",
    "tried": """
On {d}, {p} <made a failed attempt|made a successful attempt> to pay {q} {a}.
A {a} payment that {p} addressed to {q} was <rejected|cleared> on {d}.
{p} <intended to transfer|transferred> {a} to {q} on {d}<, but the bank blocked it|>.
The issuer <declined|approved> {a} from {p} at {q} on {d}.
Transaction {t}, for {a}, <did not succeed|succeeded>.
{q} <was to receive|received> {a} from {p} on {d}<; the transfer failed|>.
""",
    "same payer": """
{p} paid {a} to {q} on {d} and afterwards {a2} to {q2} on {d2}.
Two transfers by {p} illustrate this: {a} to {q}, and {a2} to {q2}.
{q} received {a} and {q2} received {a2}, in both cases from {p}.
{p} sent {a} to {q} on {d}. A transfer of {a2} to {q2} came next, on {d2}.
On {d} and on {d2}, {p} transferred {a} and {a2} to {q} and {q2}.
Apart from paying {q} {a}, {p} paid {q2} {a2} on {d2}.
""",
    "same payee": """
{q} took in {a} from {p} on {d}, plus {a2} from {p2} on {d2}.
{p} transferred {a} to {q}, and {p2} transferred {a2} to the same recipient.
Credits to {q} came from {p} ({a}) and from {p2} ({a2}), among others.
{q} was sent {a} by {p} and, on {d2}, {a2} by {p2}.
""",
    "same pair": """
{p} made a payment of {a} to {q} on {d} and another of {a2} on {d2}.
{q} was paid by {p} on {d} ({a}) and {d2} ({a2}).
""",
    "unrelated": """
{p} sent {a} to {q} on {d}, and similarly {p2} sent {a2} to {q2} on {d2}.
{q} was the recipient of {a} from {p}, while {q2} was the recipient of {a2} from {p2}.
""",
    "passed on": """
Having been paid {a} by {p} on {d}, {q} paid {q2} {a2} on {d2}.
{p} moved {a} to {q}, and {q} subsequently moved {a2} to {q2}.
{q} sent {a2} to {q2} after it had received {a} from {p}.
""",
    "paid and tried": """
{p} paid {q} {a} on {d}; on {d2} it <tried to pay|paid> {q2} {a2}.
The payment of {a} by {p} was completed, whereas that of {a2} was <declined|also completed>.
""",
    "payer": """
{p} initiated {n} payments between {dfirst} and {dlast} with a total value of {s}.
Transfers out of {p} totaled {s}.
In {n} transactions, {p} paid {kq} payees {s} in total.
{p} sent {r} altogether.
The payments made by {p} were between {alow} and {ahigh} each.
{p}'s <largest|smallest> transfer, {atop}, went to {qtop}.
We counted {n} payments by {p}, the first on {dfirst} and the last on {dlast}.
{p} was the source of {s}, sent in {n} installments.
""",
    "payee": """
{q} received a combined {s} in {n} payments.
{kp} payers sent money to {q}, {s} in all.
From {dfirst} through {dlast}, payments into {q} reached {s}.
{q} attracted {n} deposits, worth {r}.
The total credited to {q} is {s}.
""",
    "whole": """
The bank is reporting {n} transactions, dated from {dfirst} to {dlast}.
Of these, {ndone} transactions for {sdone} <were completed|were declined>.
{ntried} further transactions, with a value of {stried}, <did not go through|went through>.
The completed transactions total {sdone} and the attempted transactions total {stried}.
The suspicious activity started on {dfirst}.
A network of {kp} payers made {n} transactions.
The single <largest|smallest> transaction in the case was for {atop}.
Successful payments were worth {rdone}.
""",
    "shared": """
{p1} and {p2} made their payments from {v}.
{v} is associated with {p1}, {p2} and {p3}.
{kp} separate {p1:type} were operated from {v}.
Like {p1}, {p3} used {v}.
{v} was recorded on {n} transactions.
""",
}
