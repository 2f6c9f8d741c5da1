"""OCaml that parses but is not checked."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from liquid.source import Span
from liquid.syntax.actions.basics import cover
from liquid.syntax.tree import Arm, Pattern, SignatureItem, Unsupported


def _named(what: str) -> Callable[..., Unsupported]:
    return lambda span, *_children: Unsupported(what, span)


classes = _named("classes")
coercion = _named("coercions")
existential_pattern = _named("named existential types")
extensible_types = _named("extensible types")
extension = p_extension = _named("extension nodes")
first_class_modules = _named("first-class modules")
objects = _named("objects")
recursive_modules = _named("recursive modules")
substitutions = _named("substitutions in signatures")
type_constraints = _named("type constraints")
type_pattern = _named("`#type` patterns")
with_module_type = _named("`with module type` constraints")
functor_in_path = _named("functor applications in paths")
conjunctive_type = _named("conjunctive types")


def refutation(span: Span, pattern: Pattern) -> Arm:
    return Arm(pattern, None, Unsupported("refutation arms", span))


def append_extension(
    span: Span, items: deque[SignatureItem], mark: Span, _item: SignatureItem
) -> deque[SignatureItem]:
    items.append(extension(cover(mark, span)))
    return items
