"""Each feature through each interface, from small to large. `make bench` runs it; docs/benchmarks.md has the method."""
