"""Where the types that are nested in a value stand in the syntax of a `val`."""

from __future__ import annotations

from liquid.logic.terms import Var
from liquid.refine.relations import facts_of, variables_of
from liquid.refine.types import Cell, Data, Recursive, Refined, Scalar, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.types import Constructor, Type, expand


def arguments(value: Value, type: ml.Con) -> list[Refined | None]:
    """The refined type of each argument, where a single place in the value holds all its values."""
    found: list[Refined | None] = [None] * len(type.args)
    if isinstance(value, Tuple) and type.decl is ml.REF and isinstance(value.items[0], Cell):
        return [value.items[0].content]
    if not isinstance(value, Data) or value.outermost:
        return found
    for index, holder in enumerate(holders(type.decl)):
        if holder is None:
            found[index] = value.slots.get(index)
        elif (whole := value.slots.get(holder[0])) and isinstance(whole.shape, Tuple):
            found[index] = Refined(whole.binders, whole.facts, whole.shape.items[holder[1]])
    return found


def holders(decl: ml.TypeDecl) -> list[tuple[Constructor, int] | None]:
    """For each parameter, the field that is of just that type, if no other mentions it."""
    fields = [fields_of(param, decl) for param in decl.params]
    return [each[0] if len(each) == 1 else None for each in fields]


def fields_of(param: ml.TypeVar, decl: ml.TypeDecl) -> list[tuple[Constructor, int]]:
    """Those that are of just that type, or none if its values lie in other places too."""
    fields = [
        (case, position)
        for case in decl.constructors or ()
        for position, arg in enumerate(case.args)
        if param in ml.free_variables(arg) and not _recurs(arg, decl)
    ]
    return fields if all(ml.resolve(case.args[at]) is param for case, at in fields) else []


def nodes_of(value: Value, type: ml.Con) -> list[tuple[Constructor, Refined]]:
    """The constructors that a `with` can describe."""
    if not isinstance(value, Data) or value.outermost:
        return []
    slots = [(case, value.slots.get(case)) for case in type.decl.constructors or ()]
    return [(case, slot) for case, slot in slots if slot and not slot.exact]


def below(part: Recursive) -> Data:
    """A part of a node, with what the node says of those below it for slots."""
    data = Data(part.decl, part.measures, {}, part.family)
    for key, relation in part.below.items():
        binders = tuple(variables_of(relation.outline))
        data.slots[key] = Refined(binders, relation.facts, relation.outline)
    return data


def index_of(array: Data) -> Var:
    assert array.positions
    return variables_of(array.positions.outline)[0]


def with_positions(array: Data) -> Refined:
    """The type of the element at `index_of` the array."""
    slot = array.slots[0]
    tied = facts_of(Tuple((Scalar(index_of(array)), slot.shape)), array.positions)
    return Refined(slot.binders, (*slot.facts, *tied), slot.shape)


def field_names(head: Constructor, cached: dict[int, str], lower: bool) -> list[str]:
    """What people call such fields. Those of a `lower` node must differ from those above."""
    if head is ml.CONS:
        return ["next", "rest"] if lower else ["hd", "tl"]
    parts = [index for index, arg in enumerate(head.args) if _recurs(arg, head.owner)]
    names = dict(zip(parts, ["left", "right"] if len(parts) == 2 else ["rest"], strict=False))
    names |= cached
    plain = [i for i, arg in enumerate(head.args) if i not in names and _is_key(arg)]
    if parts and plain:
        names[plain[0]] = "k" if lower else "key"
    return [names.get(index, "") for index in range(len(head.args))]


def _is_key(type: Type) -> bool:
    head = expand(type)
    return isinstance(head, ml.TypeVar) or (isinstance(head, ml.Con) and head.decl is ml.INT)


def _recurs(type: Type, decl: ml.TypeDecl) -> bool:
    head = expand(type)
    return isinstance(head, ml.Con) and head.decl is decl
