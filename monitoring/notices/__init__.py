"""Notices to users: what triggers them, each user's inbox, and e-mail."""
