"""Channels, descriptors, regular expressions and locks: their checks, and little more.

A run has one thread, and no signal comes. It is abandoned where it would need the outside world.
"""

from __future__ import annotations

import re
from typing import NoReturn

from liquid.witness import integers
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import NATIVES as BASICS
from liquid.witness.natives.basics import STDIN, write
from liquid.witness.natives.vectors import check_count, check_index, check_range
from liquid.witness.values import UNSPECIFIED, Abandon, Container, Function, Native, Text, Value

_CANNOT_BE_HANDLED = (-7, -16)  # SIGKILL and SIGSTOP
_PLAIN_PATTERN = r"(?:[^\\\[]|\[\^?[^\]^]+\])*"  # `Str.regexp` accepts any of these


class Lock(Container):
    held = False


def _outside(m: Machine) -> NoReturn:
    raise Abandon(f"the interpreter cannot follow this `{m.site.name}`")


def _part(m: Machine, content: Text, start: int, count: int) -> Text:
    return Text(content[check_range(m, content.length, start, count, None)])


def _output(m: Machine, channel: int, content: Text, start: int, count: int) -> None:
    write(m, channel, _part(m, content, start, count))


def _transfer(m: Machine, _: Value, content: Text, start: int, count: int) -> NoReturn:
    _part(m, content, start, count)
    _outside(m)


def _digest(m: Machine, content: Text, start: int, count: int) -> Value:
    _part(m, content, start, count)
    return UNSPECIFIED


def _input_string(m: Machine, _: Value, size: int) -> NoReturn:
    check_count(m, size, None)
    _outside(m)


def _semaphore(m: Machine, count: int) -> Value:
    check_count(m, count, None)
    return UNSPECIFIED


def _pattern(m: Machine, source: Text) -> Value:
    m.insist(re.fullmatch(_PLAIN_PATTERN, str(source)) is not None)
    return UNSPECIFIED


def _search(m: Machine, _: Value, content: Text, start: int) -> NoReturn:
    check_index(m, start, content.length, 0, None)
    _outside(m)


def _after(m: Machine, content: Text, start: int) -> Text:
    return _part(m, content, start, integers.subtract(m, content.length, start))


def _set_signal(m: Machine, signal: int, _: Value) -> None:
    m.insist(-28 <= signal < 0 and signal not in _CANNOT_BE_HANDLED)


def _hold(m: Machine, lock: Lock, held: bool) -> None:
    m.insist(lock.held != held)
    lock.held = held
    m.writes += 1


def _protect(m: Machine, lock: Lock, work: Function) -> Value:
    _hold(m, lock, True)
    return BASICS["Fun.protect"](m, Function(1, lambda m, _: _hold(m, lock, False)), work)


_SHARED = "stdout stderr flush flush_all output_char output_byte output_string output_bytes"
_CHANNELS: dict[str, Native] = {
    **{f"Out_channel.{name}": BASICS[name] for name in _SHARED.split()},
    "In_channel.stdin": lambda m: STDIN,
    "output output_substring Out_channel.output Out_channel.output_substring": _output,
    "input really_input In_channel.input In_channel.really_input": _transfer,
    "really_input_string In_channel.really_input_string": _input_string,
    "Digest.substring Digest.subbytes": _digest,
    "Sys.set_signal": _set_signal,
    "Semaphore.Counting.make": _semaphore,
    "Semaphore.Binary.make Condition.create": lambda m, _: UNSPECIFIED,
}
_DESCRIPTORS: dict[str, Native] = {
    "stdin stdout stderr": lambda m: UNSPECIFIED,
    "time gettimeofday getpid": lambda m, _: UNSPECIFIED,
    "read write single_write write_substring single_write_substring": _transfer,
    "recv recvfrom send send_substring": lambda m, fd, s, i, n, _: _transfer(m, fd, s, i, n),
    "sendto sendto_substring": lambda m, fd, s, i, n, _, to: _transfer(m, fd, s, i, n),
}
_EXPRESSIONS: dict[str, Native] = {
    "regexp regexp_case_fold": _pattern,
    "regexp_string regexp_string_case_fold": lambda m, _: UNSPECIFIED,
    "string_match string_partial_match search_forward search_backward": _search,
    "string_before first_chars": lambda m, s, count: _part(m, s, 0, count),
    "string_after": _after,
    "last_chars": lambda m, s, count: _part(m, s, integers.subtract(m, s.length, count), count),
}
_LOCKS: dict[str, Native] = {
    "create": lambda m, _: Lock(),
    "lock": lambda m, lock: _hold(m, lock, True),
    "unlock": lambda m, lock: _hold(m, lock, False),
    "protect": _protect,
}

NATIVES = (
    named("", _CHANNELS)
    | named("Unix", _DESCRIPTORS)
    | named("Str", _EXPRESSIONS)
    | named("Mutex", _LOCKS)
)
