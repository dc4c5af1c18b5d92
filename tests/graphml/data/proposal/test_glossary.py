import pytest

from graphml.data.proposal.glossary import english_words


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("customer number", "customerNumber|Kundennummer|Kunden-Nr.|Número de cliente|Klantnummer|Numero cliente"),
        ("currency", "Währung|WAEHRUNG|Devise|Moneda|Moeda|Valuta"),
        ("counterparty account", "Gegenkonto|Tegenrekening|Compte de contrepartie|Conto controparte"),
        ("card fingerprint", "Kartenfingerabdruck|Empreinte de la carte|Impressão digital do cartão"),
        ("from email", "De l'adresse email|Van e-mailadres|From E-Mail"),
        ("timezone", "Zeitzone|Fuseau horaire|Zona horaria|Fuso orario"),
        ("payment date", "Zahlungsdatum|Fecha de pago|Betaaldatum"),
        ("emails", "emails"),
        ("score", "A score"),
    ],
)
def test_names_in_other_languages_have_the_words_of_the_english_name(words, names):
    assert {name: english_words(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), frozenset(words.split())
    )
