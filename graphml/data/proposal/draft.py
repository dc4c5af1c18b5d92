"""The `Proposal`: a mapping in the making, with what is still to be checked or answered."""

from dataclasses import dataclass, field
from typing import Any

from graphml.data.canonical_names import column_key, fold_word
from graphml.data.cells import as_words
from graphml.data.mapping import OPEN
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.questions import Keys, Question, provisional_keys, set_keys, value_at

SOURCE = "source of a derived column"


@dataclass
class Proposal:
    columns: list[ColumnProfile]
    keys: Keys = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # what to check, by key
    questions: list[Question] = field(default_factory=list)
    provider: str | None = None  # whose layout the file has, such as "Stripe"
    layout: str | None = None  # such as "payments export"
    is_sample: bool = False  # the columns hold only the first rows
    omits_blanks: bool = False  # as JSON does, so the mapping may name a column that the file lacks

    def unused(self) -> list[ColumnProfile]:
        return [column for column in self.columns if not column.use and not column.why_not]

    def unused_or_empty(self) -> list[ColumnProfile]:
        """The unused columns, with those that a later file may be the first to fill."""
        return [column for column in self.columns if not column.use and (not column.why_not or column.is_empty)]

    def column(self, name: str | None) -> ColumnProfile | None:
        return next((each for each in self.columns if name and column_key(each.name) == column_key(name)), None)

    def column_of(self, key: str, part: str = "column") -> ColumnProfile | None:
        """The column that a key names, unless that is a derived one. While it is asked for, the likeliest."""
        is_open = value_at(self.keys, f"{key}.{part}") == OPEN
        value = (provisional_keys(self.keys, self.questions) if is_open else self.keys).get(key)
        return self.column(value.get(part) if isinstance(value, dict) else value)

    def amount_columns(self) -> dict[str, ColumnProfile]:
        """The columns of money, by their keys in `amount`."""
        return {part: column for part in ("column", "debit", "credit") if (column := self.column_of("amount", part))}

    def distance(self, column: ColumnProfile, before: ColumnProfile) -> float:
        """How many places apart two columns are. Of two neighbours, the one that follows is the nearer."""
        return abs(self.columns.index(column) - self.columns.index(before) - 0.1)

    def take(self, key: str, column: ColumnProfile, **details: Any) -> None:
        column.assign(key)
        self.keys[key] = column.name if key in ("id", "label") else {"column": column.name, **details}

    def set(self, key: str, value: Any, note: str) -> None:
        self.keys[key] = value
        self.notes[key] = note

    def derive(self, name: str, expression: str, *sources: ColumnProfile) -> str:
        """Adds a derived column, and returns the name that it got."""
        while self.column(name):
            name = f"derived_{name}"
        self.keys.setdefault("derived", {})[name] = expression
        for column in sources:
            column.assign(column.use or SOURCE)
        return name

    def drop_skipped_lines(self) -> None:
        """Drop the sampled lines that won't be read, so that nothing is proposed or asked for their sake."""
        for key in ("only", "skip"):
            for condition in self.keys.get(key, ()):
                if (column := self.column(condition["column"])) is None:
                    continue
                kept = as_words(column.text).is_in(list(map(fold_word, condition["values"]))) == (key == "only")
                if kept.any() and not kept.all():
                    self.columns = [each.filter_rows(kept) for each in self.columns]

    def ask(self, question: Question) -> None:
        if value_at(self.keys, question.key) != OPEN:
            set_keys(self.keys, {question.key: OPEN})
            self.questions.append(question)
