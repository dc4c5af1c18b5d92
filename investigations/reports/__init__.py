"""Suspicious activity reports (SARs): their evidence, narrative, filing form, approval and export to FinCEN."""
