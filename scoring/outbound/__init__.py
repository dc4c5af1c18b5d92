"""What leaves for the user's own systems: the feed and the webhook."""
