"""The mapping, model, rules and thresholds for a live request. One query keeps every process current."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from graphml.data.api_rows import ApiRows
from graphml.data.card_ids import IdCheck
from scoring.conditions.arrival import Arrival
from scoring.conditions.named_lists import NEWEST_CHANGE, lists_as_of
from scoring.db import bulk_sql
from scoring.decisions.list_matches import NEWEST_PATTERN, ListMatch, list_matches, pattern_index
from scoring.decisions.list_patterns import PatternIndex
from scoring.decisions.policy import DecisionPolicy
from scoring.events.comparison import RowComparison
from scoring.events.log import card_key
from scoring.events.stored_ids import stored_ids_near
from scoring.events.writer import Links, TransactionWriter
from scoring.features.columns import StoredColumns
from scoring.features.embedding_cache import InProcessCache, embedding_cache
from scoring.models import FIRST_SOURCE, MappingVersion, TrainedModel
from scoring.registry import trained_models
from scoring.rules.rule_set import LAST_RULE_CHANGE, Hits, RuleSet, running_rules
from scoring.sources.mappings import all_feature_columns, mapping_for_labels, mapping_of, required_version
from scoring.sources.names import source_named

if TYPE_CHECKING:
    from graphml.models.model import Model

SOURCE = "API"
# It changes with any source's mapping, and with the columns that a mapping's patterns have matched, which only grow.
_MAPPINGS = "SELECT max(id) || ' ' || sum(length(CAST(feature_columns AS text))) FROM scoring_mappingversion"
_QUERY = f"""
SELECT CAST(log.uid AS text), ({_MAPPINGS}), source.id, ({NEWEST_PATTERN}),
       ({LAST_RULE_CHANGE}), ({NEWEST_CHANGE}), model.id, model.name, model.folder, model.checksum,
       rates.model_id, rates.review_from, rates.block_from, model.amount_limit,
       rates.id IS NOT NULL AND rates.model_id IS NULL
FROM scoring_source source
LEFT JOIN scoring_eventlog log ON true
LEFT JOIN scoring_trainedmodel model ON model.is_live AND model.source_id = source.id
LEFT JOIN scoring_thresholds rates ON rates.source_id = source.id
"""


class IntakeConfig:
    """What reads and stores a request's rows. A process builds it once for each source and mapping."""

    def __init__(self, version: MappingVersion) -> None:
        self.mapping, self.card_key = mapping_of(version), card_key()
        self.source: int = version.source_id
        self.label_mapping = mapping_for_labels(self.source)
        self.schema = self.mapping.graph_schema
        self.rows = ApiRows(self.mapping, version.feature_columns, self.card_key)
        self.ids = IdCheck(self.mapping, partial(stored_ids_near, self.source))
        self.comparison = RowComparison(self.mapping, self.source)
        self.writer = TransactionWriter(version, SOURCE)
        self.columns = StoredColumns(all_feature_columns())
        self.loose: list[str] = version.loose_columns
        self.cache = InProcessCache(embedding_cache())
        self.checked_models: set[str] = set()  # the folders of those that can read this mapping


@dataclass(frozen=True)
class LiveConfig:
    intake: IntakeConfig
    trained: TrainedModel | None
    policy: DecisionPolicy
    patterns: PatternIndex
    rules: RuleSet
    list_change: str | None

    def list_matches(self, rows: dict[int, Links]) -> dict[int, list[ListMatch]]:
        return list_matches(rows, self.intake.schema, self.patterns)

    def rule_hits(self, seqs: list[int], scores: dict[int, float], arrival: Arrival | None) -> Hits:
        with lists_as_of(self.list_change):
            return self.rules.hits(seqs, scores, arrival, self.intake.source)

    def model(self) -> "Model | None":
        if self.trained is None:
            return None
        model = trained_models.load(self.trained)
        if self.trained.folder not in self.intake.checked_models:
            model.check_mapping(self.intake.mapping)
            self.intake.checked_models.add(self.trained.folder)
        return model


def current_live_config(source: str | None = None) -> LiveConfig:
    """For the source of that name, or for the first."""
    column, wanted = ("id", FIRST_SOURCE) if source is None else ("name", source)
    if "\0" in (source or "") or not (found := bulk_sql.fetch(f"{_QUERY} WHERE source.{column} = %s", [wanted])):
        required_version(source_named(source))
        return current_live_config(source)
    log, mappings, source_id, newest_pattern, rule_change, list_change, *scoring = found[0]
    model_id, name, folder, checksum, *thresholds = scoring
    files = {"folder": folder, "checksum": checksum}
    trained = TrainedModel(pk=model_id, source_id=source_id, name=name, **files) if model_id else None
    intakes = _intakes(log, mappings)
    intake = intakes.get(source_id) or intakes.setdefault(source_id, IntakeConfig(required_version(source_id)))
    terms = [*thresholds, intake.mapping.moves_money]
    policy = DecisionPolicy(trained is not None, intake.mapping.base_currency, *terms)
    rules = running_rules(rule_change, (log, mappings))
    return LiveConfig(intake, trained, policy, pattern_index(newest_pattern), rules, list_change)


@lru_cache(maxsize=1)
def _intakes(*what_they_depend_on: object) -> dict[int, IntakeConfig]:
    """By source, those that have been built."""
    return {}
