"""Normalize: the typed tree to a small core language, and what can be read off it."""
