"""Checks a narrative against its evidence, in code."""

from investigations.reports.checking.checker import check
from investigations.reports.checking.results import Checked, Gap, Problem, Sentence, Status

__all__ = ["Checked", "Gap", "Problem", "Sentence", "Status", "check"]
