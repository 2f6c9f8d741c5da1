"""Options, results, sequences, queues and stacks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from liquid.witness import integers
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import optional
from liquid.witness.natives.sequences import END, delayed, drain, guarded, node, sequence
from liquid.witness.natives.vectors import check_count, consume, fold, searches
from liquid.witness.values import (
    NOTHING,
    Container,
    Data,
    Function,
    Native,
    Shape,
    Value,
    linked,
    some,
    throw,
)

_OK, _ERROR = Shape("Ok", 0, 0), Shape("Error", 1, 1)
_LEFT, _RIGHT = Shape("Left", 0, 0), Shape("Right", 1, 1)


class Line(deque[Value], Container):
    """A queue or a stack. What comes out next is on the left."""


def _get(tag: int, message: str, complaint: str) -> Native:
    return lambda m, x: x.args[0] if x.shape.tag == tag else m.reject(message, complaint)


def _case(shape: Shape, name: str) -> dict[str, Native]:
    """The natives for one constructor of a result or an either."""

    def has(value: Data) -> bool:
        return value.shape.tag == shape.tag

    return {
        name: lambda m, x: Data(shape, (x,)),
        f"is_{name}": lambda m, x: has(x),
        f"find_{name}": lambda m, x: some(x.args[0]) if has(x) else NOTHING,
        f"map_{name}": lambda m, f, x: Data(shape, (m.apply(f, x.args[0]),)) if has(x) else x,
        f"iter_{name}": lambda m, f, x: m.apply(f, x.args[0]) if has(x) else None,
    }


def _append(m: Machine, first: Function, second: Function) -> Function:
    def step(m: Machine) -> Value:
        args = m.apply(first, None).args
        return node(args[0], _append(m, args[1], second)) if args else m.apply(second, None)

    return delayed(step)


def _filter_map(items: Function, select: Native) -> Function:
    def step(m: Machine) -> Data:
        rest = items
        while args := m.apply(rest, None).args:
            rest = args[1]
            if kept := select(args[0]).args:
                return node(kept[0], _filter_map(rest, select))
        return END

    return delayed(step)


def _flat_map(items: Function, expand: Native) -> Function:
    def step(m: Machine) -> Value:
        args = m.apply(items, None).args
        return (
            m.apply(_append(m, expand(args[0]), _flat_map(args[1], expand)), None) if args else END
        )

    return delayed(step)


def _unfold(m: Machine, f: Function, seed: Value) -> Function:
    def step(m: Machine) -> Data:
        args = m.apply(f, seed).args
        return node(args[0][0], _unfold(m, f, args[0][1])) if args else END

    return delayed(step)


def _init(m: Machine, size: int, f: Function) -> Function:
    check_count(m, size, "Seq.init")
    return sequence(range(size), lambda index, _: m.apply(f, index))


def _take(m: Machine, count: int, items: Function) -> Function:
    def step(m: Machine) -> Data:
        args = m.apply(items, None).args if count else ()
        return node(args[0], _take(m, count - 1, args[1])) if args else END

    check_count(m, count, "Seq.take")
    return delayed(step)


def _drop(m: Machine, count: int, items: Function) -> Function:
    def step(m: Machine) -> Value:
        rest = items
        for _ in range(count):
            if not (args := m.apply(rest, None).args):
                return END
            rest = args[1]
        return m.apply(rest, None)

    check_count(m, count, "Seq.drop")
    return delayed(step)


def _iterate(first: Callable[[], Value], then: Callable[[Value], Value]) -> Function:
    def step(_: Machine) -> Data:
        item = first()
        return node(item, _iterate(lambda: then(item), then))

    return delayed(step)


def _uncons(m: Machine, items: Function) -> Data:
    args = m.apply(items, None).args
    return some(args) if args else NOTHING


def _add(m: Machine, line: Line, items: Iterable[Value], front: bool = False) -> None:
    for item in items:
        line.insert(0 if front else len(line), item)
        m.change(line)


def _clear(m: Machine, line: Line) -> None:
    line.clear()
    m.change(line)


def _transfer(m: Machine, source: Line, target: Line) -> None:
    m.insist(source is not target)
    _add(m, target, source)
    _clear(m, source)


def _waiting(m: Machine, queue: Line) -> Iterator[Value]:
    unchanged = m.watch(queue)
    for item in list(queue):
        yield item
        unchanged()


def _lines(empty: str) -> dict[str, Native]:
    def take(m: Machine, line: Line) -> Value:
        if not line:
            throw(empty)
        m.change(line)
        return line.popleft()

    def peek(m: Machine, line: Line) -> Value:
        return line[0] if line else throw(empty)

    return {
        "create": lambda m, _: Line(),
        "take pop": take,
        "drop": lambda m, line: consume([take(m, line)]),
        "peek top": peek,
        "take_opt pop_opt": lambda m, line: optional(lambda: take(m, line), empty),
        "peek_opt top_opt": lambda m, line: optional(lambda: peek(m, line), empty),
        "clear": _clear,
        "copy": lambda m, line: Line(line),
        "is_empty": lambda m, line: not line,
        "length": lambda m, line: len(line),
    }


_OPTIONS: dict[str, Native] = {
    "none": lambda m: NOTHING,
    "some": lambda m, x: some(x),
    "is_none": lambda m, o: not o.args,
    "is_some": lambda m, o: bool(o.args),
    "get": _get(1, "the option is None", "option is None"),
    "value": lambda m, o, default: o.args[0] if o.args else default,
    "bind": lambda m, o, f: m.apply(f, *o.args) if o.args else o,
    "join": lambda m, o: o.args[0] if o.args else o,
    "map": lambda m, f, o: some(m.apply(f, *o.args)) if o.args else o,
    "fold": lambda m, none, f, o: m.apply(f, *o.args) if o.args else none,
    "iter": lambda m, f, o: m.apply(f, *o.args) if o.args else None,
    "equal": lambda m, f, o, p: (
        m.apply(f, *o.args, *p.args) if o.args and p.args else not (o.args or p.args)
    ),
    "compare": lambda m, f, o, p: (
        m.apply(f, *o.args, *p.args) if o.args and p.args else len(o.args) - len(p.args)
    ),
    "to_result": lambda m, none, o: Data(_OK, o.args) if o.args else Data(_ERROR, (none,)),
    "to_list": lambda m, o: linked(o.args),
    "to_seq": lambda m, o: sequence(o.args),
}
_SUCCESS = _case(_OK, "ok")
_RESULTS: dict[str, Native] = {
    **_SUCCESS,
    **_case(_ERROR, "error"),
    "get_ok": _get(0, "the result is an Error", "result is Error _"),
    "get_error": _get(1, "the result is Ok", "result is Ok _"),
    "value": lambda m, r, default: default if r.shape.tag else r.args[0],
    "bind": lambda m, r, f: r if r.shape.tag else m.apply(f, *r.args),
    "join": lambda m, r: r if r.shape.tag else r.args[0],
    "map": _SUCCESS["map_ok"],
    "iter": _SUCCESS["iter_ok"],
    "to_option": _SUCCESS["find_ok"],
    "to_list": lambda m, r: linked(() if r.shape.tag else r.args),
}
_SEQUENCES: dict[str, Native] = {
    "empty": lambda m: sequence(()),
    "return": lambda m, x: sequence((x,)),
    "cons": lambda m, x, rest: delayed(lambda _: node(x, rest)),
    "append": _append,
    "map": lambda m, f, s: _filter_map(s, lambda x: some(m.apply(f, x))),
    "filter": lambda m, f, s: _filter_map(s, lambda x: some(x) if m.apply(f, x) else NOTHING),
    "filter_map": lambda m, f, s: _filter_map(s, lambda x: m.apply(f, x)),
    "concat": lambda m, s: _flat_map(s, lambda x: x),
    "flat_map concat_map": lambda m, f, s: _flat_map(s, lambda x: m.apply(f, x)),
    "unfold": _unfold,
    "init": _init,
    "take": _take,
    "drop": _drop,
    "iterate": lambda m, f, x: _iterate(lambda: x, lambda y: m.apply(f, y)),
    "ints": lambda m, start: _iterate(lambda: start, lambda n: integers.add(m, n, 1)),
    "repeat": lambda m, x: _iterate(lambda: x, lambda _: x),
    "uncons": _uncons,
    "is_empty": lambda m, s: not _uncons(m, s).args,
    "length": lambda m, s: sum(1 for _ in drain(m, s)),
    "iteri": lambda m, f, s: consume(m.apply(f, *each) for each in enumerate(drain(m, s))),
    "for_all": lambda m, f, s: all(m.apply(f, x) for x in drain(m, s)),
    "exists": lambda m, f, s: any(m.apply(f, x) for x in drain(m, s)),
    **{name.removesuffix("_opt"): search for name, search in searches(drain).items()},
    "fold_left": lambda m, f, start, s: fold(m, f, start, drain(m, s)),
    "iter": lambda m, f, s: consume(m.apply(f, x) for x in drain(m, s)),
}
_QUEUES: dict[str, Native] = {
    **_lines("Queue.Empty"),
    "add push": lambda m, x, queue: _add(m, queue, [x]),
    "to_seq": lambda m, queue: guarded(sequence(list(queue)), m.watch(queue)),
    "iter": lambda m, f, queue: consume(m.apply(f, x) for x in _waiting(m, queue)),
    "fold": lambda m, f, start, queue: fold(m, f, start, _waiting(m, queue)),
    "transfer": _transfer,
    "add_seq": lambda m, queue, items: _add(m, queue, drain(m, items)),
    "of_seq": lambda m, items: Line(drain(m, items)),
}
_STACKS: dict[str, Native] = {
    **_lines("Stack.Empty"),
    "push": lambda m, x, stack: _add(m, stack, [x], front=True),
    # A stack holds an immutable list, so a traversal sees no later change.
    "to_seq": lambda m, stack: sequence(list(stack)),
    "iter": lambda m, f, stack: consume(m.apply(f, x) for x in list(stack)),
    "fold": lambda m, f, start, stack: fold(m, f, start, list(stack)),
    "add_seq": lambda m, stack, items: _add(m, stack, drain(m, items), front=True),
    "of_seq": lambda m, items: Line(reversed(list(drain(m, items)))),
}

NATIVES = (
    named("Option", _OPTIONS)
    | named("Result", _RESULTS)
    | named("Either", _case(_LEFT, "left") | _case(_RIGHT, "right"))
    | named("Result Either", {"fold": lambda m, f, g, x: m.apply(g if x.shape.tag else f, *x.args)})
    | named("Seq", _SEQUENCES)
    | named("Queue", _QUEUES)
    | named("Stack", _STACKS)
)
