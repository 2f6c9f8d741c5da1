"""Solve: finds the strongest solution of Horn clauses over qualifiers, and what it proves."""
