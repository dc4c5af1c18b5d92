"""Checks a narrative against its evidence, in code."""

from investigations.reports.fact_check.checker import FactChecker, check
from investigations.reports.fact_check.results import CheckedSentence, CheckResult, Omission, Problem, SentenceStatus

__all__ = ["CheckResult", "CheckedSentence", "FactChecker", "Omission", "Problem", "SentenceStatus", "check"]
