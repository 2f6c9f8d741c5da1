"""Subtyping, split into Horn clauses and goals; and application, which is its other half."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import islice, zip_longest
from typing import TypeVarTuple

from liquid.base.source import Span
from liquid.logic import terms
from liquid.logic.agenda import Agenda, Task
from liquid.logic.horn import Check, Clause, Context, Goal, KApp, System
from liquid.logic.origins import Rule
from liquid.logic.terms import TRUE, Substitution, Term, Var, conjoin, substitute
from liquid.refine import relations, types
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.measures import has_constructor
from liquid.refine.encoding import Encoding
from liquid.refine.relations import facts_of, match, match_terms, outline, unfolded
from liquid.refine.types import Cell, Data, Function, Recursive, Refined, Relation, Tuple, Value
from liquid.typed.types import CONTRAVARIANT, COVARIANT, Constructor

LATEST_FACTS = 8  # a clause is left out if its head is among so many of its own premises

_Args = TypeVarTuple("_Args")
Blame = Check | None  # the check that fails if a concrete fact is not met


class Subtyping:
    """With an `agenda`, the types that are nested in a value are compared only on demand."""

    def __init__(
        self, system: System, axioms: MeasureAxioms, encoding: Encoding, agenda: Agenda | None
    ) -> None:
        self._system, self._axioms, self._encoding = system, axioms, encoding
        self._agenda = agenda
        self._rewrite = types.LazyRewrite if agenda else types.Rewrite
        self._variables = system.variables

    def require(
        self,
        context: Context,
        claims: Sequence[Term],
        check: Check,
        case: str = "",
        wordings: Sequence[Callable[[Context], tuple[Context, Term]]] = (),
    ) -> Context:
        """Adds a goal for each claim, and returns the context of a run that has passed them."""
        cursor = context.cursor
        if not check.handled:
            for claim, wording in zip_longest(claims, wordings):
                self._system.goals.append(Goal(context, claim, check, case, wording, cursor.origin))
        if not check.exact or check in self._encoding.doubted:
            return context
        with cursor.at(Rule.PASSED, check.span):
            return context.assume(conjoin(claims))

    def derive(self, context: Context, head: Term) -> None:
        """Adds the clause that the context implies the head, which applies a κ."""
        assert isinstance(head, KApp)
        if all(step.fact != head for step in islice(context.ancestry(), LATEST_FACTS)):
            self._system.clauses.append(Clause(context, head, context.cursor.origin))

    def establish(self, context: Context, facts: Sequence[Term], blame: Blame) -> None:
        """Adds a clause for each κ among the facts, and a goal for each of the rest."""
        for fact in facts:
            if isinstance(fact, KApp):
                self.derive(context, fact)
            else:
                assert blame, "only a declared type has concrete facts, and it comes with a check"
                self.require(context, [fact], blame)

    def strengthen(self, context: Context, value: Value, type: Refined) -> None:
        """Checks the value against the type's last fact. It is known to have the others."""
        self.derive(context, substitute(type.facts[-1], match_terms(value, type.shape)))

    def unpack(
        self, context: Context, type: Refined, outer: Mapping[Var, Term] = {}
    ) -> tuple[Context, Value, Substitution]:
        """Some value of the type: its binders become new variables, and its facts are assumed."""
        fresh = [self._variables.like(binder) for binder in type.binders]
        mapping: dict[Var, Term] = {**outer, **dict(zip(type.binders, fresh, strict=True))}
        context = context.bind(fresh).assume_all(_substituted(type.facts, mapping))
        if type.exact:
            return context, type.shape, mapping
        # The copy is what tells this value from any other of the type, in what is known of cells.
        value = self._rewrite(mapping).value(type.shape)
        return self._axioms.assume(context, value) if fresh else context, value, mapping

    def check(
        self,
        context: Context,
        value: Value,
        type: Refined,
        blame: Blame = None,
        outer: Mapping[Var, Term] = {},
        arguments: Sequence[Span] = (),
    ) -> tuple[Context, Substitution]:
        """Sub-Base: the value's terms, put for the type's binders, satisfy its facts."""
        mapping = dict(outer)
        nested = match(value, type.shape, mapping)
        after = context
        if concrete := [fact for fact in type.facts if not isinstance(fact, KApp)]:
            claims = _substituted(concrete, mapping)
            if blame:
                # An operator that is used as a value stands for its own arguments.
                written = [each for each in arguments if each.text != blame.span.text]
                words = [partial(self._reword, f, mapping, type.shape, written) for f in concrete]
                after = self.require(context, claims, blame, "", words)
                if not blame.handled:  # a call that may fail can have run its callbacks by then
                    context = after
            else:
                assert conjoin(claims) is TRUE, "a precondition that may fail comes with a check"
        for fact in type.facts:
            if isinstance(fact, KApp):
                self.derive(context, substitute(fact, mapping))
        rewrite = self._rewrite(mapping)
        for actual, formal in nested:
            self._when_needed(actual, formal, self._nested, context, actual, formal, rewrite, blame)
        return after, mapping

    def _when_needed(
        self, actual: Value, formal: Value, compare: Callable[[*_Args], None], *args: *_Args
    ) -> None:
        """A comparison that may have a goal is never put off."""
        if not self._agenda:
            compare(*args)
            return
        sub, sup = types.polarities(actual), types.polarities(formal)
        if sub.demands or sup.promises:
            compare(*args)
        elif written := sup.gives | sub.takes:
            self._agenda.defer(written, Task(self._system, partial(compare, *args)))

    def subtype(self, context: Context, sub: Refined, sup: Refined, blame: Blame = None) -> None:
        if sub is not sup:
            context, value, _ = self.unpack(context, sub)
            self.check(context, value, sup, blame)

    def apply(
        self, context: Context, function: Value, args: Sequence[Value], blame: Blame = None
    ) -> tuple[Context, Value]:
        """T-App: the arguments conform to the domain, and take its binders' place in the result."""
        while args:
            if isinstance(function, types.Partial):
                args, function = (*function.args, *args), function.function
            assert isinstance(function, Function | types.Specified)
            type = function if isinstance(function, Function) else function.declared
            count = len(type.names)
            if len(args) < count:
                return context, types.Partial(function, tuple(args))
            now, args = tuple(args[:count]), args[count:]
            written = type.blame.arguments if type.blame else ()
            check = type.blame or blame
            context, mapping = self.check(context, Tuple(now), type.domain, check, {}, written)
            if isinstance(function, Function):
                context, function, _ = self.unpack(context, type.result, mapping)
            else:
                context, result = self.apply(context, function.inferred, now, blame)
                context, function = self.meet(context, result, type.result, type.blame, mapping)
        return context, function

    def meet(
        self, context: Context, value: Value, val: Refined, blame: Blame, outer: Substitution
    ) -> tuple[Context, Value]:
        """Adds what a `val` declares, which has goals of its own, to what was inferred."""
        mapping = dict(outer)
        match(value, val.shape, mapping)
        if isinstance(val.shape, Function):
            function = types.Rewrite(mapping).function(val.shape)
            function.blame = blame
            value = types.Specified(function, value)
        doubted = self._encoding.doubts_specs
        facts = [fact for fact in val.facts if isinstance(fact, KApp) or not doubted]
        return context.assume_all(_substituted(facts, mapping)), value

    def _reword(
        self, fact: Term, mapping: Substitution, shape: Value, args: Sequence[Span], at: Context
    ) -> tuple[Context, Term]:
        """A call's claim says `len a`, or the name that was passed, whatever they stand for. A
        value with no name goes by the text of its argument, or else by its name in the `val`."""
        worded = {each: mapping.get(each, each) for each in terms.in_order(fact.variables)}
        nameless = [b for b, term in worded.items() if not all(v.label for v in term.variables)]
        names = {binder: binder.label for binder in nameless}
        for param, arg in zip(shape.items if isinstance(shape, Tuple) else (), args, strict=False):
            plain = arg.snippet.replace("'", "").isidentifier()
            for subject in types.subjects(param, arg.snippet):
                for measure, own in subject.measures.items():
                    name = types.describe(measure, subject.name)
                    if isinstance(own, Var) and (plain or own in nameless or name != subject.name):
                        names[own] = name
        renamed: dict[Var, Term] = {}  # also where another argument mentions them
        for binder, term in worded.items():
            name = names.get(binder, "")
            if name and not (isinstance(term, Var) and term.label == name):
                worded[binder] = ghost = self._variables.like(binder)
                ghost.label = name
                at = at.bind([ghost]).assume(terms.equal(ghost, term))
                renamed |= {term: ghost} if isinstance(term, Var) else {}
        return at, substitute(substitute(fact, worded), renamed)

    def _nested(
        self, context: Context, actual: Value, formal: Value, rewrite: types.Rewrite, blame: Blame
    ) -> None:
        match actual, formal:
            case _, Function():  # Sub-Fun: any call that the supertype allows gives what it says
                context, params, mapping = self.unpack(context, formal.domain, rewrite.mapping)
                assert isinstance(params, Tuple)
                types.label(params, formal.names, named=True)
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
            case Tuple(), Tuple():  # Sub-Object: the cells are read and written
                contents = []
                for cell in relations.cells_of(actual):
                    context, held, _ = self.unpack(context, cell.content)
                    contents.append(held)
                own, other = map(relations.invariant_of, (actual, formal))
                invariants = own, other and rewrite.relation(other)
                for given, wanted in invariants, invariants[::-1]:
                    self._entails(context, Tuple(tuple(contents)), given, wanted, blame)

    def _slots(
        self, context: Context, actual: Data, formal: Data, rewrite: types.Rewrite, blame: Blame
    ) -> None:
        """Sub-Con: slot by slot, as its variance says. A node that was just built is compared with
        the supertype's first node, and so on down."""
        seen: set[str] = set()
        for key, slot in actual.slots.items():
            if actual.outermost:
                whole = rewrite.value(formal)
                assert isinstance(whole, Data)
                inside = context.assume(occupied(actual, key))
                self.subtype(inside, slot, unfolded(whole, key, self._variables), blame)
            elif slot is not (expected := rewrite.refined(formal.slots[key])):
                sides = [Data(actual.decl, {}, {key: s}, actual.family) for s in (slot, expected)]
                args = context, actual, key, expected, blame, seen
                self._when_needed(sides[0], sides[1], self._slot, *args)

    def _slot(
        self, at: Context, data: Data, key: Hashable, sup: Refined, blame: Blame, seen: set[str]
    ) -> None:
        sub, variance, inside = data.slots[key], data.variance(key), at.assume(occupied(data, key))
        relates = relations.has_below(sup, data.family)
        if relates and not self._same_order(inside, data, sub, sup, blame, seen):
            sub = unfolded(data, key, self._variables)
        if variance & COVARIANT:
            self.subtype(inside, sub, sup, blame)
        if variance & CONTRAVARIANT:
            self.subtype(at, sup, sub, blame)

    def _same_order(
        self, context: Context, data: Data, sub: Refined, sup: Refined, blame: Blame, seen: set[str]
    ) -> bool:
        """Sub-Below, where the subtype has relations of its own: they alone are to imply the
        supertype's. Like constructors share theirs, so most pairs have been `seen` already."""
        parts = [relations.recurrences(each.shape, data.family) for each in (sub, sup)]
        pairs = [
            (actual.below.get(key), wanted, key)
            for actual, formal in zip(*parts, strict=True)
            for key, wanted in formal.below.items()
        ]
        if len(data.slots) == 1 or not all(given for given, _, _ in pairs):
            return False
        upper = outline(sub.shape, self._variables)
        for given, wanted, key in pairs:
            lower = outline(data.slots[key].shape, self._variables)
            premises = _substituted(facts_of(lower, given), match_terms(upper, sub.shape))
            claims = _substituted(facts_of(lower, wanted), match_terms(upper, sup.shape))
            own = relations.variables_of(Tuple((upper, lower)))
            if (likeness := _renumbered([premises, claims], own)) not in seen:
                seen.add(likeness)
                self.establish(context.bind(own).assume_all(premises), claims, blame)
        return True

    def _positions(
        self, context: Context, array: Data, wanted: Relation | None, blame: Blame
    ) -> None:
        """Sub-Index: at any index, the element is read, and perhaps written."""
        context, index = self.some_index(context, array)
        context, element, _ = self.unpack(context, array.slots[0])
        self._entails(context, Tuple((index, element)), array.positions, wanted, blame)
        if not array.read_only:
            self._entails(context, Tuple((index, element)), wanted, array.positions, blame)

    def some_index(self, context: Context, sequence: Data) -> tuple[Context, Value]:
        index = self._variables.fresh(False, 0)
        in_range = terms.less(index, sequence.measures["len"])
        return context.bind([index]).assume(in_range), types.Scalar(index)

    def _entails(
        self, at: Context, value: Value, sub: Relation | None, sup: Relation | None, blame: Blame
    ) -> None:
        self.establish(at.assume_all(facts_of(value, sub)), facts_of(value, sup), blame)


