"""Mutable state: what each location holds at each point, and the invariants of objects."""
