"""The commands for importing, training, promoting and backtesting."""
