"""The parts of the form page that only a report to FinCEN has: its IP addresses, and its XML in words."""

from collections.abc import Collection, Mapping
from typing import Any

from django.http import QueryDict

from graphml import humanize
from investigations.reports.contents import Contents
from investigations.reports.evidence import Evidence
from investigations.reports.exports.as_filed import as_filed
from investigations.reports.form.details import Details
from investigations.reports.form.ip_addresses import filed_ip_addresses, ip_addresses

MOST_LISTED = 300
MOST_USERS = 3


def fincen_parts(contents: Contents, subject_keys: Collection[str], typed: Mapping[str, Any]) -> dict[str, Any]:
    if not contents.report.is_fincen:
        return {}
    sheet, details, unsaved = contents.stored_sheet, contents.details, typed.get("ip_addresses", {})
    filed = {ip.address for ip in filed_ip_addresses(sheet, details)}
    found = sorted(ip_addresses(sheet, details), key=lambda ip: ip.address not in filed)
    return {
        "as_filed": [each for each in as_filed(contents) if not each.subject or each.subject in subject_keys],
        "ip_addresses": [
            (
                ip,
                unsaved.get(ip.address, ip.address in filed),
                humanize.some_of([*map(sheet.named, ip.users)], MOST_USERS),
            )
            for ip in found[:MOST_LISTED]
        ],
        "ip_unlisted": len(found[MOST_LISTED:]),
    }


def posted_ip_addresses(posted: QueryDict, sheet: Evidence, seen: Details) -> dict[str, Any]:
    """Only a box that was changed is a choice. The others go on following who is a subject."""
    filed, ticked = {ip.address for ip in filed_ip_addresses(sheet, seen)}, set(posted.getlist("ip_filed"))
    changed = {each: each in ticked for each in posted.getlist("ip_listed") if (each in ticked) != (each in filed)}
    return {"ip_addresses": seen.activity.ip_addresses | changed} if changed else {}
