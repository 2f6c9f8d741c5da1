"""`--types`: each exported value's type in the paper's model, and whether OCaml's bears it out."""

from __future__ import annotations

from collections.abc import Collection

from liquid.attempt import Attempt
from liquid.core.datatypes import Families
from liquid.explain.values import ValueTypes
from liquid.logic.horn import Check
from liquid.ml.printing import TypePrinter
from liquid.ml.program import qualifying
from liquid.ml.typed import Binder
from liquid.ml.types import Arrow, Con, Product, TypeVar, expand, resolve
from liquid.pipeline import Pipeline
from liquid.refine.model import EVERY_OPERATION, Model
from liquid.report import ValueType
from liquid.source import readable
from liquid.syntax import tree
from liquid.units import Unit


def value_types(
    pipeline: Pipeline, trusting: Attempt, distrusting: Attempt
) -> dict[Unit, tuple[ValueType, ...]]:
    """The attempts are the verdict's. The paper's model gets their rungs, and OCaml's the first."""
    deep = trusting.problem.model.deep
    for_show = not deep and pipeline.options.discover and _yields_nodes(pipeline)
    model = Model(ideal=True, deep=deep or for_show, for_show=for_show)
    ideal = _refined(pipeline, model, trusting.rungs, trusting)
    real = ideal
    if not pipeline.options.ideal:
        model = model.but(ideal=False, wrapping=EVERY_OPERATION, ordered_entries=False)
        real = _refined(pipeline, model, (), distrusting)
    found = {}
    for unit in pipeline.units:
        printer, types = TypePrinter(), []
        with qualifying([(each.name, each.module) for each in pipeline.needs[unit]]):
            for name, shown, true in zip(unit.typed.exported, ideal[unit], real[unit], strict=True):
                printer.next_value()
                type = unit.typed.exported_types[name]
                if not (
                    unit.typed.unsupported and isinstance(resolve(type), TypeVar)
                ):  # not skipped
                    types.append(ValueType(name, printer.show(type), shown, shown != true))
        found[unit] = tuple(types)
    return found


def _yields_nodes(pipeline: Pipeline) -> bool:
    """Whether an exported function returns recursive data, whose order would be worth showing."""
    families = Families()
    exported = [binder.type for unit in pipeline.units for binder in unit.typed.exported.values()]
    results = [arrow.result for each in exported if isinstance(arrow := expand(each), Arrow)]
    for result in results:
        match expand(result):
            case Arrow(_, inner):
                results.append(inner)
            case Con(decl) if families.of(decl).recursive:
                return True
            case Con(decl, args):
                results += [*args, *[field.type for field in decl.fields or ()]]
            case Product(items):
                results += items
    return False


def _refined(
    pipeline: Pipeline, model: Model, rungs: Collection[str], verdict: Attempt
) -> dict[Unit, list[str]]:
    problem = pipeline.problem(model, typed_values=True)
    exported = {unit: list(unit.typed.exported.values()) for unit in pipeline.units}
    with pipeline.phase("types"):
        types = ValueTypes(
            problem.constraints,
            pipeline.core.compared,
            problem.defaults,
            problem.solver,
            [*exported.values()],
            rungs,
        )
        found = {}
        for unit, binders in exported.items():
            with qualifying([(each.name, each.module) for each in pipeline.needs[unit]]):
                inferred = types.show(binders)
            vals = _proved_vals(unit, verdict)
            found[unit] = [
                vals[each][1] if each in vals and types.falls_short(vals[each][0]) else text
                for each, text in zip(binders, inferred, strict=True)
            ]
    return found


def _proved_vals(unit: Unit, verdict: Attempt) -> dict[Binder, tuple[Check, str]]:
    """Each with its type as written. Its proof may rest on more of a helper than a type can say."""
    annotations = (*unit.side, *unit.file.annotations)
    texts = {each.span: each.type.span.text for each in annotations if isinstance(each, tree.Val)}
    specs = {
        (c.span, c.operation): c for c in verdict.problem.constraints.checks if c.kind == "spec"
    }
    found = {}
    for binder in unit.typed.exported.values():
        spec = specs.get((binder.span, binder.name))
        text = texts.get(binder.declared.span) if binder.declared else None
        if spec and text and spec not in verdict.failures:
            found[binder] = spec, " ".join(readable(text).split())
    return found
