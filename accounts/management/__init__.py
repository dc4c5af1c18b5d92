"""The commands for users, keys and the audit log, and the base of every command."""
