"""OCaml's comments and literals: where each ends, and what it stands for.

The patterns here are compiled on first use, since most files need few of them and compiling them
all would take longer than parsing a small file.
"""

from __future__ import annotations

import re
from functools import cache

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax.unexpected import quote

pattern = cache(re.compile)

_NUMBER = (
    r"(?ai)(?:0x[\da-f][\da-f_]*(\.[\da-f_]*)?(p[-+]?\d[\d_]*)?|0o[0-7][0-7_]*|0b[01][01_]*"
    r"|\d[\d_]*(\.[\d_]*)?(e[-+]?\d[\d_]*)?)([g-z]?)([\w']*)"
)
_CHAR = r"""'(?:[^\\'\n\r]|\r*\n|\\(?:[\\'"ntbr ]|[0-9]{3}|o[0-7]{3}|x[0-9a-fA-F]{2}))'"""
_ESCAPE = r"(?s)\\(?:\r*\n[ \t]*|[0-9]{3}|o[0-7]{3}|x[0-9a-fA-F]{2}|u\{[0-9a-fA-F]+\}|.)"
_QUOTED_STRING = r"(?a)\{(%%?[A-Za-z_][\w']*+(?:\.[A-Za-z_][\w']*+)*[ \t\f]*)?([a-z_]*)\|"
_SIMPLE_ESCAPES = dict(zip("\\'\"ntbr ", "\\'\"\n\t\b\r ", strict=True))
_INTEGER_TYPES = {"": ("int", 63), "l": ("int32", 32), "L": ("int64", 64), "n": ("nativeint", 64)}
_BASES = {"0x": 16, "0o": 8, "0b": 2}
_DIGITS = "0123456789"


def scan_comment(source: Source, start: int) -> int:
    """The end of the comment. Strings and characters inside it can hide a `*)`."""
    text = source.text
    find_next = pattern(r"""\(\*|\*\)|["{']""").search
    depth, position = 1, start + 2
    while depth:
        found = find_next(text, position)
        if not found:
            raise InputError("this comment is never closed", Span(source, start, start + 2))
        mark, at = found[0], found.start()
        if mark == '"':
            position = scan_string(source, at, "string inside a comment")
        elif mark == "{":
            quoted = scan_quoted_string(source, at, "string inside a comment")
            position = quoted[1] if quoted else at + 1
        elif mark == "'":
            position = _skip_quote_in_comment(text, position, at)
        else:
            depth += 1 if mark == "(*" else -1
            position = at + 2
    return position


def _skip_quote_in_comment(text: str, scanned: int, at: int) -> int:
    before = text[scanned:at].rstrip(_DIGITS)[-1:]
    if before == "_" or (before.isascii() and before.isalpha()):  # a prime, as in `x'` or `don't`
        while (c := text[at : at + 1]).isascii() and (c.isalnum() or c in ("_", "'")):
            at += 1
        return at
    if text.startswith("''", at):
        return at + 2
    char = pattern(_CHAR).match(text, at)
    return char.end() if char else at + 1


def scan_string(source: Source, start: int, what: str = "string") -> int:
    find_next = pattern(r'(?s)"|\\.').search
    position = start + 1
    while found := find_next(source.text, position):
        position = found.end()
        if found[0] == '"':
            return position
    raise InputError(f"this {what} is never closed", Span(source, start, start + 1))


def scan_quoted_string(source: Source, start: int, what: str = "string") -> tuple[str, int] | None:
    """The kind and end of `{id|...|id}` or `{%name|...|}`, if one starts here."""
    if source.text[start + 1 : start + 2].isspace():
        return None
    opening = pattern(_QUOTED_STRING).match(source.text, start)
    if not opening:
        return None
    closing = f"|{opening[2]}}}"
    end = source.text.find(closing, opening.end())
    if end < 0:
        message = f"this {what} is never closed: expected {quote(closing)}"
        raise InputError(message, Span(source, start, opening.end()))
    extension = opening[1] or ""
    kind = "ITEM_EXTENSION" if "%%" in extension else "EXTENSION" if extension else "STRING"
    return kind, end + len(closing)


def scan_quote(source: Source, start: int) -> tuple[str, int]:
    """The kind and end of a character, or of the quote that starts a type variable."""
    text = source.text
    following = text[start + 1 : start + 2]
    if following.isalpha():
        return ("CHAR", start + 3) if text.startswith("'", start + 2) else ("'", start + 1)
    if char := pattern(_CHAR).match(text, start):
        return "CHAR", char.end()
    if following == "\\" and not text.startswith("#", start + 2):  # `'\#let` is a raw name
        span = Span(source, start, min(start + 3, len(text)))
        raise InputError("this character has an illegal escape, or no closing quote", span)
    if following == "'":
        raise InputError("this character literal is empty", Span(source, start, start + 2))
    return "'", start + 1


