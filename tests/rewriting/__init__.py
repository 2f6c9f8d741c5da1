"""Rewrites of OCaml programs that keep their meaning, and so should keep their proofs."""
