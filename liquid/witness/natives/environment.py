"""The world outside the program. The search chooses its values, and `setup` then fixes them."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from liquid.logic import terms
from liquid.typed.types import REF
from liquid.witness import integers
from liquid.witness.choices import Sampler
from liquid.witness.machine import Machine, term_of
from liquid.witness.natives import named
from liquid.witness.natives.basics import STDIN
from liquid.witness.notation import integer_text
from liquid.witness.values import (
    MAX_INT,
    NOTHING,
    UNSPECIFIED,
    Abandon,
    Data,
    Native,
    Shape,
    Text,
    Value,
    Vector,
    some,
    struct,
    text,
    throw,
)

RANDOM_LIMIT = (1 << 30) - 1
FLOAT_STEPS = 8  # `Random.float` gives a multiple of its bound over this
MAX_READS = 200
_BYTECODE = Data(Shape("Bytecode", 1, 1))


def _next(m: Machine, source: str, choose: Callable[[str], Value]) -> Value:
    given = m.inputs.setdefault(source, [])
    m.spend(2)
    given.append(choose(f"{source}.{len(given)}"))
    return given[-1]


def _below(m: Machine, bound: int) -> int:
    def sample(sampler: Sampler) -> int:
        if sampler.dice.chance(15):
            return bound - 1
        return sampler.dice.below(bound) if bound <= 16 else abs(sampler.integer())

    if m.choices.skipped("Random"):  # a run that fails all the same needs no setup
        return cast(int, UNSPECIFIED)

    def choose(key: str) -> int:
        m.choices.choose(key, 0, bound - 1, sample)
        return m.choices.number(key, 0, MAX_INT, sample)

    value: int = _next(m, "Random", choose)
    if m.tracing:
        m.note(terms.less(term_of(value), term_of(bound)), None)
    return value


def _integer(limit: int, complaint: str) -> Native:
    def integer(m: Machine, bound: int) -> int:
        if m.ideal and bound > limit:
            raise Abandon("only a real machine limits the bound")
        if not (m.at_most(1, bound) and (m.ideal or m.at_most(bound, limit))):
            m.reject(f"the bound is {integer_text(bound)}", complaint)
        return _below(m, bound)

    return integer


def _in_range(m: Machine, low: int, high: int) -> int:
    if not m.at_most(low, high):
        m.reject(f"the range is from {integer_text(low)} to {integer_text(high)}", None)
    m.insist(high - low < MAX_INT)
    count = integers.add(m, integers.subtract(m, high, low), 1)
    return integers.add(m, low, _below(m, count))


def _boolean(m: Machine) -> bool:
    value = _below(m, 2)
    m.branch("=", value, 1, value == 1, m.site)
    return value == 1


def has_input(m: Machine, key: str) -> bool:
    """Once the input has ended, it stays so."""

    def sample(sampler: Sampler) -> int:
        return int(sampler.dice.chance(85))

    if "ended" in m.globals or not m.choices.choose(f"{key}.more", 0, 1, sample):
        m.globals["ended"] = True
    return "ended" not in m.globals


def _read(m: Machine, source: str, choose: Callable[[str], Value]) -> Value:
    count = len(m.inputs.setdefault(source, []))
    if count >= MAX_READS:
        m.globals["ended"] = True
    if not has_input(m, f"{source}.{count}"):
        throw("End_of_file")
    return _next(m, source, choose)


def _line(m: Machine, key: str) -> Text:
    line = m.choices.text(key)
    m.insist(10 not in line)
    return line


def _read_line(m: Machine, channel: int | None) -> Value:
    m.insist(channel in (None, STDIN))
    return _read(m, "read_line", lambda key: _line(m, key))


def _read_int_opt(m: Machine, _: None) -> Value:
    def choose(key: str) -> Value:
        return NOTHING if m.choices.rarely(f"{key}.none", 20) else some(m.choices.integer(key))

    return _read(m, "read_int_opt", choose)


def _arguments(m: Machine) -> Value:
    if "argv" not in m.inputs:
        rest = [m.choices.text(f"argv.{index}") for index in range(m.choices.length("argv", 8))]
        m.insist(not any(0 in each for each in rest))
        m.inputs["argv"] = [text("program"), *rest]
        m.globals["argv"] = Vector(m.inputs["argv"])
    return m.globals["argv"]


def _variable(m: Machine, name: Text) -> Value:
    """The environment is empty."""
    m.inputs["getenv"] = []
    return NOTHING


def _register_printer(m: Machine, printer: Value) -> None:
    m.globals["printer"] = printer


def _exception_text(m: Machine, exception: Value) -> Value:
    m.insist("printer" not in m.globals)
    return UNSPECIFIED


def _get_local(m: Machine, key: Value) -> Value:
    """A key of `Domain.DLS` holds its initializer, and then its value in the run's one domain."""
    if len(key) == 1:
        value = m.apply(key[0], None)
        m.insist(len(key) == 1)
        key.append(value)
    return key[1]


