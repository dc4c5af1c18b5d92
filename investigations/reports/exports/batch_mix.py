"""Which reports may share a FinCEN batch file."""

from collections.abc import Sequence

from graphml.errors import InputError
from investigations.reports.contents import Contents
from investigations.reports.form.details import Institution
from investigations.reports.form.formats import to_alnum


def require_one_transmitter(reports: Sequence[Contents]) -> None:
    """Institutions may share a file, but its transmitter and that one's contact are the same throughout (guide, p. 3).

    Each institution's transmitter is that of its report approved last, since details change between approvals.
    """
    in_order = sorted(reports, key=lambda each: each.report.approved_at or each.report.created_at)
    first, *others = {each.report.filer_id: each.institution for each in in_order}.values()
    for other in others:
        if _transmitter(other) != _transmitter(first):
            raise InputError(
                f"{first.name} and {other.name} have different transmitters or contacts, and FinCEN takes one of each "
                "in a file. Export their reports apart."
            )


def _transmitter(institution: Institution) -> list[str]:
    values = [*institution.transmitter().values(), institution.transmitter_contact]
    return [to_alnum(value).upper() for value in values]
