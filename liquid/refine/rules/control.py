"""The typing rules for branches, loops and exceptions."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, REJECTS, Effect
from liquid.core.analysis.loops import filled_arrays
from liquid.core.signatures import library_function
from liquid.core.walk import size
from liquid.logic.horn import Role, System
from liquid.logic.origins import Rule
from liquid.logic.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    add,
    at_most,
    choose,
    conjoin,
    disjoin,
    equal,
    implies,
    less,
    negate,
    number,
    subtract,
)
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import Encoding
from liquid.refine.heap.filling import Filling
from liquid.refine.joins import Invariant
from liquid.refine.rules.comparison import term_of
from liquid.refine.rules.expressions import Expressions, place_of
from liquid.refine.state import Catcher, Outcome, Setting, State, Unreachable
from liquid.refine.types import OPAQUE, Data, Refined, Scalar, Tuple
from liquid.typed import types as ml
from liquid.typed.tree import Binder

MAX_PATHS, SMALL_ARM = 4, 12
_SIDES = Rule.HOLDS, Rule.FAILS
_UNIT = ml.Con(ml.UNIT)
_INT = ml.Con(ml.INT)


class Control(Expressions):
    def __init__(
        self, program: core.Program, system: System, encoding: Encoding, measures: TrackedMeasures
    ) -> None:
        super().__init__(program, system, encoding, measures)
        self._arrivals: dict[core.Label, list[Outcome]] = {}

    def statement(
        self, statement: core.Statement, state: State, block: core.Block | None = None
    ) -> State:
        raise NotImplementedError

    def outcomes(self, node: core.Expr, state: State) -> list[Outcome]:
        try:
            match node:
                case core.Block(statements, result):  # T-Let
                    for statement in statements:
                        state = self.statement(statement, state, node)
                    return self.outcomes(result, state)
                case core.Cond():
                    with self.at(Rule.BRANCHES, node.span):
                        return self._conditional(node, state)
                case core.Dispatch():
                    return self._dispatch(node, state)
                case core.Jump(target):
                    bound = Tuple(tuple([self.bound(binder) for binder in target.binders]))
                    self._arrivals[target].append((state, bound))
                case core.For():
                    with self.at(Rule.LOOP, node.index.span):
                        return [(self._for(node, state), OPAQUE)]
                case core.While():
                    with self.at(Rule.LOOP, node.span):
                        return self._while(node, state)
                case core.Try():
                    return self._try(node, state)
                case core.Raise():
                    self._raise(node, state)
                case _:
                    return [self.synth(node, state)]
        except Unreachable:
            pass
        return []

    # Branches

    def _split(self, node: core.Expr, state: State) -> tuple[State | None, State | None]:
        """The states in which a condition has turned out true, and false."""
        match node:
            case core.Cond(((first, then),), otherwise, _, True):
                sides = zip((then, otherwise), self._split(first, state), strict=True)
                ends = [self._split(rest, start) for rest, start in sides if start]
                yes, no = [[end[side] for end in ends] for side in (0, 1)]
                with self.at(Rule.CONDITION, node.span):
                    return self._merge(state, yes), self._merge(state, no)
            case core.Apply(_, (operand,)) if (f := library_function(node)) and f.name == "not":
                return self._split(operand, state)[::-1]
        try:
            state, value = self.synth(node, state)
        except Unreachable:
            return None, None
        holds, fails = (Rule.CASE,) * 2 if isinstance(node, core.Test) else _SIDES
        with self.at(holds, place := place_of(node)):
            taken = _assuming(state, term_of(value))
        with self.at(fails, place):
            return taken, _assuming(state, negate(term_of(value)))

    def _merge(self, fork: State, states: Sequence[State | None]) -> State | None:
        ends: list[Outcome] = [(state, OPAQUE) for state in states if state]
        return self.joins.join(fork, ends, _UNIT, Role.CONNECTIVE)[0] if ends else None

    def _conditional(self, node: core.Cond, state: State) -> list[Outcome]:
        """T-If: each branch knows that its condition held and that the earlier ones did not."""
        found: list[Outcome] = []
        rest: State | None = state
        for condition, body in node.branches:
            if rest is None:
                break
            if isinstance(condition, core.Test) and isinstance(condition.heads[0], core.Interval):
                # They exclude each other anyway, and there may be a thousand of them.
                holds = term_of(self.synth(condition, state)[1])
                with self.at(Rule.CASE, place_of(condition)):
                    taken, rest = _assuming(state, holds), _assuming(rest, negate(holds))
            else:
                taken, rest = self._split(condition, rest)
            found += self.outcomes(body, taken) if taken else []
        return found + self.outcomes(node.otherwise, rest) if rest else found

    def _dispatch(self, node: core.Dispatch, state: State) -> list[Outcome]:
        """T-Match: an arm knows what holds on all the paths of the decision tree that reach it."""
        self._arrivals.update({target: [] for target, _ in node.arms})
        found = self.outcomes(node.body, state)
        for target, body in node.arms:
            arrivals = self._arrivals.pop(target)
            for together in self._grouped(arrivals, body, state):
                types = ml.Product(tuple([binder.type for binder in target.binders]))
                names = tuple([binder.name for binder in target.binders])
                with self.at(Rule.BRANCHES, place_of(node)):
                    start, bound = self.joins.join(state, together, types, Role.JOIN, names)
                start = start.but(setting=state.setting)
                assert isinstance(bound, Tuple)
                for binder, value in zip(target.binders, bound.items, strict=True):
                    if self.values[binder] is not value:
                        start = self.bind(binder, value, start)
                found += self.outcomes(body, start)
        return found

    def _grouped(self, arrivals: list[Outcome], arm: core.Expr, fork: State) -> list[list[Outcome]]:
        """A join forgets which nodes were seen, so a small arm is checked once for each path."""
        saw_nodes = self.encoding.relational and any(
            end.opened != fork.opened for end, _ in arrivals
        )
        if saw_nodes and len(arrivals) <= MAX_PATHS and size(arm) <= SMALL_ARM:
            return [[each] for each in arrivals]
        return [arrivals] if arrivals else []

    # Loops

    def _for(self, node: core.For, state: State) -> State:
        """T-For: the invariant holds of the first index, and each turn hands it to the next."""
        state, limits = self.operands([node.first, node.last], state)
        first, last = map(term_of, limits)
        low, high = (first, last) if node.upward else (last, first)
        step = number(1 if node.upward else -1)
        effects = self.effects.of(node.body)
        invariant = Invariant(self.joins, state, effects, [node.index], limits)
        invariant.establish(state, [limits[0]])
        inside, index = self.containers.arbitrary(state, _INT)
        i = term_of(index)
        within = [at_most(low, i), at_most(i, high)]
        state.setting.region.formulas += within
        ends: list[State] = []
        fillings = self._fillings(node, state)
        with suppress(Unreachable):
            with self.at(Rule.BOUNDS):
                bounded = inside.context.assume(conjoin([*within, self._counted(first, i)]))
            inside = invariant.assume([index], bounded)
            done = (low, subtract(i, ONE)) if node.upward else (add(i, ONE), high)
            for filling in fillings:
                inside = filling.so_far(inside, done, (i, i))
            ends = [
                end for end, _ in self.outcomes(node.body, self.bind(node.index, index, inside))
            ]
        for end in ends:
            with self.at(Rule.ITERATION):
                invariant.establish(end, [Scalar(add(i, step))])
        after = invariant.assume([Scalar(choose(at_most(low, high), add(last, step), first))])
        after = after.assume(implies(at_most(low, high), self._counted(first, last)))
        for filling in fillings:
            for end in ends:
                filling.iteration_ends(i, end)
            after = filling.so_far(after, (low, high))
        if ends and low == ZERO and (REJECTS in effects or ANYTHING in effects):
            return self.calls.views.after_loop(i, add(high, ONE), ends, effects, after)
        return after

    def _counted(self, first: Term, index: Term) -> Term:
        growth = self.templates.growth
        return growth.counted(first, index) if growth else TRUE

    def _fillings(self, node: core.For, state: State) -> list[Filling]:
        uses = filled_arrays(node, self.effects) if self.encoding.relational else []
        arrays = {self.bound(use.target): use for use in uses if isinstance(use.target, Binder)}
        return [
            Filling(array, self.effects.write_to(use), state, self.templates, self.subtyping)
            for array, use in arrays.items()
            if isinstance(array, Data) and array.positions
        ]

    def _while(self, node: core.While, state: State) -> list[Outcome]:
        """T-While: the invariant holds on entry and after each turn; then the condition fails."""
        invariant = Invariant(self.joins, state, self.effects.of(node))
        invariant.establish(state)
        inside, after = self._split(node.condition, invariant.assume())
        for end, _ in self.outcomes(node.body, inside) if inside else ():
            with self.at(Rule.ITERATION):
                invariant.establish(end)
        return [(after, OPAQUE)] if after else []

    # Exceptions

    def _try(self, node: core.Try, state: State) -> list[Outcome]:
        """T-Try: the handler starts from wherever the body may raise, which matters only if the
        body writes local refs. Otherwise it starts from the body's own start."""
        effects, outer = self.effects.of(node.body), state.setting
        raises: list[tuple[State, Term]] = []
        traced = any(ref in effects for ref in state.refs)
        catcher = Catcher(state.site(Role.JOIN), {}, set())
        inner = Setting(
            outer.region, outer.ordered, raises if traced else None, (*outer.catchers, catcher)
        )
        ends = self.outcomes(node.body, state.but(setting=inner))
        raises.append(self._some_exception(state, () if traced else effects))
        tags: list[Outcome] = [(end.but(heap={}), Scalar(tag)) for end, tag in raises]
        start, tag = self.joins.join(state, tags, _INT, Role.JOIN)
        start = start.but(heap=state.havoc(effects).heap, setting=outer)
        unseen = _raised([each for each in effects if each not in catcher.seen])
        payloads: dict[Hashable, Refined] = {
            head: type
            for head, type in catcher.payloads.items()
            if unseen is not None and head not in unseen
        }
        self.values[node.caught] = Data(ml.EXN, {"tag": term_of(tag)}, payloads)
        returns = [(end.but(setting=outer), value) for end, value in ends]
        return returns + self.outcomes(node.handler, start)

    def _raise(self, node: core.Raise, state: State) -> None:
        """T-Raise: the payload flows to each `try` that is written around the `raise`."""
        state, value = self.synth(node.exception, state)
        match node.exception, value:
            case core.Construct(ml.Constructor(own=True) as head, args), Data(_, _, slots) if args:
                for catcher in state.setting.catchers:
                    if head not in catcher.payloads:
                        anything = self.templates.unrefined(ml.Product(head.args))
                        catcher.payloads[head] = self.templates.strengthened(anything, catcher.site)
                    self.subtyping.strengthen(
                        state.context, slots[head].shape, catcher.payloads[head]
                    )
                    catcher.seen.add(node)
        if isinstance(value, Data) and state.setting.raises is not None:
            state.setting.raises.append((state, value.measures["tag"]))
        else:
            self.may_raise(state, [ANYTHING])

    def may_raise(self, state: State, effects: Collection[Effect]) -> None:
        if state.setting.raises is not None:
            state.setting.raises.append(self._some_exception(state, effects))

    def _some_exception(self, state: State, effects: Collection[Effect]) -> tuple[State, Term]:
        """One of those that the effects name, or any that the library or the runtime can raise."""
        state, value = self.containers.arbitrary(state, _INT)
        tag, raised = term_of(value), _raised(effects)
        if raised is None:
            return state, tag
        named = [equal(tag, self.containers.exception_tag(each)) for each in raised]
        return state.assume(disjoin([less(tag, ZERO), *named])), tag


def _raised(effects: Collection[Effect]) -> list[ml.Constructor] | None:
    """The exceptions that the program's own `raise`s make, or None if they may be any."""
    made = [each.exception for each in effects if isinstance(each, core.Raise)]
    heads = [each.head for each in made if isinstance(each, core.Construct)]
    known = [head for head in heads if isinstance(head, ml.Constructor) and not head.foreign]
    if ANYTHING in effects or len(known) < len(made):
        return None
    return sorted(set(known), key=lambda head: head.name)


def _assuming(state: State, fact: Term) -> State | None:
    return None if fact is FALSE else state.assume(fact)
