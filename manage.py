#!/usr/bin/env python
"""Django's usual entry point, which is the same as the `ringtrace` command."""

from ringtrace.cli import main

if __name__ == "__main__":
    main()
