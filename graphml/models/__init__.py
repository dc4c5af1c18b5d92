"""Trained models: trees, graph networks, their blend, their files, and scoring with them."""
