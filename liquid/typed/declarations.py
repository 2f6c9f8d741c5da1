"""Type and exception declarations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.graphs import components
from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed.errors import unsupported
from liquid.typed.scope import (
    CONSTRUCTOR,
    EXCEPTION,
    FIELD,
    SKIPPED,
    TYPE,
    Entries,
    Scope,
    TypeVariables,
    qualified,
)
from liquid.typed.type_expressions import read_type
from liquid.typed.types import (
    CONTRAVARIANT,
    COVARIANT,
    EXN,
    GENERIC,
    INVARIANT,
    Arrow,
    Con,
    Constructor,
    Doubt,
    Field,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    definition,
    expand,
    free_variables,
    is_gadt,
    is_opaque,
    opaque,
    parts,
    representation,
    resolve,
    substitute,
)
from liquid.typed.unification import (
    Mismatch,
    blame,
    may_close_a_cycle,
    still_general,
    unify,
    variables_deeper_than,
)

_VARIANCES = {"+": COVARIANT, "-": CONTRAVARIANT, "": INVARIANT}


def declare_types(item: tree.Types, scope: Scope, path: tree.Path) -> list[TypeDecl]:
    decls = [new_type(syntax, path) for syntax in item.decls]
    pairs = list(zip(decls, item.decls, strict=True))
    check_distinct([(syntax.name, syntax.span) for syntax in item.decls], "type")
    if item.recursive:
        scope = scope.extended({(TYPE, syntax.name): decl for decl, syntax in pairs})
    for decl, syntax in pairs:
        _define(decl, syntax, scope)
    _reject_cycles(dict(pairs))
    _infer_variance(decls)
    for decl, syntax in pairs:
        if decl.manifest and (decl.constructors is not None or decl.fields):
            if not repeat_definition(decl, decl.manifest):
                message = "this definition differs from that of the type that it is equal to"
                raise blame(message, syntax.span, *named_in(decl))
        elif decl.manifest and decl.private and not syntax.extensible:
            decl.hidden = decl.coerces_to = decl.manifest
            decl.manifest = None
    return decls


def new_type(syntax: tree.TypeDecl, path: tree.Path) -> TypeDecl:
    params = tuple(
        [
            TypeVar(GENERIC, None, name and tree.plain(name).lstrip("_") or None)
            for _, name in syntax.params
        ]
    )
    variance = tuple([_VARIANCES[sign] for sign, _ in syntax.params])
    return TypeDecl(
        qualified(path, syntax.name), params, variance, private=syntax.private, span=syntax.span
    )


def type_entries(name: str, decl: TypeDecl) -> Entries:
    entries: Entries = {(TYPE, name): decl}
    entries |= {(CONSTRUCTOR, member.name): member for member in decl.constructors or ()}
    return entries | {(FIELD, member.name): member for member in decl.fields or ()}


def group_entries(item: tree.Types, decls: Sequence[TypeDecl]) -> Entries:
    """The names of a group. A repeated constructor or field means that of the first type."""
    entries: Entries = {}
    for syntax, decl in zip(item.decls[::-1], decls[::-1], strict=True):
        entries |= type_entries(syntax.name, decl)
    return entries


def skipped_types(item: tree.Types, path: tree.Path) -> Entries:
    """Declares unsupported types as abstract, so that their values can still be passed around."""
    entries: Entries = {}
    for syntax in item.decls:
        decl = entries[TYPE, syntax.name] = new_type(syntax, path)
        decl.foreign = bool(syntax.manifest) or not (syntax.constructors or syntax.fields)
        decl.doubt = Doubt(f"the type `{decl.name}`, whose definition is not supported")
        entries |= {(CONSTRUCTOR, member.name): SKIPPED for member in syntax.constructors or ()}
        entries |= {(FIELD, member.name): SKIPPED for member in syntax.fields or ()}
    return entries


def declare_exception(item: tree.ExceptionDecl, scope: Scope, path: tree.Path) -> Constructor:
    if item.same_as:
        same = scope.lookup(EXCEPTION if scope.compiled else CONSTRUCTOR, item.same_as, item.span)
        if same.owner is not EXN:
            raise InputError(f"`{'.'.join(item.same_as)}` is not an exception", item.span)
        return same
    name = qualified(path, item.constructor.name)
    variables = TypeVariables(GENERIC, {}, closed=True)
    return _constructor(item.constructor, name, 0, EXN, scope, variables)


def exception_entries(item: tree.ExceptionDecl, meaning: object) -> Entries:
    name = item.constructor.name
    return {(CONSTRUCTOR, name): meaning, (EXCEPTION, name): meaning}


def check_distinct(names: Iterable[tuple[str, Span]], noun: str) -> None:
    seen = set()
    for name, span in names:
        if name in seen:
            raise InputError(f"the {noun} `{name}` appears twice", span)
        seen.add(name)


def _define(decl: TypeDecl, syntax: tree.TypeDecl, scope: Scope) -> None:
    check_distinct([(f"'{name}", syntax.span) for _, name in syntax.params if name], "parameter")
    params = zip(syntax.params, decl.params, strict=True)
    names: dict[str, Type] = {name: param for (_, name), param in params if name}
    variables = TypeVariables(GENERIC, names, closed=True)
    if syntax.manifest:
        decl.manifest = read_type(syntax.manifest, scope, variables)
    elif syntax.extensible:
        decl.hidden, decl.extensible = Con(EXN), True
    if syntax.fields:
        decl.fields = _fields(syntax.fields, decl, scope, variables)
    if syntax.constructors is not None:
        check_distinct([(case.name, case.span) for case in syntax.constructors], "constructor")
        decl.constructors = tuple(
            _constructor(case, case.name, index, decl, scope, variables)
            for index, case in enumerate(syntax.constructors)
        )


def _fields(
    fields: Sequence[tree.FieldDecl], owner: TypeDecl, scope: Scope, variables: TypeVariables
) -> tuple[Field, ...]:
    check_distinct([(field.name, field.span) for field in fields], "field")
    found = []
    for index, field in enumerate(fields):
        body, own = field.type, variables
        if isinstance(body, tree.TypeForall):
            names = {name: TypeVar(GENERIC, rigid=True) for name in body.names}
            body, own = body.body, TypeVariables(GENERIC, variables.names | names)
        stored = _stored(type := read_type(body, scope, own), owner)
        scheme = None if stored is type else type
        found.append(Field(field.name, index, stored, field.mutable, owner, None, scheme))
    return tuple(found)


def _stored(type: Type, owner: TypeDecl) -> Type:
    """The type at which a member is kept: an opaque one, if it has variables of its own."""
    own = [each for each in variables_deeper_than(GENERIC - 1, type) if each not in owner.params]
    return opaque("_", substitute(type, {each: opaque("_") for each in own})) if own else type


def _constructor(
    case: tree.ConstructorDecl,
    name: str,
    index: int,
    owner: TypeDecl,
    scope: Scope,
    variables: TypeVariables,
) -> Constructor:
    if not case.result:
        return Constructor(name, index, _arguments(case, owner, scope, variables), owner)
    variables = TypeVariables(GENERIC, {})
    result = resolve(read_type(case.result, scope, variables))
    head = representation(result) if owner is EXN else result
    if not isinstance(head, Con) or head.decl is not owner:
        wanted = "an extensible type" if owner is EXN else f"the type `{owner.name}`"
        raise blame(f"this constructor must make a value of {wanted}", case.span, result)
    indices = parts(result)
    is_general = still_general(indices, -1)
    if is_general and isinstance(result, Con) and result.decl is owner:  # as if with no `:`
        for variable, param in zip(indices, owner.params, strict=True):
            unify(param, variable)
    args = _arguments(case, owner, scope, variables)
    record = args[0].decl if case.fields and isinstance(args[0], Con) else None
    is_shared = any(map(is_linked, record and record.fields or ()))
    refines = not is_general or is_shared or bool(existentials(args, result))
    stored = tuple([_stored(arg, owner) for arg in args])
    if not refines and isinstance(result, Con) and result.decl is owner and stored == args:
        return Constructor(name, index, args, owner)
    scheme = Arrow("", Product(args), result)
    return Constructor(name, index, stored, owner, scheme=scheme, refines=refines)


def is_linked(field: Field) -> bool:
    """Whether it is in a GADT's inline record, and has a variable of that constructor's own."""
    own = variables_deeper_than(GENERIC - 1, field.scheme) if field.scheme else ()
    return any(not each.rigid and each not in field.owner.params for each in own)


def existentials(args: Sequence[Type], result: Type) -> list[TypeVar]:
    """The variables of a constructor's arguments that its result does not show."""
    shown = free_variables(result)
    return [each for each in free_variables(Product(tuple(args))) if each not in shown]


