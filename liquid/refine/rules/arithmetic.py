"""What the signatures cannot say about integer operations: how they wrap, and what masks and
shifts by constants give."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

from liquid.core.tree import Apply, Program
from liquid.logic import terms
from liquid.logic.agenda import Agenda, Task
from liquid.logic.horn import Check, Clause, Context, Goal, KApp, KVar, Region, Role, System
from liquid.logic.terms import ZERO, Term, Var, add, at_most, conjoin, equal, implies, less, number
from liquid.refine.encoding import BITS, MAX_INT, MAX_RANDOM_BOUND, MIN_INT, Encoding, Operation
from liquid.refine.rules.growth import MAX_ELEMENTS, Growth, within
from liquid.refine.rules.totals import bounded_sums
from liquid.report import Kind
from liquid.specs.attributes import Attribute, has
from liquid.typed.tree import External

WIDEST_MODULUS = 2**24  # Z3 is slow to divide by more
LONGEST_CHAIN = 8
_PRODUCTS = ("*", "Int.mul")
_BITWISE = {
    **{name: name for name in ("lsl", "lsr", "asr", "land")},
    "Int.shift_left": "lsl",
    "Int.shift_right_logical": "lsr",
    "Int.shift_right": "asr",
    "Int.logand": "land",
}


class Arithmetic:
    """With an `agenda`, one system serves with overflow and without. Each result is then a
    variable, which a κ relates to the mathematical value. The solver finds if they are equal."""

    def __init__(
        self,
        program: Program,
        system: System,
        encoding: Encoding,
        growth: Growth | None,
        agenda: Agenda | None,
    ) -> None:
        self._system, self._agenda = system, agenda
        self._region = Region()
        self._computed: dict[Term, Context] = {}  # where each value was last assumed of a result
        self._chains: dict[Term, tuple[int, Term]] = {}  # how many sums led to a result, as one
        self._variables, self._encoding, self._growth = system.variables, encoding, growth
        self._totals = bounded_sums(program) if growth else {}
        self.overflows: dict[Goal, Operation] = {}  # that each operation taken to be exact does fit
        self.wrapped: dict[Var, Goal] = {}  # of the others, each with that claim
        self.limits: list[Goal] = []  # what a library function needs only on a real machine

    def result(
        self, context: Context, call: Apply, function: External, args: Sequence[Term], result: Term
    ) -> tuple[Context, Term]:
        """The real result of a library function, given the one that its signature states."""
        name = function.name
        if _BITWISE.get(name) == "lsl" and (scale := scale_of(name, args)):
            context, real = self._wrapped(context, call, terms.multiply(args[0], number(scale)))
            return context.assume(equal(result, real)), result
        if name in _BITWISE:
            return context.assume(_bitwise(_BITWISE[name], args[0], args[1], result)), result
        if has(function, Attribute.COUNTS) and self._growth:
            return context.assume(at_most(result, number(MAX_ELEMENTS))), result
        if not has(function, Attribute.WRAPS):
            return context, result
        if name in _PRODUCTS:
            return self._wrapped(context, call, result)
        return self.added(context, call, args, result)

    def added(
        self, context: Context, at: Operation, operands: Sequence[Term], exact: Term
    ) -> tuple[Context, Term]:
        """What a sum, or another operation that is never out by more than 2^63, gives."""
        if self._growth:
            context = context.assume(self._growth.added(operands, exact))
        if at in self._totals:
            context = context.assume(within(exact, number(self._totals[at])))
        return self._wrapped(context, at, exact, is_sum=True)

    def _wrapped(
        self, context: Context, at: Operation, exact: Term, is_sum: bool = False
    ) -> tuple[Context, Term]:
        """What an operation gives whose mathematical result is `exact`."""
        if self._encoding.ideal or _surely_fits(exact):
            return context, exact
        if (value := terms.constant_value(exact)) is not None:
            return context, number((value - MIN_INT) % 2**BITS + MIN_INT)
        if (earlier := self._computed.get(exact)) and context.has_lately(earlier):
            return context, earlier.fact.args[0]
        if self._agenda:
            return self._related(self._agenda, context, at, exact, is_sum)
        fits = _fits(context, at, exact)
        if at not in self._encoding.wrapping:
            self.overflows[fits] = at
            return context, exact
        real = self._variables.limited(MIN_INT, MAX_INT)
        self.wrapped[real] = fits
        return context.bind([real]).assume(conjoin(_wrapping(real, exact, is_sum))), real

    def _related(
        self, agenda: Agenda, context: Context, at: Operation, exact: Term, is_sum: bool
    ) -> tuple[Context, Term]:
        """Sums wrap modulo 2^63, so a long chain of them can be cut: its result is that of the
        whole sum, wrapped once."""
        parts, constant = terms.collect([(exact, 1)])
        inputs = [(self._chains.get(atom, (0, atom)), weight) for atom, weight in parts]
        length = 1 + max([length for (length, _), _ in inputs])
        whole = terms.weighted_sum([(sum, weight) for (_, sum), weight in inputs], constant)
        if length > LONGEST_CHAIN:
            length, exact, is_sum = 1, whole, False
        real = self._variables.limited(MIN_INT, MAX_INT)
        self.wrapped[real] = _fits(context, at, exact)
        self._chains[real] = (length, whole) if len(whole.args) <= LONGEST_CHAIN else (0, real)
        context = context.bind([real])
        use = KApp(self._relation(context, is_sum), (real, exact))
        agenda.defer([use.kvar], Task(self._system, partial(self._derive, context, use, is_sum)))
        self._system.exact[real] = terms.substitute(exact, self._system.exact)
        self._computed[exact] = context = context.assume(use)
        return context, real

    def _relation(self, scope: Context, is_sum: bool) -> KVar:
        params, hints = self._candidates[is_sum]
        number, region = len(self._system.kvars), self._region
        kvar = KVar(number, Role.OVERFLOW, params, scope, (), (), tuple, (), region, hints=hints)
        self._system.kvars.append(kvar)
        return kvar

    @cached_property
    def _candidates(self) -> dict[bool, tuple[tuple[Var, ...], list[Term]]]:
        real, exact = params = self._variables.fresh(), self._variables.fresh()
        return {
            s: (params, [equal(real, exact), *_wrapping(real, exact, s)]) for s in (False, True)
        }

    def _derive(self, context: Context, head: KApp, is_sum: bool) -> None:
        context = context.assume(conjoin(_wrapping(head.args[0], head.args[1], is_sum)))
        self._system.clauses.append(Clause(context, head, context.origin))

    def limit(self, context: Context, bound: Term, check: Check) -> None:
        if not self._encoding.ideal and not check.handled:
            self.limits.append(Goal(context, at_most(bound, number(MAX_RANDOM_BOUND)), check))


def _fits(context: Context, at: Operation, exact: Term) -> Goal:
    return Goal(context, in_range(exact), Check(Kind.OVERFLOW, at.span))


def _wrapping(real: Term, exact: Term, is_sum: bool) -> list[Term]:
    """What holds of a result whether or not it wraps. A sum is never out by more than 2^63."""
    facts = [implies(in_range(exact), equal(real, exact))]
    if is_sum:
        period = number(2**BITS)
        above = implies(less(number(MAX_INT), exact), equal(real, terms.subtract(exact, period)))
        facts += [above, implies(less(exact, number(MIN_INT)), equal(real, add(exact, period)))]
    return facts


def _bitwise(operation: str, x: Term, y: Term, result: Term) -> Term:
    """What a mask, or a shift right by a constant, says of its result."""
    if operation == "land":
        return _mask(x, y, result)
    count = terms.constant_value(y)
    if operation == "lsl" or count is None or not 0 <= count < BITS:
        return terms.TRUE
    scale = number(2**count)
    scaled = terms.multiply(result, scale)
    floor = conjoin([at_most(scaled, x), less(x, add(scaled, scale))])
    if operation == "asr":
        return floor
    unsigned = add(x, number(2**BITS))
    high = conjoin([at_most(scaled, unsigned), less(unsigned, add(scaled, scale))])
    negative = conjoin([at_most(number(MIN_INT), x), less(x, ZERO), terms.truth(count > 0)])
    return conjoin([implies(at_most(ZERO, x), floor), implies(negative, high)])


def in_range(term: Term) -> Term:
    return conjoin([at_most(number(MIN_INT), term), at_most(term, number(MAX_INT))])


def _surely_fits(term: Term) -> bool:
    """Whether the types of its variables alone keep it in range, as with `len a - 1`."""
    if term.op in ("quot", "remainder"):
        return terms.constant_value(term.args[1]) != -1
    parts, least = terms.collect([(term, 1)])
    most = least
    for atom, coefficient in parts:
        low, high = atom.limits or (atom.low, atom.high) if isinstance(atom, Var) else (None, None)
        if low is None or high is None:
            return False
        ends = coefficient * low, coefficient * high
        least, most = least + min(ends), most + max(ends)
    return MIN_INT <= least <= most <= MAX_INT


def scale_of(operation: str, args: Sequence[Term]) -> int | None:
    """The constant by which the operation multiplies or divides, if it does."""
    constants = [terms.constant_value(arg) for arg in args]
    if _BITWISE.get(operation, "land") != "land":
        return 2 ** constants[1] if constants[1] and 0 < constants[1] < BITS else None
    return constants[1] or constants[0] if operation in (*_PRODUCTS, "/", "Int.div") else None


def _mask(x: Term, y: Term, result: Term) -> Term:
    if terms.subtract(ZERO, x) == y:  # the lowest bit that is set
        return conjoin([implies(less(ZERO, each), less(ZERO, result)) for each in (x, y)])
    for mask, other in (x, y), (y, x):
        bits = terms.constant_value(mask)
        if bits and bits > 0 and bits & (bits + 1) == 0:
            if bits > WIDEST_MODULUS:
                within = conjoin([at_most(ZERO, other), at_most(other, mask)])
                return implies(within, equal(result, other))
            remainder = terms.modulo(other, number(bits + 1))
            return implies(at_most(ZERO, other), equal(result, remainder))
    return terms.TRUE
