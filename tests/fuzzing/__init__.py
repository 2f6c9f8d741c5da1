"""Fuzzing the checker against real OCaml. Run `python -m tests.fuzzing --help`."""

import os

os.environ["LIQUID_DEBUG"] = "1"  # so that a crash is raised, and not reported as a file's error
