"""Storing files: each is first read to its end and checked, then stored in short database transactions."""
