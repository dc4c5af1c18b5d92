"""How the money moved: stage by stage, with single payments as examples."""

from collections.abc import Iterator, Sequence
from datetime import time
from functools import cached_property

from graphml.humanize import were
from investigations.activity import ActivityRow, Party, by_party
from investigations.reports.composer import figures
from investigations.reports.composer.names import Names
from investigations.reports.composer.stages import Stage, Step, longest_chain, stages
from investigations.reports.composer.statements import Slot, SlotKind, Statement, say
from investigations.reports.composer.summary import IN_FULL
from investigations.reports.evidence import SIDES, Evidence
from investigations.reports.evidence_items import ALL, MOST_LISTED, party_id, row_id, short_name
from scoring.typologies import Typology

MOST_TOLD_SINGLY = 4  # a case with more transactions is told in stages, and has the CSV attachment
IMPERSONATION = {Typology.ACCOUNT_TAKEOVER, Typology.STOLEN_CARDS, Typology.CARD_TESTING, Typology.IDENTITY_FRAUD}
UNFINISHED = {"attempted": " attempts", "pending": " pending payments"}
TRANSFERS = {Typology.MONEY_MULES, Typology.LAYERING, Typology.SCAM, Typology.PASS_THROUGH, Typology.LISTED_COUNTRY}


def is_timed(sheet: Evidence) -> bool:
    """A file with dates alone has no time of day to report."""
    return any(row.time.time() != time.min for row in sheet.transactions)


def impersonated(sheet: Evidence) -> set[Party]:
    """The payers in whose name another may have acted. Nothing is told as their own doing."""
    typologies = sheet.typologies()
    found = {member.party for member in sheet.victims if Typology.SCAM not in typologies}
    if IMPERSONATION.intersection(typologies):
        found |= set(by_party(sheet.transactions, "payer")) - {member.party for member in sheet.subjects}
    return found


class Movement:
    def __init__(self, sheet: Evidence, names: Names) -> None:
        self.rows, self.names, self.is_timed = sheet.transactions, names, is_timed(sheet)
        self.verb = "sent" if TRANSFERS.intersection(sheet.typologies()) else "paid"
        self.impersonated, self.victims = impersonated(sheet), {member.party for member in sheet.victims}

    @cached_property
    def chain(self) -> list[ActivityRow]:
        return longest_chain(self.rows)

    def passages(self) -> Iterator[list[Statement]]:
        """Statements that belong together, in order."""
        if len(self.rows) <= MOST_TOLD_SINGLY:
            yield self._in_sequence(self.rows)
        else:
            previous: list[ActivityRow] = []
            for stage in stages(self.rows, self.victims):
                is_staged = len(stage.rows) > 2
                yield self._stage(stage, previous) if is_staged else self._in_sequence(stage.rows)
                previous = stage.rows if is_staged and self.chain and stage.rows[0].completed else []
            if self.chain:
                yield self._in_sequence(self.chain, "for example, ")
            yield list(self._foremost())
        for side, way in zip(SIDES, ("came from", "went"), strict=True):
            if not by_party(self.rows, side):
                yield [say(f"the records do not say where the funds {way}", ALL)]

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
        return [told] if self.chain and stage.step is not Step.NOT_COMPLETED else [told, self._example(rows)]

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
        return say(f"{which} was for {{amount}}{route}{when} ({{transaction}})", row_id(row), **self._slots(row))

    def _in_sequence(self, rows: Sequence[ActivityRow], opening: str = "") -> list[Statement]:
        statements = []
        for previous, row in zip([None, *rows], rows, strict=False):
            if previous and previous.time.date() == row.time.date():
                when = "at {time} the same day" if self.is_timed else "the same day"
            else:
                when = f"{'' if previous else opening}on {{date}}{' at {time}' * self.is_timed}"
            statements.append(say(f"{when}, {self._payment(row)} ({{transaction}})", row_id(row), **self._slots(row)))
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

    def _slots(self, row: ActivityRow) -> dict[str, Slot]:
        return self.names.route([row])[1] | {
            "amount": figures.total([row]),
            "date": figures.day(row.time),
            "time": Slot(SlotKind.TIME, f"{row.time:%H:%M}"),
            "transaction": Slot(SlotKind.ID, f"transaction {short_name(row.id)}"),
        }

    def _is_own_doing(self, rows: Sequence[ActivityRow]) -> bool:
        return all(row.payer and row.payer not in self.impersonated for row in rows)

    def _foremost(self) -> Iterator[Statement]:
        """Where the parties are too many to list: whom most money came from, and who gained most."""
        completed = [row for row in self.rows if row.completed]
        for side in SIDES if figures.are_comparable(completed) and not self.chain else ():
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
