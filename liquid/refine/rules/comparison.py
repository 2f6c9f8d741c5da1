"""What a polymorphic comparison tells of its operands, which depends on their type."""

from __future__ import annotations

from collections.abc import Collection

from liquid.logic import terms
from liquid.logic.horn import Context
from liquid.logic.terms import FALSE, ONE, TRUE, ZERO, Term, Variables, choose, conjoin, equal
from liquid.refine.data.measures import has_constructor
from liquid.refine.types import Data, Scalar, Tuple, Value, int_embedding
from liquid.typed import types as ml
from liquid.typed.types import Type, TypeDecl, TypeVar, representation

_NUMBERS = (ml.INT, ml.CHAR, ml.INT32, ml.INT64, ml.NATIVEINT)


def is_ordered(type: Type, variables: Collection[TypeVar]) -> bool:
    """Whether values of the type compare just as their `int_embedding`s do."""
    head = representation(type)
    if isinstance(head, ml.Con):
        return head.decl in _NUMBERS or _is_enumeration(head.decl)
    return head in variables


def compare(
    context: Context,
    operator: str,
    left: Value,
    right: Value,
    type: Type,
    ordered: Collection[TypeVar],
    variables: Variables,
    cyclic: bool,
) -> tuple[Context, Term]:
    """T-Compare: exact at an ordered type. At any other, only equality tells anything.

    A `cyclic` value is described as if it were unrolled far enough, so it is longer than its tail.
    `=` never ends on it, but `==` and `compare` may find the two equal.
    """
    if operator in ("<>", "!="):
        positive = "=" if operator == "<>" else "=="
        context, same = compare(context, positive, left, right, type, ordered, variables, cyclic)
        return context, terms.negate(same)
    head = representation(type)
    immediate = isinstance(head, ml.Con) and head.decl not in _NUMBERS[2:]
    if is_ordered(type, ordered) and (operator != "==" or immediate):
        x, y = term_of(left), term_of(right)
        if operator != "compare":
            return context, terms.relate("=" if operator == "==" else operator, x, y)
        sign = choose(terms.relate("<", x, y), terms.number(-1), choose(equal(x, y), ZERO, ONE))
        return context, sign
    necessary, sufficient = _equality(left, right, ordered)
    if operator == "=" and sufficient:
        return context, necessary
    result = variables.fresh(operator != "compare")
    context = context.bind([result])
    is_finite = not cyclic or any(isinstance(e, Data) and _is_empty(e) for e in (left, right))
    if operator == "=" or (operator in ("==", "compare") and is_finite):
        same = equal(result, ZERO) if operator == "compare" else result
        context = context.assume(terms.implies(same, necessary))
    return context, result


def term_of(value: Value) -> Term:
    return value.term if isinstance(value, Scalar) else int_embedding(value)


def _is_enumeration(decl: TypeDecl) -> bool:
    return bool(decl.constructors) and not any(each.args for each in decl.constructors or ())


def _equality(left: Value, right: Value, ordered: Collection[TypeVar]) -> tuple[Term, bool]:
    """What holds if the values are equal, and whether that is also enough to make them so."""
    match left, right:
        case Scalar(x, generic), Scalar(y):
            exact = generic is None or generic in ordered
            return (equal(x, y), True) if exact else (TRUE, False)
        case Tuple(xs), Tuple(ys):
            parts = [_equality(x, y, ordered) for x, y in zip(xs, ys, strict=True)]
            return conjoin([fact for fact, _ in parts]), all(enough for _, enough in parts)
        case Data(decl, measures), Data(_, others) if decl is not ml.EXN:
            # Bigarrays of different layouts cannot be compared, and the sizes of equal ones agree.
            first = equal(int_embedding(left), int_embedding(right))
            if _is_enumeration(decl) or _is_empty(left) or _is_empty(right) or first is FALSE:
                return first, True
            if (payloads := _payloads(left, right)) is not None:
                inside, enough = _equality(*payloads, ordered)
                return conjoin([first, inside]), enough
            return conjoin([equal(measures[name], others[name]) for name in measures]), False
    return TRUE, False


def _payloads(left: Data, right: Data) -> tuple[Value, Value] | None:
    """What lies under the constructor, if both are known to have the same one."""
    for head, slot in left.slots.items():
        other = right.slots.get(head)
        if isinstance(head, ml.Constructor) and slot.exact and other and other.exact:
            known = [has_constructor(each.measures, head) is TRUE for each in (left, right)]
            return (slot.shape, other.shape) if all(known) else None
    return None


def _is_empty(data: Data) -> bool:
    """Whether the value is known to be an empty sequence or a constructor with no argument."""
    bare = [has_constructor(data.measures, h) for h in data.decl.constructors or () if not h.args]
    return data.measures.get("len") == ZERO or TRUE in bare
