"""The plain report, for countries other than the US: its form, its checks and the record of its filing."""
