"""Specifications: annotations, measures and invariants, and the signatures of the library."""
