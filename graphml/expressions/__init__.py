"""The one language of derived columns, rules, queues and the explorer. See docs/expressions.md."""
