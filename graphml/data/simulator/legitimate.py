"""Legitimate traffic, including everything that honest people do which looks like fraud."""

import numpy as np

from graphml.data.simulator.population import Ints, Population, Records

ROUTINE_ROWS_A_DAY = 0.123  # for each customer


def legitimate_rows(population: Population) -> Records:
    occasions = max(len(population.customers) * population.days // 9000, 1)
    rows = [_routine(population), _first_visits(population)]
    for occasion in (_burst, _burst, _shared_bill, _family_signs_up, _shop_opens):
        rows += [occasion(population, day) for day in population.rng.uniform(0, population.days, occasions)]
    return np.concatenate(rows)


def _routine(population: Population) -> Records:
    rng, customers = population.rng, population.customers
    count = round(len(customers) * population.days * ROUTINE_ROWS_A_DAY)
    weight = rng.lognormal(0, 0.8, len(customers)) * (population.days - population.joined)
    who = rng.choice(len(customers), count, p=weight / weight.sum())
    day = rng.uniform(population.joined[who], population.days)
    payers = customers[who]

    # New phones, replaced cards and moves last; trips, borrowed devices and gifts happen once.
    for name, share in {"device": 0.15, "card": 0.08, "address": 0.04, "phone": 0.03}.items():
        changed = day > rng.uniform(0, population.days / share, len(customers))[who]
        payers[name][changed] = population.new(name, len(customers))[who[changed]]
    for name, share in {"ip": 0.04, "device": 0.01, "address": 0.02}.items():
        population.renew(payers, name, share)
    office = rng.choice(population.new("ip", len(customers) // 40 + 1), len(customers))
    at_work = population.chance(0.3, len(customers))[who] & population.chance(0.4, count)
    payers["ip"][at_work] = office[who[at_work]]

    def usually(favourites: Ints, otherwise: Ints) -> Ints:
        return np.where(
            population.chance(0.7, count), rng.permutation(favourites)[who * 3 + rng.choice(3, count)], otherwise
        )

    shop = usually(population.any_shops(3 * len(customers)), population.any_shops(count))
    friend = usually(population.regulars(3 * len(customers))["account"], population.regulars(count)["account"])
    sends = population.chance(0.24, count) & (friend != payers["account"])
    rows = np.where(sends, population.transfers(payers, day, friend), population.payments(payers, day, shop))
    rows["size"] = 0.6 * rng.standard_normal(len(customers))[who] + 0.8 * rows["size"]
    return rows


def _first_visits(population: Population) -> Records:
    """New customers are busiest just after they join."""
    newcomers = np.flatnonzero(population.joined > 0)
    who = np.repeat(newcomers, population.rng.geometric(0.5, len(newcomers)))
    return population.payments(
        population.customers[who], population.joined[who] + population.rng.exponential(1.0, len(who))
    )


def _burst(population: Population, day: float) -> Records:
    """A spree, often on holiday."""
    customer = population.regulars(1)
    population.renew(customer, "ip", 0.5)
    population.renew(customer, "device", 0.15)
    count = population.between(4, 9)
    return population.payments(customer.repeat(count), day + population.rng.uniform(0, 1, count))


def _shared_bill(population: Population, day: float) -> Records:
    """Friends pay one of their number, who passes the money on."""
    people = np.unique(population.regulars(population.between(6, 11)))
    population.rng.shuffle(people)
    organiser, landlord, friends = people[:1], people[-1:], people[1:-1]
    if not len(friends):
        return population.payments(organiser, day)
    shares = population.transfers(friends, day + population.rng.uniform(0, 2, len(friends)), organiser["account"])
    shares["size"] = shares["size"][0]
    return np.concatenate([shares, population.transfers(organiser, day + 2.2, landlord["account"])])


def _family_signs_up(population: Population, day: float) -> Records:
    family = population.new_people(population.between(2, 4))
    for name, share in {"address": 1.0, "ip": 1.0, "device": 0.4, "card": 0.3}.items():
        population.share(family, name, among=1, probability=share)
    count = population.between(5, 14)
    return population.payments(population.take_turns(family, count), day + population.rng.exponential(10, count))


def _shop_opens(population: Population, day: float) -> Records:
    """An opening offer draws regulars and first-time customers."""
    buyers = np.concatenate(
        [population.regulars(population.between(5, 12)), population.new_people(population.between(1, 5))]
    )
    count = len(buyers) + population.between(2, 10)
    return population.payments(
        population.take_turns(buyers, count), day + population.rng.exponential(8, count), population.new("shop", 1)
    )