def _arguments(
    case: tree.ConstructorDecl, owner: TypeDecl, scope: Scope, variables: TypeVariables
) -> tuple[Type, ...]:
    if case.fields is None:
        return tuple([read_type(arg, scope, variables) for arg in case.args])
    record = TypeDecl(f"{owner.name}.{case.name}", owner.params, owner.variance, inline=True)
    record.private, record.span = owner.private, case.span
    record.fields = _fields(case.fields, record, scope, variables)
    return (Con(record, owner.params),)


def inline_record(constructor: Constructor) -> TypeDecl | None:
    match constructor.args:
        case (Con(decl),) if decl.inline:
            return decl
    return None


def mark_foreign(declared: TypeDecl | Constructor) -> None:
    """Marks a type or an exception as foreign, with its inline records."""
    declared.foreign = True
    for case in declared.constructors or () if isinstance(declared, TypeDecl) else [declared]:
        if record := inline_record(case):
            record.foreign = True


def _reject_cycles(group: dict[TypeDecl, tree.TypeDecl]) -> None:
    """Rejects an abbreviation that mentions itself outside a polymorphic variant or an object."""

    def mentioned(type: Type) -> Iterator[TypeDecl]:
        if isinstance(type, Con):
            yield type.decl
        if not (isinstance(type, Row) or is_opaque(type)):
            for part in parts(type):
                yield from mentioned(part)

    uses = {decl: list(mentioned(decl.manifest)) if decl.manifest else [] for decl in group}
    if all(group.keys().isdisjoint(each) for each in uses.values()):
        return
    for first, *others in components(group, lambda decl: filter(group.__contains__, uses[decl])):
        if others or first in uses[first]:
            syntax = group[first]
            through = [
                d for each in (first, *others) for d in uses[each] if d not in (first, *others)
            ]
            if any(decl.params and may_close_a_cycle(decl) for decl in through):
                raise unsupported("types that recur through an abbreviation", syntax.span)
            raise InputError(f"the type abbreviation `{syntax.name}` is cyclic", syntax.span)


