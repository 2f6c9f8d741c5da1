"""Modules that only a signature describes, and that are not the same each time.

A functor's parameter differs from one application to the next, and so does the result of a functor
whose code is not checked.
"""

from __future__ import annotations

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.patterns import bind
from liquid.ml.variables import mention
from liquid.typed import tree as typed
from liquid.typed.scope import Functor, Module
from liquid.typed.tree import Binder, External
from liquid.typed.types import Arrow, Constructor, representation


def renewed(module: Module | Functor, lets: list[typed.Let] | None, span: Span) -> Module | Functor:
    """Copies a module, with the same types but fresh constants and exceptions.

    In code that may run again, `lets` gets a definition of each constant, so that it is one value
    only for the rest of that run.
    """
    if isinstance(module, Functor):
        return module
    copies: dict[object, object] = {}
    for entry in dict.fromkeys(module.entries.values()):
        match entry:
            case Module() if (inner := renewed(entry, lets, span)) is not entry:
                copies[entry] = inner
            case Constructor(foreign=True):
                copies[entry] = replaced(entry)
            case External(_, type, (), None) if not isinstance(representation(type), Arrow):
                copies[entry] = replaced(entry) if lets is None else _defined(entry, lets, span)
    entries = {key: copies.get(entry, entry) for key, entry in module.entries.items()}
    return Module(entries, module.key) if copies else module


def _defined(constant: External, lets: list[typed.Let], span: Span) -> Binder:
    binder = Binder(constant.name, constant.type, span)
    value = mention(replaced(constant, varying=True), span)
    lets.append(typed.Let(False, (bind(binder, value),)))
    return binder
