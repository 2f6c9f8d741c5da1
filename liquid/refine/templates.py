"""Templates: refinement types that have a κ wherever a fact might go."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from typing import TypeGuard

from liquid.base.record import Record, replaced
from liquid.core.analysis.structure import INDEX
from liquid.core.datatypes import Families, Family, decl_of
from liquid.core.tree import Program
from liquid.logic.horn import Context, KApp, KVar, Region, Role, Subject, System
from liquid.logic.qualifiers import is_size
from liquid.logic.terms import Term, Var
from liquid.refine import types
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import Encoding
from liquid.refine.relations import cells_of, outline, recurrences, variables_of
from liquid.refine.rules.growth import Growth
from liquid.refine.shapes import Builder, Layer, Part, Shapes, field_names
from liquid.refine.types import Data, Function, Recursive, Refined, Relation, Scalar, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.tree import Names, SpecNodes
from liquid.typed.types import Type, TypeDecl, TypeVar
from liquid.typed.walk import nodes

MAX_SUBJECTS = 48  # a κ's candidates grow with the square of this, or faster
LARGEST_SHALLOW = 12  # in types: a larger declaration has no κs in the types nested in it
_FLAT = (ml.INT, ml.CHAR, ml.BOOL, ml.STRING, ml.BYTES)
Subjects = Sequence[Subject]


class Site(Record):
    """Where a template's κs live, and what they stand for."""

    role: Role
    context: Context
    ambient: Callable[[], Subjects]
    region: Region
    types: dict[TypeVar, Type] = {}  # what some type variables stand for there

    def part(self, type: Type) -> Part:
        return Part(ml.substitute(type, self.types) if self.types else type)


