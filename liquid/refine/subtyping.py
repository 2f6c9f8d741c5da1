"""Subtyping, split into Horn clauses and goals; and application, which is its other half."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import islice, zip_longest

from liquid.base.source import Span
from liquid.logic.horn import Check, Clause, Context, Goal, KApp, System
from liquid.logic.origins import Rule
from liquid.logic.terms import (
    TRUE,
    Substitution,
    Term,
    Var,
    conjoin,
    equal,
    less,
    negate,
    substitute,
)
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.measures import has_constructor
from liquid.refine.encoding import Encoding
from liquid.refine.relations import (
    cells_of,
    facts_of,
    has_below,
    invariant_of,
    match,
    match_terms,
    outline,
    recurrences,
    unfolded,
    variables_of,
)
from liquid.refine.types import (
    Cell,
    Data,
    Function,
    Partial,
    Recursive,
    Refined,
    Relation,
    Rewrite,
    Scalar,
    Specified,
    Tuple,
    Value,
    describe,
    label,
    subjects,
)
from liquid.typed.types import CONTRAVARIANT, COVARIANT, Constructor

LATEST_FACTS = 8  # a clause is left out if its head is among so many of its own premises


class Subtyping:
    def __init__(self, system: System, axioms: MeasureAxioms, encoding: Encoding) -> None:
        self._axioms = axioms
        self._encoding = encoding
        self._system = system

    def require(
        self,
        context: Context,
        claims: Sequence[Term],
        check: Check,
        case: str = "",
        wordings: Sequence[Callable[[Context], tuple[Context, Term]]] = (),
    ) -> Context:
        """Oblige the program to meet the claims. A run that goes on has met them."""
        cursor = context.cursor
        if not check.handled:
            for claim, wording in zip_longest(claims, wordings):
                self._system.goals.append(Goal(context, claim, check, case, wording, cursor.origin))
        if not check.exact or check in self._encoding.doubted:
            return context
        with cursor.at(Rule.PASSED, check.span):
            return context.assume(conjoin(claims))

    def derive(self, context: Context, head: Term) -> None:
        assert isinstance(head, KApp)
        if all(step.fact != head for step in islice(context.ancestry(), LATEST_FACTS)):
            self._system.clauses.append(Clause(context, head, context.cursor.origin))

    def establish(self, context: Context, facts: Sequence[Term], blame: Check | None) -> None:
        """Derive those that are unknown, and require the rest."""
        for fact in facts:
            if isinstance(fact, KApp):
                self.derive(context, fact)
            else:
                assert blame, "only a declared type has concrete facts, and it comes with a check"
                self.require(context, [fact], blame)

    def strengthen(self, context: Context, value: Value, type: Refined) -> None:
        """The value has the type, of which all but the last fact is known already."""
        self.derive(context, substitute(type.facts[-1], match_terms(value, type.shape)))

    def unpack(
        self, context: Context, type: Refined, outer: Substitution | None = None
    ) -> tuple[Context, Value, Substitution]:
        """Some value of the type: its binders become new variables, and its facts are assumed."""
        fresh = [self._system.variables.like(binder) for binder in type.binders]
        mapping: dict[Var, Term] = {**(outer or {}), **dict(zip(type.binders, fresh, strict=True))}
        context = _assume(context.bind(fresh), type.facts, mapping)
        if type.exact:
            return context, type.shape, mapping
        # The copy is what tells this value from any other of the type, in what is known of cells.
        value = Rewrite(mapping).value(type.shape)
        return self._axioms.assume(context, value) if fresh else context, value, mapping

    def check(
        self,
        context: Context,
        value: Value,
        type: Refined,
        blame: Check | None = None,
        outer: Substitution | None = None,
        arguments: Sequence[Span] = (),
    ) -> tuple[Context, Substitution]:
        """Sub-Base: the value's terms, put for the type's binders, satisfy its facts."""
        mapping = dict(outer or {})
        nested = match(value, type.shape, mapping)
        after = context
        if concrete := [fact for fact in type.facts if not isinstance(fact, KApp)]:
            claims = [substitute(fact, mapping) for fact in concrete]
            if blame:
                words = [partial(self._reword, f, mapping, type.shape, arguments) for f in concrete]
                after = self.require(context, claims, blame, "", words)
                if not blame.handled:  # a call that may fail can have run its callbacks by then
                    context = after
            else:
                assert conjoin(claims) is TRUE, "a precondition that may fail comes with a check"
        for fact in type.facts:
            if isinstance(fact, KApp):
                self.derive(context, substitute(fact, mapping))
        rewrite = Rewrite(mapping)
        for actual, formal in nested:
            self._nested(context, actual, formal, rewrite, blame)
        return after, mapping

    def subtype(
        self, context: Context, sub: Refined, sup: Refined, blame: Check | None = None
    ) -> None:
        if sub is not sup:
            context, value, _ = self.unpack(context, sub)
            self.check(context, value, sup, blame)

    def apply(
        self, context: Context, function: Value, args: Sequence[Value], blame: Check | None = None
    ) -> tuple[Context, Value]:
        """T-App: the arguments conform to the domain, and take its binders' place in the result."""
        while args:
            if isinstance(function, Partial):
                args, function = (*function.args, *args), function.function
            assert isinstance(function, Function | Specified)
            type = function if isinstance(function, Function) else function.declared
            count = len(type.names)
            if len(args) < count:
                return context, Partial(function, tuple(args))
            now, args = tuple(args[:count]), args[count:]
            written = type.blame.arguments if type.blame else ()
            check = type.blame or blame
            context, mapping = self.check(context, Tuple(now), type.domain, check, None, written)
            if isinstance(function, Function):
                context, function, _ = self.unpack(context, type.result, mapping)
            else:
                context, result = self.apply(context, function.inferred, now, blame)
                context, function = self.meet(context, result, type.result, type.blame, mapping)
        return context, function

    def meet(
        self,
        context: Context,
        value: Value,
        declared: Refined,
        blame: Check | None,
        outer: Substitution | None = None,
    ) -> tuple[Context, Value]:
        """Add what a `val` declares, and has been obliged to prove, to what was inferred."""
        mapping = dict(outer or {})
        match(value, declared.shape, mapping)
        if isinstance(declared.shape, Function):
            function = Rewrite(mapping).function(declared.shape)
            function.blame = blame
            value = Specified(function, value)
        doubted = self._encoding.doubts_specs
        facts = [fact for fact in declared.facts if isinstance(fact, KApp) or not doubted]
        return _assume(context, facts, mapping), value

    def _reword(
        self,
        fact: Term,
        mapping: Substitution,
        shape: Value,
        args: Sequence[Span],
        context: Context,
    ) -> tuple[Context, Term]:
        """A call's claim says `len a`, or the name that was passed, whatever they stand for."""
        worded = dict(mapping)
        for param, arg in zip(shape.items if isinstance(shape, Tuple) else (), args, strict=False):
            plain = arg.snippet.replace("'", "").isidentifier()
            for subject in subjects(param, arg.snippet):
                for measure, binder in subject.measures.items():
                    if not isinstance(binder, Var) or binder not in fact.variables:
                        continue
                    name, term = describe(measure, subject.name), mapping[binder]
                    already = isinstance(term, Var) and term.label == name
                    if (plain or name != subject.name) and not already:
                        worded[binder] = ghost = self._system.variables.like(binder)
                        ghost.label = name
                        context = context.bind([ghost]).assume(equal(ghost, term))
        return context, substitute(fact, worded)

    def _nested(
        self, context: Context, actual: Value, formal: Value, rewrite: Rewrite, blame: Check | None
    ) -> None:
        match actual, formal:
            case _, Function():  # Sub-Fun: any call that the supertype allows gives what it says
                context, params, mapping = self.unpack(context, formal.domain, rewrite.mapping)
                assert isinstance(params, Tuple)
                label(params, formal.names, named=True)
                context, result = self.apply(context, actual, params.items, blame)
                self.check(context, result, formal.result, blame, mapping)
            case Cell(), Cell():  # Sub-Ref: a cell is read and written
                content = rewrite.refined(formal.content)
                self.subtype(context, actual.content, content, blame)
                self.subtype(context, content, actual.content, blame)
            case Data(), Data():
                self._slots(context, actual, formal, rewrite, blame)
                if actual.positions or formal.positions:
                    wanted = formal.positions and rewrite.relation(formal.positions)
                    self._positions(context, actual, wanted, blame)
            case Data(), Recursive():  # Sub-Below: each node of a part bears on the node above it
                for key, relation in formal.below.items():
                    start = context.assume(occupied(actual, key))
                    inside, node, _ = self.unpack(start, actual.slots[key])
                    self.establish(inside, facts_of(node, rewrite.relation(relation)), blame)
            case Tuple(), Tuple():  # Sub-Bond: the cells are read and written
                contents = []
                for cell in cells_of(actual):
                    context, held, _ = self.unpack(context, cell.content)
                    contents.append(held)
                invariant = invariant_of(formal)
                invariants = invariant_of(actual), invariant and rewrite.relation(invariant)
                for given, wanted in invariants, invariants[::-1]:
                    self._entails(context, Tuple(tuple(contents)), given, wanted, blame)

    def _slots(
        self, context: Context, actual: Data, formal: Data, rewrite: Rewrite, blame: Check | None
    ) -> None:
        """Sub-Con: slot by slot, as its variance says. A node that was just built is compared with
        the supertype's first node, and so on down."""
        variables = self._system.variables
        settled: set[str] = set()
        for key, slot in actual.slots.items():
            inside = context.assume(occupied(actual, key))
            if actual.outermost:
                whole = rewrite.value(formal)
                assert isinstance(whole, Data)
                self.subtype(inside, slot, unfolded(whole, key, variables), blame)
                continue
            expected, variance = rewrite.refined(formal.slots[key]), actual.variance(key)
            relates = slot is not expected and has_below(expected, actual.family)
            if relates and not self._same_order(inside, actual, slot, expected, blame, settled):
                slot = unfolded(actual, key, variables)
            if variance & COVARIANT:
                self.subtype(inside, slot, expected, blame)
            if variance & CONTRAVARIANT:
                self.subtype(context, expected, slot, blame)

    def _same_order(
        self,
        context: Context,
        actual: Data,
        slot: Refined,
        expected: Refined,
        blame: Check | None,
        settled: set[str],
    ) -> bool:
        """Sub-Below, where the subtype has relations of its own: they alone are to imply the
        supertype's. Like constructors share theirs, so most pairs are `settled` already."""
        assert actual.family
        parts = [recurrences(each.shape, actual.family) for each in (slot, expected)]
        pairs = [
            (sub.below.get(key), wanted, key)
            for sub, sup in zip(*parts, strict=True)
            for key, wanted in sup.below.items()
        ]
        if len(actual.slots) == 1 or not all(given for given, _, _ in pairs):
            return False
        variables = self._system.variables
        upper = outline(slot.shape, variables)
        for given, wanted, key in pairs:
            lower = outline(actual.slots[key].shape, variables)
            sides = [
                [
                    substitute(fact, match_terms(upper, type.shape))
                    for fact in facts_of(lower, relation)
                ]
                for type, relation in ((slot, given), (expected, wanted))
            ]
            own = variables_of(Tuple((upper, lower)))
            if (likeness := _renumbered(sides, own)) not in settled:
                settled.add(likeness)
                self.establish(context.bind(own).assume_all(sides[0]), sides[1], blame)
        return True

    def _positions(
        self, context: Context, array: Data, wanted: Relation | None, blame: Check | None
    ) -> None:
        """Sub-Index: at any index, the element is read, and perhaps written."""
        context, index = self.some_index(context, array)
        context, element, _ = self.unpack(context, array.slots[0])
        self._entails(context, Tuple((index, element)), array.positions, wanted, blame)
        if not array.read_only:
            self._entails(context, Tuple((index, element)), wanted, array.positions, blame)

    def some_index(self, context: Context, sequence: Data) -> tuple[Context, Value]:
        index = self._system.variables.fresh(False, 0)
        return context.bind([index]).assume(less(index, sequence.measures["len"])), Scalar(index)

    def _entails(
        self,
        context: Context,
        value: Value,
        given: Relation | None,
        wanted: Relation | None,
        blame: Check | None,
    ) -> None:
        self.establish(context.assume_all(facts_of(value, given)), facts_of(value, wanted), blame)


