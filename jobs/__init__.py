"""Background jobs: rows in the database that a worker leases."""
