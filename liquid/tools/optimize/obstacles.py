"""What puts a whole file, or a declared invariant, beyond the reach of a proof."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from liquid.base.files import shown
from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.signatures import library_arity
from liquid.core.walk import everything
from liquid.driver.units import Unit
from liquid.explain.places import line_of
from liquid.ocaml.layout import Layout
from liquid.specs.attributes import Attribute, has
from liquid.specs.library_files import is_built_in, library_modules
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.type_identity import may_be_same
from liquid.typed.types import all_within
from liquid.typed.walk import nodes

_CASTS = ("Obj.magic", "Obj.obj")
_CONCURRENT = ("Thread.", "Domain.")


def file_obstacles(unit: Unit, folders: Sequence[str]) -> Iterator[str]:
    """`folders` are those in which the compiler looks for modules."""
    yield from unit.doubts
    for each in unit.typed.unsupported:  # it could rebind any name, or shorten any array
        yield f"line {line_of(each.span)} of {each.span.source.path} is not supported"
    for node in nodes(unit.typed.items):
        if isinstance(node, typed.Variable) and isinstance(value := node.target, typed.External):
            where = f"`{value.name}` in line {line_of(node.span)}"
            overwrites = has(value, Attribute.CASTS) and has(value, Attribute.WRITES)
            if value.name in _CASTS or overwrites or is_built_in(value.primitive):
                yield f"{where} can make a value that does not fit its type"
            elif value.name.startswith(_CONCURRENT) or has(value, Attribute.INTERRUPTS):
                yield f"{where} lets other code write at any time"
    paths = [node.path for node in nodes(unit.file.items) if isinstance(node, tree.Variable)]
    words = {"Stdlib", *[path[0] for path in paths], *re.findall(r"\w+", unit.given.program.text)}
    layout, names = Layout(), sorted(words & library_modules() - {unit.name})
    for folder in folders:
        modules = layout.around(os.path.join(folder, os.path.basename(unit.path))).modules
        for name in [each for each in names if each in modules]:
            yield f"{shown(modules[name].path)} takes the place of the library's `{name}`"


def may_cast(use: core.Use, program: core.Program) -> bool:
    """Whether a failure of the `unsafe_` operation yields what is no value of its type, such as a
    character above 255. Any bits are an integer, and any byte a character."""
    if use.target.name.startswith(("String", "Bytes")):
        return False
    instances = defaultdict(list)
    for variable, type in program.instances:
        instances[variable].append(ml.representation(type))
    result = ml.representation(ml.result_after(use.type, library_arity(use.target)))
    types = reachable([result], lambda t: instances[t] if isinstance(t, ml.TypeVar) else [])
    return not all(
        isinstance(each, ml.TypeVar)
        or (isinstance(each, ml.Con) and each.decl in (ml.INT, ml.FLOAT, ml.UNIT))
        for each in types
    )


def breakable_invariants(unit: Unit, program: core.Program) -> list[typed.Invariant]:
    """Those of the types whose values other files can make or write, and get into this one."""
    seen = [*unit.typed.exported_types.values(), *unit.typed.passed_on]
    # Of the library's, only a functor's can mention them: a set's elements are hidden in its type.
    seen += [each.type for each in program.externals]
    thrown = [
        arg
        for node in everything(program)
        if isinstance(node, core.Construct | core.Payload)
        and isinstance(node.head, ml.Constructor)
        and node.head.owner is ml.EXN
        for arg in node.head.args
    ]
    within = [*all_within(seen, reveal=False), *all_within(thrown, reveal=True)]
    # A signature that repeats a definition declares a type of its own.
    defined = [
        t for t in within if isinstance(t, ml.Con) and (t.decl.fields or t.decl.constructors)
    ]
    decls = {t.decl for t in all_within(defined, reveal=True) if isinstance(t, ml.Con)}
    return [
        each
        for each in program.invariants.values()
        if any(may_be_same(each.decl, d) for d in decls if d.fields or d.constructors)
    ]
