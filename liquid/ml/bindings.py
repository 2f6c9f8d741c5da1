"""The typing rules of `let`: generalisation, the value restriction and recursive groups."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.ml import gadts, recursion
from liquid.ml.applications import Check, check_argument
from liquid.ml.patterns import Patterns, settle_rows
from liquid.specs.annotations import Annotations
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.errors import UnsupportedError
from liquid.typed.primitives import PRIMITIVES
from liquid.typed.scope import TYPE, VALUE, Entries, Scope, TypeVariables
from liquid.typed.tree import Binder, External
from liquid.typed.type_expressions import read_type
from liquid.typed.types import GENERIC, OPTION, Arrow, Con, Doubt, Product, Type, TypeDecl, TypeVar
from liquid.typed.unification import (
    blame,
    clashes,
    describe,
    expect,
    still_general,
    variables_deeper_than,
    weaken,
)
from liquid.typed.walk import nodes

DISCARDED = typed.PAny()  # the pattern of `e;`, which unlike `let _ = e` keeps a value a value
_MONOMORPHIC = Doubt("a variable that `match` binds at several types", hides=False)


class _Pending(Record):
    """A binding whose pattern is checked."""

    syntax: tree.Binding
    pattern: typed.Pattern
    type: Type
    binders: list[Binder]
    rigid: list[TypeVar]  # of `let f : 'a. ...`
    types: Entries  # of `let f : type a. ...`


def infer_let(
    let: tree.Let, scope: Scope, path: tree.Path | None, check: Check, annotations: Annotations
) -> tuple[list[typed.Let], Entries]:
    """Infers a `let`. `path` is that of the enclosing module, or None in an expression."""
    inner = scope.deeper()
    patterns = Patterns(path or ())
    types = [TypeVar(inner.level) for _ in let.bindings]
    early = path is None and _is_a_match(let)
    values = [check(let.bindings[0].value, types[0], inner)] if early else []
    group = [_pattern(*each, patterns, inner) for each in zip(let.bindings, types, strict=True)]
    entries: Entries = {(VALUE, name): binder for name, binder in patterns.binders.items()}
    if let.recursive:
        values = _recursive_values(group, inner.extended(entries), check)
    elif not early:
        values = [_value(pending, inner, check) for pending in group]
    for pending in group:
        _complete(pending, inner)
    gadts.release([each for pending in group for each in pending.rigid])
    for pending in group:
        if isinstance(pending.pattern, typed.PBind):
            annotations.attach(pending.syntax, pending.pattern.binder, inner)
    if patterns.indices.existentials:  # they may stand for its variables
        keep_monomorphic(Product(tuple(types)), scope.level)
    _generalise(group, values, scope.level)
    if let.recursive:
        schemes = {each.binders[0]: each.rigid for each in group if each.rigid}
        values = [recursion.with_whole_instances(each, schemes) for each in values]
    bindings = [
        typed.Binding(pending.pattern, value, pending.syntax.span)
        for pending, value in zip(group, values, strict=True)
    ]
    if let.recursive:
        return recursion.ordered(bindings, patterns.binders.values()), entries
    return [typed.Let(False, tuple(bindings))], entries


def _complete(pending: _Pending, scope: Scope) -> None:
    """What passes through an object or a cast loses its type. Clients, and so witnesses, must not
    take a variable that is left by that for any type."""
    if (known := pending.syntax.known) and variables_deeper_than(-1, pending.type):
        with suppress(InputError, UnsupportedError):
            clashes(pending.type, read_type(known, scope, TypeVariables(scope.level, {})))


def _is_a_match(let: tree.Let) -> bool:
    """Whether OCaml types it as a `match`: in `let C x = e`, the type of `e` resolves `C`."""
    pattern = let.bindings[0].pattern
    if let.recursive or len(let.bindings) > 1 or isinstance(pattern, tree.PVariable):
        return False
    return any(isinstance(p, tree.PConstruct) and p.path != ("()",) for p in nodes(pattern))


def _pattern(binding: tree.Binding, type: Type, patterns: Patterns, scope: Scope) -> _Pending:
    pattern = binding.pattern
    rigid: list[TypeVar] = []
    types: Entries = {}
    if isinstance(pattern, tree.PTyped) and isinstance(scheme := pattern.type, tree.TypeForall):
        assert scope.variables
        shown = [tree.plain(name).lstrip("_") or None for name in scheme.names]
        rigid = [TypeVar(scope.level, None, name, rigid=True) for name in shown]
        names: dict[str, Type] = dict(zip(scheme.names, rigid, strict=True))
        variables = scope.variables
        if scheme.abstract:
            types = {(TYPE, name): TypeDecl(name, manifest=names[name]) for name in names}
        else:
            variables = TypeVariables(variables.level, variables.names | names)
        type = read_type(scheme.body, scope.extended(types), variables)
        pattern = pattern.pattern
    earlier = len(patterns.binders)
    checked = patterns.check(pattern, type, scope)
    if patterns.rows:
        settle_rows([checked], patterns.rows)
    return _Pending(binding, checked, type, [*patterns.binders.values()][earlier:], rigid, types)


def _value(pending: _Pending, scope: Scope, check: Check) -> typed.Expr:
    """`let x : t = e` means `(e : t)`, which drops the optional parameters of `e`. That does not
    hold of `let (x : t) = e`, nor of `let x : 'a. t = e`."""
    scope = scope.extended(pending.types) if pending.types else scope
    pattern, value = pending.syntax.pattern, pending.syntax.value
    bare = isinstance(pattern, tree.PTyped) and pattern.span.start == pattern.pattern.span.start
    if bare and (pending.types or not pending.rigid):
        return check_argument(value, pending.type, scope, check)
    return check(value, pending.type, scope)


def _recursive_values(group: list[_Pending], scope: Scope, check: Check) -> list[typed.Expr]:
    for pending in group:
        syntax = pending.syntax
        match pending.pattern:
            case typed.PBind(binder, typed.PAny()):
                binder.quantified = tuple(pending.rigid)
                if not (scope.compiled or pending.types):
                    expect(_outline(syntax.value, scope), pending.type, syntax.value.span)
            case _:
                raise InputError("`let rec` can define only variables", syntax.pattern.span)
    return [_value(pending, scope, check) for pending in group]


def _outline(value: tree.Expr, scope: Scope) -> Type:
    """Approximates a type from syntax, since recursive calls need the labels beforehand."""
    match value:
        case tree.Fun(params, body) if all(isinstance(param, tree.Param) for param in params):
            type = _outline(body, scope)
            for param in reversed([p for p in params if isinstance(p, tree.Param)]):
                given: Type = TypeVar(scope.level)
                if annotated := isinstance(param.pattern, tree.PTyped):
                    assert scope.variables
                    given = read_type(param.pattern.type, scope, scope.variables)
                if param.label[:1] == "?" and (param.default or not annotated):
                    given = Con(OPTION, (given,))
                type = Arrow(param.label, given, type)
            return type
        case tree.Function((first, *_)):
            return Arrow("", TypeVar(scope.level), _outline(first.body, scope))
        case tree.Match(_, (first, *_)):
            return _outline(first.body, scope)
        case tree.If(_, inner) | tree.Try(inner):
            return _outline(inner, scope)
        case tree.Block(items, result) if all(isinstance(i, tree.Let | tree.Eval) for i in items):
            return _outline(result, scope)
        case tree.Typed(_, annotation) | tree.Coerce(_, annotation):
            assert scope.variables
            return read_type(annotation, scope, scope.variables)
    return TypeVar(scope.level)


def _generalise(group: list[_Pending], values: list[typed.Expr], level: int) -> None:
    for pending, value in zip(group, values, strict=True):
        if variables_deeper_than(level, pending.type) and not is_value(value):
            weaken(pending.type, level)
    for pending in group:
        if pending.rigid and not still_general(pending.rigid, level):
            message = f"this definition has type {describe(pending.type)[0]}, which is less general"
            raise blame(f"{message} than its annotation", pending.syntax.span, pending.type)
        quantify(pending.binders, level)


def keep_monomorphic(type: Type, level: int) -> None:
    """Each use of a polymorphic variable is a new value, of which a test of another tells nothing.

    So a `match` generalises only if its scrutinee is a value. OCaml goes by the rule of `let`.
    """
    weaken(type, level)
    for variable in variables_deeper_than(level, type):
        variable.level, variable.doubt = level, variable.doubt or _MONOMORPHIC


def quantify(binders: Iterable[Binder], level: int) -> None:
    for binder in binders:
        binder.quantified = tuple(variables_deeper_than(level, binder.type))
        for variable in binder.quantified:
            variable.level = GENERIC


def is_value(expr: typed.Expr | None) -> bool:
    """OCaml's non-expansive expressions: the result cannot hold a cell that evaluation creates."""
    match expr:
        case None | typed.Fun() | typed.Variable() | typed.Constant() | typed.Unreachable():
            return True
        case typed.Apply(typed.Variable(target), args) if target in PRIMITIVES:
            return all(map(is_value, args))
        case typed.Apply(typed.Variable(External("raise" | "raise_notrace") as raise_), (arg,)):
            return raise_.declared is not None and is_value(arg)
        case typed.Tuple(items) | typed.Construct(_, items):
            return all(map(is_value, items))
        case typed.ListLiteral(items, tail):
            return all(map(is_value, items)) and is_value(tail)
        case typed.ArrayLiteral(items):
            return not items
        case typed.RecordLiteral(fields, base):
            return is_value(base) and all(not f.mutable and is_value(e) for f, e in fields)
        case typed.Tag(_, inner) | typed.GetField(inner) | typed.Lazy(inner) | typed.Assert(inner):
            return is_value(inner)
        case typed.If(_, then, otherwise):
            return is_value(then) and is_value(otherwise)
        case typed.Match(scrutinee, arms, ()):
            return is_value(scrutinee) and all(is_value(a.guard) and is_value(a.body) for a in arms)
        case typed.Block(lets, result, generative=False):
            bindings = [b for let in lets for b in let.bindings if b.pattern is not DISCARDED]
            return is_value(result) and all(is_value(binding.value) for binding in bindings)
    return False
