"""The names that some version of OCaml's library has, and that no signature here describes.

A use of one is unsupported, where a name that no version has is an error.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from liquid.base.record import replaced
from liquid.syntax import tree
from liquid.typed.scope import (
    CONSTRUCTOR,
    FIELD,
    LAST_RESORT,
    MODULE,
    SIGNATURE,
    TYPE,
    UNDESCRIBED,
    VALUE,
    Deferred,
    Entries,
    Key,
    Module,
    Namespace,
)
from liquid.typed.type_expressions import unknown_type
from liquid.typed.types import BOOL, LIST, UNIT

_NAMESPACES: dict[str, Namespace[Any]] = {
    "val": VALUE,
    "constructor": CONSTRUCTOR,
    "field": FIELD,
    "functor": MODULE,
    "signature": SIGNATURE,
}

# List, Bool and Unit repeat these, which a signature here has no way to write.
_SYNTAX = {each.name: each for decl in (LIST, BOOL, UNIT) for each in decl.constructors or ()}


class Names:
    """The table of names. Each line has a module's path, a kind of name, and all such names."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "names.txt"), encoding="ascii") as file:
            self._text = file.read()

    def _rows(self, path: str) -> Iterator[list[str]]:
        end = 0
        while start := self._text.find(f"\n{path} ", end) + 1:
            end = self._text.index("\n", start)
            yield self._text[start:end].split()[1:]

    def complete(self, path: str, entries: Entries) -> None:
        """Adds what the module lacks. One of Stdlib's modules comes after a file of its name."""
        prefix = "" if path == "Stdlib" else f"{path}."
        for kind, *names in self._rows(path):
            for name in names:
                if kind == "type":
                    name, _, arity = name.partition("/")
                    if (TYPE, name) not in entries:
                        entries[TYPE, name] = unknown_type(prefix + name, int(arity))
                elif kind == "constructor" and name in _SYNTAX:
                    entries.setdefault((CONSTRUCTOR, name), _SYNTAX[name])
                elif kind != "module":
                    entries.setdefault((_NAMESPACES[kind], name), UNDESCRIBED)
                elif (MODULE, name) not in entries:
                    key = MODULE if prefix else LAST_RESORT, name
                    entries[key] = Deferred(partial(self._module, key, prefix + name))

    def _module(self, key: Key, path: str) -> Entries:
        module = Module({})
        self.complete(path, module.entries)
        return {key: module}

    def completed(self, path: str, type: tree.ModuleType) -> tree.ModuleType:
        """A signature or a functor's type, with the values that it lacks."""
        if isinstance(type, tree.FunctorType):
            return replaced(type, result=self.completed(path, type.result))
        if not isinstance(type, tree.Signature):
            return type
        described = {item.name for item in type.items if isinstance(item, tree.Val)}
        values = next((names for kind, *names in self._rows(path) if kind == "val"), [])
        untyped = tree.TypeVariable(None, type.span)
        lacking = [
            tree.Val(n, untyped, None, ("omitted",), type.span)
            for n in values
            if n not in described
        ]
        return replaced(type, items=(*lacking, *type.items))
