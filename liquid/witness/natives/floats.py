"""Floats. Python raises an exception where IEEE 754 gives an infinity or nan."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable

from liquid.witness.comparison import compare
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import STDERR, STDOUT, optional, write
from liquid.witness.values import MAX_INT, MIN_INT, Abandon, Native, Text, text, throw


def _divide(m: Machine, x: float, y: float) -> float:
    if y:
        return x / y
    return x * math.copysign(math.inf, y)


def _truncate(m: Machine, x: float) -> int:
    if not MIN_INT <= x <= MAX_INT:
        raise Abandon("OCaml does not specify this conversion")
    return int(x)


def _evaluate(function: Callable[..., float], *args: float) -> float:
    try:
        return function(*args)
    except (ValueError, OverflowError):
        raise Abandon("a float function is outside its domain") from None


def _unary(function: Callable[[float], float]) -> Native:
    return lambda m, x: _evaluate(function, x)


def _binary(function: Callable[[float, float], float]) -> Native:
    def apply(m: Machine, x: float, y: float) -> float:
        m.insist(x == x and y == y)  # `nan` signals before 5.1, so `nan ** 0.` is not 1
        return _evaluate(function, x, y)

    return apply


def _rounding(function: Callable[[float], int]) -> Native:
    return lambda m, x: math.copysign(function(x), x) if math.isfinite(x) else x


def _logarithm(function: Callable[[float], float]) -> Native:
    return lambda m, x: function(x) if x > 0 else -math.inf if x == 0 else math.nan


def _nearest(x: float) -> int:
    whole = math.floor(abs(x))
    return whole + (abs(x) - whole >= 0.5)


def _extreme(choose: Callable[..., float]) -> Native:
    return lambda m, x, y: (
        math.nan if x != x or y != y else choose(x, y, key=lambda z: (z, math.copysign(1, z)))
    )


def _show(x: float) -> str:
    if x != x:
        raise Abandon("the sign of a nan depends on the machine")
    shown = f"{x:.12g}"
    return shown + "." if shown.lstrip("-").isdigit() else shown


def _parse(m: Machine, content: Text) -> float:
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", str(content), re.ASCII):
        return float(str(content))
    if re.search(r"(?i)\d|nan|inf", str(content)):
        raise Abandon("an unusual float literal")
    return throw("Failure", "float_of_string")


_SAME_NAME = "exp expm1 log1p cos sin tan acos asin atan cosh sinh tanh".split()

NATIVES = named(
    "",
    {
        "+. Float.add": lambda m, x, y: x + y,
        "-. Float.sub": lambda m, x, y: x - y,
        "*. Float.mul": lambda m, x, y: x * y,
        "/. Float.div": _divide,
        "~-. Float.neg": lambda m, x: -x,
        "~+.": lambda m, x: x,
        "** Float.pow": _binary(math.pow),
        "mod_float Float.rem": _binary(math.fmod),
        "atan2 Float.atan2": _binary(math.atan2),
        "hypot Float.hypot": _binary(lambda x, y: abs(complex(x, y))),  # by C's, unlike `math`
        "sqrt Float.sqrt": lambda m, x: math.sqrt(x) if x >= 0 else math.nan,
        "log Float.log": _logarithm(math.log),
        "log10 Float.log10": _logarithm(math.log10),
        "Float.log2": _logarithm(math.log2),
        **{f"{name} Float.{name}": _unary(getattr(math, name)) for name in _SAME_NAME},
        "abs_float Float.abs": lambda m, x: abs(x),
        "floor Float.floor": _rounding(math.floor),
        "ceil Float.ceil": _rounding(math.ceil),
        "Float.trunc": _rounding(math.trunc),
        "Float.round": _rounding(_nearest),
        "Float.min": _extreme(min),
        "Float.max": _extreme(max),
        "Float.is_nan": lambda m, x: math.isnan(x),
        "Float.is_finite": lambda m, x: math.isfinite(x),
        "Float.is_integer": lambda m, x: x.is_integer(),
        "Float.compare": lambda m, x, y: compare(m, x, y),
        "Float.equal": lambda m, x, y: compare(m, x, y) == 0,
        "float float_of_int Float.of_int": lambda m, n: float(n),
        "truncate int_of_float Float.to_int": _truncate,
        "string_of_float Float.to_string": lambda m, x: text(_show(x)),
        "float_of_string Float.of_string": _parse,
        "float_of_string_opt Float.of_string_opt": lambda m, s: optional(
            lambda: _parse(m, s), "Failure"
        ),
        "print_float": lambda m, x: write(m, STDOUT, _show(x)),
        "prerr_float": lambda m, x: write(m, STDERR, x),
        "infinity Float.infinity": lambda m: math.inf,
        "neg_infinity Float.neg_infinity": lambda m: -math.inf,
        "nan Float.nan": lambda m: math.nan,
        "max_float Float.max_float": lambda m: sys.float_info.max,
        "min_float Float.min_float": lambda m: sys.float_info.min,
        "epsilon_float Float.epsilon": lambda m: sys.float_info.epsilon,
        "Float.pi": lambda m: math.pi,
        "Float.zero": lambda m: 0.0,
        "Float.one": lambda m: 1.0,
        "Float.minus_one": lambda m: -1.0,
    },
)
