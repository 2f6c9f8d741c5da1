"""Strings, bytes and buffers."""

from __future__ import annotations

from collections.abc import Callable

from liquid.witness.comparison import compare, relate
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import found, listed, lowercase, optional, uppercase, write
from liquid.witness.natives.sequences import drain
from liquid.witness.natives.vectors import (
    blitter,
    check_index,
    check_range,
    check_size,
    shared,
    sized,
)
from liquid.witness.notation import escaped, integer_text
from liquid.witness.values import (
    UNSPECIFIED,
    Container,
    Data,
    Function,
    Native,
    Text,
    Vector,
    linked,
    text,
    throw,
)

_BLANKS = b" \f\n\r\t"


class Buffer(Container):
    def __init__(self) -> None:
        self.content = Text()


def _create(m: Machine, size: int) -> Vector:
    check_size(m, size, "Bytes.create")
    return sized(Text, [m.uninitialised("Bytes.create", 0)] * size, size)


def _extend(m: Machine, content: Text, left: int, right: int) -> Text:
    m.allocate(abs(left) + abs(right))
    size = len(content) + left + right
    check_size(m, size, "Bytes.create")
    places = range(-left, size - left)
    return Text([content[at] if 0 <= at < len(content) else UNSPECIFIED for at in places])


def _concat(m: Machine, separator: Text, pieces: Data) -> Text:
    result = Text()
    for index, piece in enumerate(listed(m, pieces)):
        m.allocate(len(piece) + len(separator))
        result += separator + piece if index else piece
    return result


