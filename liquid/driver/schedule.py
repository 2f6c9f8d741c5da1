"""Getting the outcome of each slice: from the cache, from another process, or by working on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from liquid.base.clock import OutOfTime, until
from liquid.base.record import replaced
from liquid.driver.cache_keys import SliceMemory
from liquid.driver.outcomes import decide, plainly_uncalled, without_proofs
from liquid.driver.program import Pipeline
from liquid.driver.results import assemble, unreached
from liquid.driver.sharing import ahead
from liquid.driver.slices import Slices
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.report import FileReport, Outcome

_Decided = Sequence[tuple[Pipeline, Outcome]]


class _Task:
    def __init__(self, part: Pipeline, slices: Slices, remember: bool) -> None:
        self.part = part
        self._slices, self._remember = slices, remember
        self.wait: Callable[[], Outcome | None] = lambda: None

    @cached_property
    def known(self) -> Outcome | None:
        with suppress(OutOfTime), until(self.part.options.deadline):
            return self._memory.recall() if self._memory else None
        return None

    def work(self) -> Outcome:
        if self.known:
            return self.known
        outcome = decide(self.part)
        if not outcome.timed_out and self._memory:
            self._memory.keep(outcome)
        return outcome

    @cached_property
    def _memory(self) -> SliceMemory | None:
        return SliceMemory(self.part, lambda: self._slices.surroundings) if self._remember else None


class Schedule:
    """`lone` says that the run has just one program, which the cache knows as a whole anyway."""

    def __init__(self, options: Options, lone: bool) -> None:
        self._options = options
        self._lone = lone
        self._tasks: dict[Pipeline, list[_Task]] = {}

    @contextmanager
    def begun(self, programs: Sequence[Pipeline]) -> Iterator[None]:
        """Other processes work ahead on the programs, if that is worth their start."""
        hurried = self._options.timeout is not None  # looking all up first could use up the time
        open = []
        for program in programs:
            with suppress(Exception, OutOfTime):  # it is raised again in the program's turn
                self._tasks[program] = tasks = self._first_plan(program)
                open += [task for task in tasks if hurried or not task.known]
        with ahead([(task.part, task.work) for task in open], self._options.jobs) as waits:
            for task, wait in zip(open, waits, strict=True):
                task.wait = wait
            yield

    def analyse(self, program: Pipeline) -> list[FileReport]:
        """A report for each of its files."""
        try:
            tasks = self._tasks.pop(program, None) or self._first_plan(program)
        except OutOfTime:
            return [unreached(unit.path, self._options) for unit in program.units]
        decided = _decided(tasks)
        # Usually the proofs have shown by the way that no function is left uncalled.
        if any(_has_doubts(part, outcome) for part, outcome in decided):
            decided = self._with_all_entries(program, decided)
        return assemble(program, decided)

    def _with_all_entries(self, program: Pipeline, decided: _Decided) -> _Decided:
        """If there is no time to settle the entries, no slice counts as finished."""
        before = len(program.uncalled)
        if not any(outcome.timed_out for _, outcome in decided):
            with suppress(OutOfTime):
                with until(self._options.deadline):
                    added = settle_entries(program, program.units)
                return _decided(self._plan(program)) if added else decided
        same = len(program.uncalled) == before
        return [
            (
                part,
                replaced(each, timed_out=True)
                if same and _stands(part, each)
                else without_proofs(each),
            )
            for part, each in decided
        ]

    def _first_plan(self, program: Pipeline) -> list[_Task]:
        """A file's entries must not depend on its users, so those are left out to find them."""
        with until(self._options.deadline):
            for unit in program.swayed():
                alone = Pipeline([*program.needs[unit], unit], program.options)
                alone.add_entries(program.uncalled)
                settle_entries(alone, [unit])
                program.add_entries(alone.uncalled - program.uncalled)
        return self._plan(program)

    def _plan(self, program: Pipeline) -> list[_Task]:
        with until(self._options.deadline):
            slices = Slices(program)
            remember = self._options.cache and not (self._lone and len(slices.parts) == 1)
            return [_Task(part, slices, remember) for part in slices.parts]


def _decided(tasks: Sequence[_Task]) -> _Decided:
    return [(task.part, task.wait() or task.work()) for task in tasks]


def _has_doubts(part: Pipeline, outcome: Outcome) -> bool:
    return not set(part.in_doubt().values()) <= set(outcome.called)


def _stands(part: Pipeline, outcome: Outcome) -> bool:
    """Whether it is known that no proof of the slice holds just for want of a call."""
    if all(check.undecided for check in outcome.checks) or not _has_doubts(part, outcome):
        return True
    with suppress(OutOfTime), until(part.last_resort()):
        return not plainly_uncalled(part)
    return False


def analyse(program: Pipeline) -> list[FileReport]:
    """Here and now, with no cache."""
    return Schedule(replaced(program.options, cache=False), lone=True).analyse(program)


def settle_entries(program: Pipeline, units: Sequence[Unit]) -> bool:
    """Makes entries of the files' values that no run calls, and says whether there were any."""
    before = len(program.uncalled)
    while True:
        parts = [p for p in Slices(program).parts if any(p.definitions[unit] for unit in units)]
        found = program.left_uncalled({part: plainly_uncalled(part) for part in parts}, units)
        if not found:
            return len(program.uncalled) > before
        program.add_entries(found)
