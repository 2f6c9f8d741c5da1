"""Explain: a solution in the user's own words."""
