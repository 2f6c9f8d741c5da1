"""Libraries and executables: which files each has, and which of those a client can reach."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from liquid.base.files import module_name
from liquid.base.record import Record
from liquid.ocaml.dune.sexp import atoms
from liquid.ocaml.dune.stanzas import Stanza, compiles

# dune has no stanza for a benchmark, and a test's helpers are an ordinary library.
TEST_FOLDERS = ("test", "tests", "bench", "benches", "benchmark", "benchmarks")


class Component(Record):
    """What one stanza builds."""

    stanza: Stanza
    folder: str
    files: Sequence[str]  # the `.ml` files that it may compile
    qualified: bool = False  # its subfolders are modules

    @property
    def is_library(self) -> bool:
        return self.stanza.kind == "library"

    @property
    def name(self) -> str:
        fields = "name", "names", "public_name", "public_names"
        return next((name for each in fields for name in atoms(self.stanza.get(each))), "")

    @property
    def objects(self) -> str:
        """The name of the folder where dune puts its compiled files."""
        return f".{self.name}.{'objs' if self.is_library else 'eobjs'}"

    @property
    def is_installed(self) -> bool:
        return bool(self.stanza.get("public_name") or self.stanza.get("public_names"))

    @property
    def may_be_disabled(self) -> bool:
        return any(self.stanza.get(each) is not None for each in ("optional", "enabled_if"))

    @property
    def wrapper(self) -> str | None:
        """The one module through which clients see it."""
        plain = self.is_library and not self.qualified and not self.stanza.get("implements")
        wrapped = plain and self.stanza.get("wrapped") in (None, ("true",))
        return module_name(self.name) if wrapped else None

    def may_compile(self, module: str) -> bool:
        return compiles(self.stanza, module) is not False

    def is_public(self, module: str) -> bool:
        """Whether clients can name the module. They may also get at it through one that is."""
        if not self.is_library or module in self._modules_in("private_modules"):
            return False
        return module == self.wrapper or self.wrapper not in self._modules

    def client_name(self, module: str) -> str:
        is_inside = self.wrapper not in (None, module) and self.is_public(module)
        return f"{self.wrapper}.{module}" if is_inside else module

    @cached_property
    def _modules(self) -> set[str]:
        return set(map(module_name, self.files))

    def _modules_in(self, field: str) -> list[str]:
        """Errs towards fewer."""
        listed = atoms(self.stanza.get(field))
        return [] if "\\" in listed else [module_name(each) for each in listed]


def is_test(owners: Sequence[Component], below_root: str) -> bool:
    """Whether a file belongs to a test or a benchmark, given its folder in the project."""
    if any(each.stanza.kind in ("test", "tests") for each in owners):
        return True
    by_place = not set(below_root.split(os.sep)).isdisjoint(TEST_FOLDERS)
    return by_place and not any(each.is_installed for each in owners)
