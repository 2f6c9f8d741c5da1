"""Generate: refinement types for a core program, and the Horn clauses that relate them."""
