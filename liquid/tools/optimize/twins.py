"""The library functions that have an unchecked twin, which differs in nothing else."""

from __future__ import annotations

from liquid.typed.tree import Binder, External

Place = tuple[int, int]  # where the name of a function, or the whole of `a.(i)`, starts and ends

_ARRAYS = "Array ArrayLabels Array.Floatarray Float.Array".split()
_BIGARRAYS = [f"Bigarray.Array{rank}" for rank in (1, 2, 3)]
_STRINGS, _BYTES = ("String", "StringLabels"), ("Bytes", "BytesLabels")
_MODULES = {
    "get": (*_ARRAYS, *_BIGARRAYS, *_STRINGS, *_BYTES),
    "set": (*_ARRAYS, *_BIGARRAYS, *_STRINGS, *_BYTES),
    "blit": (*_STRINGS, *_BYTES),
    "fill": (*_STRINGS, *_BYTES),
    "blit_string": _BYTES,
    "chr": ("Char",),
}
_TWINS = {
    f"{module}.{name}": f"{module}.unsafe_{name}"
    for name, modules in _MODULES.items()
    for module in modules
}


def twin_of(value: Binder | External) -> str | None:
    return _TWINS.get(value.name) if isinstance(value, External) and value.declared else None
