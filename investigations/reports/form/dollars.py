"""A report's amount in US dollars."""

import math
from collections import defaultdict
from decimal import MAX_PREC, Decimal, localcontext

from investigations.reports.evidence import Evidence
from investigations.reports.form.details import Activity, Rate
from investigations.reports.form.formats import parse_rate

DOLLAR = "USD"


def amounts_by_currency(sheet: Evidence) -> dict[str, Decimal]:
    """The sum in each currency, "" if none is named. Attempts and pending payments count. Refunds cancel nothing."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    with localcontext(prec=MAX_PREC):
        for entry in sheet.transactions:
            sums[entry.currency or ""] += abs(entry.amount)
    return dict(sorted(sums.items()))


def needed_rates(sheet: Evidence, activity: Activity) -> dict[str, Rate]:
    return {
        currency: activity.rates.get(currency, Rate()) for currency in amounts_by_currency(sheet) if currency != DOLLAR
    }


def total_dollars(sheet: Evidence, activity: Activity) -> int | None:
    """Rounded up once, at the end. None while a rate is missing."""
    total = Decimal(0)
    with localcontext(prec=MAX_PREC):
        for currency, amount in amounts_by_currency(sheet).items():
            rate = Decimal(1) if currency == DOLLAR else parse_rate(activity.rates.get(currency, Rate()).dollars)
            if rate is None:
                return None
            total += amount * rate
    return math.ceil(total)
