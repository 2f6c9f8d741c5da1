"""The measures of a program: those that it declares, and its functions that can serve as one."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.ml.typed import Measure
from liquid.ml.types import TypeDecl


class Measures:
    """No two measures of one type have the same name, and a declared one hides a derived one."""

    def __init__(self, declared: Sequence[Measure], derived: Sequence[Measure]) -> None:
        self.declared = declared
        self._by_name = {(each.decl, each.name): each for each in (*derived, *declared)}
        self.all = list(self._by_name.values())

    def named(self, name: str, decl: TypeDecl) -> Measure | None:
        return self._by_name.get((decl, name))
