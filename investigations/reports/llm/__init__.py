"""Drafting a narrative with a large language model (LLM), which sees only redacted evidence."""
