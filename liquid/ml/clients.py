"""Exported functors, as other files may use them: on any module, at any time, and many times."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liquid.ml import typed
from liquid.ml.applications import lambda_of
from liquid.ml.errors import unsupported
from liquid.ml.patterns import ANY
from liquid.ml.scope import Entries, Functor, Module
from liquid.ml.skipping import escape
from liquid.ml.types import NOTHING, UNIT, Arrow, Con
from liquid.ml.variables import mention
from liquid.record import replaced

if TYPE_CHECKING:
    from liquid.ml.structures import Site, Structures


def hand_over_functors(module: Module, structures: Structures, site: Site) -> Module:
    """Gives those that have a body to unchecked code, and returns the rest of the module."""
    rest: Entries = {}
    for key, entry in module.entries.items():
        if isinstance(entry, Functor) and entry.code.body:
            _hand_over(entry, structures, site.inside(key[1]))
        elif isinstance(entry, Module):
            rest[key] = hand_over_functors(entry, structures, site.inside(key[1]))
        else:
            rest[key] = entry
    return Module(rest)


def hand_over_argument(arg: Module | Functor, structures: Structures, site: Site) -> None:
    """Code that is not checked may apply any functor that it is given."""
    if isinstance(arg, Functor):
        _hand_over(arg, structures, site)
    else:
        hand_over_functors(arg, structures, site)


def _hand_over(functor: Functor, structures: Structures, site: Site) -> None:
    """Its body becomes that of a function. All that it mentions escapes too, since that is what
    one application shares with the next, whose argument is another."""
    if not functor.code.body:
        return
    if site.unsupported is None:
        raise unsupported("functors given to an unknown functor in an expression", functor.span)
    span, unit = functor.span, Con(UNIT)
    inside = replaced(site, lets=[])
    result = structures.apply_to_unknown(functor, inside)
    if isinstance(result, Functor):
        _hand_over(result, structures, inside)
    else:
        inside.lets.extend(escape(hand_over_functors(result, structures, inside), span))
    body = typed.Block(
        tuple(inside.lets), typed.Construct(NOTHING, (), unit, span), unit, span, True
    )
    name = typed.Binder("", Arrow("", unit, unit), span)
    function = lambda_of(typed.Binder("", unit, span), body, name.type, span)
    client = typed.Unknown((mention(name, span),), unit, span)
    site.lets.extend(escape(functor, span))
    local = typed.Let(False, (typed.Binding(typed.PBind(name, ANY), function, span),))
    use = typed.Block((local,), client, unit, span)  # so that no report lists the nameless function
    site.lets.append(typed.Let(False, (typed.Binding(ANY, use, span),)))
