"""Printf, and as much of Format as prints nothing that a run could read back."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from liquid.typed.formats import Conversion, conversions
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import STDERR, STDOUT, write
from liquid.witness.natives.strings import append
from liquid.witness.notation import char_text, string_text
from liquid.witness.values import Abandon, Function, Native, Text, Value, text

_ARGUMENTS = {"%": 0, "!": 0, ",": 0, "@": 0, "a": 2}
_FORMATTER = -1  # a channel whose output is not captured, since its layout is not modelled
# Format raises Failure on the description of a box, unless it is like `<hov 2>`.
_BAD_BOX = re.compile(r"@\[<(?![ \t]*(b|h|v|hv|hov)?[ \t]*(-?\d{1,9}|%[di])?[ \t]*>)")


def _convert(m: Machine, directive: Conversion, args: list[Value]) -> str:
    flags, width = directive.flags, directive.width
    size, conversion = directive.letters[:-1], directive.letters[-1]
    precision = directive.precision[1:] if directive.precision else None
    m.insist(conversion in "diuxXofeEgG" or not (precision is not None or "0" in flags))
    m.insist(directive.stars == directive.text.count("*"))
    width = f"{args.pop(0):d}" if width == "*" else width
    precision = f"{args.pop(0):d}" if precision == "*" else precision
    m.insist(not (precision or "").startswith(("-", "+")))
    m.allocate(abs(int(width or 0)) + abs(int(precision or 0)))
    m.insist("#" not in flags)
    value = args.pop(0)
    layout = f"%{flags}{width}" + ("" if precision is None else f".{precision or 0}")
    if conversion in "diuxXo":
        m.insist(precision is None or "0" not in flags)
        bits = {"": 63, "l": 32}.get(size, 64)
        number: int = +value if conversion in "di" else value % (1 << bits)
        return f"{layout}{conversion}" % number
    if conversion in "feEgG" and (math.isfinite(value) or ("0" not in flags and value == value)):
        return str((layout + conversion) % value)
    shows: dict[str, Callable[[Value], str]] = {
        "s": str,
        "S": string_text,
        "c": chr,
        "C": char_text,
    }
    if conversion in "bB":
        return f"%{flags}{width}s" % ("true" if value else "false")
    if conversion in shows:
        return (f"%{flags}{width}s" if conversion in "sS" else "%s") % shows[conversion](value)
    raise Abandon(f"the interpreter does not have the conversion `{directive.text}`")


def _format(
    m: Machine, format: Text, channel: Value, emit: Native | None, finish: Callable[[str], Value]
) -> Value:
    """Waits for all the arguments. With no `emit`, the text is kept for `finish`."""
    whole, site = str(format), m.site
    directives = list(conversions(whole))
    count = sum([_ARGUMENTS.get(d.letters, 1) + d.stars for d in directives if not d.ignored])
    m.spend(len(directives) + 1)

    def run(m: Machine, *given: Value) -> Value:
        args, kept, done = list(given), list[str](), 0
        put = emit or kept.append
        for directive in directives:
            put(whole[done : directive.start])
            done, letters = directive.start + len(directive.text), directive.letters
            if not directive.is_printable:
                m.site = site  # the call that was given the format
                message = f"the conversion `{directive.text}` is only for scanning"
                complaint = f"Printf: bad conversion %{'_' if directive.ignored else '['}"
                m.reject(message, complaint)
            if letters in ("a", "t"):
                printer, extra = args.pop(0), [args.pop(0)] if letters == "a" else []
                result = m.apply(printer, channel, *extra)
                put("" if emit else str(result))
            else:
                put(letters.strip("!,") if letters in _ARGUMENTS else _convert(m, directive, args))
        put(whole[done:])
        return finish("".join(kept))

    return Function(count, run) if count else run(m)


def _print(m: Machine, channel: int, format: Text) -> Value:
    m.insist(channel != _FORMATTER or not _BAD_BOX.search(str(format)))
    return _format(m, format, channel, lambda piece: write(m, channel, piece), lambda _: None)


def _plain(m: Machine, format: Text) -> Value:
    m.insist(not re.search("@|%[at]", str(format)))
    return _format(m, format, None, None, text)


NATIVES = named(
    "",
    {
        "Printf.printf": lambda m, format: _print(m, STDOUT, format),
        "Printf.eprintf": lambda m, format: _print(m, STDERR, format),
        "Printf.fprintf Format.fprintf": _print,
        "Printf.sprintf": lambda m, format: _format(m, format, None, None, text),
        "Printf.ksprintf Printf.kprintf": lambda m, then, format: _format(
            m, format, None, None, lambda whole: m.apply(then, text(whole))
        ),
        "Printf.bprintf": lambda m, buffer, format: _format(
            m, format, buffer, lambda piece: append(m, buffer, text(piece)), lambda _: None
        ),
        "Format.printf Format.eprintf": lambda m, format: _print(m, _FORMATTER, format),
        "Format.sprintf Format.asprintf": _plain,
        "Format.std_formatter Format.err_formatter": lambda m: _FORMATTER,
    },
) | named(
    "Format",
    {
        "print_string print_int print_char print_float print_bool print_newline print_space"
        " print_cut print_flush": lambda m, _: None,
        "pp_print_string pp_print_int pp_print_char pp_print_float pp_print_bool pp_print_newline"
        " pp_print_space pp_print_cut pp_print_flush": lambda m, formatter, _: None,
    },
)
