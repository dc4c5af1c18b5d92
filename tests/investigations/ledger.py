"""What casework should amount to, in plain Python. It knows nothing of the product but which payments an alert has."""

from dataclasses import dataclass, field

BY_HAND = "by hand"


@dataclass
class Payment:
    user: str
    device: str
    amount: int
    score: float
    declined: bool

    @property
    def at_stake(self):
        return 0 if self.declined else self.amount


@dataclass(eq=False)
class Ruling:
    """A verdict, or a chargeback, which has no decision and no alert."""

    verdict: str
    covered: set[str]
    left_out: set[str] = field(default_factory=set)
    decision: int | None = None
    alert: int | None = None
    actor: str = ""
    stands: bool = True


@dataclass
class Ledger:
    payments: dict[str, Payment] = field(default_factory=dict)
    rulings: list[Ruling] = field(default_factory=list)
    hits: dict[str, int] = field(default_factory=dict)  # by payment, the highest priority of a rule that hit it
    blocks: dict[str, Ruling | str] = field(default_factory=dict)  # by device, what it stands on

    def verdicts(self):
        return [each for each in self.rulings if each.decision and each.stands]

    def labels(self):
        """The last word on each payment, among those that stand."""
        labelling = [each for each in self.rulings if each.stands and each.verdict in ("fraud", "legitimate")]
        return {id: each.verdict for each in labelling for id in each.covered}

    def undecided(self, ids):
        labels = self.labels()
        return {id for id in ids if labels.get(id) != "fraud"}

    def awaiting_review(self, threshold):
        """The suspicious payments that no standing verdict or chargeback has dealt with."""
        seen = {id for each in self.rulings if each.stands for id in each.covered | each.left_out}
        return ({id for id, each in self.payments.items() if each.score >= threshold} | self.hits.keys()) - seen

    def last_left_out(self, alerts, verdict):
        last = next((each for each in reversed(self.rulings) if each.alert in alerts), None)
        return last.left_out if last and last.verdict == verdict else set()

    def devices_of(self, ruling):
        return {self.payments[id].device for id in ruling.covered}

    def undo(self, ruling):
        ruling.stands = False
        for device in [device for device, ground in self.blocks.items() if ground is ruling]:
            del self.blocks[device]
            for other in self.verdicts():
                if other.verdict == "fraud" and device in self.devices_of(other):
                    self.blocks[device] = other
