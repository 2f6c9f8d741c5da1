"""The checks that a directed search is after, and what its runs have taught about each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from itertools import islice

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.typed.types import TypeDecl
from liquid.witness.caller import FUNCTOR, STEPS
from liquid.witness.choices import CLEARED, Literals, Sampler, Table
from liquid.witness.interface import Interface
from liquid.witness.judge import RUN_STEPS, Judge
from liquid.witness.trials import Trial
from liquid.witness.uses import UseGraph

MAX_ROUTES = 24  # to one goal
SHORT_RUN_STEPS = 400  # a route's runs get longer each time that one is cut short
MAX_FUTILE = 16  # runs in a row that are abandoned before they get anywhere new
LONGEST_PREFIX = 4  # calls that are taken over from an earlier run
MAX_WRITERS = 4  # entries that are called to change what another one sees
NEAREST_DEFINITIONS = 24  # whose constants an entry is given


class Route(Record, frozen=False):
    """An entry to call, by its number and that of its interface."""

    interface: int
    entry: int | None  # None leaves the whole run to chance
    home: core.Definition | None
    ranks: dict[Goal, int]  # for each goal that it leads to, how many routes are nearer
    steps: int = SHORT_RUN_STEPS
    futile: int = 0

    @property
    def is_viable(self) -> bool:
        return self.futile < MAX_FUTILE

    def lengthen(self) -> bool:
        before, self.steps = self.steps, min(RUN_STEPS, 3 * self.steps)
        return self.steps > before


class Goal(Record, frozen=False):
    """The checks at one place: a functor's body has a copy for each application."""

    checks: list[Check]
    routes: list[Route]  # the nearest first
    near: list[tuple[Trial, Route]]  # runs that took a new branch, and called its function
    far: list[tuple[Trial, Route]]  # those that it tried, and that took a new branch elsewhere
    is_tested: bool = False  # whether a run has passed it, as all those that are `near` then do
    credit: int = 0  # the steps that it may yet spend
    tries: int = 0


class Goals:
    """Makes the runs of a directed search, and keeps those that are worth changing."""

    def __init__(self, judge: Judge, checks: Iterable[Check]) -> None:
        self.judge, self._trials = judge, judge.trials
        self._graph = UseGraph(self._trials.interpreter)
        self.all = self._with_routes(checks)
        self.routes = list({route: None for goal in self.all for route in goal.routes})
        self.top_level_steps = 0
        # By interface and type, the choices of runs that made or changed such a value.
        self.stock: dict[tuple[int, TypeDecl], list[Table]] = defaultdict(list)
        # For each check, those of the first run that failed it after other calls.
        self.damaging: dict[Check, Table] = {}
        self.writers = cache(self._writers)
        self._goal_of = {check: goal for goal in self.all for check in goal.checks}
        self._covered: set[int] = set()
        self._literals: dict[Route, tuple[int, Literals]] = {}

    def is_open(self, goal: Goal) -> bool:
        return self.judge.open.issuperset(goal.checks)

    def open(self) -> list[Goal]:
        return list(filter(self.is_open, self.all))

    def lacks_a_way(self, goal: Goal, route: Route) -> bool:
        """Whether the goal is refuted, and the route may show another way to fail it."""
        assert route.entry is not None
        entry = self.interface(route).callees[route.entry]
        return any(self.judge.ways.lacks(check, entry) for check in goal.checks)

    def interface(self, route: Route) -> Interface:
        return self._trials.powers.interfaces[route.interface][0]

    def _writers(self, route: Route) -> list[int]:
        """The procedures that take the same types as its entry, or else use the same variables."""
        assert route.entry is not None
        assert route.home
        interface, homes = self.interface(route), self._trials.interpreter.top.homes
        takes, state = interface.callees[route.entry].takes, self._graph.state(route.home)

        def shares(number: int) -> bool:
            other = interface.callees[number]
            if takes or not state:
                return not takes.keys().isdisjoint(other.takes)
            return not state.isdisjoint(self._graph.used_by(homes[other.binder]))

        return list(islice(filter(shares, interface.procedures), MAX_WRITERS))

    def literals(self, route: Route) -> Literals:
        """The constants near its entry, in the functions that have been called so far."""
        trials, compiled = self._trials, len(self._trials.interpreter.top.literals)
        known, literals = self._literals.get(route, (-1, trials.literals))
        if known != compiled and route.home:
            literals = trials.literals_of(self._graph.used_by(route.home)[:NEAREST_DEFINITIONS])
            self._literals[route] = compiled, literals
        return literals

    def run(
        self, route: Route, given: Mapping[str, int], sampler: Sampler | None = None
    ) -> tuple[Trial, bool]:
        """Also returns whether the run took a new branch."""
        trial = self.judge.run({**given, CLEARED: 1}, self.top_level_steps + route.steps, sampler)
        is_new = self.learn(trial, route)
        is_futile = trial.outcome.ending == "abandoned" and not (is_new or trial.tested)
        route.futile = route.futile + 1 if is_futile else 0
        return trial, is_new

    def learn(self, trial: Trial, route: Route) -> bool:
        """Keeps the run if it took a new branch, or is the first to come so near to a goal."""
        is_new = not trial.covered <= self._covered
        self._covered |= trial.covered
        tested = {self._goal_of.get(each) for each in trial.tested}
        for goal in filter(None, {*tested, *map(self._goal_of.get, trial.reached)}):
            if goal in tested and not goal.is_tested:
                goal.is_tested, goal.near = True, []
            if (is_new or not goal.near) and goal.is_tested == (goal in tested):
                goal.near.append((trial, route))
        caller, choices = trial.caller, trial.choices
        steps, failure = choices.get(STEPS, 0), trial.outcome.failure
        if failure and 1 < steps <= LONGEST_PREFIX:
            self.damaging.setdefault(failure.check, choices)
        is_short = steps <= LONGEST_PREFIX and trial.outcome.ending == "returned"
        if is_new and is_short and caller and caller.was_useful:
            for decl in caller.types_held():
                self.stock[choices.get(FUNCTOR, 0), decl].append(choices)
        return is_new

    def _with_routes(self, checks: Iterable[Check]) -> list[Goal]:
        """Groups the checks by place, and leaves out those to which no run can get."""
        copies: dict[Hashable, list[Check]] = defaultdict(list)
        for check in checks:
            copies[check.span.source, check.span.start, check.span.end, check.kind].append(check)
        starts, found = self._routes_by_home(), []
        for group in copies.values():
            routes = [route for each in self._graph.around(group) for route in starts.get(each, ())]
            if routes:
                found.append(goal := Goal(group, routes[:MAX_ROUTES], [], []))
                for rank, route in enumerate(goal.routes):
                    route.ranks[goal] = rank
        return found

    def _routes_by_home(self) -> dict[core.Definition, list[Route]]:
        top, found = self._trials.interpreter.top, defaultdict(list)
        for number, (interface, argument) in enumerate(self._trials.powers.interfaces):
            application = argument.application if argument else None
            for index, entry in [
                *enumerate(interface.callees),
                *[(None, e) for e in interface.held],
            ]:
                if entry.application is application and not interface.is_alias(entry):
                    home = top.homes[entry.binder]
                    found[home].append(Route(number, index, home, {}))
            for effect in top.effects(application):
                found[effect].append(Route(number, None, effect, {}))
        return found
