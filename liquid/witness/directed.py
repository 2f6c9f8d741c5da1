"""The search that works from the goals outward, at a cost in proportion to their number.

The goals take turns. A turn calls an entry from which the goal can be reached, perhaps after the
calls of an earlier run that left a value for it. Or it varies a run that came near. A goal earns
more turns while its runs take new branches, so one that has been seen from all sides is given up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from liquid.logic.horn import Check
from liquid.typed.types import TypeDecl
from liquid.witness.caller import FUNCTOR, MAX_STEPS, STEPS
from liquid.witness.choices import CLEARED, LENGTH, Dice, Literals, Sampler
from liquid.witness.concolic import Explorer
from liquid.witness.goals import Goal, Route, UseGraph
from liquid.witness.judge import FIRST_RUN_STEPS, RUN_STEPS, Judge
from liquid.witness.machine import OUT_OF_STEPS
from liquid.witness.trials import Trial
from liquid.witness.values import MAX_INT, MIN_INT

# A thorough search gets a step for each character of code, and its share of a fixed sum, by the
# part of the program that it is given. A quick one gets a third of that.
STEPS_A_CHARACTER, STEPS_A_PROGRAM = 1, 20_000
MIN_SHARE, MAX_SHARE = 250, 3_000  # of a goal, in each third
REWARD = 120  # for a run that takes a new branch
SHRINKING_STEPS = 2_000
SHORT_RUN_STEPS = 400  # a goal's runs get longer each time that one is cut short
LONGEST_PREFIX = 4  # calls that are taken over from an earlier run
NEAREST_DEFINITIONS = 24  # whose constants an entry is given
Table = dict[str, int]


class DirectedSearch:
    def __init__(self, judge: Judge, checks: Sequence[Check], thorough: bool) -> None:
        self._judge, self._trials = judge, judge.trials
        self._thorough = thorough
        self._dice = Dice(2 + thorough)  # so that the second search does not repeat the first
        self._graph = UseGraph(self._trials)
        self._goals = self._graph.goals(checks)
        self._goal_of = {check: goal for goal in self._goals for check in goal.checks}
        self._covered: set[int] = set()
        # By interface and type, the choices of runs that made or changed such a value.
        self._stock: dict[tuple[int, TypeDecl], list[Table]] = defaultdict(list)
        self._literals: dict[Route, tuple[int, Literals]] = {}
        self._top_level_steps = 0

    def run(self) -> None:
        if not self._goals:
            return
        self._judge.shrinking_steps = SHRINKING_STEPS
        first = self._judge.run({CLEARED: 1}, FIRST_RUN_STEPS)
        if not first.choices:  # nothing that the search can choose makes a difference
            return
        if first.caller:
            self._top_level_steps = FIRST_RUN_STEPS - first.caller.steps_left
        third = self._allowance() // 3
        self._take_turns(third)
        if self._thorough:
            self._solve(third)
            self._take_turns(third)

    def _allowance(self) -> int:
        interpreter = self._trials.interpreter
        places = {(d.span.source, d.span.start): d.size for d in interpreter.definitions if d.span}
        size = sum(places.values())  # a functor's body counts once
        return STEPS_A_CHARACTER * size + STEPS_A_PROGRAM * size // max(interpreter.whole_size, 1)

    def _open_goals(self) -> list[Goal]:
        return [goal for goal in self._goals if self._judge.open.issuperset(goal.checks)]

    def _take_turns(self, steps: int) -> None:
        goals, trials = self._open_goals(), self._trials
        share = _share(steps, goals)
        for goal in goals:
            goal.credit = share
        limit = trials.spent + max(steps, 2 * share * len(goals))
        while goals and trials.spent < limit:
            for goal in goals:
                if self._judge.open.issuperset(goal.checks):
                    before = trials.spent
                    self._turn(goal)
                    goal.credit -= trials.spent - before
            goals = [goal for goal in self._open_goals() if goal.credit > 0]

    def _turn(self, goal: Goal) -> None:
        dice, seeds = self._dice, goal.near or goal.far
        if seeds and dice.chance(65 if goal.near else 30):
            seed, route = seeds[-1 - dice.below(1 + dice.below(len(seeds)))]
            sampler = self._sampler(goal, route)
            given = self._varied(seed, sampler)
        else:
            routes = goal.routes
            route = routes[dice.below(1 + dice.below(min(len(routes), 1 + goal.tries)))]
            sampler = self._sampler(goal, route)
            given = self._planned(goal, route)
        goal.tries += 1
        steps = self._top_level_steps + min(RUN_STEPS, SHORT_RUN_STEPS << goal.timeouts)
        trial = self._judge.run(given | {CLEARED: 1}, steps, sampler)
        goal.timeouts += trial.outcome.detail == OUT_OF_STEPS
        if self._learn(trial, route):
            goal.credit += REWARD
            goal.far.append((trial, route))

    def _sampler(self, goal: Goal, route: Route) -> Sampler:
        trials, dice = self._trials, self._dice
        compiled = len(trials.interpreter.top.literals)
        known, literals = self._literals.get(route, (-1, trials.literals))
        if known != compiled and (known < 0 or goal.tries % 4 == 1) and route.home:
            literals = trials.literals_of(self._graph.used_by(route.home)[:NEAREST_DEFINITIONS])
            self._literals[route] = compiled, literals
        trials.literals = literals
        scale = 1 + dice.below(min(2 + goal.tries // 3, 8))
        sampler = Sampler(dice, literals, scale, 0, 4 if goal.tries > 8 else 0)
        sampler.focus = 85
        return sampler

    # New runs

    def _planned(self, goal: Goal, route: Route) -> Table:
        """Calls that prepare its arguments, then the entry, then calls that use its result."""
        dice, given = self._dice, {FUNCTOR: route.interface}
        if route.entry is None:
            return given
        interface, _ = self._trials.powers.interfaces[route.interface]
        callee, count = interface.callees[route.entry], 0
        if goal.tries and callee.takes and dice.chance(70):
            decl = dice.pick(list(callee.takes))
            if (stock := self._stock.get((route.interface, decl))) and dice.chance(70):
                given |= stock[-1 - dice.below(1 + dice.below(len(stock)))]
                count = max(given[STEPS], 1)
            for _ in range(dice.pick((0, 0, 1, 2) if count else (1, 1, 2))):
                takers = interface.takers[decl]
                given |= _call(count, takers[interface.promising(takers, dice)])
                given[f"s.{count}.more"] = dice.pick((0, 0, 0, 0, 1, 2, 4, 8))
                count += 1
        given |= _call(count, route.entry)
        is_deferred = not callee.arrows or (goal.tries and not goal.near and callee.gives)
        later = dice.pick((1, 1, 2) if is_deferred else (0, 0, 0, 0, 1) if callee.gives else (0,))
        given |= {f"s.{count + 1 + n}.more": 0 for n in range(later)}
        return given | {STEPS: count + 1 + later, f"s.{count}.more": 0}

    def _varied(self, seed: Trial, sampler: Sampler) -> Table:
        """Moves an integer or a length to a boundary, repeats or adds a call, or draws again."""
        dice, given, kind = self._dice, dict(seed.choices), self._dice.below(10)
        count = max(given.get(STEPS, 0), 1)
        if kind < 6 and seed.sizes:
            for _ in range(dice.pick((1, 1, 1, 2))):
                key = seed.sizes[-1 - dice.below(1 + dice.below(len(seed.sizes)))]
                given[key] = self._boundary(seed, key, sampler)
        elif kind == 6 and count > 1:
            given[f"s.{dice.below(count - 1)}.more"] = sampler.count()
        elif kind == 7 and count < MAX_STEPS:
            given |= {STEPS: count + 1, f"s.{count}.more": 0}
        else:
            plan = {key: x for key, x in given.items() if key.count(".") < 3 and _is_planned(key)}
            given = sampler.mutated({k: x for k, x in given.items() if k not in plan}) | plan
        return given

    def _boundary(self, seed: Trial, key: str, sampler: Sampler) -> int:
        dice, value = self._dice, seed.choices[key]
        other = seed.choices[dice.pick(seed.sizes)]
        if key.endswith(LENGTH):
            return max(
                0, dice.pick((0, value - 1, value + 1, value + 2, 2 * value, sampler.count()))
            )
        usual = -1, -1, -1, 0, value + 1, other + 1, 256, -256, sampler.count()
        huge = () if self._trials.interpreter.machine.ideal else (MAX_INT, MAX_INT, MIN_INT)
        return dice.pick((*usual, *huge))

    # What runs teach

    def _learn(self, trial: Trial, route: Route) -> bool:
        """Keeps the run if it took a new branch, or is the first to come near a goal."""
        is_new = not trial.covered <= self._covered
        self._covered |= trial.covered
        for goal in {self._goal_of[each] for each in trial.reached if each in self._goal_of}:
            if is_new or not goal.near:
                goal.near.append((trial, route))
        caller, choices = trial.caller, trial.choices
        is_short = choices.get(STEPS, 0) <= LONGEST_PREFIX and trial.outcome.ending == "returned"
        if is_new and is_short and caller and caller.was_useful:
            for decl in caller.types_held():
                self._stock[choices.get(FUNCTOR, 0), decl].append(choices)
        return is_new

    def _solve(self, steps: int) -> None:
        """Traces the runs that came nearest, and asks Z3 to break their checks and branches."""
        judge, trials = self._judge, self._trials
        goals = self._open_goals()
        limit = trials.spent + _share(steps, goals) * len(goals)
        steps = self._top_level_steps + RUN_STEPS
        seeds = dict([seed for goal in goals for seed in (goal.near or goal.far)[-1:]])
        with closing(Explorer(wrapping=not trials.interpreter.machine.ideal)) as explorer:
            for seed in seeds:
                trials.literals = seed.literals
                if seed.outcome.steps < self._top_level_steps + SHORT_RUN_STEPS:
                    explorer.learn(judge.run(seed.choices, steps, None, explorer.symbols))
            for trial in judge.follow(explorer, 2, steps):
                if trial:
                    self._learn(trial, Route(trial.choices.get(FUNCTOR, 0), None, None))
                if trials.spent >= limit or not self._open_goals():
                    break


def _share(steps: int, goals: Sequence[Goal]) -> int:
    return min(max(steps // max(len(goals), 1), MIN_SHARE), MAX_SHARE)


def _call(step: int, entry: int) -> Table:
    """The choices that make a step a call of the entry."""
    key = f"s.{step}"
    return {f"{key}.entry": entry, f"{key}.writes": 0, f"{key}.other": 1, f"{key}.closure": 0}


def _is_planned(key: str) -> bool:
    return key in (STEPS, FUNCTOR) or key.endswith((".entry", ".writes", ".closure", ".more"))
