"""Fuzzing the checker against real OCaml. Run `python -m tests.fuzzing --help`."""
