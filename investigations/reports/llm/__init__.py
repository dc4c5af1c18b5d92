"""Wording a planned narrative with a large language model (LLM), which sees templates and none of the facts."""
