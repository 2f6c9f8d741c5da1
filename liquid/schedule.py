"""Getting the outcome of each slice: from the cache, from another process, or by working on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from liquid.options import Options
from liquid.outcomes import decide
from liquid.pipeline import Pipeline
from liquid.report import FileReport, Outcome
from liquid.results import assemble
from liquid.sharing import ahead
from liquid.slices import Slices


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
                self._tasks[program] = self._plan(program)
        open = [task for tasks in self._tasks.values() for task in tasks if not task.known]
        with ahead([(task.part, task.work) for task in open], self._options.jobs) as waits:
            for task, wait in zip(open, waits, strict=True):
                task.wait = wait
            yield

    def analyse(self, program: Pipeline) -> list[FileReport]:
        """A report for each of its files."""
        tasks = self._tasks.pop(program, None) or self._plan(program)
        return assemble(program, [(task.part, task.wait() or task.work()) for task in tasks])

    def _plan(self, program: Pipeline) -> list[_Task]:
        slices = Slices(program)
        remember = self._options.cache and not (self._lone and len(slices.parts) == 1)
        return [_Task(part, slices, remember) for part in slices.parts]


def analyse(program: Pipeline) -> list[FileReport]:
    """Here and now, with no cache."""
    return assemble(program, [(part, decide(part)) for part in Slices(program).parts])
