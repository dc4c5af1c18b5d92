"""Live scoring: store what was sent, score it, and decide."""

import logging
from typing import Any

import numpy as np
import polars as pl

from accounts.models import User
from accounts.roles import Permission, require
from graphml.errors import InputError
from scoring.decisions.policy import Reply
from scoring.decisions.reasons import brief_reasons
from scoring.errors import RowsError, problems_in
from scoring.events.log import log_states_kept
from scoring.features.history import current_history
from scoring.models import Transaction
from scoring.rules.met_rules import live_rules_among
from scoring.serving.answers import store_replies, stored_replies
from scoring.serving.batch import newest_scores
from scoring.serving.intake import StoredRequest, store_rows
from scoring.serving.live_config import LiveConfig, current_live_config
from scoring.sources.names import source_named

logger = logging.getLogger(__name__)

Scores = dict[int, tuple[int, float]]  # by seq: the model's id, and its score


def answer_transactions(
    actor: User | None, objects: list[dict[str, Any]], source: str | None = None
) -> list[tuple[str, Reply, bool]]:
    """Each row's id, its answer, and whether that is degraded. If any row is invalid or in conflict, none is stored."""
    require(actor, Permission.SEND_DATA)
    if not objects:
        source_named(source)
        return []
    config = current_live_config(source)
    rows = config.intake.rows.read(objects)
    if isinstance(rows, pl.DataFrame):
        raise RowsError(problems_in(rows))
    config.intake.ids.check(rows.columns["id"])
    stored = store_rows(config.intake, rows)
    earlier = sorted({seq for seq in stored.seqs if seq not in stored.new})
    replies = stored_replies(earlier) if earlier else {}
    # An earlier row lacks an answer if it came in a file, or if its request was cut short.
    unanswered = [seq for seq in earlier if seq not in replies]
    if unanswered or stored.new:
        replies |= _answer(config, stored, unanswered)
    return [
        (name, replies[seq], config.policy.is_degraded(replies[seq]))
        for name, seq in zip(stored.ids, stored.seqs, strict=True)
    ]


def _answer(config: LiveConfig, stored: StoredRequest, earlier: list[int]) -> dict[int, Reply]:
    entities, amounts, scores = dict(stored.new), dict(stored.amounts), Scores()
    if earlier:
        rows = Transaction.with_voided.filter(seq__in=earlier)
        for seq, links, amount in rows.values_list("seq", "entities", "base_amount"):
            entities[seq], amounts[seq] = links, amount
        scores = newest_scores(earlier)
    with log_states_kept():
        fresh, reasons, cutoff = _score(config, [seq for seq in entities if seq not in scores])
        scores |= fresh
        probabilities = {seq: score for seq, (_, score) in scores.items()}
        hits = config.rule_hits(list(entities), probabilities, None if earlier else stored.arrival)
    listed = config.list_matches(entities)
    met = {seq: live_rules_among(periods) for seq, periods in hits.items()}
    replies = {
        seq: config.policy.reply(
            scores.get(seq), amounts[seq], listed.get(seq, []), reasons.get(seq, []), met.get(seq, ())
        )
        for seq in entities
    }
    return store_replies(replies, list(fresh), cutoff, hits, config.intake.source)


def _score(config: LiveConfig, seqs: list[int]) -> tuple[Scores, dict[int, list[str]], int]:
    """The scores, the reasons for those that reach a threshold, and the cutoff. With no usable model, none."""
    try:
        if not seqs or config.trained is None or (model := config.model()) is None:
            return {}, {}, 0
        with current_history(model.schema) as history:
            columns = config.intake.columns.at(history.cutoff)
            probabilities = model.score(history, np.array(seqs), columns, cache=config.intake.cache)
            scores = {seq: (config.trained.pk, score) for seq, score in zip(seqs, probabilities.tolist(), strict=True)}
            flagged = [seq for seq, scored in scores.items() if config.policy.decide(*scored)[1] is not None]
            reasons = brief_reasons(model, history, np.array(flagged), columns) if flagged else []
            return scores, dict(zip(flagged, reasons, strict=True)), history.cutoff
    except InputError as error:
        logger.error("Transactions are stored unscored. %s", error)
    except Exception:  # they are stored, so the caller is owed an answer
        logger.exception("Transactions are stored unscored")
    return {}, {}, 0
