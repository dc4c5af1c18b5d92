"""The Data pages: uploads, their mappings, imports, and taking them back."""
