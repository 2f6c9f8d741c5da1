"""Effects and their handlers.

A computation under a handler is a fiber, which needs a stack of its own, and so is a thread here.
Only one runs at a time: each sends the next a message, and then waits for one.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import NoReturn

from liquid.base.record import Record
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Container,
    Data,
    Function,
    Shape,
    Thrown,
    Value,
    throw,
)

STEPS_A_FIBER, STEPS_A_SWITCH = 40, 8
MAX_FIBERS = 200  # in a run

Message = Callable[[], Value]  # the receiver calls it, to get a value or an exception
_CURRENT = "Effect.fiber"  # among the machine's globals


class _Performed(Record):
    effect: Data


class _Handler(Record):
    on_value: Function | None
    on_exception: Function | None
    on_effect: Function
    deep: bool  # it also handles the effects after the first


class _Fiber:
    """With no `function`, it is the stack on which the run began."""

    def __init__(self, m: Machine, function: Function | None = None) -> None:
        self._m = m
        self._inbox = SimpleQueue[Message]()
        self.handler: _Fiber | None = None  # the one that resumed it last
        if function:
            m.spend(STEPS_A_FIBER)
            m.insist(len(m.fibers) < MAX_FIBERS)
            self._thread = Thread(target=self._run, args=[function], daemon=True)
            self._thread.start()
            m.fibers.append(self._end)

    def switch(self, other: _Fiber, message: Message) -> Value:
        m = self._m
        m.spend(STEPS_A_SWITCH)
        m.writes += 1  # the order of two effects can be observed
        own = m.depth, m.stack, m.site
        m.stack = m.stack and list(m.stack)
        other._inbox.put(message)
        answer = self._inbox.get()
        m.globals[_CURRENT] = self
        m.depth, m.stack, m.site = own
        return answer()

    def _run(self, function: Function) -> None:
        try:
            first = self._inbox.get()
            self._m.globals[_CURRENT] = self
            outcome: Message = partial(_give, self._m.apply(function, first()))
        except BaseException as error:  # it goes on in the handler's thread
            outcome = partial(_raise, error)
        if self.handler:
            self.handler._inbox.put(outcome)

    def _end(self) -> None:
        self.handler = None
        self._inbox.put(partial(_raise, Abandon("the run is over")))
        self._thread.join()


class _Continuation(Container):
    def __init__(self, fiber: _Fiber, handler: _Handler | None = None) -> None:
        self.fiber: _Fiber | None = fiber
        self.handler = handler


def _give(value: Value) -> Value:
    return value


def _raise(error: BaseException) -> NoReturn:
    raise error


def _current(m: Machine) -> _Fiber:
    fiber: _Fiber = m.globals.get(_CURRENT) or m.globals.setdefault(_CURRENT, _Fiber(m))
    return fiber


def _perform(m: Machine, effect: Data) -> Value:
    fiber = _current(m)
    if fiber.handler is None:
        raise Thrown(Data(Shape("Effect.Unhandled", "Effect.Unhandled", None), (effect,)))
    return fiber.switch(fiber.handler, partial(_Performed, effect))


def _handle(m: Machine, fiber: _Fiber, handler: _Handler, message: Message) -> Value:
    """Runs the fiber until it ends, or performs an effect that the handler takes."""
    own = _current(m)
    while True:
        fiber.handler = own
        try:
            event = own.switch(fiber, message)
        except Thrown as thrown:
            if handler.on_exception is None:
                raise
            place = handler.on_exception.origin
            m.caught(thrown.exception, place and place.span)
            return m.apply(handler.on_exception, thrown.exception)
        if type(event) is not _Performed:
            return m.apply(handler.on_value, event) if handler.on_value else event
        if taken := m.apply(handler.on_effect, event.effect).args:
            return m.apply(taken[0], _Continuation(fiber, handler if handler.deep else None))
        try:
            message = partial(_give, _perform(m, event.effect))
        except Thrown as thrown:
            message = partial(_raise, thrown)


def _resume(m: Machine, k: _Continuation, message: Message, shallow: Value = None) -> Value:
    fiber, k.fiber = k.fiber, None
    if fiber is None:
        throw("Effect.Continuation_already_resumed")
    handler = k.handler or _Handler(shallow[0], shallow[1], shallow[2], deep=False)
    return _handle(m, fiber, handler, message)


def _match_with(m: Machine, function: Function, arg: Value, handler: Value) -> Value:
    deep = _Handler(handler[0], handler[1], handler[2], deep=True)
    return _handle(m, _Fiber(m, function), deep, partial(_give, arg))


def _try_with(m: Machine, function: Function, arg: Value, handler: Value) -> Value:
    return _match_with(m, function, arg, (None, None, handler[0]))


def _throwing(exception: Data) -> Message:
    return partial(_raise, Thrown(exception))


NATIVES = named(
    "Effect",
    {
        "perform": _perform,
        "Deep.match_with": _match_with,
        "Deep.try_with": _try_with,
        "Deep.continue": lambda m, k, value: _resume(m, k, partial(_give, value)),
        "Deep.discontinue": lambda m, k, exception: _resume(m, k, _throwing(exception)),
        "Deep.discontinue_with_backtrace": lambda m, k, e, _: _resume(m, k, _throwing(e)),
        "Shallow.fiber": lambda m, function: _Continuation(_Fiber(m, function)),
        "Shallow.continue_with": lambda m, k, value, h: _resume(m, k, partial(_give, value), h),
        "Shallow.discontinue_with": lambda m, k, e, h: _resume(m, k, _throwing(e), h),
        "Shallow.discontinue_with_backtrace": lambda m, k, e, _, h: _resume(m, k, _throwing(e), h),
        "Deep.get_callstack Shallow.get_callstack": lambda m, k, depth: UNSPECIFIED,
    },
)
