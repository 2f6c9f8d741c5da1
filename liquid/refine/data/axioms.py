"""What holds of a value because of its measures' definitions, and its type's declared invariant."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.base.source import Span
from liquid.logic import sets, terms
from liquid.logic.horn import Context, KApp
from liquid.logic.terms import FALSE, TRUE, ZERO, Linear, Term, Var, Variables, conjoin, equal
from liquid.refine.data.measures import has_constructor
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.formulas import ANY_ELEMENT, Lookup, Refinement, Sort, coerced, error
from liquid.refine.relations import match_terms
from liquid.refine.rules.comparison import term_of
from liquid.refine.types import Cell, Data, Recursive, Scalar, Tuple, Value, leaves
from liquid.syntax.formulas import Formula
from liquid.typed.tree import Invariant, Measure, Names
from liquid.typed.types import CONS, LIST, NIL, Constructor, TypeDecl

_MONOIDS: dict[Term | None, Callable[[Term, Term], Term]] = {
    ZERO: terms.add,
    sets.EMPTY: sets.union,
    TRUE: lambda *both: conjoin(both),
    FALSE: lambda *both: terms.disjoin(both),
}
_Bodies = dict[str, dict[Constructor, Term | None]]  # of each case of each of a type's measures


class _Generic(InputError):
    """A measure looks into a value of a variable type, so it has no equation at this instance."""


class _Case(Refinement):
    """The body of a measure. It knows an element of a container by its `int_embedding`."""

    def __init__(self, lookup: Lookup, measures: TrackedMeasures, any_element: bool) -> None:
        super().__init__(lookup, measures)
        self._any_element = any_element

    def sort_of_scalar(self, formula: Formula) -> Sort | None:
        value = self._value(formula)
        if self._any_element or (isinstance(value, Scalar) and value.generic):
            return None
        return super().sort_of_scalar(formula)

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        return coerced(term_of(self._value(formula)), sort, formula)

    def misfit(self, formula: Formula, value: Value, complaint: str) -> InputError:
        found = error(formula, complaint)
        generic = isinstance(value, Scalar) and value.generic
        return _Generic(found.diagnostic.message, formula.span) if generic else found


class MeasureAxioms:
    """`prototype` gives some value of a type at its own parameters. An invariant that is not
    `trusted` is only checked."""

    def __init__(
        self,
        measures: TrackedMeasures,
        invariants: Mapping[TypeDecl, Invariant],
        trusted: Collection[TypeDecl],
        prototype: Callable[[TypeDecl], Value],
        variables: Variables,
    ) -> None:
        self._measures, self._invariants, self.trusted = measures, invariants, trusted
        self._prototype, self._variables = prototype, variables

    def validate(self) -> None:
        """Finds the mistakes in the declarations, even in those that nothing uses."""
        _ = self.axioms
        for decl, declared in self._invariants.items():
            value = self.subject(decl)
            if not isinstance(value, Tuple | Data):
                raise InputError("this type is too irregular to have an invariant", declared.span)
            refinement = Refinement({declared.name: value}.get, self._measures)
            refinement.term(declared.predicate, "bool")
            self.check(refinement)

    def subject(self, decl: TypeDecl) -> Value:
        """Any value of the type, as its invariant sees it."""
        value = self._prototype(decl)
        if isinstance(value, Data) and decl.fields:
            value = value.slots[decl].shape
        if not isinstance(value, Tuple):
            return value
        items = [item.content.shape if isinstance(item, Cell) else item for item in value.items]
        return Tuple(tuple(items), value.fields)

    def equations(self, head: Constructor, payload: Value) -> dict[str, Term]:
        """The measures of a node, as far as they are defined at its instance."""
        found = {}
        for key, measure in self._measures.of.get(head.owner, {}).items():
            with suppress(InputError):
                found[key] = self._case(measure, head, payload, any_element=True)
        return found

    def opened(self, data: Data | Recursive, head: Constructor, payload: Value) -> Term:
        defined = self.equations(head, payload).items()
        return conjoin([equal(data.measures[key], term) for key, term in defined])

    def invariant(self, decl: TypeDecl, value: Value) -> tuple[Term, ...]:
        """The declared invariant of the value. A record's cells are replaced by their contents."""
        if decl not in self._invariants:
            return ()
        declared = self._invariants[decl]
        refinement = Refinement({declared.name: value}.get, self._measures)
        return terms.conjuncts(refinement.term(declared.predicate, "bool"))

    def assume(self, context: Context, value: Value) -> Context:
        """Assumes the axioms and invariants of a value that has just been given variables."""
        for leaf in leaves(value) if self._measures.of or self._invariants else ():
            if isinstance(leaf, Data | Recursive) and leaf.decl.constructors:
                context = context.assume(self._known(leaf))
                if isinstance(leaf, Data) and leaf.decl in self._measures.of:
                    context = self._by_cases(context, leaf)
                if context.fact is FALSE:
                    # The type has no values. This one may be only supposed, as a parameter is, so
                    # the context must not end as one does that makes the code around unreachable.
                    context = Context(context, (), TRUE)
        return context

    def check(self, refinement: Refinement) -> None:
        """A `val` must mean what it says: no measure in it may take a string for its length."""
        for value, key, formula in refinement.measured:
            if why := self.misfit(value, key):
                raise error(formula, f"does not apply at this type: {why}")

    def misfit(self, value: Data | Recursive, key: str) -> str | None:
        """Why a `val` cannot apply the measure to the value."""
        named = self._measures.of.get(value.decl, {}).get(key)
        for measure in self._measures.with_their_parts([named] if named else []):
            for data in _datas(value):
                for head in measure.cases.keys() & data.slots.keys():
                    try:
                        self._case(measure, head, data.slots[head].shape, any_element=False)
                    except InputError as misfit:
                        return misfit.diagnostic.message
        return None

    def _known(self, value: Data | Recursive) -> Term:
        facts = self.invariant(value.decl, value) if value.decl in self.trusted else ()
        if value.decl not in self.axioms:
            return conjoin(facts)
        prototype, axioms = self.axioms[value.decl]
        return conjoin([terms.substitute(axioms, match_terms(value, prototype)), *facts])

    def _by_cases(self, context: Context, data: Data) -> Context:
        """What a `val` says of each node bears on the measures of the whole, before any match."""
        heads = data.decl.constructors or ()
        slots = {head: data.slots[head] for head in heads if head.args and head in data.slots}
        if all(isinstance(fact, KApp) for slot in slots.values() for fact in slot.facts):
            return context
        cases = [has_constructor(data.measures, head) for head in heads if not head.args]
        for head, slot in slots.items():
            node = slot.renamed(self._variables)
            context = context.bind(node.binders)
            facts = [fact for fact in node.facts if not isinstance(fact, KApp)]
            facts += [self._known(p) for p in leaves(node.shape) if isinstance(p, Data | Recursive)]
            holds = has_constructor(data.measures, head)
            cases.append(conjoin([holds, *facts, self.opened(data, head, node.shape)]))
        return context.assume(terms.disjoin(cases))

    def _case(self, measure: Measure, head: Constructor, payload: Value, any_element: bool) -> Term:
        case = measure.cases[head]
        names = dict(_bound(case.names, payload, measure.span))
        sort = ANY_ELEMENT if measure.sort == "element" else measure.sort
        return _Case(names.get, self._measures, any_element).term(case.body, sort)

    @cached_property
    def axioms(self) -> dict[TypeDecl, tuple[Data, Term]]:
        """For each measured type, a prototype and what holds of its measures whatever it is."""
        prototypes = {decl: self._prototype(decl) for decl in self._measures.of}
        datas = {decl: each for decl, each in prototypes.items() if isinstance(each, Data)}
        bodies = {
            decl: {
                key: {head: self._general(measure, head, data) for head in measure.cases}
                for key, measure in self._measures.of[decl].items()
            }
            for decl, data in datas.items()
        }
        natural = _natural(bodies, list(datas.values()))
        return {d: (data, conjoin(_axioms(data, bodies[d], natural))) for d, data in datas.items()}

    def behind(self, said: set[Var], parts: Sequence[Value]) -> set[Var]:
        """The variables `said`, and those in the parts' nodes from which their measures come."""
        nodes = [node for part in parts if isinstance(part, Data) for node in part.slots.items()]
        cases = [self.equations(h, slot.shape) for h, slot in nodes if isinstance(h, Constructor)]

        def sources(variable: Var) -> list[Var]:
            return [v for case in cases for v in case.get(variable.measure, TRUE).variables]

        return set(reachable(said, sources))

    @cached_property
    def gathering(self) -> dict[str, Callable[[Term, Term], Term]]:
        """The measures of lists that fold a monoid over the elements, each with its operation."""
        if LIST not in self.axioms:
            return {}
        prototype, found = self.axioms[LIST][0], {}
        node = prototype.slots[CONS].shape
        assert isinstance(node, Tuple) and isinstance(rest := node.items[1], Recursive)
        for key, measure in self._measures.of[LIST].items():
            unit, body = [self._general(measure, head, prototype) for head in (NIL, CONS)]
            own = rest.measures[key]
            if unit in _MONOIDS and unit and body and isinstance(own, Var):
                part = terms.substitute(body, {own: unit})
                alone = part.variables.isdisjoint(rest.measures.values())
                if alone and _parts(body) == _parts(_MONOIDS[unit](part, own)):
                    found[key] = _MONOIDS[unit]
        return found

    def _general(self, measure: Measure, head: Constructor, prototype: Data) -> Term | None:
        """The case's body at the prototype, if it has one there. Raises if it is ill-formed."""
        payload = prototype.slots[head].shape if head.args else Tuple(())
        try:
            return self._case(measure, head, payload, any_element=False)
        except InputError as misfit:
            if isinstance(misfit, _Generic) or measure not in self._measures.declared:
                return None
            raise


