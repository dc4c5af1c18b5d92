"""Scheduled pulls of a source from a folder, a bucket or a database, into the one import path."""
