"""The systematic part of the directed search: each entry's simplest call, then small changes to it.

A change moves one integer to a boundary, takes another constructor or another way to build a
value, adds a word to a string, or puts a call that writes before the entry or inside its callback.
A run that gets somewhere new is changed in turn, so a string grows while a parser accepts it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, count, zip_longest

from liquid.logic.horn import Check
from liquid.witness.caller import ANEW, BUILT, FUNCTOR, MAKER, STEPS, calling
from liquid.witness.choices import (
    GUIDED,
    LENGTH,
    LONGEST_LISTED,
    SIZE,
    Table,
    drawn_out,
    with_copies,
    with_step,
    with_suffix,
    without,
)
from liquid.witness.goals import Goal, Goals, Route
from liquid.witness.trials import Trial
from liquid.witness.values import MAX_INT, MIN_INT

FIRST_RUN = 60  # steps, as a guess
TYPICAL = 2  # the least size at which a loop comes round again
PAST_A_BYTE = 256
MAX_VARIED = 10  # choices of one sort in a run, the latest first
MAX_ALTERNATIVES = 24  # for one choice
MAX_WORDS = 24  # that are added to a string, the shortest first
REPEATS = 8  # of a call that writes
HEAD_START = 4  # changes that a run gets before its parent if it tests a new goal, or else after
PATIENCE = 48  # runs in a row that get nowhere new


class Sweep:
    def __init__(self, goals: Goals) -> None:
        self._goals = goals
        self._trials = goals.judge.trials
        self._runs = {each: self._explore(each) for each in goals.routes if each.entry is not None}
        self._spent = dict.fromkeys(self._runs, FIRST_RUN)

    def run(self, steps: int, is_wanted: Callable[[Goal, Route], bool]) -> None:
        """Shares the steps among the entries, with more for those that are nearer to a goal."""
        trials, limit = self._trials, self._trials.spent + steps

        def distance(route: Route) -> int:
            ranks = [1 + rank for goal, rank in route.ranks.items() if is_wanted(goal, route)]
            return min(ranks, default=0)

        queue = [(spent * distance(r), n, r) for n, (r, spent) in enumerate(self._spent.items())]
        heapify(queue)
        while queue and trials.spent < limit:
            _, number, route = heappop(queue)
            before, weight = trials.spent, distance(route)
            if weight and route.is_viable and next(self._runs[route], None):
                self._spent[route] += trials.spent - before
                heappush(queue, (self._spent[route] * weight, number, route))

    def _explore(self, route: Route) -> Iterator[Trial]:
        """Yields after each run. The runs that wait to be changed are kept by whose turn it is."""
        assert route.entry is not None
        simplest = {FUNCTOR: route.interface} | calling("s.0", route.entry)
        order, tried, idle = count(1), set(), 0
        covered, tested = set[int](), set[Check]()
        pending = [(0, 0, 0, iter([simplest]))]
        damaging, known = self._goals.damaging, 0
        while pending and idle < PATIENCE:
            if known < len(damaging):
                later, known = list(damaging.values())[known:], len(damaging)
                heappush(pending, (0, next(order), 1, self._aftermaths(later, route)))
            turn, number, depth, changes = heappop(pending)
            if (given := next(changes, None)) is None:
                continue
            signature = frozenset([item for item in given.items() if item[1]])
            heappush(pending, (turn + (signature not in tried), number, depth, changes))
            if signature in tried:
                continue
            tried.add(signature)
            trial, _ = self._goals.run(route, given | {GUIDED: 1})
            while trial.is_cut_short and not depth and route.lengthen():
                yield trial
                trial, _ = self._goals.run(route, given | {GUIDED: 1})
            is_nearer = not trial.tested <= tested
            is_new = is_nearer or not trial.covered <= covered
            tested |= trial.tested
            covered |= trial.covered
            idle = 0 if is_new else idle + 1
            if is_new and not trial.is_cut_short:
                first = 0 if not depth else turn + (-HEAD_START if is_nearer else HEAD_START)
                heappush(pending, (first, next(order), depth + 1, self._changes(trial, route)))
            yield trial

    def _changes(self, seed: Trial, route: Route) -> Iterator[Table]:
        sorts = (
            self._reentries(seed, route),
            self._boundaries(seed),
            _alternatives(seed),
            self._longer_texts(seed, route),
            self._preparations(seed, route),
        )
        return filter(None, chain.from_iterable(zip_longest(*sorts)))

    def _boundaries(self, seed: Trial) -> Iterator[Table]:
        choices = seed.choices
        sizes = list(dict.fromkeys(seed.sizes[::-1]))[:MAX_VARIED]
        integers = [key for key in sizes if not key.endswith(LENGTH)]
        # With room in its data, the indices of the simplest call are in range.
        yield _enlarged(choices, [key for key in sizes if key.endswith(LENGTH) or BUILT in key])
        yield choices | dict.fromkeys(sizes, 0)
        yield from (choices | {key: -1} for key in integers)
        for key in [key for key in sizes if key.endswith(LENGTH) and choices[key]]:
            yield with_copies(choices, key.removesuffix(LENGTH), LONGEST_LISTED)
        yield from (choices | {key: 0} for key in sizes if choices[key])
        yield from (choices | {key: choices[key] + 1} for key in sizes)
        yield _enlarged(choices, sizes)
        huge = () if self._trials.interpreter.machine.ideal else (MAX_INT, MIN_INT)
        for value in PAST_A_BYTE, *huge:
            yield from (choices | {key: value} for key in integers)

    def _longer_texts(self, seed: Trial, route: Route) -> Iterator[Table]:
        """The last token goes on and on, or one of the program's words follows it."""
        yield from (drawn_out(seed.choices, key) for key in seed.texts[-2:])
        if seed.texts:
            for word in sorted(self._goals.literals(route).words, key=len)[:MAX_WORDS]:
                yield from (with_suffix(seed.choices, key, word) for key in seed.texts[-2:])

    def _reentries(self, seed: Trial, route: Route) -> Iterator[Table]:
        """A callback writes to an argument of the entry, which has enough left to traverse."""
        for key in seed.caller.responses[-1:] if seed.caller else ():
            given = _enlarged(seed.choices, seed.sizes) | {f"{key}.s{LENGTH}": 1}
            yield from (given | calling(f"{key}.s.0", each) for each in self._goals.writers(route))

    def _preparations(self, seed: Trial, route: Route) -> Iterator[Table]:
        """The entry gets a value that another has written to, or a call that writes is repeated."""
        last, writers = max(seed.choices.get(STEPS, 0), 1) - 1, self._goals.writers(route)
        for writer in writers if last < 2 else ():
            given = with_step(seed.choices, last) | calling(f"s.{last}", writer)
            yield given | {STEPS: last + 2, SIZE: TYPICAL}
        for step in range(last + 1) if writers and seed.has_written else ():
            yield seed.choices | {f"s.{step}.more": REPEATS}

    def _aftermaths(self, failing: Sequence[Table], route: Route) -> Iterator[Table]:
        """The calls that have spoilt a value for one entry may do so for this one."""
        assert route.entry is not None
        interface = self._goals.interface(route)
        for choices in failing:
            last = f"s.{choices[STEPS] - 1}"
            if choices.get(FUNCTOR, 0) == route.interface and f"{last}.entry" in choices:
                failed = interface.callees[choices[f"{last}.entry"]]
                if failed.takes.keys() & interface.callees[route.entry].takes.keys():
                    yield without(choices, f"{last}.") | calling(last, route.entry)


def _alternatives(seed: Trial) -> Iterator[Table]:
    forks = list(seed.forks.items())[::-1][:MAX_VARIED]
    for offset in range(1, MAX_ALTERNATIVES + 1):
        for key, size in forks:
            if offset < size:
                changed = seed.choices | {key: (seed.choices[key] + offset) % size}
                if key.endswith(MAKER):  # the other's arguments do not fit
                    changed = without(changed, key.removesuffix(MAKER) + ".") | {key: changed[key]}
                yield changed
                if key.endswith((MAKER, ANEW)):
                    yield changed | {SIZE: TYPICAL}


def _enlarged(choices: Table, keys: Sequence[str]) -> Table:
    return choices | {key: max(choices[key], TYPICAL) for key in keys}
