"""What a file's rows are to the log, counted for its preview and for its record."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from scoring.events.comparison import RowStatus, WritePlan


@dataclass
class Counts:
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
        self.stored += statuses[RowStatus.NEW]
        self.repeated += statuses[RowStatus.KNOWN]
        self.amended += statuses[RowStatus.AMENDS]
        self.filled += sum(not values.keys().isdisjoint(loose_columns) for values in plan.amendments.values())
        self.corrected += statuses[RowStatus.CORRECTS]
        self.conflicts += statuses[RowStatus.CONFLICTS] + statuses[RowStatus.CLASHES]
        self.correctable += statuses[RowStatus.CONFLICTS]
        self.withheld += statuses[RowStatus.WITHHELD]
