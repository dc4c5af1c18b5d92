"""Templates of rules for known typologies. Each writes its condition for a source's mapping."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from graphml.data.entity_kinds import entity_kind
from graphml.errors import InputError
from graphml.expressions.columns import AMOUNT, Column
from graphml.expressions.syntax import text_literal
from graphml.expressions.writing import all_of, literal
from scoring.conditions.parsing import parse_condition, typed_vocabulary
from scoring.conditions.rows import all_rows
from scoring.models import NamedList, RuleAction, SourceRef
from scoring.priorities import Priority
from scoring.rules.actions import RuleTerms
from scoring.sources.mappings import mapping_of, required_version
from scoring.typologies import Typology

_NUMBER = re.compile(r"\d{1,12}(\.\d{1,6})?")
_COUNTRY = re.compile(r"country|nation|citizenship|jurisdiction", re.IGNORECASE)
_BIN = re.compile(r"(?:^|[\W_]|card)(?:bin|iin)(?:$|[\W_\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    kind: Literal["number", "whole", "text", "choice"]
    default: str = ""
    choices: dict[str, str] = field(default_factory=dict)  # value: label

    def read(self, typed: str) -> Any:
        typed = typed.strip()
        if self.kind == "text":
            return typed
        if self.kind == "choice":
            if typed not in self.choices:
                raise InputError(f'Make a choice under "{self.label}".')
            return typed
        if not _NUMBER.fullmatch(typed) or not Decimal(typed) or (self.kind == "whole" and "." in typed):
            raise InputError(f'"{self.label}" takes a {"whole " * (self.kind == "whole")}number above zero.')
        return int(typed) if self.kind == "whole" else Decimal(typed)


class MappedColumns:
    """A source's columns by what they mean, each as a condition spells it."""

    def __init__(self, source: SourceRef) -> None:
        self.source = source
        self.mapping, self.vocabulary = mapping_of(required_version(source)), typed_vocabulary(source=source)
        self._name = self.vocabulary.columns.spelling
        self.features = {self._name(each): each for each in self._columns("feature")}
        self.entities = {self._name(each): each for each in self._columns("entity")}
        self.amount, self.payer, self.payee = self._name(AMOUNT), self._with_role("payer"), self._with_role("payee")
        types = [self.entities[name].entity_type for name in (self.payer, self.payee) if name]
        self.accounts_also_receive = len(types) == 2 and types[0] == types[1]

    def of_kind(self, *kinds: str) -> list[str]:
        """The entities, but for a payee's, whose type has one of these words."""
        return [
            name
            for name, column in self.entities.items()
            if {entity_kind(column.entity_type), *column.entity_type.split("_")} & set(kinds)
            and name != self.payee
            and self.mapping.entities[column.name].of != "payee"
        ]

    @cached_property
    def has_negative_amounts(self) -> bool:
        return bool((np.asarray(all_rows(source=self.mapping.source).column(AMOUNT)) < 0).any())

    def _columns(self, origin: str) -> list[Column]:
        return [column for column in self.vocabulary.columns.all if column.origin == origin]

    def _with_role(self, role: str) -> str | None:
        return next(
            (name for name, each in self.entities.items() if self.mapping.entities[each.name].role == role), None
        )


class Template(ABC):
    typology: ClassVar[Typology]  # its value is the template's key
    name: ClassVar[str]
    priority: ClassVar[Priority]
    description: ClassVar[str]
    reads_money: ClassVar[bool] = True

    def __init__(self, columns: MappedColumns) -> None:
        self.columns = columns

    @property
    def key(self) -> str:
        return self.typology.value

    def obstacle(self) -> str | None:
        """Why it can't apply to this mapping."""
        if self.reads_money and not self.columns.mapping.moves_money:
            return "It reads amounts, and this source's rows are events that move no money."
        return self._lack()

    def _lack(self) -> str | None:
        return None if self.columns.payer else 'It follows a payer, and the mapping has no entity with role = "payer".'

    @abstractmethod
    def parameters(self) -> list[Parameter]: ...

    @abstractmethod
    def condition(self, values: dict[str, Any]) -> str: ...

    def terms(self, typed: Mapping[str, Any]) -> RuleTerms:
        """A rule that alerts. A parameter that isn't given has its default."""
        if obstacle := self.obstacle():
            raise InputError(obstacle)
        values = {each.name: each.read(typed.get(each.name, each.default)) for each in self.parameters()}
        when = parse_condition(self.condition(values), source=self.columns.source).text
        return RuleTerms(when, RuleAction.ALERT.value, self.priority.word, self.key, note=self.description)

    def _parties(self, label: str, either_by_default: bool = False) -> Parameter:
        payer, payee = self.columns.payer, self.columns.payee
        choices = {role: f"The {role}" for role, name in (("payer", payer), ("payee", payee)) if name}
        choices |= {"either": "The payer or the payee"} if payer and payee else {}
        return Parameter("party", label, "choice", "either" if either_by_default else "payer", choices)

    def _for_parties(self, party: str) -> list[str]:
        names = {"payer": self.columns.payer, "payee": self.columns.payee}
        return [name for role, name in names.items() if name and party in (role, "either")]


