"""An import's counts of new, repeated, amended and conflicting rows, for its preview and its record."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from scoring.events.comparison import WritePlan, WriteStatus


@dataclass
class ImportCounts:
    stored: int = 0
    repeated: int = 0
    amended: int = 0
    filled: int = 0  # of the amended rows: those that gained a value in a column that came later
    corrected: int = 0
    conflicts: int = 0
    correctable: int = 0  # of the conflicts: those with a stored row, and not with an earlier line
    withheld: int = 0  # rows that an admin took back, and that stay out
    unmatched: int = 0  # ids that have only later steps in the file, and are not stored
    facts: int = 0

    def add(self, plan: WritePlan, loose_columns: Collection[str]) -> None:
        statuses = Counter(plan.statuses)
        self.stored += statuses[WriteStatus.NEW]
        self.repeated += statuses[WriteStatus.KNOWN]
        self.amended += statuses[WriteStatus.AMENDS]
        self.filled += sum(not values.keys().isdisjoint(loose_columns) for values in plan.amendments.values())
        self.corrected += statuses[WriteStatus.CORRECTS]
        self.conflicts += statuses[WriteStatus.CONFLICTS] + statuses[WriteStatus.CLASHES]
        self.correctable += statuses[WriteStatus.CONFLICTS]
        self.withheld += statuses[WriteStatus.WITHHELD]
