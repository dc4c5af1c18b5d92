"""Stored rings, and the job that keeps them and their alerts up to date."""
