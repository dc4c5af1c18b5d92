"""An import's preview: what the file would do to the rows that are stored."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

from graphml.data.canonical_names import masked
from scoring.events.comparison import Rows, WritePlan, WriteStatus
from scoring.events.differences import Difference
from scoring.imports.counts import ImportCounts

MOST_LISTED = 10

Example = tuple[int, str, list[Difference]]  # a row's line, its id, and how it differs


@dataclass
class ImportPreview:
    counts: ImportCounts = field(default_factory=ImportCounts)
    amended_columns: Counter[str] = field(default_factory=Counter)  # on how many rows each changes
    amendments: list[Example] = field(default_factory=list)
    corrections: list[Example] = field(default_factory=list)  # the conflicts that an admin may accept
    clashes: list[str] = field(default_factory=list)  # the line and cause of the others
    first_conflict: str = ""  # likewise, of either kind

    def add(self, rows: Rows, plan: WritePlan, loose_columns: Collection[str]) -> None:
        self.counts.add(plan, loose_columns)
        for place, differences in plan.differences.items():
            status = plan.statuses[place]
            if status is WriteStatus.AMENDS:
                self.amended_columns.update(each.column for each in differences)
            examples = {WriteStatus.AMENDS: self.amendments, WriteStatus.CONFLICTS: self.corrections}.get(status)
            if examples is not None and len(examples) < MOST_LISTED:
                examples.append((rows["line"][place], masked(rows["id"][place]), differences))
        for place in plan.refused[:MOST_LISTED]:
            problem = f"line {rows['line'][place]}, {plan.why_refused(place, rows['id'][place])}"
            self.first_conflict = self.first_conflict or problem
            if plan.statuses[place] is WriteStatus.CLASHES and len(self.clashes) < MOST_LISTED:
                self.clashes.append(problem)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "counts": asdict(self.counts),
            "amended_columns": self.amended_columns.most_common(MOST_LISTED),
        }
