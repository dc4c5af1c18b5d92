"""The customer's page: profile, identifiers, notes and tags, the link to a back office, and search."""
