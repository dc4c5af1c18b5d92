"""Every figure and sentence of alerts' pages, on seeded random rows that a real model scores."""

import html
import random
import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from django.utils.html import strip_tags

from graphml.clock import to_micros
from graphml.history.events import BAD, BENIGN, COMPLETED, GOOD
from graphml.history.events import DECLINED as DECLINED_CODE
from graphml.training.train import train_models
from investigations.alerts.manual_alerts import open_alert_on
from investigations.explanations import explain_alerts, request_explanation
from investigations.models import Alert, AlertItem, RingMember
from scoring.events.benign import mark_benign, unmark_benign
from scoring.events.log import last_seq
from scoring.features.columns import stored_columns
from scoring.features.history import current_history
from scoring.models import Entity, Score, TrainedModel, Transaction
from scoring.registry import trained_models
from scoring.serving.batch import score_stored
from scoring.sources.mappings import current_mapping, current_version
from tests.desk import START
from tests.frontend.alert_page import reference
from tests.frontend.alert_page.reference import DECLINED, DONE, PENDING, Facts, Payment
from tests.graphml.explain.reference import Past, blanked
from tests.graphml.logs import Fact, Row, index_of

ENTITIES = """
user = {{ type = "account", role = "payer" }}
shop = {{ type = "{payee}", role = "payee" }}
device = {{ type = "device" }}
till = {{ type = "device", of = "payee" }}
billing = {{ type = "door" }}
shipping = {{ type = "door" }}
"""
LINKS = ("user", "shop", "device", "till", "billing", "shipping")
DAYS, SCORED_FROM = 36, 29
EXPLAINED = 6  # alerts
HUB, BENIGN_DEVICES = "#499", ("#300", "#301")