def _parts(term: Term) -> object:
    """The same for terms that differ only in the order of a connective's operands."""
    return (term.op, set(term.args)) if term.op in ("and", "or") else term


def _bound(names: Names, value: Value, span: Span) -> Iterator[tuple[str, Value]]:
    if isinstance(names, str):
        yield names, value
    elif isinstance(value, Tuple) and len(names) == len(value.items):
        for name, item in zip(names, value.items, strict=True):
            yield from _bound(name, item, span)
    else:
        raise _Generic("an element is not a tuple", span)


def _datas(value: Value) -> Iterator[Data]:
    """The value, and the variants that it holds."""
    for leaf in leaves(value):
        if isinstance(leaf, Data):
            yield leaf
            yield from (each for slot in leaf.slots.values() for each in _datas(slot.shape))


def _natural(bodies: dict[TypeDecl, _Bodies], prototypes: list[Data]) -> set[Term]:
    """The variables of the measures that are never negative, by induction on values."""
    payloads = [slot.shape for data in prototypes for slot in data.slots.values()]
    parts = [*prototypes, *[leaf for payload in payloads for leaf in leaves(payload)]]
    cases = {
        term: bodies[part.decl][key].values()
        for part in parts
        if isinstance(part, Data | Recursive)
        for key, term in part.measures.items()
        if term.is_integer and key in bodies.get(part.decl, ())
    }

    def may_be_negative(body: Term | None) -> bool:
        return not body or (least := _least(body, natural)) is None or least < 0

    natural = set(cases)
    while doubted := {each for each in natural if any(map(may_be_negative, cases[each]))}:
        natural -= doubted
    return natural


