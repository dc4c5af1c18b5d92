"""A report as a PDF for people to read. It is not FinCEN's own PDF form."""

import io
from typing import Any
from zoneinfo import ZoneInfo

from reportlab.lib.pagesizes import A4, LETTER
from reportlab.platypus import Flowable, SimpleDocTemplate

from graphml import humanize
from investigations.activity import ActivityRow, Party, by_outcome, period, total
from investigations.models import Report, ReportStep
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence
from investigations.reports.evidence_items import short_name
from investigations.reports.exports import pdf_style
from investigations.reports.exports.as_filed import NARRATIVE, as_filed
from investigations.reports.exports.attachment import attachment_name
from investigations.reports.exports.pdf_style import HEADING, LEAD, TITLE, facts, table, text
from investigations.reports.form import codes
from investigations.reports.form.details import ADDRESS_FIELDS, Addressed, Subject
from investigations.reports.form.dollars import needed_rates
from investigations.reports.form.formats import to_ascii
from investigations.reports.form.subjects import left_off_in_words
from investigations.reports.plain import pdf_parts as plain
from investigations.sources import count_rows

MOST_TRANSACTIONS = 200
MOST_VICTIMS = 50
MARGIN = 54


def report_pdf(contents: Contents) -> bytes:
    report, buffer = contents.report, io.BytesIO()
    pdf_style.load_fonts()
    paper = LETTER if report.is_fincen else A4
    side = (paper[0] - pdf_style.WIDTH) / 2 - 6  # the frame pads its text
    story: list[Flowable] = [
        text("Suspicious activity report", TITLE),
        text(contents.heading, LEAD),
        _summary(contents) if report.is_fincen else facts(plain.summary(contents)),
        *_institution(contents),
        *_subjects(contents),
        text("Narrative", HEADING),
        *(text(paragraph) for paragraph in (report.narrative or "There is no narrative.").split("\n") if paragraph),
        *_evidence(contents),
    ]
    if report.is_fincen:  # a plain report's PDF goes to the authority, and its review stays in the house
        story += [*_as_filed(contents), *_history(report, ZoneInfo(contents.sheet.timezone))]

    def frame(canvas: Any, document: Any) -> None:
        width, height = paper
        canvas.setFont(pdf_style.BOLD, 7)
        canvas.setFillColor(pdf_style.DANGER)
        canvas.drawString(side + 6, height - 36, "CONFIDENTIAL")
        if not report.is_frozen:
            canvas.drawRightString(width - side - 6, height - 36, f"NOT APPROVED: {report.get_state_display().upper()}")
        canvas.setFont(pdf_style.FONT, 7)
        canvas.setFillColor(pdf_style.MUTED)
        canvas.drawString(side + 72, height - 36, "Do not disclose this report, or that it exists.")
        canvas.drawString(side + 6, 32, f"Report {report.reference}, version {report.version}")
        canvas.drawRightString(width - side - 6, 32, f"Page {document.page}")

    margins = {"leftMargin": side, "rightMargin": side, "topMargin": MARGIN, "bottomMargin": MARGIN}
    document = SimpleDocTemplate(buffer, pagesize=paper, title=f"Report {report.reference}", author="", **margins)
    document.build(story, onFirstPage=frame, onLaterPages=frame)
    return buffer.getvalue()


def _summary(contents: Contents) -> Flowable:
    report, activity, entries = contents.report, contents.details.activity, contents.sheet.reported
    kinds = [*(codes.ACTIVITIES.get(code, code) for code in activity.types), activity.other_type]
    amount = "Needs a dollar rate" if contents.dollars is None else f"USD {contents.dollars:,}"
    rates = needed_rates(contents.sheet, activity)
    filed = f" on {humanize.day(report.filed_on)}, BSA id {report.bsa_id}" if report.filed_on else ""
    return facts(
        [
            ("State", f"{report.get_state_display()}{filed}"),
            ("Prior report's BSA id", contents.prior_bsa_id),
            ("Activity", entries and f"{count_rows(entries)} {period(entries)}"),
            ("Kind of activity", "; ".join(filter(None, kinds))),
            ("Amount involved", amount if contents.sheet.transactions else "None"),
            ("Cumulative amount", contents.cumulative_dollars and f"USD {contents.cumulative_dollars:,}"),
            *((outcome.capitalize(), total(rows)) for outcome, rows in by_outcome(entries).items()),
            *(
                (f"Dollars for 1 {currency or 'unit'}", rate.dollars and f"{rate.dollars} ({rate.source})")
                for currency, rate in rates.items()
            ),
            ("Found suspicious on", humanize.day(activity.determined_on)),
            ("Due on", report.due_on and humanize.day(report.due_on)),
            ("Note to FinCEN", activity.note),
            ("Attachment", contents.attachment and attachment_name(report)),
            ("Narrative began as", report.get_origin_display()),
            ("SHA-256 at approval", report.digest),
        ]
    )


def _address(place: Addressed) -> str:
    street, city, state, postal, country = (getattr(place, name) for name in ADDRESS_FIELDS)
    return ", ".join(filter(None, [street, city, f"{state} {postal}".strip(), country]))


