"""The standard library's signatures. A declaration is parsed only if the program uses it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import partial

from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.ml.matching import Reading
from liquid.ml.signatures import read_item
from liquid.ml.undescribed import Names
from liquid.specs.library_files import FOLDER
from liquid.syntax import tree
from liquid.syntax.annotations import parse_annotations
from liquid.syntax.formulas import QualifierDecl
from liquid.typed.declarations import type_entries
from liquid.typed.errors import UnsupportedError
from liquid.typed.paths import Identity
from liquid.typed.resizable import make_resizable
from liquid.typed.scope import (
    CONSTRUCTOR,
    EXCEPTION,
    FIELD,
    LAST_RESORT,
    MODULE,
    PRIMITIVES,
    SIGNATURE,
    TYPE,
    UNKNOWN_TYPES,
    VALUE,
    Deferred,
    Entries,
    Functor,
    Key,
    Module,
    Scope,
    qualified,
)
from liquid.typed.tree import External
from liquid.typed.types import PREDEFINED_EXCEPTIONS, PREDEFINED_TYPES

_SUFFIX = ".mlq"

# A declaration starts at column 0. The second group is its name, unless it is a type.
_DECLARATION = re.compile(r"\n(val|type|exception|module type|module) (?:\( )?([^ \n]+)")

# Pervasives has these besides its values, which are the others of Stdlib's.
_IN_PERVASIVES = frozenset(
    "Exit LargeFile ref contents result Ok Error in_channel out_channel format format4 format6"
    " fpclass FP_normal FP_subnormal FP_zero FP_infinite FP_nan open_flag Open_rdonly Open_wronly"
    " Open_append Open_creat Open_trunc Open_excl Open_binary Open_text Open_nonblock".split()
)
_NOT_IN_PERVASIVES = ("acosh", "asinh", "atanh", "__FUNCTION__", "do_domain_local_at_exit")


class Library:
    """One for each analysis, so that each library value is one object within it."""

    def __init__(self) -> None:
        self._names = Names(FOLDER)
        self._sources: dict[str, Source] = {}
        self._hidden: dict[tree.Path, Deferred] = {}  # only an `external` can reach these
        stems = sorted(n.removesuffix(_SUFFIX) for n in os.listdir(FOLDER) if n.endswith(_SUFFIX))
        self._modules = {stem[0].upper() + stem[1:]: stem for stem in stems}
        # Any other is sought only after the program's files, since Stdlib may not have it.
        certain = ["Stdlib", *self._names.certain_modules()]
        self.modules = dict.fromkeys([*certain, "Pervasives"]).keys()
        entries: Entries = {(PRIMITIVES, ""): self._bound_to, (UNKNOWN_TYPES, ""): {}}
        self.scope = Scope(entries)
        for name in self._modules:
            key = MODULE if name in self.modules else LAST_RESORT, name
            entries[key] = Deferred(partial(self._load, key))
        self._index("Stdlib", self.scope, ())
        entries[MODULE, "Pervasives"] = Deferred(self._pervasives, by_version=True)
        for name, decl in PREDEFINED_TYPES.items():
            entries |= type_entries(name, decl)
        for name, exception in PREDEFINED_EXCEPTIONS.items():
            entries[CONSTRUCTOR, name] = entries[EXCEPTION, name] = exception
        self._names.complete("Stdlib", entries)

    def _bound_to(self, primitive: str, span: Span) -> Iterator[External]:
        """The values that are marked `[@@primitive "..."]`."""
        mark = f'[@@primitive "{primitive}"]'
        for module in sorted(self._modules, key=lambda name: name != "Stdlib"):
            text = self._source(module).text
            at = 0
            while at := text.find(mark, at) + 1:
                *_, declaration = _DECLARATION.finditer(text, 0, at)
                path: tree.Path = module, declaration[2]
                if declaration[1] == "module":
                    path += (text[text.rfind(" val ", 0, at) : at].replace("( ", "").split()[1],)
                self.scope.structure((module,), span)  # indexes its file
                hidden = self._hidden.get(path)
                value = (
                    hidden.get((VALUE, path[1])) if hidden else self.scope.lookup(VALUE, path, span)
                )
                assert isinstance(value, External)
                yield value

    def _source(self, module: str) -> Source:
        if module not in self._sources:
            path = os.path.join(FOLDER, self._modules[module] + _SUFFIX)
            with open(path, "rb") as file:
                self._sources[module] = Source(path, file.read())
        return self._sources[module]

    def _load(self, key: Key) -> Entries:
        if (name := key[1]) == "Stdlib":
            return {key: Module(self.scope.entries)}
        scope = self.scope.extended({})
        if (twin := name.removesuffix("Labels")) != name and twin in self._modules:
            theirs = self.scope.structure((twin,), Span(self._source(name), 0, 0)).entries
            raised = [each for namespace, each in theirs if namespace is EXCEPTION]
            scope.entries |= {key: theirs[key] for e in raised for key in _keys("exception", e, "")}
        self._index(name, scope, (name,))
        self._names.complete(name, scope.entries)
        return {key: Module(scope.entries)}

    def _pervasives(self) -> Entries:
        """The old name of Stdlib. It has less, so opening it hides fewer of the program's names."""
        shared = {
            (namespace, name): entry
            for (namespace, name), entry in self.scope.entries.items()
            if name not in _NOT_IN_PERVASIVES and (namespace is VALUE or name in _IN_PERVASIVES)
        }
        return {(MODULE, "Pervasives"): Module(shared)}

    def _index(self, module: str, scope: Scope, path: tree.Path) -> None:
        source = self._source(module)
        text = source.text
        reading = Reading(path, _never_skip, Identity(), library=path)
        matches = list(_DECLARATION.finditer(text))
        ends = [*(match.start() for match in matches[1:]), len(text)]
        for match, end in zip(matches, ends, strict=True):
            start, (keyword, name) = match.start(), match.groups()
            declaration = Deferred(partial(self._read, Span(source, start, end), scope, reading))
            if keyword != "val":
                keys = _keys(keyword, name, text[start:end])
                scope.entries |= dict.fromkeys(keys, declaration)
            elif text.find("[@@inherited]", start, end) >= 0:
                scope.entries[VALUE, name] = self.scope.entries[VALUE, name]
            elif text.find("[@@hidden]", start, end) < 0:
                scope.entries[VALUE, name] = declaration
            else:
                self._hidden[module, name] = declaration

    def _read(self, text: Span, scope: Scope, reading: Reading) -> Entries:
        entries: Entries = {}
        for item in parse_annotations(text):
            assert not isinstance(item, QualifierDecl | tree.Measure | tree.Invariant)
            if isinstance(item, tree.ModuleDecl | tree.ModuleTypeDecl) and item.name and item.type:
                path = qualified(reading.path, item.name)
                item = replaced(item, type=self._names.completed(path, item.type))
            elif isinstance(item, tree.Types) and "[@@extensible]" in text.text:
                item = replaced(item, decls=(replaced(item.decls[0], extensible=True),))
            entries |= read_item(item, scope, reading, {})
            if isinstance(item, tree.Types) and "[@@resizable]" in text.text:
                make_resizable(entries[TYPE, item.decls[0].name])
            elif isinstance(item, tree.ModuleDecl):
                self._complete_modules(reading.path, entries)
        return entries

    def _complete_modules(self, path: tree.Path, entries: Entries) -> None:
        for (_, name), module in entries.items():
            if isinstance(module, Module):
                self._complete_modules((*path, name), module.entries)
                self._names.complete(qualified(path, name), module.entries)


def _keys(keyword: str, name: str, text: str) -> list[Key]:
    """The names that a declaration may define. One that it does not is looked up further out."""
    if keyword == "exception":
        return [(CONSTRUCTOR, name), (EXCEPTION, name)]
    if keyword != "type":
        return [(MODULE if keyword == "module" else SIGNATURE, name)]
    keys: list[Key] = []
    for definition in text.partition("(*")[0].split("\nand "):
        head, _, body = definition.partition("=")
        keys.append((TYPE, head.partition("[@@")[0].split()[-1]))
        keys += [(CONSTRUCTOR, word) for word in body.split() if word[0].isupper()]
        keys += [(FIELD, before.split()[-1]) for before in body.split(" : ")[:-1]]
    return keys


def _never_skip(error: UnsupportedError, _: Module | Functor | None) -> None:
    raise error