def applied_to(function: Function, args: Sequence[Value]) -> Function:
    """The type of a function that has been given its first arguments."""
    domain, count = function.domain, len(args)
    assert isinstance(domain.shape, Tuple)
    mapping = match_terms(Tuple(tuple(args)), Tuple(domain.shape.items[:count]))
    rewrite = types.Rewrite(mapping)
    binders = tuple([binder for binder in domain.binders if binder not in mapping])
    rest = Refined(binders, rewrite.facts(domain), rewrite.value(Tuple(domain.shape.items[count:])))
    return Function(rest, rewrite.refined(function.result), function.names[count:], function.blame)


def _renumbered(sides: Sequence[Sequence[Term]], own: Sequence[Var]) -> str:
    """The terms' text, which is the same however the variables `own` are named."""
    names, seen = {each.text for each in own}, dict[str, int]()
    return re.sub(
        r"x\d+",
        lambda found: f"#{seen.setdefault(found[0], len(seen))}" if found[0] in names else found[0],
        repr(sides),
    )


def _substituted(facts: Sequence[Term], mapping: Substitution) -> list[Term]:
    return [substitute(fact, mapping) for fact in facts]


def occupied(data: Data, slot: Hashable) -> Term:
    """What must hold of a value if anything lies in that slot."""
    if not data.family or not isinstance(slot, Constructor):
        return TRUE
    if data.outermost or not data.family.recursive:
        return has_constructor(data.measures, slot)
    leaves = [each for each in data.decl.constructors or () if not each.args]
    return conjoin([terms.negate(has_constructor(data.measures, each)) for each in leaves])
