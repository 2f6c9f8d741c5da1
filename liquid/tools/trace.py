"""`liquid check --trace`: the templates, the constraints and each step of weakening."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.driver.escalation import first_encoding
from liquid.driver.program import Slice
from liquid.explain.names import Names
from liquid.explain.places import Places, kvars_of, quote
from liquid.logic.horn import Context, KApp, KVar
from liquid.logic.terms import FALSE, TRUE, Term, Var, conjuncts, subterms
from liquid.refine.types import Function, Refined, Tuple
from liquid.solve.evidence.inquiry import Inquiry
from liquid.solve.evidence.steps import Steps
from liquid.typed import types as ml
from liquid.typed.printing import PARAMETER, TypePrinter

MAX_LISTED = 16
MAX_PREMISES = 24


def kappa(kvar: KVar) -> str:
    return f"κ{kvar.number}"


class Trace:
    def __init__(self, slice: Slice) -> None:
        self._paths = [unit.path for unit in slice.units]
        self._problem = slice.problem(first_encoding(slice))
        self._system = system = self._problem.constraints.system
        self._places = Places(self._problem.constraints, slice.units[-1].given.program)
        self._names = {each: Names.of(each) for each in system.kvars}
        self._numbers = {clause: f"c{index}" for index, clause in enumerate(system.clauses, 1)}
        solver = self._problem.solver()
        self._steps = Steps(solver)
        self._failures = {each.goal: each for each in solver.first_strategy(system.goals)}
        self._inquiry = Inquiry(solver)
        self._cut = [each for each in system.kvars if not self._inquiry.is_eliminated(each)]
        solver.fixpoint.solve(self._cut)

    def lines(self) -> Iterator[str]:
        yield f"Trace of {', '.join(self._paths)}"
        for title, section in (
            ("Templates: each κ is a refinement to be inferred", self._templates),
            ("Constraints: what is known ⊢ what must follow", self._constraints),
            ("Candidates: each κ starts as the conjunction of all of its own", self._candidates),
            (
                "Weakening: a counter-model to a constraint drops what is false in it",
                self._weakening,
            ),
            ("Solution", self._solution),
            ("Checks", self._checks),
        ):
            if body := [f"  {line}" for line in section()]:
                yield from ("", title, *body)
        yield ""

    def _templates(self) -> Iterator[str]:
        for binder, versions in self._problem.constraints.functions.items():
            for version in versions:
                if isinstance(version.value, Function):
                    yield f"{binder.name} : {_template(version.value, binder.type, TypePrinter())}"
        for kvar, names in self._names.items():
            params = ", ".join(map(names, _in_written_order(kvar)))
            yield f"{kappa(kvar)}({params}): {self._places.meaning(kvar)}"

    def _constraints(self) -> Iterator[str]:
        for clause, number in self._numbers.items():
            yield f"{number}: {self._places.clause(clause)}"
            yield f"    {self._sequent(clause.context, clause.head)}"

    def _candidates(self) -> Iterator[str]:
        for kvar in self._system.kvars:
            if kvar in self._cut:
                yield f"{kappa(kvar)}: {self._list(self._steps.initial(kvar), kvar)}"
            else:
                yield f"{kappa(kvar)} is eliminated: it is the disjunction of its constraints"

    def _weakening(self) -> Iterator[str]:
        for index, step in enumerate(self._steps.taken, 1):
            kvar = step.clause.head.kvar
            names = self._names[kvar]
            order = {each: place for place, each in enumerate(_in_written_order(kvar))}
            probes = sorted(
                step.model,
                key=lambda p: order.get(p, len(order)) if isinstance(p, Var) else len(order) + 1,
            )
            model = ", ".join([names.valued(each, step.model[each]) for each in probes])
            allows = f"allows {model}" if model else "can be reached"
            yield f"{index}. {self._numbers[step.clause]} {allows}"
            yield f"    {kappa(kvar)} drops {self._list(step.dropped, kvar)}"
            yield f"    {kappa(kvar)} := {names.show(*step.left)}"
        if self._cut:
            yield "Every constraint now holds."

    def _solution(self) -> Iterator[str]:
        fixpoint = self._inquiry.fixpoint
        for kvar in self._cut:
            facts = sorted(fixpoint.solved(kvar), key=lambda each: len(subterms(each)))
            bounds = [each.bounds for fact in facts for each in fact.variables]
            said = self._names[kvar].show(*self._inquiry.irredundant(facts, bounds))
            spent = ", since its budget ran out" * (kvar in fixpoint.abandoned)
            yield f"{kappa(kvar)} = {said}{spent}"

    def _checks(self) -> Iterator[str]:
        for goal in self._system.goals:
            span = goal.check.span
            outcome = "does not follow" if goal in self._failures else "follows"
            if goal in self._failures and self._failures[goal].gave_up:
                outcome = "is not decided"
            yield f"{quote(span)} on {self._places.line(span)} ({goal.check.kind}): {outcome}"
            yield f"    {self._sequent(goal.context, goal.claim)}"
        if self._failures:
            yield "That was the first strategy. Richer candidates and a search for a run come next."

    def _sequent(self, context: Context, head: Term) -> str:
        names = Names(context)
        if isinstance(head, KApp):
            names.hint(head)
        steps = [step for step in context.ancestry() if not step.binds and step.fact is not TRUE]
        facts = [each for step in steps[:MAX_PREMISES][::-1] for each in conjuncts(step.fact)]
        facts = [each for each in facts if names.merged(each) is not TRUE]
        said = ["..."] * (len(steps) > MAX_PREMISES) + [self._fact(each, names) for each in facts]
        return f"{', '.join(dict.fromkeys(said))} ⊢ {self._fact(head, names)}".lstrip()

    def _fact(self, fact: Term, names: Names) -> str:
        if not isinstance(fact, KApp):
            return names.show(fact)
        actuals = dict(zip(fact.kvar.params, fact.args, strict=True))
        args = [names.show(actuals[each]) for each in _in_written_order(fact.kvar)]
        return f"{kappa(fact.kvar)}({', '.join(args)})"

    def _list(self, facts: Sequence[Term], kvar: KVar) -> str:
        said = [self._names[kvar].show(each) for each in facts if each is not FALSE]
        said = ["false"] * (FALSE in facts) + said
        more = f", and {len(said) - MAX_LISTED} more" * (len(said) > MAX_LISTED)
        return ", ".join(said[:MAX_LISTED]) + more


def _in_written_order(kvar: KVar) -> list[Var]:
    return sorted(kvar.params, key=lambda each: each.number)


def _template(function: Function, type: ml.Type, printer: TypePrinter) -> str:
    """The parameters share one κ, which is written on the last."""
    params, parts = function.domain.shape, []
    assert isinstance(params, Tuple)
    for index, (name, value) in enumerate(zip(function.names, params.items, strict=True), 1):
        arrow = ml.expand(type)
        if not isinstance(arrow, ml.Arrow):
            return printer.show(type)
        if isinstance(value, Function):
            part = f"({_template(value, arrow.param, printer)})"
        else:
            part = printer.show(arrow.param, PARAMETER)
        own = name if isinstance(name, str) else ""
        if index == len(params.items) and function.domain.facts:
            parts.append(_refined(own or "arg", part, function.domain))
        else:
            parts.append(f"{own}:{part}" if own else part)
        type = arrow.result
    if isinstance(function.result.shape, Function):
        return " -> ".join([*parts, _template(function.result.shape, type, printer)])
    return " -> ".join([*parts, _refined("v", printer.show(type), function.result)])


def _refined(name: str, base: str, type: Refined) -> str:
    return f"{{{name}:{base} | {' && '.join(map(kappa, kvars_of(type))) or 'false'}}}"
