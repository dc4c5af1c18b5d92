"""What models read: the history index, feature columns and embeddings."""
