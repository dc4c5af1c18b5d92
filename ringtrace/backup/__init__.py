"""Backup and restore of a whole installation, as one ZIP file."""
