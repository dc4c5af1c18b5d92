"""The customers whose short form an alert shows."""

from graphml.history.schema import Schema
from investigations.customers.records import CustomerRecord, customer_records
from investigations.models import Alert
from scoring.models import Transaction

ROWS_READ = 200
MOST_CUSTOMERS = 25


def customers_on(alert: Alert, schema: Schema) -> list[CustomerRecord]:
    """Its subject, or else its payers, and anyone on its rows with a note or a tag."""
    seqs = alert.items.order_by("-pk").values("pk")[:ROWS_READ]
    roles = {link.name: link.role for link in schema.written_links}
    rows = Transaction.objects.filter(pk__in=seqs).order_by("pk").values_list("entities", flat=True)
    links = [pair for entities in rows for pair in entities.items()]
    on_rows = [pk for name, pk in links if roles.get(name) in ("payer", "payee")]
    payers = {pk for name, pk in links if roles.get(name) == "payer"}
    leading = {alert.entity_id} if alert.entity_id else payers or set(on_rows)
    ids = list(dict.fromkeys(filter(None, [alert.entity_id, *on_rows])))
    records = customer_records(ids)
    shown = [records[pk] for pk in ids if records[pk].is_annotated or (pk in leading and not records[pk].is_blank)]
    shown.sort(key=lambda record: (record.party.id != alert.entity_id, not record.is_annotated))
    return shown[:MOST_CUSTOMERS]
