"""`--types`: each exported value's type in the ideal model, and whether it holds in OCaml."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from liquid.base.source import readable
from liquid.core.datatypes import Families
from liquid.describe.values import ValueTypes
from liquid.driver.program import Slice
from liquid.driver.units import Unit
from liquid.ml.program import qualifying
from liquid.refine.encoding import EVERY_OPERATION, Encoding
from liquid.report import CheckResult, Kind, Location, Refinement, Status, ValueType
from liquid.solve.solver import Strategy
from liquid.syntax import tree
from liquid.syntax.tokens import NEW
from liquid.typed.printing import TypePrinter
from liquid.typed.tree import Binder
from liquid.typed.types import Arrow, Con, Product, TypeVar, expand, resolve


def value_types(slice: Slice, refined: Iterable[Refinement]) -> dict[Unit, tuple[ValueType, ...]]:
    """Joins each exported value's ML type with its entry in `refined`, which has any order."""
    known = {(each.file, each.name): each for each in refined}
    found = {}
    for file, unit in enumerate(slice.units):
        printer, types = TypePrinter(), []
        with qualifying(slice.program.modules_seen_by(unit)):
            for name, binder in slice.exported[unit].items():
                printer.next_value()
                type, own = unit.typed.exported_types[name], known[file, name]
                skipped = unit.typed.unsupported and isinstance(resolve(type), TypeVar)
                is_class = NEW in name  # which no `val` can describe
                if unit.shows(name) and not (skipped or is_class):
                    at = Location.of(binder.span)
                    types.append(ValueType(name, printer.show(type), own.text, own.ideal_only, at))
        found[unit] = tuple(types)
    return found


def refinements(
    slice: Slice,
    strategies: Collection[Strategy],
    relational: bool,
    checks: Sequence[CheckResult] = (),
) -> tuple[Refinement, ...]:
    """Infers the exported values' types, with the `strategies` and the `relational` encoding that
    the checks needed. The encoding with overflow gets only the first strategy."""
    if not any(slice.exported.values()):
        return ()
    for_show = not relational and slice.options.discover and _yields_nodes(slice)
    for_show &= not slice.is_large
    encoding = Encoding(ideal=True, relational=relational or for_show, for_show=for_show)
    encoding = encoding.but(shallow=slice.is_large)
    ideal = _refined(slice, encoding, strategies, _specs(checks, Status.PROVED, Status.ASSUMED))
    real = ideal
    if not slice.options.ideal:
        encoding = encoding.but(ideal=False, wrapping=EVERY_OPERATION, ordered_entries=False)
        real = _refined(slice, encoding, (), _specs(checks, Status.PROVED))
    return tuple(
        Refinement(file, name, shown, shown != true)
        for file, unit in enumerate(slice.units)
        for name, shown, true in zip(slice.exported[unit], ideal[unit], real[unit], strict=True)
    )


def _yields_nodes(slice: Slice) -> bool:
    """Whether an exported function returns recursive data, whose order would be worth showing."""
    families = Families()
    exported = [binder.type for own in slice.exported.values() for binder in own.values()]
    results = [arrow.result for each in exported if isinstance(arrow := expand(each), Arrow)]
    for result in results:
        match expand(result):
            case Arrow(_, _, inner):
                results.append(inner)
            case Con(decl) if families.of(decl).recursive:
                return True
            case Con(decl, args):
                results += [*args, *[field.type for field in decl.fields or ()]]
            case Product(items):
                results += items
    return False


def _refined(
    slice: Slice, encoding: Encoding, strategies: Collection[Strategy], proved: Collection[Location]
) -> dict[Unit, list[str]]:
    problem = slice.problem(encoding, typed_values=True)
    exported = {unit: list(own.values()) for unit, own in slice.exported.items()}
    with slice.phase("types"):
        types = ValueTypes(problem, slice.core.compared, [*exported.values()], strategies)
        found = {}
        for unit, binders in exported.items():
            with qualifying(slice.program.modules_seen_by(unit)):
                inferred = types.show(binders)
            vals = _proved_vals(unit, proved)
            found[unit] = [
                vals[each] if each in vals and types.falls_short(each) else text
                for each, text in zip(binders, inferred, strict=True)
            ]
    return found


def _proved_vals(unit: Unit, proved: Collection[Location]) -> dict[Binder, str]:
    """The proved `val`s, as written. A proof may use more of a helper than its type can say."""
    annotations = (*unit.side, *unit.file.annotations)
    texts = {each.span: each.type.span.text for each in annotations if isinstance(each, tree.Val)}
    return {
        binder: " ".join(readable(texts[binder.declared.span]).split())
        for binder in unit.typed.exported.values()
        if binder.declared and binder.declared.span in texts and Location.of(binder.span) in proved
    }


def _specs(checks: Sequence[CheckResult], *statuses: Status) -> set[Location]:
    """Where each `spec` has one of the statuses. A functor has one for each application."""
    specs = [each for each in checks if each.kind is Kind.SPEC]
    return {c.location for c in specs} - {c.location for c in specs if c.status not in statuses}
