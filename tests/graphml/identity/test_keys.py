import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphml.data.entities import read_entities
from graphml.history.schema import CONNECTION, DOORSTEP, MAILBOX, NETWORK
from graphml.identity import doorsteps as module
from graphml.identity.doorsteps import MOST_CANDIDATES, doorsteps
from graphml.identity.kinds import keys_of, own_key, why_alike

TYPES = {MAILBOX: "email", DOORSTEP: "address", CONNECTION: "ip", NETWORK: "ip"}


def keys(kind, *values):
    """Of values as they are stored."""
    return keys_of(kind, read_entities([pl.Series(values)], TYPES[kind], None, b"").to_list())


@pytest.mark.parametrize(
    ("kind", "value", "key"),
    [
        (MAILBOX, "Kim.Test+2@gmail.com", "kimtest@gmail.com"),
        (MAILBOX, "kimtest@googlemail.com", "kimtest@gmail.com"),
        (MAILBOX, "kim.test+a+b@outlook.com", "kim.test@outlook.com"),
        (MAILBOX, "kim-lee@example.org", "kim-lee@example.org"),
        (MAILBOX, "kim-shop@yahoo.co.uk", "kim@yahoo.co.uk"),
        (MAILBOX, "k_i-m@pm.me", "kim@proton.me"),
        (MAILBOX, "shop@kim.fastmail.com", "kim@fastmail.com"),
        (MAILBOX, "+4915112@sms.example", "+4915112@sms.example"),
        (MAILBOX, "5f4dcc3b5aa765d6", None),
        (CONNECTION, "192.0.2.7:51544", "192.0.2.7"),
        (CONNECTION, "192.0.2.7, 10.0.0.1", "192.0.2.7"),
        (CONNECTION, "192.168.1.2, 192.0.2.7, 10.0.0.1", "192.0.2.7"),
        (CONNECTION, "10.1.2.3, 10.0.0.1", "10.1.2.3"),
        (CONNECTION, 'for="[2001:db8::7]:443";proto=https', "2001:db8::/64"),
        (CONNECTION, "unknown, 192.000.002.007", "192.0.2.7"),
        (CONNECTION, "[::ffff:192.0.2.7]:80", "192.0.2.7"),
        (CONNECTION, "64:ff9b::c000:207", "192.0.2.7"),
        (CONNECTION, "2001:DB8:1:2:a:b:c:d", "2001:db8:1:2::/64"),
        (CONNECTION, "::1", None),
        (CONNECTION, "192.0.2.300", None),
        (CONNECTION, "ip123", None),
        (NETWORK, "192.0.2.7:51544", "192.0.2.0/24"),
        (NETWORK, "2001:db8::7", None),
        (DOORSTEP, "12 N Elm St #4, c/o Lee", "12 n elm street #4"),
        (DOORSTEP, "A001234", None),
        (DOORSTEP, "New York", None),
        (DOORSTEP, "Springfield, IL 62704-1234", None),
        (DOORSTEP, "London SW1A 1AA", None),
    ],
)
def test_a_values_key(kind, value, key):
    assert keys(kind, value) == [key]


