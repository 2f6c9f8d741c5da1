"""Builds export.ml with the user's compiler, and has it print that compiler's files."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from liquid.base.files import shown, user_folder
from liquid.ocaml.compiler import Compiler
from liquid.ocaml.trees import Cmi, Cmt, CompilerError, Node, only

_SOURCE = os.path.join(os.path.dirname(__file__), "export.ml")
_CONDITIONAL = re.compile(r"^#if (<|>=) (\d+)\.(\d+)\n(.*?)^#end\n", re.MULTILINE | re.DOTALL)
_BUILD = "-w -a -I +compiler-libs ocamlcommon.cma export.ml -o export"


class Exporter:
    """The program is built once for each compiler, and kept among the user's cached files."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        source = source_for(compiler.release)
        identity = [source, compiler.configuration, os.stat(compiler.path).st_mtime_ns]
        name = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
        self._program = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "liquid-export", name)
        if not os.path.isfile(self._program):
            self._build(source)

    def interface(self, path: str) -> Cmi:
        return Cmi(*self._export([path])[0])

    def files(self, paths: Sequence[str]) -> dict[str, Cmi | Cmt]:
        return dict(zip(paths, map(_file, self._export(paths)), strict=True))

    def _build(self, source: str) -> None:
        shelf = os.path.dirname(self._program)
        with suppress(OSError):
            os.makedirs(shelf, mode=0o700, exist_ok=True)
        can_keep = os.access(shelf, os.W_OK)
        self._folder = tempfile.TemporaryDirectory(dir=shelf if can_keep else None)
        with open(os.path.join(self._folder.name, "export.ml"), "w", encoding="ascii") as file:
            file.write(source)
        if (done := self.compiler.run(_BUILD.split(), self._folder.name)).returncode:
            reason = " ".join(done.stderr.rpartition("Error:")[2].split())
            version = self.compiler.version
            raise CompilerError(f"OCaml {version} cannot build the exporter: {reason}")
        built = os.path.join(self._folder.name, "export")
        if can_keep:
            os.replace(built, self._program)
            self._folder.cleanup()
        else:
            self._program = built

    def _export(self, paths: Sequence[str]) -> list[Node]:
        listed = b"".join([os.fsencode(path) + b"\0" for path in paths])
        try:
            output = subprocess.run([self._program], input=listed, capture_output=True).stdout
            nodes: list[Node] = [json.loads(line) for line in output.splitlines()]
        except (OSError, ValueError, RecursionError):
            nodes = []
        nodes += [["error", "the exporter has stopped"]] * (len(paths) - len(nodes))
        for path, node in zip(paths, nodes, strict=True):
            if node[0] == "error":
                raise CompilerError(
                    f"OCaml {self.compiler.version} cannot read {shown(path)}, which is damaged "
                    f"or was made by another version ({node[1]})"
                )
        return [node[1:] for node in nodes]


def _file(parts: Node) -> Cmi | Cmt:
    if len(parts) == len(Cmi.__match_args__):
        return Cmi(*parts)
    files, module, imports, items, source, digest, *invocation = parts
    return Cmt(files, module, imports, only(items), only(source), only(digest), *invocation)


def source_for(version: tuple[int, ...]) -> str:
    def chosen(block: re.Match[str]) -> str:
        is_older = version < (int(block[2]), int(block[3]))
        return block[4] if is_older == (block[1] == "<") else ""

    with open(_SOURCE, encoding="ascii") as file:
        return _CONDITIONAL.sub(chosen, file.read())
