"""Which functions may return, as far as their last expressions show."""

from __future__ import annotations

from liquid.core import tree as core
from liquid.core.signatures import library_function, never_returns
from liquid.core.walk import results
from liquid.typed.tree import Binder


class Returning:
    def __init__(self, program: core.Program) -> None:
        self._program = program
        self._known: dict[Binder, bool] = {}

    def may_return(self, function: Binder) -> bool:
        if function not in self._known:
            self._known[function] = True  # as its recursive calls are taken to
            body = self._program.functions[function].body
            self._known[function] = any(map(self._yields, results(body)))
        return self._known[function]

    def _yields(self, node: core.Expr) -> bool:
        if not isinstance(node, core.Apply):
            return not isinstance(node, core.Raise | core.Fail | core.Jump)
        if callee := self._program.callee(node):
            return self.may_return(callee)
        return not ((function := library_function(node)) and never_returns(function))
