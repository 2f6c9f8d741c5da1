"""The cone of influence of some goals: the variables, and the parameters of κs, that bear on them.

It is only a guess at what their proofs need. Leaving anything out is sound (cone.py).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import partial
from itertools import islice

from liquid.logic.agenda import Agenda
from liquid.logic.horn import Clause, Context, Goal, KApp, KVar, Role
from liquid.logic.origins import Rule
from liquid.logic.terms import Term, Var, conjuncts, in_order

MAX_CONDITIONS = 6  # on the way to a claim of `false`, that stand for its variables
LOOKS_PER_CLAUSE = 4  # so many looks at a clause cost as much as to solve it
_CONDITIONS = (Rule.HOLDS, Rule.FAILS, Rule.CASE)


class Influence:
    """A variable is relevant if a claim has it, or a fact ties it to one that is relevant, or it
    is passed for a relevant parameter. A κ's clauses are generated when it first has one.

    The search is breadth-first, from all goals at once, and takes in no further κ once it has met
    `most` clauses. So a goal that depends on the whole program cannot starve its neighbours.
    """

    def __init__(self, agenda: Agenda, excluded: Container[KVar], most: int) -> None:
        self._agenda, self._excluded = agenda, excluded
        self._left = float(most)
        self.relevant: set[Var] = set()
        self.incidental = set(agenda.system.constants)  # facts of these alone are kept too
        self.clauses: dict[KVar, list[Clause]] = {}  # of the κs in the cone
        self.positions: dict[KVar, set[int]] = defaultdict(set)
        self.assumed: set[Context] = set()  # the steps whose κs are in the cone, as originals
        self._pending: list[Callable[[], None]] = []
        self._watchers: dict[Var, list[Callable[[], None]]] = defaultdict(list)
        self._operands: dict[Var, frozenset[Var]] = {}  # of each arithmetic result, at any depth
        self._visited: dict[Context, bool] = {}  # whether preconditions above it count too
        self._indexed: set[Context] = set()
        self._applications: dict[KVar, list[KApp]] = defaultdict(list)  # assumed, and heads
        self._included: set[tuple[KVar, int]] = set()
        self._free: dict[tuple[KVar, int], bool] = {}
        self._values: dict[KVar, set[int]] = {}
        self._guarded: set[KVar] = set()

    def add(self, goals: Iterable[Goal]) -> None:
        for goal in goals:
            self._visit(goal.context)
            self._need(goal.claim.variables)
            if not goal.claim.variables:
                self._conditions(goal.context)
        for action in self._pending:
            action()
        self._pending.clear()

    def _need(self, variables: frozenset[Var]) -> None:
        for variable in in_order(variables - self.relevant):
            if variable not in self._agenda.system.constants:
                self.relevant.add(variable)
                self._pending += self._watchers.pop(variable, ())

    def _watch(self, term: Term, action: Callable[[], None]) -> None:
        """Acts once the term has a relevant variable. `i + 1` has `i`, whatever it is called."""
        variables = term.variables
        if not self._operands.keys().isdisjoint(variables):
            variables = variables.union(*[self._operands.get(each, ()) for each in variables])
        if self.relevant.isdisjoint(variables):
            for variable in variables:
                self._watchers[variable].append(action)
        else:
            self._pending.append(action)

    def _visit(self, context: Context, given: tuple[KVar, ...] = ()) -> None:
        """A function's result is taken to hold for any arguments, so that its other callers stay
        out of the cone. `given` are the preconditions that this passes over."""
        steps = []
        for step in context.ancestry():
            if (seen := self._visited.get(step)) is not None and (seen or given):
                break
            self._visited[step] = not given
            steps.append(step.original)
        for step in reversed(steps):
            fact = step.fact
            if step.binds or step in self._indexed:
                continue
            if not isinstance(fact, KApp):
                self._index_fact(fact)
            elif fact.kvar in given:
                continue
            else:
                self._index_application(step, fact)
            self._indexed.add(step)

    def _index_fact(self, fact: Term) -> None:
        for part in conjuncts(fact):
            self._watch(part, partial(self._need, part.variables))
            if all(map(_is_flag, part.variables)):
                self.incidental |= part.variables

    def _index_application(self, step: Context, use: KApp) -> None:
        kvar = use.kvar
        if kvar.role is Role.OVERFLOW:
            result, exact = use.args
            assert isinstance(result, Var)
            self._watch(result, partial(self._assume, step, use))
            deeper = [self._operands.get(each, ()) for each in exact.variables]
            self._operands[result] = exact.variables.union(*deeper)
            return
        if _is_join(kvar):  # its paths may say something of any variable
            self._pending.append(partial(self._assume, step, use))
        for position in range(len(use.args)) if _is_result(kvar) else self._value_positions(kvar):
            self._watch(use.args[position], partial(self._ask, step, use, position))

    def _ask(self, step: Context, use: KApp, position: int) -> None:
        if step not in self.assumed and not self._is_free(use.kvar, position):
            self._assume(step, use)

    def _assume(self, step: Context, use: KApp) -> None:
        kvar = use.kvar
        if step in self.assumed or not self._admits(kvar):
            return
        self.assumed.add(step)
        self._enter(kvar)
        self._apply(use)
        for position, arg in enumerate(use.args):
            if kvar.role is Role.OVERFLOW:
                self._include(kvar, position)
            else:
                self._watch(arg, partial(self._include, kvar, position))
            if position in self.positions[kvar]:
                self.incidental |= arg.variables

    def _admits(self, kvar: KVar) -> bool:
        """Joins and operations are part of the code that is already there."""
        is_local = kvar in self.clauses or kvar.role >= Role.JOIN
        return is_local or (self._left > 0 and kvar not in self._excluded)

    def _enter(self, kvar: KVar) -> None:
        if kvar in self.clauses:
            return
        self.clauses[kvar] = clauses = list(self._agenda.clauses(kvar))
        self._left -= len(clauses)
        if _is_result(kvar) or _is_join(kvar):  # a boolean or a tag tells which path was taken
            values = self._value_positions(kvar)
            self.positions[kvar].update([each for each in values if _is_flag(kvar.params[each])])
        for clause in clauses:
            if kvar.role is not Role.OVERFLOW:  # an operation's clause is where its use is
                self._visit(clause.context, kvar.given if kvar.role is Role.FUNCTION else ())
            self._apply(clause.head)
            for position, arg in enumerate(clause.head.args if kvar.given or kvar.of_type else ()):
                self._watch(arg, partial(self._include, kvar, position))

    def _apply(self, application: KApp) -> None:
        kvar = application.kvar
        self._applications[kvar].append(application)
        for position in self.positions[kvar]:
            if (kvar, position) in self._included:
                self._need(application.args[position].variables)

    def _include(self, kvar: KVar, position: int) -> None:
        if (kvar, position) not in self._included and not self._is_free(kvar, position):
            self._included.add((kvar, position))
            self.positions[kvar].add(position)
            for application in self._applications[kvar]:
                self._need(application.args[position].variables)

    def _conditions(self, context: Context) -> None:
        """To show that no run gets here: the latest conditions, or else those of the callers."""
        found = []
        for step in context.ancestry():
            use = step.fact
            if not isinstance(use, KApp):
                found += [use] * (not step.binds and step.origin.rule in _CONDITIONS)
            elif use.kvar.role is Role.CONNECTIVE:
                paths = [c.context.beyond(use.kvar.scope) for c in self._agenda.clauses(use.kvar)]
                found += [each.fact for path in paths for each in path if not each.binds]
            elif step.origin.rule is Rule.FUN and not found and use.kvar not in self._guarded:
                self._guarded.add(use.kvar)
                self._assume(step.original, use)
                for clause in self.clauses.get(use.kvar, ()):
                    self._conditions(clause.context)
            if len(found) >= MAX_CONDITIONS or (found and step.origin.rule is Rule.FUN):
                break
        for fact in found:
            self._need(fact.variables)

    def _is_free(self, kvar: KVar, position: int) -> bool:
        """Whether some clause passes any value at all there, as the caller of an entry does.
        Nothing can then be said of it, and the other clauses need not be generated."""
        if not self._admits(kvar):
            return True
        if kvar.given or kvar.role >= Role.JOIN or position not in self._value_positions(kvar):
            return False
        if (kvar, position) not in self._free:
            self._free[kvar, position] = False
            clauses = self._agenda.clauses(kvar)
            self._free[kvar, position] = any(self._frees(each, position) for each in clauses)
        return self._free[kvar, position]

    def _frees(self, clause: Clause, position: int) -> bool:
        head = clause.head
        self._left -= 1 / LOOKS_PER_CLAUSE
        arg, param = head.args[position], head.kvar.params[position]
        if not isinstance(arg, Var) or (arg.low, arg.high) != (param.low, param.high):
            return False
        if sum([arg in each.variables for each in head.args]) > 1:
            return False
        sources: list[tuple[KVar, int]] = []
        for step in islice(clause.context.ancestry(), clause.context.depth - head.kvar.scope.depth):
            if arg in step.binds:
                return all(self._is_free(*each) for each in sources)
            use = step.fact
            if arg in use.variables:
                if not isinstance(use, KApp) or _is_result(use.kvar) or use.kvar.role >= Role.JOIN:
                    return False
                own = [p for p in self._value_positions(use.kvar) if arg in use.args[p].variables]
                sources += [(use.kvar, each) for each in own]
            elif isinstance(use, KApp) and use.kvar.role is Role.CONNECTIVE:
                return False
        return False

    def _value_positions(self, kvar: KVar) -> set[int]:
        """Those of the parameters that it describes. It only relates them to the others."""
        if kvar not in self._values:
            own = {term for each in kvar.values for term in each.measures.values()}
            self._values[kvar] = {index for index, each in enumerate(kvar.params) if each in own}
        return self._values[kvar]


def _is_result(kvar: KVar) -> bool:
    """If so, it may also tell what the arguments were."""
    return bool(kvar.given) and not kvar.of_elements


def _is_join(kvar: KVar) -> bool:
    return kvar.role in (Role.JOIN, Role.CONNECTIVE) and not kvar.of_elements


def _is_flag(variable: Var) -> bool:
    return variable.is_bool or bool(variable.cases)
