"""How the money moved: stage by stage, with single payments as examples."""

from collections.abc import Iterator, Sequence
from datetime import time
from itertools import groupby

from graphml.humanize import were
from investigations.activity import ActivityRow, Party, by_party
from investigations.reports.composer import figures
from investigations.reports.composer.names import Names
from investigations.reports.composer.stages import Stage, Step, longest_chain, order, round_trips, stages
from investigations.reports.composer.statements import Slot, SlotKind, Statement, fill, say
from investigations.reports.composer.summary import IN_FULL
from investigations.reports.evidence import SIDES, Evidence
from investigations.reports.evidence_items import ALL, MOST_LISTED, full_id, party_id, row_id
from scoring.typologies import Typology

MOST_TOLD_SINGLY = 4  # a case with more transactions is told in stages, and has the CSV attachment
MOST_LISTED_IN_A_CYCLE = 10  # stages would cut across its rounds
MOST_TRIPS = 2
IMPERSONATION = {Typology.ACCOUNT_TAKEOVER, Typology.STOLEN_CARDS, Typology.CARD_TESTING, Typology.IDENTITY_FRAUD}
UNFINISHED = {"attempted": " attempts", "pending": " pending payments"}
TRANSFERS = {Typology.MONEY_MULES, Typology.LAYERING, Typology.SCAM, Typology.PASS_THROUGH, Typology.LISTED_COUNTRY}


def is_timed(sheet: Evidence) -> bool:
    """A file with dates alone has no time of day to report."""
    return any(row.time.time() != time.min for row in sheet.rows)


def impersonated(sheet: Evidence) -> set[Party]:
    """The payers in whose name another may have acted. Nothing is told as their own doing."""
    typologies = sheet.typologies()
    found = {member.party for member in sheet.victims if Typology.SCAM not in typologies}
    if IMPERSONATION.intersection(typologies):
        found |= set(by_party(sheet.reported, "payer")) - {member.party for member in sheet.subjects}
    return found


