"""Solve: Horn clauses and qualifiers in, the strongest solution and what it proves out."""
