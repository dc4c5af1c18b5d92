"""Checks a narrative against its evidence, in code."""

from investigations.reports.fact_check.checker import Checker, check
from investigations.reports.fact_check.results import Checked, Gap, Problem, Sentence, Status

__all__ = ["Checked", "Checker", "Gap", "Problem", "Sentence", "Status", "check"]
