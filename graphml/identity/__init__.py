"""Near links: the keys that differently written values share, and why two values are alike."""
