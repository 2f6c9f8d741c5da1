"""The closures that sequence, branch, loop and write, given those of their parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import islice

from liquid.base.source import Span
from liquid.core.tree import Label
from liquid.logic.horn import Check
from liquid.witness import integers
from liquid.witness.machine import Condition, Machine
from liquid.witness.values import Abandon, Code, Frame, Function, Native, Site, Thrown, Value


def operands(m: Machine, codes: Sequence[Code]) -> Callable[[Frame], list[Value]]:
    """Evaluates from right to left."""
    if len(codes) == 1:
        (only,) = codes
        return lambda frame: [only(frame)]
    backward = codes[::-1]

    def evaluate(frame: Frame) -> list[Value]:
        values = []
        try:
            for code in backward:
                values.append(code(frame))
        except Thrown as thrown:
            m.probe(thrown, backward[len(values) + 1 :], frame)
            raise
        values.reverse()
        return values

    return evaluate


def ordered(codes: Sequence[Code], order: Sequence[int]) -> Code:
    def evaluate(frame: Frame) -> tuple[Value, ...]:
        values: list[Value] = [None] * len(codes)
        for index in order:
            values[index] = codes[index](frame)
        return tuple(values)

    return evaluate


def primitive(m: Machine, native: Function, args: Sequence[Code]) -> Code:
    """A library function that gets exactly its arguments."""
    code, site = native.code, native.origin
    first, last, evaluate = args[0], args[-1], operands(m, args)

    def unary(frame: Frame) -> Value:
        x = first(frame)
        m.site = site
        return code(m, x)

    def binary(frame: Frame) -> Value:
        try:
            y = last(frame)
        except Thrown as thrown:
            m.probe(thrown, (first,), frame)
            raise
        x = first(frame)
        m.site = site
        return code(m, x, y)

    def general(frame: Frame) -> Value:
        values = evaluate(frame)
        m.site = site
        return code(m, *values)

    return {1: unary, 2: binary}.get(len(args), general)


def block(statements: Sequence[Code], result: Code) -> Code:
    def run(frame: Frame) -> Value:
        for statement in statements:
            statement(frame)
        return result(frame)

    return run


def reaching(m: Machine, goals: Sequence[Check], body: Code) -> Code:
    def run(frame: Frame) -> Value:
        m.reached.update(goals)
        return body(frame)

    return run


def testing(m: Machine, check: Check, code: Native) -> Native:
    def run(*args: Value) -> Value:
        m.tested.add(check)
        return code(*args)

    return run


def conditional(m: Machine, arms: Sequence[tuple[Code, Code]], otherwise: Code, first: int) -> Code:
    """Runs the first arm whose test holds. Arms are numbered from `first`, for coverage."""
    numbered = [(test, then, number) for number, (test, then) in enumerate(arms, first + 1)]

    def run(frame: Frame) -> Value:
        for test, then, number in numbered:
            if test(frame):
                m.covered.add(number)
                return then(frame)
        m.covered.add(first)
        return otherwise(frame)

    return run


def dispatch(body: Code, arms: Mapping[Label, Code]) -> Code:
    """Runs the arm that the body jumps to. A jump is in tail position, so it returns its label."""

    def run(frame: Frame) -> Value:
        result = body(frame)
        while type(result) is Label and result in arms:
            result = arms[result](frame)
        return result

    return run


def while_loop(m: Machine, condition: Code, body: Code) -> Code:
    def run(frame: Frame) -> None:
        while condition(frame):
            m.spend(1)
            body(frame)

    return run


def for_loop(m: Machine, slot: int, ends: tuple[Code, Code], upward: bool, body: Code) -> Code:
    relation, stride = ("<=", 1) if upward else (">=", -1)

    def run(frame: Frame) -> None:
        index, last = ends[0](frame), ends[1](frame)
        count = (last - index) * stride + 1
        m.branch(relation, index, last, count > 0, run)
        for remaining in range(count - 1, -1, -1):
            m.spend(1)
            frame[slot] = index
            body(frame)
            if m.tracing:
                m.branch("<>", index, last, remaining > 0, run)
            if remaining:
                index = integers.add(m, index, stride)

    return run


def handle(m: Machine, body: Code, slot: int, handler: Code, span: Span) -> Code:
    def run(frame: Frame) -> Value:
        try:
            return body(frame)
        except Thrown as thrown:
            frame[slot] = thrown.exception
        m.caught(frame[slot], span)
        return handler(frame)

    return run


def assertion(m: Machine, condition: Code, check: Check, fail: Code) -> Code:
    def run(frame: Frame) -> None:
        known = len(m.path)
        if not condition(frame):
            fail(frame)
        if len(m.path) > known:  # the assertion may well fail if its last test goes the other way
            (last,) = islice(reversed(m.path.values()), 1)
            m.path[last.fact] = Condition(last.fact, last.place, last.check or check)

    return run


def write(m: Machine, record: Code, index: int, value: Code) -> Code:
    def run(frame: Frame) -> None:
        record(frame)[index] = value(frame)  # Python too evaluates the value first
        m.writes += 1

    return run


def step(m: Machine, ref: Code, amount: int) -> Code:
    site = Site("incr" if amount > 0 else "decr", None, None)

    def run(frame: Frame) -> None:
        cell = ref(frame)
        m.site = site
        cell[0] = integers.add(m, cell[0], amount)
        m.writes += 1

    return run


def without_writes(m: Machine, code: Code, unless: bool = False) -> Code:
    """Abandons the run if the code writes, since OCaml may run it before or after some read.
    With `unless`, the code is a guard, whose writes matter only if it fails."""

    def run(frame: Frame) -> Value:
        writes = m.writes
        result = code(frame)
        if m.writes != writes and not (unless and result):
            raise Abandon("the run depends on when OCaml reads a field")
        return result

    return run


def lazy_pattern(m: Machine, lazy: Code) -> Code:
    def run(frame: Frame) -> Value:
        with m.undisturbed():  # OCaml may force it earlier or later in the match
            return m.force(lazy(frame))

    return run


def declaring(m: Machine, code: Code, place: Hashable) -> Code:
    """Abandons a second run of a block that declares an exception, which would be a new one."""

    def run(frame: Frame) -> Value:
        if place in m.declaring:  # a value of the earlier one may still be about
            raise Abandon("a local exception is declared twice")
        m.declaring.add(place)
        return code(frame)

    return run


def unreachable(frame: Frame) -> Value:
    raise Abandon("a value is not of the type that the compiler gives it")
