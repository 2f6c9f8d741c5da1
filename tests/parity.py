"""The two front ends give the same checks, statuses and entries on each program that both read.

`python -m tests.parity` compares them on all of tests/programs, with the OCaml on the path.
"""

import contextlib
import io
import json
import re
import shlex
import sys
from pathlib import Path

from liquid import cli

PROGRAMS = sorted((Path(__file__).parent / "programs").rglob("*.ml"))
PLACE = "line", "column", "end_line", "end_column"


def outcome(path, front_end):
    """None unless that front end reads the program whole."""
    lines = re.findall(r"\(\* flags: (.*?) \*\)$", path.read_text(encoding="utf-8"), re.MULTILINE)
    flags = [*shlex.split(" ".join(lines)), "--front-end", front_end, "--no-cache", "-j1"]
    with contextlib.chdir(path.parent), contextlib.redirect_stdout(io.StringIO()) as out:
        cli.run(["check", "--format", "json", *flags, str(path)])
    report = json.loads(out.getvalue())["files"][0]
    if report["errors"] or report["unsupported"] or report["front_end"] != front_end:
        return None
    checks = [(*map(each.get, PLACE), each["kind"], each["status"]) for each in report["checks"]]
    return sorted(checks), report["entries"]


def outcomes(path):
    """Those of both front ends, or None unless both read it."""
    built_in = outcome(path, "builtin")
    compiled = built_in and outcome(path, "ocaml")
    return compiled and (built_in, compiled)


if __name__ == "__main__":
    pairs = {path: pair for path in PROGRAMS if (pair := outcomes(path))}
    differing = [path for path, (one, other) in pairs.items() if one != other]
    print(
        *differing, f"{len(differing)} of the {len(pairs)} programs that both read differ", sep="\n"
    )
    sys.exit(bool(differing))
