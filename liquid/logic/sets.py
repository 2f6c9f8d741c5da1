"""Terms over finite sets of integers. To Z3, a set is an array of booleans."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.logic.terms import (
    FALSE,
    SET_SORT,
    Term,
    Var,
    choose,
    conjoin,
    disjoin,
    equal,
    negate,
    subterms,
)

# Stands for any element. Only `pointwise` mentions it, so nothing is ever assumed of it.
_ANY = Term("element", (), False)


_SIGNATURE = f"((a {SET_SORT}) (b {SET_SORT})) {SET_SORT}"
DEFINITIONS = f"""\
(declare-const element Int)
(define-fun set-empty () {SET_SORT} ((as const {SET_SORT}) false))
(define-fun set-union {_SIGNATURE} ((_ map or) a b))
(define-fun set-inter {_SIGNATURE} ((_ map and) a b))
(define-fun set-diff {_SIGNATURE} ((_ map and) a ((_ map not) b)))
"""
# The same in standard SMT-LIB, which has no `map`.
AXIOMS = f"""\
(declare-const set-empty {SET_SORT})
(assert (forall ((x Int)) (not (select set-empty x))))
""" + "".join(
    f"(declare-fun {name} ({SET_SORT} {SET_SORT}) {SET_SORT})\n"
    f"(assert (forall ((a {SET_SORT}) (b {SET_SORT}) (x Int))\n"
    f"  (! (= (select ({name} a b) x) {member})\n"
    f"     :pattern (({name} a b) (select a x)) :pattern (({name} a b) (select b x))"
    f" :pattern ((select ({name} a b) x)))))\n"
    for name, member in (
        ("set-union", "(or (select a x) (select b x))"),
        ("set-inter", "(and (select a x) (select b x))"),
        ("set-diff", "(and (select a x) (not (select b x)))"),
    )
)


class _Operation(Term):
    __slots__ = ()

    def with_args(self, args: Sequence[Term]) -> Term:
        return OPERATIONS[self.op](*args)


EMPTY = Term("empty", (), False, "set-empty")


def singleton(element: Term) -> Term:
    return _Operation("singleton", (element,), False, f"(store {EMPTY} {element} true)")


def union(left: Term, right: Term) -> Term:
    if left is EMPTY or right is EMPTY or left == right:
        return right if left is EMPTY else left
    left, right = sorted([left, right], key=lambda term: term.text)
    return _Operation("union", (left, right), False, f"(set-union {left} {right})")


def inter(left: Term, right: Term) -> Term:
    return _Operation("inter", (left, right), False, f"(set-inter {left} {right})")


def diff(left: Term, right: Term) -> Term:
    return _Operation("diff", (left, right), False, f"(set-diff {left} {right})")


def subset(left: Term, right: Term) -> Term:
    return equal(union(left, right), right)


def mem(element: Term, set: Term) -> Term:
    if isinstance(set, Var):
        return _Operation("mem", (element, set), True, f"(select {set} {element})")
    match set.op, set.args:
        case "singleton", (only,):
            return equal(element, only)
        case "union", parts:
            return disjoin([mem(element, part) for part in parts])
        case "inter", parts:
            return conjoin([mem(element, part) for part in parts])
        case "diff", (whole, part):
            return conjoin([mem(element, whole), negate(mem(element, part))])
        case "ite", (condition, then, otherwise):
            return choose(condition, mem(element, then), mem(element, otherwise))
    return FALSE


OPERATIONS: dict[str, Callable[..., Term]] = {
    each.__name__: each for each in (singleton, union, inter, diff, subset, mem)
}


def compares_sets(formula: Term) -> bool:
    return any(each.op == "same" for each in subterms(formula))


def is_universal(formula: Term) -> bool:
    """Whether it holds just when its `pointwise` form holds of every element."""
    inside = [part for part in formula.args if compares_sets(part)]
    if formula.op == "and" or (formula.op == "or" and len(inside) == 1):
        return all(map(is_universal, inside))
    return not inside


def pointwise(formula: Term) -> Term:
    """States a universal formula for one element. Z3 cannot evaluate a set equation in a model."""
    if formula.op == "same":
        return equal(*[mem(_ANY, side) for side in formula.args])
    if formula.op in ("and", "or"):
        return formula.with_args([pointwise(part) for part in formula.args])
    return formula
