"""What the logic can measure of a value that is not a number."""

from __future__ import annotations

from liquid.logic.terms import TRUE, ZERO, Term, Var, Variables, equal, less, number
from liquid.refine.encoding import MAX_ARRAY_LENGTH, MAX_INT, MAX_STRING_LENGTH, Encoding
from liquid.refine.rules.growth import MAX_ELEMENTS
from liquid.typed.formats import UNPRINTABLE, UNSCANNABLE
from liquid.typed.types import LIST, Constructor, TypeDecl

_ABSTRACT = {
    **dict.fromkeys(("array", "floatarray", "string", "bytes", "list"), ("len",)),
    **dict.fromkeys(("Weak.t", "Obj.Ephemeron.t", "Uchar.utf_decode"), ("len",)),
    "Bigarray.Array1.t": ("dim", "origin"),
    "Bigarray.Array2.t": ("dim1", "dim2", "origin"),
    "Bigarray.Array3.t": ("dim1", "dim2", "dim3", "origin"),
    "format6": (UNPRINTABLE, UNSCANNABLE),
}
_LONGEST = {
    **dict.fromkeys(("array", "floatarray", "list", "Weak.t"), MAX_ARRAY_LENGTH),
    **dict.fromkeys(("string", "bytes"), MAX_STRING_LENGTH),
}
_ORIGINS = {"Bigarray.c_layout": 0, "Bigarray.fortran_layout": 1}
_NAMES = ("len", "dim", "dim1", "dim2", "dim3", "origin", "tag", UNPRINTABLE, UNSCANNABLE)


def measure_named(function: str) -> str | None:
    """A measure goes by its own name, or by that of the library function that computes it."""
    name = function.rpartition(".")[2]
    return "len" if name == "length" else name if name in _NAMES else None


def fresh_measures(
    decl: TypeDecl, last_argument: str, encoding: Encoding, variables: Variables, measured: bool
) -> dict[str, Var]:
    """Variables for the built-in measures. `last_argument` names the type's last argument: a
    Bigarray's layout. A variant that is otherwise `measured` has a tag, for `int_embedding`."""
    origin = _ORIGINS.get(last_argument)
    origins = (0, 1) if origin is None else (origin, origin)
    if decl is not LIST and decl.constructors:
        if len(decl.constructors) == 1 and not measured:
            return {}
        tags = origins if decl.name == "Bigarray.layout" else (0, len(decl.constructors) - 1)
        tag = variables.fresh(False, *tags)
        tag.cases = tuple([constructor.name for constructor in decl.constructors])
        return {"tag": tag}

    def size(name: str) -> Var:
        if encoding.ideal:
            return variables.fresh(False, 0)
        # A matrix with no rows has no elements, however many columns it has.
        if encoding.huge_runs or name not in ("len", "dim"):
            return variables.limited(0, _LONGEST.get(decl.name, MAX_INT), low=0)
        return variables.limited(0, MAX_ELEMENTS, low=0, high=MAX_ELEMENTS)

    return {
        name: variables.fresh(False, *origins) if name == "origin" else size(name)
        for name in (() if decl.fields else _ABSTRACT.get(decl.name, ()))
    }


def has_constructor(measures: dict[str, Term], constructor: Constructor) -> Term:
    if constructor.owner is LIST:
        return less(ZERO, measures["len"]) if constructor.args else equal(measures["len"], ZERO)
    return equal(measures["tag"], number(constructor.index)) if measures else TRUE
