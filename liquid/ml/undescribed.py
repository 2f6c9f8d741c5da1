"""The names of OCaml's library that no signature describes, or that only some versions have.

A use of the first kind is unsupported, where a name that no version has is an error. So is a use of
the second kind where it would hide another name.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from liquid.base.record import replaced
from liquid.syntax import tree
from liquid.typed.scope import (
    CONSTRUCTOR,
    EXCEPTION,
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
    Namespace,
)
from liquid.typed.type_expressions import unknown_type
from liquid.typed.types import BOOL, LIST, UNIT

OPTIONAL = "optional"  # the attribute of a value in a module type that only some versions have

_NAMESPACES: dict[str, Namespace[Any]] = {
    "val": VALUE,
    "type": TYPE,
    "module": MODULE,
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

    def _rows(self, path: str) -> Iterator[tuple[str, bool, list[str]]]:
        """Each kind, whether only some versions have the names, and the names."""
        end = 0
        while start := self._text.find(f"\n{path} ", end) + 1:
            end = self._text.index("\n", start)
            _, kind, *names = self._text[start:end].split()
            yield kind.rstrip("?"), kind[-1] == "?", names

    def certain_modules(self) -> list[str]:
        """Those that are members of Stdlib in every version."""
        return next(names for *key, names in self._rows("Stdlib") if key == ["module", False])

    def complete(self, path: str, entries: Entries) -> None:
        """Adds what the module lacks, and marks what only some versions have."""
        prefix = "" if path == "Stdlib" else f"{path}."
        for kind, by_version, names in self._rows(path):
            for name in names:
                name, _, arity = name.partition("/") if kind == "type" else (name, "", "")
                key: Key = _NAMESPACES[kind], name
                if kind == "module" and by_version and not prefix:
                    key = LAST_RESORT, name
                if key not in entries:
                    entries[key] = self._missing(kind, key, prefix + name, arity)
                if by_version:
                    _mark(entries, key)
                    if kind == "constructor":
                        _mark(entries, (EXCEPTION, name))

    def _missing(self, kind: str, key: Key, path: str, arity: str) -> object:
        if kind == "type":
            return unknown_type(path, int(arity))
        return _SYNTAX.get(key[1], UNDESCRIBED) if kind == "constructor" else UNDESCRIBED

    def completed(self, path: str, type: tree.ModuleType) -> tree.ModuleType:
        """Marks the values of a module type that only some versions have."""
        if isinstance(type, tree.FunctorType):
            return replaced(type, result=self.completed(path, type.result))
        if not isinstance(type, tree.Signature):
            return type
        optional = next((names for *key, names in self._rows(path) if key == ["val", True]), [])
        items: list[tree.SignatureItem] = []
        for item in type.items:
            if isinstance(item, tree.Val) and item.name in optional:
                item = replaced(item, attributes=(*item.attributes, OPTIONAL))
            elif isinstance(item, tree.ModuleDecl | tree.ModuleTypeDecl) and item.type:
                item = replaced(item, type=self.completed(f"{path}.{item.name}", item.type))
            items.append(item)
        return replaced(type, items=tuple(items))


def _mark(entries: Entries, key: Key) -> None:
    if (entry := entries.get(key, UNDESCRIBED)) is not UNDESCRIBED:
        entries[key] = Deferred(lambda: {key: entry}, by_version=True)
