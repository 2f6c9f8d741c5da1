"""The typing rules for the library's values, from their signatures and attributes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import Effect
from liquid.core.signatures import library_arity
from liquid.logic.horn import Context, KApp
from liquid.logic.terms import (
    FALSE,
    TRUE,
    Term,
    Var,
    at_most,
    conjoin,
    isolate,
    negate,
    number,
    substitute,
)
from liquid.refine.data import lists, traversals
from liquid.refine.declared import declared_type
from liquid.refine.encoding import MAX_ARRAY_LENGTH
from liquid.refine.generator import Generator
from liquid.refine.heap import lengths, segments
from liquid.refine.heap.objects import havoc
from liquid.refine.relations import facts_of, match_terms
from liquid.refine.rules.arithmetic import scale_of
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Element, Outcome, State
from liquid.refine.types import (
    OPAQUE,
    Data,
    Function,
    Refined,
    Rewrite,
    Scalar,
    Tuple,
    Value,
    exactly,
    label,
    leaves,
)
from liquid.specs.attributes import Attribute, has
from liquid.specs.lengths import named_containers, threaded
from liquid.specs.library_files import is_built_in
from liquid.typed.tree import External


def load(g: Generator, external: External, context: Context) -> Context:
    """A constant such as `Sys.argv` is unpacked once, so that all its uses agree."""
    if external.declared:
        spec, arity = external.declared.spec, library_arity(external)
        if named_containers(spec):
            g.threaded[external] = explicit = threaded(spec, has(external, Attribute.RESIZES))
            spec, arity = explicit.spec, arity + len(explicit.read)
        type = declared_type(g.templates, spec, arity, None)
    else:
        type = g.templates.unrefined(external.type)
    if isinstance(type.shape, Function):
        if is_built_in(external.primitive):  # no arguments are known to be safe
            domain = type.shape.domain
            type.shape.domain = Refined(domain.binders, (FALSE,), domain.shape)
        type.shape.result = _solved(type.shape.result)
        type = exactly(type.shape)
    elif not external.quantified and not external.varying:
        context, value, _ = g.subtyping.unpack(context, _solved(type))
        label(value, external.name, named=True)
        type = exactly(value)
    g.library[external] = type
    return context


def failure(g: Generator, external: External, function: Value, args: Sequence[Value]) -> Term:
    """When a call of a total function raises."""
    assert isinstance(function, Function)
    mapping = match_terms(Tuple(tuple(args)), function.domain.shape)
    claims = [substitute(f, mapping) for f in function.domain.facts if not isinstance(f, KApp)]
    if has(external, Attribute.ALLOCATES) and not g.encoding.ideal:
        claims.append(at_most(term_of(args[0]), number(MAX_ARRAY_LENGTH)))
    return negate(conjoin(claims))


def call(
    g: Generator,
    node: core.Apply,
    external: External,
    function: Value,
    args: Sequence[Value],
    passed: Sequence[Value],
    effects: Collection[Effect],
    before: State,
) -> Outcome:
    """`passed` are the arguments as the function sees them."""
    result: Value
    if isinstance(function, Function) and function.blame and not function.domain.facts:
        # It asks something only of elements, of which there may be none. It is still reached.
        g.subtyping.require(before.context, [TRUE], function.blame)
    if has(external, Attribute.VISITS):
        state, result = havoc(g, effects, before), OPAQUE
        traversals.visit(g, external, args, state)
    else:
        context, result = g.subtyping.apply(before.context, function, passed)
        state = havoc(g, effects, before.at(context))
    if has(external, Attribute.TRAVERSES):
        lengths.require_unchanged(g, node, external, before)
    if external in g.threaded:
        state, result = lengths.written(g, external, args, result, before, state)
    if has(external, Attribute.GETS, Attribute.SETS):
        return _access(g, node, args, result, before, state)
    if isinstance(result, Scalar) and not result.term.is_bool:
        state, result = _arithmetic(g, node, external, args, result, before, state)
    state, result = traversals.after_call(g, node, external, args, result, state)
    return lists.after_call(g, node, external, args, result, state)


def _access(
    g: Generator,
    node: core.Apply,
    args: Sequence[Value],
    result: Value,
    before: State,
    state: State,
) -> Outcome:
    array, index, *stored = args
    assert isinstance(array, Data) and isinstance(node.function, core.Use)
    at, place = Element(array, term_of(index)), g.effects.write_to(node.args[0])
    if not stored:
        return segments.get(at, result, place, state)
    facts = facts_of(Tuple((index, stored[0])), array.positions)
    g.subtyping.establish(state.context, facts, node.function.check)
    return segments.put(g, at, stored[0], place, before, state), result


def _arithmetic(
    g: Generator,
    node: core.Apply,
    external: External,
    args: Sequence[Value],
    result: Scalar,
    before: State,
    state: State,
) -> Outcome:
    terms = [arg.term for arg in args if isinstance(arg, Scalar)]
    if scale := scale_of(external.name, terms):
        state.setting.region.scales.append(abs(scale))
    assert isinstance(node.function, core.Use)
    if has(external, Attribute.BOUNDED) and node.function.check:
        g.arithmetic.limit(before.context, terms[0], node.function.check)
    context, term = g.arithmetic.result(state.context, node, external, terms, result.term)
    return state.at(context), Scalar(term, result.generic)


def _solved(type: Refined) -> Refined:
    """`{v | v = x + 1}` is the value `x + 1` itself, which needs no variable and no fact."""
    generic = [
        leaf.term for leaf in leaves(type.shape) if isinstance(leaf, Scalar) and leaf.generic
    ]
    binders = list(type.binders)
    solution: dict[Var, Term] = {}
    facts = []
    for fact in type.facts:
        definition = isolate(fact, [binder for binder in binders if binder not in generic])
        if definition and definition[1].variables.isdisjoint(type.binders):
            solution[definition[0]] = definition[1]
            binders.remove(definition[0])
            if definition[0].low == 0 and (limits := definition[0].limits):  # or it would raise
                facts.append(at_most(definition[0], number(limits[1])))
        else:
            facts.append(fact)
    rest = tuple([substitute(fact, solution) for fact in facts])
    return Refined(tuple(binders), rest, Rewrite(solution).value(type.shape))
