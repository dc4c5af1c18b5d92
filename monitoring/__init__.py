"""Daily measures and their shifts, notices, Prometheus metrics and the servers' log."""
