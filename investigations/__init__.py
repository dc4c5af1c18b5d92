"""Casework: stored rings, alerts, queues, explanations, cases and reports, and their API."""
