"""Files of providers that have no shipped mapping, in several languages."""

from decimal import Decimal

import pytest

from tests.graphml.data.proposal.shop import paid, payments, read_right, truth, write
from tests.graphml.data.proposal.test_providers import adyen, paypal, shopify, steps, stripe
from tests.graphml.data.samples import csv_text

ROWS = payments()
PAID = paid(ROWS)


def gateway(p):
    return {
        "Transaction ID": p.id.lower(),
        "Transaction Type": "sale",
        "Transaction Status": p.say("settled", declined=["processor_declined", "gateway_rejected"][p.number % 2]),
        "Created Datetime": p.local("America/Chicago", "%m/%d/%Y %H:%M:%S"),
        "Created Timezone": p.local("America/Chicago", "%Z"),
        "Settlement Date": p.say(p.local("UTC", "%m/%d/%Y", later=48), declined=""),
        "Currency ISO Code": "USD",
        "Amount Authorized": p.amount,
        "Amount Submitted For Settlement": p.say(p.amount, declined=""),
        "Service Fee": "0.30",
        "Processor Response Text": p.say("Approved", declined="Do Not Honor"),
        "Customer ID": p.customer,
        "Customer Timezone": "Asia/Tokyo",
    }


def dutch(p):
    return {
        "Datum": p.local("UTC"),
        "Betaalmethode": "ideal",
        "Valuta": "EUR",
        "Bedrag": p.comma,
        "Status": p.say("betaald", declined=["mislukt", "verlopen"][p.number % 2], refunded="terugbetaald"),
        "ID": f"tr_{p.id}",
        "Omschrijving": f"Bestelling {p.number}",
        "Klantnummer": p.customer,
        "Terugbetaald bedrag": p.say("0,00", refunded=p.comma),
    }


def actions(p):
    kinds = [("Authorisation", p.amount), *([] if p.declined else [("Capture", p.amount)])]
    return [
        {
            "Action ID": f"act_{place}{p.id}",
            "Payment ID": f"pay_{p.id}",
            "Action Date UTC": p.local("UTC", later=place),
            "Action Type": kind,
            "Status": p.say("success", declined="failure"),
            "Amount": amount,
            "Currency": "GBP",
            "Customer Email": p.email,
        }
        for place, (kind, amount) in enumerate(kinds + p.say([], refunded=[("Refund", "1.00")]))
    ]


def events(p):
    return [
        {
            "id": p.number * 10 + place,
            "order_id": 5000 + p.number,
            "event": step.replace("Chargeback", "NotificationOfFraud"),
            "at": p.epoch * 1000 + hours * 3_600_000,
            "amount": amount,
            "user": p.customer,
        }
        for place, (step, hours, amount) in enumerate(steps(p))
    ][::-1]


def order_totals(p):
    return [
        {
            "Order Number": 100 + p.number,
            "Order Status": p.say("Completed", declined="Cancelled", late="On hold"),
            "Order Date": p.local("UTC"),
            "Email (Billing)": p.email,
            "Order Shipping Amount": "4.00",
            "Order Total Amount": p.amount,
            "Item Name": f"Print {cents % 9}",
            "Item Cost": cents / 100,
        }
        for cents in p.parts()
    ]


def item_prices(p):
    return [
        {
            "N° de commande": f"C{p.number}",
            "Date": p.local("Europe/Paris", "%d/%m/%Y"),
            "Heure": p.local("Europe/Paris", "%H:%M:%S"),
            "Fuseau horaire": "Europe/Paris",
            "N° client": p.customer,
            "Article": f"Affiche {cents % 9}",
            "Montant": f"{cents / 100:.2f} €".replace(".", ","),
        }
        for cents in p.parts()
    ]


def unit_prices(p):
    line = {"InvoiceNo": 536_000 + p.number, "InvoiceDate": p.local("UTC"), "CustomerID": p.customer}
    return [line | {"Quantity": 3, "UnitPrice": "0.50"}, line | {"Quantity": 1, "UnitPrice": p.amount - Decimal("1.5")}]


def fee_lines(p):
    line = {"type": "SALE", "order_id": p.id, "sale_date": p.local("UTC"), "amount": p.amount, "buyer": p.customer}
    return [line, line | {"type": "FEE", "amount": "0.30"}, *p.say([], refunded=[line | {"type": "RETURN"}])]


def cents(p):
    return {"ref": p.id, "created": p.epoch, "amount_cents": p.cents, "customer": p.customer, "success": not p.declined}


def minor_units(p):
    money = {"minorAmount": p.cents, "currency": "SEK"}
    return {"id": p.id, "createdAt": p.epoch * 1000, "money": money, "buyer": {"email": p.email}, "tags": ["a"]}


