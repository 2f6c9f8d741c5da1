"""Testing refinements and declared invariants on the values of a run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from liquid.base.record import replaced
from liquid.base.source import readable
from liquid.core import tree as core
from liquid.logic import terms
from liquid.logic.horn import Check
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.typed.walk import nodes
from liquid.witness.demands import Demand
from liquid.witness.formulas import INDEX, Evaluator, Names
from liquid.witness.machine import Machine
from liquid.witness.notation import show
from liquid.witness.values import Abandon, Broken, Data, Struct, Value, components

NOT_ADMITTED = "the annotations do not admit this run"


class Claims:
    """Tests predicates in one state. A false one fails the check `giver`. If that is None, the
    search made the value, and the run is abandoned as inadmissible."""

    def __init__(self, m: Machine, program: core.Program, giver: Check | None) -> None:
        self._m = m
        self._program = program
        self._evaluator = Evaluator(m, program.measures)
        self.giver = giver

    @cached_property
    def _demand(self) -> Demand:
        return Demand(self._m, self._program.measures)

    def uphold(self, value: Struct | Data) -> None:
        decl = value.decl if isinstance(value, Struct) else value.shape.owner
        if invariant := decl and not decl.foreign and self._program.invariants.get(decl):
            self.require(invariant.predicate, {invariant.name: value})

    def require(self, predicate: Formula, names: Names, node: Data | None = None) -> None:
        """Tests each conjunct. `node` is the data whose fields they are about, for the message."""
        if isinstance(predicate, syntax.Binary) and predicate.operators == ("&&",):
            self.require(predicate.left, names, node)
            self.require(predicate.right, names, node)
        elif self.giver is None and self._m.demanding:
            self._record(predicate, names)
        elif not self._evaluator.value(predicate, names):
            if self.giver is None:
                raise Abandon(NOT_ADMITTED)
            raise Broken(self._m.failure(self.giver, self._complaint(predicate, names, node)))

    def _record(self, predicate: Formula, names: Names) -> None:
        """Records a constraint on the inputs. The run goes on if it is false, to collect all."""
        m, tracing = self._m, self._m.tracing
        m.tracing = False
        fact, holds = self._demand.term(predicate, names), self._evaluator.value(predicate, names)
        m.tracing = tracing
        if not holds and not m.unmet:
            m.note(terms.negate(fact), (predicate, False))
        (m.met if holds else m.unmet).append(fact)
        if fact is terms.FALSE:  # no choice of integers would help
            raise Abandon(NOT_ADMITTED)

    def _complaint(self, predicate: Formula, names: Names, node: Data | None) -> str:
        variables, measured = {}, {}
        for part in nodes(predicate):
            match part:
                case syntax.Name(name) if name in names or (name == "index" and INDEX in names):
                    variables[name] = show(self._evaluator.value(part, names), depth=4)
                case syntax.Call(function, (syntax.Name(name),)) if part is not predicate:
                    if self._evaluator.measure_named(function, names.get(name)):
                        measured[f"{function} {name}"] = _shown(self._evaluator.value(part, names))
        message = f"`{readable(' '.join(predicate.span.text.split()))}` is false"
        if variables:
            message += f" when {_listed(variables)}"
        if measured:
            message += f", so that {_listed(measured)}"
        return message + (f", in {show(node, depth=4)}" if node else "")


def pack(m: Machine, program: core.Program, held: Sequence[Value], moment: str) -> None:
    """Tests the unpacked records as control passes to the client, which has the values `held`.

    A broken one fails at its last write. One that the client cannot reach stays unpacked.
    """
    for key, (record, write) in list(m.unpacked.items()):
        try:
            Claims(m, program, write.check).uphold(record)
            del m.unpacked[key]
        except Broken as broken:
            if _reaches(m, held, record):
                message = f"{broken.failure.message}, as {moment}"
                raise Broken(replaced(write, message=message)) from None


def _reaches(m: Machine, roots: Sequence[Value], target: Value) -> bool:
    pending, seen = list(roots), set[int]()
    while pending and id(target) not in seen:
        value = pending.pop()
        if not isinstance(value, int) and id(value) not in seen:
            m.spend(1)
            seen.add(id(value))
            pending += components(value)
    return id(target) in seen


def _listed(values: dict[str, str]) -> str:
    return " and ".join([f"{name} is {value}" for name, value in values.items()])


def _shown(value: Value) -> str:
    if type(value) is not dict:
        return show(value)
    items = list(value.values())
    items = sorted(items) if all(isinstance(each, int) for each in items) else items
    return f"{{{', '.join(map(show, items))}}}"
