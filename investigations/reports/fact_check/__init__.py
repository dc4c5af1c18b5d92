"""The fact checker: rules that test each sentence of a narrative against the evidence sheet.

`checker` reads a sentence, with an `evidence_index` of the sheet at hand:

1. `tokeniser` makes `tokens` of it, with `named_entities` (a `gazetteer`), `dates`, `quantities` and the `lexicon`.
2. `phrases` joins them by `patterns`, and `records` settles what they say of the form, the reviews and the look-back.
3. `claims` cuts it into clauses, and `references` resolves their pronouns and marks who pays whom.

It then judges each claim:

4. `proof` supports it if `grammar` accounts for every word, and its strictest reading holds.
5. Otherwise `refutation` contradicts it if all its plausible `readings` fail, with `figures` for amounts and counts.

A claim that is neither is for a person. `omissions` completes the `results`.
"""

from investigations.reports.fact_check.checker import FactChecker, check
from investigations.reports.fact_check.results import CheckResult

__all__ = ["CheckResult", "FactChecker", "check"]