def ledger(p):
    line = {
        "id": f"txn_{p.id}",
        "Type": "charge",
        "Amount": p.amount,
        "Fee": "0.30",
        "Net": p.amount - Decimal("0.3"),
        "Currency": "usd",
        "Created (America/Denver)": p.local("America/Denver"),
        "Available On (UTC)": p.local("UTC", later=48),
        "Customer": p.customer,
    }
    own = line | {"id": f"txn_{p.id}x", "Amount": "-90.00", "Customer": ""}
    return [line, *p.say([], late=[own | {"Type": "payout"}], refunded=[own | {"Type": "refund"}])]


def chargebacks(p):
    return {
        "Referencia": p.id,
        "Fecha de la operación": p.local("Europe/Madrid", "%d/%m/%Y %H:%M:%S %Z"),
        "Importe": p.comma,
        "Estado": p.say("Aprobada", declined="Denegada"),
        "Correo electrónico": p.email,
        "Motivo del contracargo": p.say(fraud="Fraude", inquiry="Fraude", late="Producto no recibido"),
        "Tipo de contracargo": p.say(fraud="Contracargo", inquiry="Consulta", late="Contracargo"),
        "Fecha del contracargo": f"{p.disputed_at:%d/%m/%Y}" if p.disputed_at else "",
    }


def nameless(p):
    status = p.say("approved", declined="declined")
    values = (
        p.id,
        p.local("Asia/Tokyo", "%Y-%m-%d"),
        p.local("Asia/Tokyo", "%H:%M:%S"),
        "JST",
        p.amount,
        "EUR",
        status,
    )
    return dict(zip("甲乙丙丁戊己庚", values, strict=True))


def unnamed_gross(p):
    return {"päivä": p.local("UTC"), "netto": p.amount - 2, "kulu": "-2.00", "yhteensä": p.amount, "maksu": p.id}


def codes(p):
    return {
        "txn": p.id,
        "ts": p.local("UTC"),
        "amt": p.amount,
        "response_code": p.say("00", declined="51"),
        "user": p.buyer,
    }


