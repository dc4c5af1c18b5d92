"""Seeded cases, and true and corrupted sentences about them, for measuring the checker."""
