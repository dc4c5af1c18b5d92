"""One served installation of simulated data, and what tests do with its pages."""

import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from playwright.sync_api import expect

from graphml.data.simulator import SMALL, simulate

HERE = Path(__file__).parent
PATIENCE_MS = 90_000  # only a failing test waits this long
expect.set_options(timeout=PATIENCE_MS)


def prepare(installation, folder, model="ensemble", size=SMALL):
    """Fill an installation with simulated transactions and a live model."""
    transactions, mapping = simulate(**size).write(folder)
    installation.run("ingest", transactions, "--mapping", mapping)
    installation.run("train", "--promote", "--model", model)
    (installation.home / "columns.txt").write_text(transactions.read_text().splitlines()[0])


@dataclass
class Stored:
    alert: int | None
    ring: int | None
    seqs: list[int]
    rows: list[dict]


class Stage:
    """The server, with a process beside it that can read and write the same database."""

    def __init__(self, installation, server, backstage):
        self.installation, self.server, self.url, self.backstage = installation, server, server.url, backstage
        self.numbers = count(1)
        self.columns = (installation.home / "columns.txt").read_text().split(",")

    def python(self, code, **values):
        """Run code in the installation, with every model and the values in scope. Returns what it calls `result`."""
        print(json.dumps([textwrap.dedent(code), values]), file=self.backstage.stdin, flush=True)
        answer = json.loads(self.backstage.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def row(self, score=0.9, **cells):
        """A transaction in the simulator's columns, which shares no entity with any other unless told to."""
        number = next(self.numbers)
        fresh = {"id": f"B{number}", "payer": f"Payer {number}", "payee": f"Shop {number}", "device": f"dev-{number}"}
        return dict.fromkeys(self.columns, "") | fresh | {"amount": "100", "score": score} | cells

    def store(self, rows):
        """Import the rows with their scores. The result names the alert of the first that has one."""
        return Stored(**self.python("result = store(rows)", rows=rows), rows=rows)

    def ring(self, size=3, **cells):
        """A new ring of payers on one device."""
        cells = {"device": f"shared-{next(self.numbers)}"} | cells
        return self.store([self.row(**cells) for _ in range(size)])


@contextmanager
def staged(installation):
    command = [sys.executable, "-P", str(HERE / "backstage.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with installation.serve() as server, subprocess.Popen(command, env=installation.environment, **pipes) as backstage:
        yield Stage(installation, server, backstage)


class Site:
    """The stage as one test sees it, with that test's browser windows and their console errors."""

    def __init__(self, stage, browser):
        self.stage, self.browser, self.contexts, self.errors = stage, browser, [], []

    def __getattr__(self, name):
        return getattr(self.stage, name)

    def visitor(self, **options):
        """A page in a window of its own, with nobody logged in."""
        options = {"base_url": self.url, "viewport": {"width": 1280, "height": 800}} | options
        self.contexts.append(self.browser.new_context(**options))
        page = self.contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type in ("error", "warning") and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        return page

    def log_in(self, name, *roles, at="/", **options):
        """A page of that user, who is made on first use. With no roles, the name is the role."""
        cookie, key = self.python("result = session_of(name, roles)", name=name, roles=roles or [name])
        page = self.visitor(**options)
        page.context.add_cookies([{"name": cookie, "value": key, "url": self.url}])
        page.goto(at)
        return page

    def expect_refusal(self, status):
        """Chromium logs every 4xx as an error. This one was meant."""
        (logged,) = [error for error in self.errors if f"status of {status}" in error]
        self.errors.remove(logged)

    def close(self):
        for context in self.contexts:
            context.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


def expect_accessible(page, themes=("light", "dark")):
    """No serious or critical axe-core finding."""
    page.wait_for_load_state()
    if not page.evaluate("Boolean(window.axe)"):
        page.evaluate((HERE / "vendor" / "axe.min.js").read_text() + ";0")
    found = []
    for place, theme in enumerate(themes):
        page.emulate_media(color_scheme=theme)
        options = {"resultTypes": ["violations"], "preload": False} | ({"runOnly": ["color-contrast"]} if place else {})
        found += [
            f"{theme}, {violation['id']}: {node['html'][:160]} {node['failureSummary']}"
            for violation in page.evaluate("options => axe.run(options)", options)["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"][:3]
        ]
    page.emulate_media(color_scheme="light")
    assert not found, "\n".join(found)
