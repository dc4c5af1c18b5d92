"""Queues: routing, daily budgets, the order of work, sampling below the line, and the team's results."""
