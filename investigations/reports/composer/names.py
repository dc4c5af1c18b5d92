"""What a narrative calls the parties: a person by name, and anything else by its type and id."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from string import capwords

from graphml import humanize
from graphml.data.entity_kinds import entity_kind
from investigations.activity import ActivityRow, Party
from investigations.reports.composer import figures
from investigations.reports.composer.statements import Slot, SlotKind
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import short_name

MOST_IN_A_LIST = 4  # more are counted


class Names:
    """`most` sets how much is named: at 8, up to 200 subjects and 16 victims."""

    def __init__(self, sheet: Evidence, most: int) -> None:
        self.subjects = sheet.subjects[: most * 25]
        self.victims = sheet.victims if len(sheet.victims) <= most * 2 else sheet.victims[: min(most, MOST_IN_A_LIST)]
        self.in_a_list = min(most, MOST_IN_A_LIST)
        on_form = {each.entity: each.names[0] for each in sheet.particulars if each.entity and each.names}
        on_form |= dict.fromkeys(sheet.unnamed_subjects(), "")
        self._holders = {id: short_name(name) for id, name in (sheet.holders | on_form).items() if name.strip()}
        self._in_data = sheet.holders
        self._groups = {"subject": {each.party for each in sheet.subjects}}
        if all(each.decided for each in sheet.victims):
            self._groups["victim"] = {each.party for each in sheet.victims}
        if any(each.is_subject and not each.entity for each in sheet.particulars):
            del self._groups["subject"]  # the form has more of them
        parties = {party for row in sheet.rows for party in row.parties.values()}
        bearers = Counter(name for party in parties for name in {_bare(party.name), _bare(self._holder(party))})
        bearers.update(_bare(each.names[0]) for each in sheet.particulars if not each.entity and each.names)
        names = {party: self._holder(party) for party in parties}
        # "Voss, Ben" would read as two people in a list.
        unique = {party for party, name in names.items() if name and "," not in name and bearers[_bare(name)] < 2}
        others = unique - {member.party for member in (*sheet.subjects, *sheet.victims)}
        ends = dict.fromkeys(party for row in sheet.reported for party in (row.payer, row.payee) if party)
        self.others = [party for party in ends if party in others] if len(others) <= most else []
        self._known = unique & {*(member.party for member in (*self.subjects, *self.victims)), *self.others}

    def in_full(self, parties: Sequence[Party]) -> Slot:
        """As at their first mention, such as "Viktor Hale (account 5005)"."""
        return self._listed(parties, known=())

    def of(self, parties: Iterable[Party | None], otherwise: str = "party") -> Slot:
        """Those who were introduced by name alone, unless another bears it too. Too many for a list are counted."""
        found = [party for party in dict.fromkeys(parties) if party]
        if len(found) <= self.in_a_list and len({str(party) for party in found}) == len(found):
            return self._listed(found, self._known)
        for noun, group in self._groups.items():
            if group.issuperset(found):
                return figures.share(len(found), len(group), noun)
        return counted(found, otherwise)

    def route(self, rows: Sequence[ActivityRow]) -> tuple[str, dict[str, Slot]]:
        """The words " from {payer} to {payee}" and their slots, without an end that any of the rows lacks."""
        ends = {"payer": [row.payer for row in rows], "payee": [row.payee for row in rows]}
        slots = {side: self.of(parties, side) for side, parties in ends.items() if all(parties)}
        return "".join(f" {'from' if side == 'payer' else 'to'} {{{side}}}" for side in slots), slots

    def _holder(self, party: Party) -> str:
        return self._holders.get(party.id, "")

    def _listed(self, parties: Sequence[Party], known: Collection[Party]) -> Slot:
        if len(parties) > 1 and len({each.type for each in parties}) == 1 and not any(map(self._holder, parties)):
            ids = humanize.listed(map(_label, parties))
            return Slot(SlotKind.NAME, f"{humanize.plural(humanize.noun(parties[0].type))} {ids}")
        names = (self._holder(each) if each in known else self._full_name(each) for each in parties)
        is_typed = any(self._is_typed(each) for each in parties if each not in known)
        return Slot(SlotKind.NAME, humanize.listed(names), is_typed)

    def _is_typed(self, party: Party) -> bool:
        """Whether the form's name for it has a word that the data's names lack."""
        return not _words(self._holder(party)) <= _words(f"{party.name} {self._in_data.get(party.id, '')}")

    def _full_name(self, party: Party) -> str:
        holder, label = self._holder(party), _label(party)
        if holder and _bare(holder) == _bare(label):
            return label
        typed = f"{humanize.noun(party.type)} {label}"
        if not holder:
            return typed
        return f"{holder} of {typed}" if "(" in typed or holder.endswith(")") else f"{holder} ({typed})"


def counted(parties: Collection[Party], otherwise: str = "party") -> Slot:
    types = {party.type for party in parties}
    return figures.count(len(parties), humanize.noun(types.pop()) if len(types) == 1 else otherwise)


def _label(party: Party) -> str:
    """An address is stored in lower case."""
    name = short_name(party.name)
    return capwords(name) if name.islower() and name.isascii() and entity_kind(party.type) == "address" else name


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.casefold()))


def _bare(name: str) -> str:
    """Without case, and without the number in "Ann Lee (7655)"."""
    return re.sub(r" \([^()]*\)$", "", short_name(name)).casefold()
