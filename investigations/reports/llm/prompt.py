"""The LLM's prompt, which is the same instructions and examples each time and then a few templates, and its answer."""

import re
from collections.abc import Iterator, Mapping, Sequence

from investigations.reports.llm.client import Message

MOST_CHARACTERS = 900  # of templates in one request

INSTRUCTIONS = """\
You edit a suspicious activity report. Reword each numbered sentence in plain, formal English, with exactly the same \
meaning. Replace its verbs and phrases with close synonyms, and never copy a sentence. Keep every {slot} and bracket \
as it is. A {count} has its own noun, as in "three payments", and a {period} its own preposition, as in "on 3 May". \
Add no detail and leave nothing out. Answer with the numbered sentences alone, one on each line."""
MOST_SUGGESTIONS = 12

# Each is a request and its answer. None is a sentence of the composer's, so copying one gains nothing.
EXAMPLES = [
    {
        "This report concerns suspected check fraud, in which forged checks are used to take money.": (
            "This report relates to potential check fraud, where forged checks are employed to obtain funds."
        ),
        "It lists {count} totaling {amount} {period}.": "The report sets out {count} amounting to {amount} {period}.",
        "The audit identified {parties} as tenants.": "The audit found {parties} to be tenants.",
    },
    {
        "{period}, {payer} lent {amount} to {payee} in {count}.": (
            "{payer} advanced a total of {amount} to {payee} across {count} {period}."
        ),
        "The smallest of these was for {amount_2} on {date} ({transaction}).": (
            "The lowest among them amounted to {amount_2} on {date} ({transaction})."
        ),
        "At {time} the same day, {payer_2} sent {amount_3} abroad ({transaction_2}).": (
            "On that day at {time}, {payer_2} transferred {amount_3} overseas ({transaction_2})."
        ),
    },
    {
        "{vehicle} was driven by {parties} in {count}.": "{parties} drove {vehicle} across {count}.",
        "In those {days}, {parties_2} had not visited {branch}.": (
            "{parties_2} had not attended {branch} during those {days}."
        ),
        "The claim is doubtful because it is consistent with forgery.": (
            "The claim appears doubtful, as it aligns with forgery."
        ),
    },
]
# The last example is offered these, to show what to do with an offer.
EXAMPLE_SUGGESTIONS = {"in {count}": "across {count}", "in those": "during those", "visited": "attended"}


def messages(templates: Sequence[str], suggestions: Mapping[str, str]) -> list[Message]:
    """All but the last are the same in every request, so that a server can keep them in its prompt cache."""
    turns = [("system", INSTRUCTIONS)]
    for example in EXAMPLES:
        request = _request(list(example), EXAMPLE_SUGGESTIONS if example is EXAMPLES[-1] else {})
        turns += [("user", request), ("assistant", _numbered(list(example.values())))]
    return [{"role": role, "content": text} for role, text in [*turns, ("user", _request(templates, suggestions))]]


def _request(templates: Sequence[str], suggestions: Mapping[str, str]) -> str:
    offered = "; ".join(f"{old} -> {new}" for old, new in list(suggestions.items())[:MOST_SUGGESTIONS])
    return _numbered(templates) + (f"\n\nWordings that you may use: {offered}" if offered else "")


def _numbered(sentences: Sequence[str]) -> str:
    return "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))


def batches(templates: Mapping[int, str]) -> Iterator[dict[int, str]]:
    """A long paragraph takes several requests."""
    batch: dict[int, str] = {}
    for place, template in templates.items():
        if batch and len(_numbered([*batch.values(), template])) > MOST_CHARACTERS:
            yield batch
            batch = {}
        batch[place] = template
    if batch:
        yield batch


def output_limit(templates: Sequence[str]) -> int:
    """In tokens, about twice what the sentences take."""
    return 40 + len(_numbered(templates)) * 2 // 3


def sentences_in(answer: str, count: int) -> list[str]:
    """The answer's sentence for each number, or an empty one. Whatever else it says is dropped."""
    lines = [line for each in answer.replace("**", "").replace("\u2019", "'").splitlines() if (line := each.strip())]
    numbered = {int(found[1]): found[2] for line in lines if (found := re.fullmatch(r"(\d{1,3})[.)]\s+(.+)", line))}
    if len(found_lines := [numbered[number] for number in sorted(numbered)] or lines) == count:
        numbered = dict(enumerate(found_lines, 1))  # a small model may go on counting from its examples
    sentences = (" ".join(numbered.get(number, "").split()) for number in range(1, count + 1))
    return [each and f"{each.removesuffix('.')}." for each in sentences]
