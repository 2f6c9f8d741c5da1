"""From the type expressions of annotations to declared refinement types."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.specs.variants import Wanted, as_seen, check_field, fields_of, find_variant, match_cases
from liquid.syntax import formulas, tree
from liquid.typed.declarations import check_distinct
from liquid.typed.scope import TYPE, Scope, TypeVariables
from liquid.typed.tree import (
    Spec,
    SpecArrow,
    SpecCon,
    SpecNamed,
    SpecNodes,
    SpecPlain,
    SpecRefined,
    SpecTuple,
    erase,
)
from liquid.typed.type_expressions import RefinementError, check_arity, find_type, read_type
from liquid.typed.types import (
    OPTION,
    Arrow,
    Con,
    Constructor,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    parts,
    representation,
    resolve,
)
from liquid.typed.unification import describe, expect, fresh_instance
from liquid.typed.walk import nodes


class Abbreviation(Record, frozen=False):
    """A refined type that an annotation names. It can mention only the `earlier` ones."""

    params: tuple[str | None, ...]
    body: tree.TypeExpr
    earlier: dict[str, Abbreviation]
    recursion: str | None = None  # its own name, if it is written as a list of constructors
    variant: TypeDecl | None = None  # what those mean where it stands, once that is known


class SpecReader(Record):
    scope: Scope
    variables: TypeVariables
    abbreviations: dict[str, Abbreviation] = {}
    arguments: dict[str | None, Spec] = {}  # of the abbreviation that is being expanded
    whole: tree.TypeExpr | None = None  # the type of the `val`
    recursion: dict[str, Con] = {}  # names for the plain variants whose nodes are being read
    in_node: bool = False

    def read(self, type: tree.TypeExpr) -> Spec:
        match type:
            case tree.TypeArrow(label, param, result):
                return SpecArrow(label, self._param(label, param), self.read(result))
            case tree.TypeRefined(name, base, predicate):
                return SpecRefined(name, self.read(base), predicate)
            case tree.TypeNamed(name, named):
                return SpecNamed(name, self.read(named))
            case tree.TypeNodes():
                return self._nodes(type)
            case tree.TypeUnfolded():
                return self._unfolded(type)
            case tree.TypeName((name,), args) if name in self.recursion:
                variant = self.recursion[name]
                if not args:
                    return SpecPlain(variant)
                check_arity(type, len(args), len(variant.args))
                return _constructed(variant.decl, [self.read(arg) for arg in args])
            case tree.TypeName(path, args):
                if found := self.abbreviations.get(".".join(path)):
                    check_arity(type, len(args), len(found.params))
                    return self.expand(found, [self.read(arg) for arg in args])
                decl = find_type(type, self.scope)
                if len(args) == len(decl.params):
                    return _constructed(decl, [self.read(arg) for arg in args])
            case tree.TypeTuple(items):
                return _tuple([self._component(item) for item in items])
            case tree.TypeVariable(name) if name and name in self.arguments:
                return self.arguments[name]
            case tree.TypeVariable(None) if self.in_node:
                return SpecPlain(TypeVar(self._level()))
        return SpecPlain(read_type(type, self.scope, self.variables))

    def expand(self, abbreviation: Abbreviation, args: list[Spec]) -> Spec:
        arguments = dict(zip(abbreviation.params, args, strict=True))
        names = {name: erase(arg) for name, arg in arguments.items() if name}
        variables = TypeVariables(self.variables.level, names, closed=True)
        body = abbreviation.body
        reader = SpecReader(self.scope, variables, abbreviation.earlier, arguments, body)
        if not (abbreviation.recursion and isinstance(body, tree.TypeNodes)):
            return reader.read(body)
        decl = self._variant(body, abbreviation.variant)
        if args and len(args) != len(decl.params):
            message = f"this type must have as many parameters as `{decl.name}`, or none"
            raise InputError(message, body.span)
        plain = Con(decl, tuple(map(erase, args))) if args else fresh_instance(decl, self._level())
        inside = reader._inside(_plain(arguments), {abbreviation.recursion: plain})
        return inside._refine(_constructed(decl, args) if args else SpecPlain(plain), body)

    def _variant(self, type: tree.TypeNodes, known: TypeDecl | None) -> TypeDecl:
        wanted = Wanted.by_cases(type.cases)
        return as_seen(known or find_variant(wanted, self.scope), wanted, self.scope)

    def _nodes(self, type: tree.TypeNodes) -> Spec:
        base = self._inside({}, {}).read(type.base)
        if isinstance(representation(erase(base)), TypeVar) and type.cases[0].name:
            decl = self._variant(type, None)
            expect(erase(base), fresh_instance(decl, self._level()), type.base.span, "type")
        return self._inside(self._spent_on(type.base), {})._refine(base, type)

    def _unfolded(self, type: tree.TypeUnfolded) -> Spec:
        decl = self.scope.lookup(TYPE, type.base.path, type.base.span)
        if not type.params:
            plain = fresh_instance(decl, self._level())
            recursion = {type.recursion: plain} if type.recursion else {}
            return self._inside({}, recursion)._refine(SpecPlain(plain), type)
        check_arity(type.base, len(type.params), len(decl.params))
        args = [self._argument(*pair) for pair in zip(type.params, type.base.args, strict=True)]
        bound = self._spent_on(type.base) | _plain(dict(zip(type.params, args, strict=True)))
        return self._inside(bound, {})._refine(_constructed(decl, args), type)

    def _argument(self, param: str, arg: tree.TypeExpr) -> Spec:
        """DSolve's own files write `(a: 'b)` both for `'b` and for `'a`.

        So if the rest of the type has an `'a`, the ML type of the definition decides.
        """
        if isinstance(arg, tree.TypeVariable) and arg.name not in self.arguments:
            if param in self.arguments:
                return self.arguments[param]
            if self.whole and param in _outer_variables(self.whole):
                return SpecPlain(TypeVar(self._level()))
        return self.read(arg)

    def _spent_on(self, base: tree.TypeExpr) -> dict[str | None, Spec]:
        """The arguments whose refinements go to the base, which its cases need not repeat."""
        names = {node.name for node in nodes(base) if isinstance(node, tree.TypeVariable)}
        return _plain({name: arg for name, arg in self.arguments.items() if name in names})

    def _inside(self, arguments: dict[str | None, Spec], recursion: dict[str, Con]) -> SpecReader:
        arguments, recursion = self.arguments | arguments, self.recursion | recursion
        return replaced(self, arguments=arguments, recursion=recursion, in_node=True)

    def _refine(self, base: Spec, type: tree.TypeNodes | tree.TypeUnfolded) -> Spec:
        """Adds the refinements of the cases to `base`. Cases that refine nothing are left out."""
        variant = representation(erase(base))
        if not isinstance(variant, Con) or not variant.decl.constructors:
            (shown,) = describe(erase(base))
            raise InputError(f"{shown} is not a variant, so it has no nodes to refine", type.span)
        cases: dict[Constructor, tuple[Spec, ...]] = {}
        for constructor, case in match_cases(variant.decl, type.cases, self.scope, type.span):
            # The variables of DSolve's prefix are local to their predicates.
            read = (
                self._component if case.name or isinstance(type, tree.TypeUnfolded) else self.read
            )
            written = fields_of(case, constructor)
            fields = [_first_order(read(field), field) for field in written]
            for spec, field, arg in zip(fields, written, constructor.args, strict=True):
                check_field(erase(spec), at_instance(arg, variant), field.span)
            names = zip(fields, written, strict=True)
            check_distinct(
                [(s.name, f.span) for s, f in names if isinstance(s, SpecNamed)], "field"
            )
            if _is_refined(fields):
                cases[constructor] = tuple(fields)
        return SpecNodes(base, cases) if cases else base

    def _level(self) -> int:
        return max(self.scope.level, self.variables.level)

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


def read_erased(type: tree.TypeExpr, scope: Scope, variables: TypeVariables) -> Type:
    """The ML type of a `val`. Only those of the library's signatures are refined."""
    try:
        return read_type(type, scope, variables)
    except RefinementError:
        return erase(SpecReader(scope, variables).read(type))


