"""Printf, and Format. Its layout is not modelled, so a text that depends on it is unspecified."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from liquid.typed.formats import Conversion, conversions
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import FORMATTER, STDERR, STDOUT, listed, write
from liquid.witness.natives.strings import append
from liquid.witness.notation import char_text, string_text
from liquid.witness.values import UNSPECIFIED, Abandon, Data, Function, Native, Text, Value, text

_ARGUMENTS = {"%": 0, "!": 0, ",": 0, "@": 0, "a": 2}
_WIDEST_BREAK = 1_000  # Format takes time in proportion
# Format raises Failure on the description of a box, unless it is like `<hov 2>`.
_BAD_BOX = re.compile(r"@\[<(?![ \t]*(b|h|v|hv|hov)?[ \t]*(-?\d{1,9}|%[di])?[ \t]*>)")


def _convert(m: Machine, directive: Conversion, args: list[Value]) -> Value:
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
    if value is UNSPECIFIED and conversion == "s":
        return value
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
    m: Machine, format: Text, channel: Value, emit: Native | None, finish: Callable[[Value], Value]
) -> Value:
    """Waits for all the arguments. With no `emit`, the text is kept for `finish`."""
    whole, site = str(format), m.site
    directives = list(conversions(whole))
    count = sum([_ARGUMENTS.get(d.letters, 1) + d.stars for d in directives if not d.ignored])
    m.spend(len(directives) + 1)

    def run(m: Machine, *given: Value) -> Value:
        args, kept, done = list(given), list[Value](), 0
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
                put("" if emit else result)
            else:
                put(letters.strip("!,") if letters in _ARGUMENTS else _convert(m, directive, args))
        put(whole[done:])
        is_known = not any(piece is UNSPECIFIED for piece in kept)
        return finish(text("".join(map(str, kept))) if is_known else UNSPECIFIED)

    return Function(count, run) if count else run(m)


def _print(
    m: Machine, channel: int, format: Text, finish: Callable[[], Value] = lambda: None
) -> Value:
    m.insist(channel != FORMATTER or not _BAD_BOX.search(str(format)))
    return _format(m, format, channel, lambda piece: write(m, channel, piece), lambda _: finish())


def _laid_out(m: Machine, format: Text, finish: Callable[[Value], Value]) -> Value:
    """`Format.kasprintf`."""
    if re.search("@|%[at]", str(format)):
        return _print(m, FORMATTER, format, lambda: finish(UNSPECIFIED))
    return _format(m, format, None, None, finish)


def _without_printers(m: Machine, format: Text, finish: Callable[[Value], Value]) -> Value:
    """`Format.ksprintf`, whose printers would be of another type."""
    m.insist(not re.search("%[at]", str(format)))
    return _laid_out(m, format, finish)


def _print_list(m: Machine, between: Data, printer: Function, formatter: int, items: Data) -> None:
    for index, item in enumerate(listed(m, items)):
        if index and between.args:
            m.apply(between.args[0], formatter, None)
        m.apply(printer, formatter, item)


def _same(whole: Value) -> Value:
    return whole


def _passed(m: Machine, then: Function) -> Callable[[Value], Value]:
    return lambda whole: m.apply(then, whole)


NATIVES = named(
    "",
    {
        "Printf.printf": lambda m, format: _print(m, STDOUT, format),
        "Printf.eprintf": lambda m, format: _print(m, STDERR, format),
        "Printf.fprintf Format.fprintf": lambda m, channel, format: _print(m, channel, format),
        "Printf.kfprintf Format.kfprintf": lambda m, then, channel, format: _print(
            m, channel, format, lambda: m.apply(then, channel)
        ),
        "Printf.sprintf": lambda m, format: _format(m, format, None, None, _same),
        "Printf.ksprintf Printf.kprintf": lambda m, then, format: _format(
            m, format, None, None, _passed(m, then)
        ),
        "Printf.bprintf": lambda m, buffer, format: _format(
            m, format, buffer, lambda piece: append(m, buffer, text(piece)), lambda _: None
        ),
    },
) | named(
    "Format",
    {
        "printf eprintf": lambda m, format: _print(m, FORMATTER, format),
        "asprintf": lambda m, format: _laid_out(m, format, _same),
        "kasprintf": lambda m, then, format: _laid_out(m, format, _passed(m, then)),
        "sprintf": lambda m, format: _without_printers(m, format, _same),
        "ksprintf": lambda m, then, format: _without_printers(m, format, _passed(m, then)),
        "std_formatter err_formatter str_formatter": lambda m: FORMATTER,
        "flush_str_formatter": lambda m, _: UNSPECIFIED,
        "print_string print_int print_char print_float print_bool print_newline print_space"
        " print_cut print_flush": lambda m, _: None,
        "pp_print_string pp_print_int pp_print_char pp_print_float pp_print_bool pp_print_newline"
        " pp_print_space pp_print_cut pp_print_flush pp_print_text pp_force_newline pp_open_box"
        " pp_open_hbox pp_open_vbox pp_open_hvbox pp_open_hovbox"
        " pp_close_box": lambda m, formatter, _: None,
        "pp_print_as": lambda m, formatter, width, _: None,
        "pp_print_break": lambda m, formatter, width, _: m.insist(abs(width) <= _WIDEST_BREAK),
        "pp_print_list": _print_list,
    },
)
