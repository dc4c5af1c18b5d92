"""The files that leave Ringtrace, and the one that FinCEN sends back."""