def _plain(arguments: dict[str | None, Spec]) -> dict[str | None, Spec]:
    return {name: SpecPlain(erase(arg)) for name, arg in arguments.items()}


def _outer_variables(type: tree.TypeExpr) -> Iterator[str | None]:
    """The type variables that stand outside all of DSolve's brackets."""
    unfolded = tuple([node for node in nodes(type) if isinstance(node, tree.TypeUnfolded)])
    inner = set(nodes(unfolded))
    return (n.name for n in nodes(type) if isinstance(n, tree.TypeVariable) and n not in inner)


def _is_refined(specs: Sequence[Spec]) -> bool:
    return any(isinstance(node, SpecRefined) for node in nodes(tuple(specs)))


def _first_order(spec: Spec, field: tree.TypeExpr) -> Spec:
    """Drops `true` refinements from a node's field, and rejects refined functions in it."""
    match spec:
        case SpecRefined(_, base, formulas.Literal(value)) if value is True:
            return _first_order(base, field)
        case SpecRefined(name, base, predicate):
            if not isinstance(representation(erase(base)), Arrow):
                return SpecRefined(name, _first_order(base, field), predicate)
        case SpecNamed(name, inner):
            return SpecNamed(name, _first_order(inner, field))
        case SpecCon(decl, args):
            return _constructed(decl, [_first_order(arg, field) for arg in args])
        case SpecTuple(items):
            return _tuple([_first_order(item, field) for item in items])
        case SpecNodes(base, cases):
            return SpecNodes(_first_order(base, field), cases)
        case SpecArrow():
            inside = list(nodes(spec))
            labelled = [node.param for node in inside if isinstance(node, SpecArrow) and node.label]
            if all(n in labelled for n in inside if isinstance(n, SpecNamed | SpecRefined)):
                return SpecPlain(erase(spec))
        case SpecPlain():
            return spec
    message = "a function in a constructor's field can have no refinements or named parameters"
    raise InputError(message, field.span)


