"""The filing form: what FinCEN asks for beside the narrative."""
