"""Inferring one text of the file, with only some of its annotations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.driver.inputs import Input
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.options import Options
from liquid.syntax import tree
from liquid.tools.optimize.twins import Place
from liquid.typed import tree as typed
from liquid.typed.primitives import PRIMITIVES
from liquid.typed.types import Arrow, Type, expand
from liquid.typed.unification import describe
from liquid.typed.walk import nodes

Claim = tree.Val | tree.Invariant  # the annotations that a proof could take on trust


class _Variant(Project):
    def __init__(self, given: Input, options: Options, keep: Callable[[Claim], bool]) -> None:
        self._given, self._keep = given, keep
        path = given.program.path  # `file_obstacles` looks for what hides the library
        super().__init__([path], options, {path: ""}, library_first=True)

    def _infer(self, unit: Unit) -> None:
        """Claims go before inference, since a `val` can also narrow an ML type."""
        unit.parse(self._given)
        unit.file = tree.File(unit.file.items, self._kept(unit.file.annotations))
        unit.side = self._kept(unit.side)
        self._ml.clients_apply_functors = True
        super()._infer(unit)

    def _kept(self, annotations: Sequence[tree.Annotation]) -> tuple[tree.Annotation, ...]:
        return tuple([a for a in annotations if not isinstance(a, Claim) or self._keep(a)])


def only_unit(project: Project) -> Unit:
    (unit,) = project.units
    if unit.error:
        raise InputError(unit.error.message, unit.error.span)
    return unit


def load(given: Input, options: Options, keep: Callable[[Claim], bool] = lambda _: False) -> Unit:
    return only_unit(_Variant(given, options, keep))


def with_text(given: Input, text: str) -> Input:
    return replaced(given, program=Source(given.program.path, text.encode("latin-1")))


def place_of(span: Span) -> Place:
    return span.start, span.end


def meanings(unit: Unit) -> dict[Place, list[typed.Binder | typed.External]]:
    """What each name stands for. In a functor, that can differ with each application."""
    written = {place_of(each.span) for each in variables(unit)}
    found: dict[Place, list[typed.Binder | typed.External]] = defaultdict(list)
    for node in nodes(unit.typed.items):
        if isinstance(node, typed.Variable) and place_of(node.span) in written:
            found[place_of(node.span)] += [node.target] * (node.target not in PRIMITIVES)
    return found


def variables(unit: Unit) -> list[tree.Variable]:
    """Those in the file's own text, in the order of the tree, which rewriting keeps."""
    found = [node for node in nodes(unit.file.items) if isinstance(node, tree.Variable)]
    return [each for each in found if each.span.source is unit.given.program]


def relabelled(unit: Unit) -> set[Place]:
    """The names that an `external` has given labels, which reorder their arguments."""

    def labels(type: Type) -> list[str]:
        head = expand(type)
        return [head.label, *labels(head.result)] if isinstance(head, Arrow) else []

    return {
        place_of(node.span)
        for node in nodes(unit.typed.items)
        if isinstance(node, typed.Variable)
        and any(a != b for a, b in zip(labels(node.type), labels(node.target.type), strict=False))
    }


def exported_types(unit: Unit) -> dict[str, list[str]]:
    return {name: list(describe(type)) for name, type in unit.typed.exported_types.items()}


def claims(unit: Unit) -> list[Claim]:
    return [each for each in (*unit.file.annotations, *unit.side) if isinstance(each, Claim)]
