"""Backtests, their metrics and report, and the comparison of a challenger with the live model."""
