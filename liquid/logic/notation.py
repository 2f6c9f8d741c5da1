"""Terms in the notation of annotations, for messages and printed types."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.logic.terms import (
    TRUE,
    Linear,
    Term,
    Var,
    conjoin,
    conjuncts,
    equal,
    number,
    substitute,
    weighted_sum,
)

Namer = Callable[[Var], str]
_IF, _OR, _AND, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(7)
_OPERATORS = {"product": "*", "quot": "/", "quotient": "/", "remainder": "mod", "modulo": "mod"}


def show(term: Term, name: Namer, level: int = _IF) -> str:
    text, own_level = _show(term, name)
    return text if own_level >= level else f"({text})"


def fuse_equalities(facts: Sequence[Term]) -> list[Term]:
    """Turn `x <= y` and `y <= x` into `x = y`."""
    fused: dict[Term, None] = {}
    for fact in conjuncts(conjoin(facts)):
        if isinstance(fact, Linear) and fact.op == "<=":
            converse = Linear("<=", [(atom, -c) for atom, c in fact.parts], -fact.constant)
            if converse in facts:
                fact = equal(weighted_sum(fact.parts), weighted_sum((), fact.constant))
        fused[fact] = None
    return list(fused)


def _show(term: Term, name: Namer) -> tuple[str, int]:
    args = term.args
    if isinstance(term, Var):
        return name(term), _ATOM
    if isinstance(term, Linear):
        if term.op == "+":
            return _sum(list(term.parts), term.constant, name), _SUM if args else _ATOM
        return _constructor_test(term, False, name) or (
            _comparison(term, term.op, name),
            _COMPARISON,
        )
    match term.op:
        case "and":
            return " && ".join(show(arg, name, _AND) for arg in args), _AND
        case "or":
            return " || ".join(show(arg, name, _OR) for arg in args), _OR
        case "not" if isinstance(args[0], Linear):
            tested = _constructor_test(args[0], True, name)
            return tested or (_comparison(args[0], "<>", name), _COMPARISON)
        case "not":
            operand = show(args[0], name)
            return (f"not {operand}" if operand.isidentifier() else f"not ({operand})"), _COMPARISON
        case "singleton" | "union" | "inter" | "diff" | "mem":
            return " ".join([term.op, *[as_argument(show(arg, name)) for arg in args]]), _PRODUCT
        case "same" if inclusion := _inclusion(*args) or _inclusion(*args[::-1]):
            operands = [as_argument(show(each, name)) for each in inclusion]
            return " ".join(["subset", *operands]), _PRODUCT
        case "iff" | "same":
            return " = ".join(show(arg, name, _SUM) for arg in args), _COMPARISON
        case "ite":
            return "if {} then {} else {}".format(*[show(arg, name, _OR) for arg in args]), _IF
        case "true" | "false" | "empty":
            return term.op, _ATOM
    left, right = show(args[0], name, _PRODUCT), show(args[1], name, _ATOM)
    return f"{left} {_OPERATORS[term.op]} {right}", _PRODUCT


def _inclusion(union: Term, whole: Term) -> tuple[Term, Term] | None:
    """`subset a b` is held as `union a b = b`."""
    if union.op != "union" or whole not in union.args:
        return None
    return union.args[union.args[0] == whole], whole


def _comparison(term: Linear, op: str, name: Namer) -> str:
    """Sides are chosen so that no coefficient is negative: `i + 1 < n`, not `i - n <= -2`."""
    left = [(atom, c) for atom, c in term.parts if c > 0]
    right = [(atom, -c) for atom, c in term.parts if c < 0]
    bound = term.constant
    if op != "<=":  # the newest variable is the one being described, so it goes first
        if right and (not left or max(map(_age, right)) > max(map(_age, left))):
            left, right, bound = right, left, -bound
        return f"{_sum(left, 0, name)} {op} {_sum(right, bound, name)}"
    if bound == -1 or (bound < 0 and left and right):
        op, bound = "<", bound + 1
    if not left or (bound < 0 and right):
        return f"{_sum(left, -bound, name)} {op} {_sum(right, 0, name)}"
    return f"{_sum(left, 0, name)} {op} {_sum(right, bound, name)}"


def _constructor_test(term: Linear, negated: bool, name: Namer) -> tuple[str, int] | None:
    """A fact about a variant's tag, as the constructors that it allows."""
    tag = term.args[0]
    if len(term.args) > 1 or not isinstance(tag, Var) or not tag.cases:
        return None
    tests: dict[bool, list[str]] = {True: [], False: []}
    for index, case in enumerate(tag.cases):
        holds = substitute(term, {tag: number(index)}) is TRUE
        tests[holds != negated].append(f"is_{case} {as_argument(name(tag))}")
    if len(tests[True]) > len(tests[False]):
        return " && ".join(f"not ({test})" for test in tests[False]) or "true", _AND
    return " || ".join(tests[True]) or "false", _OR if len(tests[True]) > 1 else _COMPARISON


def as_argument(text: str) -> str:
    compound = text.startswith("-") or (" " in text and not text.startswith("["))
    return f"({text})" if compound else text


def _age(part: tuple[Term, int]) -> int:
    return max(variable.number for variable in part[0].variables)


def _sum(parts: list[tuple[Term, int]], constant: int, name: Namer) -> str:
    signed = []
    for atom, c in sorted(parts, key=lambda part: (part[1] < 0, _age(part))):
        scaled = f"{abs(c)} * {show(atom, name, _ATOM)}"
        signed.append((c, show(atom, name, _PRODUCT) if abs(c) == 1 else scaled))
    if constant or not signed:
        leads = constant > 0 and bool(signed) and signed[0][0] < 0
        signed.insert(0 if leads else len(signed), (constant, str(abs(constant))))
    (sign, first), *rest = signed
    tail = "".join(f" {'-' if c < 0 else '+'} {text}" for c, text in rest)
    return f"{'-' if sign < 0 else ''}{first}{tail}"
