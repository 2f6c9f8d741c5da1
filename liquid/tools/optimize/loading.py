"""Inferring one text of the file, with only some of its annotations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.driver import front_ends
from liquid.driver.inputs import Input
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.ocaml.trees import Implementation
from liquid.options import FrontEnd, Options
from liquid.syntax import tree
from liquid.tools.optimize.twins import Place
from liquid.typed import tree as typed
from liquid.typed.primitives import PRIMITIVES
from liquid.typed.scope import Module
from liquid.typed.types import Arrow, Type, expand
from liquid.typed.unification import describe
from liquid.typed.walk import nodes

Claim = tree.Val | tree.Invariant  # the annotations that a proof could take on trust


class _Variant(Project):
    """The file alone, through the same front end. It knows any other module by its interface."""

    def __init__(self, original: Unit, options: Options, keep: Callable[[Claim], bool]) -> None:
        self._given, self._keep = original.given, keep
        path, own = original.path, original.compiled
        compiled = {path: replaced(own, component=None)} if own else {}
        # `file_obstacles` looks for what hides the library.
        super().__init__([path], options, library_first=True, compiled=compiled)

    def _input(self, unit: Unit) -> Input:
        return self._given

    def _parse(self, unit: Unit) -> None:
        """Claims go before inference, since a `val` can also narrow an ML type."""
        unit.parse(self._given)
        unit.file = tree.File(unit.file.items, self._kept(unit.file.annotations))
        unit.side = self._kept(unit.side)
        self._ml.clients_apply_functors = True

    def _implementation(self, module: Implementation, span: Span) -> Module | str:
        return self._compiled_interface(module.signature, span)

    def _kept(self, annotations: Sequence[tree.Annotation]) -> tuple[tree.Annotation, ...]:
        return tuple([a for a in annotations if not isinstance(a, Claim) or self._keep(a)])


def first_unit(project: Project) -> Unit:
    unit = project.units[0]
    if unit.error:
        raise InputError(unit.error.message, unit.error.span)
    return unit


def load(unit: Unit, options: Options, keep: Callable[[Claim], bool] = lambda _: False) -> Unit:
    return first_unit(_Variant(unit, options, keep))


def with_text(unit: Unit, text: str, options: Options) -> Unit:
    """The file as it would be, to be given to `load`."""
    content, compiled = text.encode("latin-1"), None
    if unit.compiled:
        options = replaced(options, front_end=FrontEnd.OCAML)
        project = front_ends.load([unit.path], options, {unit.path: content}, library_first=True)
        compiled = project.units[0].compiled
    edited = Unit(unit.path, compiled)
    edited.given = replaced(unit.given, program=Source(unit.path, content))
    return edited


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