SAME = [
    ("12 N Elm St #4", "12 North Elm Street Apt 4, c/o Lee", "Apt. 04, 12 N. Elmm St", "12 Nroth Elm Stret Unit #4"),
    ("12 N Elm St #4", "c/o Dr Kim Lee, 12 N Elm St, Suite Four", "12 N Elm St No. 4, side door", "12 N Eml St 4"),
    ("9 Oak Ave, Salem, FL 33101", "9 Oak Avenue 33101-1234", "9 Oak Av Ref 77, Salem 33101", "9 Oak Ave (blue) 33101"),
    ("312 W Joroos St, 12704", "312 West Joors Street, 12704", "312 W J0ros St Attn Bo, 12704"),
    ("312 W Oak St Apt 7, 12704", "Kim Lee, 312 W Oak St #7, 12704", "7-312 W Oak St, 12704"),
    ("312 W Oak St Apt 7, 12704", "312 Wset Oak St Apt 7, North Haven 12704"),
    ("350 5th Ave, 2nd Floor", "350 Fifth Avenue Fl 2"),
    ("7 Van Buren Rd Apt 4B", "7 Van Buren Road #4-b"),
    ("7 Green Hill Rd 12704", "7 Greenhill Road 12704"),
    ("Hauptstraße 5a, 10115 Berlin", "Hauptstr. 5 A, D-10115 Berlin", "c/o Meier, Haupt-Strasse 5a, 10115 Berlin"),
    ("Müllerstraße 5, 10115 Berlin", "10115 Berlin, Muellerstr. 5", "Müllerstrase 5, 10115 Berlin"),
    ("12 bis, rue de l'Église, 75011 Paris", "12bis r. Eglise 75011 PARIS", "Chez Luc, 12 bis rue Eglise, 75011 Paris"),
    ("8 bd Saint-Michel, 2e étage, 75005", "8 Boulevard St Michel, étage 2, 75005"),
    ("C/ Mayor, nº 5, 3º B, 28013 Madrid", "Calle Mayor 5, piso 3, puerta B, 28013 Madrid", "Calle Mayor 5 3B 28013"),
    ("Kerkstraat 12-2, 1017 GC Amsterdam", "Kerkstr. 12 2, 1017GC Amsterdam", "t.a.v. Jan, Kerkstraat 12/2, 1017 GC"),
    ("Flat 3, 10 High St, London SW1A 1AA", "10 High Street, Flat 3, SW1A1AA", "3/10 High St, London, SW1A 1AA"),
    ("ул. Ленина, д. 5, кв. 7", "улица Ленина 5 квартира 7"),
    ("東京都港区芝公園4丁目2番8号", "東京都港区芝公園４－２－８"),  # noqa: RUF001
    ("Calle de Alcalá 45, 3º B, 28014", "C/ de Alcalá, 45, 3ºB, 28014", "C/ Alcalá 45, 3.º B, 28014"),
    ("Calle Mayor 5, 3º izquierda", "C/ Mayor 5, 3ºizq.", "Calle Mayor 5, piso 3.ºIzda"),
    ("Hauptstr. 5, 3. OG, 10115 Berlin", "Hauptstraße 5, 3OG, 10115 Berlin"),
    ("Keizersgracht 41-2, 1015 CS Amsterdam", "Keizersgr. 41-2, 1015CS Amsterdam", "Keizersgracht 41 II, 1015 CS"),
    ("Via Garibaldi 18, int. 4, 10122 Torino", "V. Garibaldi 18 interno 4, 10122 Torino"),
    ("Viale Roma 3, 10122 Torino", "V.le Roma 3, 10122 Torino"),
    ("Corso Roma 3, 10122 Torino", "C.so Roma 3, 10122 Torino"),
    ("Piazza Roma 3, 10122 Torino", "P.zza Roma 3, 10122 Torino"),
    ("ul. Długa 5/7, 00-238 Warszawa", "ulica Dluga 5 m. 7, 00-238 Warszawa", "ul. Długa 5 lok. 7, 00-238 Warszawa"),
    ("ul. Długa 5/7", "ulica Dluga 5 m. 7"),
    ("P.O. Box 12, 62704", "PO Box 12 62704"),
    ("12 Front St, 62704", "12 Frnot Street, 62704", "12 Front St, rear door, 62704"),
    ("12 Main St, Boise, ID 83702", "12 Main Street, 83702"),
]
DIFFERENT = [
    ("12 N Elm St #4", "12 N Elm St Apt 5", "12 N Elm St", "14 N Elm St #4", "4 N Elm St #12", "12 S Elm St #4"),
    ("12 Elm St", "12 Elm Ave", "12 Elk St", "12 Oak St", "12a Elm St", "12 Elm St Apt B", "12 Old Elm St"),
    ("12 Hill Rd 62704", "12 Mill Rd 62704", "12 Hill Rd 62705", "12 Maple Rd 62704", "12 Marble Rd 62704"),
    ("12 Main St, Springfield", "12 Main St, Shelbyville"),
    ("12 Main St, Boise, ID 83702", "12 Main St, Boise, ID 83709", "12 Main St PH 1, 83702", "12 Main St PH 2, 83702"),
    tuple(f"12 Elm St {door}, 62704" for door in ("", "Rear", "Front", "Upper", "Lower", "Apt AA", "Apt BB")),
    ("Hauptstr. 5, Vorderhaus, 10115 Berlin", "Hauptstr. 5, Hinterhaus, 10115 Berlin"),
    ("Bei der Kirche 5, 22041 Hamburg", "Bei den Mühlen 5, 22041 Hamburg"),
    ("5 Chez Martin, 16100 Cognac", "5 Chez Bernard, 16100 Cognac", "12 Door St", "12 Porch St"),
    ("Kerkstraat 12-II, 1017 GC Amsterdam", "Kerkstraat 12-III, 1017 GC Amsterdam"),
    tuple(f"Keizersgr. 41{door}, 1015 CS Amsterdam" for door in ("", "-1", " II", "-3", "-IV", " hs", "i")),
    ("Hauptstr. 5 II, 10115 Berlin", "Hauptstr. 5, Whg. 2, 10115 Berlin"),
    tuple(f"C/ Alcalá 45, {door} 28014 Madrid" for door in ("", "3º", "3ºB", "3ºC", "4ºB", "3ºizq", "3ºdcha", "3º2ª")),
    tuple(f"{kind} Garibaldi 18, 10122 Torino" for kind in ("V.", "V.le", "C.so", "P.za", "Vicolo")),
    tuple(f"ul. Długa 5{door}, 00-238 Warszawa" for door in ("", " m. 7", "/8", "m", "a m. 7")),
    ("12 Burlington Rd", "12 Darlington Rd", "Vestergade 5, 8000 Aarhus", "Østergade 5, 8000 Aarhus"),
    ("12 Elm St, Salem 01970", "12 Oak St, Salem 01970", "12 Salem St, Salem 01970", "12 Elm Ct, Salem 01970"),
    ("350 5th Ave", "350 6th Ave", "350 Avenue A", "350 Avenue B", "350 North St", "350 South St"),
    ("Hauptstraße 5, 10115 Berlin", "Hauptweg 5, 10115 Berlin", "c/o Meier, Unter den Linden 5, 10115 Berlin"),
    ("Calle Mayor 5, 3º izq", "Calle Mayor 5, 3º dcha", "Calle Mayor 5, 2º izq", "Calle Menor 5, 3º izq"),
    ("12 rue Victor Hugo 75011", "12 bis rue Victor Hugo 75011", "12 rue Victor Massé 75011"),
    ("Rose Cottage, Mill Lane, OX1 2AB", "Ivy Cottage, Mill Lane, OX1 2AB", "Mill Lane, OX1 2AB"),
    ("ул. Ленина 5", "ул. Мира 5", "北京市中山路5号", "北京市中三路5号", "شارع النيل 5", "شارع الهرم 5"),
]


