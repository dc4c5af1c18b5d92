"""The names of a transaction's results, as mappings, the database and the API spell them."""

PENDING, COMPLETED, DECLINED = "pending", "completed", "declined"
