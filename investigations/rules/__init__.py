"""Backtests, suggestions, templates and results of rules. `scoring.rules` stores and runs them."""