def _institution(contents: Contents) -> list[Flowable]:
    filer = contents.institution
    kind = [codes.ORGANIZATIONS.get(filer.organization), codes.REGULATORS.get(filer.regulator)]
    pairs = [
        ("Name", filer.name or "Not entered yet"),
        ("Address", _address(filer)),
        ("Kind and regulator", "; ".join(filter(None, kind))),
        ("EIN", filer.tin),
        ("Contact", ", ".join(filter(None, [filer.contact_office, filer.contact_phone]))),
    ]
    return [
        text("Filing institution", HEADING),
        facts(pairs if contents.report.is_fincen else plain.institution(contents)),
    ]


def _subjects(contents: Contents) -> list[Flowable]:
    subjects, victims = contents.details.subjects, [contents.sheet.named(each.party) for each in contents.sheet.victims]
    story: list[Flowable] = [text("Subjects", HEADING)]
    row = _subject if contents.report.is_fincen else plain.subject_row
    if subjects:
        story.append(table(["Name", "Address and contact", "Identification"], list(map(row, subjects)), [3, 4, 3]))
    elif not contents.report.is_fincen:
        story.append(text("No subject is known."))
    else:
        story.append(text("No subject is known. All of the subject's information is filed as unavailable."))
    if contents.left_off:
        story.append(text(left_off_in_words(contents.left_off)))
    if victims:
        story += [text("Victims, who are not subjects", HEADING), text(humanize.some_of(victims, MOST_VICTIMS))]
    return story


def _subject(subject: Subject) -> list[str]:
    person = subject.person
    filed = to_ascii(person.name)
    tin = f"{codes.TIN_TYPES.get(person.tin_type, 'Tax id')} {person.tin}"
    cells = [
        [
            person.name or "Name unknown",
            f"Filed as {filed}" if filed != pdf_style.printable(person.name) else "",
            subject.label,
            person.occupation,
        ],
        [_address(person) or "Address unknown", person.phone, person.email],
        [
            person.birth_date and f"Born {person.birth_date}",
            person.tin and tin,
            person.account and f"Account {person.account}",
            codes.RELATIONSHIPS.get(person.relationship, ""),
        ],
    ]
    return ["\n".join(filter(None, lines)) for lines in cells]


def _evidence(contents: Contents) -> list[Flowable]:
    sheet, story = contents.sheet, list[Flowable]()
    if sheet.facts:
        added = [(fact.text.replace("\n", " "), fact.source.replace("\n", " "), fact.author) for fact in sheet.facts]
        story += [
            text("Facts from outside the system", HEADING),
            table(["Fact", "Source", "Added by"], added, [6, 3, 2]),
        ]
    story += _transactions(sheet) if sheet.transactions else []
    for name, events in [("reported events", sheet.events), ("related events", sheet.related_events)]:
        story += _events(name, events, sheet) if events else []
    return story


def _transactions(sheet: Evidence) -> list[Flowable]:
    rows = [
        (
            f"{entry.time:%Y-%m-%d %H:%M}",
            f"{entry.id}\n{entry.source}".strip(),
            *(_party(party, sheet) if party else "" for party in (entry.payer, entry.payee)),
            entry.money if entry.completed else f"{entry.money}\n{entry.outcome}",
        )
        for entry in sheet.transactions[:MOST_TRANSACTIONS]
    ]
    header = [f"Time ({sheet.timezone})", "Id", "Payer", "Payee", "Amount"]
    return [_heading("transactions", sheet.transactions), table(header, rows, [17, 15, 26, 26, 16], number=4)]


def _events(name: str, events: list[ActivityRow], sheet: Evidence) -> list[Flowable]:
    rows = [
        (
            f"{event.time:%Y-%m-%d %H:%M}",
            event.id,
            ", ".join(filter(None, [event.noun, event.kind, "" if event.completed else event.outcome])),
            _party(event.payer, sheet) if event.payer else "",
            "\n".join(short_name(str(party)) for party in event.parties.values() if party != event.payer),
        )
        for event in events[:MOST_TRANSACTIONS]
    ]
    header = [f"Time ({sheet.timezone})", "Id", "Event", "Party", "With"]
    return [_heading(f"{name}, with no amount", events), table(header, rows, [17, 13, 22, 20, 28])]


def _heading(name: str, entries: list[ActivityRow]) -> Flowable:
    is_cut = len(entries) > MOST_TRANSACTIONS
    return text(f"The first {MOST_TRANSACTIONS} of {len(entries):,} {name}" if is_cut else name.capitalize(), HEADING)


def _party(party: Party, sheet: Evidence) -> str:
    holder = sheet.holders.get(party.id, "")
    return party.name if holder in party.name else f"{holder[:100]}\n{party.name}"


def _as_filed(contents: Contents) -> list[Flowable]:
    """In paragraphs, since a record can run past a page, and a table's row isn't split."""
    story: list[Flowable] = [text("As it is filed with FinCEN, beside the narrative", HEADING)]
    for section in as_filed(contents):
        if section.heading != NARRATIVE:
            lines = "  ·  ".join(f"{label}: {value}" for label, value in section.lines)
            story += [text(section.heading, pdf_style.RECORD_HEADING), text(lines, pdf_style.CELL)]
    return story


def _history(report: Report, zone: ZoneInfo) -> list[Flowable]:
    steps = [
        (humanize.day(step.created_at.astimezone(zone)), step.actor, step.get_kind_display(), _remark(step))
        for step in report.steps.select_related("actor").order_by("pk")
    ]
    return [text("History", HEADING), table(["Day", "By", "Step", "Remark"], steps, [3, 2, 3, 8])]


def _remark(step: ReportStep) -> str:
    """On few enough lines for one page, since a table's row isn't split."""
    return " ".join(step.text.split())[:2000]
