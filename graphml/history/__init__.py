"""The event log in memory, indexed by entity: `index` holds it, `queries` answers plain code, `features` models."""
