"""Data structures: building and matching them, and their measures."""
