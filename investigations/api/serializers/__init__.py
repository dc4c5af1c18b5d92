"""The request and response bodies of the casework API."""