def _infer_variance(group: Sequence[TypeDecl]) -> None:
    """Infers the least variances. An abstract type keeps those that it declares."""
    group = [decl for decl in group if decl.params]
    group += [r for d in group for c in d.constructors or () if (r := inline_record(c))]
    contents = {decl: _contents(decl) for decl in group}
    defined = [d for d in group if (contents[d] or d.constructors is not None) and not is_gadt(d)]
    for decl in defined:
        decl.variance = (0,) * len(decl.params)
    changed = True
    while changed:
        changed = False
        for decl in defined:
            found = dict.fromkeys(decl.params, 0)
            for type, variance in contents[decl]:
                _occurrences(type, variance, found)
            changed |= decl.variance != tuple(found.values())
            decl.variance = tuple(found.values())


def named_in(decl: TypeDecl) -> list[Type]:
    """The types in its definition, and in that of the type that it is another name for."""
    others = [inline_record(case) for case in decl.constructors or ()]
    same = expand(decl.manifest) if decl.manifest else None
    others += [same.decl] if isinstance(same, Con) else []
    inside = [type for other in others if other for type in named_in(other)]
    return [Con(decl, decl.params), *definition(decl), *inside]


def _contents(decl: TypeDecl) -> list[tuple[Type, int]]:
    if decl.manifest:
        return [(decl.manifest, COVARIANT)]
    return [
        *((arg, COVARIANT) for case in decl.constructors or () for arg in case.args),
        *((f.scheme or f.type, INVARIANT if f.mutable else COVARIANT) for f in decl.fields or ()),
    ]


def _occurrences(type: Type, variance: int, found: dict[TypeVar, int]) -> None:
    type = resolve(type)
    if isinstance(type, TypeVar):
        if type in found:
            found[type] |= variance
        return
    flipped = (variance & COVARIANT) << 1 | (variance & CONTRAVARIANT) >> 1
    inside = parts(type)
    positions: Sequence[int] = [COVARIANT] * len(inside)
    if isinstance(type, Con):
        positions = type.decl.variance
    elif isinstance(type, Arrow):
        positions = CONTRAVARIANT, COVARIANT
    for part, position in zip(inside, positions, strict=True):
        composed = (position & COVARIANT and variance) | (position & CONTRAVARIANT and flipped)
        _occurrences(part, composed, found)


# A definition that is repeated, in a signature or a re-export, is a view of the original.


def repeat_definition(view: TypeDecl, original: Type) -> bool:
    """Points the members of `view` at those of `original`, a type over the same parameters."""
    original = expand(original)
    if not isinstance(original, Con) or (original.decl.private and not view.private):
        return False
    if view.fields:
        fields = original.decl.fields or ()
        return len(fields) == len(view.fields) and all(
            _repeat_field(mine, theirs, original)
            for mine, theirs in zip(view.fields, fields, strict=True)
        )
    mine, cases = view.constructors or (), original.decl.constructors or ()
    return [case.name for case in mine] == [case.name for case in cases] and all(
        repeat_constructor(case, theirs, original) for case, theirs in zip(mine, cases, strict=True)
    )


def _repeat_field(view: Field, field: Field, owner: Con) -> bool:
    view.original = field.original or field
    alike = (view.name, view.mutable) == (field.name, field.mutable)
    return alike and same_types([view.type], [at_instance(field.type, owner)], view.owner)


def repeat_constructor(view: Constructor, case: Constructor, owner: Con) -> bool:
    view.original = case.original or case
    args = [at_instance(arg, owner) for arg in case.args]
    if (record := inline_record(view)) and inline_record(case):
        record.hidden = args[0]
        return repeat_definition(record, args[0])
    return same_types(view.args, args, view.owner)


def same_types(left: Sequence[Type], right: Sequence[Type], over: TypeDecl) -> bool:
    """Whether types over the parameters of a declaration are equal, whatever those are."""
    rigid = Con(over, tuple([Con(TypeDecl("")) for _ in over.params]))
    try:
        for a, b in zip(left, right, strict=False):
            unify(at_instance(a, rigid), at_instance(b, rigid))
    except Mismatch:
        return False
    return len(left) == len(right)
