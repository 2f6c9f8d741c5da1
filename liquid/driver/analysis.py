"""Checking: files and options in, a `Report` out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from liquid.driver import inputs
from liquid.driver.cache_keys import RunMemory
from liquid.options import Options
from liquid.report import FileReport, Report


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
    return Report(tuple(check_files([name], chosen, {name: text})))


def check_files(
    paths: Iterable[str], options: Options, texts: Mapping[str, str] = {}
) -> Iterator[FileReport]:
    """`texts` stand in for what some of the files hold."""
    options = options.begun()
    programs = inputs.programs(paths)
    memory = RunMemory(programs, options, texts) if options.cache else None
    if memory and (known := memory.recall()):
        yield from known
        return
    from liquid.driver.run import reports  # a run that the cache knows pays nothing for the passes

    found = []
    for report in reports(programs, options, texts):
        found.append(report)
        yield report
    in_time = all(each.statistics or each.errors for each in found)
    if memory and in_time and not any(each.faulted for each in found):
        memory.keep(found)