class Movement:
    def __init__(self, sheet: Evidence, names: Names) -> None:
        self.rows, self.names, self.is_timed = sheet.transactions, names, is_timed(sheet)
        self.verb = "sent" if TRANSFERS.intersection(sheet.typologies()) else "paid"
        self.impersonated, self.victims = impersonated(sheet), {member.party for member in sheet.victims}
        self.trips = [] if sheet.is_retraction else round_trips(self.rows)[:MOST_TRIPS]
        is_few = len(self.rows) <= (MOST_LISTED_IN_A_CYCLE if self.trips else MOST_TOLD_SINGLY)
        self.stages = [] if is_few else stages(self.rows, self.victims)
        # An example repeats no payment that was told by itself.
        staged = sorted((row for stage in self.stages if len(stage.rows) > 1 for row in stage.rows), key=order)
        self.chain = [] if sheet.is_retraction or self.trips else longest_chain(staged)
        self.is_traced = bool(self.chain or self.trips)  # that is then the stages' only example

    def passages(self) -> Iterator[list[Statement]]:
        """Statements that belong together, in order."""
        yield from self._in_stages() if self.stages else self._one_by_one()
        for side, way in zip(SIDES, ("came from", "went"), strict=True):
            if self.rows and not by_party(self.rows, side):
                yield [say(f"the records do not say where the funds {way}", ALL)]

    def _one_by_one(self) -> Iterator[list[Statement]]:
        """A round trip is summed up after the payment that ends it."""
        start = 0
        for number, trip in enumerate(sorted(self.trips, key=lambda trip: order(trip[-1]))):
            end = self.rows.index(trip[-1]) + 1
            yield self._in_sequence(self.rows[start:end])
            yield [self._round_trip(trip, "another" if number else "a")]
            start = end
        yield self._in_sequence(self.rows[start:])

    def _in_stages(self) -> Iterator[list[Statement]]:
        previous: list[ActivityRow] = []
        for is_single, run in groupby(self.stages, key=lambda stage: len(stage.rows) == 1):
            if is_single:
                yield self._in_sequence([stage.rows[0] for stage in run])
                previous = []
                continue
            for stage in run:
                yield self._stage(stage, previous)
                previous = stage.rows if self.is_traced and stage.rows[0].completed else []
        if self.chain:
            template, count = "{count} illustrate how money was passed on", figures.count(len(self.chain))
            yield [say(template, *_cited(self.chain), count=count), *self._in_sequence(self.chain)]
        yield [self._round_trip(trip, "another" if number else "a") for number, trip in enumerate(self.trips)]
        yield list(self._foremost())

    def _round_trip(self, trip: Sequence[ActivityRow], article: str) -> Statement:
        slots = {
            "party": self.names.of([trip[0].payer]),
            "others": self.names.of(row.payer for row in trip[1:]),
            "period": figures.period(trip),
            "sent": figures.total(trip[:1]),
            "returned": figures.total(trip[-1:]),
        }
        route = f"money made {article} round trip from {{party}} through {{others}} {{period}}"
        return say(f"{route}, in which {{sent}} went out and {{returned}} came back", *_cited(trip), **slots)

    def _stage(self, stage: Stage, previous: Sequence[ActivityRow]) -> list[Statement]:
        """`previous` has the rows of the sentence just before, if that told of a stage."""
        rows, (route, ends) = stage.rows, self.names.route(stage.rows)
        further = "a further " if stage.step is Step.PAID_FURTHER else ""
        group = f"{further}{{count}} {figures.totaling(rows)} {{amount}}"
        if stage.step is Step.NOT_COMPLETED:
            what = f"{group}{route} {were(len(rows))} {IN_FULL[rows[0].outcome]}"
        elif stage.step is Step.REFUNDED:
            what = f"{group} were refunds or reversals of payments{route}"
        elif stage.step is Step.PASSED_ON and "payee" in ends and {r.payer for r in rows} & {r.payee for r in rows}:
            ends = {"parties": self.names.of(party for row in rows for party in (row.payer, row.payee))}
            what = "a further {amount} moved among {parties} in {count}"
        elif not self._is_own_doing(rows):
            what = f"{group} went{route}" if route else f"{group} were made"
        else:
            turn = "in turn " if stage.step is Step.PASSED_ON else ""
            whom = f"{' back' if stage.step is Step.RETURNED else ''} to {{payee}}" if "payee" in ends else ""
            what = f"{{payer}} {turn}{self.verb} {further}{{amount}}{whom} in {{count}}"
        slots = {"period": figures.period(rows), "count": figures.count(len(rows)), "amount": figures.total(rows)}
        when = "in the same period" if previous and figures.period(previous) == slots["period"] else "{period}"
        told = say(f"{when}, {what}", *_cited(rows), **slots, **ends)
        return [told] if self.is_traced and stage.step is not Step.NOT_COMPLETED else [told, self._example(rows)]

    def _example(self, rows: Sequence[ActivityRow]) -> Statement:
        """One of a stage's transactions, without what the stage has in common."""
        if len({(row.amount, row.currency) for row in rows}) == 1:
            return say("each was for {amount}", *_cited(rows), amount=figures.total(rows[:1]))
        runner_up, largest = sorted(rows, key=lambda row: row.amount)[-2:]
        is_largest = figures.are_comparable(rows) and largest.amount > runner_up.amount
        row = largest if is_largest else rows[0]
        route = "".join(
            f" {word} {{{side}}}"
            for word, side in zip(("from", "to"), SIDES, strict=True)
            if len(by_party(rows, side)) > 1
        )
        when = " on {date}" if rows[0].time.date() != rows[-1].time.date() else " at {time}" * self.is_timed
        which = f"{'the largest' if is_largest else 'one'} of these{UNFINISHED.get(row.outcome, '')}"
        return self._about(row, f"{which} was for {{amount}}{route}{when}")

    def _in_sequence(self, rows: Sequence[ActivityRow]) -> list[Statement]:
        statements = []
        for previous, row in zip([None, *rows], rows, strict=False):
            if previous and previous.time.date() == row.time.date():
                when = "at {time} the same day" if self.is_timed else "the same day"
            else:
                when = f"on {{date}}{' at {time}' * self.is_timed}"
            statements.append(self._about(row, f"{when}, {self._payment(row)}"))
        return statements

    def _payment(self, row: ActivityRow) -> str:
        route, _ = self.names.route([row])
        if not row.completed:
            return f"a payment of {{amount}}{route} was {IN_FULL[row.outcome]}"
        if row.amount < 0:
            return f"a refund or reversal of {{amount}} was recorded{f' for a payment{route}' if route else ''}"
        if not self._is_own_doing([row]):
            return f"a payment of {{amount}} {f'went{route}' if route else 'was made'}"
        return f"{{payer}} {self.verb} {{amount}}{' to {payee}' if row.payee else ''}"

    def _about(self, row: ActivityRow, template: str) -> Statement:
        """With the transaction's id, which is in brackets unless a name has just closed some."""
        slots = self.names.route([row])[1] | {
            "amount": figures.total([row]),
            "date": figures.day(row.time),
            "time": Slot(SlotKind.TIME, f"{row.time:%H:%M}"),
            "transaction": Slot(SlotKind.ID, f"transaction {full_id(row)}"),
        }
        cited = "in {transaction}" if fill(template, slots).endswith(")") else "({transaction})"
        return say(f"{template} {cited}", row_id(row), **slots)

    def _is_own_doing(self, rows: Sequence[ActivityRow]) -> bool:
        return all(row.payer and row.payer not in self.impersonated for row in rows)

    def _foremost(self) -> Iterator[Statement]:
        """Where the parties are too many to list: whom most money came from, and who gained most."""
        completed = [row for row in self.rows if row.completed]
        for side in SIDES if figures.are_comparable(completed) and not self.is_traced else ():
            sums = {party: (sum(row.amount for row in own), own) for party, own in by_party(completed, side).items()}
            ranked = sorted(sums, key=lambda party: -sums[party][0])
            if len(ranked) <= self.names.in_a_list or sums[ranked[0]][0] == sums[ranked[1]][0]:
                continue
            party, own = ranked[0], sums[ranked[0]][1]
            if len(own) > 1:
                who = f"the largest {'source' if side == 'payer' else 'recipient'} overall was {{party}}, with"
                slots = {"party": self.names.of([party]), "amount": figures.total(own)}
                yield say(f"{who} {{amount}} in {{count}}", party_id(party), count=figures.count(len(own)), **slots)


def _cited(rows: Sequence[ActivityRow]) -> list[str]:
    return [row_id(row) for row in rows] if len(rows) <= MOST_LISTED else [ALL, row_id(rows[0]), row_id(rows[-1])]
