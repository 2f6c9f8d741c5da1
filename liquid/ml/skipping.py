"""What is left of a definition that is unsupported: its names, and the values that it may use."""

from __future__ import annotations

import re
from collections.abc import Iterator

from liquid.ml import typed
from liquid.ml.declarations import exception_entries, skipped_types
from liquid.ml.patterns import ANY
from liquid.ml.scope import (
    ANYTHING,
    MODULE,
    NEIGHBOURS,
    SIGNATURE,
    SKIPPED,
    VALUE,
    Entries,
    Functor,
    Module,
    Narrowed,
    Restricted,
    Scope,
    qualified,
)
from liquid.ml.typed import Binder
from liquid.ml.types import GENERIC, UNIT, Con, TypeVar
from liquid.ml.variables import mention
from liquid.ml.walking import nodes
from liquid.source import Span
from liquid.syntax import tree

_WORD = r"[A-Za-z_][\w']*"
_SYMBOLS = r"[-!$%&*+/:<=>?@^|~#.]+"
_INDEXERS = {"Array": ".(", "String": ".[", "Bigarray": ".{"}  # `a.(i)` means `Array.get a i`


def skip_item(item: tree.Item, scope: Scope, path: tree.Path) -> tuple[list[typed.Let], Entries]:
    anything: Entries = {(ANYTHING, ""): SKIPPED}
    uses = _variables(_Mentions().in_text(item.span, scope), item.span)
    lets = [_unknown(ANY, uses, item.span)]
    match item:
        case tree.Let(_, bindings):
            parts = list(nodes(tuple(binding.pattern for binding in bindings)))
            names = {p.name: p.span for p in parts if isinstance(p, tree.PVariable | tree.PAlias)}
            binders = {name: _anything(qualified(path, name), at) for name, at in names.items()}
            bound = [_unknown(typed.PBind(b, ANY), uses, item.span) for b in binders.values()]
            entries: Entries = {(VALUE, name): binder for name, binder in binders.items()}
            return bound or lets, entries if names else anything
        case tree.Eval():
            return lets, {}
        case tree.Val(name):
            return [], {(VALUE, name): SKIPPED}
        case tree.Types():
            return [], skipped_types(item, path)
        case tree.ExceptionDecl():
            return [], exception_entries(item, SKIPPED)
        case tree.ModuleTypeDecl(name):
            return [], {(SIGNATURE, name): SKIPPED}
        case tree.Module(name):
            return lets, {(MODULE, name): Module(anything)} if name else {}
    return lets, anything


def escape(module: Module | Functor, span: Span) -> list[typed.Let]:
    """Hands the values of a module to code that is not checked."""
    uses = _variables(_Mentions().in_module(module), span)
    return [_unknown(ANY, uses, span)] if uses else []


def functors_in(span: Span, scope: Scope) -> list[Functor]:
    """Those with a body that the unchecked code at `span` may apply."""
    mentions = _Mentions()
    list(mentions.in_text(span, scope))
    return mentions.functors


def unchecked_code(span: Span) -> typed.Let:
    """It is given nothing, but may write or call all that escaped before."""
    return _unknown(ANY, (), span)


def unknown_client(name: str, module: Module, span: Span) -> typed.Unknown:
    """What the unchecked code at `span` may do with the module that it knows by this name."""
    uses = _variables(_Mentions().in_text(span, Scope({(MODULE, name): module})), span)
    return typed.Unknown(uses, Con(UNIT), span)


def _anything(name: str, span: Span) -> Binder:
    variable = TypeVar(GENERIC)
    return Binder(name, variable, span, (variable,))


def _variables(binders: Iterator[Binder], span: Span) -> tuple[typed.Variable, ...]:
    return tuple(mention(binder, span) for binder in dict.fromkeys(binders))


def _unknown(pattern: typed.Pattern, uses: tuple[typed.Variable, ...], span: Span) -> typed.Let:
    type = pattern.binder.type if isinstance(pattern, typed.PBind) else Con(UNIT)
    return typed.Let(False, (typed.Binding(pattern, typed.Unknown(uses, type, span), span),))


class _Mentions:
    """Finds the program's values that some code may reach, erring towards more."""

    def __init__(self) -> None:
        self._seen: set[Module | Functor] = set()
        self.functors: list[Functor] = []

    def in_text(self, span: Span, scope: Scope) -> Iterator[Binder]:
        if neighbours := scope.find(NEIGHBOURS, "", span):
            neighbours.unchecked(span)
        text = span.text
        words = dict.fromkeys(re.findall(_WORD, text))
        words |= {module: None for module, opening in _INDEXERS.items() if opening in text}
        symbols = " ".join(re.findall(_SYMBOLS, text))
        for entries in scope.layers():
            for (namespace, name), entry in entries.items():
                if namespace is VALUE:
                    if name in words or _may_be_operator_of(name, symbols):
                        yield from self._in_entry(entry)
                elif namespace is MODULE and name in words:
                    yield from self._in_entry(entry, _selected(name, text))

    def in_module(self, module: Module | Functor, only: set[str] | None = None) -> Iterator[Binder]:
        if module in self._seen:
            return
        if only is None:
            self._seen.add(module)
        if isinstance(module, Module):
            for (_, name), entry in module.entries.items():
                if only is None or name in only:
                    yield from self._in_entry(entry)
        elif module.sealed:
            yield from self.in_module(module.sealed)
        elif module.body:
            self._seen.add(module)
            self.functors.append(module)
            yield from self.in_text(module.body.span, module.scope)

    def _in_entry(self, entry: object, only: set[str] | None = None) -> Iterator[Binder]:
        if isinstance(entry, Restricted | Narrowed):
            entry = entry.target
        if isinstance(entry, Binder):
            yield entry
        elif isinstance(entry, Module | Functor):
            yield from self.in_module(entry, only)


def _may_be_operator_of(name: str, symbols: str) -> bool:
    """`let*`, `~-` and `.%()` are not written as they are named."""
    if name[-1:].isalnum() or name[-1:] in "_'":
        return False
    symbol = re.search(_SYMBOLS, name.removeprefix("~") or name)
    return symbol is not None and symbol[0] in symbols


def _selected(module: str, text: str) -> set[str] | None:
    """The members that the text names, or None if it may use the module in any other way."""
    members = re.findall(rf"\b{module}(?![\w'])(?:\.({_WORD}))?", text)
    return set(members) if members and all(members) and module not in _INDEXERS else None
