"""`liquid.check`: the analysis, and then what the user has waived of its findings."""

from __future__ import annotations

import os
from typing import Any

from liquid.base.collector import rare_collections
from liquid.driver import analysis
from liquid.report import Report
from liquid.triage import triage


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
    report = analysis.check(*paths, text=text, **options)
    files = tuple([triage(file, known, text) for file in report.files])
    return Report(files, known.orphans() if known else ())
