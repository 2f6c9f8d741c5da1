"""`liquid.check`: files and options in, a `Report` out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from liquid.base.collector import rare_collections, release, unreleased
from liquid.base.stack import with_roomy_stack
from liquid.driver import inputs
from liquid.driver.cache_keys import RunMemory
from liquid.driver.footprint import Footprint
from liquid.options import FrontEnd, Options
from liquid.report import FileReport, Report
from liquid.triage import triage


@with_roomy_stack
@rare_collections()
def check(
    *paths: str | os.PathLike[str],
    text: str | None = None,
    baseline: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Check files and folders, or `text` as if it stood in the one file named.

    The options are the fields of `Options`. A bad program is reported, not raised. A baseline
    that cannot be read raises `InputError`.
    """
    known = None
    if baseline:
        from liquid.triage.baseline import Baseline

        known = Baseline.read(os.fspath(baseline))
    chosen = Options(**options)
    lists = chosen.qualifiers, chosen.entries, chosen.include, chosen.exclude
    if any(isinstance(each, str) for each in lists):
        raise TypeError("`qualifiers`, `entries`, `include` and `exclude` are lists")
    FrontEnd(chosen.front_end)  # raises if there is no such
    names, texts = [os.fspath(path) for path in paths], {}
    if text is not None:
        (name,) = names = names or ["<text>"]
        texts[name] = text
    before = unreleased()
    try:
        reports = list(check_files(names, chosen, texts))
    finally:
        if unreleased() > before:
            release()
    files = tuple([triage(file, known, text) for file in reports])
    return Report(files, known.orphans() if known else ())


def check_files(
    paths: Iterable[str], options: Options, texts: Mapping[str, str] = {}
) -> Iterator[FileReport]:
    """A report for each file, with no waivers yet. `texts` stand in for what some files hold."""
    options = options.begun()
    programs = inputs.programs(paths, options)
    memory = RunMemory(programs, options, texts) if options.cache else None
    if memory and (known := memory.recall()):
        yield from known
        return
    from liquid.driver.run import reports  # a run that the cache knows pays nothing for the passes
    from liquid.explain import reporter

    found, footprint = [], Footprint()
    for report in reports(programs, options, texts, reporter, footprint):
        found.append(report)
        yield report
    in_time = all(each.statistics or each.errors for each in found)
    if memory and in_time and not any(each.faulted for each in found):
        memory.keep(found, footprint)
