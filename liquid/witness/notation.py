"""Values as OCaml text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from liquid.typed.types import CHAR, REF, Arrow, Con, Product, Type, at_instance, representation
from liquid.witness.values import (
    CELL,
    MAX_INT,
    MIN_INT,
    UNSPECIFIED,
    Data,
    Function,
    Members,
    Struct,
    Text,
    Value,
    Vector,
    elements,
)

MAX_SHOWN = 8  # elements of a sequence
_ESCAPES = {8: "\\b", 9: "\\t", 10: "\\n", 13: "\\r", 92: "\\\\"}
_NAMED_FLOATS = {"nan": "nan", "inf": "infinity", "-inf": "neg_infinity"}


def integer_text(value: int, atomic: bool = False, prefix: str = "") -> str:
    """`prefix` qualifies the library's names."""
    if MAX_INT - 1024 < value <= MAX_INT:
        shown = f"{prefix}max_int - {MAX_INT - value}".removesuffix(" - 0")
    elif MIN_INT <= value < MIN_INT + 1024:
        shown = f"{prefix}min_int + {value - MIN_INT}".removesuffix(" + 0")
    elif 1 << 24 < value <= MAX_INT and value & (value - 1) == 0:
        shown = f"1 lsl {value.bit_length() - 1}"
    else:
        shown = f"{value:d}"
    if prefix and " " in shown:  # the operators may have been redefined too
        shown = f"{value:d}"
    return atom(shown) if atomic else shown


def float_text(value: float, prefix: str = "") -> str:
    shown = repr(value)
    return prefix + _NAMED_FLOATS[shown] if shown in _NAMED_FLOATS else shown


def escaped(codes: Iterable[int], quote: str) -> str:
    return "".join([_escape(code, quote) for code in codes])


def _escape(code: int, quote: str) -> str:
    if code == ord(quote):
        return "\\" + quote
    return _ESCAPES.get(code) or (chr(code) if 32 <= code < 127 else f"\\{code:03d}")


def char_text(code: int) -> str:
    return "'" + _escape(code, "'") + "'"


def string_text(codes: Iterable[int]) -> str:
    return '"' + escaped(codes, '"') + '"'


def atom(expression: str) -> str:
    """In parentheses, unless it can be an argument as it is. What starts with a bracket or a quote
    is taken to end with its partner."""
    bare = expression[0] in "([{\"'" or not (" " in expression or expression[0] == "-")
    return expression if bare else f"({expression})"


def show(value: Value, type: Type | None = None, depth: int = 3) -> str:
    """For a person to read: long and deep values are cut short."""
    head = representation(type) if type else None
    if value is None or isinstance(value, bool):
        return "()" if value is None else str(value).lower()
    if isinstance(value, int):
        is_char = isinstance(head, Con) and head.decl is CHAR
        return char_text(value) if is_char else integer_text(value)
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, Text):
        known = [63 if code is UNSPECIFIED else code for code in value[: 4 * MAX_SHOWN]]
        return string_text(known) + ("..." if len(value) > len(known) else "")
    if not isinstance(value, Vector | Data | Struct | tuple):
        if isinstance(value, Members):
            return "<obj>" if value.is_object else "<module>"
        return "<fun>" if isinstance(value, Function) else "<abstr>"
    return _show_parts(value, head, depth - 1) if depth else "..."


def _show_parts(value: Value, head: Type | None, depth: int) -> str:
    def shown(items: Iterable[Value], types: Sequence[Type | None]) -> list[str]:
        padded = [*types, *[None] * (MAX_SHOWN + 1)]
        parts = [
            show(x, t, depth) for x, t in zip(islice(items, MAX_SHOWN + 1), padded, strict=False)
        ]
        return [*parts[:MAX_SHOWN], "..."] if len(parts) > MAX_SHOWN else parts

    instance = head if isinstance(head, Con) else None
    repeated = instance.args[:1] * MAX_SHOWN if instance else ()
    if isinstance(value, Vector):
        return f"[|{'; '.join(shown(value, repeated))}|]"
    if isinstance(value, tuple):
        return f"({', '.join(shown(value, head.items if isinstance(head, Product) else ()))})"
    if isinstance(value, Struct):
        fields = value.decl.fields or ()
        parts = shown(value, [at_instance(f.type, instance) for f in fields] if instance else ())
        if value.decl is REF:
            return f"ref {atom(parts[0])}"
        pairs = zip(fields, parts, strict=False)
        return f"{{ {'; '.join([f'{field.name} = {part}' for field, part in pairs])} }}"
    if value.shape.name == CELL.name:
        return f"[{'; '.join(shown(elements(value), repeated))}]"
    types: list[Type] = []
    if instance and instance.decl.constructors and isinstance(value.shape.tag, int):
        types = [at_instance(t, instance) for t in instance.decl.constructors[value.shape.tag].args]
    return constructed(value.shape.name, shown(value.args, types))


def call_text(
    callee: str, arrows: Sequence[Arrow], args: Sequence[tuple[Value, str]], inferred: bool
) -> str:
    """Optional arguments are all spelt out if the callee's type is `inferred` from this call."""
    words = [callee]
    for index, (arrow, (value, text)) in enumerate(zip(arrows, args, strict=True)):
        if not arrow.label:
            words.append(atom(text))
        elif arrow.label[0] == "~" or inferred or not text.startswith(("None", "Some ")):
            words.append(f"{arrow.label}:{atom(text)}")
        elif value.args:
            words.append(f"~{arrow.label[1:]}:{text.removeprefix('Some ')}")
        elif all(later.label for later in arrows[index:]):
            words.append(f"{arrow.label}:None")
    return " ".join(words)


def constructed(name: str, args: Sequence[str]) -> str:
    if len(args) > 1:
        return f"{name} ({', '.join(args)})"
    return f"{name} {atom(args[0])}" if args else name
