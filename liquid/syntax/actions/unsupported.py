"""OCaml that parses but is not checked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from liquid.base.source import Span
from liquid.syntax import tree
from liquid.syntax.actions.basics import Parsed, cover, items_of
from liquid.syntax.tree import Arm, Pattern, SignatureItem, Unsupported


def _named(what: str) -> Callable[..., Unsupported]:
    return lambda span, *_children: Unsupported(what, span)


existential_pattern = _named("named existential types")
extension = p_extension = _named("extension nodes")
first_class_modules = _named("first-class modules")
objects = _named("objects")
directive = _named("toplevel directives that may give names other meanings")
type_constraints = _named("type constraints")
conjunctive_type = _named("conjunctive types")


def effect_arm(span: Span, _keyword: Span, _pattern: Pattern, *parts: tree.Expr) -> Arm:
    return Arm(Unsupported("effect handlers", span), None, parts[-1])


# Unsupported items. Each carries stand-ins that define the same names.

Params = Sequence[tuple[str, str | None]]


def extended_item(span: Span, _mark: Span, item: Parsed[tree.Item | SignatureItem]) -> Unsupported:
    return tree.Extended("extension nodes", span, items_of(item))


def append_extension(
    span: Span, items: deque[Parsed[SignatureItem]], mark: Span, item: Parsed[SignatureItem]
) -> deque[Parsed[SignatureItem]]:
    items.append(extended_item(cover(mark, span), mark, item))
    return items


def class_name(span: Span, params: Params, name: str) -> tree.TypeDecl:
    return tree.TypeDecl(
        name, tuple(params), tree.TypeVariable(None, span), None, None, False, span
    )


def classes(span: Span, types: Sequence[tree.TypeDecl]) -> Unsupported:
    return Unsupported("classes", span, (tree.Types(True, tuple(types), span),))
