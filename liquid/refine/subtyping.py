"""Subtyping, split into Horn clauses and goals; and application, which is its other half."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from itertools import zip_longest

from liquid.logic.horn import Application, Check, Clause, Context, Goal, System
from liquid.logic.terms import TRUE, Substitution, Term, Var, conjoin, equal, substitute
from liquid.ml.types import CONTRAVARIANT, COVARIANT, LIST, Constructor
from liquid.refine.measures import has_constructor
from liquid.refine.types import (
    Cell,
    Data,
    Function,
    Partial,
    Recursive,
    Refined,
    Rewrite,
    Scalar,
    Specified,
    Tuple,
    Value,
    describe,
    label,
    principal,
    subjects,
)
from liquid.source import Span


class Subtyping:
    def __init__(self, system: System, doubted: Collection[Check]) -> None:
        self._doubted = doubted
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
        if not check.handled:
            for claim, wording in zip_longest(claims, wordings):
                self._system.goals.append(Goal(context, claim, check, case, wording))
        return (
            context.assume(conjoin(claims))
            if check.exact and check not in self._doubted
            else context
        )

    def derive(self, context: Context, head: Term) -> None:
        assert isinstance(head, Application)
        self._system.clauses.append(Clause(context, head))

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
        # The copy is what tells this value from any other of the type, in what is known of cells.
        return context, type.shape if type.exact else Rewrite(mapping).value(type.shape), mapping

    def conform(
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
        nested = _match(value, type.shape, mapping)
        after = context
        if concrete := [fact for fact in type.facts if not isinstance(fact, Application)]:
            assert blame, "only a declared type has concrete facts, and it comes with a check"
            claims = [substitute(fact, mapping) for fact in concrete]
            wordings = [partial(self._reword, f, mapping, type.shape, arguments) for f in concrete]
            after = self.require(context, claims, blame, "", wordings)
            if not blame.handled:  # a call that may fail can have run its callbacks by then
                context = after
        for fact in type.facts:
            if isinstance(fact, Application):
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
            self.conform(context, value, sup, blame)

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
            context, mapping = self.conform(context, Tuple(now), type.domain, check, None, written)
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
        _match(value, declared.shape, mapping)
        if isinstance(declared.shape, Function):
            function = Rewrite(mapping).function(declared.shape)
            function.blame = blame
            value = Specified(function, value)
        doubted = any(check.kind == "spec" for check in self._doubted)
        facts = [fact for fact in declared.facts if isinstance(fact, Application) or not doubted]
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
                for facet, binder in subject.facets.items():
                    if not isinstance(binder, Var) or binder not in fact.variables:
                        continue
                    name, term = describe(facet, subject.name), mapping[binder]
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
                self.conform(context, result, formal.result, blame, mapping)
            case Cell(), Cell():  # Sub-Ref: a cell is read and written
                content = rewrite.refined(formal.content)
                self.subtype(context, actual.content, content, blame)
                self.subtype(context, content, actual.content, blame)
            case Data(), Data():  # Sub-Con: slot by slot, as its variance says
                for key, slot in actual.slots.items():
                    expected, variance = rewrite.refined(formal.slots[key]), actual.variance(key)
                    if variance & COVARIANT:
                        self.subtype(context.assume(_occupied(actual, key)), slot, expected, blame)
                    if variance & CONTRAVARIANT:
                        self.subtype(context, expected, slot, blame)


def applied_to(function: Function, args: Sequence[Value]) -> Function:
    """The type of a function that has been given its first arguments."""
    domain, count = function.domain, len(args)
    assert isinstance(domain.shape, Tuple)
    mapping = match_terms(Tuple(tuple(args)), Tuple(domain.shape.items[:count]))
    rewrite = Rewrite(mapping)
    binders = tuple([binder for binder in domain.binders if binder not in mapping])
    rest = Refined(binders, rewrite.facts(domain), rewrite.value(Tuple(domain.shape.items[count:])))
    return Function(rest, rewrite.refined(function.result), function.names[count:], function.blame)


def match_terms(value: Value, shape: Value) -> Substitution:
    mapping: dict[Var, Term] = {}
    _match(value, shape, mapping)
    return mapping


def _match(value: Value, shape: Value, mapping: dict[Var, Term]) -> list[tuple[Value, Value]]:
    """Map the shape's binders to the value's terms, and pair up the parts that hold types."""
    pairs, nested = [(value, shape)], list[tuple[Value, Value]]()
    for actual, formal in pairs:
        match formal:
            case Scalar(binder, generic):
                assert isinstance(binder, Var) and (generic or isinstance(actual, Scalar))
                mapping[binder] = (
                    actual.term
                    if binder.is_bool and isinstance(actual, Scalar)
                    else principal(actual)
                )
            case Tuple(items):
                assert isinstance(actual, Tuple)
                pairs += zip(actual.items, items, strict=True)
            case Data(_, measures) | Recursive(_, measures):
                assert isinstance(actual, Data | Recursive)
                for name, binder in measures.items():
                    assert isinstance(binder, Var)
                    mapping[binder] = actual.measures[name]
                nested.append((actual, formal))
            case Function() | Cell():
                nested.append((actual, formal))
    return nested


def _assume(context: Context, facts: Sequence[Term], mapping: Substitution) -> Context:
    for fact in facts:
        context = context.assume(substitute(fact, mapping))
    return context


def _occupied(data: Data, slot: Hashable) -> Term:
    """What must hold of a value if anything lies in that slot."""
    exposed = data.decl is LIST or (data.family and not data.family.recursive)
    return (
        has_constructor(data.measures, slot) if exposed and isinstance(slot, Constructor) else TRUE
    )
