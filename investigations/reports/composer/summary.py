"""The narrative's opening: what kind of scheme it is, how large, and who its subjects and victims are."""

from collections.abc import Iterator, Sequence

from graphml import humanize
from graphml.humanize import were
from investigations.activity import ActivityRow, by_outcome, by_party
from investigations.models import Verdict
from investigations.reports.composer import figures
from investigations.reports.composer.names import Names, counted
from investigations.reports.composer.statements import Slot, SlotKind, Statement, infer, say
from investigations.reports.evidence import Evidence, EvidenceMember, Extent, involved
from investigations.reports.evidence_items import ALL, EARLIER_REPORTS, outcome_id, party_id, short_name
from scoring.typologies import Typology

NAMES_IN_A_SENTENCE = 20
IN_FULL = {"completed": "completed", "pending": "still pending", "attempted": "attempted but not completed"}
# Each scheme's name, and what it means. The meaning is general, and claims nothing of the case.
SCHEMES = {
    Typology.ACCOUNT_TAKEOVER: ("account takeover", "someone gains control of an account and uses it without consent"),
    Typology.STOLEN_CARDS: ("card fraud", "stolen cards or card details are used to pay"),
    Typology.CARD_TESTING: ("card testing", "stolen card details are tried out to learn which still work"),
    Typology.IDENTITY_FRAUD: ("identity fraud", "stolen or invented identities are used to transact"),
    Typology.ACCOUNT_FARM: ("account farming", "seemingly unrelated accounts are run by the same hands"),
    Typology.SLEEPER_ACCOUNTS: ("sleeper account fraud", "accounts build a quiet history before they are abused"),
    Typology.COLLUSION: ("collusion between buyers and sellers", "both sides stage purchases to extract money"),
    Typology.SCAM: ("fraud by deception", "people are misled into sending money"),
    Typology.MONEY_MULES: ("money mule activity", "other people's accounts are used to collect and move illicit funds"),
    Typology.LAYERING: ("layering", "money is passed through intermediaries to hide its origin"),
    Typology.STRUCTURING: ("structuring", "a sum is split into smaller payments to avoid notice"),
    Typology.PASS_THROUGH: ("pass-through activity", "money is sent on soon after it arrives"),
    Typology.DORMANT_ACCOUNT: ("misuse of a dormant account", "an account that has lain idle suddenly moves money"),
    Typology.LISTED_COUNTRY: ("dealings with a high-risk jurisdiction", "money comes from or goes to a listed country"),
    Typology.REFUND_ABUSE: ("refund abuse", "money is claimed back without being owed"),
}


def schemes(sheet: Evidence) -> list[tuple[str, str]]:
    return [SCHEMES[each] for each in sheet.typologies() if each in SCHEMES]


def scheme_ids(sheet: Evidence) -> list[str]:
    """What the typology rests on."""
    decided = [f"R{review.alert}" for review in sheet.reviews if review.typology]
    return decided or [f"P{each.ring}" for each in sheet.fitting_patterns()] or [ALL]


def concern(sheet: Evidence) -> Iterator[Statement]:
    found = schemes(sheet)
    if len(found) == 1:
        concern = "suspected {}, in which {}".format(*found[0])
    elif found:
        concern = f"suspected {humanize.listed(name for name, _ in found)}"
    else:
        concern = "suspected fraud" if any(r.verdict == Verdict.FRAUD for r in sheet.reviews) else "suspicious activity"
    is_decided = not found or any(review.typology for review in sheet.reviews)
    yield (say if is_decided else infer)(f"this report concerns {concern}", *scheme_ids(sheet))


def extent(sheet: Evidence, names: Names, subject: str = "it") -> Iterator[Statement]:
    if not (rows := sheet.transactions):
        return
    outcomes, (route, ends) = by_outcome(rows), _reach(rows, names)
    size = f" {figures.totaling(rows)} {{amount}}" if len(outcomes) == 1 else ""
    noun = f"{rows[0].outcome} transaction" if len(outcomes) == 1 and not rows[0].completed else "transaction"
    slots = {"count": figures.count(len(rows), noun), "amount": figures.total(rows), "period": figures.period(rows)}
    yield say(f"{subject} covers {{count}}{size}{route} {{period}}", ALL, **slots, **ends)
    for place, (outcome, some) in enumerate(outcomes.items() if sheet.tells_outcomes and noun == "transaction" else ()):
        if len(outcomes) == 1:
            subject = {1: "it was", 2: "both were"}.get(len(rows), "all were")
        else:
            opening = "" if place else "of these, "
            subject = f"{opening}{{count}} {figures.totaling(some)} {{amount}} {were(len(some))}"
        slots = {"count": figures.count(len(some)), "amount": figures.total(some)}
        yield say(f"{subject} {IN_FULL[outcome]}", outcome_id(outcome), **slots)


