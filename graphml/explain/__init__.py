"""Explanations of a score: reasons in words, feature contributions, and the links that it rests on."""
