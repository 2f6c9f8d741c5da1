"""What a run needs to know of functors, which the core language no longer has."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from liquid.core.tree import Definition
from liquid.ml.walking import nodes
from liquid.source import Source, Span
from liquid.syntax import tree
from liquid.syntax.parser import parse_program

_APPLICATION = r"\bmodule\s+([\w']+)\s*=\s*(?:Stdlib\.)?(?:Map|Set|Hashtbl)\.Make\s*\(?\s*\Z"
_DECLARATION = r"\bfunctor\b|\bmodule\s+(?:rec\s+)?[\w']+\s*\("


def library_application(argument: Span) -> str | None:
    """The name `M`, if the span is the argument in `module M = Map.Make (...)` or the like."""
    found = re.search(_APPLICATION, argument.source.text[: argument.start][-200:])
    return found[1] if found else None


def executed(definitions: Sequence[Definition]) -> list[Definition]:
    """A functor that is never applied is checked after the rest of its file, but it never runs."""
    result: list[Definition] = []
    seen = set()
    for source, group in groupby(definitions, lambda each: each.span and each.span.source):
        own = list(group)
        if source and source not in seen and re.search(_DECLARATION, source.text):
            bodies = _bodies_unless_all_applied(source)
            while own and any(_within(own[-1].span, body) for body in bodies):
                own.pop()
        seen.add(source)
        result += own
    return result


def _bodies_unless_all_applied(source: Source) -> list[Span]:
    parts = list(nodes(parse_program(source).items))
    bodies = [part.body.span for part in parts if isinstance(part, tree.Functor)]
    applied = {
        part.functor.path[-1]
        for part in parts
        if isinstance(part, tree.ModuleApply) and isinstance(part.functor, tree.ModulePath)
    }
    names = [p.name for p in parts if isinstance(p, tree.Module) and _is_functor(p.body)]
    return [] if len(set(names)) == len(names) and applied.issuperset(names) else bodies


def _is_functor(module: tree.ModuleExpr) -> bool:
    while isinstance(module, tree.Sealed):
        module = module.module
    return isinstance(module, tree.Functor)


def _within(inner: Span | None, outer: Span) -> bool:
    return inner is not None and outer.start <= inner.start <= inner.end <= outer.end