class Templates:
    def __init__(
        self, system: System, program: Program, encoding: Encoding, measures: TrackedMeasures
    ) -> None:
        self.system, self.measures, self.families = system, measures, Families()
        self.shapes = Shapes(encoding, system.variables, self.families, measures, {})
        self.closed: Container[TypeDecl] = ()
        self.growth = None if encoding.huge_runs else Growth(system.variables)
        self.relational, self.compared = encoding.relational, program.compared
        said = nodes(tuple([val.spec for val in program.vals]))
        self.described = {h for each in said if isinstance(each, SpecNodes) for h in each.cases}
        trusted = () if encoding.doubts_specs else program.invariants.keys() - program.cast_types
        self.axioms = MeasureAxioms(
            measures, program.invariants, trusted, self._prototype, system.variables
        )

    def fresh(self, type: Type, site: Site) -> Refined:
        """The paper's Fresh: a template of that shape. A value that has no terms gets no κ."""
        return _TemplateBuilder(self, site).refined(site.part(type))

    def row(
        self, typed: Sequence[Type], outlines: Tuple, names: Names, site: Site, always: bool = False
    ) -> Refined:
        """One template for values of the types `typed`, followed by some that are only outlined."""
        builder = _TemplateBuilder(self, site)
        shapes = [builder.shape(site.part(type), builder.root) for type in typed]
        builder.root.binders += variables_of(outlines)
        return builder.finish(builder.root, Tuple((*shapes, *outlines.items)), names, always)

    def function(self, type: Type, names: tuple[Names, ...], site: Site) -> Function:
        return _TemplateBuilder(self, site).function(site.part(type), names)

    def container(
        self, type: Type, site: Site, measures: dict[str, Term], related: bool = True
    ) -> Data:
        """A new container, with templates for what it holds. Unless they are to be `related`, its
        elements have no relation to each other or to their indices."""
        builder = _TemplateBuilder(self, site)
        data = builder.shape(site.part(type), builder.root)
        assert isinstance(data, Data)
        builder.root.build_nested()
        if not related:
            data.positions = None
            for slot in data.slots.values():
                for part in recurrences(slot.shape, data.family):
                    part.below.clear()
        return data.but(measures)

    def invariant(self, record: Tuple, others: Subjects, site: Site) -> Relation | None:
        """A κ that relates a record's cells, if several of them have terms."""
        if not self.relational:
            return None
        cells, names = cells_of(record), dict(zip(record.items, record.fields, strict=True))
        shapes = Tuple(tuple([outline(c.content.shape, self.system.variables) for c in cells]))
        found = types.subjects(shapes, tuple([f"v.{names[cell]}" for cell in cells]))
        return Relation(shapes, (self.relation(found, others, site),)) if len(found) > 1 else None

    def relation(
        self, values: Subjects, others: Subjects, site: Site, given: tuple[KVar, ...] = ()
    ) -> KApp:
        """A new κ, applied to the subjects' variables."""
        terms = [term for subject in (*values, *others) for term in subject.measures.values()]
        params = tuple([term for term in terms if isinstance(term, Var)])
        number, role, scope = len(self.system.kvars), site.role, site.context
        values, others = values[:MAX_SUBJECTS], others[:MAX_SUBJECTS]
        kvar = KVar(number, role, params, scope, values, others, site.ambient, given, site.region)
        kvar.origin = self.system.cursor.origin
        if self.growth:
            measures = [measure for each in (*values, *others) for measure in each.measures.items()]
            numbers = [term for name, term in measures if name != "len" and is_size(name, term)]
            kvar.hints = self.growth.candidates(numbers)
        self.system.kvars.append(kvar)
        return KApp(kvar, params)

    def strengthened(self, type: Refined, site: Site) -> Refined:
        """The type with a new κ as its last fact."""
        return type.with_facts([self.relation(types.subjects(type.shape, "v"), [], site)])

    def unrefined(self, type: Type) -> Refined:
        return Builder(self.shapes).refined(Part(type, plain=self.shapes.encoding.shallow))

    def untracked_parameters(self, decl: TypeDecl) -> set[TypeVar]:
        """The parameters whose values the type may hold in a place that its templates leave out."""
        builder = Builder(self.shapes)
        builder.refined(Part(ml.Con(decl, decl.params)))
        parts = [each for part in builder.untracked for each in part.parts()]
        lost = [(each.type, each.arguments) for each in parts if isinstance(each.type, Type)]
        return {v for type, bound in lost for v in ml.free_variables(type) if v not in bound}

    def _prototype(self, decl: TypeDecl) -> Value:
        return self.unrefined(ml.Con(decl, decl.params)).shape


