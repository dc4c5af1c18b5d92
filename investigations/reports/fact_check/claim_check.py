"""Claim verification: one claim is tested against the transactions. It holds if any fair reading of it does."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product

from investigations.activity import ActivityRow, ReviewStatus
from investigations.reports.fact_check.claims import Claim, Slots, is_party
from investigations.reports.fact_check.evidence_index import EvidenceIndex, Rows
from investigations.reports.fact_check.measures import failed_count, interpret_amounts
from investigations.reports.fact_check.references import Discourse, Selection, resolve
from investigations.reports.fact_check.tokens import FACTS, MEASURES, Tag, Token, at, has_tag

MOST_READINGS = 300
ARRIVING = ("pay", "receive", "buy", "charge", "go", "reach", "leave")


@dataclass(frozen=True)
class Verification:
    """The verdict on a claim, with the slots that its reading used and the token at fault."""

    holds: bool
    rows: Rows = frozenset()  # if it doesn't hold, those that its parties and dates pick out
    wider: Rows = frozenset()  # before attempts were told from payments, and amounts matched
    doubt: str = ""
    fault: Token | None = None
    used: Slots = field(default_factory=dict)


@dataclass
class ClaimVerifier:
    index: EvidenceIndex
    discourse: Discourse
    claim: Claim
    qualified: bool = False  # what follows says that some or all of these transactions didn't go through
    contrasted: bool = False  # the sentence also tells of completed ones

    def verify(self, slots: Slots) -> Verification:
        """The first reading that holds beyond doubt, or else the nearest one."""
        self._count_alone(slots)
        best = Verification(False)
        for number, (used, picked) in enumerate(islice(self._readings(slots), MOST_READINGS)):
            outcome = self._test(used, picked)
            if outcome.holds and not outcome.doubt:
                return outcome
            if number == 0 or (outcome.holds and not best.holds):
                best = outcome
        return best

    def _count_alone(self, slots: Slots) -> None:
        """ "One shop" is a count if nothing else is measured, and otherwise means some one shop."""
        measures = [token for token in slots.values() if token.tag in MEASURES]
        if len(measures) == 1 and not any(key in slots for key in ("date", "row")):
            measures[0].marks.add("alone")

    def _readings(self, slots: Slots) -> Iterator[tuple[Slots, dict[str, Selection]]]:
        claim = self.claim
        optional = {key: token for key, token in claim.optional.items() if key not in slots}
        known = {
            key: resolve(token, self.index, self.discourse)
            for key, token in (slots | optional).items()
            if key != "whole" and (is_party(key) or token.tag in (Tag.DATE, Tag.TIME, Tag.ROW))
        }
        contexts = [Selection(rows) for rows in dict.fromkeys(self.discourse.contexts) if rows]
        whole = [Selection(self.index.everything)]
        named = has_tag(slots.values(), Tag.PARTY, Tag.ROW)
        if claim.refers_back and contexts:
            named_day = "date" in claim.stated and not claim.has(Tag.AUXILIARY) and not claim.has(Tag.VERB)
            single = claim.has(Tag.THING, "one") and not claim.has(Tag.THING, "many", "money")
            just_told = claim.elaborates or (single and not named_day)
            scopes = contexts[:1] if just_told and len(contexts[0].rows) == 1 else contexts + whole
            has_party = claim.stated.keys() & {"payer", "payee"}
            if len(contexts[0].rows) == 1 and has_party and not has_tag(slots.values(), *MEASURES):
                doubt = "This fits other transactions, but not the one that was last told."
                scopes = [contexts[0], *(replace(each, doubt=doubt) for each in scopes[1:])]
        else:
            partial = any("partial" in token.marks for token in slots.values())
            scopes = whole + (contexts if not named or claim.has_cue("total") or "extreme" in slots else [])
            scopes += [Selection(self.index.everything - each.rows) for each in contexts if partial]
        if any(token.text in ("shared", "share", "shares", "sharing") for token in claim.tokens) and not named:
            scopes = [*scopes, Selection(self.index.shared)]
        for size in range(len(optional) + 1):
            for extra in combinations(optional, size):
                used = slots | {key: optional[key] for key in extra}
                keys = [key for key in used if key in known]
                for scope, *picked in product(scopes, *(known[key] for key in keys)):
                    yield used, {"scope": scope, **dict(zip(keys, picked, strict=True))}

    def _test(self, slots: Slots, picked: dict[str, Selection]) -> Verification:
        index, base = self.index, _common(picked, self.index)
        if self.claim.has_cue("known"):
            base = frozenset(row for row in base if index.entries[row].standing == ReviewStatus.KNOWN_FRAUD)
        doubt = next((selection.doubt for selection in picked.values() if selection.doubt), "")
        none = next((t for t in slots.values() if t.tag in (Tag.COUNT, Tag.GROUP) and t.value.value == 0), None)
        if none:
            rows = next(self._by_status(slots, base))[0]
            doubt = doubt or ("The checker can't prove a denial." if {"amount", "extreme"} & slots.keys() else "")
            return Verification(not rows or bool(doubt), rows, base, doubt, none, slots)
        fault = None
        for rows, status_doubt in self._by_status(slots, base):
            for narrowed in self._extremes(slots, picked, rows):
                fault = fault or slots.get("amount" if narrowed else "extreme" if rows else "status")
                for reading in interpret_amounts(self.claim, slots, narrowed, index) if narrowed else ():
                    missed = next((t for c in picked.values() for t, own in c.each if not own & reading.rows), None)
                    missed = missed or (slots["amount"] if not reading.rows else None)
                    missed = missed or failed_count(self.claim, slots, reading, index, self.discourse.contexts)
                    missed = missed or self._not_all(slots, picked, reading.rows) or self._not_whole(slots)
                    if not missed:
                        doubt = doubt or status_doubt or reading.doubt or self._unstated_attempt(slots, reading.rows)
                        return Verification(True, reading.rows, base, doubt, used=slots)
                    fault = missed
        return Verification(False, base, base, fault=fault if base else None, used=slots)

    def _by_status(self, slots: Slots, rows: Rows) -> Iterator[tuple[Rows, str]]:
        """Money that was "paid" arrived. "Transactions" may include attempts."""
        done, status = rows & self.index.completed, slots.get("status")
        if status:
            yield rows & self.index.with_status(status), ""
            if status.text in ("attempted", "tried") and self.contrasted:
                yield rows - self.index.pending, ""
        elif self.qualified or self.claim.verb.value not in (*ARRIVING, "make"):
            yield rows, ""
            if "amount" in slots or not any(token.text == "transactions" for token in self.claim.tokens):
                yield done, ""
        else:
            yield done, ""
            counted = "count" in slots and slots["count"].value.value > 1
            arrived = self.claim.verb.value == "receive" or self.claim.verb.text == "credited"
            if done and (self.claim.verb.value == "make" and (counted or "amount" not in slots)):
                yield rows, ""
            elif done and "amount" not in slots and not (counted and arrived):
                named = any(token.listed for token in slots.values())
                unfinished = "payments" if rows & self.index.pending else "attempts"
                yield rows, f"This counts {unfinished} that weren't completed." if counted or named else ""

    def _unstated_attempt(self, slots: Slots, rows: Rows) -> str:
        qualified = "status" in slots or self.qualified or self.claim.verb.value == "begin"
        if "amount" in slots and not qualified and not rows & self.index.completed:
            outcome = "is still pending" if rows & self.index.pending else "was only attempted"
            return f"This {outcome}, and the sentence doesn't say so."
        return ""

    def _subject_slots(self, slots: Slots, after: int = -1) -> list[str]:
        """The parts that come before the verb, and so say which transactions are meant."""
        ends = [token.start for token in self.claim.tokens if _is_verb_like(token) and token.start >= after]
        return [key for key, token in slots.items() if token.start < min(ends, default=token.start + 1)]

    def _extremes(self, slots: Slots, picked: dict[str, Selection], rows: Rows) -> Iterator[Rows]:
        """ "The largest payment went to B" is of all payments, and "the largest payment to B" of B's."""
        if "extreme" not in slots:
            yield rows
            return
        extreme, index = slots["extreme"], self.index
        parties = [key for key in picked if is_party(key)]
        follows_thing = any(token.tag is Tag.THING and token.end < extreme.start for token in self.claim.tokens)
        has_verb = has_tag(self.claim.tokens, Tag.VERB, Tag.AUXILIARY) or extreme.text.endswith(("began", "ed"))
        if extreme.text in ("began", "started") and not follows_thing:
            scopes = [parties]
        elif extreme.start > self.claim.verb.start > 0 or not has_verb:
            scopes = [list(keys) for size in range(len(parties), -1, -1) for keys in combinations(parties, size)]
        else:
            scopes = [[key for key in self._subject_slots(slots, extreme.start) if key in parties]]
        dated = "date" in picked and (slots["date"].value.form != "day" or slots["date"].start < extreme.start)
        many = int(slots["count"].value.value) if "count" in slots else 1

        def measure(entry: ActivityRow) -> float:
            return entry.time.timestamp() if extreme.value in ("first", "last") else abs(entry.base_amount)

        for keys in scopes:
            among = _common({key: picked[key] for key in ["scope", *keys, *(["date"] if dated else [])]}, index)
            pools = [among, among & index.completed]
            if "status" in slots:
                pools.append(among & index.with_status(slots["status"]))
            for pool in dict.fromkeys(pools):
                size = {row: measure(index.entries[row]) for row in pool}
                sizes = sorted(size.values(), reverse=extreme.value in ("last", "largest"))[:many]
                yield frozenset(row for row in rows & pool if size[row] in sizes)

    def _not_all(self, slots: Slots, picked: dict[str, Selection], rows: Rows) -> Token | None:
        """ "All payments from A went to B" fails if one went elsewhere."""
        tokens = self.claim.tokens
        for place, token in enumerate(tokens):
            ahead = [at(tokens, place + n).tag for n in (1, 2, 3)]
            quantifies = Tag.THING in ahead or Tag.COUNT in ahead or ahead[0] is Tag.AUXILIARY
            word = token.text in ("all", "every", "each") and quantifies
            activity = token.text == "activity" and slots.keys() == {"date"}
            apiece = token.text == "each" and "amount" in slots and token.start > slots["amount"].start
            if (word and not apiece) or activity:
                verb = self.claim.verb
                if verb.start < token.start and self.claim.has(Tag.VERB):
                    keys = [key for key, each in slots.items() if not verb.start <= each.start <= token.start]
                else:
                    keys = self._subject_slots(slots, token.start)
                among = _common({key: picked[key] for key in ["scope", *keys] if key in picked}, self.index)
                if "status" in keys:
                    among = next(self._by_status(slots, among))[0]
                if not among <= rows and not ("status" not in slots and among & self.index.completed == rows):
                    return token
        return None

    def _not_whole(self, slots: Slots) -> Token | None:
        """The five of "two of the five payments" holds for some of the claim's parts."""
        if "whole" not in slots:
            return None
        whole = replace(slots["whole"], marks={"alone"})
        parts = {key: t for key, t in slots.items() if t.tag in (Tag.PARTY, Tag.PRONOUN, Tag.DATE, Tag.STATUS)}
        optional = parts | {f"any {key}": replace(token, role="any") for key, token in parts.items() if is_party(key)}
        verifier = ClaimVerifier(self.index, self.discourse, Claim([], optional=optional))
        key = {Tag.AMOUNT: "amount", Tag.COUNT: "count"}.get(whole.tag, "any")
        roles = ["any", "payer", "payee"] if key == "any" else [""]
        holds = any(verifier.verify({key: replace(whole, role=role)}).holds for role in roles)
        return None if holds else slots["whole"]


def _is_verb_like(token: Token) -> bool:
    past_tense = token.tag in (Tag.EXTREME, Tag.STATUS) and token.text.endswith(("began", "ed"))
    return past_tense or token.tag in (Tag.VERB, Tag.AUXILIARY)


def _common(picked: dict[str, Selection], index: EvidenceIndex) -> Rows:
    sets = sorted((selection.rows for selection in picked.values()), key=len)
    return sets[0].intersection(*sets[1:]) if sets else index.everything


def states_a_fact(claim: Claim) -> bool:
    return has_tag(claim.stated.values(), *FACTS)
