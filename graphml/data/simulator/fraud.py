"""Rings and lone fraud. They differ from honest traffic in who is tied to whom, not in a row's own values."""

from collections.abc import Callable

import numpy as np

from graphml.data.simulator.population import Floats, Population, Records

LONE_SHARE = 0.15
MEAN_RING_ROWS = 14.5  # of fraud, after the end of the period has cut the last rings short


def fraud_rows(population: Population, wanted: float) -> tuple[Records, list[str]]:
    """About `wanted` fraudulent rows, with the honest-looking ones that prepare them, and each ring's pattern."""
    rows = [_lone_fraud(population, round(wanted * LONE_SHARE))]
    starts = _wave(population, round(wanted * (1 - LONE_SHARE) / MEAN_RING_ROWS))
    patterns = np.resize(population.rng.permutation(list(PATTERNS)), len(starts)).tolist()
    for ring, (start, pattern) in enumerate(zip(starts, patterns, strict=True), 1):
        rows.append(PATTERNS[pattern](population, start))
        rows[-1]["ring"] = ring * rows[-1]["fraud"]
    return np.concatenate(rows), patterns


def _wave(population: Population, count: int) -> Floats:
    """Days that cover the whole period and crowd towards its end, so the last week has a queue's worth of work."""
    through = np.linspace(0, 1, 200)
    share = (through + 0.8 * through**6) / 1.8
    return np.interp(
        (np.arange(count) + population.rng.random(count)) / max(count, 1), share, through * population.days
    )


def _campaign(population: Population, start: float, count: int) -> Floats:
    """A ring's days. Some rings lie low and come back when their first fraud is already known."""
    days = np.sort(population.rng.uniform(0, population.rng.uniform(1, 6), count))
    if population.rng.random() < 0.4:
        days[count // 3 :] += population.rng.uniform(7, 20)
    return start + days - float(days[0])


def _as_fraud(*parts: Records) -> Records:
    rows = np.concatenate(parts)
    rows["fraud"] = True
    return rows


def _spend(population: Population, people: Records, start: float) -> Records:
    count = population.between(11, 24)
    return _as_fraud(population.payments(population.take_turns(people, count), _campaign(population, start, count)))


def _account_farm(population: Population, start: float) -> Records:
    """One operator, many new accounts, a few devices and drop addresses."""
    accounts = population.new_people(population.between(4, 9))
    population.share(accounts, "phone", among=2, probability=0.4)
    population.share(accounts, "address", among=2, probability=0.7)
    rows = _spend(population, accounts, start)
    population.share(rows, "device", among=2, probability=0.8)
    population.share(rows, "ip", among=2, probability=0.6)
    return rows


def _takeover(population: Population, start: float) -> Records:
    """Regulars' accounts and cards, used from the thief's devices."""
    rows = _spend(population, population.regulars(population.between(4, 8)), start)
    population.share(rows, "device", among=population.between(1, 2))
    population.share(rows, "ip", among=3)
    population.share(rows, "address", among=2, probability=0.7)
    return rows


def _stolen_cards(population: Population, start: float) -> Records:
    """A few new accounts work through regulars' cards."""
    accounts = population.new_people(population.between(3, 5))
    population.share(accounts, "address", among=1, probability=0.8)
    population.share(accounts, "device", among=2)
    rows = _spend(population, accounts, start)
    rows["card"] = population.take_turns(population.regulars(len(rows) // 2), len(rows))["card"]
    return rows


def _sleepers(population: Population, start: float) -> Records:
    """Accounts that behave for weeks, then strike together."""
    accounts = population.new_people(population.between(4, 7))
    population.share(accounts, "phone", among=2, probability=0.7)
    count = 3 * len(accounts)
    cover = population.payments(population.take_turns(accounts, count), start - population.rng.uniform(2, 40, count))
    strike = _spend(population, accounts, start)
    population.share(strike, "address", among=1, probability=0.7)
    population.share(strike, "device", among=2, probability=0.5)
    return np.concatenate([cover, strike])


def _collusion(population: Population, start: float) -> Records:
    """A seller's own buyers place orders and claim refunds. The shop has a few real customers too."""
    shop = population.new("shop", 1)
    buyers = population.new_people(population.between(3, 7))
    population.share(buyers, "ip", among=2, probability=0.7)
    population.share(buyers, "device", among=2, probability=0.5)
    orders = _spend(population, buyers, start)
    orders["shop"] = shop
    orders["refunded"] = population.chance(0.3, len(orders))
    count = population.between(2, 5)
    return np.concatenate(
        [orders, population.payments(population.regulars(count), start + population.rng.uniform(-15, 15, count), shop)]
    )


def _mules(population: Population, count: int) -> Records:
    mules = population.new_people(count)
    population.share(mules, "device", among=2, probability=0.7)
    population.share(mules, "ip", among=1, probability=0.5)
    return mules


def _pass_along(population: Population, start: float, stops: list[Records]) -> Records:
    """Each sum goes from stop to stop within hours, less a cut. A stop holds one person for each sum."""
    count = len(stops[0])
    day, size = _campaign(population, start, count), population.rng.standard_normal(count)
    hops = []
    for hop, senders in enumerate(stops[:-1]):
        hops.append(population.transfers(senders, day, stops[hop + 1]["account"]))
        hops[-1]["size"] = size - 0.03 * hop
        day = day + population.rng.uniform(0.02, 0.4, count)
    return _as_fraud(*hops)


def _fan_in(population: Population, start: float) -> Records:
    """Victims of a scam pay mules, who forward to one collector."""
    count = population.between(6, 11)
    mules = _mules(population, population.between(3, 4))
    victims, forwarders = population.regulars(count), population.take_turns(mules[1:], count)
    return _pass_along(population, start, [victims, forwarders, mules[:1].repeat(count)])


def _cycle(population: Population, start: float) -> Records:
    """Money goes round a circle of accounts and comes home."""
    mules = _mules(population, population.between(3, 5))
    laps = population.between(3, 5)
    return _pass_along(population, start, [mules[[stop % len(mules)] * laps] for stop in range(len(mules) + 1)])


def _layering(population: Population, start: float) -> Records:
    """One account scatters money over two layers of mules, and another gathers it."""
    count = population.between(4, 7)
    mules = _mules(population, 7)
    layers = (mules[:1], mules[1:4], mules[4:6], mules[6:])
    return _pass_along(population, start, [population.take_turns(layer, count) for layer in layers])


def _lone_fraud(population: Population, count: int) -> Records:
    """One payment each: a hijacked account, a stolen card, or a customer who denies their own purchase."""
    hijacked = population.regulars(count * 9 // 20)
    for name, share in {"device": 1.0, "ip": 1.0, "address": 0.8}.items():
        population.renew(hijacked, name, share)
    thieves = population.new_people(count * 8 // 20)
    thieves["card"] = population.regulars(len(thieves))["card"]
    payers = np.concatenate([hijacked, thieves, population.regulars(count - len(hijacked) - len(thieves))])
    return _as_fraud(population.payments(payers, population.rng.permutation(_wave(population, count))))


PATTERNS: dict[str, Callable[[Population, float], Records]] = {
    "account farm": _account_farm,
    "takeover": _takeover,
    "stolen cards": _stolen_cards,
    "sleepers": _sleepers,
    "collusion": _collusion,
    "fan-in": _fan_in,
    "cycle": _cycle,
    "layering": _layering,
}
