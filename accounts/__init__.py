"""Users, logins, roles, API keys and the audit log."""
