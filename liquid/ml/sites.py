"""Where the definitions of a module go."""

from __future__ import annotations

from collections.abc import Hashable

from liquid.base.diagnostics import Diagnostic
from liquid.base.record import Record
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.paths import Identity


class Site(Record):
    path: tree.Path
    lets: list[typed.Let]
    unsupported: list[Diagnostic] | None  # None inside an expression, which fails as a whole
    identity: Identity

    def inside(self, name: str) -> Site:
        return Site((*self.path, name), self.lets, self.unsupported, self.identity)

    def at(self, step: Hashable) -> Site:
        return Site(self.path, self.lets, self.unsupported, self.identity.inner(step))
