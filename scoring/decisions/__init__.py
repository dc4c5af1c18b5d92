"""What turns a score into a decision: the policy, lists, thresholds and reasons."""
