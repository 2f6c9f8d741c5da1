"""Passing a module's values through a table: for first-class and recursive modules.

What goes into a table escapes, so it is checked for any use, and what comes out is any value of its
type. A run still finds the right one.
"""

from __future__ import annotations

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.applications import lambda_of
from liquid.ml.patterns import ANY, bind
from liquid.ml.variables import mention, use
from liquid.typed import primitives
from liquid.typed import tree as typed
from liquid.typed.scope import VALUE, Entries, Functor, Module, Restricted
from liquid.typed.tree import Binder, External
from liquid.typed.types import NOTHING, STRING, UNIT, Arrow, Con, Type, expand


class Table:
    """A variable that holds a table. Its definition, and those that follow, go to `lets`."""

    def __init__(self, lets: list[typed.Let], span: Span, value: typed.Expr | None = None) -> None:
        span = span.emptied()  # no hover or message is to show this code
        self._lets, self._span = lets, span
        unit = typed.Construct(NOTHING, (), Con(UNIT), span)
        self.binder = Binder("", primitives.TABLE, span)
        self._let(
            bind(self.binder, value or primitives.call(primitives.NEW_TABLE, (), (unit,), span))
        )

    def define(self, name: str, value: typed.Expr) -> None:
        args = (*self._place(name), value)
        stored = primitives.call(primitives.DEFINE, (value.type,), args, self._span)
        self._let(typed.Binding(ANY, stored, self._span))

    def member(self, name: str, type: Type, span: Span) -> typed.Expr:
        return primitives.call(primitives.MEMBER, (type,), self._place(name), span)

    def store(self, module: Module | Functor, level: int, prefix: str = "") -> None:
        """Defines the values that a signature shows of the module, by their qualified names."""
        for (_, name), entry in module.entries.items() if isinstance(module, Module) else ():
            if isinstance(entry, Module):
                self.store(entry, level, f"{prefix}{name}.")
            elif isinstance(entry, Restricted) and not entry.primitive:
                self.define(prefix + name, use(entry, level, self._span))

    def fetch(self, module: Module | Functor, early: bool, prefix: str = "") -> Module | Functor:
        """The module that a signature describes, with its values taken from here. If that is too
        `early` for them to be there, each function is looked up when it is called."""
        if isinstance(module, Functor):
            return module
        entries: Entries = {}
        for key, entry in module.entries.items():
            if isinstance(entry, Module):
                entry = self.fetch(entry, early, f"{prefix}{key[1]}.")
            elif key[0] is VALUE and isinstance(entry, External) and _is_plain(entry):
                entry = self._fetched(entry, prefix + key[1], early)
            entries[key] = entry
        changed = any(entries[key] is not entry for key, entry in module.entries.items())
        return Module(entries, module.key) if changed else module

    def _fetched(self, value: External, name: str, early: bool) -> Binder | External:
        found, span = self.member(name, value.type, self._span), self._span
        if early:
            if not isinstance(arrow := expand(value.type), Arrow):
                return replaced(value, varying=True)
            param = Binder("", arrow.param, span)
            call = typed.Apply(found, (mention(param, span),), arrow.result, span)
            found = lambda_of(param, call, value.type, span)
        binder = Binder(value.name, value.type, span, value.quantified)
        self._let(bind(binder, found))
        return binder

    def _place(self, name: str) -> tuple[typed.Expr, typed.Expr]:
        return mention(self.binder, self._span), typed.Constant(name, Con(STRING), self._span)

    def _let(self, binding: typed.Binding) -> None:
        self._lets.append(typed.Let(False, (binding,)))


def _is_plain(value: External) -> bool:
    return value.declared is None and value.primitive is None
