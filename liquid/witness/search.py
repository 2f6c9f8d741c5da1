"""The search for runs that fail.

Budgets are in the interpreter's steps. A step is a call or a loop iteration, and takes about 3 µs.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.witness.directed import DirectedSearch
from liquid.witness.explanation import obstacle
from liquid.witness.interpreter import Outcome, deep_stack
from liquid.witness.judge import Judge
from liquid.witness.linking import File, executables
from liquid.witness.rounds import Rounds
from liquid.witness.trials import Entry, Trials
from liquid.witness.values import Abandon
from liquid.witness.witness import Findings, Witness

SHORT_PROGRAM, LONG_PROGRAM = 2_400, 6_000  # characters of code, in all its files


def find_witnesses(
    program: core.Program,
    entries: Sequence[Entry],
    unproved: Collection[Check],
    assumed: Collection[Check],
    ideal: bool,
    thorough: bool = True,
    files: Sequence[File] = (),
    likely: Mapping[Check, Witness] = {},
) -> Findings:
    """Searches for failing runs, and returns one for each check that it makes fail.

    An entry is its name after the file, its binder and its type as callers see it. Pass every
    exported value with a `val` as one, since it is checked for all that it admits. `unproved`
    checks may fail over unbounded integers, and `assumed` ones only on a real machine. If a run
    fails at any other check, the proof was wrong, and that is returned too. Unless
    `thorough`, only the cheapest part of the search is tried.

    A check whose failure was only ever caught gets such a run. `files` are those of the program,
    each after those that it uses, if there are several. If the `likely` runs, which were found on
    a part of the program, all fail on this one too, there is no search.
    """
    if not unproved and (ideal or not assumed):
        return Findings({})
    found: dict[Check, Witness] = {}
    checks = [*unproved, *assumed]
    cuts: list[Outcome] = []
    with deep_stack():
        for linked in executables(files):
            try:
                trials = Trials(program, entries, checks, ideal, linked)
                judge = Judge(trials, unproved, () if ideal else assumed)
                witnesses = judge.replay(likely) or _search(judge, checks, thorough)
            except (Abandon, RecursionError):  # the program cannot be compiled
                continue
            for check, witness in witnesses.items():
                if check not in found or found[check].caught:
                    found[check] = witness
            if trials.first_cut and not trials.top_level_finishes:
                cuts.append(trials.first_cut)
    return Findings(found, obstacle(cuts[0]) if cuts else "")


def _search(judge: Judge, checks: Sequence[Check], thorough: bool) -> dict[Check, Witness]:
    """A short program can afford to be searched as a whole, and so must one whose annotations ask
    for well-formed data. A long one gets only the directed search, and one in between gets that
    first, since it shows the other ways to fail a check."""
    size = judge.trials.whole_size
    if size <= SHORT_PROGRAM or judge.trials.structural:
        Rounds(judge).run(thorough)
        if left := [each for each in checks if each in judge.unproved and each in judge.open]:
            DirectedSearch(judge, left, thorough).run()
    else:
        DirectedSearch(judge, checks, thorough).run()
        if size < LONG_PROGRAM and judge.open:
            judge.last_finding = None  # what is left has another cause
            Rounds(judge).run(thorough)
    return judge.witnesses()
