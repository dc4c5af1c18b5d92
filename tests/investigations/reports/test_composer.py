from datetime import timedelta
from random import Random

import pytest

from investigations.activity import Party
from investigations.cases.actions import add_note, open_case
from investigations.reports.composer import compose
from investigations.reports.contents import Contents
from investigations.reports.evidence import PATTERNS, Evidence, EvidenceMember, RingPattern, build_evidence
from investigations.reports.evidence_items import describe
from investigations.reports.fact_check import check
from investigations.reports.llm.drafter import Drafter
from investigations.reports.narrative_text import LONGEST_NARRATIVE
from investigations.reports.workflow import start_report
from scoring.models import Entity
from tests.desk import seq_of
from tests.investigations.reports.filer import case_of
from tests.investigations.reports.sheets import NOW, SHEET, entry


def sheet_of(desk, id):
    return build_evidence(open_case(desk.ana, desk.alert_of(id)))


def problems(narrative, sheet):
    return [(each.text, problem.message) for each in check(narrative, sheet).sentences for problem in each.problems]


def test_it_says_who_what_when_where_why_and_how_with_exact_totals(desk):
    desk.timezone = "Pacific/Honolulu"  # 09:00 UTC is the evening before
    desk.pay("ann", device="farm", shop="corner", amount="0.1", fraud_known=0)
    id = desk.pay("ben", device="farm", shop="corner", amount="12345678901234.2", day=1)
    desk.pay("cat", device="farm", shop="kiosk", amount="7.125", currency="EUR", day=2)
    desk.pay("cat", device="farm", shop="kiosk", amount="50", result="declined", day=2)
    desk.run()
    desk.decide(id, "fraud", "One device.")
    sheet = Evidence.model_validate_json(sheet_of(desk, id).model_dump_json())
    narrative = compose(sheet)
    for fact in [
        "4 transactions from 3 users to 2 shops between 28 February and 2 March 2019",
        "3 were completed, for a total of EUR 7.125 and USD 12,345,678,901,234.30",
        "was attempted but not completed, for a total of USD 50.00",
        "Device farm was used by users ben, cat and ann",
        "On 28 February 2019 at 23:00, user ann paid USD 0.10 to shop corner (transaction t1)",
        "user cat attempted to pay USD 50.00",
        "fraud was already known for 1 transaction",
        'found the activity to be fraud. The reason given was: "One device."',
    ]:
        assert fact in narrative.text
    assert (problems(narrative, sheet), check(narrative, sheet).missing) == ([], [])
    assert check(narrative.edited("On 1 March 2019, zed paid USD 12,345,678,901,234.20 to corner."), sheet).contradicted


def test_the_sheet_has_decided_roles_with_victims_apart_and_without_what_was_left_out(desk):
    left_out, *others = desk.ring("farm", size=4)
    desk.run()
    users = dict(Entity.objects.filter(type="user").values_list("value", "pk"))
    roles = {users["farm1"]: "victim", users["farm2"]: "organiser", users["farm3"]: "bystander"}
    desk.decide(left_out, "fraud", "One device.", left_out=[seq_of(left_out)], roles=roles)
    case = open_case(desk.ana, desk.alert_of(others[0]))
    add_note(desk.ana, case, "The first is honest.")
    sheet = build_evidence(case)
    assert [each.id for each in sheet.transactions] == others
    assert [note.text for note in sheet.notes] == ["The first is honest."]
    assert [(each.party.name, each.role) for each in sheet.subjects if each.party.type == "user"] == [
        ("farm2", "organiser")
    ]
    assert [each.party.name for each in sheet.victims] == ["farm1"]
    assert "farm0" not in compose(sheet).text


@pytest.mark.parametrize(("strangers", "ties"), [(2, True), (16, False)])
def test_an_identifier_that_strangers_mostly_use_is_cited_as_no_tie(desk, strangers, ties):
    desk.entities += 'ip = { type = "ip" }'
    for number in range(strangers):
        desk.pay(f"stranger{number}", 0.01, ip="203.0.113.9", day=-100)
    sheet = Contents(start_report(desk.ana, case_of(desk, ip="203.0.113.9"))).sheet
    assert len(sheet.transactions) == 3 and "Device farm was used by" in compose(sheet).text
    assert ("203.0.113.9" in compose(sheet).text) == ("[IP_1]" in Drafter(sheet).prompt.text) == ties