def scan_number(source: Source, start: int) -> tuple[str, int]:
    """The kind and end of a number. One whose suffix only a preprocessor knows is an extension."""
    number = pattern(_NUMBER).match(source.text, start)
    assert number
    *fraction, suffix, junk = number.groups()
    if junk:
        span = Span(source, start, number.end())
        raise InputError(f"{quote(span.text)} is not a valid number", span)
    if any(fraction):
        return "EXTENSION" if suffix else "FLOAT", number.end()
    return "INT" if suffix in _INTEGER_TYPES else "EXTENSION", number.end()


def illegal_character(source: Source, offset: int) -> InputError:
    text = source.text
    # The first byte of a UTF-8 character may have passed for a Latin-1 letter.
    for start in range(offset, max(offset - 3, -1), -1):
        char = text[start : start + 4].encode("latin-1").decode("utf-8", "replace")[0]
        end = start + len(char.encode())
        if char != "\ufffd" and char.isprintable() and end > offset:
            return InputError(f"illegal character `{char}`", Span(source, start, end))
    message = f"illegal character (byte 0x{ord(text[offset]):02X})"
    return InputError(message, Span(source, offset, offset + 1))


def magnitude(span: Span, digits: str) -> int:
    """The unbounded value of an integer literal's digits."""
    base = _BASES.get(digits[:2].lower(), 10)
    try:
        return int(digits.replace("_", "").lstrip("0" if base == 10 else "") or "0", base)
    except ValueError:
        raise InputError(f"{quote(span.text)} is not a usable integer", span) from None


def integer(span: Span) -> tuple[str, int]:
    """The type and value of a literal. As in OCaml, `max_int + 1` and full-width hex wrap."""
    text = span.text
    suffix = text[-1] if text[-1] in _INTEGER_TYPES else ""
    name, bits = _INTEGER_TYPES[suffix]
    value = magnitude(span, text.removesuffix(suffix))
    if value > ((1 << bits) - 1 if text[:2].lower() in _BASES else 1 << (bits - 1)):
        raise InputError(f"{quote(text)} is out of range for the type {name}", span)
    return name, wrap(name, value)


def wrap(type_name: str, value: int) -> int:
    half = next(1 << (bits - 1) for name, bits in _INTEGER_TYPES.values() if name == type_name)
    return (value + half) % (2 * half) - half


def float_value(literal: str) -> float:
    digits = literal.replace("_", "")
    return float.fromhex(digits) if "x" in digits.lower() else float(digits)


def character(span: Span) -> int:
    return ord(_unescape(span)[-1])  # a raw newline may come with carriage returns


def string(span: Span) -> str:
    text = span.text
    if text[0] == "{":
        delimiter = text.index("|") + 1
        return text[delimiter:-delimiter]
    return _unescape(span)


def carriage_returns(value: str, literal: Span) -> int:
    """At most how many bytes shorter the string is from OCaml 5.2 on, which drops the carriage
    return of each line break that is written inside a literal."""
    return min(value.count("\r\n"), literal.text.count("\r\n")) if "\r" in value else 0


def _unescape(span: Span) -> str:
    def replace(found: re.Match[str]) -> str:
        value = _escaped(found[0][1:])
        if value is None:
            place = Span(span.source, span.start + 1 + found.start(), span.start + 1 + found.end())
            raise InputError(f"the escape {quote(found[0])} is out of range", place)
        return value

    body = span.text[1:-1]
    return pattern(_ESCAPE).sub(replace, body) if "\\" in body else body


def _escaped(escape: str) -> str | None:
    """The bytes that follow from what comes after a backslash; None if they are out of range."""
    if escape.lstrip("\r").startswith("\n"):
        return ""
    if len(escape) == 1:
        return _SIMPLE_ESCAPES.get(escape, "\\" + escape)  # OCaml only warns of an unknown one
    if escape[0] == "u":
        digits = escape[2:-1]
        code = int(digits, 16)
        valid = len(digits) <= 6 and code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
        return chr(code).encode().decode("latin-1") if valid else None
    code = int(escape) if escape[0] in _DIGITS else int(escape[1:], 8 if escape[0] == "o" else 16)
    return chr(code) if code < 256 else None
