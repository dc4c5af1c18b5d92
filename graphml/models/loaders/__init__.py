"""The loaders, which sample each network's graph from the history as NumPy arrays."""
