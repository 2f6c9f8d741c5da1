"""Skipping unsupported code: the names that it may define, and the values that it may use."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.patterns import ANY
from liquid.ml.variables import mention
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.declarations import exception_entries, skipped_types
from liquid.typed.errors import UnsupportedError
from liquid.typed.scope import (
    ANYTHING,
    GENERATED,
    MODULE,
    NEIGHBOURS,
    SIGNATURE,
    SKIPPED,
    VALUE,
    Entries,
    Functor,
    Key,
    Module,
    Namespace,
    Narrowed,
    Restricted,
    Scope,
    Skipped,
    may_lack,
    qualified,
    target_of,
    unknown_module,
)
from liquid.typed.tree import Binder, External
from liquid.typed.types import GENERIC, UNIT, Con, Doubt, Type, TypeVar
from liquid.typed.unification import cast_doubt
from liquid.typed.walk import nodes

_Target = Binder | External

_WORD = r"[A-Za-z_\xc0-\xff][\w'\x80-\xff]*"
_SYMBOLS = r"[-!$%&*+/:<=>?@^|~#.]+"
_PPX = r"\[%|\[@@deriving|\b(let|match|fun|function|if|try|type|module|begin)%"
# `a.(i)` means `Array.get a i`. A comment may stand after the dot.
_INDEXERS = {"Array": r"\.\s*\(", "String": r"\.\s*(\[|\(\*)", "Bigarray": r"\.\s*(\{|\(\*)"}
_SHORT_CIRCUITS = ("&&", "&", "||", "or")

# The names, also used by the library, that derivers give to the functions for a type `t`.
_FOR_T = frozenset("compare equal hash pp show min max make create map iter fold all".split())
_BY_PPX = Skipped("may be defined by a ppx, which is not supported")


def skip_item(item: tree.Item, scope: Scope, path: tree.Path) -> tuple[list[typed.Let], Entries]:
    entries = skipped_names(item, list(scope.layers()), path)
    if isinstance(item, tree.Val | tree.Types | tree.ExceptionDecl | tree.ModuleTypeDecl):
        return [], entries
    uses = _variables(_Mentions().in_code(item, scope), item.span)
    _leave_open(_doubt(item.span), uses)
    binders = [entry for entry in entries.values() if isinstance(entry, Binder)]
    patterns: list[typed.Pattern] = [typed.PBind(binder, ANY) for binder in binders]
    return [_unchecked(pattern, uses, item.span) for pattern in patterns or [ANY]], entries


def skipped_names(
    item: tree.Item | tree.SignatureItem, around: Iterable[Entries], path: tree.Path
) -> Entries:
    """The names that the item may define. `around` has those that a ppx may define again."""
    match item:
        case tree.Let(_, bindings):
            parts = nodes(tuple(binding.pattern for binding in bindings))
            names = {p.name: p.span for p in parts if isinstance(p, tree.PVariable | tree.PAlias)}
            return {(VALUE, n): _anything(qualified(path, n), at) for n, at in names.items()}
        case tree.Eval():
            return {}
        case tree.Val(name):
            return {(VALUE, name): replaced(SKIPPED, used=False)}
        case tree.Types():
            return skipped_types(item, path)
        case tree.ExceptionDecl():
            return exception_entries(item, SKIPPED)
        case tree.ModuleTypeDecl(name):
            return {(SIGNATURE, name): SKIPPED}
        case tree.Module(name) | tree.ModuleDecl(name):
            return {(MODULE, name): unknown_module()} if name else {}
        case tree.RecursiveModules(modules):
            return {(MODULE, tree.plain(name)): unknown_module() for name, _ in modules}
        case tree.Derived(like=(tree.Types() as types,)):
            keys = [key for entries in around for key in entries if _may_derive(types, item, key)]
            return dict.fromkeys([*keys, (GENERATED, "")], _BY_PPX)
        case tree.Unsupported(like=like) if like is not None:
            entries: Entries = {(GENERATED, ""): _BY_PPX} if isinstance(item, tree.Extended) else {}
            for each in like:
                entries |= skipped_names(each, around, path)
            return entries
    why = f"may come from `{item.span.snippet}`, which is not supported"
    return {(ANYTHING, ""): Skipped(why, used=False)}


def _may_derive(types: tree.Types, item: tree.Derived, key: Key) -> bool:
    """Whether a deriver may define the name, after a type, a field, a constructor or itself."""
    namespace, name = key
    members = [each for decl in types.decls for each in (decl.fields or decl.constructors or ())]
    if namespace is not VALUE:
        return False
    if name in item.derivers or _is_derived(name, [decl.name for decl in types.decls]):
        return True
    bare = name.removeprefix("set_").removeprefix("is_")
    return any(each.name.lower() in (name, bare) for each in members)


def skip_expression(expr: tree.Expr, expected: Type, scope: Scope) -> typed.Unchecked | None:
    """Replaces an expression by unchecked code. Returns None if more must be skipped: for a
    function (it is generalised), a lazy operator, or a mention of a functor."""
    if isinstance(expr, tree.Fun | tree.Function):
        return None
    if isinstance(expr, tree.Variable) and expr.path[-1] in _SHORT_CIRCUITS:
        return None
    mentions = _Mentions()
    uses = _variables(mentions.in_code(expr, scope), expr.span)
    if mentions.functors:
        return None
    doubt = _doubt(expr.span)
    _leave_open(doubt, uses)
    named = scope.variables.names if scope.variables else {}
    for type in (expected, *[named[name] for name in named if f"'{name}" in expr.span.text]):
        cast_doubt(doubt, type)
    return typed.Unchecked(uses, expected, expr.span)


def _doubt(span: Span) -> Doubt:
    return Doubt(f"`{span.snippet}`, which is not checked")


def _leave_open(doubt: Doubt, uses: Iterable[typed.Variable]) -> None:
    """Casts doubt on the types of the uses, which the skipped code might have constrained."""
    for use in uses:
        cast_doubt(doubt, use.type)


def escape(module: Module | Functor, span: Span, runs: bool = True) -> list[typed.Let]:
    """Hands the values of a module to code that is not checked."""
    uses = _variables(_Mentions().in_module(module), span)
    return [_unchecked(ANY, uses, span, runs)] if uses else []


def in_doubt(module: Module, included: Entries) -> Module:
    """The members that an `include` replaces under some versions of OCaml, but not under all."""
    own = module.entries
    return Module({k: own[k] for k in own if may_lack(included, k) and not may_lack(own, k)})


def functors_in(item: tree.Item, scope: Scope) -> list[Functor]:
    """The functors with a body that the item may apply, if it is not checked."""
    mentions = _Mentions()
    list(mentions.in_code(item, scope))
    return mentions.functors


def functors_of(module: Module | Functor) -> list[Functor]:
    """The functors with a body that unchecked code may apply if it has the module."""
    mentions = _Mentions()
    list(mentions.in_module(module))
    return mentions.functors


def unchecked_code(span: Span) -> typed.Let:
    """Unchecked code that gets no values, but may write or call all that escaped before."""
    return _unchecked(ANY, (), span)


def unknown_client(name: str, module: Module, span: Span) -> tuple[typed.Unchecked, list[Functor]]:
    """What the unchecked code at `span` may do with the module that it knows by this name, and
    which functors it may apply."""
    mentions = _Mentions()
    uses = _variables(mentions.in_text(span, Scope({(MODULE, name): module})), span)
    return typed.Unchecked(uses, Con(UNIT), span), mentions.functors


def _anything(name: str, span: Span) -> Binder:
    variable = TypeVar(GENERIC, doubt=Doubt(f"`{name}`, whose definition is not supported"))
    return Binder(name, variable, span, (variable,))


def _variables(binders: Iterable[_Target], span: Span) -> tuple[typed.Variable, ...]:
    return tuple(mention(binder, span) for binder in dict.fromkeys(binders))


def _unchecked(
    pattern: typed.Pattern, uses: tuple[typed.Variable, ...], span: Span, runs: bool = True
) -> typed.Let:
    type = pattern.binder.type if isinstance(pattern, typed.PBind) else Con(UNIT)
    code = typed.Unchecked(uses, type, span, runs)
    return typed.Let(False, (typed.Binding(pattern, code, span),))


class _Mentions:
    """Finds the program's values that some code may reach, erring towards more."""

    def __init__(self) -> None:
        self._seen: set[Module | Functor] = set()
        self.functors: list[Functor] = []

    def in_code(
        self, code: tree.Item | tree.Expr | tree.ModuleExpr, scope: Scope
    ) -> Iterator[_Target]:
        """The compiler's tree has every name. Ours lacks those in what the parser has skipped."""
        if not scope.compiled:
            yield from self.in_text(code.span, scope)
        for node in nodes(code) if scope.compiled else ():
            if isinstance(node, tree.Variable | tree.ModulePath):
                namespace: Namespace[Any] = VALUE if isinstance(node, tree.Variable) else MODULE
                with suppress(InputError, UnsupportedError):  # the code itself defines it
                    yield from self._in_entry(scope.lookup(namespace, node.path, node.span))

    def in_text(self, span: Span, scope: Scope) -> Iterator[_Target]:
        if neighbours := scope.find(NEIGHBOURS, "", span):
            neighbours.unchecked(span)
        text = span.text
        if text.startswith("#"):  # a file that the toplevel loads may use any name
            for entries in scope.layers():
                yield from self.in_module(Module(entries))
        words = words_in(text)
        if re.fullmatch(rf"([A-Z][\w']*\.)+{_WORD}", text):  # `M.x` does not mean `x`
            words = {text.partition(".")[0]: None}
        by_ppx = re.search(_PPX, text)
        symbols = " ".join(re.findall(_SYMBOLS, text))
        for entries in scope.layers():
            for (namespace, name), entry in entries.items():
                if namespace is VALUE:
                    if (
                        name in words
                        or _may_be_operator_of(name, symbols)
                        or (by_ppx and _is_derived(name, words))
                    ):
                        yield from self._in_entry(entry)
                elif namespace is MODULE and name in words:
                    yield from self._in_entry(entry, None if by_ppx else _selected(name, text))

    def in_module(
        self, module: Module | Functor, only: set[str] | None = None
    ) -> Iterator[_Target]:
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
            yield from self.in_code(module.body, module.scope)

    def _in_entry(self, entry: object, only: set[str] | None = None) -> Iterator[_Target]:
        if isinstance(entry, Binder | Restricted | Narrowed):
            target = target_of(entry)
            if isinstance(target, Binder) or (isinstance(entry, Restricted) and entry.fallible):
                yield target
        elif isinstance(entry, Skipped):
            entry.used = True
        elif isinstance(entry, Module | Functor):
            yield from self.in_module(entry, only)


