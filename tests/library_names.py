"""Adds the names of the installed OCaml's library to liquid/specs/library/names.txt.

Run `python tests/library_names.py` once with each supported version of OCaml first on the path.
"""

import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

TABLE = Path(__file__).parent.parent / "liquid" / "specs" / "library" / "names.txt"
HEADER = (
    "# The names that any of OCaml 4.13 to 5.3 has. After a `?`, some version has the module but\n"
    "# not the name. tests/library_names.py writes this file.\n"
)

# Their modules came with 5.0 to 5.2, so running 4.13, 4.14 and 5.3 does not show that they are new.
NEW_IN_5_3 = {
    "Domain": "self_index",
    "Dynarray": "blit compare equal find_index find_map find_mapi find_opt mem memq",
}


@cache
def installed():
    """Each is a module's path, a kind and a name."""
    script = Path(__file__).with_suffix(".ml")
    command = ["ocaml", "-w", "-a", "-I", "+compiler-libs", "ocamlcommon.cma", script]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {tuple(line.split()) for line in lines if "Pervasives" not in line}


def listed():
    """For each name, whether every version that has its module has it too."""
    rows = [line.split() for line in TABLE.read_text().splitlines() if line[0] != "#"]
    return {
        (path, kind.rstrip("?"), name): kind[-1] != "?"
        for path, kind, *names in rows
        for name in names
    }


def merged(table, names):
    """The table, once it has taken account of a version that has these names."""
    shared = {path for path, _, _ in table} & {path for path, _, _ in names}
    differing = {each for each in table.keys() ^ names if each[0] in shared}
    differing |= {(path, "val", name) for path, row in NEW_IN_5_3.items() for name in row.split()}
    return {each: table.get(each, True) and each not in differing for each in {*table, *names}}


if __name__ == "__main__":
    rows = defaultdict(list)
    for (path, kind, name), always in sorted(merged(listed(), installed()).items()):
        rows[path, kind if always else f"{kind}?"].append(name)
    lines = [f"{' '.join([*key, *row])}\n" for key, row in sorted(rows.items())]
    TABLE.write_text(HEADER + "".join(lines))
