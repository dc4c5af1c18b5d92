from django.conf import settings


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def counted_facts(count: int) -> str:
    return counted(count, "label or outcome", "labels and outcomes")


def with_problems(summary: str, examples: list[str], problems_file: str) -> str:
    """An import's summary, followed by the first rows that it left out and where to find them all."""
    lines = [f"  {example}" for example in examples]
    if problems_file:
        lines.append(f"  Every row that was left out is listed in {settings.MEDIA_ROOT / problems_file}")
    return "\n".join([summary, *lines])
