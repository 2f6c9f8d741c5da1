"""Getting the outcome of each slice: from the cache, from another process, or by working on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property

from liquid.base.clock import OutOfTime, until
from liquid.base.collector import long_lived
from liquid.base.record import replaced
from liquid.core.tree import Lambda
from liquid.driver.cache_keys import SliceMemory, key_of
from liquid.driver.outcomes import Decided, Reporter, decide, without_proofs
from liquid.driver.program import Program, Slice
from liquid.driver.results import Assembler, unreached
from liquid.driver.slices import Slices, overlapping
from liquid.driver.uncalled import plainly_uncalled
from liquid.driver.units import Unit
from liquid.driver.workers import ahead
from liquid.options import Options
from liquid.report import FileReport, Outcome


class _Task:
    def __init__(
        self,
        slice: Slice,
        reporter: Reporter,
        surroundings: Callable[[], bytes] | None,
        described: bool,
    ) -> None:
        """Its outcome is cached if it is given the key of the slice's `surroundings`."""
        self.slice, self._reporter = slice, reporter
        self._surroundings, self._described = surroundings, described
        self.wait: Callable[[], Outcome | None] = lambda: None

    @cached_property
    def known(self) -> Outcome | None:
        with suppress(OutOfTime), until(self.slice.options.deadline):
            return self._memory.recall() if self._memory else None
        return None

    @cached_property
    def outcome(self) -> Outcome:
        return self.wait() or self.work()

    def work(self) -> Outcome:
        if self.known:
            return self.known
        outcome = decide(self.slice, self._reporter, self._described)
        if not outcome.timed_out and self._memory:
            self._memory.keep(outcome)
        return outcome

    @cached_property
    def _memory(self) -> SliceMemory | None:
        around = self._surroundings
        return SliceMemory(self.slice, self._described, around) if around else None


class Schedule:
    """Decides a run's slices. A `lone` program of one slice is cached only as a whole run."""

    def __init__(self, options: Options, reporter: Reporter, lone: bool) -> None:
        self._options = options
        self._reporter = reporter
        self._lone = lone
        self._tasks: dict[Program, list[_Task]] = {}

    @contextmanager
    def begun(self, programs: Sequence[Program], files: Sequence[Unit]) -> Iterator[None]:
        """Other processes work ahead on the programs, if that is worth their start. They begin
        with what the first of the `files` need."""
        hurried = self._options.timeout is not None  # looking all up first could use up the time
        open = []
        for program in programs:
            with suppress(Exception, OutOfTime), long_lived():  # `analysis` raises it again
                self._tasks[program] = tasks = self._first_plan(program)
                open += [task for task in tasks if hurried or not task.known]
        place = {unit: index for index, unit in enumerate(files)}
        open.sort(key=lambda task: min(map(place.__getitem__, task.slice.concerns), default=0))
        with ahead([(task.slice, task.work) for task in open], self._options.jobs) as waits:
            for task, wait in zip(open, waits, strict=True):
                task.wait = wait
            yield

    def analysis(self, program: Program) -> Callable[[Unit], FileReport]:
        """Gives a file's report as soon as the slices that concern it are decided."""
        try:
            tasks = self._tasks.pop(program, None) or self._first_plan(program)
        except OutOfTime:
            return lambda unit: unreached(unit.path, self._options)
        assembler, concerning = Assembler(program, self._reporter), defaultdict(list)
        for task in tasks if _is_separable(program) else ():
            for unit in task.slice.concerns:
                concerning[unit].append(task)
        together: dict[Unit, FileReport] = {}

        def report(unit: Unit) -> FileReport:
            if concerning and not together:
                own = _decided(concerning[unit])
                if not any(_has_doubts(*each) for each in own):
                    return assembler.reports(own, [unit])[unit]
            if not together:
                decided = _decided(tasks)
                # Usually the proofs have shown by the way that no function is left uncalled.
                if any(_has_doubts(*each) for each in decided):
                    decided = self._with_all_entries(program, decided)
                together.update(Assembler(program, self._reporter).reports(decided, program.units))
            return together[unit]

        return report

    def _with_all_entries(self, program: Program, decided: Decided) -> Decided:
        """If there is no time to settle the entries, no slice counts as finished."""
        before = len(program.uncalled)
        if not any(outcome.timed_out for _, outcome in decided):
            with suppress(OutOfTime):
                with until(self._options.deadline):
                    added = settle_entries(program, program.units)
                return _decided(self._plan(program)) if added else decided
        same = len(program.uncalled) == before
        return [
            (s, replaced(o, timed_out=True) if same and _stands(s, o) else without_proofs(o))
            for s, o in decided
        ]

    def _first_plan(self, program: Program) -> list[_Task]:
        """A file's entries must not depend on its users, so those are left out to find them."""
        with until(self._options.deadline):
            for unit in program.swayed():
                alone = Program([*program.needs[unit], unit], program.options)
                alone.add_entries(program.uncalled)
                settle_entries(alone, [unit])
                program.add_entries(alone.uncalled - program.uncalled)
        return self._plan(program)

    def _plan(self, program: Program) -> list[_Task]:
        with until(self._options.deadline):
            slices = Slices(program)
            remember = self._options.cache and not (self._lone and len(slices.parts) == 1)
            described: set[Slice] = set()  # those that overlap are described later, together
            if self._options.types or self._options.hovers:
                described = set(slices.parts).difference(*overlapping(slices.parts))
            around = cache(lambda: key_of(slices.surroundings())) if remember else None
            return [_Task(each, self._reporter, around, each in described) for each in slices.parts]


def _is_separable(program: Program) -> bool:
    """Whether it is worth reporting on file by file. Types, certificates and the warnings of idle
    qualifiers are made of all the slices."""
    options = program.options
    needs_all = options.types or options.hovers or options.certificate or program.qualifiers
    return program.is_large and len(program.units) > 1 and not needs_all


def _decided(tasks: Sequence[_Task]) -> Decided:
    return [(task.slice, task.outcome) for task in tasks]


def _has_doubts(slice: Slice, outcome: Outcome) -> bool:
    return not set(slice.in_doubt().values()) <= set(outcome.called)


def _stands(slice: Slice, outcome: Outcome) -> bool:
    """Whether it is known that no proof of the slice holds just for want of a call."""
    if all(check.undecided for check in outcome.checks) or not _has_doubts(slice, outcome):
        return True
    with suppress(OutOfTime), until(slice.program.last_resort()):
        return not plainly_uncalled(slice)
    return False


def analyse(program: Program, reporter: Reporter) -> list[FileReport]:
    """Checks the program in this process, with no cache."""
    schedule = Schedule(replaced(program.options, cache=False), reporter, lone=True)
    return list(map(schedule.analysis(program), program.units))


def settle_entries(program: Program, units: Sequence[Unit]) -> bool:
    """Makes entries of the files' values that no run calls, and says whether there were any."""
    before = len(program.uncalled)
    while True:
        uncalled: set[Lambda] = set()
        called: set[Lambda] = set()  # a function is idle only if no slice calls it
        for slice in Slices(program).parts:
            if any(slice.definitions[unit] for unit in units):
                own = plainly_uncalled(slice)
                uncalled |= own
                called |= slice.in_doubt().keys() - own
        found = program.left_uncalled(uncalled - called, units)
        if not found:
            return len(program.uncalled) > before
        program.add_entries(found)