class Company:
    """Random rows, stored through the desk. Accounts pay shops, or with an odd seed each other."""

    def __init__(self, desk, seed):
        self.desk, self.random, self.between_accounts = desk, random.Random(seed), seed % 2
        desk.entities = ENTITIES.format(payee="account" if self.between_accounts else "shop")
        self.log = [self.draw(number) for number in range(420)]
        # A label takes up to four days. Those that would come after the last row don't.
        delays = {row: timedelta(days=self.random.uniform(0.1, 4)) for row in self.log if row.reported}
        self.known_at = {row: row.time + delay for row, delay in delays.items() if row.time + delay < self.log[-1].time}
        self.cleared = {row for row in self.log if row not in delays and row.time < START + timedelta(SCORED_FROM - 2)}
        for row in self.log:
            row.reported = row in self.known_at
        self.send(self.log)

    def draw(self, number):
        pick, chance = self.random.choice, self.random.random
        user = self.random.randrange(40)
        is_fraud = chance() < (0.75 if user < 9 or user in (27, 33) else 0.05)
        device = 300 + user // 3 if user < 9 and chance() < 0.8 else 310 + user
        friend = user // 8 * 8 + (user + pick(range(1, 8))) % 8
        shop = friend if self.between_accounts else 100 + pick(range(7))
        door = 400 + user // 2
        shipping = HUB if chance() < 0.65 else f"#{pick([door, door, 400 + pick(range(20))])}"
        names = [f"#{user}", f"#{shop}", f"#{device}", f"#{pick([200 + shop % 50] * 9 + [300])}", f"#{door}", shipping]
        cells = {link: name for link, name in zip(LINKS, names, strict=True) if chance() > 0.04}
        amount = Decimal(pick([70, 70, -12, self.random.randrange(5, 900 if is_fraud else 200)])) + Decimal("0.25")
        time = START + timedelta(minutes=number * DAYS * 24 * 60 // 420)
        result = pick([DONE] * 6 + [PENDING] * 2 + [DECLINED] * 2)
        return Payment(f"t{number}", time, cells, amount, pick(["USD"] * 4 + ["EUR"]), result, is_fraud)

    def send(self, rows):
        for row in rows:
            known_at = self.known_at.get(row) or (row in self.cleared and row.time + timedelta(days=1))
            label = {"fraud": int(row.reported), "label_at": known_at.isoformat()} if known_at else {}
            values = {"amount": row.amount, "currency": row.currency, "result": row.result}
            cells = {link: row.cells.get(link, "") for link in LINKS}
            self.desk.pay(score=None, id=row.id, time=row.time.isoformat(), **cells, **values, **label)
        self.desk.store()

    def change(self, benign):
        """Settle some pending rows, some for another amount, take some rows back, and mark a device."""
        recent = [row for row in self.log[-130:-1] if not row.voided]
        settled = self.random.sample(reference.having(recent, PENDING), 6)
        for row in settled:
            row.result, row.amount = self.random.choice([DONE, DECLINED]), row.amount + self.random.choice([0, 11])
        self.send(settled)
        for row in self.random.sample(recent, 6):
            row.voided = True
            self.desk.take_back(row.id)
        mark_benign(self.desk.ana, Entity.objects.get(value=benign), "A library")
        self.benign = {benign}

    def score(self):
        """Train, score the last week, and keep the log as those scores saw it."""
        fit_until = START + timedelta(SCORED_FROM)
        with current_history() as history:
            span = dict.fromkeys(("known_by", "fit_until"), to_micros(fit_until))
            self.model = train_models(history, stored_columns, current_mapping(), ["trees"], **span)["trees"]
        files = dict(zip(("folder", "checksum"), trained_models.store_files(self.model), strict=True))
        trained = TrainedModel.objects.create(
            name=self.model.name, mapping=current_version(), cutoff=last_seq(), fit_until=fit_until, **files
        )
        seqs = dict(Transaction.objects.filter(time__gte=fit_until).values_list("seq", "external_id"))
        scores = score_stored(trained, sorted(seqs)).to_dicts()
        Score.objects.bulk_create(Score(**each) for each in scores)
        for each in scores:
            self.row(seqs[each["transaction_id"]]).score = each["probability"]
        self.as_scored = self.events()

    def row(self, id):
        return self.log[int(id[1:])]

    def events(self):
        """The log for the explanations' reference. A row's seq is its number, and so is an entity's id."""
        events, facts = [], [(START, int(name[1:]), GOOD, BENIGN) for name in self.benign]
        for seq, row in enumerate(self.log, 1):
            if not row.voided:
                entities = tuple(int(row.cells.get(link.name, "#-1")[1:]) for link in self.model.schema.links)
                result = DECLINED_CODE if row.result == DECLINED else COMPLETED
                events.append(Row(seq, to_micros(row.time), entities, row.base, result))
                facts += [(self.known_at[row], seq, BAD)] if row.reported else []
                facts += [(row.time + timedelta(days=1), seq, GOOD)] if row in self.cleared else []
        return events + [Fact(seq, to_micros(at), *rest) for seq, (at, *rest) in enumerate(facts, len(self.log) + 1)]

    def rows(self, seqs):
        ids = Transaction.with_voided.filter(seq__in=seqs).values_list("external_id", flat=True)
        return [self.row(id) for id in ids]

    def facts(self, alert):
        own = self.rows(alert.items.values("pk"))
        ring = self.rows(RingMember.objects.filter(ring=alert.ring_id).values("pk"))
        subject, since = alert.entity and alert.entity.value, self.log[-1].time - timedelta(days=30)
        nearby = [row for row in self.log if subject in row.cells.values() and row.reported and row.time >= since]
        shown = list({*own, *ring, *(row for row in nearby if not row.voided)})
        kinds = dict(Entity.objects.values_list("value", "type"))
        return Facts(self.log, self.benign, kinds, subject, alert.kind, own, shown, alert.is_open)


def text(markup):
    return " ".join(html.unescape(strip_tags(markup)).split())


def inside(markup, tag, having=""):
    """What each such element holds. None of those that are read nests in itself."""
    return re.findall(rf"<{tag}(?=[ >])[^>]*{having}[^>]*>(.*?)</{tag}>", markup, re.DOTALL)


def table(markup):
    return [cells for row in inside(markup, "tr") if (cells := [text(cell) for cell in inside(row, "td")])]


def page_of(alert, client):
    """With the evidence, which a large ring's page loads afterwards."""
    page, part = client.get(f"/alerts/{alert.pk}/").text, f"/alerts/{alert.pk}/evidence/"
    return page + client.get(part).text if part in page else page


def check_evidence(facts, page):
    (sentences,) = inside(page, "ul", "evidence")
    reference.check_evidence(facts, [text(each) for each in inside(sentences, "li")])


def check_header(facts, alert, page):
    title = f"{facts.kinds[facts.subject].capitalize()} {facts.subject}" if facts.subject else f"Ring {alert.ring_id}"
    assert text(inside(page, "h1")[0]) == title
    line = re.search(rf">Alert {alert.pk} · (.*?)</p>", page)[1]
    for part in text(line).split(" · "):
        reference.summary.check((facts, facts.fresh if facts.subject else facts.rows), part)
    (figures,) = inside(page, "dl", "figures")
    shown = dict(zip(*(map(text, inside(figures, tag)) for tag in ("dt", "dd")), strict=True))
    assert re.fullmatch(r"<?\d+ min ago", shown.pop("Raised"))
    assert shown == reference.figures(facts)


def check_tables(facts, alert, page, client):
    pages = range(1, (len(reference.members(facts)) + 19) // 20 + 1)
    members = [row for number in pages for row in table(client.get(f"/alerts/{alert.pk}/members/?page={number}").text)]
    assert sorted(row[:4] for row in members) == reference.members(facts)
    (section,) = inside(page, "section", 'id="transactions"')
    links = [text(heading).lower() for heading in inside(section, "th")][5:]
    expected = [reference.table_row(facts, row, links) for row in facts.shown]
    assert len(table(section)) == min(len(expected), 25) and all(row in expected for row in table(section))
    assert re.search(r"(\d+) transactions?", text(inside(section, "footer")[0]))[1] == str(len(expected))


def rounds_to(shown, share):
    if shown[0] in "<>":
        return not 1e-6 < share < 1 - 1e-6
    return abs(float(shown[:-1]) - 100 * share) <= 0.5001 * 10 ** -len(shown[:-1].partition(".")[2])


def rescored(company, past, entities=(), cells=(), **changes):
    """The score in a log that never had some entities or (seq, link) cells, or where the row has other values."""
    schema, events = company.model.schema, []
    for event in past.log:
        if isinstance(event, Row):
            kept = [(event.seq, link.name) not in cells for link in schema.links]
            linked = tuple(each if keep else -1 for each, keep in zip(event.entities, kept, strict=True))
            events.append(blanked(replace(event, entities=linked, **changes if event == past.row else {}), entities))
        elif event.channel != BENIGN:
            events.append(event)
    history = index_of(schema, events)
    return company.model.score(history, np.array([past.row.seq]), lambda seqs: pl.DataFrame({"x": seqs}))[0]


def check_reason(company, past, reason, stored):
    sentence, behind = reason.split('<span class="behind')
    seqs = [int(seq) for found in re.findall(r"seqs=([\d,]+)", behind) for seq in found.split(",")]
    past.check(text(sentence)[:-1], {company.log.index(each) + 1 for each in company.rows(seqs)})
    assert not seqs or f"{len(seqs)} transaction" in text(behind)
    for test in map(text, inside(behind, "span", "tested")):
        change, before, after = re.match(r"(.+): (?:still )?([^ ,]+)(?: to ([^ ,]+))?", test).groups()
        assert rounds_to(before, company.log[past.row.seq - 1].score)
        if change.startswith("At USD"):
            assert rounds_to(after or before, rescored(company, past, amount=float(change[7:].replace(",", "")))), test
        elif change.startswith(("Without this", "Without these ties")):
            names = Entity.objects.filter(pk__in=stored["test"]["entities"]).values_list("value", flat=True)
            assert set(names) & set(re.findall(r"#\d+", sentence))
            assert rounds_to(after or before, rescored(company, past, {int(name[1:]) for name in names})), test
        else:  # these change one of the model's inputs, and no row
            assert change in ("At the opposite time of day", "Three days later in the week")


def check_explanation(company, facts, alert, page):
    (panel,) = inside(page, "section", 'id="explanation"')
    id, score = re.fullmatch(r"Why transaction (\w+) scored (\S+)", text(inside(panel, "h2")[0])).groups()
    row = company.row(id)
    assert row.score == max(each.score or 0 for each in facts.fresh) and rounds_to(score, row.score)
    past = Past(company.model.schema, company.as_scored, company.log.index(row) + 1)
    reasons = [each for each in inside(panel, "li") if "behind" in each]
    for reason, stored in zip(reasons, alert.top_score.explanation.reasons, strict=True):
        check_reason(company, past, reason, stored)
    for top in re.findall(r"Top reason</a>(.*?)</p>", page):
        assert text(reasons[0]).startswith(text(top))
    cells = []
    for line in (each for each in inside(panel, "tr") if "link-number" in each):
        link, ((_, name, alone, together),) = re.search(r'without="\d+:(\w+)"', line)[1], table(f"<tr>{line}</tr>")
        cells.append((past.row.seq, link))
        assert name.split()[1] == row.cells[link]
        assert rounds_to(alone, rescored(company, past, cells=cells[-1:]))
        assert rounds_to(together, rescored(company, past, cells=cells))
    return len(reasons)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_every_figure_and_sentence_is_true_of_the_rows(desk, client, seed):
    company = Company(desk, seed)
    company.change(BENIGN_DEVICES[0])
    company.score()
    desk.run()
    unmark_benign(desk.ana, Entity.objects.get(value=BENIGN_DEVICES[0]))
    for name in ("#20", "#21", "#22", "#23", "#14", "#15", "#101", "#335", "#418"):
        if entity := Entity.objects.filter(value=name).first():
            open_alert_on(desk.ana, entity=entity, reason="A complaint")
    company.change(BENIGN_DEVICES[1])
    desk.run()
    alerts = [alert for alert in Alert.objects.order_by("-expected_loss") if alert.is_open]
    scored = [alert for alert in alerts if alert.top_score][:EXPLAINED]
    for alert in scored:
        request_explanation(desk.ana, alert.top_score)
    explain_alerts()
    for alert in scored:
        alert.refresh_from_db()
    client.force_login(desk.auditor)
    reasons = 0
    for alert in alerts:
        facts, page = company.facts(alert), page_of(alert, client)
        check_header(facts, alert, page)
        check_evidence(facts, page)
        check_tables(facts, alert, page, client)
        reasons += check_explanation(company, facts, alert, page) if alert in scored else 0
    assert len(alerts) > 3 and reasons > EXPLAINED

    for alert, verdict in zip(alerts, ("fraud", "legitimate", "inconclusive"), strict=False):
        facts = company.facts(alert)
        desk.decide(facts.fresh[0].id, verdict)
        for row in company.rows(AlertItem.objects.filter(alert=alert, verdict=verdict).values("pk")):
            row.verdict = verdict
        check_evidence(replace(facts, is_open=False), page_of(alert, client))
