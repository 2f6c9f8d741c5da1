"""Checking: files and options in, a `Report` out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from liquid import inputs
from liquid.diagnostics import InputError
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.project import Project
from liquid.report import FileReport, Report
from liquid.results import analyse, rejected
from liquid.units import Unit, deep_recursion

Result = TypeVar("Result")


def check(*paths: str | os.PathLike[str], text: str | None = None, **options: Any) -> Report:
    """Check files and folders, or `text` as if it stood in the one file named.

    The options are the fields of `Options`. Bad input is reported, not raised.
    """
    chosen = Options(**options)
    if any(isinstance(each, str) for each in (chosen.qualifiers, chosen.entries, chosen.include)):
        raise TypeError("`qualifiers`, `entries` and `include` are lists")
    names = [os.fspath(path) for path in paths]
    if text is None:
        return Report(tuple(check_files(names, chosen)))
    (name,) = names or ["<text>"]
    return Report(tuple(each_file(Project([name], chosen, {name: text}), analyse, rejected)))


def check_files(
    paths: Iterable[str], options: Options, texts: inputs.Texts = inputs.NO_TEXTS
) -> Iterator[FileReport]:
    return each_file(Project(inputs.programs(paths), options, texts), analyse, rejected)


def each_file(
    project: Project,
    work: Callable[[Pipeline], Iterable[Result]],
    failed: Callable[[Unit], Result],
) -> Iterator[Result]:
    """A result for each file, in the order given. `work` yields those of a whole group, and is
    run when the first of them is wanted."""
    done: dict[Unit, Result] = {}
    for unit in project.units:
        while unit not in done and not unit.error:
            group = project.group(unit)
            try:
                with deep_recursion(unit.path):
                    results = list(work(Pipeline(group, project.options)))
                done.update(zip(group, results, strict=True))
            except InputError as error:
                project.reject(group, error)
        yield done.pop(unit) if unit in done else failed(unit)