@pytest.mark.parametrize(
    ("layout", "suffix", "expected"),
    [
        (gateway, "csv", truth(ROWS)),
        (dutch, "csv", truth(ROWS, currency="EUR")),
        (actions, "csv", truth(ROWS)),
        (events, "csv", truth(ROWS, fraud=10)),
        (order_totals, "csv", truth(ROWS)),
        (item_prices, "csv", truth(PAID, currency="EUR")),
        (unit_prices, "csv", truth(PAID)),
        (fee_lines, "csv", truth(PAID)),
        (cents, "csv", truth(ROWS)),
        (minor_units, "jsonl", truth(PAID, currency="SEK")),
        (ledger, "csv", truth(PAID)),
        (chargebacks, "csv", truth(ROWS, fraud=10)),
        (nameless, "csv", truth(ROWS, payers=None, currency="EUR")),
        (unnamed_gross, "csv", truth(PAID, payers=None)),
        (codes, "csv", truth(ROWS)),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_an_unknown_providers_file_reads_right_and_has_no_feature_that_tells_a_result(
    tmp_path, layout, suffix, expected
):
    path = write(tmp_path / f"export.{suffix}", ROWS if expected["attempts"] else PAID, layout, ";")
    proposal, mapping = read_right(path, expected)
    assert (proposal.provider, mapping.features, mapping.id is None) == (None, (), False)


TRANSLATIONS = [
    (stripe, "ID|Erstellt am (UTC)|Betrag|Erstatteter Betrag|Währung|Erfasst|Umgerechneter Betrag|Umgerechnete Währung|"
     "Ablehnungsgrund|Gebühr|Status|Karten-ID|Kartenmarke|Kartenfingerabdruck|Kunden-ID|Kunden-E-Mail|"
     "Datum der Anfechtung (UTC)|Grund der Anfechtung|Status der Anfechtung|Tarif"),
    (paypal, "Data|Ora|Fuso orario|Nome|Tipo|Stato|Valuta|Lordo|Tariffa|Netto|Indirizzo email mittente|"
     "Indirizzo email destinatario|Codice transazione|Effetto sul saldo"),
    (adyen, "Conta da empresa|Conta do comerciante|Referência PSP|Referência do comerciante|Data do lançamento|"
     "Fuso horário|Moeda principal|Valor principal|Tipo de registro|Capturado|Referência do comprador"),
    (shopify, "Nom|E-mail|Statut financier|Payé le|Devise|Total|Montant remboursé|Id|Créé le|Prix de l'article"),
]  # fmt: skip


@pytest.mark.parametrize(("layout", "header"), TRANSLATIONS, ids=["de", "it", "pt", "fr"])
@pytest.mark.parametrize("seed", range(2))
def test_a_providers_file_reads_the_same_under_a_translated_header(tmp_path, layout, header, seed):
    rows = payments(seed)
    path = write(tmp_path / "export.csv", rows, layout)
    path.write_text(header.replace("|", ",") + "\n" + path.read_text().partition("\n")[2], encoding="utf-8")
    proposal, mapping = read_right(path, truth(rows, fraud=10 * (layout is stripe)))
    assert proposal.provider == ("PayPal" if layout is paypal else None)
    assert set(mapping.features) <= {"Kartenmarke", "Tarif", "Tipo"}


STATEMENTS = {
    "two columns": lambda p: {"Soll": p.comma if p.number % 3 else "", "Haben": "" if p.number % 3 else p.comma},
    "zeros": lambda p: {"Money Out": p.amount if p.number % 3 else 0, "Money In": 0 if p.number % 3 else p.amount},
    "a mark": lambda p: {"Umsatz": p.comma, "Soll/Haben": "S" if p.number % 3 else "H"},
    "a sign": lambda p: {"Betrag": "-" * bool(p.number % 3) + p.comma},
}


@pytest.mark.parametrize("money", STATEMENTS.values(), ids=STATEMENTS)
def test_on_a_statement_the_account_pays_its_debits_and_the_counterparty_its_credits(tmp_path, money):
    def statement(p):
        day, clock = p.local("UTC", "%d.%m.%Y %H:%M:%S").split()
        line = {"Valuta": p.local("UTC", "%d.%m.%Y", later=24), "Buchungstag": day, "Uhrzeit": clock}
        parties = {"Kontonummer": f"00{4400 + p.buyer}", "Gegenkonto": f"00{9900 + p.number % 21}"}
        return line | parties | money(p) | {"Saldo": f"{p.number * 37},50", "Währung": "EUR"}

    payers = {f"own {p.buyer}" if p.number % 3 else p.number % 21 for p in PAID}
    _, mapping = read_right(write(tmp_path / "umsätze.csv", PAID, statement, ";"), truth(PAID, payers=len(payers)))
    assert (mapping.entities["Gegenkonto"].role, mapping.features) == ("payee", ())


def in_pounds(p):
    """Every other payment, at a rate that changes by the month."""
    rate = Decimal("1.25") if p.at.month == 3 else Decimal("1.28")
    currency, amount = ("GBP", p.amount / rate) if p.number % 3 else ("USD", p.amount)
    return {"id": p.id, "at": p.local("UTC"), "amount": f"{amount:.8f}", "currency": currency, "user": p.customer}, rate


@pytest.mark.parametrize("inverse", [False, True])
def test_a_rate_column_gives_the_base_currency_and_its_own_direction(tmp_path, inverse):
    def with_rate(p):
        line, rate = in_pounds(p)
        return line | {"fx_rate": 1 if line["currency"] == "USD" else 1 / rate if inverse else rate}

    read_right(write(tmp_path / "orders.csv", PAID, with_rate), truth(PAID, currency="USD"))


@pytest.mark.parametrize(
    "rates",
    [
        {
            "date": ["2025-03-01", "2025-04-01"] * 2,
            "ccy": ["GBP", "GBP", "JPY", "JPY"],
            "rate": [1.25, 1.28, 0.006, 0.007],
        },
        {"Date": ["2025-03-01", "2025-04-01"], "GBP": [0.8, 0.78125], "JPY": [150, 151]},
    ],
    ids=["long", "wide"],
)
def test_a_side_table_of_rates_is_joined_by_date(tmp_path, rates):
    (side := tmp_path / "rates.csv").write_text(csv_text(rates))
    path = write(tmp_path / "orders.csv", PAID, lambda p: in_pounds(p)[0])
    _, mapping = read_right(path, truth(PAID, currency="USD"), [side])
    assert mapping.features == ()


def test_retries_of_an_order_that_have_ids_of_their_own_stay_transactions(tmp_path):
    def retried(p):
        order = p.number // 2
        status = "paid" if p.number % 2 else "failed"
        return {"id": p.id, "order_id": f"A{order}", "at": p.local("UTC"), "amount": f"{order}.50", "status": status}

    _, mapping = read_right(write(tmp_path / "orders.csv", ROWS, retried), {"rows": 120, "attempts": 60})
    assert (mapping.id, mapping.lines) == ("id", None)


def test_a_statement_of_one_account_has_the_other_accounts_as_counterparties_and_no_text_as_its_id(tmp_path):
    def statement(p):
        line = {"Auftragskonto": "0044001", "Buchungstag": p.local("UTC"), "Transaction Description": f"Miete {p.id}"}
        return line | {"Kontonummer": f"0099{p.buyer}", "Betrag": "-" * (p.number % 2) + p.comma}

    _, mapping = read_right(write(tmp_path / "umsätze.csv", PAID, statement, ";"), truth(PAID, payers=None))
    assert (mapping.id, mapping.entities["Kontonummer"].role) == (None, "payee")


def test_an_items_price_is_no_feature_though_each_order_has_one_item(tmp_path):
    def order(p):
        return {"Order ID": p.id, "Created": p.local("UTC"), "Total": p.amount, "Lineitem price": p.amount - 1}

    _, mapping = read_right(write(tmp_path / "orders.csv", ROWS, order), {"rows": len(ROWS)})
    assert mapping.features == ()
