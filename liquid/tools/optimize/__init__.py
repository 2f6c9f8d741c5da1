"""Removing the run-time checks that are proved with no assumption."""
