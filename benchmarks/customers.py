"""The import of made-up profiles, and searches among them: how long each takes, and how often it lists the person.

Run `python -m benchmarks.customers`, with DATABASE_URL set to an empty database for PostgreSQL. See docs/benchmarks.md.
"""

import argparse
import os
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import numpy as np
import polars as pl
import psutil

from benchmarks.timing import each_in_seconds, p50_p99_ms

MAPPING = 'id = "id"\ntime = "time"\namount = "amount"\n[entities]\nuser = { type = "user", role = "payer" }\n'
SYLLABLES = [
    start + vowel + end for start in "bdfgklmnprstvz" for vowel in "aeiouéü" for end in ("", "n", "r", "l", "s")
]
SEARCHES = 50

Person = dict[str, str]


def people(count: int) -> pl.DataFrame:
    """Names are as unevenly common as real ones: the commonest family name is that of one person in a hundred."""
    rng = np.random.default_rng(1)

    def names(distinct: int, syllables: int, flatness: int) -> pl.Series:
        pool = ["".join(each).title() for each in rng.choice(SYLLABLES, (distinct, syllables))]
        weights = 1 / (np.arange(distinct) + flatness)
        return pl.Series(pool).gather(rng.choice(distinct, count, p=weights / weights.sum()))

    first, last, number = names(5_000, 2, 5), names(200_000, 3, 10), pl.int_range(count)
    mailbox = pl.format("{}.{}{}@example.com", first, last, number % 100).str.to_lowercase()
    return pl.select(
        user=pl.format("C{}", number),
        name=pl.format("{} {}", first, last),
        email=mailbox.str.replace_many({"é": "e", "ü": "u"}),
        phone=pl.format("+4474{}", pl.Series(rng.integers(10**7, 10**8, count))),
        city=names(2_000, 3, 1),
        risk_rating=pl.Series(rng.choice(["low", "medium", "high"], count, p=[0.9, 0.08, 0.02])),
    )


def mistyped(text: str, start: int, stop: int) -> str:
    """One character from `start` on is left out, doubled or replaced."""
    at = random.randrange(start, stop)
    return text[:at] + random.choice(["", text[at] * 2, "x"]) + text[at + 1 :]


TYPED: dict[str, Callable[[Person], str]] = {
    "a name": lambda each: each["name"],
    "reversed, with no accents": lambda each: " ".join(
        each["email"].split("@")[0].rstrip("0123456789").split(".")[::-1]
    ),
    "a name with a typo": lambda each: mistyped(each["name"], each["name"].index(" ") + 1, len(each["name"])),
    "an e-mail address with a typo": lambda each: mistyped(each["email"], 0, 4),
    "a national phone number": lambda each: "0" + each["phone"][3:],
    "a family name, a city and a rating": lambda each: (
        f"{each['name'].split()[1]} {each['city']} {each['risk_rating']}"
    ),
    "three letters": lambda each: each["name"][:3],
}


def cpu_seconds() -> float:
    """Of this process and, in PostgreSQL on this machine, of the one that serves it."""
    from django.db import connection

    if connection.vendor != "postgresql":
        return time.process_time()
    connection.ensure_connection()
    return time.process_time() + sum(psutil.Process(connection.connection.info.backend_pid).cpu_times()[:2])


def store(profiles: pl.DataFrame, folder: Path) -> None:
    from django.core.management import call_command

    (folder / "mapping.toml").write_text(MAPPING)
    (folder / "orders.csv").write_text("id,time,amount,user\n1,2025-01-01,5,C0\n")
    profiles.write_csv(folder / "profiles.csv")
    call_command("ingest", folder / "orders.csv", "--mapping", folder / "mapping.toml")
    wall, cpu = time.perf_counter(), cpu_seconds()
    call_command("profiles", folder / "profiles.csv")
    print(f"import: {time.perf_counter() - wall:.0f} s, {cpu_seconds() - cpu:.0f} CPU s", flush=True)


def measure(profiles: pl.DataFrame) -> None:
    from investigations.search import search

    def look(listed: list[bool], typed: Callable[[Person], str], person: Person) -> None:
        listed.append(any(hit.name == person["user"] for hit in search(None, typed(person)).hits))

    random.seed(1)
    search(None, profiles["name"][0])
    print("| typed | p50 ms | p99 ms | mean CPU ms | lists the person |\n|---|---|---|---|---|")
    for seed, (kind, typed) in enumerate(TYPED.items()):
        listed, cpu = list[bool](), cpu_seconds()
        seconds = each_in_seconds(partial(look, listed, typed), profiles.sample(SEARCHES, seed=seed).to_dicts())
        figures = *p50_p99_ms(seconds), 1000 * (cpu_seconds() - cpu) / SEARCHES, np.mean(listed)
        print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.0%} |".format(kind, *figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path, help="keep the installation here, and use it again if it is there")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = options.home or Path(folder, "home")
        is_new, profiles = not home.exists(), people(options.customers)
        os.environ.update(RINGTRACE_HOME=str(home), DJANGO_SETTINGS_MODULE="ringtrace.settings")
        django.setup()
        if is_new:
            store(profiles, Path(folder))
        measure(profiles)


if __name__ == "__main__":
    main()
