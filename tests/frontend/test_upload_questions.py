"""Providers' exports through the upload's page: its questions, and the form's hold on every key."""

import re
from html import unescape

import pytest
from django.http import QueryDict

from frontend.views.data.mapping_form import MappingForm
from scoring.models import Import, Transaction
from scoring.sources.mappings import current_mapping
from tests.frontend import test_data_pages
from tests.graphml.data.proposal import test_layouts, test_providers
from tests.graphml.data.proposal.shop import payments, write

pytestmark = pytest.mark.django_db(transaction=True)
admin, drafted = test_data_pages.admin, test_data_pages.drafted
ROWS = payments(count=48)
UNSETTLED = "id,at,zone,amount,currency\n1,2025-03-01 10:00,IST,1999,usd\n2,2025-03-01 11:00,IST,4500,usd\n"


def exported(tmp_path, layout):
    return write(tmp_path / "export.csv", ROWS, layout).read_text(encoding="utf-8")


@pytest.mark.slow
def test_nothing_is_stored_until_each_question_is_answered(admin):
    page = admin.upload(UNSETTLED)
    assert "Several time zones are called 'IST'" in page and "1999 is 19.99" in page and "Import 2" not in page
    assert "can't be imported until this is answered: Several time zones" in admin.submit(start="")

    page = admin.submit(**{"typed-0": "", "answer-1": "0"})
    assert "Several time zones" in page and "1999 is 19.99" not in page
    assert "until this is answered" in admin.submit(start="")
    assert not Transaction.objects.exists()

    places = [choice.label for choice in MappingForm(Import.objects.get()).questions[0].choices]
    assert "Import 2 rows" in admin.submit(**{"answer-0": str(places.index("Asia/Kolkata"))})
    admin.submit(start="")
    first = Transaction.objects.get(external_id="1")
    assert (str(first.amount), f"{first.time:%H:%M}") == ("19.99", "04:30")


@pytest.mark.slow
def test_the_business_day_moves_no_time_that_has_its_zone(admin, tmp_path):
    assert "Stripe's payments export" in admin.upload(exported(tmp_path, test_providers.stripe))
    admin.submit(timezone="America/Chicago")
    admin.submit(start="")
    assert (current_mapping().timezone, Transaction.objects.earliest("time").time) == ("America/Chicago", ROWS[0].at)


@pytest.mark.slow
def test_a_later_file_brings_its_new_words_to_the_mapping_and_is_asked_about_its_new_currency(admin):
    header = "id,at,amount,currency,status,dispute_reason,dispute_date\n"
    admin.upload(header + "1,2025-03-01,5.00,USD,paid,,\n")
    admin.submit(start="")
    later = "2,2025-03-02,5.00,USD,processor_declined,,\n3,2025-03-03,5.00,EUR,paid,Stolen card,2025-03-09\n"
    assert "'EUR' has no rate" in admin.upload(header + later)
    assert "Labelled fraud 1" in admin.submit(**{"typed-0": "1.1"})
    admin.submit(start="")
    stored = Transaction.objects.order_by("time").values_list("result", "base_amount")
    assert list(stored) == [("completed", 5), ("declined", 5), ("completed", 5.5)]


@pytest.mark.slow
def test_a_currency_can_be_set_after_the_first_import(admin):
    admin.upload("id,at,amount\n1,2025-03-01,5.00\n")
    admin.submit(start="")
    admin.upload("id,at,amount\n1,2025-03-01,5.00\n2,2025-03-02,6.00\n")
    assert "0 in conflict" in admin.submit(**{"currency.base": "EUR"})
    admin.submit(start="")
    assert (current_mapping().base_currency, Transaction.objects.count()) == ("EUR", 2)


def as_a_browser_posts(html):
    """Every field of the mapping's form, as the page fills it."""
    posted = QueryDict(mutable=True)
    for name, options in re.findall(r'<select[^>]* name="([^"]+)"(.*?)</select>', html, re.DOTALL):
        chosen = re.search(r'<option (?:value="([^"]*)" )?selected>([^<]*)', options)
        posted[name] = unescape(chosen[2] if chosen[1] is None else chosen[1]) if chosen else ""
    for name, value in re.findall(r'<input[^>]* name="([^"]+)" value="([^"]*)"', html):
        posted.appendlist(name, unescape(value))
    return posted


@pytest.mark.slow
@pytest.mark.parametrize(
    "layout",
    [
        *(test_providers.stripe, test_providers.paypal, test_providers.adyen, test_providers.adyen_settlement),
        *(test_layouts.actions, test_layouts.item_prices, test_layouts.cents),
    ],
    ids=lambda layout: layout.__name__,
)
def test_the_form_posted_whole_changes_nothing_and_one_change_loses_no_other_key(admin, tmp_path, layout):
    admin.upload(exported(tmp_path, layout))
    draft, before = Import.objects.get(), drafted()
    posted = as_a_browser_posts(admin.get(f"/data/{draft.pk}/").text)
    assert len(posted) > 30 and MappingForm(draft).corrected(posted) is None
    admin.submit(**dict(posted.lists()) | {"phone_country": "GB"})
    assert drafted() == before.model_copy(update={"phone_country": "GB"})


@pytest.mark.slow
def test_the_form_gives_columns_the_new_uses(admin):
    admin.upload(
        "n,day,p,q,r,s,kind,state\n1,2025-03-01,103000,Tokyo,5.50,,sale,a\n2,2025-03-01,113000,Tokyo,,2.50,fee,b\n"
    )
    uses = {"p": ("clock",), "q": ("zone",), "r": ("debit",), "s": ("credit",), "kind": ("skip", "fee")}
    page = admin.submit(uses=uses | {"state": ("completed", "a")}, **{"completed.declined": "b, c"})
    assert "01 Mar 2025, 01:30:00 UTC" in page and "Import 1 row" in page
    admin.submit(uses={"state": ("completed", "a, c")})
    assert (drafted().completed.values, drafted().completed.declined) == (("a", "c"), ("b",))


def test_an_answer_that_derives_a_column_outlives_the_forms_own_list_of_them(admin):
    admin.upload("created,amount\n1740823200,1999\n1740823300,4500\n")
    assert "64.99" in admin.submit(**{"answer-0": "0", "derived-name": "", "derived-expression": ""})
