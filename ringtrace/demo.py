"""The demo's home: simulated payments and sign-ins, a model, a rule, rings and users. Every step may be repeated."""

import json
import os
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

from django.utils import timezone

from accounts import actions
from accounts.models import User
from accounts.roles import Role
from celery_app.job_kinds import work_for
from graphml.data.mapping import load_mapping, parse_mapping
from graphml.data.profile_file import ProfileLayout
from graphml.data.simulator import CustomerData, Simulation, simulate, simulate_customers
from graphml.errors import InputError
from graphml.progress import Progress, part_of
from jobs.runner import run_here
from scoring.imports.profiles import import_profiles
from scoring.imports.transactions import ingest
from scoring.models import Rule, RuleState
from scoring.registry.training import train_here
from scoring.rules.actions import RuleTerms, create_rule
from scoring.sources.mappings import save_mapping

MARKER = "demo.json"
DRAFT = "demo.json.new"
DEFAULT_HOME = "~/.ringtrace-demo"
ROLES = (Role.ANALYST, Role.APPROVER, Role.ADMIN)
# Few customers, so that it starts soon, and enough fraud among them to fill a week's queue with rings.
CUSTOMERS, FRAUD_RATE = 1_000, 0.07
RULE_NAME = "Sign-in on a shared device after a password reset"
RULE = (
    'kind == "sign_in" and count(by=account, within="30m", where=kind == "password_reset") > 0'
    ' and distinct(account, by=device, within="1d") > 1'
)


def choose_home() -> Path:
    """RINGTRACE_HOME if it is new or an earlier demo, and otherwise a folder that only demos use."""
    for name in filter(None, [os.environ.get("RINGTRACE_HOME"), DEFAULT_HOME]):
        home = Path(name).expanduser().resolve()
        if not home.exists() or (home / MARKER).exists() or all(path.name == DRAFT for path in home.iterdir()):
            return home
    raise InputError(f"{home} holds something other than a demo. Set RINGTRACE_HOME to a new folder.")


class Demo:
    def __init__(self, home: Path) -> None:
        """Mark the home as a demo's, before anything else is put in it."""
        self._home = home
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (home / MARKER).exists():
            self._state: dict[str, Any] = json.loads((home / MARKER).read_text())
        else:
            home.chmod(0o700)
            # The date is kept so that a start that resumes on another day simulates the same rows.
            self._state = {"end": timezone.now().date().isoformat(), "logins": {}}
            self._save()

    def fill(self, progress: Progress) -> None:
        progress("Simulating transactions", 0)
        customers = simulate_customers(
            simulate(customers=CUSTOMERS, fraud_rate=FRAUD_RATE, end=date.fromisoformat(self._state["end"]))
        )
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            _store_transactions(customers.simulation, folder, part_of(progress, 0, 0.07))
            _store_sign_ins(customers, folder, part_of(progress, 0.07, 0.09))
            customers.profiles.write_csv(profiles := folder / "profiles.csv")
            import_profiles(
                None, profiles, part_of(progress, 0.09, 0.1), ProfileLayout(entity="account", key="account")
            )
        train_here(part_of(progress, 0.1, 0.85), promote=True)
        self.fill_queue(part_of(progress, 0.85, 1))

    def fill_queue(self, progress: Progress) -> None:
        run_here("score", work_for("score"), part_of(progress, 0, 0.5))
        run_here("rings", work_for("rings"), part_of(progress, 0.5, 1))

    def logins(self) -> dict[str, str]:
        """Each demo user's password: the same as last time, unless it was changed since."""
        kept = self._state["logins"]
        for role in ROLES:
            user = User.objects.filter(username=role).first()
            if user is None or user.password != kept.get(role, {}).get("hash"):
                password = actions.generate_password()
                if user is None:
                    user = actions.create_user(None, role.value, [role], password)
                else:
                    actions.set_password(None, user, password)
                kept[role] = {"password": password, "hash": user.password}
                self._save()
            if not user.is_active:
                actions.set_active(None, user, True)
        return {role.value: kept[role]["password"] for role in ROLES}

    def _save(self) -> None:
        draft = self._home / DRAFT
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(self._state))
        draft.replace(self._home / MARKER)


def _store_transactions(simulation: Simulation, folder: Path, progress: Progress) -> None:
    transactions, mapping = simulation.write(folder, with_holders=True)
    ingest(None, [transactions], load_mapping(mapping), progress, report=lambda imported: None)
    # The holders' details are stored now. Later files and live rows need no side table.
    save_mapping(None, parse_mapping(simulation.mapping), [])


def _store_sign_ins(customers: CustomerData, folder: Path, progress: Progress) -> None:
    """The rule goes live first, so that it has hits to show."""
    events, mapping_file = customers.write_sign_ins(folder)
    mapping = load_mapping(mapping_file)
    source = save_mapping(None, mapping, mapping.features).source
    if not Rule.objects.filter(name=RULE_NAME).exists():
        create_rule(None, RULE_NAME, RuleTerms(RULE, "challenge"), RuleState.LIVE, source=source)
    ingest(None, [events], mapping, progress, report=lambda imported: None)
