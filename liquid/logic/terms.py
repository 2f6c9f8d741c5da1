"""Terms of integer arithmetic and boolean logic, in a canonical form.

The constructors simplify as they build. A term carries its SMT-LIB text, which is also its
identity: equal terms have equal text, and nothing is translated twice.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from math import gcd

from liquid.logic.origins import Origin

# What the text of terms may refer to. OCaml's division truncates, where SMT-LIB's does not.
DIVISION_BY_CONSTANTS = (
    "(define-fun quot ((x Int) (c Int)) Int (ite (>= x 0) (div x c) (- (div (- x) c))))\n"
    "(define-fun remainder ((x Int) (c Int)) Int (ite (>= x 0) (mod x c) (- (mod (- x) c))))\n"
)
NONLINEAR = ("product", "quotient", "modulo")
PRELUDE = (
    DIVISION_BY_CONSTANTS
    + "".join(f"(declare-fun {f} (Int Int) Int)\n" for f in ("times", "quotient", "modulo"))
    + "(define-fun product ((x Int) (y Int)) Int (ite (<= x y) (times x y) (times y x)))\n"
)
SET_SORT = "(Array Int Bool)"
_SET_OPERATIONS = ("empty", "singleton", "union", "inter", "diff")


class Term:
    """`op` applied to `args`. Build terms with the functions below."""

    __slots__ = ("op", "args", "text", "is_bool", "_variables")

    def __init__(self, op: str, args: tuple[Term, ...], is_bool: bool, text: str = "") -> None:
        self.op = op
        self.args = args
        self.is_bool = is_bool
        self.text: str = text or (f"({op} {' '.join([a.text for a in args])})" if args else op)
        self._variables: frozenset[Var] | None = None

    @property
    def variables(self) -> frozenset[Var]:
        if self._variables is None:
            self._variables = frozenset().union(*[arg.variables for arg in self.args])
        return self._variables

    @property
    def is_set(self) -> bool:
        return self.args[1].is_set if self.op == "ite" else self.op in _SET_OPERATIONS

    @property
    def is_integer(self) -> bool:
        return not self.is_bool and not self.is_set

    def with_args(self, args: Sequence[Term]) -> Term:
        match self.op:
            case "and":
                return conjoin(args)
            case "or":
                return disjoin(args)
            case "not":
                return negate(args[0])
            case "iff" | "same":
                return equal(*args)
            case "ite":
                return choose(*args)
            case "product":
                return multiply(*args)
            case "quot" | "quotient":
                return divide(*args)
            case _:
                return modulo(*args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


class Var(Term):
    """A variable. It lies within `low` and `high` by its very type, as a length or a char does."""

    __slots__ = (
        "number", "sort", "low", "high", "limits", "cases", "measure", "label", "named", "since",
        "is_element", "place",
    )  # fmt: skip

    __hash__ = object.__hash__  # there is one object for each text, and this is the fast way

    def __init__(self, number: int, is_bool: bool, low: int | None, high: int | None) -> None:
        self.op = "var"
        self.args = ()
        self.is_bool = is_bool
        self.text = f"x{number}"
        self._variables = frozenset([self])
        self.number = number
        self.sort = "Bool" if is_bool else "Int"
        self.low = low
        self.high = high
        self.limits: tuple[int, int] | None = None  # the machine's, which most proofs do not need
        self.cases: tuple[str, ...] = ()  # the constructors' names, if this is a variant's tag
        self.measure = ""  # which of the program's measures it is, if any
        self.is_element = False  # whether it is of an element of an array, a string or a list
        self.label = ""  # how a message refers to it: "i", "len a", "a.(i)"
        self.named = False  # whether the label comes from a name that the user chose
        self.place = ""  # the first name of the value that it is of: "a.data" for `len a.data`
        # If it stands for what a mutable place holds: the write, call or loop that left it there.
        self.since: Origin | None = None

    @property
    def is_set(self) -> bool:
        return self.sort is SET_SORT

    @property
    def bounds(self) -> Term:
        if self.low is None or self.high is None:
            return TRUE if self.low is None else at_most(number(self.low), self)
        return conjoin([at_most(number(self.low), self), at_most(self, number(self.high))])


class Variables:
    """The supply of one analysis's variables."""

    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self.all: list[Var] = []
        self._numbers = numbers or count()
        self._adopted: set[Var] = set()

    def fresh(self, is_bool: bool = False, low: int | None = None, high: int | None = None) -> Var:
        self.all.append(Var(next(self._numbers), is_bool, low, high))
        return self.all[-1]

    def part(self, variables: Sequence[Var]) -> Variables:
        """A supply that has only some of these, and whose new ones are like none of these."""
        part = Variables(self._numbers)
        part.adopt(variables)
        return part

    def adopt(self, variables: Sequence[Var]) -> None:
        """Adds some more from the supply that this is a part of."""
        self.all += [each for each in variables if each not in self._adopted]
        self._adopted.update(variables)

    def limited(
        self, least: int, most: int, low: int | None = None, high: int | None = None
    ) -> Var:
        variable = self.fresh(False, low, high)
        variable.limits = least, most
        return variable

    def like(self, model: Var) -> Var:
        copy = self.fresh(model.is_bool, model.low, model.high)
        copy.sort, copy.cases, copy.limits = model.sort, model.cases, model.limits
        copy.measure, copy.is_element = model.measure, model.is_element
        return copy

    def set(self) -> Var:
        variable = self.fresh()
        variable.sort = SET_SORT
        return variable

    def for_term(self, term: Term) -> Var:
        """A fresh variable of the term's sort."""
        return self.set() if term.is_set else self.fresh(term.is_bool)


