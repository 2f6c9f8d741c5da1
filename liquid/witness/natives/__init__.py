"""The standard library, in Python. Each module has a table, and is loaded when it is first needed.

A native takes the machine and then its arguments; a constant takes the machine alone. One that is
missing abandons the run that needs it.
"""

from __future__ import annotations

from importlib import import_module

from liquid.typed.tree import External
from liquid.typed.types import Type
from liquid.witness.values import Native

_HOMES = {
    library: homes.split()
    for homes, libraries in {
        "vectors": "Array",
        "strings unicode": "String Bytes Buffer",
        "unicode": "Uchar",
        "dynarrays": "Dynarray Weak",
        "lists": "List",
        "containers": "Option Result Either Seq Queue Stack",
        "tables": "Hashtbl",
        "ordered": "Map Set",
        "formats": "Printf Format",
        "scanning": "Scanf",
        "floats": "Float",
        "words": "Int32 Int64 Nativeint",
        "bigarrays": "Bigarray",
        "environment system": "Random Sys Filename Printexc Gc Callback Domain",
        "system": "In_channel Out_channel Digest Condition Mutex Semaphore Str Unix",
        "coercions": "Obj Marshal",
        "lowered": "Oo",
        "effects": "Effect",
        "basics": "Int Char Bool Fun Lazy Unit Atomic",
    }.items()
    for library in libraries.split()
}
_TOP_LEVEL = ("basics", "floats", "environment", "lowered", "system")


def find(value: External, type: Type) -> Native | None:
    """`type` is the value's at this use."""
    if value.declared is None:
        return None
    library, dot, member = value.name.partition(".")
    if dot and library.isidentifier():
        library = library.removesuffix("Labels")  # labels are gone, and the order is the same
        name, homes = f"{library}.{member}", _HOMES.get(library, [])
    else:
        name, homes = value.name, list(_TOP_LEVEL)
    for home in homes:
        module = import_module(f"{__name__}.{home}")
        native: Native | None = module.NATIVES.get(name)
        if native is None and name in getattr(module, "BY_TYPE", ()):
            native = module.BY_TYPE[name](value.type if ".Make." in name else type)
        if native:
            return native
    return None


def arity(native: Native) -> int:
    return native.__code__.co_argcount - 1


def named(prefixes: str, natives: dict[str, Native]) -> dict[str, Native]:
    """A table with each native under each of its names, which spaces separate, in each module."""
    return {
        f"{prefix}.{name}" if prefix else name: native
        for prefix in prefixes.split(" ")
        for names, native in natives.items()
        for name in names.split()
    }
