"""Conditions on stored transactions. Rules, backtests, queues and the explorer all come through here."""
