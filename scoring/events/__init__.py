"""The event log and its one writer."""
