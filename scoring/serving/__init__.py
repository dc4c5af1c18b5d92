"""Live and batch scoring."""
