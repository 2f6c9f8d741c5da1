"""DSolve's `pred P = (v) v > 0`, which is expanded in the file or comment that declares it."""

from __future__ import annotations

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.formulas import Call, Formula, Name, renamed, rewritten, substituted


class Alias(Record):
    name: str
    variable: str
    body: Formula
    span: Span


def without_aliases(items: tuple[tree.Annotation | Alias, ...]) -> tuple[tree.Annotation, ...]:
    """Expands aliases. `P x` applies to `x`, and a bare `P` to the nearest refinement's value."""
    aliases: dict[str, Alias] = {}
    for item in items:
        if isinstance(item, Alias) and aliases.setdefault(item.name, item) is not item:
            raise InputError(f"the predicate `{item.name}` is declared twice", item.span)

    def expand_bare(node: Record, value: str) -> Record:
        if isinstance(node, Name) and (alias := aliases.get(node.name)):
            return renamed(alias.body, alias.variable, value)
        return node

    def expand(node: Record) -> Record:
        match node:
            case Call(function, (arg,)) if alias := aliases.get(function):
                return substituted(alias.body, alias.variable, lambda _: arg)
            case tree.TypeRefined(name, base, predicate, span):
                predicate = rewritten(predicate, lambda each: expand_bare(each, name))
                return tree.TypeRefined(name, base, predicate, span)
        return node

    others = tuple([item for item in items if not isinstance(item, Alias)])
    return rewritten(others, expand) if aliases else others
