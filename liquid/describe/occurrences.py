"""The expressions and bindings that the user wrote, and the variables in sight at each."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.core.patterns import binders_of
from liquid.syntax.tokens import NEW
from liquid.typed import tree as typed
from liquid.typed.tree import Binder
from liquid.typed.walk import nodes

MAX_IN_SIGHT = 16


class Occurrence(Record):
    node: typed.Expr | Binder
    in_sight: dict[str, Binder]  # by what they are called there, the nearest last
    within: tuple[Binder, ...]  # the definitions around it


def occurrences(item: typed.Let, module_level: Container[Binder]) -> Iterator[Occurrence]:
    """Of other module-level values, only those that the definition uses count as in sight."""
    used = {
        node.span.snippet: node.target
        for node in nodes(item)
        if isinstance(node, typed.Variable)
        and isinstance(node.target, Binder)
        and node.target in module_level
        and node.span.text.endswith(node.target.name.rpartition(".")[2])
    }
    return _Walk(used, (), ()).let(item)


class _Walk(Record):
    in_sight: dict[str, Binder]
    within: tuple[Binder, ...]
    around: tuple[tuple[int, int], ...]  # the spans that outer expressions have taken

    def let(self, item: typed.Let) -> Iterator[Occurrence]:
        inner = self._seeing(_bound(item)) if item.recursive else self
        for binding in item.bindings:
            binders = binders_of(binding.pattern)
            yield from self._bindings(binders)
            inside = _Walk(inner.in_sight, (*self.within, *binders), self.around)
            yield from inside._expression(binding.value)

    def _bindings(self, binders: Sequence[Binder]) -> Iterator[Occurrence]:
        for binder in binders:
            name = binder.name.rpartition(".")[2]
            if name and name in binder.span.text and not name.startswith(NEW):
                in_sight = {n: each for n, each in self.in_sight.items() if n != binder.name}
                yield Occurrence(binder, in_sight, self.within)

    def _seeing(self, binders: Sequence[Binder]) -> _Walk:
        new = {each.name: each for each in binders if each.name}
        kept = [pair for pair in self.in_sight.items() if pair[0] not in new]
        nearest = dict([*kept, *new.items()][-MAX_IN_SIGHT:])
        return _Walk(nearest, self.within, self.around)

    def _expression(self, node: typed.Expr) -> Iterator[Occurrence]:
        """What inference adds to an expression has the span of that expression."""
        if _key(node.span) in self.around or not node.span.text or _is_implicit(node):
            return (yield from self._parts(node))
        own = _variable(node)
        in_sight = {name: each for name, each in self.in_sight.items() if each is not own}
        yield Occurrence(node, in_sight, self.within)
        around = (*self.around[-2:], _key(node.span))
        yield from _Walk(self.in_sight, self.within, around)._parts(node)

    def _parts(self, node: typed.Expr) -> Iterator[Occurrence]:
        match node:
            case typed.Block(items, result):
                walk = self
                for item in items:
                    yield from walk.let(item)
                    walk = walk._seeing(_bound(item))
                yield from walk._expression(result)
            case typed.Fun(params, body):
                yield from self._function(params, body)
            case typed.Match(scrutinee, arms, handlers):
                yield from self._expression(scrutinee)
                for arm in (*arms, *handlers):
                    binders = binders_of(arm.pattern)
                    yield from self._bindings(binders)
                    for part in filter(None, (arm.guard, arm.body)):
                        yield from self._seeing(binders)._expression(part)
            case typed.For(index, first, last, _, body):
                yield from self._bindings([index])
                yield from self._expression(first)
                yield from self._expression(last)
                yield from self._seeing([index])._expression(body)
            case typed.Apply(typed.Variable(typed.External(name)), args):
                # An operator or a library function stands for its call, and `r` for `!r`.
                if name != "!" or not isinstance(args[0], typed.Variable):
                    for arg in args:
                        yield from self._expression(arg)
            case typed.Unchecked():
                pass
            case _:
                for part in _expressions(tuple(vars(node).values())):
                    yield from self._expression(part)

    def _function(self, params: Sequence[typed.Param], body: typed.Expr) -> Iterator[Occurrence]:
        """A parameter gets its value before the patterns of the earlier ones are matched."""
        while isinstance(body, typed.Fun):
            params, body = (*params, *body.params), body.body
        walk, matched = self, set[Binder]()
        for param in params:
            binders = binders_of(param.pattern)
            bound = {name: each for name, each in walk.in_sight.items() if each not in matched}
            yield from _Walk(bound, self.within, self.around)._bindings(binders)
            if param.default:
                yield from walk._expression(param.default)
            match param:
                case typed.Param(typed.PBind(_, typed.PAny()), None):
                    pass
                case _:
                    matched.update(binders)
            walk = walk._seeing(binders)
        yield from walk._expression(body)


def _variable(node: typed.Expr) -> Binder | None:
    """That of `x` or `!x`, whose type need not say that it equals itself."""
    match node:
        case typed.Variable(Binder() as binder):
            return binder
        case typed.Apply(typed.Variable(typed.External("!")), (typed.Variable() as ref,)):
            return _variable(ref)
    return None


def _bound(item: typed.Let) -> list[Binder]:
    return [binder for binding in item.bindings for binder in binders_of(binding.pattern)]


def _expressions(fields: tuple[object, ...]) -> Iterator[typed.Expr]:
    for each in fields:
        if isinstance(each, tuple):
            yield from _expressions(each)
        elif isinstance(each, typed.Expr):
            yield each


def _is_implicit(node: typed.Expr) -> bool:
    """The parameter of a `function`, or the option around an optional argument."""
    match node:
        case typed.Variable(Binder("")):
            return True
        case typed.Construct(head, args) if head.name in ("None", "Some"):
            wraps = any(_key(arg.span) == _key(node.span) for arg in args)
            return wraps or head.name not in node.span.text
    return False


def _key(span: Span) -> tuple[int, int]:
    return span.start, span.end
