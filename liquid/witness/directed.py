"""The search that works from the goals outward, at a cost in proportion to the size of the code.

It sweeps the entries that lead to a goal, and asks Z3 to break the runs that came nearest. Then the
goals take turns. A turn calls an entry at random, perhaps after the calls of an earlier run that
left a value for it. Or it varies a run that came near. A goal earns more turns while its runs take
new branches, so one that has been seen from all sides is given up.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from liquid.logic.horn import Check
from liquid.witness.caller import FUNCTOR, MAX_STEPS, STEPS, calling
from liquid.witness.choices import CLEARED, LENGTH, Dice, Sampler, Table
from liquid.witness.concolic import Explorer
from liquid.witness.goals import Goal, Goals, Route
from liquid.witness.judge import FIRST_RUN_STEPS, Judge
from liquid.witness.sweep import Sweep
from liquid.witness.trials import Trial
from liquid.witness.values import MAX_INT, MIN_INT

# The allowance is a step for each character of code, and a fixed sum that the slices of a program
# share by their sizes.
STEPS_A_PROGRAM = 20_000
MIN_STEPS_A_GOAL, MAX_STEPS_A_GOAL = 600, 12_000
# The percentages of it that go to the sweep, to Z3 and to turns.
QUICK, THOROUGH = (10, 0, 2), (35, 18, 14)
STEPS_FOR_OTHER_WAYS = 2_500  # to fail a check that is refuted
REWARD = 120  # for a run that takes a new branch
SHRINKING_STEPS = 3_000
MAX_QUERIES = 4  # about one branch
LONGEST_TRACED = 800  # steps of a run that Z3 is given


class DirectedSearch:
    def __init__(self, judge: Judge, checks: Sequence[Check], thorough: bool) -> None:
        self._judge, self._trials = judge, judge.trials
        self._shares = THOROUGH if thorough else QUICK
        self._dice = Dice(2 + thorough)  # so that the second search does not repeat the first
        self._goals = Goals(judge, checks)

    def run(self) -> None:
        if not self._goals.all:
            return
        self._judge.shrinking_steps = SHRINKING_STEPS
        first = self._judge.run({CLEARED: 1}, FIRST_RUN_STEPS)
        if not first.choices:  # nothing that the search can choose makes a difference
            return
        if first.caller:
            self._goals.top_level_steps = FIRST_RUN_STEPS - first.caller.steps_left
        goals, sweep, allowance = self._goals, Sweep(self._goals), self._allowance()
        sweeping, solving, turning = [allowance * each // 100 for each in self._shares]
        if all(route.entry is None for route in goals.routes):  # a whole program has none to sweep
            turning += sweeping
        sweep.run(sweeping, lambda goal, _: goals.is_open(goal))
        self._take_turns(turning // 2)
        self._solve(solving)
        self._take_turns(turning // 2)
        refuted = len(goals.all) - len(goals.open())
        steps = min(STEPS_FOR_OTHER_WAYS * refuted, max(3 * STEPS_FOR_OTHER_WAYS, allowance // 6))
        sweep.run(steps, goals.lacks_a_way)

    def _allowance(self) -> int:
        interpreter, count = self._trials.interpreter, len(self._goals.all)
        places = {(d.span.source, d.span.start): d.size for d in interpreter.definitions if d.span}
        size = sum(places.values())  # a functor's body counts once
        steps = size + STEPS_A_PROGRAM * size // max(self._trials.whole_size, size, 1)
        return min(max(steps, MIN_STEPS_A_GOAL * count), MAX_STEPS_A_GOAL * count)

    def _take_turns(self, steps: int) -> None:
        goals, trials = self._goals.open(), self._trials
        limit = trials.spent + steps
        for goal in goals:
            goal.credit = steps // len(goals)
        while goals := sorted(filter(self._is_active, goals), key=lambda goal: goal.tries):
            for goal in filter(self._is_active, goals):
                if (before := trials.spent) >= limit:
                    return
                self._turn(goal)
                goal.credit -= trials.spent - before

    def _is_active(self, goal: Goal) -> bool:
        is_viable = any(route.is_viable for route in goal.routes)
        return goal.credit > 0 and is_viable and self._goals.is_open(goal)

    def _turn(self, goal: Goal) -> None:
        dice, seeds = self._dice, goal.near or goal.far
        if seeds and dice.chance(55 if goal.near else 30):
            seed, route = seeds[-1 - dice.below(1 + dice.below(len(seeds)))]
            sampler = self._sampler(goal, route)
            given = self._varied(seed, sampler)
        else:
            routes = [each for each in goal.routes if each.is_viable]
            route = routes[dice.below(1 + dice.below(min(len(routes), 1 + goal.tries)))]
            sampler = self._sampler(goal, route)
            given = self._planned(goal, route)
        goal.tries += 1
        trial, is_new = self._goals.run(route, given, sampler)
        if trial.is_cut_short and not goal.near:
            route.lengthen()
        if is_new:
            goal.credit += REWARD
            goal.far.append((trial, route))

    def _sampler(self, goal: Goal, route: Route) -> Sampler:
        dice = self._dice
        literals = self._trials.literals = self._goals.literals(route)
        scale = 1 + dice.below(min(3 + goal.tries // 3, 8))
        sampler = Sampler(dice, literals, scale, 0, 4 if goal.tries > 8 else 0)
        sampler.focus = 85
        return sampler

    # New runs

    def _planned(self, goal: Goal, route: Route) -> Table:
        """Calls that prepare its arguments, then the entry, then calls that use its result."""
        dice, given = self._dice, {FUNCTOR: route.interface}
        if route.entry is None:
            return given
        interface = self._goals.interface(route)
        callee, count = interface.callees[route.entry], 0
        if callee.takes and dice.chance(70):
            decl = dice.pick(list(callee.takes))
            if (stock := self._goals.stock.get((route.interface, decl))) and dice.chance(70):
                given |= stock[-1 - dice.below(1 + dice.below(len(stock)))]
                count = max(given[STEPS], 1)
            for _ in range(dice.pick((0, 0, 1, 2) if count else (1, 1, 2))):
                takers = interface.takers[decl]
                given |= calling(f"s.{count}", takers[interface.promising(takers, dice)])
                given[f"s.{count}.more"] = dice.pick((0, 0, 0, 0, 1, 2, 4, 8))
                count += 1
        given |= calling(f"s.{count}", route.entry)
        is_deferred = not callee.arrows or (not goal.near and callee.gives)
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

    def _solve(self, steps: int) -> None:
        """Traces the runs that came nearest, and asks Z3 to break their checks and branches."""
        judge, trials, goals = self._judge, self._trials, self._goals
        limit, tracing = trials.spent + steps, trials.spent + steps // 2
        allowed, costs = goals.top_level_steps + LONGEST_TRACED, dict[Trial, int]()
        for goal in goals.open():  # each goal's shortest runs come first
            lengths = {seed: seed.outcome.steps - goals.top_level_steps for seed, _ in goal.near}
            for rank, seed in enumerate(sorted(lengths, key=lengths.__getitem__), 1):
                if lengths[seed] < LONGEST_TRACED and not seed.is_cut_short:
                    costs[seed] = min(costs.get(seed, MAX_INT), rank * lengths[seed])
        seeds = sorted(costs, key=costs.__getitem__)
        if not (steps and seeds):
            return
        with closing(Explorer(wrapping=not trials.interpreter.machine.ideal)) as explorer:
            for seed in seeds:
                trials.literals = seed.literals
                if trials.spent < tracing:
                    explorer.learn(judge.run(seed.choices, allowed, None, explorer.symbols))
            for trial in judge.follow(explorer, MAX_QUERIES, allowed):
                if trial:
                    goals.learn(trial, Route(trial.choices.get(FUNCTOR, 0), None, None, {}))
                if trials.spent >= limit or not goals.open():
                    break


def _is_planned(key: str) -> bool:
    return key in (STEPS, FUNCTOR) or key.endswith((".entry", ".writes", ".closure", ".more"))
