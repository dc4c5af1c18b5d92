"""Checks a narrative against its evidence, in code."""

from investigations.reports.checking.checker import Checker, check
from investigations.reports.checking.results import Checked, Gap, Problem, Sentence, Status

__all__ = ["Checked", "Checker", "Gap", "Problem", "Sentence", "Status", "check"]
