"""From an empty installation to a filled queue, with nothing but a browser."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from graphml.data.simulator import SMALL, simulate
from tests.browser.site import Site, expect_accessible, go_to, press, staged
from tests.graphml.data.proposal.shop import payments, write
from tests.installation import Installation

pytestmark = [pytest.mark.slow, pytest.mark.embedded_only]  # each starts from an empty home, and trains


@pytest.fixture
def empty_site(tmp_path, chromium):
    installation = Installation(tmp_path / "home")
    installation.home.mkdir()
    (installation.home / "columns.txt").touch()
    with staged(installation) as stage:
        site = Site(stage, chromium)
        yield site
        site.close()
    assert site.errors == []


def test_an_export_is_uploaded_corrected_imported_and_fills_the_queue(empty_site, tmp_path):
    simulation = simulate(**SMALL)
    rows, (export, _) = simulation.transactions, simulation.write(tmp_path, with_holders=True)
    lines = export.read_text().splitlines()
    export.write_text("\n".join([*lines, "cut,short"]))

    page = empty_site.log_in("dana", "admin", "analyst")
    page.get_by_role("link", name="Upload your transactions").click()
    page.get_by_label("File of transactions").set_input_files(export)
    page.get_by_label("Side tables").set_input_files(tmp_path / "holders.csv")
    press(page, "Upload transactions")

    start = page.get_by_role("button", name=f"Import {rows.height:,} rows")
    expect(start).to_be_visible()
    expect(page.get_by_text("the row has 2 values")).to_be_visible()
    expect(page.get_by_label("Use of payer", exact=True)).to_have_value("payer")
    expect_accessible(page)
    page.get_by_label("Use of device", exact=True).select_option("identifier")
    page.get_by_label("Type or values of device", exact=True).fill("handset")
    expect(start).to_be_hidden()
    press(page, "Check again")
    expect(page.get_by_text(re.compile(r"\d handset"))).to_be_visible()

    page.get_by_label("Kind of model").select_option("trees")
    start.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 1 row").click()
    assert download.value.path().read_text().splitlines()[1].startswith(f"{len(lines) + 1},")
    page.get_by_role("link", name="Open the queue").click()
    expect(page.locator("tr[data-row]").first).to_be_visible()

    (chargebacks := tmp_path / "chargebacks.csv").write_text(f"Reference,Reason\n{rows['id'][-1]},10.4\nunknown,10.4\n")
    go_to(page, "Data")
    page.get_by_label("File of labels").set_input_files(chargebacks)
    press(page, "Upload labels")
    expect(page.get_by_role("button", name="Import 1 label (1 fraud)")).to_be_visible()
    press(page, "Import 1 label (1 fraud)")
    expect(page.get_by_text("Labels and outcomes stored")).to_be_visible()
    go_to(page, "Data")
    expect(page.get_by_text("Imported", exact=True)).to_have_count(2)


def stripe_line(payment):
    return {
        "id": f"ch_{payment.id}",
        "Created date (UTC)": payment.local("UTC"),
        "Amount": payment.amount,
        "Amount Refunded": payment.say("0.00", refunded=payment.amount),
        "Currency": "usd",
        "Status": payment.say("Paid", declined="Failed", refunded="Refunded", open="Uncaptured"),
        "Card Fingerprint": payment.card,
        "Customer ID": payment.customer,
        "Customer Email": payment.email,
    }


def dispute_line(payment):
    return {
        "id": f"dp_{payment.number}",
        "Dispute Created (UTC)": f"{payment.disputed_at:%Y-%m-%d %H:%M:%S}",
        "Dispute Amount": payment.amount,
        "Reason": payment.say("fraudulent", late="product_not_received"),
        "Status": payment.say("lost", inquiry="warning_closed"),
        "Charge ID": f"ch_{payment.id}",
    }


def expect_stored(page, rows, frauds=0):
    def tile(name, chosen):
        amount = sum(row.amount for row in chosen)
        return re.compile(rf"^{name}{len(chosen):,}USD {amount:,.2f}$")

    go_to(page, "Data")
    expect(page.get_by_label("What is stored").locator("div")).to_contain_text(
        [
            tile("Transactions stored", rows),
            tile("Pending", [row for row in rows if row.fate == "open"]),
            tile("Completed", [row for row in rows if row.fate not in ("open", "declined")]),
            tile("Declined", [row for row in rows if row.declined]),
            re.compile(f"^Labelled fraud{frauds}$"),
        ]
    )


def upload(page, path, kind="transactions"):
    go_to(page, "Data")
    page.get_by_label(f"File of {kind}").set_input_files(path)
    press(page, f"Upload {kind}")


def test_a_providers_export_a_later_one_and_its_disputes_add_up_and_fill_the_queue(empty_site, tmp_path):
    final = payments(count=600)
    # The last is one customer's spree, which gives the queue something unusual.
    final[-8:] = [
        replace(row, buyer=77, cents=900_000, at=final[-8].at + timedelta(minutes=row.number % 8)) for row in final[-8:]
    ]
    # Monday's newest are not captured yet, some for more than they end with, and one has the wrong customer.
    monday = final[:540] + [replace(row, fate="open", cents=row.cents + row.number % 2 * 500) for row in final[540:560]]
    monday[530] = replace(monday[530], buyer=99)
    page = empty_site.log_in("dana", "admin", "analyst")

    upload(page, write(tmp_path / "monday.csv", monday, stripe_line))
    page.get_by_label("Kind of model").select_option("trees")
    press(page, "Import 560 rows")
    expect(page.get_by_role("link", name="Open the queue")).to_be_visible()
    expect_stored(page, monday)

    upload(page, write(tmp_path / "tuesday.csv", final[500:], stripe_line))
    expect(page.get_by_role("heading", name="20 transactions changed")).to_be_visible()
    conflict = page.get_by_role("group", name="Rows in conflict").get_by_role("row").last
    expect(conflict.get_by_role("cell")).to_contain_text(["Customer ID", monday[530].customer, final[530].customer])
    expect_accessible(page)
    page.get_by_label("Accept 1 correction").check()
    press(page, "Import 60 rows")
    expect(page.get_by_role("link", name="Open the queue")).to_be_visible()
    expect_stored(page, final)

    frauds = sum(row.fate == "fraud" for row in final)
    disputed = [row for row in final if row.disputed_at]
    upload(page, write(tmp_path / "disputes.csv", disputed, dispute_line), "labels")
    press(page, f"Import {frauds} labels ({frauds} fraud)")
    expect(page.get_by_text("Imported", exact=True)).to_be_visible()
    expect_stored(page, final, frauds)
    expect_accessible(page)
    go_to(page, "Queue")
    expect(page.locator("tr[data-row]").first).to_be_visible()

    go_to(page, "Data")
    page.get_by_role("link", name="Take back or restore rows").click()
    page.get_by_label("Ids of transactions").fill(f"ch_{final[0].id}")
    press(page, "Show them")
    page.get_by_label("Reason").fill("A test payment")
    expect_accessible(page)
    press(page, "Take back 1 transaction")
    expect_stored(page, final[1:], frauds)
    page.get_by_role("link", name="Take back or restore rows").click()
    expect_accessible(page)
    press(page, "Restore")

    go_to(page, "Data")
    page.get_by_role("link", name="tuesday.csv").click()
    page.get_by_text("Take back this import").click()
    page.get_by_label("Reason").fill("Another shop's")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Take it back")
    expect(page.get_by_role("heading", name="This import is taken back")).to_be_visible()
    expect_stored(page, monday, sum(row.fate == "fraud" for row in final[:560]))
