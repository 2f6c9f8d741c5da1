"""Where an invariant between a record's mutable fields may lapse: from one write to a later one,
if no other code can look at the record in between."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.signatures import library_function
from liquid.core.walk import children
from liquid.specs.attributes import Attribute, has
from liquid.typed import types as ml
from liquid.typed.tree import Binder
from liquid.typed.type_identity import may_be_same

ALLOCATIONS = frozenset(["Array.make", "Bytes.make", "Bytes.create"])
# They call nothing, and raise only by failing a check or by asking for more than the maximum size.
_QUIET = frozenset(
    [
        *ALLOCATIONS,
        *"not mod land lor lxor lnot lsl lsr asr ignore +. -. *. /. ~-. float_of_int".split(),
        *"Char.code List.length".split(),
        *[
            f"{module}.{name}"
            for module in ("Array", "String", "Bytes")
            for name in ("length", "get", "set", "unsafe_get", "unsafe_set", "blit", "fill")
        ],
    ]
)
_COMPARABLE = (ml.INT, ml.CHAR, ml.BOOL, ml.FLOAT, ml.STRING)
_LOUD = (core.Raise, core.Try, core.Assert, core.Fail, core.Unchecked, core.Delay, core.Lambda)

_LARGEST_YOUNG = 256  # words; the runtime gives up, and does not raise, if a smaller block fails


def takes_space(node: core.Apply | core.ArrayLiteral) -> bool:
    """Whether it may need a stack frame or a large block, which a compiler primitive does not."""
    if isinstance(node, core.ArrayLiteral):
        return len(node.items) > _LARGEST_YOUNG
    function = library_function(node)
    attributes = function.declared.attributes if function and function.declared else ()
    return not any(each.startswith('primitive "%') for each in attributes)


def find_lapses(blocks: Sequence[core.Block]) -> core.Lapses:
    lapses = core.Lapses(set(), {})
    for block in blocks:
        steps = [each.value if isinstance(each, core.Let) else None for each in block.statements]
        opening: core.Write | None = None
        between: list[core.Expr] = []
        for step in (*steps, block.result):
            write = step if isinstance(step, core.Write) and _variable(step) else None
            continues = opening and write and _variable(write) is _variable(opening)
            parts = _nodes(write.value if write and continues else step) if step and opening else []
            if not (opening and step and all(_is_quiet(each, opening) for each in parts)):
                opening, between = write, []
            elif write and continues:
                lapses.opening.add(opening)
                opening, between = write, [*between, *parts, write]
                lapses.during.update(dict.fromkeys(between, write))
            else:
                between += parts
    return lapses


def _variable(write: core.Write) -> Binder | None:
    """The record that is written, if it has a name and more than this one field."""
    target = write.record.target if isinstance(write.record, core.Use) else None
    return (
        target if isinstance(target, Binder) and len(write.field.owner.fields or ()) > 1 else None
    )


def _nodes(root: core.Expr) -> list[core.Expr]:
    found = [root]
    for node in found:
        found += children(node)
    return found


def _is_quiet(node: core.Expr, opening: core.Write) -> bool:
    match node:
        case core.Write():  # lapses do not nest
            return _variable(node) is None and not may_be_same(
                node.field.owner, opening.field.owner
            )
        case core.Apply(core.Use(_, _, _, check)) if function := library_function(node):
            return (has(function, Attribute.WRAPS) or function.name in _QUIET) and not (
                check and check.handled
            )
        case core.Compare(_, _, _, operands):
            head = ml.representation(operands)
            return isinstance(head, ml.Con) and head.decl in _COMPARABLE
        case core.Block(statements):
            return all(isinstance(each, core.Let) for each in statements)
    return not isinstance(node, (core.Apply, core.Jump, *_LOUD))