class Linear(Term):
    """`s + constant`, `s <= constant` or `s = constant`; s sums `coefficients` times `args`."""

    __slots__ = ("coefficients", "constant")

    def __init__(self, op: str, parts: Sequence[tuple[Term, int]], constant: int) -> None:
        texts = [t.text if c == 1 else f"(* {numeral(c)} {t.text})" for t, c in parts]
        if op == "+" and (constant or not texts):
            texts.append(numeral(constant))
        text = texts[0] if len(texts) == 1 else f"(+ {' '.join(texts)})"
        self.op = op
        self.args = tuple([term for term, _ in parts])
        self.is_bool = op != "+"
        self.text = text if op == "+" else f"({op} {text} {numeral(constant)})"
        self._variables = None
        self.coefficients = tuple([coefficient for _, coefficient in parts])
        self.constant = constant

    @property
    def parts(self) -> Iterator[tuple[Term, int]]:
        return zip(self.args, self.coefficients, strict=True)

    def with_args(self, args: Sequence[Term]) -> Term:
        parts = zip(args, self.coefficients, strict=True)
        if self.op == "+":
            return weighted_sum(parts, self.constant)
        return compare(self.op, parts, self.constant)


TRUE = Term("true", (), True)
FALSE = Term("false", (), True)


def numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def number(value: int) -> Term:
    return Linear("+", (), value)


ZERO = number(0)
ONE = number(1)


def constant_value(term: Term) -> int | None:
    return term.constant if isinstance(term, Linear) and not term.args else None


def collect(parts: Iterable[tuple[Term, int]]) -> tuple[list[tuple[Term, int]], int]:
    """Flatten a weighted sum into distinct non-sums in a fixed order, and a constant."""
    weights: dict[Term, int] = {}
    constant = 0
    for term, weight in parts:
        if isinstance(term, Linear):
            constant += weight * term.constant
            for atom, coefficient in term.parts:
                weights[atom] = weights.get(atom, 0) + weight * coefficient
        else:
            weights[term] = weights.get(term, 0) + weight
    collected = [part for part in weights.items() if part[1]]
    if len(collected) > 1:
        collected.sort(key=lambda part: part[0].text)
    return collected, constant


def weighted_sum(parts: Iterable[tuple[Term, int]], constant: int = 0) -> Term:
    atoms, offset = collect(parts)
    if len(atoms) == 1 and atoms[0][1] == 1 and constant + offset == 0:
        return atoms[0][0]
    return Linear("+", atoms, constant + offset)


def add(left: Term, right: Term) -> Term:
    return weighted_sum([(left, 1), (right, 1)])


def subtract(left: Term, right: Term) -> Term:
    return weighted_sum([(left, 1), (right, -1)])


def multiply(left: Term, right: Term) -> Term:
    for factor, other in (left, right), (right, left):
        if (value := constant_value(factor)) is not None:
            return weighted_sum([(other, value)])
    return Term("product", tuple(sorted([left, right], key=lambda term: term.text)), False)


