"""Times the analyst's pages at the server, on the installation that RINGTRACE_HOME or DATABASE_URL names.

    RINGTRACE_HOME=PATH python benchmarks/pages.py [--repeats N] [--as USERNAME] [PATH ...]

Requests go through all of Django, with no network. They are made as an existing user, and change only what looking
changes: the day's random sample is drawn if it was due. The session is deleted afterwards.
"""

import argparse
import html
import os
import re
import statistics
import time
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import django

if TYPE_CHECKING:
    from django.test import Client

# What a page fetches by itself as soon as it is shown.
LAZY_PANEL = re.compile(r'hx-get="([^"]+)"[^>]*hx-trigger="load"')
GRAPH = re.compile(r'data-scope="([^"]+)" data-url="([^"]+)"')


def chosen_pages() -> dict[str, str]:
    from django.db.models import Count

    from investigations.models import Alert
    from scoring.models import Entity, Transaction

    alerts = Alert.objects.filter(state=Alert.State.OPEN)
    pages = {
        "queue": "/",
        "queue, last page": f"/?page={alerts.count() // 50 + 1}",
        "queue, filtered": "/?min_risk=0.5&min_stake=50&holder=(nobody)",
        "queue, by risk": "/?sort=risk",
        "queue, by deadline": "/?sort=deadline&due=soon",
        "queue, decided": "/?show=decided",
        "overview": "/overview/",
    }
    if small := alerts.order_by("size", "pk").filter(ring=None).first():
        pages[f"alert of {small.size:,}"] = f"/alerts/{small.pk}/"
    if large := alerts.exclude(ring=None).annotate(members=Count("ring__members")).order_by("-members").first():
        pages[f"largest ring, of {vars(large)['members']:,}"] = f"/alerts/{large.pk}/"
    if newest := Transaction.objects.order_by("seq").last():
        pages["transaction"] = f"/transactions/{newest.pk}/"
        pages["search, transaction"] = f"/search/?{urlencode({'q': newest.external_id})}"
        for link, pk in newest.entities.items():
            pages[f"entity, {link}"] = f"/entities/{pk}/"
            pages[f"search, {link}"] = f"/search/?{urlencode({'q': Entity.objects.get(pk=pk).value})}"
    pages["search, no match"] = "/search/?q=nothing+is+called+this"
    return pages


def time_page(client: "Client", name: str, path: str, repeats: int) -> list[str]:
    """Prints a line, and returns the paths of the page's lazy panels."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    wall, cpu = [], []
    for _ in range(repeats + 1):
        start, spent = time.perf_counter(), time.process_time()
        response = client.get(path)
        wall.append(1000 * (time.perf_counter() - start))
        cpu.append(1000 * (time.process_time() - spent))
    with CaptureQueriesContext(connection) as queries:
        client.get(path)
    if response.status_code not in (200, 302):
        raise SystemExit(f"{path} answered {response.status_code}.")
    figures = (statistics.median(wall[1:]), max(wall[1:]), statistics.median(cpu[1:]), wall[0], len(queries))
    print(f"{name[:40]:40}" + "".join(f"{figure:10,.0f}" for figure in figures), flush=True)
    text = response.content.decode()
    panels = [*LAZY_PANEL.findall(text), *(f"{url}?{scope}" for scope, url in GRAPH.findall(text))]
    return list(map(html.unescape, panels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", help="pages to time in place of the usual ones")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--as", dest="username", help="by default, the first user who may work alerts")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ringtrace.settings")
    django.setup()
    from django.test import Client

    from investigations.alerts.holding import colleagues
    from investigations.models import Alert
    from scoring.models import Transaction

    if not (users := [user for user in colleagues() if options.username in (None, user.username)]):
        raise SystemExit("No such user may work alerts. Make one with: ringtrace createuser NAME --role analyst")
    client = Client(headers={"host": "localhost"})
    client.force_login(users[0])
    print(f"{Transaction.objects.count():,} transactions, {Alert.objects.filter(state='open').count():,} open alerts")
    print(f"{'ms':40}" + "".join(f"{title:>10}" for title in ("median", "slowest", "CPU", "first", "queries")))
    try:
        for name, path in ({path: path for path in options.paths} or chosen_pages()).items():
            for panel in time_page(client, name, path, options.repeats):
                time_page(client, f"  then {panel}", panel, options.repeats)
    finally:
        client.logout()


if __name__ == "__main__":
    main()
