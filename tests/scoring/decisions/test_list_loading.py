"""Loading lists from files."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from graphml.data.list_file import UnclearColumnError, read_list_file
from graphml.errors import InputError
from scoring.decisions.list_loading import load_list, load_named_list
from scoring.decisions.lists import WideBlockError, add_value_to_list, entries_in_force
from scoring.decisions.named_lists import create_list
from tests.desk import desk  # noqa: F401


@pytest.mark.parametrize(
    "text",
    ["411111\nGB\n", "value\r\n411111.0\r\n GB \r\n", "Our list\n\nNote;Country\nx;411111\ny;GB", "\ufeff411111\n\nGB"],
)
def test_a_header_is_optional_and_no_value_is_taken_for_one(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert [line.value for line in read_list_file(tmp_path / "list", "utf-8", ["country"], 9).lines] == ["411111", "GB"]


@pytest.mark.parametrize(
    ("text", "cause"), [("a,b\n1,2", "no column `value`"), ("value\n", "no values"), ("1\n2\n3", "over 2 rows")]
)
def test_a_file_that_is_unclear_is_refused(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_list_file(tmp_path / "list", "utf-8", [], 2)


def test_a_preview_tells_what_loading_then_does(desk, tmp_path):  # noqa: F811
    for number in range(11):
        desk.pay(f"u{number}", device="cafe", fraud_known=None if number else 0)
    desk.store()
    with pytest.raises(WideBlockError, match="of 10 payers"):
        add_value_to_list(desk.ana, "device", "cafe", "block", "Tests", wide=False)
    add_value_to_list(desk.ana, "user", "u1", "allow", "Ours")
    add_value_to_list(desk.ana, "user", "u2", "block", "Before")
    path = tmp_path / "list.csv"
    path.write_text("type,value,reason\nDevice,cafe,\n,u1,\n,u2,\n,U3,\n,u*,\nboat,x,\n,new,Own\n,new,\n,,x\n")

    def load(preview):
        return load_list(desk.ana, path, "utf-8", "user", "block", "From a file", preview=preview)

    found = load(True)
    assert ([each.value for each in found.new], [each.line for each in found.known]) == (["cafe", "new"], [4, 9])
    assert ([line for line, _ in found.refused], found.good_payers) == ([3, 5, 6, 7, 10], 10)
    assert entries_in_force().count() == 2
    assert (load(False).new, load(False).new) == (found.new, [])
    listed = set(entries_in_force().filter(kind="block").values_list("entity__value", "reason"))
    assert listed == {("u2", "Before"), ("cafe", "From a file"), ("new", "Own")}

    named = create_list(desk.ana, "Names")
    assert len(load_named_list(desk.ana, named, path, "utf-8", preview=False).new) == named.entries.count() == 6


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("Account ID\nA1\nA2", [["Account ID", "A1", "A2"], ["A1", "A2"]]),
        ("\nBIN\n411111", [["BIN", "411111"], ["411111"]]),
        ("Code;Name\nIR;Iran\nKP;North Korea", [["IR", "KP"], ["Iran", "North Korea"]]),
        ("Account Number,Notes\n17,Mule", [["17"], ["Mule"]]),
    ],
)
def test_a_person_chooses_where_a_file_doesnt_say(tmp_path, text, readings):
    (path := tmp_path / "list").write_text(text)
    with pytest.raises(UnclearColumnError) as asked:
        read_list_file(path, "utf-8", [], 9, "Under the heading 'of another file'")
    files = [read_list_file(path, "utf-8", [], 9, choice) for choice in asked.value.choices]
    assert [[line.value for line in file.lines] for file in files] == readings


def test_what_is_meant_for_another_list_or_was_rounded_is_refused(desk, tmp_path):  # noqa: F811
    desk.entities += 'card = { type = "card" }'
    desk.pay("ann", card="4000000000000020")
    desk.store()
    lines = ["allow,user,a,", "watch,user,b,", "Block,user,c,2030-01-01", ",user,d,"]
    lines += [f"block,card,{card}," for card in ("4242424242424240", "4000000000000020", "5105105105105100")]
    (path := tmp_path / "list").write_text("\n".join(["list,type,value,expires", *lines]))
    found = load_list(desk.ana, path, "utf-8", "user", "block", "From a file", preview=True)
    assert ([each.shown for each in found.new], found.unread) == (["c", "d", "•••• 0020", "•••• 5100"], ["'expires'"])
    assert [(line, cause[:21]) for line, cause in found.refused] == [
        (2, "Its `list` is 'allow'"),
        (3, "Its `list` is 'watch'"),
        (6, "It ends in 0 and is n"),
    ]


def test_the_page_asks_for_the_encoding_and_the_column_and_adds_what_was_chosen(desk, client):  # noqa: F811
    desk.pay("ann")
    desk.store()
    named = create_list(desk.ana, "Countries")
    client.force_login(desk.ana)

    def send(**fields):
        file = SimpleUploadedFile("list.csv", "Code;Name\nCI;Côte d'Ivoire".encode("cp1252"))
        return client.post(reverse("load_list_file"), {"file": file, "named": named.pk, "encoding": "cp1252"} | fields)

    assert "Choose another under Encoding" in send(encoding="").text
    code, name = send().context["choices"]
    token = send(choice=code).context["token"]
    send(choice=name, confirmed=token)
    send(choice=code, confirmed=token)
    assert [each.key for each in named.entries.all()] == ["ci"]