def applied_to(function: Function, args: Sequence[Value]) -> Function:
    """The type of a function that has been given its first arguments."""
    domain, count = function.domain, len(args)
    assert isinstance(domain.shape, Tuple)
    mapping = match_terms(Tuple(tuple(args)), Tuple(domain.shape.items[:count]))
    rewrite = Rewrite(mapping)
    binders = tuple([binder for binder in domain.binders if binder not in mapping])
    rest = Refined(binders, rewrite.facts(domain), rewrite.value(Tuple(domain.shape.items[count:])))
    return Function(rest, rewrite.refined(function.result), function.names[count:], function.blame)


def _renumbered(sides: Sequence[Sequence[Term]], own: Sequence[Var]) -> str:
    """Their text, with those variables named in order of appearance."""
    names, seen = {each.text for each in own}, dict[str, int]()
    return re.sub(
        r"x\d+",
        lambda found: f"#{seen.setdefault(found[0], len(seen))}" if found[0] in names else found[0],
        repr(sides),
    )


def _assume(context: Context, facts: Sequence[Term], mapping: Substitution) -> Context:
    return context.assume_all([substitute(fact, mapping) for fact in facts])


def occupied(data: Data, slot: Hashable) -> Term:
    """What must hold of a value if anything lies in that slot."""
    if not data.family or not isinstance(slot, Constructor):
        return TRUE
    if data.outermost or not data.family.recursive:
        return has_constructor(data.measures, slot)
    leaves = [each for each in data.decl.constructors or () if not each.args]
    return conjoin([negate(has_constructor(data.measures, each)) for each in leaves])
