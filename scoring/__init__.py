"""From a transaction to its score and decision: the event log, imports, models and live scoring."""
