"""Solve: Horn clauses and qualifiers in, the strongest solution and the goals that it proves out."""
