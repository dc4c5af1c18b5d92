"""Roles and permissions. Every check of access reads this one table."""

from enum import Enum
from typing import Protocol

from django.core.exceptions import PermissionDenied
from django.db import models


class Role(models.TextChoices):
    ANALYST = "analyst"
    APPROVER = "approver"
    ADMIN = "admin"
    AUDITOR = "auditor"
    SERVICE = "service"


class Permission(Enum):
    READ_CASEWORK = "read alerts and cases"
    WORK_CASES = "work alerts and cases"
    DRAFT_REPORTS = "draft reports"
    SEE_ALL_REPORTS = "see all reports"
    APPROVE_REPORTS = "approve reports"
    MANAGE_QUEUES = "manage queues"
    DRAFT_RULES = "draft rules"
    RELEASE_RULES = "change which rules are live"
    SEND_DATA = "send transactions and labels"
    READ_DECISIONS = "read transactions' decisions"
    READ_FEED = "read the feed of verdicts and list changes"
    READ_SYSTEM = "see data, models, settings and users"
    READ_METRICS = "read the metrics"
    MANAGE_SYSTEM = "manage data, models and settings"
    MANAGE_USERS = "manage users"
    READ_AUDIT_LOG = "read the audit log"


ROLES_BY_PERMISSION: dict[Permission, set[Role]] = {
    Permission.READ_CASEWORK: {Role.ANALYST, Role.APPROVER, Role.ADMIN, Role.AUDITOR},
    Permission.WORK_CASES: {Role.ANALYST, Role.APPROVER, Role.ADMIN},
    Permission.DRAFT_REPORTS: {Role.ANALYST, Role.APPROVER},
    Permission.SEE_ALL_REPORTS: {Role.APPROVER, Role.AUDITOR},
    Permission.APPROVE_REPORTS: {Role.APPROVER},
    Permission.MANAGE_QUEUES: {Role.APPROVER, Role.ADMIN},
    Permission.DRAFT_RULES: {Role.ANALYST, Role.APPROVER, Role.ADMIN},
    Permission.RELEASE_RULES: {Role.APPROVER, Role.ADMIN},
    Permission.SEND_DATA: {Role.ADMIN, Role.SERVICE},
    Permission.READ_DECISIONS: set(Role),
    Permission.READ_FEED: {Role.ADMIN, Role.AUDITOR, Role.SERVICE},
    Permission.READ_SYSTEM: {Role.ADMIN, Role.AUDITOR},
    Permission.READ_METRICS: {Role.ADMIN, Role.AUDITOR, Role.SERVICE},
    Permission.MANAGE_SYSTEM: {Role.ADMIN},
    Permission.MANAGE_USERS: {Role.ADMIN},
    Permission.READ_AUDIT_LOG: {Role.ADMIN, Role.AUDITOR},
}


class RoleHolder(Protocol):
    def may(self, permission: Permission) -> bool: ...


def require(actor: RoleHolder | None, permission: Permission) -> None:
    """Refuse an actor who lacks the permission. None is the command line or the system, which may do anything."""
    if actor is not None and not actor.may(permission):
        raise PermissionDenied(f"Your role may not {permission.value}.")
