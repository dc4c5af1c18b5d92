"""Where rows come from: sources, and the versions of their mappings."""
