"""Raising alerts: what each is about, which transactions it holds, and what the queue shows of it."""