def _split(m: Machine, separator: int, content: Text) -> Data:
    m.spend(len(content) // 4)
    pieces = [Text()]
    for code in content:
        if relate(m, "=", code, separator, m.site):
            pieces.append(Text())
        else:
            pieces[-1].append(code)
    return linked(pieces)


def _search(m: Machine, content: Text, start: int, stride: int, code: int) -> int:
    m.spend(len(content) // 8)
    for index in range(start, len(content) if stride > 0 else -1, stride):
        if relate(m, "=", content[index], code, m.site):
            return index
    return throw("Not_found")


def _searches(name: str, stride: int) -> dict[str, Native]:
    def whole(m: Machine, content: Text, code: int) -> int:
        return _search(m, content, 0 if stride > 0 else len(content) - 1, stride, code)

    def part(m: Machine, content: Text, start: int, code: int, used: str, lowest: int) -> Data:
        if not (m.at_most(lowest, start) and m.at_most(start, content.length, stride < 0)):
            message = f"the position is {integer_text(start)} and the length is {len(content)}"
            m.reject(message, f"String.{used} / Bytes.{used}")
        return optional(lambda: _search(m, content, start, stride, code))

    lowest, contains = min(stride, 0), name.replace("index", "contains")
    return {
        name: whole,
        f"{name}_opt": lambda m, s, c: optional(lambda: whole(m, s, c)),
        f"{name}_from": lambda m, s, i, c: found(part(m, s, i, c, f"{name}_from", lowest)),
        f"{name}_from_opt": lambda m, s, i, c: part(m, s, i, c, f"{name}_from_opt", lowest),
        contains: lambda m, s, c: bool(optional(lambda: whole(m, s, c)).args),
        f"{contains}_from": lambda m, s, i, c: bool(part(m, s, i, c, f"{contains}_from", 0).args),
    }


def _mapping(change: Callable[[int], int], count: int | None) -> Native:
    def apply(m: Machine, content: Text) -> Vector:
        m.spend(len(content) // 8)
        changed = list(map(change, content[:count]))
        return sized(Text, changed + content[len(changed) :], content.size)

    return apply


def _binary(name: str, width: int, little: bool, signed: bool) -> dict[str, Native]:
    """`get_uint16_le` and the like."""

    def encode(value: int) -> bytes:
        return (value % (1 << 8 * width)).to_bytes(width, "little" if little else "big")

    def get(m: Machine, content: Text, index: int) -> int:
        check_index(m, index, content.length, width)
        part = bytes(content[index : index + width])
        return int.from_bytes(part, "little" if little else "big", signed=signed)

    def put(m: Machine, content: Text, index: int, value: int) -> None:
        check_index(m, index, content.length, width)
        content[index : index + width] = encode(value)
        m.writes += 1

    return {
        f"String.get_{name} Bytes.get_{name}": get,
        f"String.unsafe_get_{name} Bytes.unsafe_get_{name}": get,
        f"Bytes.set_{name} Bytes.unsafe_set_{name}": put,
        f"Buffer.add_{name}": lambda m, buffer, value: append(m, buffer, Text(encode(value))),
    }


def _swap(width: int) -> Native:
    def swap(m: Machine, value: int) -> int:
        content = (value % (1 << 8 * width)).to_bytes(width, "little")
        return int.from_bytes(content, "big", signed=width > 2)

    return swap


def append(m: Machine, buffer: Buffer, content: list[int]) -> None:
    m.allocate(len(content))
    buffer.content += content
    m.change(buffer)


def _add_seq(m: Machine, buffer: Buffer, codes: Function) -> None:
    for code in drain(m, codes):
        append(m, buffer, [code])


def _nth(m: Machine, buffer: Buffer, index: int) -> int:
    length = len(buffer.content)
    if not (m.at_most(0, index) and m.at_most(index, length, 1)):
        m.reject(f"the index is {integer_text(index)} and the length is {length}", "Buffer.nth")
    return int(buffer.content[index])


def _truncate(m: Machine, buffer: Buffer, count: int) -> None:
    buffer.content = _part(m, buffer.content, 0, count, "Buffer.truncate")
    m.change(buffer)


def _part(m: Machine, content: Text, start: int, count: int, complaint: str | None) -> Text:
    return Text(content[check_range(m, content.length, start, count, complaint)])


_COMPLAINTS = {
    "make": "Bytes.create",
    "init": "Bytes.create",
    "sub": "String.sub / Bytes.sub",
    "fill": "String.fill / Bytes.fill",
    "blit": "Bytes.blit",
}
_blit_string = blitter("String.blit / Bytes.blit_string")
_TEXTS: dict[str, Native] = {
    **shared(Text, _COMPLAINTS),
    **_searches("index", 1),
    **_searches("rindex", -1),
    "empty": lambda m: Text(),
    "extend": _extend,
    "concat": _concat,
    "split_on_char": _split,
    "blit_string unsafe_blit_string": _blit_string,
    "unsafe_of_string unsafe_to_string": lambda m, s: s,
    "equal": lambda m, s, t: relate(m, "=", s, t, m.site),
    "compare": lambda m, s, t: compare(m, s, t),
    "starts_with": lambda m, prefix, s: relate(m, "=", Text(s[: len(prefix)]), prefix, m.site),
    "ends_with": lambda m, suffix, s: not suffix or bytes(s[-len(suffix) :]) == bytes(suffix),
    "trim": lambda m, s: Text(bytes(s).strip(_BLANKS)),
    "escaped": lambda m, s: text(escaped(s, '"')),
    "uppercase_ascii": _mapping(uppercase, None),
    "lowercase_ascii": _mapping(lowercase, None),
    "capitalize_ascii": _mapping(uppercase, 1),
    "uncapitalize_ascii": _mapping(lowercase, 1),
}
_BUFFERS: dict[str, Native] = {
    "create": lambda m, _: Buffer(),
    "length": lambda m, b: len(b.content),
    "contents to_bytes": lambda m, b: _part(m, b.content, 0, len(b.content), ""),
    "clear reset": lambda m, b: _truncate(m, b, 0),
    "nth": _nth,
    "truncate": _truncate,
    "sub": lambda m, b, start, count: _part(m, b.content, start, count, "Buffer.sub"),
    "blit": lambda m, b, i, to, j, count: blitter("Buffer.blit")(m, b.content, i, to, j, count),
    "add_char": lambda m, b, code: append(m, b, [code]),
    "add_string add_bytes": append,
    "add_buffer": lambda m, b, other: append(m, b, other.content),
    "add_substring add_subbytes": lambda m, b, s, start, count: append(
        m, b, _part(m, s, start, count, None)
    ),
    "add_seq": _add_seq,
    "output_buffer": lambda m, channel, b: write(m, channel, b.content),
}
_INTEGERS = {
    names: native
    for sign in ("int", "uint")
    for width in (1, 2, 4, 8)
    for order in (("",) if width == 1 else ("_le", "_ne", "_be"))
    for names, native in _binary(
        f"{sign}{8 * width}{order}", width, order != "_be", sign == "int"
    ).items()
}

NATIVES = (
    named("String Bytes", _TEXTS)
    | {"String.blit": _blit_string, "Bytes.create": _create}
    | {f"Bytes.swap{8 * width}": _swap(width) for width in (2, 4, 8)}
    | named("Buffer", _BUFFERS)
    | named("", _INTEGERS)
)
