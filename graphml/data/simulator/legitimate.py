"""Legitimate traffic, including everything that honest people do which looks like fraud."""

import numpy as np

from graphml.data.simulator.population import Ints, Population, Records

ROUTINE_ROWS_A_DAY = 0.123  # for each customer


def legitimate_rows(world: Population) -> Records:
    occasions = max(len(world.customers) * world.days // 9000, 1)
    rows = [_routine(world), _first_visits(world)]
    for occasion in (_burst, _burst, _shared_bill, _family_signs_up, _shop_opens):
        rows += [occasion(world, day) for day in world.rng.uniform(0, world.days, occasions)]
    return np.concatenate(rows)


def _routine(world: Population) -> Records:
    rng, customers = world.rng, world.customers
    count = round(len(customers) * world.days * ROUTINE_ROWS_A_DAY)
    weight = rng.lognormal(0, 0.8, len(customers)) * (world.days - world.joined)
    who = rng.choice(len(customers), count, p=weight / weight.sum())
    day = rng.uniform(world.joined[who], world.days)
    payers = customers[who]

    # New phones, replaced cards and moves last; trips, borrowed devices and gifts happen once.
    for name, share in {"device": 0.15, "card": 0.08, "address": 0.04, "phone": 0.03}.items():
        changed = day > rng.uniform(0, world.days / share, len(customers))[who]
        payers[name][changed] = world.new(name, len(customers))[who[changed]]
    for name, share in {"ip": 0.04, "device": 0.01, "address": 0.02}.items():
        world.renew(payers, name, share)
    office = rng.choice(world.new("ip", len(customers) // 40 + 1), len(customers))
    at_work = world.chance(0.3, len(customers))[who] & world.chance(0.4, count)
    payers["ip"][at_work] = office[who[at_work]]

    def usually(favourites: Ints, otherwise: Ints) -> Ints:
        return np.where(
            world.chance(0.7, count), rng.permutation(favourites)[who * 3 + rng.choice(3, count)], otherwise
        )

    shop = usually(world.any_shops(3 * len(customers)), world.any_shops(count))
    friend = usually(world.regulars(3 * len(customers))["account"], world.regulars(count)["account"])
    sends = world.chance(0.24, count) & (friend != payers["account"])
    rows = np.where(sends, world.transfers(payers, day, friend), world.payments(payers, day, shop))
    rows["size"] = 0.6 * rng.standard_normal(len(customers))[who] + 0.8 * rows["size"]
    return rows


def _first_visits(world: Population) -> Records:
    """New customers are busiest just after they join."""
    newcomers = np.flatnonzero(world.joined > 0)
    who = np.repeat(newcomers, world.rng.geometric(0.5, len(newcomers)))
    return world.payments(world.customers[who], world.joined[who] + world.rng.exponential(1.0, len(who)))


def _burst(world: Population, day: float) -> Records:
    """A spree, often on holiday."""
    customer = world.regulars(1)
    world.renew(customer, "ip", 0.5)
    world.renew(customer, "device", 0.15)
    count = world.between(4, 9)
    return world.payments(customer.repeat(count), day + world.rng.uniform(0, 1, count))


def _shared_bill(world: Population, day: float) -> Records:
    """Friends pay one of their number, who passes the money on."""
    people = np.unique(world.regulars(world.between(6, 11)))
    world.rng.shuffle(people)
    organiser, landlord, friends = people[:1], people[-1:], people[1:-1]
    if not len(friends):
        return world.payments(organiser, day)
    shares = world.transfers(friends, day + world.rng.uniform(0, 2, len(friends)), organiser["account"])
    shares["size"] = shares["size"][0]
    return np.concatenate([shares, world.transfers(organiser, day + 2.2, landlord["account"])])


def _family_signs_up(world: Population, day: float) -> Records:
    family = world.new_people(world.between(2, 4))
    for name, share in {"address": 1.0, "ip": 1.0, "device": 0.4, "card": 0.3}.items():
        world.share(family, name, among=1, probability=share)
    count = world.between(5, 14)
    return world.payments(world.take_turns(family, count), day + world.rng.exponential(10, count))


def _shop_opens(world: Population, day: float) -> Records:
    """An opening offer draws regulars and first-time customers."""
    buyers = np.concatenate([world.regulars(world.between(5, 12)), world.new_people(world.between(1, 5))])
    count = len(buyers) + world.between(2, 10)
    return world.payments(world.take_turns(buyers, count), day + world.rng.exponential(8, count), world.new("shop", 1))
