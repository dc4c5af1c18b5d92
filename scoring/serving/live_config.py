"""The mapping, model, rules and thresholds for a live request. One query keeps every process current."""

from dataclasses import dataclass
from functools import lru_cache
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
from scoring.models import MappingVersion, TrainedModel
from scoring.registry import trained_models
from scoring.rules.rule_set import LAST_RULE_CHANGE, Hits, RuleSet, running_rules
from scoring.sources.mappings import mapping_of, required_version

if TYPE_CHECKING:
    from graphml.models.model import Model

SOURCE = "API"
_QUERY = f"""
SELECT CAST(log.uid AS text), mapping.id, CAST(mapping.feature_columns AS text), ({NEWEST_PATTERN}),
       ({LAST_RULE_CHANGE}), ({NEWEST_CHANGE}), model.id, model.name, model.folder, model.checksum,
       rates.model_id, rates.review_from, rates.block_from, model.amount_limit,
       rates.id IS NOT NULL AND rates.model_id IS NULL
FROM scoring_mappingversion mapping
LEFT JOIN scoring_eventlog log ON true
LEFT JOIN scoring_trainedmodel model ON model.is_live
LEFT JOIN scoring_thresholds rates ON true
ORDER BY mapping.id DESC LIMIT 1
"""


class IntakeConfig:
    """What reads and stores a request's rows. A process builds it once for each version of the mapping."""

    def __init__(self, version: MappingVersion) -> None:
        self.mapping, self.card_key = mapping_of(version), card_key()
        self.schema = self.mapping.graph_schema
        self.rows = ApiRows(self.mapping, version.feature_columns, self.card_key)
        self.ids = IdCheck(self.mapping, stored_ids_near)
        self.comparison = RowComparison(self.mapping)
        self.writer = TransactionWriter(version, SOURCE)
        self.columns = StoredColumns(version.feature_columns)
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
            return self.rules.hits(seqs, scores, arrival)

    def model(self) -> "Model | None":
        if self.trained is None:
            return None
        model = trained_models.load(self.trained)
        if self.trained.folder not in self.intake.checked_models:
            model.check_mapping(self.intake.mapping)
            self.intake.checked_models.add(self.trained.folder)
        return model


def current_live_config() -> LiveConfig:
    if not (found := bulk_sql.fetch(_QUERY, [])):
        required_version()
        return current_live_config()
    log, version, features, newest_pattern, rule_change, list_change, *scoring = found[0]
    model_id, name, folder, checksum, *thresholds = scoring
    trained = TrainedModel(pk=model_id, name=name, folder=folder, checksum=checksum) if model_id else None
    intake = _intake_config(log, version, features)
    policy = DecisionPolicy(trained is not None, intake.mapping.base_currency, *thresholds)
    rules = running_rules(rule_change, intake)
    return LiveConfig(intake, trained, policy, pattern_index(newest_pattern), rules, list_change)


@lru_cache(maxsize=1)
def _intake_config(*what_it_depends_on: object) -> IntakeConfig:
    return IntakeConfig(required_version())