@pytest.mark.parametrize("spellings", SAME, ids=lambda spellings: spellings[0])
def test_spellings_of_one_doorstep(spellings):
    for ordered in (spellings, spellings[::-1]):
        found = keys(DOORSTEP, *ordered)
        assert found[0] and set(found) == {found[0]}, found


@pytest.mark.parametrize("addresses", DIFFERENT, ids=lambda addresses: addresses[0])
def test_neighbours_and_namesakes(addresses):
    for ordered in (addresses, addresses[::-1]):
        found = keys(DOORSTEP, *ordered)
        assert len(set(found) - {None}) == len(addresses), found


ADDRESSES = [value.lower() for group in SAME + DIFFERENT for value in group]


@given(st.lists(st.sampled_from(ADDRESSES), unique=True, max_size=30), st.integers(0, 30))
def test_keys_follow_from_earlier_values_in_any_batches(values, cut):
    first, remembered = doorsteps(values[:cut])
    rest, _ = doorsteps(values[cut:], lambda blocks: [each for each in remembered if each.block in blocks])
    assert first + rest == doorsteps(values)[0]


def test_an_address_is_compared_with_a_bounded_number(monkeypatch):
    compared = []
    monkeypatch.setattr(module, "are_alike", lambda one, other: compared.append(one))
    doorsteps([f"12 {one}{other}ton st 62704" for one in "bcdfghjklm" for other in "bcdfghjklm"])
    assert max(map(compared.count, compared)) == MOST_CANDIDATES


@pytest.mark.slow
@given(st.text("0123456789 abceflnost#/-.:@+[]%²٣é東\u0301'", max_size=30) | st.text(max_size=20))
def test_any_text_has_a_key_or_none(text):
    assert all(own_key(kind, text) != "" for kind in TYPES)


@pytest.mark.parametrize(
    ("kind", "one", "other", "ending"),
    [
        (MAILBOX, "kim+2@gmail.com", "kim@googlemail.com", "They differ in a tag and the provider's other domain."),
        (MAILBOX, "k.im@gmail.com", "kim@gmail.com", "They differ in punctuation that the provider ignores."),
        (DOORSTEP, "12 elm st", "12 elmm street c/o lee", "They differ in a typo and a note to the carrier."),
        (DOORSTEP, "12 elm st", "12 elm street", "They differ in their wording."),
        (DOORSTEP, "goethestr 1 munchen", "goethestr 1 muenchen", 'differ in an "e" that may stand for an umlaut.'),
        (CONNECTION, "192.0.2.7", "192.0.2.7:5", "They differ in a port or the notation."),
        (CONNECTION, "2001:db8::1", "2001:db8::2", "that a device picks for itself."),
    ],
)
def test_why_two_values_are_alike(kind, one, other, ending):
    assert why_alike(kind, one, other).endswith(ending)