def _tuple(items: list[Spec]) -> Spec:
    spec = SpecTuple(tuple(items))
    return SpecPlain(erase(spec)) if all(isinstance(item, SpecPlain) for item in items) else spec


def _constructed(decl: TypeDecl, args: list[Spec]) -> Spec:
    spec = SpecCon(decl, tuple(args))
    return SpecPlain(erase(spec)) if all(isinstance(arg, SpecPlain) for arg in args) else spec


def represented(spec: Spec) -> Spec:
    """Expands abbreviations and sealed types around refined arguments, so that those land where
    they belong. The ML type is then no longer the one that the program's code sees."""
    match spec:
        case SpecCon(decl, args) if body := decl.manifest or decl.hidden:
            expansion = _substituted(body, dict(zip(decl.params, args, strict=True)))
            return represented(expansion) if expansion else spec
        case SpecCon(decl, args):
            return SpecCon(decl, tuple(map(represented, args)))
        case SpecArrow(label, param, result):
            return SpecArrow(label, represented(param), represented(result))
        case SpecTuple(items):
            return SpecTuple(tuple(map(represented, items)))
        case SpecNamed(name, inner):
            return SpecNamed(name, represented(inner))
        case SpecRefined(name, base, predicate):
            return SpecRefined(name, represented(base), predicate)
        case SpecNodes(base, cases):
            fields = {head: tuple(map(represented, own)) for head, own in cases.items()}
            return SpecNodes(represented(base), fields)
    return spec


def _substituted(type: Type, arguments: dict[TypeVar, Spec]) -> Spec | None:
    """Puts specs for the variables. None at a polymorphic variant, which no `Spec` looks into."""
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
