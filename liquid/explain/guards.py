"""A precondition as OCaml code that rejects the other arguments, and cannot itself overflow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.describe.vocabulary import named_terms
from liquid.logic import terms
from liquid.logic.notation import show
from liquid.logic.terms import TRUE, ZERO, Linear, Term, Var, at_most, conjoin, number, weighted_sum
from liquid.refine.encoding import MAX_STRING_LENGTH
from liquid.refine.rules.arithmetic import in_range
from liquid.refine.types import Function, applied
from liquid.solve.evidence.inquiry import Inquiry
from liquid.typed.types import Constructor

_MEASURES = {
    ("array", "len"): "Array.length",
    ("string", "len"): "String.length",
    ("bytes", "len"): "Bytes.length",
    ("list", "len"): "List.length",
    ("floatarray", "len"): "Float.Array.length",
    ("Bigarray.Array1.t", "dim"): "Bigarray.Array1.dim",
    **{("Bigarray.Array2.t", f"dim{n}"): f"Bigarray.Array2.dim{n}" for n in (1, 2)},
    **{("Bigarray.Array3.t", f"dim{n}"): f"Bigarray.Array3.dim{n}" for n in (1, 2, 3)},
}


class Guards:
    """`code` has an expression for each variable of a function's arguments that has one."""

    def __init__(self, function: Function) -> None:
        self.code: dict[Var, str] = {}
        self._constructors: dict[Var, Sequence[Constructor]] = {}
        for name, measure, term, owner in named_terms(function.domain.shape, function.names):
            if measure in ("int", "bool"):
                self.code[term] = applied("Char.code", name) if term.high else name
            elif owner and measure == "tag":
                self.code[term], self._constructors[term] = name, owner.decl.constructors or ()
            elif owner and (owner.decl.name, measure) in _MEASURES:
                self.code[term] = applied(_MEASURES[owner.decl.name, measure], name)

    def condition(self, facts: Sequence[Term], inquiry: Inquiry) -> str | None:
        """True of the arguments that break a fact. Each test may rely on those before it."""
        if not conjoin(facts).variables <= self.code.keys():
            return None
        known = [_range(each) for each in self.code if each.is_integer]
        tests = []
        for fact in facts:
            broken = terms.conjuncts(terms.negate(fact))
            literals = sorted(broken, key=lambda each: len(each.variables))
            parts = [
                self._test(each, [*known, *literals[:index]], inquiry)
                for index, each in enumerate(literals)
            ]
            if not all(parts):
                return None
            test = " && ".join(map(str, parts))
            tests.append(f"({test})" if len(parts) > 1 and len(facts) > 1 else test)
            known.append(fact)
        return " || ".join(tests)

    def _test(self, literal: Term, known: Sequence[Term], inquiry: Inquiry) -> str | None:
        for tag in literal.variables & self._constructors.keys():
            patterns = [
                each.name + " _" * bool(each.args)
                for each in self._constructors[tag]
                if terms.substitute(literal, {tag: number(each.index)}) is TRUE
            ]
            if patterns in (["None"], ["Some _"]):
                return applied(f"Option.is_{patterns[0][:4].lower()}", self.code[tag])
            return f"(match {self.code[tag]} with {' | '.join(patterns)} -> true | _ -> false)"
        if not isinstance(literal, Linear) or literal.op != "<=":
            return self._show(literal)
        if _is_size(literal.args[0]) and literal == at_most(literal.args[0], ZERO):
            return f"{self._show(literal.args[0])} = 0"
        for left, operator, right in _arrangements(literal):
            # Sums wrap consistently, so a side is exact if its final value fits.
            if inquiry.follows(known, conjoin([in_range(left), in_range(right)])):
                return f"{self._show(left)} {operator} {self._show(right)}"
        return self._by_division(literal, known, inquiry)

    def _by_division(self, bound: Linear, known: Sequence[Term], inquiry: Inquiry) -> str | None:
        """`x * y > n`, for factors and a limit that are not negative."""
        for product, weight in bound.parts:
            if product.op == "product" and weight == -1:
                others = [part for part in bound.parts if part[0] is not product]
                limit, (x, y) = weighted_sum(others, -bound.constant - 1), product.args
                if inquiry.follows(known, conjoin([in_range(limit), at_most(ZERO, limit)])):
                    n, first, second = [self._show(each, 6) for each in (limit, x, y)]
                    test = f"{second} > 0 && {first} > {n} / {second}"
                    natural = inquiry.follows(known, terms.negate(terms.less(y, ZERO)))
                    return f"({test})" if natural else None
        return None

    def _show(self, term: Term, level: int = 0) -> str:
        return show(term, self.code.__getitem__, level)


def _arrangements(bound: Linear) -> Iterator[tuple[Term, str, Term]]:
    """Ways to write it, the most natural first: with no subtraction, then with one atom alone."""
    parts = sorted(bound.parts, key=lambda part: (_is_size(part[0]), part[1] > 0))
    alike = [part for part in parts if part[1] * parts[0][1] > 0]
    for left in alike, *[[part] for part in parts]:
        sign = 1 if left[0][1] > 0 else -1
        rest = [(atom, -sign * c) for atom, c in parts if (atom, c) not in left]
        forms = [("<=", ">=", bound.constant), ("<", ">", bound.constant + 1)]
        for below, above, constant in sorted(forms, key=lambda form: abs(form[2])):
            own = weighted_sum([(atom, sign * c) for atom, c in left])
            yield own, below if sign > 0 else above, weighted_sum(rest, sign * constant)


def _is_size(term: Term) -> bool:
    return isinstance(term, Var) and term.low is not None


def _range(variable: Var) -> Term:
    if variable.low is None:
        return in_range(variable)
    return conjoin([variable.bounds, at_most(variable, number(MAX_STRING_LENGTH))])
