"""Taking the files of a run through the passes, program by program."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from liquid.base.clock import OutOfTime, until
from liquid.base.collector import long_lived
from liquid.base.diagnostics import InputError, InternalFault
from liquid.driver.footprint import Footprint
from liquid.driver.front_ends import load
from liquid.driver.outcomes import Reporter
from liquid.driver.program import Program
from liquid.driver.results import rejected, unreached
from liquid.driver.schedule import Schedule
from liquid.driver.units import Unit
from liquid.driver.workspace import Project
from liquid.options import Options
from liquid.report import FileReport, Report

Result = TypeVar("Result")


def reports(
    paths: Sequence[str],
    options: Options,
    texts: Mapping[str, str],
    reporter: Reporter,
    footprint: Footprint,
) -> Iterator[FileReport]:
    done = set()
    try:
        for report in _reports(paths, options, texts, reporter, footprint):
            yield report
            done.add(report.path)
    except OutOfTime:
        yield from (unreached(path, options) for path in paths if path not in done)


def _reports(
    paths: Sequence[str],
    options: Options,
    texts: Mapping[str, str],
    reporter: Reporter,
    footprint: Footprint,
) -> Iterator[FileReport]:
    """Raises `OutOfTime` only while programs are being prepared. Slices handle theirs."""

    def loaded(files: Sequence[str], library_first: bool = False) -> Project:
        with until(options.deadline):
            return load(
                files,
                options,
                texts,
                resilient=True,
                library_first=library_first,
                footprint=footprint,
            )

    project = loaded(paths)
    if project.rivals:  # they hide the library's modules only if they are linked
        alone = tuple(_checked(loaded(paths, library_first=True), reporter))
        linked = [*paths, *project.rivals]
        if Report(alone).safe and Report(tuple(_checked(loaded(linked), reporter))).safe:
            return iter(alone)
    return _checked(project, reporter)


def _checked(project: Project, reporter: Reporter) -> Iterator[FileReport]:
    options = project.options
    with until(options.deadline), long_lived():
        ready: dict[Unit, Program] = {}
        for unit in project.units:
            if unit.listed and unit not in ready and not unit.error:
                with suppress(InputError), project.working_on(unit):  # `each_file` reports it
                    group = project.group(unit)
                    ready.update(dict.fromkeys(group, Program(group, options)))
    programs = list(dict.fromkeys(ready.values()))
    schedule = Schedule(options, reporter, lone=len(programs) == 1)
    with schedule.begun(programs, project.units):
        yield from _each_file(project, schedule.analysis, rejected, ready)


def each_file(
    project: Project, work: Callable[[Program], Iterable[Result]], failed: Callable[[Unit], Result]
) -> Iterator[Result]:
    """A result for each listed file, in order. `work` yields those of a whole group, and is run
    when the first of them is wanted."""

    def results(program: Program) -> Callable[[Unit], Result]:
        return dict(zip(program.units, work(program), strict=True)).__getitem__

    return _each_file(project, results, failed, {})


def _each_file(
    project: Project,
    work: Callable[[Program], Callable[[Unit], Result]],
    failed: Callable[[Unit], Result],
    ready: Mapping[Unit, Program],
) -> Iterator[Result]:
    """`work` may put off a file's result until it is asked for. A program that is `ready` serves
    while it is current."""
    begun: dict[Unit, Callable[[Unit], Result]] = {}
    made = {unit: unit.typed for unit in ready}
    given: set[str] = set()
    for unit in [each for each in project.units if each.listed]:
        found: list[Result] = []
        while not found and not unit.error:
            try:
                with project.working_on(unit):
                    if unit not in begun:
                        group = project.group(unit)
                        current = unit in ready and ready[unit].units == group
                        current = current and all(made[each] is each.typed for each in group)
                        program = ready[unit] if current else _program(group, project)
                        begun |= dict.fromkeys(group, work(program))
                    found.append(begun[unit](unit))
            except InputError as error:
                group = project.group(unit)
                begun = {each: result for each, result in begun.items() if each not in group}
                if isinstance(error, InternalFault):
                    culprit = _culprit(project, group, work).path
                    error = InternalFault(str(error), unit.path if culprit in given else culprit)
                project.reject(group, error)
        given.add(unit.path)
        yield found[0] if found else failed(unit)


def _program(group: Sequence[Unit], project: Project) -> Program:
    with until(project.options.deadline):
        return Program(group, project.options)


def _culprit(
    project: Project, group: Sequence[Unit], work: Callable[[Program], Callable[[Unit], object]]
) -> Unit:
    """The first file with which the program has a fault.

    Each file comes after those that it uses, so the first few make a program too.
    """

    def is_faulty(last: int) -> bool:
        try:
            with project.working_on(group[last]):
                list(map(work(_program(group[: last + 1], project)), group[: last + 1]))
        except InputError as error:
            return isinstance(error, InternalFault)
        return False

    return group[bisect_left(range(len(group) - 1), True, key=is_faulty)]
