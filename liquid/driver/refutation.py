"""Looking for runs that fail the checks of a slice."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from liquid.driver.program import Slice
from liquid.logic.horn import Check
from liquid.typed.types import Arrow, expand

if TYPE_CHECKING:
    from liquid.witness.witness import Findings, Witness


class Refutation:
    def __init__(self, slice: Slice) -> None:
        self._slice = slice
        self.witnesses: dict[Check, Witness] = {}
        self.obstacles: dict[Check, str] = {}  # what the top level does that keeps runs from them
        self.saw_failure = False  # of the slice alone, which the rest of the program may prevent
        self.failing: set[Check] = set()  # even then they have no proof, so none is sought

    def search(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        unproved = [check for check in unproved if check not in self.witnesses]
        if not unproved and not assumed:
            return
        slice = self._slice
        with slice.phase("refute"):
            ideal = slice.options.ideal or not thorough  # overflow is left for the last search
            own = _search(slice, unproved, assumed, ideal, thorough)
            found = own.witnesses
            calls = any(isinstance(expand(type), Arrow) for _, _, type in slice.callable())
            self.obstacles.update(dict.fromkeys([*unproved, *assumed], own.obstacle * calls))
            self.saw_failure |= bool(found)
            self.failing.update([check for check, run in found.items() if not run.caught])
            # A witness is a run of the whole program, whose top level may do more than this slice.
            if found and (wider := slice.with_surroundings()):
                real = _search(wider, unproved, assumed, ideal, thorough, found)
                self.obstacles.update(dict.fromkeys(found, real.obstacle))
                wanted = {*found, *unproved, *assumed}
                found = {check: run for check, run in real.witnesses.items() if check in wanted}
        # A failure that was caught settles nothing while there is still a search to come.
        kept = {check: each for check, each in found.items() if thorough or not each.caught}
        self.witnesses = kept | self.witnesses
        self.failing.update(kept)


def _search(
    slice: Slice,
    unproved: Collection[Check],
    assumed: Collection[Check],
    ideal: bool,
    thorough: bool,
    likely: Mapping[Check, Witness] = {},
) -> Findings:
    from liquid.witness.linking import File  # a proof pays nothing for these
    from liquid.witness.search import find_witnesses

    files = [
        File(u.client_name, u.given.program, u.module, own, [each.path for each in u.uses])
        for u, own in slice.definitions.items()
        if len(slice.units) > 1
    ]
    # The witness of a single file is appended to it.
    covered = () if files else slice.units[0].typed.covered
    entries = [e for e in slice.callable() if not {e[0], e[0].partition(".")[0]} & {*covered}]
    return find_witnesses(slice.core, entries, unproved, assumed, ideal, thorough, files, likely)
