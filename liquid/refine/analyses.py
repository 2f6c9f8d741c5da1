"""What generation needs to know of a whole program, under any encoding."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from liquid.core.analysis.effects import Effects, handles_exhaustion
from liquid.core.analysis.refs import shared_refs
from liquid.core.analysis.structure import called_only
from liquid.core.analysis.value_flow import ValueFlow
from liquid.core.tree import Definition, Program
from liquid.typed.tree import Binder


class Analyses:
    """The `exposed` values may be used in any way. `files` has the definitions of each."""

    def __init__(
        self, program: Program, exposed: Collection[Binder], files: Sequence[Sequence[Definition]]
    ) -> None:
        groups = shared_refs(program, exposed, files)
        self.shared = {ref: group for group in groups for ref in group}
        self.direct = called_only(program).difference(exposed)  # all their calls are in sight
        self.effects = Effects(program, self.shared, self.direct)
        self.handles_exhaustion = handles_exhaustion(program)
        self.value_flow = ValueFlow(program)
