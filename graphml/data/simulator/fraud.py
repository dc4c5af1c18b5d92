"""Rings and lone fraud. They differ from honest traffic in who is tied to whom, not in a row's own values."""

from collections.abc import Callable

import numpy as np

from graphml.data.simulator.population import Floats, Population, Records

LONE_SHARE = 0.15
MEAN_RING_ROWS = 14.5  # of fraud, after the end of the period has cut the last rings short


def fraud_rows(world: Population, wanted: float) -> tuple[Records, list[str]]:
    """About `wanted` fraudulent rows, with the honest-looking ones that prepare them, and each ring's pattern."""
    rows = [_lone_fraud(world, round(wanted * LONE_SHARE))]
    starts = _wave(world, round(wanted * (1 - LONE_SHARE) / MEAN_RING_ROWS))
    patterns = np.resize(world.rng.permutation(list(PATTERNS)), len(starts)).tolist()
    for ring, (start, pattern) in enumerate(zip(starts, patterns, strict=True), 1):
        rows.append(PATTERNS[pattern](world, start))
        rows[-1]["ring"] = ring * rows[-1]["fraud"]
    return np.concatenate(rows), patterns


def _wave(world: Population, count: int) -> Floats:
    """Days that cover the whole period and crowd towards its end, so the last week has a queue's worth of work."""
    through = np.linspace(0, 1, 200)
    share = (through + 0.8 * through**6) / 1.8
    return np.interp((np.arange(count) + world.rng.random(count)) / max(count, 1), share, through * world.days)


def _campaign(world: Population, start: float, count: int) -> Floats:
    """A ring's days. Some rings lie low and come back when their first fraud is already known."""
    days = np.sort(world.rng.uniform(0, world.rng.uniform(1, 6), count))
    if world.rng.random() < 0.4:
        days[count // 3 :] += world.rng.uniform(7, 20)
    return start + days - float(days[0])


def _as_fraud(*parts: Records) -> Records:
    rows = np.concatenate(parts)
    rows["fraud"] = True
    return rows


def _spend(world: Population, people: Records, start: float) -> Records:
    count = world.between(11, 24)
    return _as_fraud(world.payments(world.take_turns(people, count), _campaign(world, start, count)))


def _account_farm(world: Population, start: float) -> Records:
    """One operator, many new accounts, a few devices and drop addresses."""
    accounts = world.new_people(world.between(4, 9))
    world.share(accounts, "phone", among=2, probability=0.4)
    world.share(accounts, "address", among=2, probability=0.7)
    rows = _spend(world, accounts, start)
    world.share(rows, "device", among=2, probability=0.8)
    world.share(rows, "ip", among=2, probability=0.6)
    return rows


def _takeover(world: Population, start: float) -> Records:
    """Regulars' accounts and cards, used from the thief's devices."""
    rows = _spend(world, world.regulars(world.between(4, 8)), start)
    world.share(rows, "device", among=world.between(1, 2))
    world.share(rows, "ip", among=3)
    world.share(rows, "address", among=2, probability=0.7)
    return rows


def _stolen_cards(world: Population, start: float) -> Records:
    """A few new accounts work through regulars' cards."""
    accounts = world.new_people(world.between(3, 5))
    world.share(accounts, "address", among=1, probability=0.8)
    world.share(accounts, "device", among=2)
    rows = _spend(world, accounts, start)
    rows["card"] = world.take_turns(world.regulars(len(rows) // 2), len(rows))["card"]
    return rows


def _sleepers(world: Population, start: float) -> Records:
    """Accounts that behave for weeks, then strike together."""
    accounts = world.new_people(world.between(4, 7))
    world.share(accounts, "phone", among=2, probability=0.7)
    count = 3 * len(accounts)
    cover = world.payments(world.take_turns(accounts, count), start - world.rng.uniform(2, 40, count))
    strike = _spend(world, accounts, start)
    world.share(strike, "address", among=1, probability=0.7)
    world.share(strike, "device", among=2, probability=0.5)
    return np.concatenate([cover, strike])


def _collusion(world: Population, start: float) -> Records:
    """A seller's own buyers place orders and claim refunds. The shop has a few real customers too."""
    shop = world.new("shop", 1)
    buyers = world.new_people(world.between(3, 7))
    world.share(buyers, "ip", among=2, probability=0.7)
    world.share(buyers, "device", among=2, probability=0.5)
    orders = _spend(world, buyers, start)
    orders["shop"] = shop
    orders["refunded"] = world.chance(0.3, len(orders))
    count = world.between(2, 5)
    return np.concatenate(
        [orders, world.payments(world.regulars(count), start + world.rng.uniform(-15, 15, count), shop)]
    )


def _mules(world: Population, count: int) -> Records:
    mules = world.new_people(count)
    world.share(mules, "device", among=2, probability=0.7)
    world.share(mules, "ip", among=1, probability=0.5)
    return mules


def _pass_along(world: Population, start: float, stops: list[Records]) -> Records:
    """Each sum goes from stop to stop within hours, less a cut. A stop holds one person for each sum."""
    count = len(stops[0])
    day, size = _campaign(world, start, count), world.rng.standard_normal(count)
    hops = []
    for hop, senders in enumerate(stops[:-1]):
        hops.append(world.transfers(senders, day, stops[hop + 1]["account"]))
        hops[-1]["size"] = size - 0.03 * hop
        day = day + world.rng.uniform(0.02, 0.4, count)
    return _as_fraud(*hops)


def _fan_in(world: Population, start: float) -> Records:
    """Victims of a scam pay mules, who forward to one collector."""
    count = world.between(6, 11)
    mules = _mules(world, world.between(3, 4))
    return _pass_along(
        world, start, [world.regulars(count), world.take_turns(mules[1:], count), mules[:1].repeat(count)]
    )


def _cycle(world: Population, start: float) -> Records:
    """Money goes round a circle of accounts and comes home."""
    mules = _mules(world, world.between(3, 5))
    laps = world.between(3, 5)
    return _pass_along(world, start, [mules[[stop % len(mules)] * laps] for stop in range(len(mules) + 1)])


def _layering(world: Population, start: float) -> Records:
    """One account scatters money over two layers of mules, and another gathers it."""
    count = world.between(4, 7)
    mules = _mules(world, 7)
    layers = (mules[:1], mules[1:4], mules[4:6], mules[6:])
    return _pass_along(world, start, [world.take_turns(layer, count) for layer in layers])


def _lone_fraud(world: Population, count: int) -> Records:
    """One payment each: a hijacked account, a stolen card, or a customer who denies their own purchase."""
    hijacked = world.regulars(count * 9 // 20)
    for name, share in {"device": 1.0, "ip": 1.0, "address": 0.8}.items():
        world.renew(hijacked, name, share)
    thieves = world.new_people(count * 8 // 20)
    thieves["card"] = world.regulars(len(thieves))["card"]
    payers = np.concatenate([hijacked, thieves, world.regulars(count - len(hijacked) - len(thieves))])
    return _as_fraud(world.payments(payers, world.rng.permutation(_wave(world, count))))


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
