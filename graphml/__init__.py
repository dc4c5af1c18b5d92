"""The engine: a plain library with no Django in it."""

import os

# OpenMP's threads spin while they wait for each other. On cores shared with a web server that makes torch and LightGBM
# several times slower, so they give way sooner. OpenMP reads this once, when it loads.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
# ONNX Runtime's builds report to Microsoft by default. Only this, set before it loads, stops all of that.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# torch keeps code for the last 1,024 shapes that it multiplied. Every batch of a graph has new ones: that took 600 MB.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