def divide(left: Term, right: Term) -> Term:
    dividend, divisor = constant_value(left), constant_value(right)
    if not divisor:
        return Term("quotient", (left, right), False)
    if dividend is not None:
        return number(abs(dividend) // abs(divisor) * (1 if dividend * divisor > 0 else -1))
    return left if divisor == 1 else Term("quot", (left, right), False)


def modulo(left: Term, right: Term) -> Term:
    if not constant_value(right):
        return Term("modulo", (left, right), False)
    if constant_value(left) is not None:
        return subtract(left, multiply(divide(left, right), right))
    return Term("remainder", (left, right), False)


def compare(op: str, parts: Iterable[tuple[Term, int]], bound: int) -> Term:
    """`sum <= bound` or `sum = bound`, divided by the common factor of the sum."""
    atoms, offset = collect(parts)
    bound -= offset
    if not atoms:
        return truth(bound >= 0 if op == "<=" else bound == 0)
    factor = gcd(*[coefficient for _, coefficient in atoms])
    if op == "=":
        if bound % factor:
            return FALSE
        if atoms[0][1] < 0:
            factor = -factor
    if factor != 1:
        atoms = [(atom, coefficient // factor) for atom, coefficient in atoms]
    return Linear(op, atoms, bound // factor)


def at_most(left: Term, right: Term) -> Term:
    return compare("<=", [(left, 1), (right, -1)], 0)


def less(left: Term, right: Term) -> Term:
    return compare("<=", [(left, 1), (right, -1)], -1)


def equal(left: Term, right: Term) -> Term:
    if left.is_integer:
        return compare("=", [(left, 1), (right, -1)], 0)
    for side, other in (left, right), (right, left):
        if side is TRUE or side is FALSE:
            return other if side is TRUE else negate(other)
    if left == right:
        return TRUE
    return Term("iff" if left.is_bool else "same", (left, right), True, f"(= {left} {right})")


def relate(operator: str, left: Term, right: Term) -> Term:
    """One of OCaml's six comparisons, on two integers or two booleans."""
    if operator in ("=", "<>"):
        return equal(left, right) if operator == "=" else negate(equal(left, right))
    if operator in (">", ">="):
        left, right = right, left
    return (less if operator in ("<", ">") else at_most)(as_integer(left), as_integer(right))


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def as_integer(term: Term) -> Term:
    return choose(term, ONE, ZERO) if term.is_bool else term


def negate(term: Term) -> Term:
    if term is TRUE or term is FALSE:
        return truth(term is FALSE)
    if isinstance(term, Linear) and term.op == "<=":
        return Linear("<=", [(atom, -c) for atom, c in term.parts], -term.constant - 1)
    if term.op in ("and", "or"):
        return (disjoin if term.op == "and" else conjoin)([negate(arg) for arg in term.args])
    return term.args[0] if term.op == "not" else Term("not", (term,), True)


def _connect(op: str, terms: Iterable[Term], unit: Term, absorbing: Term) -> Term:
    args: dict[Term, None] = {}
    for term in terms:
        if term is absorbing:
            return absorbing
        if term.op == op:
            args.update(dict.fromkeys(term.args))
        elif term is not unit:
            args[term] = None
    return Term(op, tuple(args), True) if len(args) > 1 else next(iter(args), unit)


def conjoin(terms: Iterable[Term]) -> Term:
    return _connect("and", terms, TRUE, FALSE)


def disjoin(terms: Iterable[Term]) -> Term:
    return _connect("or", terms, FALSE, TRUE)


def implies(premise: Term, conclusion: Term) -> Term:
    return disjoin([negate(premise), conclusion])


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "and" else () if term is TRUE else (term,)


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then == otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then is TRUE or otherwise is TRUE:
        return implies(negate(condition), otherwise) if then is TRUE else implies(condition, then)
    if then is FALSE:
        return conjoin([negate(condition), otherwise])
    if otherwise is FALSE:
        return conjoin([condition, then])
    return Term("ite", (condition, then, otherwise), then.is_bool)


Substitution = Mapping[Var, Term]


def substitute(term: Term, mapping: Substitution) -> Term:
    if isinstance(term, Var):
        return mapping.get(term, term)
    if mapping.keys().isdisjoint(term.variables):
        return term
    return term.with_args([substitute(arg, mapping) for arg in term.args])


def subterms(term: Term) -> list[Term]:
    found = [term]
    for each in found:
        found += each.args
    return found


def in_order(variables: Iterable[Var]) -> list[Var]:
    """Sorts variables by age. A set iterates by address, which must not leak into a query."""
    return sorted(variables, key=lambda variable: variable.number)


def isolate(fact: Term, variables: Iterable[Var]) -> tuple[Var, Term] | None:
    """Read a fact as a definition `x = e` of one of the variables."""
    for variable in variables:
        if variable not in fact.variables:
            continue
        if fact is variable or (fact.op == "not" and fact.args[0] is variable):
            return variable, truth(fact is variable)
        if fact.op in ("iff", "same") and variable in fact.args:
            definition = fact.args[fact.args[0] is variable]
        elif isinstance(fact, Linear) and fact.op == "=":
            sign = dict(fact.parts).get(variable, 0)
            if abs(sign) != 1:
                continue
            others = [(atom, -sign * c) for atom, c in fact.parts if atom is not variable]
            definition = weighted_sum(others, sign * fact.constant)
        else:
            continue
        if variable not in definition.variables:
            return variable, definition
    return None