def words_in(text: str) -> dict[str, None]:
    """The names that the text may use, with the modules that its syntax implies."""
    words = re.findall(_WORD, text)
    # In `f 'a'x`, the `x` is a name of its own.
    words += [word[at.end() :] for word in words if "'" in word for at in re.finditer("'", word)]
    words += [module for module, syntax in _INDEXERS.items() if re.search(syntax, text)]
    words += ["Let_syntax"] if re.search(_PPX, text) else []
    return dict.fromkeys(words)


def _is_derived(name: str, types: Collection[str]) -> bool:
    """Whether it is named as a ppx names the functions for one of the types: `pp_tree`."""
    if name in _FOR_T:
        return "t" in types
    cuts = [at for at, letter in enumerate(name) if letter == "_"]
    return any(name[:at] in types or name[at + 1 :] in types for at in cuts)


def _may_be_operator_of(name: str, symbols: str) -> bool:
    """Whether the symbols may use the operator: `let*`, `~-` and `.%()` are written differently."""
    if name[-1:].isalnum() or name[-1:] in "_'":
        return False
    symbol = re.search(_SYMBOLS, name.removeprefix("~") or name)
    return symbol is not None and symbol[0] in symbols


def _selected(module: str, text: str) -> set[str] | None:
    """The members that the text names, or None if it may use the module in any other way."""
    members = re.findall(rf"\b{module}(?![\w'])(?:\.({_WORD}))?", text)
    return set(members) if members and all(members) and module not in _INDEXERS else None
