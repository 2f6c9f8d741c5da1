"""Timing whole processes, each beside a run of the floor F."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FLOOR = ["-c", "import z3, lark; z3.SimpleSolver().check()"]


class Run(NamedTuple):
    cpu: float  # with that of its workers
    wall: float
    first: float  # the wall time until its first output
    megabytes: int  # of its largest process
    output: bytes


class Clock:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._floors: list[float] = []

    @property
    def floor(self) -> float:
        """The median of the latest, so that a change of load hits both sides of a ratio alike."""
        while len(self._floors) < 5:
            self._floors.append(self._run(FLOOR, self.cold()).cpu)
        return statistics.median(self._floors[-25:])

    def cold(self) -> dict[str, str]:
        """An environment with an empty cache."""
        folder = tempfile.mkdtemp(dir=self.scratch)
        return os.environ | {"LIQUID_CACHE_DIR": folder, "XDG_STATE_HOME": str(self.scratch)}

    def python(self, *arguments: object, env: dict[str, str] | None = None) -> Run:
        self._floors.append(self._run(FLOOR, self.cold()).cpu)
        return self._run([str(each) for each in arguments], env or self.cold())

    def liquid(self, *arguments: object, env: dict[str, str] | None = None) -> Run:
        return self.python("-m", "liquid", *arguments, env=env)

    def file(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="latin-1")
        return path

    def in_floors(self, seconds: float) -> str:
        ratio = seconds / self.floor
        return f"{ratio:.1f} F" if ratio < 20 else f"{ratio:.0f} F"

    @staticmethod
    def _run(arguments: list[str], env: dict[str, str]) -> Run:
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
            assert process.stdout
            output = process.stdout.read(1)
            first = time.perf_counter() - start
            output += process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall = time.perf_counter() - start
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, arguments)
        return Run(usage.ru_utime + usage.ru_stime, wall, first, usage.ru_maxrss // 1024, output)
