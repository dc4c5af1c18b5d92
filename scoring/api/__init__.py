"""The API for transactions, labels, lists, thresholds, models and the feed."""
