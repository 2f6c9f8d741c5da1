"""Getting the outcome of each slice: from the cache, from another process, or by working on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from liquid.options import Options
from liquid.outcomes import decide, plainly_uncalled
from liquid.pipeline import Pipeline
from liquid.record import replaced
from liquid.report import FileReport, Outcome
from liquid.results import assemble
from liquid.sharing import ahead
from liquid.slices import Slices
from liquid.units import Unit


class _Task:
    def __init__(self, part: Pipeline, slices: Slices, remember: bool) -> None:
        self.part = part
        self.memory = None
        if remember:
            from liquid.remembering import SliceMemory

            self.memory = SliceMemory(part, lambda: slices.surroundings)
        self.known = self.memory.recall() if self.memory else None
        self.wait: Callable[[], Outcome | None] = lambda: self.known

    def work(self) -> Outcome:
        outcome = decide(self.part)
        if self.memory:
            self.memory.keep(outcome)
        return outcome


class Schedule:
    """`lone` says that the run has just one program, which the cache knows as a whole anyway."""

    def __init__(self, options: Options, lone: bool) -> None:
        self._options = options
        self._lone = lone
        self._tasks: dict[Pipeline, list[_Task]] = {}

    @contextmanager
    def begun(self, programs: Sequence[Pipeline]) -> Iterator[None]:
        """Other processes work ahead on the programs, if that is worth their start."""
        for program in programs:
            with suppress(Exception):  # it is raised again in the program's turn
                self._tasks[program] = self._first_plan(program)
        open = [task for tasks in self._tasks.values() for task in tasks if not task.known]
        with ahead([(task.part, task.work) for task in open], self._options.jobs) as waits:
            for task, wait in zip(open, waits, strict=True):
                task.wait = wait
            yield

    def analyse(self, program: Pipeline) -> list[FileReport]:
        """A report for each of its files."""
        tasks = self._tasks.pop(program, None) or self._first_plan(program)
        decided = _decided(tasks)
        # Usually the proofs have shown by the way that no function is left uncalled.
        doubts = any(set(part.in_doubt().values()) - set(each.called) for part, each in decided)
        late = any(each.timed_out for _, each in decided)
        if doubts and not late and settle_entries(program, program.units):
            decided = _decided(self._plan(program))
        return assemble(program, decided)

    def _first_plan(self, program: Pipeline) -> list[_Task]:
        """A file's entries must not depend on its users, so those are left out to find them."""
        for unit in program.swayed():
            alone = Pipeline([*program.needs[unit], unit], program.options)
            alone.add_entries(program.uncalled)
            settle_entries(alone, [unit])
            program.add_entries(alone.uncalled - program.uncalled)
        return self._plan(program)

    def _plan(self, program: Pipeline) -> list[_Task]:
        slices = Slices(program)
        remember = self._options.cache and not (self._lone and len(slices.parts) == 1)
        return [_Task(part, slices, remember) for part in slices.parts]


def _decided(tasks: Sequence[_Task]) -> list[tuple[Pipeline, Outcome]]:
    return [(task.part, task.wait() or task.work()) for task in tasks]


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
