"""Tags for customers: the short form on an alert, their names, and the labels of a profile's fields."""

from typing import Any

from django import template

from graphml.data.profile_fields import field_label
from investigations.customers.on_alerts import customers_on
from investigations.customers.records import with_name
from investigations.models import Alert

MOST_UNFOLDED = 2

register = template.Library()
register.filter("field_label", field_label)
register.filter("with_name", with_name)


@register.inclusion_tag("frontend/customers/on_alert.html", takes_context=True)
def customer_summary(context: template.Context, alert: Alert) -> dict[str, Any]:
    """Folded are a ring's members with no note or tag, since its graph names them."""
    records = customers_on(alert, context["request"].schema)
    leading = [each for each in records if each.is_annotated or each.party.id == alert.entity_id or len(records) == 1]
    unfolded = min(len(leading), MOST_UNFOLDED)
    return {"unfolded": records[:unfolded], "folded": records[unfolded:], "annotated": len(leading) - unfolded}
