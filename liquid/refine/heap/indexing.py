"""The library's functions that call back with each index of an array."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.logic.horn import Context, Role
from liquid.refine.relations import facts_of, outline
from liquid.refine.state import State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import Data, Relation, Scalar, Tuple, Value, subjects

ENUMERATORS = ("Array.iteri", "ArrayLabels.iteri")
_TABULATORS = ("Array.init", "ArrayLabels.init", "Array.mapi", "ArrayLabels.mapi")


class Indexing:
    def __init__(self, templates: Templates, subtyping: Subtyping) -> None:
        self._templates = templates
        self._subtyping = subtyping

    def tabulated(self, name: str, args: Sequence[Value], array: Data, state: State) -> Data:
        """At each index, `Array.init n f` and `Array.mapi f a` have what `f` gave for it."""
        if name not in _TABULATORS:
            return array
        variables = self._templates.system.variables
        pair = Tuple((Scalar(variables.fresh(False, 0)), outline(array.slots[0].shape, variables)))
        fact = self._templates.relation(subjects(pair, ""), [], state.site(Role.JOIN))
        array = array.but()
        array.positions = Relation(pair, (fact,))
        context, index = self._subtyping.some_index(state.context, array)
        if name.endswith(".init"):
            context, element = self._subtyping.apply(context, args[1], [index])
        else:
            context, element = self._applied_at(context, args[0], args[1], index)
        self._subtyping.establish(context, facts_of(Tuple((index, element)), array.positions), None)
        return array

    def enumerated(self, function: Value, array: Data, state: State) -> None:
        """`Array.iteri f a` gives `f` each element with its own index."""
        context, index = self._subtyping.some_index(state.context, array)
        self._applied_at(context, function, array, index)

    def _applied_at(
        self, context: Context, function: Value, array: Value, index: Value
    ) -> tuple[Context, Value]:
        assert isinstance(array, Data)
        context, element, _ = self._subtyping.unpack(context, array.slots[0])
        context = context.assume_all(facts_of(Tuple((index, element)), array.positions))
        return self._subtyping.apply(context, function, [index, element])
