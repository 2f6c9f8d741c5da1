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
from typing import Protocol

from liquid.base.files import shown, user_folder
from liquid.ocaml.compiler import Compiler
from liquid.ocaml.trees import Cmi, Cmt, CompilerError, only

_SOURCE = os.path.join(os.path.dirname(__file__), "export.ml")
_CONDITIONAL = re.compile(r"^#if (<|>=) (\d+)\.(\d+)\n(.*?)^#end\n", re.MULTILINE | re.DOTALL)
_BUILD = "-w -a -I +compiler-libs ocamlcommon.cma export.ml -o export"

# By a file's path: a digest of all that it was made from, and then what was made.
Products = dict[str, list[str]]


class Memory(Protocol):
    """What earlier runs have made. Each key has only its latest value, so edits take no room."""

    def recall(self, key: Sequence[str]) -> Products: ...

    def keep(self, key: Sequence[str], products: Products) -> None: ...


class Exporter:
    """The program is built once for each compiler, and kept among the user's cached files."""

    def __init__(self, compiler: Compiler, memory: Memory | None = None) -> None:
        self.compiler, self._memory = compiler, memory
        source = source_for(compiler.release)
        identity = [source, compiler.configuration, os.stat(compiler.path).st_mtime_ns]
        self._name = name = digest(repr(identity).encode())
        self._program = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "liquid-export", name)
        if not os.path.isfile(self._program):
            self._build(source)

    def interface(self, path: str) -> Cmi:
        cmi = self.files([path])[path]
        assert isinstance(cmi, Cmi)
        return cmi

    def files(self, paths: Sequence[str]) -> dict[str, Cmi | Cmt]:
        """Only those that have changed since the same files were last asked for are printed."""
        known, digests = self.recall(paths), {path: digest_of_file(path) for path in paths}
        if new := [path for path in paths if known.get(path, [None])[0] != digests[path]]:
            known |= {e: [digests[e], line] for e, line in zip(new, self.lines(new), strict=True)}
            if all(digest_of_file(path) == digests[path] for path in new):  # no build is at work
                self.keep(paths, known)
        return {path: self.parsed(path, known[path][1]) for path in paths}

    def lines(self, paths: Sequence[str]) -> list[str]:
        """The JSON text of each file."""
        listed, output = b"".join([os.fsencode(path) + b"\0" for path in paths]), b""
        with suppress(OSError):
            output = subprocess.run([self._program], input=listed, capture_output=True).stdout
        *lines, _ = output.decode("latin-1").split("\n")
        for path, line in zip(paths, lines, strict=False):
            if line.startswith('["error"'):
                raise self._unreadable(path, json.loads(line)[1])
        if len(lines) < len(paths):
            raise self._unreadable(paths[len(lines)], "the exporter has stopped")
        return lines

    def parsed(self, path: str, line: str) -> Cmi | Cmt:
        try:
            _, *parts = json.loads(line)
        except (ValueError, RecursionError):
            raise self._unreadable(path, "the exporter's output cannot be read") from None
        if len(parts) == len(Cmi.__match_args__):
            return Cmi(*parts)
        files, module, imports, items, source, md5, *invocation = parts
        return Cmt(files, module, imports, only(items), only(source), only(md5), *invocation)

    def recall(self, paths: Sequence[str]) -> Products:
        """What this compiler last made of these files."""
        return self._memory.recall(self._key(paths)) if self._memory else {}

    def keep(self, paths: Sequence[str], products: Products) -> None:
        if self._memory:
            self._memory.keep(self._key(paths), products)

    def _key(self, paths: Sequence[str]) -> list[str]:
        return [self._name, *map(os.path.abspath, paths)]

    def _unreadable(self, path: str, why: str) -> CompilerError:
        return CompilerError(
            f"OCaml {self.compiler.version} cannot read {shown(path)}, which is damaged "
            f"or was made by another version ({why})"
        )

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


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()


def digest_of_file(path: str) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError), open(path, "rb") as file:
        return digest(file.read())
    return ""


def source_for(version: tuple[int, ...]) -> str:
    def chosen(block: re.Match[str]) -> str:
        is_older = version < (int(block[2]), int(block[3]))
        return block[4] if is_older == (block[1] == "<") else ""

    with open(_SOURCE, encoding="ascii") as file:
        return _CONDITIONAL.sub(chosen, file.read())
