from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from graphml.errors import InputError
from investigations.models import FilingBatch, Report
from investigations.reports.exports.actions import export_xml
from investigations.reports.filing import record_acknowledgement, record_bsa_id, visible_batches
from tests import needs
from tests.investigations.reports.filer import acknowledgement, approved, case_of, drafted

pytestmark = pytest.mark.slow

ONE, TWO = "31000000000001", "31000000000002"


def exported(desk, count):
    reports = [approved(desk, drafted(desk, case_of(desk, f"ring{number}"))) for number in range(count)]
    export_xml(desk.ana, reports)
    return reports, FilingBatch.objects.get()


def test_a_bsa_id_is_recorded_by_hand_and_can_be_corrected(desk):
    (report, other), _ = exported(desk, 2)
    for bad in ("123", "0" * 14, "3100000000000x"):
        with pytest.raises(InputError, match="14 digits"):
            record_bsa_id(desk.ana, report, bad)
    with pytest.raises(InputError, match="day of filing"):
        record_bsa_id(desk.ana, report, ONE, timezone.now().date() + timedelta(days=2))
    with pytest.raises(PermissionDenied):
        record_bsa_id(desk.auditor, report, ONE)
    record_bsa_id(desk.ana, report, ONE)
    report = record_bsa_id(desk.ana, report, " 3100-0000-000002 ")
    assert (report.state, report.bsa_id, report.days_left(report.filed_on)) == ("filed", TWO, None)
    with pytest.raises(InputError, match="already recorded"):
        record_bsa_id(desk.ana, other, TWO)


def test_the_example_acknowledgement_files_a_batch_in_order_and_twice_is_once(desk):
    content = needs.shared("fincen/acknowledgement-example.xml").read_bytes()
    reports, batch = exported(desk, 3)
    with pytest.raises(InputError, match="answers 3 reports"):
        record_acknowledgement(desk.ana, content, reports[0])
    for _ in range(2):
        filed = record_acknowledgement(desk.ana, content, batch)
    assert filed == reports and [each.bsa_id[-3:] for each in filed] == ["784", "785", "786"]
    assert "WARN C21" in reports[0].steps.get(kind="filed").text
    assert visible_batches(desk.ana).get() == batch and not visible_batches(desk.bob)


def test_answers_go_by_seq_num_and_a_report_without_an_id_stays_unfiled(desk):
    _, batch = exported(desk, 2)
    first, second = (number for number, _ in batch.activities)
    content = acknowledgement((second, TWO), (first, "", "Bad TIN")).replace(b"XML S", b'XML xmlns="x" S', 1)
    refused, filed = record_acknowledgement(desk.pia, b"\xef\xbb\xbf" + content, batch)
    assert (refused.state, filed.bsa_id) == ("approved", TWO) and "Bad TIN" in refused.steps.last().text


def test_a_bad_acknowledgement_records_nothing(desk):
    _, batch = exported(desk, 2)
    for content, cause in [
        (b"%PDF", "not readable XML"),
        (b"<?xml version='1.0' encoding='nope'?><a/>", "not readable XML"),
        (b"<a/>", "not an acknowledgement"),
        (acknowledgement((1, ONE), (2, "12")), "14 digits"),
        (acknowledgement((1, ONE), (2, ONE)), "already recorded"),
        (b" " * 2_000_001, "over the limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            record_acknowledgement(desk.ana, content, batch)
    assert not Report.objects.filter(state="filed")
