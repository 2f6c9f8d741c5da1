"""Integers, characters, booleans, control, conversions and standard output."""

from __future__ import annotations

import re
from collections.abc import Callable

from liquid.typed.types import REF
from liquid.witness import integers
from liquid.witness.comparison import compare, relate
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.notation import escaped, integer_text, string_text
from liquid.witness.values import (
    MAX_INT,
    MIN_INT,
    NOTHING,
    UNSPECIFIED,
    Abandon,
    Data,
    Exited,
    Function,
    Native,
    Struct,
    Suspension,
    Text,
    Thrown,
    Value,
    elements,
    linked,
    some,
    struct,
    text,
    throw,
)

STDIN, STDOUT, STDERR = range(3)
FORMATTER = -1  # any of Format's, as a channel whose output is not captured
LONGEST_LIST = 50_000  # on a much longer one, some of OCaml's functions overflow its stack
_INTEGER = r"[-+]?(?:0[xX][\da-fA-F][\da-fA-F_]*|0[oO][0-7][0-7_]*|0[bB][01][01_]*|\d[\d_]*)"


def write(m: Machine, channel: int, content: object) -> None:
    if content is UNSPECIFIED and channel != STDOUT:
        return
    written = str(content)
    m.allocate(len(written))
    if channel == STDOUT:
        m.output.append(written)


