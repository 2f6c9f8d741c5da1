"""Which files to check along with the one that is being edited."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from liquid import inputs
from liquid.diagnostics import InputError
from liquid.graphs import reachable
from liquid.project import MODULE
from liquid.units import Unit

SIDE_FILES = (".mli", ".mlq", ".quals", ".hquals")


def program_of(path: str) -> str:
    """The file that a side file belongs to."""
    stem, suffix = os.path.splitext(path)
    return f"{stem}.ml" if suffix in SIDE_FILES else path


def nearby(path: str) -> list[str]:
    """The programs of its dune project, or else of its folder."""
    folder = root = os.path.dirname(path)
    while not os.path.isfile(os.path.join(root, "dune-project")):
        if root == os.path.dirname(root):
            names = sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else []
            return [os.path.join(folder, name) for name in names if name.endswith(".ml")]
        root = os.path.dirname(root)
    return inputs.programs([root])


def connected(path: str, candidates: Sequence[str], texts: inputs.Texts) -> list[str]:
    """Those that it may use or be used by, directly or not, going by their capitalised words.

    Its users count because they decide which of its values are entries, and what the rest get.
    """
    paths = list(dict.fromkeys([*candidates, path]))
    named = defaultdict(list)
    for each in paths:
        named[Unit(each).name].append(each)
    links = defaultdict(list)
    for user in paths:
        for name in _words(user, texts) & named.keys():
            for used in named[name]:
                links[user].append(used)
                links[used].append(user)
    found = set(reachable([path], links.__getitem__))
    return [each for each in paths if each in found]


def _words(program: str, texts: inputs.Texts) -> set[str]:
    words: set[str] = set()
    stem = os.path.splitext(program)[0]
    for path in program, f"{stem}.mli", f"{stem}.mlq":
        if path in texts:
            words.update(MODULE.findall(texts[path]))
        elif os.path.isfile(path):
            with suppress(InputError):  # the analysis reports it, if the file is needed
                words.update(MODULE.findall(inputs.read(path).text))
    return words