def _any_of(tests: list[str]) -> str:
    return " or ".join(tests)


class Structuring(Template):
    typology, name, priority = Typology.STRUCTURING, "Structuring", Priority.HIGH
    description = "Several amounts just under a reporting limit, from or to one party within a few days."

    def parameters(self) -> list[Parameter]:
        return [
            Parameter("limit", "Reporting limit", "number", "10000"),
            Parameter("least", "Amounts from", "number", "8000"),
            Parameter("count", "Transactions, at least", "whole", "3"),
            Parameter("days", "Within days", "whole", "3"),
            # Where accounts also receive, a deposit has the customer as its payee.
            self._parties("Count for", self.columns.accounts_also_receive),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        if values["least"] >= values["limit"]:
            raise InputError('"Amounts from" has to be under the reporting limit.')
        near = f"{literal(values['least'])} <= {self.columns.amount} < {literal(values['limit'])}"
        counts = [
            f'count(by={party}, within="{values["days"]}d", where={near}) >= {values["count"]}'
            for party in self._for_parties(values["party"])
        ]
        return all_of(near, _any_of(counts))


class PassThrough(Template):
    typology, name, priority = Typology.PASS_THROUGH, "Rapid pass-through", Priority.HIGH
    description = "An account sends on about as much as it has just received."

    def _lack(self) -> str | None:
        if self.columns.accounts_also_receive:
            return None
        return "It follows money into an account and out again, so the mapping needs a payer and a payee of one type."

    def parameters(self) -> list[Parameter]:
        return [
            Parameter("least", "Received, at least", "number", "5000"),
            Parameter("margin", "Sent on, to within (%)", "number", "20"),
            Parameter("hours", "Within hours", "whole", "24"),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        if (margin := values["margin"] / 100) >= 1:
            raise InputError('"Sent on, to within (%)" has to be under 100.')
        amount, payer, payee = self.columns.amount, self.columns.payer, self.columns.payee
        # A transfer to oneself would count as both.
        rest = f'within="{values["hours"]}h", where=result != "declined" and {payer} != {payee}'
        received, sent = f"total({amount}, by={payer}, on={payee}, {rest})", f"total({amount}, by={payer}, {rest})"
        ratio = f"{literal(1 - margin)} <= {sent} / {received} <= {literal(1 + margin)}"
        return all_of(f"{received} >= {literal(values['least'])}", ratio)


class DormantAccount(Template):
    typology, name, priority = Typology.DORMANT_ACCOUNT, "Dormant account wakes", Priority.NORMAL
    description = "An account that was long silent pays out a large sum, at once or after a small first payment."

    def parameters(self) -> list[Parameter]:
        return [
            Parameter("silent", "Silent for days", "whole", "90"),
            Parameter("least", "Then pays, at least", "number", "2000"),
            Parameter("days", "Within days", "whole", "3"),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        payer, days, whole = self.columns.payer, values["days"], values["silent"] + values["days"]
        sides = [f"by={payer}", *[f"by={payer}, on={self.columns.payee}"] * self.columns.accounts_also_receive]
        return all_of(
            f'total({self.columns.amount}, by={payer}, within="{days}d") >= {literal(values["least"])}',
            f"age({payer}) >= {whole}",
            *(f'count({side}, within="{whole}d") == count({side}, within="{days}d")' for side in sides),
        )


class ListedCountries(Template):
    typology, name, priority = Typology.LISTED_COUNTRY, "Listed countries", Priority.HIGH
    description = "A transaction names a country that you list as sanctioned or of high risk."
    reads_money = False

    def _lack(self) -> str | None:
        return None if self._choices else "No column could hold a country. Add one to the mapping's features."

    def parameters(self) -> list[Parameter]:
        likely, lists = self._likely, NamedList.objects.order_by("key").values_list("name", flat=True)
        choices = ({"all": f"Any of {', '.join(likely)}"} if likely[1:] else {}) | {
            name: name for name in self._choices
        }
        return [
            Parameter("column", "Country in", "choice", "all" if likely[1:] else "".join(likely), choices),
            Parameter("countries", "Countries as in your data, such as IR, KP", "text"),
            Parameter("list", "Or those on a named list", "choice", "", {"": "None"} | {name: name for name in lists}),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        countries = [each.strip() for each in re.split(r"[,;\n]", values["countries"]) if each.strip()]
        if bool(countries) == bool(values["list"]):
            raise InputError("Give either the countries or a named list that has them.")
        among = f"[{', '.join(map(text_literal, countries))}]" if countries else f"list({text_literal(values['list'])})"
        return _any_of(
            [f"{name} in {among}" for name in (self._likely if values["column"] == "all" else [values["column"]])]
        )

    @property
    def _likely(self) -> list[str]:
        named = [name for name in (*self.columns.features, *self.columns.entities) if _COUNTRY.search(name)]
        ibans = [name for name, each in self.columns.entities.items() if entity_kind(each.entity_type) == "iban"]
        return [*named, *(f"left({name}, 2)" for name in ibans)]

    @property
    def _choices(self) -> list[str]:
        return [*self._likely, *self.columns.features]


class CardTesting(Template):
    typology, name, priority = Typology.CARD_TESTING, "Card testing", Priority.HIGH
    description = "Small payments with many different cards from one customer, device or IP address, or on one BIN."
    CROWD = 4  # honest customers share a BIN or a payee, so there it takes this many times the cards

    def _lack(self) -> str | None:
        return None if self._cards else 'It counts cards, and the mapping has no entity with type = "card".'

    def parameters(self) -> list[Parameter]:
        return [
            Parameter("card", "Card", "choice", self._cards[0], {name: name for name in self._cards}),
            Parameter("most", "Amounts up to", "number", "5"),
            Parameter("cards", "Different cards, at least", "whole", "5"),
            Parameter("minutes", "Within minutes", "whole", "60"),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        columns, card = self.columns, values["card"]
        small = f"0 <= {columns.amount} <= {literal(values['most'])}"
        own = [name for name in (columns.payer, *columns.of_kind("device", "ip")) if name and name not in self._cards]
        shared = [name for name in (*columns.features, *columns.entities) if _BIN.search(name)][:1]
        least = dict.fromkeys(own[:5], values["cards"])
        for key in shared or ([] if own else [columns.payee or ""]):
            least[key] = self.CROWD * values["cards"]
        rest = f'within="{values["minutes"]}m", where={small}'
        windows = {f"distinct({card}, {f'by={key}, ' if key else ''}{rest})": cards for key, cards in least.items()}
        return all_of(small, _any_of([f"{window} >= {cards}" for window, cards in windows.items()]))

    @property
    def _cards(self) -> list[str]:
        return [name for name in self.columns.of_kind("card") if not _BIN.search(name)]


class RefundAbuse(Template):
    typology, name, priority = Typology.REFUND_ABUSE, "Refund abuse", Priority.NORMAL
    description = "A customer gets several refunds, for much of what they paid."

    def _lack(self) -> str | None:
        if self._refunds or not self.columns.payer:
            return super()._lack()
        kept = " A refund that is an outcome of its payment is not one." * bool(self.columns.mapping.outcomes)
        return (
            "It counts refunds that are transactions of their own, with a negative amount or with a feature that says "
            f'"refund", and none was found.{kept}'
        )

    def parameters(self) -> list[Parameter]:
        return [
            Parameter("refund", "A refund is", "choice", self._refunds[0], {each: each for each in self._refunds}),
            Parameter("count", "Refunds, at least", "whole", "3"),
            Parameter("share", "Of what they paid, at least (%)", "number", "50"),
            Parameter("days", "Within days", "whole", "30"),
            Parameter("party", "On a refund, the customer is", "choice", self._party, self._sides),
        ]

    def condition(self, values: dict[str, Any]) -> str:
        amount, refund, (customer,) = self.columns.amount, values["refund"], self._for_parties(values["party"])
        window = f'by={customer}, within="{values["days"]}d"'
        on = f", on={self.columns.payer}" * (customer != self.columns.payer)
        paid = f'total({amount}, {window}{on}, where=not {refund} and result != "declined")'
        return all_of(
            refund,
            f"count({window}, where={refund}) >= {values['count']}",
            f"total(abs({amount}), {window}, where={refund}) >= {literal(values['share'] / 100)} * {paid}",
        )

    @property
    def _party(self) -> str:
        """A credit swaps the payer and the payee."""
        return "payee" if self.columns.mapping.amount.two_way and self.columns.accounts_also_receive else "payer"

    @property
    def _sides(self) -> dict[str, str]:
        return {"payer": "The payer"} | ({"payee": "The payee"} if self.columns.accounts_also_receive else {})

    @cached_property
    def _refunds(self) -> list[str]:
        """The ways in which the stored rows may mark one."""
        sample = self.columns.vocabulary.sample
        worded = [
            f'contains({name}, "refund")'
            for name, column in self.columns.features.items()
            if any("refund" in cell.casefold() for cell in sample(column))
        ]
        return worded + [f"{self.columns.amount} < 0"] * self.columns.has_negative_amounts


KINDS = (Structuring, PassThrough, DormantAccount, ListedCountries, CardTesting, RefundAbuse)


def fitted_templates(source: SourceRef = None) -> dict[str, Template]:
    """By key. An InputError until transactions have been imported."""
    columns = MappedColumns(source)
    return {kind.typology.value: kind(columns) for kind in KINDS}
