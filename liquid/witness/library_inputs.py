"""Inputs of the library's abstract types, made from lists and arrays by its own functions."""

from __future__ import annotations

import os
from collections.abc import Sequence

from liquid.specs.library_files import FOLDER
from liquid.typed import types
from liquid.typed.types import Arrow, Con, Product, TypeVar, expand
from liquid.witness import values
from liquid.witness.inputs import CONTAINERS, Inputs, Made
from liquid.witness.natives.basics import FORMATTER, STDERR, STDIN
from liquid.witness.notation import atom
from liquid.witness.values import UNSPECIFIED, Abandon, elements

_KINDS = {"int": "int", "float": "float64", "char": "char", "int32": "int32", "int64": "int64"}
_WIDEST_GRID = 64
_LAST_BEFORE_SURROGATES = 0xD7FF


def library_input(inputs: Inputs, type: Con, key: str) -> Made | None:
    """Makes a value, if the type is one of the library's. Its natives are imported on demand."""
    m, make, name, library = inputs.m, inputs.make, type.decl.name, inputs.spelling.library
    if not _is_the_librarys(type):
        return None
    if name == "Random.State.t":  # `setup` fixes what it gives
        return UNSPECIFIED, f"{library('Random.get_state')} ()"
    if name in ("in_channel", "out_channel"):
        return (STDIN, library("stdin")) if name == "in_channel" else (STDERR, library("stderr"))
    if name == "Format.formatter":
        return FORMATTER, library("Format.err_formatter")
    if name == "Bigarray.kind":
        from liquid.witness.natives.bigarrays import CONSTANTS

        kind = _kind(inputs, type)
        return CONSTANTS[kind], library(f"Bigarray.{kind}")
    if name == "Unix.file_descr":  # the run ends before any use of it
        return UNSPECIFIED, "Unix.stdin"
    if name == "Uchar.t":
        code = m.choices.number(key, 0, _LAST_BEFORE_SURROGATES, lambda each: abs(each.integer()))
        return code, f"{library('Uchar.of_int')} {code:d}"
    if name not in CONTAINERS:
        return None
    if name.startswith("Bigarray"):
        return _bigarray(inputs, type, key)
    if name == "Buffer.t":
        from liquid.witness.natives.strings import Buffer

        buffer, (content, text) = Buffer(), make(Con(types.STRING), key)
        buffer.content += content
        return buffer, f"{library('Buffer.of_seq')} ({library('String.to_seq')} {atom(text)})"
    item = Product(type.args) if name == "Hashtbl.t" else type.args[0]
    items, text = make(Con(types.LIST, (item,)), key)
    text = f"{library(name[:-1] + 'of_seq')} ({library('List.to_seq')} {atom(text)})"
    if name == "Hashtbl.t":
        from liquid.witness.natives.tables import Table, filled, has_plain_keys

        return filled(m, Table(m, 16, has_plain_keys(type)), elements(items)), text
    if name == "Dynarray.t":
        from liquid.witness.natives.dynarrays import Dynarray

        return Dynarray(elements(items)), text
    from liquid.witness.natives.containers import Line

    return Line(list(elements(items))[:: 1 if name == "Queue.t" else -1]), text


def unprintable_format(arrows: Sequence[Arrow]) -> Made | None:
    """A format for the last parameter, if the function is like `printf`. It takes no argument,
    which fixes the type of the result, so the run must end in that call."""
    last = expand(arrows[-1].param) if arrows else None
    if not (isinstance(last, Con) and last.decl is types.FORMAT6):
        return None
    rest, _, _, before, after, _ = map(expand, last.args)
    elsewhere = [each for arrow in arrows[:-1] for each in types.free_variables(arrow.param)]
    is_free = isinstance(rest, TypeVar) and rest not in elsewhere
    is_alike = is_free and rest is expand(arrows[-1].result) and before is after
    return (values.text("%_d"), '"%_d"') if is_alike else None


def _is_the_librarys(type: Con) -> bool:
    """A type of the program's may be called `Stack.t` too."""
    span = type.decl.span
    return span is None or os.path.dirname(span.source.path) == FOLDER


def _kind(inputs: Inputs, type: Con) -> str:
    """The kind of Bigarray that the type's first two arguments allow."""
    from liquid.witness.natives.bigarrays import KINDS

    element, stored = expand(type.args[0]), expand(type.args[1])
    element = inputs.generic if isinstance(element, TypeVar) else element
    kind = _KINDS.get(element.decl.name) if isinstance(element, Con) else None
    if isinstance(stored, Con) and kind != "char":
        kind = stored.decl.name.removeprefix("Bigarray.").removesuffix("_elt")
    if kind not in KINDS or (isinstance(stored, Con) and isinstance(expand(type.args[0]), TypeVar)):
        raise Abandon("no Bigarray of this kind can be made")
    return kind


def _bigarray(inputs: Inputs, type: Con, key: str) -> Made:
    from liquid.witness.natives.bigarrays import KINDS, create, fill

    m, spelling, kind = inputs.m, inputs.spelling, _kind(inputs, type)
    element, _, layout = [expand(arg) for arg in type.args]
    if isinstance(layout, Con):
        fortran = "fortran" in layout.decl.name
    else:
        fortran = m.choices.rarely("fortran", 20)
    module = spelling.library(type.decl.name.removesuffix(".t"))
    if module.endswith("1"):
        dims = [m.choices.length(key)]
    else:
        dims = [m.choices.length(f"{key}.{axis}", _WIDEST_GRID) for axis in ("rows", "columns")]
    value, text = inputs.make(element, f"{key}.0")
    array = create(m, KINDS[kind], int(fortran), *dims)
    fill(m, array, value)
    home, order = spelling.library("Bigarray"), "fortran" if fortran else "c"
    sizes, blanks = " ".join([f"{dim:d}" for dim in dims]), " _" * len(dims)
    return (
        array,
        f"{module}.init {home}.{kind} {home}.{order}_layout {sizes} (fun{blanks} -> {text})",
    )
