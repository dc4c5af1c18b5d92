"""Fictional values for entities: distinct, and drawn at random, so a value says nothing about who holds it."""

from collections.abc import Sequence
from ipaddress import ip_address
from math import prod
from typing import Any

import numpy as np
from numpy.random import Generator


def _words(text: str) -> list[str]:
    return text.split()


GIVEN_NAMES = _words("""
    Aaron Ada Aisha Alma Amir Anders Anika Arjun Astrid Bea Bilal Bruno Camila Carlos Chen Chloe Dara Dev Diego Edith
    Elena Emeka Emil Esther Farah Felix Freya Gita Grace Hana Hassan Hugo Ines Irina Isaac Ivan Jamal Jonas Joy Jun
    Kai Karim Keiko Kofi Lars Leila Liam Lucia Malik Marta Mateo Mei Milan Nadia Nia Noor Olga Omar Oscar Paolo Petra
    Priya Rafael Rosa Ruth Sami Sana Sofia Tariq Tess Theo Tomas Uma Vera Victor Wen Yara Yusuf Zara Zoe
""")
FAMILY_NAMES = _words("""
    Abara Acosta Adler Aziz Baptiste Becker Bergman Bianchi Boateng Brennan Castillo Chandra Costa Dahl Demir Diallo
    Doyle Dubois Eze Farouk Ferreira Fischer Fontaine Garza Ghosh Haddad Halloran Hayashi Holm Horvat Ibarra Iqbal
    Ito Jansen Joshi Kamara Keller Khalil Kovacs Laine Larsen Lindqvist Lowell Marino Mbeki Medina Mensah Moreau Nair
    Nakamura Novak Nowak Okafor Olsen Ortega Osei Park Pereira Petrov Quinn Rahman Reyes Rossi Salazar Sato Silva
    Sokolov Tan Thorne Toure Tran Varga Vega Voss Walsh Weber Whitlock Yilmaz Zhou Zielinski
""")
PLACE_WORDS = _words("""
    Alder Amber Anchor Aspen Beacon Birch Bramble Briar Cedar Cinder Clover Cobalt Copper Coral Cypress Elm Ember
    Falcon Fern Finch Flint Foxglove Garnet Harbor Hazel Heather Heron Holly Indigo Ivy Juniper Kestrel Lantern Larch
    Laurel Linden Magpie Maple Marigold Meadow Mistral Moss Nettle Oriole Osprey Pebble Plover Poplar Quarry Quill
    Rowan Saffron Sorrel Sparrow Spruce Tansy Thistle Walnut Willow Wren
""")
STREET_KINDS = _words("St Ave Rd Lane Row Way Court Drive")
TOWNS = _words("Ashmere Brindle Corvale Dunmarsh Eastmere Farwick Glenmor Halbrook Kelmont Norvale Ostwick Pellam")
DEVICE_MODELS = _words("iphone iphone android android ipad mac windows linux")
SHOP_KINDS = {
    "groceries": _words("Market Grocers Pantry Foods"),
    "dining": _words("Kitchen Cafe Bakery Diner"),
    "fashion": _words("Outfitters Shoes Apparel Threads"),
    "electronics": _words("Audio Computers Cameras Mobile"),
    "home": _words("Hardware Interiors Garden Lighting"),
    "leisure": _words("Books Games Cycles Records"),
    "travel": _words("Travel Tours Rentals Lodge"),
}
AREA_CODES = [code for code in range(201, 990) if code % 100 != 11 and code != 555]


def _distinct(rng: Generator, count: int, *parts: Sequence[Any]) -> list[tuple[Any, ...]]:
    """`count` different ways to take one item from each part."""
    sizes = [len(part) for part in parts]
    picks = np.unravel_index(rng.choice(prod(sizes), count, replace=False), sizes)
    return list(zip(*([part[i] for i in pick.tolist()] for part, pick in zip(parts, picks, strict=True)), strict=True))


def people(rng: Generator, count: int) -> list[str]:
    picks = _distinct(rng, count, GIVEN_NAMES, FAMILY_NAMES, range(1000, 10000))
    return [f"{given} {family} ({number})" for given, family, number in picks]


def shops(rng: Generator, count: int) -> tuple[list[str], list[str]]:
    """Names, and the category that goes with each."""
    kinds = [(kind, category) for category, kinds in SHOP_KINDS.items() for kind in kinds]
    picks = _distinct(rng, count, PLACE_WORDS, kinds, range(1000, 10000))
    return [f"{word} {kind} ({number})" for word, (kind, _), number in picks], [kind[1] for _, kind, _ in picks]


def addresses(rng: Generator, count: int) -> list[str]:
    picks = _distinct(rng, count, range(1, max(200, count // 1000)), PLACE_WORDS, STREET_KINDS, TOWNS)
    return [f"{number} {street} {kind}, {town}" for number, street, kind, town in picks]


def devices(rng: Generator, count: int) -> list[str]:
    serials = rng.choice(max(16**5, count), count, replace=False).tolist()
    return [f"{model}-{serial:05x}" for model, serial in zip(rng.choice(DEVICE_MODELS, count), serials, strict=True)]


def cards(rng: Generator, count: int) -> list[str]:
    """Numbers that pass the Luhn check, under the test prefix 400000."""
    body = 400000 * 10**9 + rng.choice(10**9, count, replace=False)
    digits = body[:, None] // 10 ** np.arange(15) % 10
    digits[:, ::2] *= 2
    check = -(digits // 10 + digits % 10).sum(axis=1) % 10
    return [str(number) for number in (body * 10 + check).tolist()]


def ips(rng: Generator, count: int) -> list[str]:
    """IP addresses from the benchmarking range 198.18.0.0/15, then the documentation range 2001:db8::/32."""
    first, size, overflow = ip_address("198.18.0.0"), 2**17, ip_address("2001:db8::")
    picks = rng.choice(max(size, count), count, replace=False).tolist()
    return [str((first if pick < size else overflow) + pick) for pick in picks]


def phones(rng: Generator, count: int) -> list[str]:
    """Phone numbers from the 555-01xx range kept for fiction, then the unassigned country code +999."""
    size = len(AREA_CODES) * 100
    picks = rng.choice(max(size, count), count, replace=False).tolist()
    return [f"+1 {AREA_CODES[n // 100]} 555 01{n % 100:02}" if n < size else f"+999 {n:09}" for n in picks]
