"""Int32, Int64 and Nativeint. Their values are plain integers, and wrap at their own width."""

from __future__ import annotations

from liquid.witness import integers
from liquid.witness.comparison import compare
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.values import Abandon, Native, text


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _words(bits: int) -> dict[str, Native]:
    def divide(m: Machine, x: int, y: int) -> int:
        integers.check_divisor(m, +y)
        return integers.quotient(x, y)

    def shift(count: int) -> int:
        if not 0 <= count < bits:
            raise Abandon("OCaml does not specify this shift")
        return count

    return {
        "zero": lambda m: 0,
        "one": lambda m: 1,
        "minus_one": lambda m: -1,
        "max_int": lambda m: (1 << bits - 1) - 1,
        "min_int": lambda m: -(1 << bits - 1),
        "add": lambda m, x, y: signed(x + y, bits),
        "sub": lambda m, x, y: signed(x - y, bits),
        "mul": lambda m, x, y: signed(x * y, bits),
        "div": lambda m, x, y: signed(divide(m, x, y), bits),
        "rem": lambda m, x, y: x - y * divide(m, x, y),
        "neg": lambda m, x: signed(-x, bits),
        "abs": lambda m, x: signed(abs(x), bits),
        "succ": lambda m, x: signed(x + 1, bits),
        "pred": lambda m, x: signed(x - 1, bits),
        "lognot": lambda m, x: ~x,
        "logand": lambda m, x, y: x & y,
        "logor": lambda m, x, y: x | y,
        "logxor": lambda m, x, y: x ^ y,
        "shift_left": lambda m, x, n: signed(x << shift(n), bits),
        "shift_right": lambda m, x, n: x >> shift(n),
        "shift_right_logical": lambda m, x, n: signed(x % (1 << bits) >> shift(n), bits),
        "equal": lambda m, x, y: x == y,
        "compare": lambda m, x, y: compare(m, x, y),
        "of_int of_int32": lambda m, x: signed(x, bits),
        "to_int": lambda m, x: integers.wrap(x),
        "to_int32": lambda m, x: signed(x, 32),
        "to_float": lambda m, x: float(x),
        "to_string": lambda m, x: text(f"{x:d}"),
    }


NATIVES = named("Int32", _words(32)) | named("Int64 Nativeint", _words(64))
