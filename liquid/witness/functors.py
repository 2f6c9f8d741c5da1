"""What a run needs to know of functors, which the core language no longer has."""

from __future__ import annotations

import re
from collections.abc import Sequence

from liquid.core.tree import Definition
from liquid.ml.walking import nodes
from liquid.source import Source, Span
from liquid.syntax import tree
from liquid.syntax.parser import parse_program
from liquid.witness.values import Abandon

_APPLICATION = r"\bmodule\s+([\w']+)\s*=\s*(?:Stdlib\.)?(?:Map|Set|Hashtbl)\.Make\s*\(?\s*\Z"
_LIBRARY = ("Map.Make", "Set.Make", "Hashtbl.Make")
_DECLARATION = r"\bfunctor\b|\bmodule\s+(?:rec\s+)?[\w']+\s*\("


def library_application(argument: Span) -> str | None:
    """The name `M`, if the span is the argument in `module M = Map.Make (...)` or the like."""
    found = re.search(_APPLICATION, argument.source.text[: argument.start][-200:])
    return found[1] if found else None


def executed(definitions: Sequence[Definition], source: Source | None = None) -> list[Definition]:
    """Those of one file that run. A functor that the file never applies is checked after the rest
    of it, as are the functors that this one applies, but none of that runs."""
    own = list(definitions)
    source = source or next((each.span.source for each in own if each.span), None)
    if source is None or not re.search(_DECLARATION, source.text):
        return own
    parts = list(nodes(parse_program(source).items))
    functors = [p for p in parts if isinstance(p, tree.Module) and _is_functor(p.body)]
    applications = [p for p in parts if isinstance(p, tree.ModuleApply) and not _is_library(p)]
    applied = {p.functor.path[-1] for p in applications if isinstance(p.functor, tree.ModulePath)}
    mentioned = {p.path[-1] for p in parts if isinstance(p, tree.ModulePath) and len(p.path) == 1}
    names = [each.name for each in functors]
    idle = [each.body.span for each in functors if each.name not in applied | mentioned]
    unclear = len(set(names)) < len(names) or not applied.issuperset(mentioned.intersection(names))
    unclear = unclear or any(_within(each.span, idle) for each in applications)
    bodies = [part.body.span for part in parts if isinstance(part, tree.Functor)]
    applies = not all(_within(each.span, bodies) for each in applications)
    while own and (span := own[-1].span) and (span.source is not source or _within(span, bodies)):
        if applies and not _within(span, idle):
            if unclear:
                raise Abandon("it is not clear whether this instance of a functor runs")
            break
        own.pop()
    return own


def _is_library(application: tree.ModuleApply) -> bool:
    functor = application.functor
    return isinstance(functor, tree.ModulePath) and ".".join(functor.path[-2:]) in _LIBRARY


def _is_functor(module: tree.ModuleExpr) -> bool:
    while isinstance(module, tree.Sealed):
        module = module.module
    return isinstance(module, tree.Functor)


def _within(inner: Span, outers: Sequence[Span]) -> bool:
    return any(
        inner.source is outer.source and outer.start <= inner.start <= inner.end <= outer.end
        for outer in outers
    )
