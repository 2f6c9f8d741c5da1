"""The inferred invariants of closed types: one κ for each record and each constructor.

It is established where a value is built or packed, and assumed wherever one is looked into. So it
needs no subtyping, and its clauses are only in the definitions that write the type.
"""

from __future__ import annotations

from liquid.base.record import replaced
from liquid.core.analysis.closed_types import Writers
from liquid.core.datatypes import decl_of
from liquid.logic.horn import Region
from liquid.refine.demand import Demand
from liquid.refine.relations import outline
from liquid.refine.shapes import field_names
from liquid.refine.templates import Site, Templates
from liquid.refine.types import OPAQUE, Data, Relation, Scalar, Tuple, Value, subjects
from liquid.typed.types import Con, Constructor, Product, TypeDecl


class ClosedTypes:
    def __init__(self, templates: Templates, writers: Writers, demand: Demand, site: Site) -> None:
        self._templates, self._writers, self._demand, self._site = templates, writers, demand, site
        self._relations: dict[tuple[TypeDecl, str], Relation | None] = {}

    def invariant(self, head: TypeDecl | Constructor) -> Relation | None:
        owner, name = (head.owner, head.name) if isinstance(head, Constructor) else (head, "")
        decl = decl_of(Con(owner, owner.params))
        if not decl or decl not in self._writers:
            return None
        if (decl, name) not in self._relations:
            self._relations[decl, name] = self._relation(decl, name)
        return self._relations[decl, name]

    def _relation(self, decl: TypeDecl, name: str) -> Relation | None:
        templates = self._templates
        if head := next((each for each in decl.constructors or () if each.name == name), None):
            parts = templates.unrefined(Product(head.args)).shape
        else:
            parts = templates.axioms.subject(decl)
        own = _first_order(outline(parts, templates.system.variables))
        if not (found := subjects(own, field_names(head) if head else "v")):
            return None
        region = Region(decl.name)
        region.related = self._site.region.related
        fact = templates.relation(found, (), replaced(self._site, region=region))
        fact.kvar.of_type = True
        self._demand.written_by(fact.kvar, self._writers[decl])
        return Relation(own, (fact,))


def _first_order(outline: Value) -> Value:
    """Only the parts that have the same terms at every instance of the type."""
    match outline:
        case Tuple(items, fields):
            parts = Tuple(tuple(map(_first_order, items)), fields)
            return parts if subjects(parts, "") else OPAQUE
        case Scalar(_, None):
            return outline
        case Data(_, measures) if measures:
            return outline
    return OPAQUE
