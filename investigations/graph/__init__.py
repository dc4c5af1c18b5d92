"""The graph, the transaction table and the profiles that analysts explore, with paths, exports and snapshots."""