def _set_local(m: Machine, key: Value, value: Value) -> None:
    key[1:] = [value]
    m.writes += 1


def _chop_suffix(m: Machine, name: Text, suffix: Text) -> Text:
    if not m.at_most(suffix.length, name.length):
        m.reject("the name is shorter than the suffix", "Filename.chop_suffix")
    m.insist(str(name).endswith(str(suffix)))  # or it fails only from OCaml 4.14 on
    return Text(name[: len(name) - len(suffix)])


def _basename(m: Machine, path: Text) -> Text:
    return text(str(path).rstrip("/").rpartition("/")[2] or str(path)[:1] or ".")


_int, _full_int = _integer(RANDOM_LIMIT, "Random.int"), _integer(MAX_INT, "Random.full_int")

NATIVES = named(
    "",
    {
        "Random.init Random.full_init Random.self_init": lambda m, _: None,
        "Random.int": _int,
        "Random.full_int": _full_int,
        "Random.int_in_range": _in_range,
        "Random.bits": lambda m, _: _below(m, RANDOM_LIMIT + 1),
        "Random.bool": lambda m, _: _boolean(m),
        "Random.float": lambda m, bound: bound * _below(m, FLOAT_STEPS) / FLOAT_STEPS,
        "Random.State.make Random.State.make_self_init Random.get_state": lambda m, _: UNSPECIFIED,
        "Random.State.int": lambda m, _, bound: _int(m, bound),
        "Random.State.bool": lambda m, _: _boolean(m),
        "read_line input_line": _read_line,
        "read_int": lambda m, _: _read(m, "read_int", m.choices.integer),
        "read_int_opt": _read_int_opt,
        "read_float": lambda m, _: _read(m, "read_float", m.choices.real),
        "Sys.argv": _arguments,
        "Sys.interactive": lambda m: m.globals.setdefault("interactive", struct(REF, [False])),
        "Filename.basename": _basename,
        "Filename.chop_suffix": _chop_suffix,
        "Filename.check_suffix": lambda m, path, suffix: str(path).endswith(str(suffix)),
        "Sys.getenv_opt": _variable,
        "Sys.getenv": lambda m, name: (_variable(m, name), throw("Not_found")),
        "Printexc.register_printer": _register_printer,
        "Printexc.to_string": _exception_text,
        # These return, and change nothing that a run can see before it has failed.
        "at_exit Printexc.set_uncaught_exception_handler Printexc.record_backtrace"
        " Printexc.print_backtrace Sys.catch_break Sys.enable_runtime_warnings"
        " Gc.minor Gc.major Gc.full_major Gc.compact": lambda m, _: None,
        "Sys.time Gc.get Gc.stat Gc.quick_stat Gc.counters Gc.minor_words Gc.allocated_bytes"
        " Printexc.get_backtrace Printexc.get_raw_backtrace"
        " Printexc.backtrace_status": lambda m, _: UNSPECIFIED,
        "Callback.register Callback.register_exception": lambda m, name, _: None,
        # The witness is for `ocaml`.
        "Sys.backend_type": lambda m: _BYTECODE,
        "Sys.get_backend_type": lambda m, _: _BYTECODE,
        "Domain.DLS.new_key": lambda m, _, initial: Vector([initial]),
        "Domain.DLS.get": _get_local,
        "Domain.DLS.set": _set_local,
        "Sys.opaque_identity": lambda m, x: x,
        "Sys.big_endian": lambda m: False,  # as `get_int16_ne` and the like take it to be
        "Sys.word_size": lambda m: 64,
        "Sys.int_size": lambda m: 63,
        "Sys.get_word_size": lambda m, _: 64,
        "Sys.get_int_size": lambda m, _: 63,
        "Sys.max_array_length Sys.max_floatarray_length": lambda m: (1 << 54) - 1,
        "Sys.max_string_length": lambda m: (1 << 57) - 9,
    },
)