def earlier_reports(sheet: Evidence) -> Iterator[Statement]:
    """What a continuing report follows, and what the whole chain comes to."""
    if not (reports := sheet.earlier_reports):
        return
    prior, chain = reports[-1], [*reports, Extent.of(sheet.reported)]
    for extents, template in [
        ([prior], f"the prior report covered {{count}}{' involving {amount}' * bool(prior.amounts)} {{period}}"),
        *([(chain, "the cumulative amount of this report and {reports} is {amount}")] if involved(chain) else []),
    ]:
        yield say(
            template,
            EARLIER_REPORTS,
            count=figures.counts(prior.counts),
            period=figures.days([prior.first, prior.last]),
            amount=Slot(SlotKind.AMOUNT, involved(extents)),
            reports=figures.count(len(reports), "earlier report"),
        )


def _reach(rows: Sequence[ActivityRow], names: Names) -> tuple[str, dict[str, Slot]]:
    """Among how many the money moved. Nobody has been introduced yet, so only a sole payer or payee is named."""
    route, ends = names.route(rows)
    sides = {"payer": list(by_party(rows, "payer")), "payee": list(by_party(rows, "payee"))}
    everyone = {*sides["payer"], *sides["payee"]}
    if len(ends) == 2 and 2 < len(everyone) < len(sides["payer"]) + len(sides["payee"]):
        return " among {parties}", {"parties": counted(everyone)}
    return route, {end: names.in_full(sides[end]) if len(sides[end]) == 1 else counted(sides[end], end) for end in ends}


def subjects(sheet: Evidence, names: Names) -> Iterator[Statement]:
    members = names.subjects
    outsiders = [
        (f"D{number}", short_name(each.names[0]))
        for number, each in enumerate(sheet.particulars, 1)
        if each.is_subject and not each.entity and each.names
    ][:NAMES_IN_A_SENTENCE]
    all_named = not sheet.unnamed_subjects()  # or "identified" would clash with the form
    groups: dict[tuple[str, bool], list[EvidenceMember]] = {}
    for member in sorted(members, key=lambda member: not member.role):
        groups.setdefault((member.role, member.decided and bool(member.role)), []).append(member)

    if len(groups) == 1 and len(sheet.subjects) <= NAMES_IN_A_SENTENCE and not outsiders:
        yield _about(members, "the subject is {parties}" if len(members) == 1 else "the subjects are {parties}", names)
        if members[0].role:
            everyone = figures.share(len(members), len(members), "subject")
            parties = everyone if len(members) > 1 else names.of([members[0].party])
            tell = say if members[0].decided else infer
            yield tell(_role(members, all_named), *(party_id(each.party) for each in members), parties=parties)
    elif members:
        if not outsiders:
            yield say("there are {count}", ALL, count=figures.count(len(sheet.subjects), "subject"))
        for place, group in enumerate(groups.values()):
            for start in range(0, len(group), NAMES_IN_A_SENTENCE):
                some, is_first = group[start : start + NAMES_IN_A_SENTENCE], not (place or start)
                unassigned = f"the subjects {'' if is_first else 'also '}include {{parties}}"
                also = "also " if start else ""
                yield _about(some, _role(some, is_first and all_named, also) if some[0].role else unassigned, names)
        if len(members) < len(sheet.subjects):
            yield say("the other subjects are named in the supporting records", ALL)
    if outsiders:
        people = Slot(SlotKind.NAME, humanize.listed(name for _, name in outsiders), is_typed=True)
        template = f"the subjects {'also ' if members else ''}include {{people}}"
        yield say(template, *(id for id, _ in outsiders), people=people)
    elif not members:
        yield say("no subject has been identified", ALL)


def victims(sheet: Evidence, names: Names) -> Iterator[Statement]:
    named, is_sure = names.victims, all(member.decided for member in sheet.victims)
    if len(named) < len(sheet.victims):
        template = f"there {'are' if is_sure else 'appear to be'} {{count}}, including {{parties}}"
        yield _about(named, template, names, count=figures.count(len(sheet.victims), "victim"))
    elif len(named) == 1:
        yield _about(named, f"the victim {'is' if is_sure else 'appears to be'} {{parties}}", names)
    elif named:
        yield _about(named, f"the victims {'are' if is_sure else 'appear to be'} {{parties}}", names)


def others(names: Names) -> Iterator[Statement]:
    """Such as shops, so that they too can be called by name alone."""
    if parties := names.others:
        yield say("other parties include {parties}", *map(party_id, parties), parties=names.in_full(parties))


def _role(members: Sequence[EvidenceMember], is_first: bool, also: str = "") -> str:
    role, several = members[0].role.replace("organiser", "organizer"), len(members) > 1  # US spelling, as "totaling"
    noun = humanize.plural(role) if several else f"{'an' if role[0] in 'aeiou' else 'a'} {role}"
    if members[0].decided:
        return (
            f"the investigation identified {{parties}} as {noun}" if is_first else f"{{parties}} {also}acted as {noun}"
        )
    return f"{{parties}} {also}{'appear' if several else 'appears'} to have acted as {noun}"


def _about(members: Sequence[EvidenceMember], template: str, names: Names, **slots: Slot) -> Statement:
    parties = [member.party for member in members]
    tell = infer if "appear" in template else say
    return tell(template, *map(party_id, parties), parties=names.in_full(parties), **slots)
