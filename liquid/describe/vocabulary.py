"""What a `val` can say of a value, and in which words."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from liquid.core.analysis.structure import INDEX
from liquid.logic.horn import Context
from liquid.logic.terms import Term, Var
from liquid.refine.generate import Constraints
from liquid.refine.types import Data, Recursive, Scalar, Tuple, Value, describe, leaves, subjects
from liquid.typed.tree import Names
from liquid.typed.types import EXN, LIST, Constructor, TypeVar

Owner = Data | Recursive | None


def named_terms(value: Value, names: Names) -> Iterator[tuple[str, str, Var, Owner]]:
    """Each variable of a part that code can name, with that name, its measure and the part."""
    owners = {id(e.measures): e for e in leaves(value) if isinstance(e, Data | Recursive)}
    for subject in subjects(value, names):
        is_unnamed = any(part.isdigit() for part in subject.name.replace(")", "").split("."))
        for measure, term in subject.measures.items():
            if subject.name and not is_unnamed and isinstance(term, Var):
                yield subject.name, measure, term, owners.get(id(subject.measures))


class Vocabulary:
    """`compared` are the type variables whose values the program compares."""

    def __init__(self, constraints: Constraints, compared: Collection[TypeVar]) -> None:
        self._measures = constraints.measures
        self._axioms = constraints.axioms
        self._compared = compared
        self.measures: set[Var] = set()  # of the variables named so far, the program's measures
        self.unasked: set[Var] = set()  # of those, the ones that no annotation mentions
        defined = (*constraints.values, *constraints.functions)
        self.hides_index = any(each.name.rpartition(".")[2] == INDEX for each in defined)

    def nameable(self, value: Value, name: str) -> list[tuple[Var, str]]:
        """The value's variables, each with the formula by which a refinement can refer to it."""
        said = [(term, self._say(o, m, term, own)) for own, m, term, o in named_terms(value, name)]
        return [(term, text) for term, text in said if text]

    def known(self, context: Context, value: Value) -> Context:
        """Adds what goes without saying: the value's measure axioms, and its type's invariant."""
        return self._axioms.assume(context, value)

    def is_parametric(self, value: Value) -> bool:
        """Whether it is of variable types that are never compared, so that it has no order."""
        scalars = [each for each in leaves(value) if subjects(each, "")]
        return bool(scalars) and all(
            isinstance(each, Scalar) and each.generic and each.generic not in self._compared
            for each in scalars
        )

    def cached_fields(self, head: Constructor) -> dict[int, str]:
        """Those that hold a measure, each with the name that a declared measure gives it."""
        if head.owner not in self._measures.of:
            return {}
        cases = [each.cases[head].names for each in self._measures.declared if head in each.cases]
        return {
            index: next((n for names in cases if isinstance(n := names[index], str) and n), "n")
            for index in self._measures.cached_fields(head)
        }

    def keys(self, head: Constructor, node: Tuple) -> list[Term]:
        """The fields by which nodes may be ordered."""
        cached = self.cached_fields(head)
        fields = [each for index, each in enumerate(node.items) if index not in cached]
        scalars = [each for each in leaves(Tuple(tuple(fields))) if isinstance(each, Scalar)]
        return [each.term for each in scalars if not self.is_parametric(each)]

    def _say(self, owner: Owner, measure: str, term: Var, name: str) -> str | None:
        if owner is None:
            return describe(measure, name)
        own = self._measures.of.get(owner.decl, {})
        if measure not in own:
            if owner.decl is LIST and any(each.name == "len" for each in own.values()):
                return describe("List.length", name)
            return None if owner.decl is EXN else describe(measure, name)
        if "#" in measure or self._axioms.misfit(owner, measure):
            return None
        self.measures.add(term)
        if own[measure] not in self._measures.asked:
            self.unasked.add(term)
        return describe(measure, name)
