"""The pages of suspicious activity reports."""
