"""Passing modules to unchecked code, which may apply a functor to any module, at any time, and many
times."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.applications import lambda_of
from liquid.ml.patterns import ANY, bind
from liquid.ml.sites import Site
from liquid.ml.skipping import escape, functors_of
from liquid.ml.variables import mention
from liquid.typed import tree as typed
from liquid.typed.errors import UnsupportedError
from liquid.typed.scope import Entries, Functor, Module
from liquid.typed.types import NOTHING, UNIT, Arrow, Con


class Clients:
    def __init__(self, apply_to_unknown: Callable[[Functor, Site], Module | Functor]) -> None:
        self._apply_to_unknown = apply_to_unknown
        self.exposed: list[Functor] = []  # to unsupported code, for which once is enough

    def skip(self, site: Site, error: UnsupportedError, lost: Module | Functor | None) -> None:
        """Reports an unsupported construct, and lets the `lost` module escape."""
        if site.unsupported is None:
            raise error
        site.unsupported.append(error.diagnostic)
        if lost:
            self.give_away(lost, error.diagnostic.span, site)

    def give_away(self, module: Module | Functor, span: Span, site: Site) -> None:
        site.lets.extend(escape(module, span, runs=False))
        self.expose(functors_of(module), site)

    def expose(self, functors: Iterable[Functor], site: Site) -> None:
        for functor in functors:
            if functor not in self.exposed:
                self.exposed.append(functor)
                self._hand_over(functor, site)

    def hand_over_argument(self, arg: Module | Functor, site: Site) -> None:
        """Passes an argument to an unchecked functor, which may apply any functor in it."""
        if isinstance(arg, Functor):
            self._hand_over(arg, site)
        else:
            self.hand_over_functors(arg, site)

    def hand_over_functors(self, module: Module, site: Site) -> Module:
        """Passes the module's functors that have a body to unchecked code. Returns the rest."""
        rest: Entries = {}
        for key, entry in module.entries.items():
            if isinstance(entry, Functor) and entry.code.body:
                self._hand_over(entry, site.inside(key[1]))
            elif isinstance(entry, Module):
                rest[key] = self.hand_over_functors(entry, site.inside(key[1]))
            else:
                rest[key] = entry
        return replaced(module, entries=rest)

    def _hand_over(self, functor: Functor, site: Site) -> None:
        """Infers a functor's body as a function that unchecked code calls. All that it mentions
        escapes too, since applications to different arguments share that."""
        if not functor.code.body:
            return
        span, unit = functor.span, Con(UNIT)
        inside = replaced(site, lets=[])
        result = self._apply_to_unknown(functor, inside)
        if isinstance(result, Functor):
            self._hand_over(result, inside)
        else:
            inside.lets.extend(escape(self.hand_over_functors(result, inside), span))
        body = typed.Block(
            tuple(inside.lets), typed.Construct(NOTHING, (), unit, span), unit, span, True
        )
        name = typed.Binder("", Arrow("", unit, unit), span)
        function = lambda_of(typed.Binder("", unit, span), body, name.type, span)
        client = typed.Unchecked((mention(name, span),), unit, span)
        site.lets.extend(escape(functor, span))
        local = typed.Let(False, (bind(name, function),))
        use = typed.Block((local,), client, unit, span)  # so that no report lists the function
        site.lets.append(typed.Let(False, (typed.Binding(ANY, use, span),)))
