"""Where dune has built a file: in the build context, at the same path as in the sources."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

ADVICE = "run `dune build @check`, or give --build"
_BUILD, _SANDBOX = "_build", ".sandbox"


class Context:
    def __init__(self, root: str, folder: str) -> None:
        self.root, self.folder = root, folder  # of the sources, and of their copies

    def has(self, path: str) -> bool:
        return path.startswith(os.path.join(self.root, ""))

    def copy_of(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, os.path.relpath(path, self.root)))

    def source_of(self, path: str) -> str:
        """The path is absolute, or starts at the context."""
        relative = os.path.relpath(os.path.join(self.folder, path), self.folder)
        return os.path.normpath(os.path.join(self.root, relative))

    @cached_property
    def last_run(self) -> int:
        """When dune last ran, in nanoseconds. Each run writes its log or its databases."""
        times = [0]
        with suppress(OSError), os.scandir(os.path.dirname(self.folder)) as entries:
            times += [each.stat().st_mtime_ns for each in entries if each.is_file()]
        return max(times)


def locate(folder: str) -> tuple[Context, str] | None:
    """The context that has built the folder, and the folder's place in the sources. Within a dune
    rule, it is itself in a context, or in a sandbox's copy of one."""
    for outer in _outwards(folder):
        if os.path.basename(outer) == _BUILD:
            parts = os.path.relpath(folder, outer).split(os.sep)
            name, *rest = (parts[2:] if parts[0] == _SANDBOX else parts) or ["."]
            root = os.path.dirname(outer)
            return Context(root, os.path.join(outer, name)), os.path.join(root, *rest)
        built = os.path.join(outer, os.environ.get("DUNE_BUILD_DIR") or _BUILD, "default")
        if _is_workspace(outer) and os.path.isdir(built):
            return Context(outer, os.path.normpath(built)), folder
    return None


def workspace_of(folder: str) -> str | None:
    """The root from which `dune build` works: the one that has been built, or else as dune finds
    it, which is the outermost with a dune-workspace or, failing that, a dune-project."""
    if found := locate(folder):
        return found[0].root
    outer = [*_outwards(folder)][::-1]
    marked = [e for name in ("dune-workspace", "dune-project") for e in outer if _has(e, name)]
    return next(iter(marked), None)


def _outwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _is_workspace(folder: str) -> bool:
    return _has(folder, "dune-project") or _has(folder, "dune-workspace")


def _has(folder: str, name: str) -> bool:
    return os.path.isfile(os.path.join(folder, name))
