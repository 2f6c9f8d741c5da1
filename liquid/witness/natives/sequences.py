"""Making and consuming a `Seq.t`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from liquid.witness.machine import Machine
from liquid.witness.values import Data, Function, Shape, Value

END = Data(Shape("Nil", 0, 0))
_NODE = Shape("Cons", 1, 0)


def node(item: Value, rest: Function) -> Data:
    return Data(_NODE, (item, rest))


def delayed(step: Callable[[Machine], Data]) -> Function:
    return Function(1, lambda m, _: step(m))


def sequence(
    items: Sequence[Value], make: Callable[[int, Value], Value] = lambda _, x: x, start: int = 0
) -> Function:
    """Each item is read when its node is forced."""

    def step(_: Machine) -> Data:
        if start >= len(items):
            return END
        return node(make(start, items[start]), sequence(items, make, start + 1))

    return delayed(step)


def guarded(items: Function, test: Callable[[], None]) -> Function:
    """The same sequence, with a test before each node."""

    def step(m: Machine) -> Data:
        test()
        args = m.apply(items, None).args
        return node(args[0], guarded(args[1], test)) if args else END

    return delayed(step)


def drain(m: Machine, items: Function) -> Iterator[Value]:
    while args := m.apply(items, None).args:
        item, items = args
        yield item
