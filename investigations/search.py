"""Search for a customer, entity, transaction, alert, ring or case by what a person types. It never looks at reports."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import phonenumbers
import polars as pl
from django.conf import settings
from django.db.models import Max, Q, QuerySet

from accounts.models import User
from accounts.roles import Permission, require
from graphml import humanize
from graphml.data.canonical_names import masked_whole
from graphml.data.card_numbers import last_four
from graphml.data.cards import display_value, hide_cards
from graphml.data.entities import read_entities
from graphml.data.entity_kinds import entity_kind
from graphml.errors import InputError
from graphml.history.schema import Schema, is_key_type
from graphml.search_words import one_typo_from
from investigations.activity import named_parties
from investigations.alerts.titles import alert_title
from investigations.customers.identifiers import holders_of
from investigations.customers.records import holder_names
from investigations.customers.search import find_by_words
from investigations.graph.history_queries import history_queries
from investigations.models import Alert, Case, Ring
from investigations.sources import current_sources
from scoring.events.near_keys import key_for
from scoring.events.near_links import keys_in_force
from scoring.models import Entity, NearLink, Transaction
from scoring.search_keys import CARD, SearchKey, search_key
from scoring.sources.mappings import current_mapping, installation_schema

LONGEST_QUERY = 300
MOST_RESULTS = 30
SHORTEST_PART = 3  # of what is looked for inside values
MOST_SIFTED = 1000  # of the entities that start alike, for suggestions of the kind that was named
MOST_FOLLOWED, MOST_HOLDERS = 3, 5  # identifiers whose holders are listed, beside spellings, and the holders of each
MISTYPED_LENGTHS = range(5, 41)  # of ids that are also looked for with a typo
NEWEST_OPENED = 10_000  # entities whose values are looked inside unasked, since no index serves that

_NUMBERED = re.compile(r"(?i)(alert|ring|case)?\s*(?:#|no\.?|number|-|:)?\s*(\d{1,18})")
# A card as receipts and providers mask it. The first digits may show, and American Express shows the last five.
_LAST_FOUR = re.compile(
    r"""(?ix)
    (?:(?:visa|master\ ?card|mc|amex|american\ express|discover|maestro|jcb|diners|unionpay|debit|credit|card)[\ :\-]*)*
    (?:(?:end(?:ing|s)(?:\ in|\ with)?|last\ ?(?:4|four)(?:\ digits)?)[\ :]*)?
    (?:(?:\d[\ \-]?){0,8}(?:[•●∙·*x\u00d7]|\#\#|\.\.|__)[•●∙·*x\u00d7\#._\ \-]*(?:\d[\ \-]?)?)?
    (\d{4})"""
)
_PHONE = re.compile(r"(?i)(?:tel:)?[+\d\s()./\-]{6,}")


@dataclass(frozen=True)
class SearchHit:
    kind: str  # entity, transaction, alert, ring or case
    id: int  # of a transaction, its seq
    type: str  # an entity's type, "event" for a row without an amount, or else the kind
    name: str
    detail: str = ""
    exact: bool = True
    similar: bool = False  # it needs a typo, or is another spelling
    holder: str = ""  # the name in an entity's profile


@dataclass
class SearchResults:
    query: str  # safe to show and to put in a URL: of a number that may be a card, only the last four digits
    masked: bool = False
    hits: list[SearchHit] = field(default_factory=list)  # exact ones first
    more: bool = False
    older_unread: bool = False  # it looked inside the newest entities' values only
    may_be_card: bool = False  # it is also the last four digits of a stored card, so no other hit is certain

    @property
    def certain(self) -> SearchHit | None:
        exact = [hit for hit in self.hits if hit.exact]
        return exact[0] if len(exact) == 1 and not self.may_be_card else None


def search(
    actor: User | None, typed: str, most: int = MOST_RESULTS, thorough: bool = True, everywhere: bool = False
) -> SearchResults:
    """Everything is read from indexes, but for the `thorough` look inside values when nothing else matches."""
    require(actor, Permission.READ_CASEWORK)
    if len(typed) > LONGEST_QUERY:
        raise InputError(f"The search has {len(typed):,} characters, and the limit is {LONGEST_QUERY}.")
    text = _tidied(typed)
    masked_text = masked_whole(text)
    results, mapping = SearchResults(masked_text, masked=masked_text != text), current_mapping()
    if not (text and mapping):
        return results
    key = str(settings.CARD_KEY).encode()
    hashed = hide_cards(pl.Series([text]), key)[0] if results.masked else text
    schema, country = installation_schema(), mapping.phone_country
    types = sorted({link.type for link in schema.written_links})
    kind, rest = _without_kind(text, schema)
    found = [*_casework_hits(hashed, most), *_data_hits(text, hashed, None, types, country, key, most, most + 1)]
    if kind:
        sifted = None if thorough else MOST_SIFTED
        found += _data_hits(rest, _without_kind(hashed, schema)[1], kind, types, country, key, most, sifted)
    spellings: list[SearchHit] = []
    if not results.masked:
        found += _word_hits(text, most, with_typos=not any(hit.exact for hit in found))
        if kind in types and not found:
            found = [hit for hit in _word_hits(rest, most, with_typos=True) if hit.type == kind]
        if thorough:
            spellings = list(_alike(rest if kind in types else text, schema, country, key, most))
    if thorough and all(hit.similar for hit in found) and len(text) >= SHORTEST_PART and hashed == text:
        after = 0 if everywhere else Entity.objects.aggregate(last=Max("pk", default=0))["last"] - NEWEST_OPENED
        opened = Entity.objects.filter(pk__gt=after, value__icontains=text).exclude(value__contains="card:")
        results.older_unread = after > 0 and not (found or spellings)
        found += _entities(opened, most, False) or _mistyped(text, most)
    if ending := _LAST_FOUR.fullmatch(text):
        results.may_be_card = any(hit.name == last_four(ending[1]) and not hit.exact for hit in found)
    hits = _each_once(sorted(found, key=lambda each: (not each.exact, each.similar)))
    if thorough:
        hits = _with_ties(hits, spellings, {link.type for link in schema.written_links if link.role == "identifier"})
    names = holder_names([hit.id for hit in hits[:most] if hit.kind == "entity"])
    results.hits = [replace(hit, holder=names.get(hit.id, "")) if hit.kind == "entity" else hit for hit in hits[:most]]
    results.more = len(hits) > most
    if thorough and sum(hit.kind == "entity" for hit in results.hits) > 1:
        results.hits = _with_usage_counts(results.hits)
    return results


def _word_hits(text: str, most: int, with_typos: bool) -> list[SearchHit]:
    phone_keys = _phone_keys(text) if _PHONE.fullmatch(text) else set()
    return [
        SearchHit("entity", party.id, party.type, party.name, where, exact, similar)
        for _, party, exact, similar, where in find_by_words(text, phone_keys - {""}, most, with_typos)
    ]


def _alike(text: str, schema: Schema, country: str | None, card_key: bytes, most: int) -> Iterator[SearchHit]:
    """Other spellings of one mailbox, doorstep or connection."""
    written = {(schema.links[at].type, schema.links[near]) for near, at in schema.near_links.items()}
    kinds = {(each, link.type, link.near_kind or "") for each, link in written if not link.is_hint}
    for entity_type, type_of_key, kind in sorted(kinds):
        for _, value in _as_imported(text, [entity_type], country, card_key):
            if key := key_for(entity_type, kind, value):
                spellings = NearLink.objects.filter(key__type=type_of_key, key__value=key)
                tied = keys_in_force(schema, list(spellings.values_list("entity", flat=True)[: most + 1]))
                for hit in _entities(
                    Entity.objects.filter(pk__in=[pk for pk in tied if kind in tied[pk]]), most, False
                ):
                    yield replace(hit, detail=f"The same {kind}", similar=True)


def _mistyped(text: str, most: int) -> list[SearchHit]:
    """Ids that are one typo away."""
    if len(key := search_key(text)) not in MISTYPED_LENGTHS:
        return []
    alike = Entity.objects.alias(key=SearchKey("value")).filter(key__in=one_typo_from(key))
    return [replace(hit, similar=True) for hit in _entities(alike.exclude(value__contains="card:"), most, False)]


def _each_once(hits: Iterable[SearchHit]) -> list[SearchHit]:
    first: dict[tuple[str, int], SearchHit] = {}
    for hit in hits:
        first.setdefault((hit.kind, hit.id), hit)
    return list(first.values())


def _with_ties(hits: list[SearchHit], spellings: list[SearchHit], identifier_types: set[str]) -> list[SearchHit]:
    """What was typed and its other spellings, each with those who have it, come before what only matches in part."""

    def identifiers(among: list[SearchHit]) -> list[SearchHit]:
        return [hit for hit in among if hit.kind == "entity" and hit.type in identifier_types]

    exact = [hit for hit in hits if hit.exact]
    typed = identifiers(exact)
    if not (typed or spellings):
        return _each_once(hits + _holders(loose)) if len(loose := identifiers(hits)) <= MOST_FOLLOWED else hits
    holders = _holders(typed) if len(typed) <= MOST_FOLLOWED else []
    return _each_once([*exact, *holders, *spellings, *_holders(identifiers(spellings)), *hits])


def _holders(identifiers: list[SearchHit]) -> list[SearchHit]:
    if not identifiers:
        return []
    with history_queries() as queries:
        tying = [hit for hit in identifiers if not queries.is_hub(hit.id)]
        held = [(pk, hit) for hit in tying for pk, _ in holders_of(queries, hit.id).most_common(MOST_HOLDERS)]
    parties = named_parties({pk for pk, _ in held})
    return [
        replace(
            hit,
            id=pk,
            type=party.type,
            name=party.name,
            detail=f"Has {humanize.noun(hit.type)} {hit.name}",
            exact=False,
        )
        for pk, hit in held
        if (party := parties.get(pk))
    ]


def _with_usage_counts(hits: list[SearchHit]) -> list[SearchHit]:
    """Namesakes, and cards with the same last digits, differ by how much they were used."""
    with history_queries() as queries:
        uses = {hit: queries.count(hit.id) for hit in hits if hit.kind == "entity" and not hit.detail}
        noun = "transaction" if all(source.moves_money for source in queries.history.schema.sources) else "row"
    return [replace(hit, detail=humanize.count(uses[hit], noun)) if hit in uses else hit for hit in hits]


def _tidied(typed: str) -> str:
    """Without what copying from a document or a spreadsheet adds."""
    spaced = " ".join(unicodedata.normalize("NFKC", typed).split())
    visible = "".join(character for character in spaced if character.isprintable())
    return re.sub("[\u2010-\u2015\u2212]", "-", visible).strip(" \"'\u2018\u2019\u201c\u201d,;")


def _without_kind(text: str, schema: Schema) -> tuple[str | None, str]:
    """Reads "device 12" or "card ending 4242" as a kind and the rest."""
    kinds = dict.fromkeys(("transaction", "txn", "tx", "order", "payment", "transfer", "event"), "transaction")
    for link in schema.written_links:
        kinds |= dict.fromkeys([link.key.lower(), link.type, humanize.noun(link.type).lower()], link.type)
    for word in sorted(kinds, key=len, reverse=True):
        if match := re.fullmatch(rf"(?i){re.escape(word)}(?: id)?[ #]+(.+)", text.replace(": ", " ", 1)):
            return kinds[word], match[1]
    return None, text


def _casework_hits(text: str, most: int) -> Iterator[SearchHit]:
    match = _NUMBERED.fullmatch(text)
    kinds, number = list[str](), 0
    if match and not text.startswith("0"):  # such as a card's last four digits
        kinds = [match[1].lower()] if match[1] else ["case", "alert", "ring"]
        number = int(match[2])
    if "case" in kinds:
        yield from _cases(Case.objects.filter(pk=number), exact=True)
    if "alert" in kinds:
        for alert in Alert.objects.filter(pk=number).select_related("entity"):
            state = "split up" if alert.split_shares.exists() else alert.verdict or alert.state
            yield SearchHit("alert", alert.pk, "alert", f"Alert {alert.pk}", f"{alert_title(alert)} · {state}")
    if "ring" in kinds:
        for ring in Ring.objects.filter(pk=number):
            merged = f"Now part of ring {ring.merged_into_id}" if ring.merged_into_id else ""
            yield SearchHit("ring", ring.pk, "ring", str(ring), merged or humanize.count(ring.size, "transaction"))
    if len(text) >= SHORTEST_PART:
        yield from _cases(Case.objects.filter(title__icontains=text).order_by("-pk")[: most // 3], exact=False)


def _cases(cases: Iterable[Case], exact: bool) -> Iterator[SearchHit]:
    return (
        SearchHit("case", case.pk, "case", f"Case {case.pk}", f"{case.title} · {case.status}", exact) for case in cases
    )


def _data_hits(
    text: str,
    hashed: str,
    kind: str | None,
    all_types: list[str],
    country: str | None,
    card_key: bytes,
    most: int,
    sifted: int | None,
) -> Iterator[SearchHit]:
    """Entities and transactions. `hashed` is the text with any card number hashed.

    `sifted` bounds how many entities that start alike are read, of whatever type.
    """
    types = [each for each in all_types if kind in (None, each)]
    is_card, ending = hashed != text, _LAST_FOUR.fullmatch(text)
    spellings = [] if is_card else [text, text.lower(), text.upper(), text.title()]
    keys = {key for spelling in spellings if (key := search_key(spelling))}
    of_any_type = entities = Entity.objects.alias(key=SearchKey("value"))
    # A plain comparison would lure SQLite into reading every entity of the type.
    entities = entities.filter(type__iexact=kind) if kind else entities
    transactions = Transaction.objects.alias(key=SearchKey("external_id"))
    if kind not in (None, "transaction"):
        transactions = transactions.none()

    if types:
        read = dict(_as_imported(text, types, country, card_key))
        as_stored = Q(pk__in=[])
        for entity_type, value in read.items():
            as_stored |= Q(type=entity_type, value=value)
        yield from (same := _entities(Entity.objects.filter(as_stored), most, True))
        if is_card and same:
            return
        yield from _entities(entities.filter(key__in=keys), most, True)
        phones = [each for each in types if entity_kind(each) == "phone"]
        if phones and not is_card and _PHONE.fullmatch(text):
            dialled = _entities(entities.filter(key__in=_phone_keys(text)), most, True)
            yield from (hit for hit in dialled if hit.type in phones)
        if ending:
            yield from _entities(entities.filter(key=CARD + ending[1]), most, False)
    # It is no card of ours. A transaction's id that only looks like one is stored as it is.
    yield from _transactions(transactions.filter(key__in={*keys, search_key(text)} - {""}), most, True)
    if not is_card and (start := search_key(text)):
        starts = {start, *_phone_start(text, country)}
        for each in sorted(starts):
            prefixed = {"key__gt": each, "key__lt": each + "\U0010ffff"}
            alike = entities.filter(**prefixed) if types else entities.none()
            if types and sifted:
                alike = entities.filter(pk__in=of_any_type.filter(**prefixed).order_by("key").values("pk")[:sifted])
            yield from _entities(alike.order_by("key"), most, False)
            yield from _transactions(transactions.filter(**prefixed).order_by("key"), most, False)


def _as_imported(text: str, types: list[str], country: str | None, card_key: bytes) -> Iterator[tuple[str, str]]:
    """What an import would have stored for this text, for each type of entity."""
    values: dict[str | None, str | None] = {}
    for entity_type in types:
        if (kind := entity_kind(entity_type)) not in values:
            values[kind] = None
            with suppress(InputError):  # such as 1.2E+15, which no entity can be
                values[kind] = read_entities([pl.Series([text])], entity_type, country, card_key)[0]
        if value := values[kind]:
            yield entity_type, value


def _phone_keys(text: str) -> set[str]:
    """A number in any of its forms: with or without a country's code, and with or without the 0 for dialling it."""
    digits = re.sub(r"\D", "", text.replace("(0)", ""))
    if "+" in text or digits.startswith("00"):
        with suppress(phonenumbers.NumberParseException):
            number = phonenumbers.parse("+" + digits.lstrip("0"))
            national = phonenumbers.national_significant_number(number)
            whole = f"{number.country_code}{national}"
            return {national, f"0{national}", whole, f"00{whole}"}
    nationals = {digits, digits.lstrip("0")}
    return {
        f"{code}{national}" for code in ("", "0", *phonenumbers.supported_calling_codes()) for national in nationals
    }


def _phone_start(text: str, country: str | None) -> list[str]:
    """The start of a national number, as it is stored."""
    if not (country and re.fullmatch(r"[\d\s()\-]{4,}", text)):
        return []
    return [f"{phonenumbers.country_code_for_region(country)}{search_key(text).lstrip('0')}"]


def _entities(entities: QuerySet[Any], most: int, exact: bool) -> list[SearchHit]:
    rows = entities.values_list("pk", "type", "value")[: most + 1]
    return [
        SearchHit("entity", pk, kind, display_value(value), exact=exact)
        for pk, kind, value in rows
        if not is_key_type(kind)
    ]


def _transactions(transactions: QuerySet[Any], most: int, exact: bool) -> list[SearchHit]:
    rows = list(transactions.values_list("pk", "external_id", "amount", "currency", "source")[: most + 1])
    sources, hits = current_sources() if rows else {}, []
    for seq, name, amount, currency, pk in rows:
        source = sources[pk]
        about = [source.name] * (len(sources) > 1) + [
            humanize.money(amount, currency or source.currency)
        ] * source.moves_money
        hits.append(
            SearchHit(
                "transaction", seq, "transaction" if source.moves_money else "event", name, " · ".join(about), exact
            )
        )
    return hits
