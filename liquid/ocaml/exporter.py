"""Builds export.ml with the user's compiler, and has it print that compiler's files."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from typing import Any

from liquid.base.record import Record

Node = list[Any]  # its kind and then its parts, as export.ml prints them

_OLDEST = 4, 13
_SOURCE = os.path.join(os.path.dirname(__file__), "export.ml")
_CONDITIONAL = re.compile(r"^#if (<|>=) (\d+)\.(\d+)\n(.*?)^#end\n", re.MULTILINE | re.DOTALL)


class ExportError(Exception):
    """The compiler cannot be served, or one of its files cannot be read."""


class Cmi(Record):
    """A module's interface."""

    files: list[str]  # those that its locations are in
    module: str
    imports: list[tuple[str, list[str]]]  # each module, with its interface's digest if it was read
    items: list[Node]


class Cmt(Record):
    """A module's typed tree, and how it was compiled."""

    files: list[str]
    module: str
    imports: list[tuple[str, list[str]]]
    items: list[Node] | None  # None if it did not compile
    source: str | None
    source_digest: str | None  # its MD5, in hexadecimal
    folder: str  # where the compiler ran
    load_path: list[str]
    arguments: list[str]


class Exporter:
    """A running exporter. It ends when it is closed, or with this process."""

    def __init__(self, ocamlc: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="liquid-")
        self.version = _run(ocamlc, ["-version"], self._folder.name).strip()
        numbers = tuple(map(int, re.findall(r"\d+", self.version)[:2]))
        if numbers < _OLDEST:
            raise ExportError(f"OCaml {self.version} is older than {_OLDEST[0]}.{_OLDEST[1]}")
        with open(os.path.join(self._folder.name, "export.ml"), "w", encoding="ascii") as file:
            file.write(source_for(numbers))
        flags = "-w -a -I +compiler-libs ocamlcommon.cma export.ml -o export"
        _run(ocamlc, flags.split(), self._folder.name)
        program = os.path.join(self._folder.name, "export")
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def interface(self, path: str) -> Cmi:
        return Cmi(*self._export(path))

    def implementation(self, path: str) -> Cmt:
        files, module, imports, items, source, digest, *invocation = self._export(path)
        return Cmt(files, module, imports, only(items), only(source), only(digest), *invocation)

    def close(self) -> None:
        self._process.kill()  # a forked worker may hold its input open
        self._process.communicate()
        self._folder.cleanup()

    def _export(self, path: str) -> Node:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(os.fsencode(path) + b"\0")
            self._process.stdin.flush()
            node: Node = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            node = ["error", "the exporter has stopped"]
        if node[0] == "error":
            raise ExportError(f"OCaml {self.version} cannot read {path}: {node[1]}")
        return node[1:]


def only(option: list[Any]) -> Any:
    """The value of an exported option, or None."""
    return option[0] if option else None


def source_for(version: tuple[int, ...]) -> str:
    def chosen(block: re.Match[str]) -> str:
        is_older = version < (int(block[2]), int(block[3]))
        return block[4] if is_older == (block[1] == "<") else ""

    with open(_SOURCE, encoding="ascii") as file:
        return _CONDITIONAL.sub(chosen, file.read())


def _run(ocamlc: str, arguments: list[str], folder: str) -> str:
    try:
        done = subprocess.run(
            [ocamlc, *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise ExportError(f"{ocamlc} cannot be run: {error.strerror}") from None
    if done.returncode:
        reason = " ".join(done.stderr.rpartition("Error:")[2].split())
        raise ExportError(f"{ocamlc} cannot build the exporter: {reason}")
    return done.stdout
