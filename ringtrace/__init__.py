"""The Django project: settings, root URLs, the `ringtrace` command, the server, the demo and backups."""