class _TemplateBuilder(Builder):
    """Gives each layer a κ. A relational encoding also gets κs between a record's cells, between
    an element and its index, and between a node and those below it."""

    def __init__(self, templates: Templates, site: Site) -> None:
        super().__init__(templates.shapes, site.role)
        self._templates, self._site, self._relational = templates, site, templates.relational

    def facts(self, layer: Layer, shape: Value, name: Names, always: bool) -> list[Term]:
        # A list's tail has the length that the list gives it, so no κ describes that.
        leaves = list(types.leaves(shape))
        tails = [each.measures for each in leaves if _is_tail(each)]
        found = [s for s in types.subjects(shape, name) if all(s.measures is not m for m in tails)]
        found = self._of_node(layer.head, shape, found) if layer.head else found
        layer.subjects = found[::-1]  # of a function's parameters, the last is the value
        if not always and not any(map(self._is_informative, leaves)):
            return []
        site = replaced(self._site, role=layer.role)
        fact = self._templates.relation(layer.subjects, layer.outer_subjects(), site, layer.given)
        fact.kvar.of_elements = bool(layer.head or layer.array)
        fact.kvar.declared = layer.head in self._templates.described
        if layer.array and self._relational:
            layer.array.positions = self._positions(layer, shape, site)
        return [fact]

    def is_plain(self, family: Family) -> bool:
        return self.shapes.encoding.shallow and (family.invariant or family.size > LARGEST_SHALLOW)

    def is_covered(self, field: ml.Field) -> bool:
        return field.owner in self._templates.closed and decl_of(field.type) in _FLAT

    def record(self, decl: TypeDecl, part: Part, layer: Layer) -> Tuple:
        def relate_cells() -> None:
            others = [*layer.subjects, *layer.outer_subjects()]
            site = replaced(self._site, role=min(layer.role, Role.CELL))
            cells_of(record)[0].invariant = self._templates.invariant(record, others, site)

        record = super().record(decl, part, layer)
        if self._relational and len(cells_of(record)) > 1:
            layer.nested.append(relate_cells)
        return record

    def fill_slots(self, data: Data, args: list[Part], parent: Layer) -> None:
        super().fill_slots(data, args, parent)
        if self._relational and data.family and not data.family.invariant:
            self._relate_nodes(data, data.family, parent.role)

    def _relate_nodes(self, data: Data, family: Family, role: Role) -> None:
        """A κ relates the keys of each node to those of any node below it. Constructors that have
        like fields, as a red and a black node do, share their κs."""
        site = Site(role, self._site.context, tuple, self._site.region)
        lower = {key: outline(slot.shape, self.variables) for key, slot in data.slots.items()}
        shared: dict[Hashable, KVar] = {}
        for head, slot in data.slots.items():
            above = _keys(slot.shape, field_names(head) if isinstance(head, ml.Constructor) else "")
            for position, part in enumerate(recurrences(slot.shape, family)):
                for key, node in lower.items():
                    below = _keys(node, "")
                    if set(_sorts(above)).isdisjoint(_sorts(below)):
                        continue
                    if (likeness := (position, _sorts(above), _sorts(below))) not in shared:
                        shared[likeness] = self._templates.relation(below, above, site).kvar
                        shared[likeness].of_elements = True
                    terms = [term for each in (*below, *above) for term in each.measures.values()]
                    part.below[key] = Relation(node, (KApp(shared[likeness], terms),))

    def _positions(self, layer: Layer, element: Value, site: Site) -> Relation | None:
        """A κ between an array's element and its index, if the element has a size."""
        if not any(is_size(*each) for s in layer.subjects for each in s.measures.items()):
            return None
        index, own = self.variables.fresh(False, 0), outline(element, self.variables)
        others = [Subject(INDEX, {"int": index}), *layer.outer_subjects()]
        fact = self._templates.relation(types.subjects(own, "v"), others, site)
        return Relation(Tuple((Scalar(index), own)), (fact,))

    def _of_node(self, head: ml.Constructor, payload: Value, found: list[Subject]) -> list[Subject]:
        """Marks a node's subtrees, and the fields that cache its measures, as `inward`."""
        if head.owner not in self.shapes.measures.of or head.owner is ml.LIST:
            return found
        assert isinstance(payload, Tuple)
        cached = self.shapes.measures.cached_fields(head)
        fields = enumerate(zip(field_names(head), payload.items, strict=True))
        inner = {name for i, (name, item) in fields if isinstance(item, Recursive) or i in cached}
        return [Subject(each.name, each.measures, each.name in inner) for each in found]

    def _is_informative(self, leaf: Value) -> bool:
        """Parametricity already says all that can be said of values that are never compared."""
        if isinstance(leaf, Scalar):
            return not leaf.generic or self._relational or leaf.generic in self._templates.compared
        return isinstance(leaf, Data | Recursive) and bool(leaf.measures) and not _is_tail(leaf)


def _keys(node: Value, name: Names) -> list[Subject]:
    """The node's integers and values of variable types, by which nodes may be ordered."""
    found = types.subjects(node, name)
    return [each for each in found if all(m == "int" or m[0] == "'" for m in each.measures)]


def _sorts(keys: list[Subject]) -> tuple[str, ...]:
    return tuple([sort for key in keys for sort in key.measures])


def _is_tail(leaf: Value) -> TypeGuard[Recursive]:
    return isinstance(leaf, Recursive) and leaf.decl is ml.LIST
