import sys

# torch and LightGBM each bring an OpenMP runtime, and on macOS the two crash unless one keeps to a single thread.
# Elsewhere, 0 lets LightGBM use every core.
TREE_THREADS = 1 if sys.platform == "darwin" else 0
