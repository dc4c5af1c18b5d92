"""The proposal's `completed`: the status column, and what its words mean."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

import polars as pl
from anyascii import anyascii

from graphml.data.canonical_names import fold_word, masked, quoted
from graphml.data.cells import as_words
from graphml.data.dispute_vocabulary import is_fraud_reason
from graphml.data.mapping_parts import USUAL_PENDING
from graphml.data.proposal.column_profile import ColumnProfile
from graphml.data.proposal.draft import SOURCE, Proposal
from graphml.data.proposal.questions import Choice, Keys, Question
from graphml.results import COMPLETED, DECLINED, PENDING

RETURNED = "returned"  # went through, and the money went back later
_LISTS = {COMPLETED: "values", RETURNED: "values", PENDING: "pending", DECLINED: "declined"}
_NEGATION = r"\b(?:not|non|no|nao|nicht|niet|sin)\b"
_STATUS = "status state result outcome response"
FORMER_WORDS = "previous prev prior old former from before"
_OF_SOMETHING_ELSE = (
    "dispute disputed chargeback refund refunded fulfillment fulfilment shipping shipment delivery item lineitem "
    "avs cvc cvv secure ds tds authentication address kyc verification review fraud risk payout account customer user "
    f"member merchant subscription email phone device escrow {FORMER_WORDS}"
)
_OF_THE_PAYMENT = "payment transaction txn trans order auth authorization processor gateway code id"
_NO_PAYMENT = (
    r"payout|withdrawal|\bfees?\b|conversion|\b(?:hold|reserve)\b|balance ?transfer|top.?up|adjustment|bank deposit|"
    r"auszahlung|abbuchung|gebuhr|umrechnung|einbehalt|bankgutschrift|retrait|virement standard|\bfrais\b|retirada|"
    r"comision|\bsaque\b|conversao|uitbetaling|opname|omrekening|prelievo|conversione"
)
_APPROVAL_CODES = {"00", "0", "000", "0000", "1000", "10000"}  # ISO 8583's, and gateways' own
_MOST_QUESTIONS = 10


@lru_cache(maxsize=10_000)
def meaning_of(status: str) -> str | None:
    """The kind of a known status, or of a phrase such as `GatewayRejected` or "refund failed"."""
    text = _stems(status)
    if not text or text in _meanings():
        return _meanings().get(text)
    kinds = {kind for stem, kind in _meanings().items() if f" {stem} " in f" {text} "}
    if kinds == {COMPLETED} and re.search(_NEGATION, anyascii(status).lower().replace("_", " ")):
        return PENDING if re.search("paid|captur|settl|bezahlt|pay|pag|betaald", text) else DECLINED
    return next((kind for kind in (RETURNED, DECLINED, PENDING, COMPLETED) if kind in kinds), None)


def is_no_payment(kind: str) -> bool:
    """Whether a line's type says that it is a payout, a fee or the like."""
    return bool(re.search(_NO_PAYMENT, anyascii(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", kind)).lower()))


def holds_statuses(column: ColumnProfile) -> bool:
    """Whether most of its rows have a word for the payment's result."""
    if not column.folded or column.has(_OF_SOMETHING_ELSE) or column.has("reason description message"):
        return False
    known = [value for value in column.values if meaning_of(value)]
    share = column.text.is_in(known).sum() / column.text.count()
    kinds = set(map(meaning_of, known))
    if column.has(_STATUS):
        return share >= 0.5 or DECLINED in kinds
    return share >= 0.9 and COMPLETED in kinds and bool(kinds & {PENDING, DECLINED})


def propose_result(proposal: Proposal) -> None:
    if "lines" not in proposal.keys and (column := proposal.column_of("completed")):
        _translate_lists(proposal.keys["completed"], column)
    for propose in (_propose_statuses, _propose_flag, _propose_codes, _propose_failure_reason):
        if "completed" not in proposal.keys:
            propose(proposal)


def listed_statuses(completed: Keys) -> list[str]:
    return [word for name in ("values", "pending", "declined") for word in completed.get(name, ())]


def list_statuses(proposal: Proposal) -> None:
    """Gives each word of the file that the mapping lacks its result, or asks for it."""
    completed, column = proposal.keys.get("completed", {}), proposal.column_of("completed")
    if column is None or "declined" not in completed:  # then every other word is a decline
        return
    listed = set(map(fold_word, listed_statuses(completed)))
    unknown, are_steps = [], proposal.keys.get("lines") == "steps"
    for status in column.commonest(100):
        if (word := fold_word(status)) in listed or masked(status) != status:
            continue
        listed.add(word)
        kind = meaning_of(status)
        if are_steps and (kind == RETURNED or is_no_payment(status) or (not kind and is_fraud_reason(status))):
            continue  # such a step changes neither the result nor the amount
        if kind:
            completed[_LISTS[kind]] = [*completed.get(_LISTS[kind], ()), word]
        else:
            unknown.append(status)
    likely = dict.fromkeys(column.commonest(1), "values")
    if not are_steps and DECLINED not in map(meaning_of, column.commonest(100)):  # most files have some declines
        likely |= dict.fromkeys([status for status in unknown if status not in likely][:1], "declined")
    for status in unknown[:_MOST_QUESTIONS]:
        proposal.ask(_status_question(status, column, likely.get(status, "pending")))


def propose_results_of_steps(proposal: Proposal, steps: ColumnProfile) -> None:
    """`steps` says what each line is. Another column may say whether that step succeeded."""
    outcome = proposal.column_of("completed")
    successes = [] if outcome in (None, steps) else _successes(proposal, outcome)
    proposal.take("completed", steps, **_usual_lists(steps, without=RETURNED))
    if outcome is None or not successes:
        return
    # A step that fails is a decline only if it would have made the payment: a failed refund changes nothing.
    making = [word for word in steps.values if meaning_of(word) in (COMPLETED, PENDING)]
    # One such as "charge.failed" is that attempt's own result.
    failures = [word for word in steps.values if meaning_of(word) == DECLINED]
    making += [word for word in failures if any(result in fold_word(word) for result in outcome.folded)]
    step = f"col({steps.name!r})"
    failed = f'if_else({_is_any(steps, making)}, col({outcome.name!r}), "none")'
    list_statuses(proposal)
    completed = proposal.keys["completed"]
    others = [word for word in outcome.values if word not in successes]
    completed["pending"] += [word for word in others if meaning_of(word) == PENDING]
    completed["declined"] += ["false", *(word for word in others if meaning_of(word) != PENDING)]
    for name in ("pending", "declined"):
        completed[name] = list({fold_word(word): word for word in completed[name]}.values())
    completed["column"] = proposal.derive("step", f"if_else({_is_any(outcome, successes)}, {step}, {failed})")
    steps.use = outcome.use = SOURCE


def propose_results_of_answers(proposal: Proposal, answers: ColumnProfile) -> None:
    """Steps need a list of declines, where any response code but the approval is one."""
    completed = proposal.keys["completed"]
    if "declined" not in completed:
        result = proposal.derive("result", f'if_else({_is_any(answers, completed["values"])}, "approved", "declined")')
        proposal.keys["completed"] = {"column": result, "values": ["approved"], "declined": ["declined"]}


def _successes(proposal: Proposal, outcome: ColumnProfile | None) -> list[str]:
    words = set(map(fold_word, proposal.keys["completed"]["values"]))
    values = outcome.commonest(8) if outcome else []
    return [value for value in values if fold_word(value) in words or meaning_of(value) == COMPLETED]


def _is_any(column: ColumnProfile, words: list[str]) -> str:
    return " + ".join(f"(col({column.name!r}) == {word!r})" for word in words[:8]) or "0"


def declines(proposal: Proposal) -> pl.Series | None:
    """Whether each sampled row was declined."""
    if (column := proposal.column_of("completed")) is None:
        return None
    completed, words = proposal.keys["completed"], as_words(column.text)
    if "declined" in completed:
        return words.is_in(list(map(fold_word, completed["declined"])))
    return ~words.is_in(["", *completed["values"]])


def _propose_statuses(proposal: Proposal) -> None:
    def rank(column: ColumnProfile) -> tuple[bool, ...]:
        declined = DECLINED in map(meaning_of, column.values)
        is_of_payment = column.has("payment financial")
        return (declined and is_of_payment, declined, is_of_payment, column.has(_STATUS))

    if not (columns := list(filter(holds_statuses, proposal.unused()))):
        return
    column = max(columns, key=rank)
    lists, paid = _usual_lists(column), _statuses_when_paid(proposal, column)
    lists["values"] += [word for word in lists["pending"] if word in paid]
    lists["pending"] = [word for word in lists["pending"] if word not in paid]
    proposal.take("completed", column, **lists)


def _statuses_when_paid(proposal: Proposal, statuses: ColumnProfile) -> set[str]:
    """Those whose rows all say when they were paid. To a shop, an order that is "processing" may be paid for."""
    times = (each for each in proposal.columns if each.has("paid") and not each.has("out") and each.is_time)
    if (paid_at := next((each for each in times if each.filled < 1), None)) is None:
        return set()
    return statuses.folded - statuses.filter_rows(paid_at.text.is_null()).folded


def _usual_lists(column: ColumnProfile, without: str = "") -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {"values": [], "pending": [], "declined": []}
    for language in _languages_of(column):
        for kind in (kind for kind in language if kind != without):
            lists[_LISTS[kind]] += [word for word in language[kind] if word not in lists[_LISTS[kind]]]
    return lists


def _translate_lists(completed: Keys, column: ColumnProfile) -> None:
    """A provider's layout has English words, and its file may be in another language."""
    listed = set(map(fold_word, listed_statuses(completed)))
    for language in _languages_of(column)[:-1]:
        for kind, words in language.items():
            added = [word for word in words if fold_word(word) not in listed]
            completed[_LISTS[kind]] = [*completed.get(_LISTS[kind], ()), *added]


def _propose_flag(proposal: Proposal) -> None:
    """A result that is written as yes or no, or as a response code."""
    for column in proposal.unused():
        if not column.folded or column.has(_OF_SOMETHING_ELSE):
            continue
        named = column.words - {"is", "was", "flag", "payment", "transaction", "txn"}
        kind = _meanings().get(_stems(" ".join(named)))
        commonest = column.commonest(1)[0]
        if column.folded <= {"0", "1"} and kind in (COMPLETED, DECLINED) and not column.has("shipped delivered"):
            yes, no = ("true", "false") if kind == COMPLETED else ("false", "true")
            otherwise = "pending" if column.has("paid captured settled") else "declined"
            proposal.take("completed", column, **{"values": [yes], "declined": []} | {otherwise: [no]})
        elif column.has("response resp") and column.has("code") and commonest in _APPROVAL_CODES:
            proposal.take("completed", column, values=[commonest])
        if "completed" in proposal.keys:
            return


def _propose_failure_reason(proposal: Proposal) -> None:
    """A column that is filled only where a payment failed."""
    for column in proposal.unused_or_empty():
        is_failure = column.has("failure fail failed decline declined refusal reject rejection error")
        is_reason = column.has("reason code message") and not column.has(_OF_SOMETHING_ELSE)
        if is_failure and is_reason and column.filled < 0.7:
            reason = f"col({column.name!r})"
            result = proposal.derive("result", f'if_else({reason} == {reason}, "declined", "completed")', column)
            proposal.keys["completed"] = {"column": result, "values": ["completed"], "declined": ["declined"]}
            proposal.notes["completed"] = f"a payment with a {quoted(column.name)} did not go through"
            return


def _propose_codes(proposal: Proposal) -> None:
    """A column that is named as the result, in words or codes of its own. `list_statuses` asks what they mean."""
    for column in proposal.unused():
        named = column.words - set(_OF_THE_PAYMENT.split())
        is_place = named == column.words == {"state"} and (len(column.values) > 4 or column.fits("^[A-Z]{2}$"))
        is_label = bool(column.folded & {"fraud", "legitimate"})
        if named and named <= set(_STATUS.split()) and len(column.folded) > 1 and not (is_place or is_label):
            proposal.take("completed", column, **_usual_lists(column))
            return


def _status_question(status: str, column: ColumnProfile, likely: str) -> Question:
    key = f"completed.{status}" if status not in ("column", *_LISTS.values()) else f"completed.{status} "
    labels = {"values": "It went through", "pending": "It has no result yet", "declined": "It did not go through"}
    choices = tuple(Choice(label, {key: None, f"completed.{name}": [status]}) for name, label in labels.items())
    skip = {"skip": [{"column": column.name, "values": [status]}]}
    choices += (Choice("Such lines are no payments: skip them", {key: None} | skip),)
    text = f"What became of a payment whose {quoted(column.name)} is {quoted(status)}?"
    return Question(key, text, choices, provisional=choices[list(labels).index(likely)])


def _languages_of(column: ColumnProfile) -> list[dict[str, list[str]]]:
    """English, and the language that has the most of the column's other words."""
    languages = {name: kinds for name, kinds in _languages().items() if name != "rare"}
    stems = {name: {_stems(word) for words in kinds.values() for word in words} for name, kinds in languages.items()}
    foreign = set(map(_stems, column.values)) - stems["english"]
    best = max(languages, key=lambda name: len(foreign & stems[name]))
    return [languages[name] for name in dict.fromkeys([best, "english"])]


def _stems(status: str) -> str:
    """Without accents or the endings of gender and number, so that `Pagada` is `pagado`."""
    words = re.findall("[a-z]+", anyascii(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", status)).lower())
    return " ".join(re.sub(r"(?<=\w{3})(?:[ao]s?|e+s?)$", "", word) for word in words)


@cache
def _meanings() -> dict[str, str]:
    word_lists = [{PENDING: list(USUAL_PENDING)}, *_languages().values()]
    return {_stems(word): kind for kinds in word_lists for kind, words in kinds.items() for word in words}


@cache
def _languages() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("statuses.toml").read_text(encoding="utf-8"))
