"""`--build`: the one place where a project's build rules are run."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence

from liquid.base.files import file_error, find_program
from liquid.ocaml.dune.context import workspace_of


def build(paths: Sequence[str]) -> None:
    """If the build fails, dune says why, and the files that it has not built get a finding."""
    roots = {}
    for path in paths:
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        if not (root := workspace_of(os.path.realpath(folder))):
            raise file_error(path, "--build needs a dune project, and this is in none")
        roots[root] = path
    for root, path in roots.items():
        if not (dune := find_program("dune")):
            raise file_error(path, "--build needs `dune`, which is not on the path")
        command = [dune, "build", "--root", ".", "@check"]
        subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, stdout=sys.stderr)