def listed(m: Machine, cell: Data) -> list[Value]:
    items = list(elements(cell))
    m.spend(len(items) // 4)
    m.insist(len(items) < LONGEST_LIST)
    return items


def concatenate(m: Machine, first: Value, second: Value) -> Value:
    if first is UNSPECIFIED or second is UNSPECIFIED:
        return UNSPECIFIED
    m.allocate(len(first) + len(second))
    result = (Text if isinstance(first, Text) else type(first))(first + second)
    result.size = integers.add(m, first.length, second.length)
    return result


def optional(search: Callable[[], Value], exception: str = "Not_found") -> Data:
    """The `_opt` form of a native that runs none of the program's code."""
    try:
        return some(search())
    except Thrown as thrown:
        if thrown.exception.shape.tag != exception:
            raise
        return NOTHING


def found(option: Data) -> Value:
    return option.args[0] if option.args else throw("Not_found")


def parse_integer(content: str) -> int:
    if re.match(r"[-+]?0[uU]", content):
        raise Abandon("an unsigned literal")
    if re.fullmatch(_INTEGER, content, re.ASCII):
        digits = content.replace("_", "")
        decimal = digits.lstrip("+-").isdigit()
        value = int(digits, 10 if decimal else 0)
        if MIN_INT <= value <= MAX_INT or (not decimal and abs(value) < integers.MODULUS):
            return integers.wrap(value)
    return throw("Failure", "int_of_string")


def _character(complaint: str) -> Native:
    def character(m: Machine, code: int) -> int:
        if not (m.at_most(0, code) and m.at_most(code, 255)):
            m.reject(f"the code is {integer_text(code)}", complaint)
        return code

    return character


def _boolean(m: Machine, word: Text) -> bool:
    if str(word) not in ("true", "false"):
        m.reject(f"the string is {string_text(word)}", "bool_of_string")
    return str(word) == "true"


def _exit(m: Machine, status: int) -> None:
    raise Exited


def _protect(m: Machine, finish: Function, work: Function) -> Value:
    def clean_up() -> None:
        try:
            m.apply(finish, None)
        except Thrown:
            raise Abandon("`finally` raises an exception") from None

    try:
        result = m.apply(work, None)
    except Thrown:
        clean_up()
        raise
    clean_up()
    return result


def _exchange(m: Machine, cell: Struct, value: Value) -> Value:
    old, cell[0] = cell[0], value
    m.writes += 1
    return old


def _assign(m: Machine, cell: Struct, value: Value) -> None:
    _exchange(m, cell, value)


def lowercase(code: int) -> int:
    return code + 32 if 65 <= code <= 90 else code


def uppercase(code: int) -> int:
    return code - 32 if 97 <= code <= 122 else code


def _printers(prefix: str, channel: int) -> dict[str, Native]:
    return {
        f"{prefix}_string {prefix}_bytes": lambda m, s: write(m, channel, s),
        f"{prefix}_int": lambda m, n: write(m, channel, +n),
        f"{prefix}_char": lambda m, c: write(m, channel, chr(c)),
        f"{prefix}_endline": lambda m, s: write(m, channel, s if s is UNSPECIFIED else f"{s!s}\n"),
        f"{prefix}_newline": lambda m, _: write(m, channel, "\n"),
    }


NATIVES = named(
    "",
    {
        "+ Int.add": integers.add,
        "- Int.sub": integers.subtract,
        "* Int.mul": integers.multiply,
        "/ Int.div": integers.divide,
        "mod Int.rem": integers.remainder,
        "abs Int.abs": integers.absolute,
        "lsl Int.shift_left": integers.shift_left,
        "asr Int.shift_right": integers.shift_right,
        "lsr Int.shift_right_logical": integers.shift_right_logical,
        "land Int.logand": integers.bitwise_and,
        "lor Int.logor": lambda m, x, y: x | y,
        "lxor Int.logxor": lambda m, x, y: x ^ y,
        "lnot Int.lognot": lambda m, x: integers.subtract(m, -1, x),
        "~- Int.neg": lambda m, x: integers.subtract(m, 0, x),
        "succ Int.succ": lambda m, x: integers.add(m, x, 1),
        "pred Int.pred": lambda m, x: integers.subtract(m, x, 1),
        "max_int Int.max_int": lambda m: MAX_INT,
        "min_int Int.min_int": lambda m: MIN_INT,
        "Int.zero": lambda m: 0,
        "Int.one": lambda m: 1,
        "Int.minus_one": lambda m: -1,
        "Int.min": lambda m, x, y: x if relate(m, "<=", x, y, m.site) else y,
        "Int.max": lambda m, x, y: x if relate(m, ">=", x, y, m.site) else y,
        "Int.equal Char.equal Bool.equal Unit.equal": lambda m, x, y: relate(m, "=", x, y, m.site),
        "Int.less": lambda m, x, y: relate(m, "<", x, y, m.site),
        "Int.less_equal": lambda m, x, y: relate(m, "<=", x, y, m.site),
        "Int.greater": lambda m, x, y: relate(m, ">", x, y, m.site),
        "Int.greater_equal": lambda m, x, y: relate(m, ">=", x, y, m.site),
        "Int.compare Bool.compare Unit.compare": lambda m, x, y: compare(m, x, y),
        "Int.to_float Bool.to_float": lambda m, x: float(x),
        "^^": lambda m, first, second: text(f"{first}%,{second}"),
        "~+ Fun.id int_of_char Char.code format_of_string string_of_format": lambda m, x: x,
        "char_of_int": _character("char_of_int"),
        "Char.chr Char.unsafe_chr": _character("Char.chr"),
        "Char.compare": integers.subtract,
        "Char.escaped": lambda m, c: text(escaped([c], "'")),
        "Char.lowercase_ascii": lambda m, c: lowercase(c),
        "Char.uppercase_ascii": lambda m, c: uppercase(c),
        "not Bool.not": lambda m, b: not b,
        "Bool.to_int": lambda m, b: int(b),
        "string_of_bool Bool.to_string": lambda m, b: text("true" if b else "false"),
        "bool_of_string": _boolean,
        "bool_of_string_opt": lambda m, s: (
            some(_boolean(m, s)) if str(s) in ("true", "false") else NOTHING
        ),
        "string_of_int Int.to_string": lambda m, n: text(f"{n:d}"),
        "int_of_string": lambda m, s: parse_integer(str(s)),
        "int_of_string_opt": lambda m, s: optional(lambda: parse_integer(str(s)), "Failure"),
        "^": concatenate,
        "@": lambda m, first, second: linked(listed(m, first), second),
        "failwith": lambda m, message: throw("Failure", message),
        "invalid_arg": lambda m, message: throw("Invalid_argument", message),
        "exit": _exit,
        "ignore flush flush_all": lambda m, _: None,
        "Fun.const": lambda m, x, _: x,
        "Fun.flip": lambda m, f, x, y: m.apply(f, y, x),
        "Fun.compose": lambda m, f, g, x: m.apply(f, m.apply(g, x)),
        "Fun.negate": lambda m, f, x: not m.apply(f, x),
        "Fun.protect": _protect,
        "Lazy.force": lambda m, lazy: m.force(lazy),
        "Lazy.from_val": lambda m, value: Suspension(None, value),
        "Lazy.from_fun": lambda m, thunk: Suspension(thunk),
        "Atomic.make Atomic.make_contended": lambda m, value: struct(REF, [value]),
        "Atomic.get": lambda m, cell: cell[0],
        "Atomic.set": _assign,
        "Atomic.exchange": _exchange,
        "Atomic.fetch_and_add": lambda m, cell, n: _exchange(m, cell, integers.add(m, cell[0], n)),
        "Atomic.incr": lambda m, cell: _assign(m, cell, integers.add(m, cell[0], 1)),
        "Atomic.decr": lambda m, cell: _assign(m, cell, integers.subtract(m, cell[0], 1)),
        "stdin": lambda m: STDIN,
        "stdout": lambda m: STDOUT,
        "stderr": lambda m: STDERR,
        "output_string output_bytes": write,
        "output_char": lambda m, channel, c: write(m, channel, chr(c)),
        "output_byte": lambda m, channel, n: write(m, channel, chr(n & 255)),
        **_printers("print", STDOUT),
        **_printers("prerr", STDERR),
    },
)
