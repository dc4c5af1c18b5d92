"""Ring detection: ties between suspicious transactions, their communities, and each ring's pattern and roles."""
