"""Where rows come from: the mapping and its versions."""
