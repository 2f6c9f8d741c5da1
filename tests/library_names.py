"""Adds the names of the installed OCaml's library to liquid/specs/library/names.txt.

Run `python tests/library_names.py` once with each supported version of OCaml first on the path.
"""

import subprocess
from collections import defaultdict
from pathlib import Path

TABLE = Path(__file__).parent.parent / "liquid" / "specs" / "library" / "names.txt"
HEADER = "# The names that any of OCaml 4.13 to 5.3 has. tests/library_names.py writes this file.\n"


def installed():
    """Each is a module's path, a kind and a name."""
    script = Path(__file__).with_suffix(".ml")
    command = ["ocaml", "-w", "-a", "-I", "+compiler-libs", "ocamlcommon.cma", script]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {tuple(line.split()) for line in lines if "Pervasives" not in line}


def listed():
    rows = [line.split() for line in TABLE.read_text().splitlines()[1:]]
    return {(path, kind, name) for path, kind, *names in rows for name in names}


if __name__ == "__main__":
    rows = defaultdict(list)
    for path, kind, name in sorted(listed() | installed()):
        rows[path, kind].append(name)
    TABLE.write_text(HEADER + "".join(f"{' '.join([*key, *row])}\n" for key, row in rows.items()))
