"""The fact checker: a rule-based NLP pipeline that tests each sentence of a narrative against the evidence sheet.

`checker` runs these stages, on the `tokens` of a sentence and an `evidence_index` of the sheet:

1. `tokeniser` splits and tags the text, with `named_entities` (a `gazetteer`), `dates`, `quantities` and the `lexicon`.
2. `chunker` joins tokens into phrases, with `party_labels` ("mule account A") and `counts` ("five payments").
3. `semantic_roles` marks who pays and who is paid.
4. `claim_extraction` cuts the sentence into `claims`, and `ellipsis` fills in what each leaves unsaid.
5. `sentence_check` looks up the sentence's names, and takes it through stages 6 to 11.
6. `coordination` makes one claim of each item of a list.
7. `references` resolves parties, pronouns and dates to transactions.
8. `claim_check` tests the claim on those, with `measures` for amounts, counts and durations.
9. `outside_facts` is asked about what no transaction shows. If that fails too, `messages` says what the evidence has.
10. `consistency` tests that the claims which hold also belong together.
11. `amount_fallback` gives a failed sentence a second opinion that needs no parse.
12. `omissions` lists what the whole narrative leaves out, which completes the `results`.
"""

from investigations.reports.fact_check.checker import FactChecker, check
from investigations.reports.fact_check.results import CheckResult

__all__ = ["CheckResult", "FactChecker", "check"]
