"""What the compiler made of a file, and the modules that it saw around it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from liquid.base.record import Record
from liquid.base.source import Source
from liquid.ocaml.dune.components import Component

Node = list[Any]  # its kind and then its parts, as export.ml prints them
UNIT = "#unit"  # the stamp of a compilation unit's name


class CompilerError(Exception):
    """The compiler cannot be served, or one of its files cannot be read."""


def only(option: list[Any]) -> Any:
    """The value of an exported option, or None."""
    return option[0] if option else None


class Cmi(Record):
    """A module's interface."""

    files: list[str]  # those that its locations are in
    module: str
    imports: list[tuple[str, list[str]]]  # each module, with its interface's digest if it was read
    items: list[Node]


class Cmt(Record):
    """A module's typed tree, and how it was compiled. That of a `.cmti` has no items."""

    files: list[str]
    module: str
    imports: list[tuple[str, list[str]]]
    items: list[Node] | None  # None if it did not compile
    source: str | None
    source_digest: str | None  # its MD5, in hexadecimal
    load_path: list[str]
    arguments: list[str]


class Visible(Protocol):
    """The compilation units that a file sees."""

    def find(self, name: str) -> Import | None: ...

    def aliases(self, unit: str) -> Mapping[str, str]:
        """If the unit does nothing but rename others, the unit behind each of its names."""

    def written(self, name: str) -> Import | None:
        """What an annotation means by the name, given the modules that flags have opened."""


class Implementation(Record):
    """A module whose code is in the run."""

    path: str
    signature: Signature


class Signature(Record):
    """A module that is known by its `.cmi` alone."""

    cmi: Cmi
    around: Visible
    local: bool = False  # it is the project's
    internal: bool = False  # it is the compiler's own, and may fail in any way
    aliases: Mapping[str, str] = {}  # if it does nothing but rename other units


class LibraryModule(Record):
    """One of Stdlib's modules, or Unix, Str or Thread: those that have refined signatures."""

    name: str


class Unknown(Record):
    """A module whose code is out of sight."""

    hint: str
    implementation: str | None = None


Import = Implementation | Signature | LibraryModule | Unknown


class Tree(Record):
    cmt: Cmt
    sealed_by: Cmi | None
    around: Visible
    others: Sequence[Source] = ()  # further files of the user's that its code was copied from
    doubts: Sequence[str] = ()  # why it may not run as it is typed

    @property
    def imported(self) -> list[str]:
        """The compilation units whose interfaces the compiler read for it."""
        return [name for name, digest in self.cmt.imports if digest and name != self.cmt.module]


class Unbuilt(Record):
    """Stands for a tree that is missing or out of date."""

    why: str


class Rejection(Record):
    """The compiler's first error in a file."""

    message: str
    file: str = ""  # as the compiler calls it
    line: int = 1
    column: int = 0
    length: int = 1

    @property
    def is_a_mistake(self) -> bool:
        """Whether no library or preprocessor is plainly what the file lacks."""
        return not (self.lacks_a_module or self.message.startswith("Uninterpreted extension"))

    @property
    def lacks_a_module(self) -> bool:
        return bool(re.match(r"Unbound module (?!type\b)", self.message))


class Compiled(Record):
    """A file that is read through the compiler."""

    tree: Tree | Unbuilt | Rejection
    compiler: str  # its version
    component: Component | None = None
    name: str | None = None  # of its module, if the path does not tell
    generated: Source | None = None  # its text, if the build wrote that
    listed: bool = True  # if not, it is read only for the sake of other files
    merged: Sequence[str] = ()  # further files of its module, which get no report of their own
