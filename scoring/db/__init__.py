"""Bulk SQL, and the database's write lock."""
