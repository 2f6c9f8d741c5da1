"""Running the user's OCaml compiler."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence

from liquid.ocaml.trees import CompilerError, Rejection

_OLDEST = 4, 13
_TYPE_ONLY = "-c -bin-annot -stop-after typing -w -a -alert -all -error-style short -color never"
_PLACE = re.compile(r'File "(.*)", lines? (\d+)[-\d]*(?:, characters (\d+)-(\d+))?:\nError: ')


class Compiler:
    def __init__(self, ocamlc: str) -> None:
        self.path = os.path.abspath(ocamlc)
        self.configuration = self.run(["-config"]).stdout
        settings = dict(re.findall(r"(\w+): (.*)", self.configuration))
        self.version = settings.get("version", "")
        self.library = settings.get("standard_library", "")
        self.release = tuple(map(int, re.findall(r"\d+", self.version)[:2]))
        if not self.release:
            raise CompilerError(f"{ocamlc} does not say its version")
        if self.release < _OLDEST:
            raise CompilerError(f"OCaml {self.version} is older than {_OLDEST[0]}.{_OLDEST[1]}")

    def run(
        self, arguments: Sequence[str], folder: str | None = None
    ) -> subprocess.CompletedProcess[str]:
        # OCAMLPARAM can name a preprocessor, and no code of the project's may be run.
        environment = {name: value for name, value in os.environ.items() if name != "OCAMLPARAM"}
        environment.setdefault("OCAMLRUNPARAM", "o=400")  # it collects its garbage less often
        try:
            return subprocess.run(
                [self.path, *arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise CompilerError(f"{self.path} cannot be run: {error.strerror}") from None

    def type(self, arguments: Sequence[str], folder: str) -> Rejection | None:
        """Writes the `.cmi` and `.cmt` files of the sources among the arguments."""
        done = self.run([*_TYPE_ONLY.split(), *arguments], folder)
        if not done.returncode:
            return None
        if not (place := _PLACE.search(done.stderr)):
            return Rejection(" ".join(done.stderr.split()))
        message = done.stderr[place.end() :].partition("\nFile ")[0]
        line, start, end = (int(each or 0) for each in place.groups()[1:])
        return Rejection(" ".join(message.split()), place[1], line, start, max(end - start, 1))

    def dependencies(self, files: Sequence[str], folder: str) -> dict[str, list[str]]:
        """The modules that each file names, as ocamldep finds them."""
        lines = self.run(["-depend", "-modules", *files], folder).stdout.splitlines()
        parts = [line.rpartition(":") for line in lines]
        return {file: names.split() for file, _, names in parts}
