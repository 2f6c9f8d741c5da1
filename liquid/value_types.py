"""`--types`: each exported value's type in the paper's model, and whether OCaml's bears it out."""

from __future__ import annotations

from collections.abc import Collection

from liquid.explain.values import ValueTypes
from liquid.ml.printing import TypePrinter
from liquid.ml.program import qualifying
from liquid.ml.types import TypeVar, resolve
from liquid.pipeline import Pipeline
from liquid.refine.model import EVERY_OPERATION, Model
from liquid.report import ValueType
from liquid.units import Unit


def value_types(pipeline: Pipeline, rungs: Collection[str]) -> dict[Unit, tuple[ValueType, ...]]:
    """`rungs` are those that the verdict needed. OCaml's model gets only the first."""
    ideal = _refined(pipeline, Model(ideal=True), rungs)
    real = (
        ideal
        if pipeline.options.ideal
        else _refined(pipeline, Model(False, EVERY_OPERATION, False), ())
    )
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


def _refined(pipeline: Pipeline, model: Model, rungs: Collection[str]) -> dict[Unit, list[str]]:
    problem = pipeline.problem(model, typed_values=True)
    exported = {unit: list(unit.typed.exported.values()) for unit in pipeline.units}
    with pipeline.phase("types"):
        types = ValueTypes(
            problem.constraints, problem.defaults, problem.solver, [*exported.values()], rungs
        )
        found = {}
        for unit, binders in exported.items():
            with qualifying([(each.name, each.module) for each in pipeline.needs[unit]]):
                found[unit] = types.show(binders)
    return found
