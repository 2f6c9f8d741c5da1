"""What a run has read through the compiler, beyond the texts of its own files."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

_SECOND = 10**9
_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND  # by how much a file's times may lag the clock


class Footprint:
    """Files and folders, which need not exist. A folder stands for the files directly in it."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.configuration: str | None = None  # of the compiler, if it was run
        self.is_complete = True  # if not, the compiler failed, for a reason that may pass
        self._started = time.time_ns()

    def add_sources(self, root: str) -> None:
        """Adds the folders below, but for those that dune passes over."""
        for folder, inner, _ in os.walk(root):
            self.paths.add(folder)
            inner[:] = [each for each in inner if not each.startswith((".", "_"))]

    def has_changed(self, found: dict[str, os.stat_result]) -> bool:
        """Whether the run may have read any of them in an earlier state than this."""
        times = [max(each.st_mtime_ns, each.st_ctime_ns) for each in found.values()]
        return any(at + (_TICK if at % _SECOND else _COARSE_TICK) >= self._started for at in times)


def statuses(paths: Iterable[str]) -> dict[str, os.stat_result]:
    """Those of the paths that exist, and of the files in those that are folders."""
    found = {}
    for path in sorted(paths):
        files = []
        with suppress(OSError), os.scandir(path) as entries:
            files = sorted([each.path for each in entries if each.is_file()])
        for each in path, *files:
            with suppress(OSError):
                found[each] = os.stat(each)
    return found