def test_with_only_a_hub_in_common_sharing_is_no_ground_for_suspicion():
    ground, every = "sharing of identifiers", [each.id for row in SHEET.transactions for each in row.identifiers]
    assert ground in compose(SHEET).text
    assert ground not in compose(SHEET.model_copy(update={"widely_used": every})).text


def test_every_sentence_cites_items_that_the_sheet_has():
    narrative = compose(SHEET)
    for sentence in check(narrative, SHEET).sentences:
        ids = narrative.citations[sentence.text]
        assert list(describe(SHEET, ids)) == ids != []
    assert "she had lost $2,500. This information is taken from Call log." in narrative.text


def test_a_reason_with_figures_that_the_evidence_lacks_is_not_quoted():
    review = SHEET.reviews[0].model_copy(update={"reason": "Bob Ray says that $99 went to ACC-9."})
    assert "Bob Ray" not in compose(SHEET.model_copy(update={"reviews": [review]})).text


NAMES = {
    "words": lambda kind, n: f"{['ann', 'may', 'total', 'first', 'zed', 'Will', 'corner'][n % 7]}{'x' * (n // 7)}",
    "numbers": lambda kind, n: str(n + 1),
    "years": lambda kind, n: str(2015 + n),
    "long": lambda kind, n: f"{n}{kind * 40}",
    "marks": lambda kind, n: (
        f"{['J. Doe & Co.', 'a.b@c.org', '10.0.0.1', 'Åsa (No. 1)', '011|80A', '李明'][n % 6]}{n // 6 or ''}"
    ),
}


@pytest.mark.parametrize("seed", range(60))
def test_the_checker_finds_no_fault_in_a_composed_draft(seed):
    random, name = Random(seed), list(NAMES.values())[seed % len(NAMES)]
    types = random.choice([("account", "account"), ("user", "shop"), ("card", "merchant"), ("name_orig", "name_dest")])
    size, people = random.choice([1, 2, 3, 8, 40, 150]), random.choice([1, 3, 30])
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys([*types, "device"]))}

    def party(kind, blanks):
        n = random.randrange(people)
        return None if random.random() < blanks else Party(kinds[kind] * 100 + n + 1, kind, name(kind, n))

    time, entries, blanks = NOW - timedelta(days=random.choice([9, 100])), [], random.choice([0, 0, 0.3, 1])
    currencies = random.choice([["USD"], [None], ["USD", "EUR", "XOF"]])
    for seq in range(1, size + 1):
        time += timedelta(minutes=random.randrange(3000))
        amount = random.choice(["100", "-20.5", f"{random.uniform(1, 9999):.2f}"])
        parties = [party(types[0], blanks), party(types[1], blanks / 2)]
        used = list(filter(None, [party("device", blanks / 2)]))
        currency, completed = random.choice(currencies), random.random() < 0.8
        entries.append(entry(seq, time, *parties, amount, currency, completed or (None if seq % 2 else False), used))
    payers = list(dict.fromkeys(each.payer for each in entries if each.payer))
    pattern = list(PATTERNS)[seed % len(PATTERNS)]
    sheet = Evidence(
        case=1,
        timezone="UTC",
        transactions=entries,
        subjects=[EvidenceMember(party=each, role=random.choice(["mule", "organiser", ""])) for each in payers[1:]],
        victims=[EvidenceMember(party=each, role="victim") for each in payers[:1]],
        patterns=[RingPattern(ring=1, pattern=pattern, words=PATTERNS[pattern])],
    )
    if all(each.completed for each in entries) and seed % 2:
        sheet = sheet.model_copy(update={"tells_outcomes": False})
    narrative = compose(sheet)
    assert ("completed" in narrative.text) == sheet.tells_outcomes or not any(each.completed for each in entries)
    assert len(narrative.text) <= LONGEST_NARRATIVE
    assert (problems(narrative, sheet), check(narrative, sheet).missing) == ([], [])
