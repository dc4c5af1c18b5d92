"""What turns a score into a decision: lists, thresholds and reasons."""
