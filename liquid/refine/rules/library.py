"""The types of values whose code is not checked, from their signatures."""

from __future__ import annotations

from liquid.core.signatures import library_arity
from liquid.logic.horn import Context
from liquid.logic.terms import FALSE, Term, Var, at_most, isolate, number, substitute
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Function, Refined, Rewrite, Scalar, exactly, label, leaves
from liquid.specs.library_files import is_built_in
from liquid.typed.tree import External


class Library:
    def __init__(self, templates: Templates, subtyping: Subtyping) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self.types: dict[External, Refined] = {}

    def load(self, external: External, context: Context) -> Context:
        """A constant such as `Sys.argv` is unpacked once, so that all its uses agree."""
        if external.declared:
            type = self._templates.declared(external.declared.spec, library_arity(external), None)
        else:
            type = self._templates.unrefined(external.type)
        if isinstance(type.shape, Function):
            if is_built_in(external.primitive):  # no arguments are known to be safe
                domain = type.shape.domain
                type.shape.domain = Refined(domain.binders, (FALSE,), domain.shape)
            type.shape.result = _solved(type.shape.result)
            type = exactly(type.shape)
        elif not external.quantified and not external.varying:
            context, value, _ = self._subtyping.unpack(context, _solved(type))
            label(value, external.name, named=True)
            type = exactly(value)
        self.types[external] = type
        return context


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