def _axioms(data: Data, bodies: _Bodies, natural: set[Term]) -> Iterator[Term]:
    """What the measures' cases say of a value, with no word of its fields."""
    own = data.measures
    for key, cases in bodies.items():
        if own[key] in natural:
            yield terms.at_most(ZERO, own[key])
        for head, body in cases.items():
            is_head = has_constructor(own, head)
            if body and not body.variables:
                yield terms.implies(is_head, equal(own[key], body))
            elif body and (least := _least(body, natural)):
                yield terms.implies(is_head, terms.at_most(terms.number(least), own[key]))
    for first, second in combinations(bodies, 2):
        for head, body in bodies[first].items():
            if body and body.variables and body == bodies[second][head]:
                yield terms.implies(has_constructor(own, head), equal(own[first], own[second]))


def _least(term: Term, natural: set[Term]) -> int | None:
    if isinstance(term, Var):
        return 0 if term in natural else term.low
    if term.op == "ite":
        then, otherwise = [_least(branch, natural) for branch in term.args[1:]]
        return None if then is None or otherwise is None else min(then, otherwise)
    if not isinstance(term, Linear) or term.is_bool:
        return None
    total = term.constant
    for atom, coefficient in term.parts:
        if coefficient < 0 or (least := _least(atom, natural)) is None:
            return None
        total += coefficient * least
    return total
