"""The library's containers whose length changes, such as `Dynarray.t`.

To the passes after inference, such a type hides a record with a ghost mutable field for its length.
So the heap tracks that length as it does any other field.
"""

from __future__ import annotations

from liquid.typed.types import INT, Con, Field, Type, TypeDecl, representation

_LENGTH = ".length"  # a ghost field has the name of the function that reads it

# The length of any hash table. No value has this field, but effects name it.
TABLE_LENGTH = Field("Hashtbl" + _LENGTH, 0, Con(INT), True, TypeDecl("Hashtbl.t"))


def make_resizable(decl: TypeDecl) -> None:
    module = decl.name.rpartition(".")[0]
    record = TypeDecl(decl.name, decl.params, decl.variance, span=decl.span)
    record.fields = (Field(module + _LENGTH, 0, Con(INT), True, record),)
    if decl.params:
        elements = TypeDecl(f"{module}.elements", decl.params, decl.variance)
        record.fields += (Field("", 1, Con(elements, decl.params), False, record),)
    decl.hidden = Con(record, decl.params)


def is_ghost(field: Field) -> bool:
    return field.name.endswith(_LENGTH)


def length_field(type: Type) -> Field | None:
    """None unless it is a resizable container."""
    head = representation(type)
    fields = head.decl.fields if isinstance(head, Con) else None
    return fields[0] if fields and is_ghost(fields[0]) else None
