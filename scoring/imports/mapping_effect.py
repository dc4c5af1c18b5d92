"""The effect of importing a file under a changed mapping, described before anything is stored."""

from collections.abc import Iterator, Sequence

import polars as pl

from graphml.data.canonical_names import quoted
from graphml.data.mapping import Mapping
from graphml.errors import InputError
from graphml.humanize import count
from scoring.conditions.parsing import rule_vocabularies
from scoring.imports.staging import KEYS_IN_MEMORY, StagedFile
from scoring.models import Transaction
from scoring.registry.trained_models import live_model, live_models
from scoring.rules.periods import running_periods
from scoring.rules.rule_set import misfits
from scoring.sources.mappings import clashing_keys, mapping_changes, mapping_of, required_version
from scoring.sources.names import NAME_A_SOURCE, source_of


class UnacceptedChangeError(InputError):
    def __init__(self, effect: list[str]) -> None:
        lines = "".join(f"\n  {line}" for line in effect)
        super().__init__(
            f"This mapping changes what models learn from, so nothing was stored yet.{lines}\n"
            "To go ahead, run the command again with --accept-change."
        )


def effect_of(mapping: Mapping, files: Sequence[StagedFile]) -> list[str]:
    """Sentences; none if the mapping only reads files differently."""
    return [*_on_rules(mapping, files), *_on_models(mapping, files)]


def _on_rules(mapping: Mapping, files: Sequence[StagedFile]) -> list[str]:
    if not (periods := list(running_periods())):
        return []
    features = [name for file in files for name in file.feature_columns]
    before, after = misfits(periods, rule_vocabularies()), misfits(periods, rule_vocabularies(mapping, features))
    return [
        f"The {period.state} rule {quoted(period.rule.name)} would stop working, and be skipped. {cause}"
        for period, cause in after.items()
        if period not in before
    ]


def _on_models(mapping: Mapping, files: Sequence[StagedFile]) -> list[str]:
    source = source_of(mapping)
    live = live_model(source)
    if live and (keys := clashing_keys(live.mapping, mapping)):
        return [f"The live {live} was trained with another {keys}, so nothing is scored until a new model is live."]
    if not (changes := mapping_changes(mapping)):
        return []
    version = required_version(source)
    kept = mapping_of(version)
    added = sorted(mapping.entities.keys() - kept.entities.keys())
    effect = [*changes, *(_sharing(link, mapping, file) for link in added for file in files)]
    if added or set(mapping.features) - set(kept.features):
        filled = sum(file.preview.counts.filled for file in files)
        stored = Transaction.objects.of_source(source).count()
        effect.append(
            f"The new columns are filled in on {min(filled, stored):,} of the {count(stored, 'stored transaction')}."
            + " The others have them blank until you import them again with those columns." * (filled < stored)
        )
    effect.append("Cases, verdicts, scores and ring ids are kept.")
    if live:
        read = mapping_of(live.mapping)
        dropped = sorted({*read.entities, *read.features} - {*mapping.entities, *mapping.features})
        effect.append(
            f"The live {live} goes on scoring until you train and promote a successor."
            + (f" On new transactions it finds {', '.join(map(quoted, dropped))} blank." if dropped else "")
        )
    if dropped := sorted(kept.entities.keys() - mapping.entities.keys()):
        readers = [each for each in live_models() if each != live and each.created_at > version.source.created_at]
        blank = ", ".join(map(quoted, dropped))
        effect += [f"The live {each} of {each.source} reads these rows, and finds {blank} blank." for each in readers]
    if mapping.source is None and _looks_like_another_export(kept, mapping, files):
        effect.append(NAME_A_SOURCE)
    return effect


def _looks_like_another_export(kept: Mapping, mapping: Mapping, files: Sequence[StagedFile]) -> bool:
    """It lacks some of what the stored rows have, and holds none of them."""
    drops = {*kept.entities, *kept.features} - {*mapping.entities, *mapping.features}
    return bool(drops) and all(file.preview.counts.stored == file.height for file in files)


def _sharing(link: str, mapping: Mapping, file: StagedFile) -> str:
    payer = next((name for name, entity in mapping.entities.items() if entity.role == "payer" and name != link), None)
    users = "payers" if payer else "rows"
    values = shared = widest = 0
    for counts in _users_by_value(file, f"entity:{link}", f"entity:{payer}" if payer else "number"):
        values, shared = values + len(counts), shared + int((counts > 1).sum())
        widest = max([widest, *counts.top_k(1)])
    if not shared:
        return f"In {file.name}, {quoted(link)} has {count(values, 'value')}, and no two {users} share one."
    return (
        f"In {file.name}, {quoted(link)} has {count(values, 'value')}, {shared:,} of them shared by several "
        f"{users}. The most shared ties {widest:,} together."
    )


def _users_by_value(file: StagedFile, column: str, user: str) -> Iterator[pl.Series]:
    """A share of the values at a time, to bound memory."""
    shares = file.height // KEYS_IN_MEMORY + 1
    for share in range(shares):
        pairs = pl.concat(
            rows.select(value=pl.selectors.by_name(column), user=pl.selectors.by_name(user))
            .drop_nulls()
            .select(pl.all().hash())
            .filter(pl.col("value") % shares == share)
            for rows in file.columns([column, user])
        )
        yield pairs.unique().group_by("value").len()["len"]
