"""From the type expressions of annotations to declared refinement types."""

from __future__ import annotations

from liquid.ml.scope import TYPE, Scope, TypeVariables
from liquid.ml.type_expressions import check_arity, read_type
from liquid.ml.typed import (
    Spec,
    SpecArrow,
    SpecCon,
    SpecNamed,
    SpecNodes,
    SpecPlain,
    SpecRefined,
    SpecTuple,
)
from liquid.ml.types import (
    OPTION,
    Arrow,
    Con,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    applied,
    parts,
    resolve,
)
from liquid.record import Record
from liquid.syntax import tree


class Abbreviation(Record):
    """A refined type that an annotation names. It can mention only the `earlier` ones."""

    params: tuple[str | None, ...]
    body: tree.TypeExpr
    earlier: dict[str, Abbreviation]


class SpecReader(Record):
    scope: Scope
    variables: TypeVariables
    abbreviations: dict[str, Abbreviation] = {}
    arguments: dict[str | None, Spec] = {}  # of the abbreviation that is being expanded

    def read(self, type: tree.TypeExpr) -> Spec:
        match type:
            case tree.TypeArrow(label, param, result):
                return SpecArrow(label, self._param(label, param), self.read(result))
            case tree.TypeRefined(name, base, predicate):
                return SpecRefined(name, self.read(base), predicate)
            case tree.TypeNamed(name, named):
                return SpecNamed(name, self.read(named))
            case tree.TypeName(path, args, span):
                if found := self.abbreviations.get(".".join(path)):
                    check_arity(type, len(args), len(found.params))
                    return self.expand(found, [self.read(arg) for arg in args])
                decl = self.scope.lookup(TYPE, path, span)
                if len(args) == len(decl.params):
                    return _constructed(decl, [self.read(arg) for arg in args])
            case tree.TypeTuple(items):
                return _tuple([self._component(item) for item in items])
            case tree.TypeVariable(name) if name and name in self.arguments:
                return self.arguments[name]
        return SpecPlain(read_type(type, self.scope, self.variables))

    def expand(self, abbreviation: Abbreviation, args: list[Spec]) -> Spec:
        arguments = dict(zip(abbreviation.params, args, strict=True))
        names = {name: erase(arg) for name, arg in arguments.items() if name}
        variables = TypeVariables(self.variables.level, names, closed=True)
        reader = SpecReader(self.scope, variables, abbreviation.earlier, arguments)
        return reader.read(abbreviation.body)

    def _param(self, label: str, type: tree.TypeExpr) -> Spec:
        if not label:
            return self._component(type)
        spec = self.read(type.type if isinstance(type, tree.TypeNamed) else type)
        return SpecNamed(label[1:], _constructed(OPTION, [spec]) if label[0] == "?" else spec)

    def _component(self, type: tree.TypeExpr) -> Spec:
        spec = self.read(type)
        if isinstance(type, tree.TypeRefined) and type.name != "v":
            return SpecNamed(type.name, spec)
        return spec


def erase(spec: Spec) -> Type:
    match spec:
        case SpecPlain(type):
            return type
        case SpecArrow(label, param, result):
            return Arrow(label, erase(param), erase(result))
        case SpecNamed(_, inner) | SpecRefined(_, inner) | SpecNodes(inner):
            return erase(inner)
        case SpecCon(decl, args):
            return applied(decl, tuple([erase(arg) for arg in args]))
        case SpecTuple(items):
            return Product(tuple([erase(item) for item in items]))


def _tuple(items: list[Spec]) -> Spec:
    spec = SpecTuple(tuple(items))
    return SpecPlain(erase(spec)) if all(isinstance(item, SpecPlain) for item in items) else spec


def _constructed(decl: TypeDecl, args: list[Spec]) -> Spec:
    """Around refined arguments an abbreviation is expanded, so that they land where they belong."""
    spec = SpecCon(decl, tuple(args))
    if all(isinstance(arg, SpecPlain) for arg in args):
        return SpecPlain(erase(spec))
    if body := decl.manifest or decl.hidden:
        return _substituted(body, dict(zip(decl.params, args, strict=True))) or spec
    return spec


def _substituted(type: Type, arguments: dict[TypeVar, Spec]) -> Spec | None:
    """None if there is a polymorphic variant in the way, which no `Spec` can look into."""
    type = resolve(type)
    if isinstance(type, TypeVar):
        return arguments.get(type, SpecPlain(type))
    specs = [_substituted(part, arguments) for part in parts(type)]
    inside = [spec for spec in specs if spec]
    if isinstance(type, Row) or len(inside) < len(specs):
        return None
    if isinstance(type, Arrow):
        return SpecArrow(type.label, inside[0], inside[1])
    return _constructed(type.decl, inside) if isinstance(type, Con) else _tuple(inside)
