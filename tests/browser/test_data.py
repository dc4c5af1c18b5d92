"""From an empty installation to a filled queue, with nothing but a browser."""

import re

import pytest
from playwright.sync_api import expect

from graphml.data.simulator import SMALL, simulate
from tests.browser.site import Site, expect_accessible, go_to, press, staged
from tests.installation import Installation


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
    expect(page.get_by_role("button", name="Import 1 label")).to_be_visible()
    press(page, "Import 1 label")
    expect(page.get_by_text("Labels and outcomes stored")).to_be_visible()
    go_to(page, "Data")
    expect(page.get_by_text("Imported", exact=True)).to_have_count(2)
