"""The typing rules of expressions.

As in OCaml, each rule is given the type that its context expects, which may still be a variable.
That is what tells overloaded constructors and fields apart, and formats from strings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.base.diagnostics import Diagnostic, InputError
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml import defaults, gadts
from liquid.ml.applications import apply, check_argument, is_inferred
from liquid.ml.bindings import DISCARDED, infer_let, is_value, keep_monomorphic, quantify
from liquid.ml.casts import (
    check_unlinked,
    fit,
    instance_of,
    instance_of_constructor,
    is_abstract,
    stored_at,
)
from liquid.ml.coercions import coerce
from liquid.ml.patterns import ANY, Patterns, components_of, settle_rows
from liquid.ml.skipping import skip_expression
from liquid.ml.variables import is_short_circuit, mention, use
from liquid.specs.annotations import Annotations
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.declarations import inline_record
from liquid.typed.errors import HiddenNameError, UnsupportedError, unsupported
from liquid.typed.formats import format_type
from liquid.typed.members import (
    arity_error,
    check_public,
    find_constructor,
    find_fields,
    is_list,
    owner_at,
)
from liquid.typed.primitives import cast
from liquid.typed.scope import TYPE, VALUE, Narrowed, Scope, under_both_names
from liquid.typed.tree import Binder, External
from liquid.typed.type_expressions import read_type
from liquid.typed.types import (
    ARRAY,
    CONSTANT_TYPES,
    FALSE,
    FORMAT6,
    LAZY,
    LIST,
    NOTHING,
    OPTION,
    TRUE,
    Arrow,
    Con,
    Constructor,
    Doubt,
    Field,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    expand,
    is_opaque,
)
from liquid.typed.unification import (
    blame,
    clashes,
    expect,
    fresh_instance,
    still_general,
    variables_deeper_than,
    weaken,
)
from liquid.typed.walk import nodes

_BOOL, _EXN, _INT, _UNIT = (CONSTANT_TYPES[name] for name in ("bool", "exn", "int", "unit"))
_ENDLESS = Doubt("the type of `while true`, which is any from OCaml 5.2 on", hides=False)
_GENERATIVE = tree.ExceptionDecl, tree.ModuleApply, tree.Unpack
_BUILDS = (
    *(tree.Fun, tree.Function, tree.Construct, tree.Tuple, tree.RecordLiteral),
    *(tree.ListLiteral, tree.ArrayLiteral, tree.Lazy),
)

# Infers `let open`, `let module` or `let exception` into a list, and gives the scope after it.
LocalItem = Callable[[tree.Item, Scope, list[typed.Let]], Scope]


class Expressions:
    def __init__(self, annotations: Annotations, local_item: LocalItem) -> None:
        self._annotations = annotations
        self._local_item = local_item
        self.skipped: list[Diagnostic] = []  # why each unsupported expression is so

    def infer(self, expr: tree.Expr, scope: Scope) -> typed.Expr:
        if isinstance(expr, tree.Variable):
            try:
                return use(scope.lookup(VALUE, expr.path, expr.span), scope.level, expr.span)
            except (UnsupportedError, InputError):
                pass  # `check` deals with it
        return self.check(expr, TypeVar(scope.level), scope)

    def check(self, expr: tree.Expr, expected: Type, scope: Scope) -> typed.Expr:
        """Checks an expression. The smallest part around an unsupported construct is skipped."""
        try:
            if _has_new_type(expr) or (scope.compiled and _may_need_cast(expr, expected)):
                found = self._check(expr, TypeVar(scope.level), scope)
                return fit(found, expected, scope, expr.span)
            return self._check(expr, expected, scope)
        except HiddenNameError:
            raise
        except (UnsupportedError, InputError) as error:
            if isinstance(error, InputError) and not self.has_gone_astray(error, scope):
                raise
            unknown = skip_expression(expr, expected, scope)
            if unknown is None:
                raise
            self.skipped.append(error.diagnostic)
            return unknown

    def has_gone_astray(self, error: InputError, scope: Scope) -> bool:
        """In code that the compiler has accepted, only an annotation can be at fault."""
        return scope.compiled and not self._annotations.cover(error.diagnostic.span)

    def _check(self, expr: tree.Expr, expected: Type, scope: Scope) -> typed.Expr:
        """The arms that return pass `expected` down; the others find a type, to compare with it."""
        span = expr.span
        found: typed.Expr
        match expr:
            case tree.Variable():
                found = use(scope.lookup(VALUE, expr.path, span), scope.level, span)
            case tree.Apply():
                found = self._apply(expr, scope)
            case tree.Constant():
                found = typed.Constant(expr.value, _constant_type(expr, expected, scope), span)
            case tree.Block():
                return self._block(expr, expected, scope)
            case tree.Fun():
                return self._fun(expr, expected, scope)
            case tree.Construct():
                return self._construct(expr, expected, scope)
            case tree.If(condition, then, None):
                test, branch = self.check(condition, _BOOL, scope), self.check(then, _UNIT, scope)
                nothing = typed.Construct(NOTHING, (), _UNIT, span)
                found = typed.If(test, branch, nothing, _UNIT, span)
            case tree.If(condition, then, otherwise):
                assert otherwise
                test = self.check(condition, _BOOL, scope)
                first = self.check(then, expected, scope)
                return typed.If(test, first, self.check(otherwise, expected, scope), expected, span)
            case tree.Match():
                return self._match(expr, expected, scope)
            case tree.Tuple(items):
                types = components_of(expected, len(items), scope.level, span, "expression")
                checked = [self.check(e, type, scope) for e, type in zip(items, types, strict=True)]
                return typed.Tuple(tuple(checked), expected, span)
            case tree.GetField(record, path):
                subject, field, owner = self._field(record, path, scope, span)
                stored = at_instance(field.type, owner)
                found = typed.GetField(subject, field.original or field, stored, span)
                if field.scheme:
                    check_unlinked(field, scope, span)
                    found = cast(found, instance_of(field.scheme, owner, scope.level))
            case tree.ListLiteral(items, tail):
                if not is_list(expected, scope, span):
                    later = tree.ListLiteral(items[1:], tail, span) if items[1:] else tail
                    pair = tree.Tuple(
                        (items[0], later or tree.Construct(("[]",), None, span)), span
                    )
                    return self._construct(tree.Construct(("::",), pair, span), expected, scope)
                elements = self._elements(LIST, items, expected, scope, span)
                rest = self.check(tail, expected, scope) if tail else None
                return typed.ListLiteral(elements, rest, expected, span)
            case tree.Function():
                return self._function(expr, expected, scope)
            case tree.Assert(condition):
                test = self.check(condition, _BOOL, scope)
                never = isinstance(test, typed.Construct) and test.constructor is FALSE
                found = typed.Assert(test, expected if never else _UNIT, span)
            case tree.Typed(inner, annotation):
                assert scope.variables
                type = read_type(annotation, scope, scope.variables)
                if scope.compiled:
                    clashes(type, expected)  # the context may know what a `_` in it stands for
                found = check_argument(inner, type, scope, self.check)
                return fit(found, expected, scope, span)
            case tree.Coerce(inner, annotation):
                assert scope.variables
                type = read_type(annotation, scope, scope.variables)
                found = coerce(self.infer(inner, scope), type, scope, span)
            case tree.Refutation():
                return typed.Unreachable(expected, span)
            case tree.RecordLiteral():
                return self._record(expr, expected, scope, {})
            case tree.SetField(record, path, value):
                subject, field, owner = self._field(record, path, scope, span)
                if not field.mutable:
                    raise InputError(f"the field `{field.name}` is not mutable", span)
                check_public(field.owner, span)
                new = self._field_value(value, field, owner, scope)
                found = typed.SetField(subject, field.original or field, new, _UNIT, span)
            case tree.For():
                found = self._for(expr, scope)
            case tree.While(condition, body):
                test = self.check(condition, _BOOL, scope)
                endless = isinstance(test, typed.Construct) and test.constructor is TRUE
                type = TypeVar(scope.level, _UNIT, None, _ENDLESS) if endless else _UNIT
                found = typed.While(test, self.infer(body, scope), type, span)
            case tree.ArrayLiteral(items):
                elements = self._elements(ARRAY, items, expected, scope, span)
                return typed.ArrayLiteral(elements, expected, span)
            case tree.Try(body, arms):
                tried = self.check(body, expected, scope)
                handlers = self._arms(arms, _EXN, expected, scope)
                return typed.Match(tried, (), handlers, expected, span)
            case tree.Tag(tag, arg):
                payload = TypeVar(scope.level) if arg else None
                row = Row({tag: payload}, False, frozenset([tag]), TypeVar(scope.level))
                expect(row, expected, span)
                carried = (
                    check_argument(arg, payload, scope, self.check) if arg and payload else None
                )
                return typed.Tag(tag, carried, expected, span)
            case tree.Lazy(body):
                (delayed,) = self._elements(LAZY, [body], expected, scope, span)
                return typed.Lazy(delayed, expected, span)
            case tree.LetOperator():
                return self.check(_without_let_operators(expr), expected, scope)
            case tree.Unsupported(what):
                raise unsupported(what, span)
        return found if found.type is expected else fit(found, expected, scope, span)

    def _apply(self, expr: tree.Apply, scope: Scope) -> typed.Expr:
        function = self.infer(expr.function, scope)
        target = function.target if isinstance(function, typed.Variable) else None
        if isinstance(target, External) and target.name in ("|>", "@@") and target.declared:
            assert isinstance(function, typed.Variable)
            general = still_general(function.instance, -1)  # an `external` may give it another type
            match general and target.name, expr.args:
                case ("|>", (("", arg), ("", callee))) | ("@@", (("", callee), ("", arg))):
                    return self._pipe(callee, arg, scope, expr.span)
        args = expr.args
        while scope.compiled and (known := _known_params(function.type, len(args))) < len(args):
            if known:  # only an equation makes the rest of its type a function's
                function = apply(function, args[:known], scope, self.check, expr.span)
            function, args = cast(function, TypeVar(scope.level)), args[known:]
        return apply(function, args, scope, self.check, expr.span)

    def _pipe(self, callee: tree.Expr, arg: tree.Expr, scope: Scope, span: Span) -> typed.Expr:
        """`x |> f a` and `f a @@ x` are `f a x`, but for `(&&) a`, which is a strict function."""
        if is_inferred(callee) or callee.span.start < arg.span.start:
            call = apply(self.infer(callee, scope), [("", arg)], scope, self.check, span)
        else:
            value, result = self.infer(arg, scope), TypeVar(scope.level)
            function = self.check(callee, Arrow("", value.type, result), scope)
            call = typed.Apply(function, (value,), result, span)
        match call:
            case typed.Apply(typed.Apply(head, first), last) if not is_short_circuit(head):
                return typed.Apply(head, first + last, call.type, span)
        return call

    def _block(self, block: tree.Block, expected: Type, scope: Scope) -> typed.Expr:
        lets: list[typed.Let] = []
        generative = False
        scope = scope.extended({})
        for item in block.items:
            if isinstance(item, tree.Let):
                inferred, entries = infer_let(item, scope, None, self.check, self._annotations)
                lets += inferred
                scope.entries.update(entries)
            elif isinstance(item, tree.Eval):
                binding = typed.Binding(DISCARDED, self.infer(item.expr, scope), item.span)
                lets.append(typed.Let(False, (binding,)))
            else:
                scope = self._local_item(item, scope, lets)
                generative |= any(isinstance(node, _GENERATIVE) for node in nodes(item))
        result = self.check(block.result, expected, scope)
        if not lets and not generative and not is_short_circuit(result):
            return result
        return typed.Block(tuple(lets), result, expected, block.span, generative)

    def _fun(self, fun: tree.Fun, expected: Type, scope: Scope) -> typed.Expr:
        params: list[typed.Param] = []
        abstract: list[TypeVar] = []
        indices: list[gadts.Indices] = []
        result, rest = expected, fun.body
        scope = scope.extended({})
        for index, param in enumerate(fun.params):
            is_new_type = bool(params) and isinstance(param, tree.NewType)
            if is_new_type or (scope.compiled and index and is_abstract(result)):
                rest = tree.Fun(fun.params[index:], rest, fun.span)
                break
            if isinstance(param, tree.NewType):
                name = tree.plain(param.name)
                abstract.append(TypeVar(scope.level, None, name, rigid=True))
                decl = TypeDecl(name, manifest=abstract[-1])
                scope.entries |= under_both_names(TYPE, param.name, decl)
                continue
            arrow = _as_arrow(result, param.label, scope.level, fun.span)
            matched, result, default = arrow.param, arrow.result, None
            if param.default:
                (matched,) = owner_at(OPTION, matched, scope.level, fun.span, "parameter").args
            patterns = Patterns()
            pattern = patterns.check(param.pattern, matched, scope)
            gadts.check_cases([pattern], [patterns.indices], param.pattern.span)
            if patterns.rows:
                settle_rows([pattern], patterns.rows)
            if param.default:
                default = self.check(param.default, matched, scope)
            scope.entries.update(patterns.entries())
            indices.append(patterns.indices)
            at, aliased = param.pattern.span, defaults.is_aliased(param.pattern)
            params.append(typed.Param(pattern, default, arrow.param, at, aliased=aliased))
        body = self.check(rest, result, scope)
        gadts.release(abstract)
        for each in indices:
            each.check_scope(expected, fun.span)
        if not params:
            return body
        if isinstance(body, typed.Fun) and not defaults.is_written_function(rest):
            body = defaults.barrier(body)
        goes_on = sum([isinstance(each, tree.Param) for each in fun.params]) > len(params)
        params[-1] = replaced(params[-1], ends_function=not goes_on)
        return defaults.function(params, body, expected, fun.span)

    def _function(self, function: tree.Function, expected: Type, scope: Scope) -> typed.Expr:
        arms, span = function.arms, function.span
        arrow = _as_arrow(expected, "", scope.level, span)
        checked = self._arms(arms, arrow.param, arrow.result, scope)
        match checked:
            case (typed.Arm(pattern, None, body),) if defaults.is_written_function(arms[0].body):
                if defaults.is_trivial(pattern):  # a default is put off through it
                    at, aliased = arms[0].pattern.span, defaults.is_aliased(arms[0].pattern)
                    only = typed.Param(
                        pattern, None, arrow.param, at, of_cases=True, aliased=aliased
                    )
                    return typed.Fun((only,), body, expected, span)
        param = Binder("", arrow.param, span)
        checked += _no_other_case(function, arrow.result)
        cases = typed.Match(mention(param, span), checked, (), arrow.result, span)
        only = typed.Param(typed.PBind(param, typed.PAny()), None, param.type, span, of_cases=True)
        return typed.Fun((only,), cases, expected, span)

    def _construct(self, expr: tree.Construct, expected: Type, scope: Scope) -> typed.Expr:
        constructor = find_constructor(expr.path, expected, scope, expr.span)
        args: Sequence[tree.Expr] = [expr.arg] if expr.arg else []
        if isinstance(expr.arg, tree.Tuple) and len(constructor.args) > 1:
            args = expr.arg.items
        if len(args) != len(constructor.args):
            raise arity_error(constructor, len(args), expr.span, expected)
        check_public(constructor.owner, expr.span)
        if constructor.scheme:
            return fit(
                self._by_scheme(constructor, args, scope, expr.span), expected, scope, expr.span
            )
        owner = owner_at(constructor.owner, expected, scope.level, expr.span, "expression")
        checked = [
            check_argument(arg, at_instance(type, owner), scope, self.check)
            for arg, type in zip(args, constructor.args, strict=True)
        ]
        return typed.Construct(
            constructor.original or constructor, tuple(checked), owner, expr.span
        )

    def _by_scheme(
        self, constructor: Constructor, args: Sequence[tree.Expr], scope: Scope, span: Span
    ) -> typed.Expr:
        instance = instance_of_constructor(constructor, scope.level)
        owner = expand(instance.result)
        assert isinstance(owner, Con)
        checked: list[typed.Expr] = []
        for arg, stored, type in zip(
            args, stored_at(constructor, owner), instance.args, strict=True
        ):
            if is_opaque(stored):
                checked.append(cast(check_argument(arg, type, scope, self.check), stored))
            elif isinstance(arg, tree.RecordLiteral) and not (arg.base or scope.compiled):
                checked.append(self._record(arg, stored, scope, instance.fields))
            else:
                record = inline_record(constructor)
                for field in record and record.fields or ():
                    check_unlinked(field, scope, span)
                checked.append(check_argument(arg, stored, scope, self.check))
        return typed.Construct(constructor.original or constructor, tuple(checked), owner, span)

    def _field_value(
        self, value: tree.Expr, field: Field, owner: Con, scope: Scope, linked: Type | None = None
    ) -> typed.Expr:
        stored = at_instance(field.type, owner)
        if linked:
            return cast(check_argument(value, linked, scope, self.check), stored)
        check_unlinked(field, scope, value.span)
        if not field.scheme:
            return check_argument(value, stored, scope, self.check)
        inner = scope.deeper()
        type = instance_of(field.scheme, owner, inner.level, rigid=True)
        own = [each for each in variables_deeper_than(scope.level, type) if each.rigid]
        checked = check_argument(value, type, inner, self.check)
        if not is_value(checked):
            weaken(type, scope.level)
        if not (scope.compiled or still_general(own, scope.level)):
            message = f"this value is less general than the polymorphic field `{field.name}`"
            raise blame(message, value.span, type)
        return cast(checked, stored)

    def _elements(
        self,
        container: TypeDecl,
        items: Sequence[tree.Expr],
        expected: Type,
        scope: Scope,
        span: Span,
    ) -> tuple[typed.Expr, ...]:
        (element,) = owner_at(container, expected, scope.level, span, "expression").args
        if container is LIST:  # these are the arguments of a constructor
            return tuple([check_argument(item, element, scope, self.check) for item in items])
        return tuple([self.check(item, element, scope) for item in items])

    def _field(
        self, record: tree.Expr, path: tree.Path, scope: Scope, span: Span
    ) -> tuple[typed.Expr, Field, Con]:
        subject = self.infer(record, scope)
        (field,) = find_fields([path], subject.type, scope, span)
        owner = fresh_instance(field.owner, scope.level)
        return fit(subject, owner, scope, record.span), field, owner

    def _record(
        self, expr: tree.RecordLiteral, expected: Type, scope: Scope, linked: dict[Field, Type]
    ) -> typed.Expr:
        """In `{ r with ... }`, only the fields that are kept tie the type to that of `r`. `linked`
        has the types that a GADT's constructor gives to fields of its inline record."""
        base = self.infer(expr.base, scope) if expr.base else None
        hint = base.type if base and isinstance(expand(expected), TypeVar) else expected
        paths = [path for path, _ in expr.fields]
        fields = find_fields(paths, hint, scope, expr.span, complete=base is None)
        decl = fields[0].owner
        check_public(decl, expr.span)
        owner = owner_at(decl, expected, scope.level, expr.span, "expression")
        if base:
            old = fresh_instance(decl, scope.level)
            base = fit(base, old, scope, base.span)
            for kept in decl.fields or ():
                if decl.params and kept not in fields:
                    type = kept.scheme or kept.type
                    expect(at_instance(type, old), at_instance(type, owner), base.span)
        values = [
            (f.original or f, self._field_value(value, f, owner, scope, linked.get(f)))
            for f, (_, value) in zip(fields, expr.fields, strict=True)
        ]
        return typed.RecordLiteral(tuple(values), base, owner, expr.span)

    def _for(self, loop: tree.For, scope: Scope) -> typed.Expr:
        if not isinstance(loop.index, tree.PVariable | tree.PAny):
            raise InputError("the index of a `for` loop must be a variable", loop.index.span)
        name = loop.index.name if isinstance(loop.index, tree.PVariable) else ""
        index = Binder(name, _INT, loop.index.span)
        first, last = self.check(loop.first, _INT, scope), self.check(loop.last, _INT, scope)
        body = self.infer(loop.body, scope.extended({(VALUE, name): index}))
        return typed.For(index, first, last, loop.upward, body, _UNIT, loop.span)

    def _match(self, expr: tree.Match, expected: Type, scope: Scope) -> typed.Expr:
        arms, span = expr.arms, expr.span
        subject = self.infer(expr.scrutinee, scope.deeper())
        if not is_value(subject):
            keep_monomorphic(subject.type, scope.level)
        on_value, on_exception = [], []
        for arm in arms:
            value, exception = tree.split_exceptions(arm.pattern)
            on_value += [tree.Arm(value, arm.guard, arm.body)] if value else []
            on_exception += [tree.Arm(exception, arm.guard, arm.body)] if exception else []
        if not on_value:
            raise InputError("this `match` has no arm for a value", span)
        cases = self._arms(on_value, subject.type, expected, scope) + _no_other_case(expr, expected)
        handlers = self._arms(on_exception, _EXN, expected, scope) if on_exception else ()
        return typed.Match(subject, cases, handlers, expected, span)

    def _arms(
        self, arms: Sequence[tree.Arm], matched: Type, expected: Type, scope: Scope
    ) -> tuple[typed.Arm, ...]:
        """Checks the arms. All the patterns come first, so that each body knows the whole type."""
        checkers, deeper = [Patterns() for _ in arms], scope.deeper()
        column = [
            c.check(arm.pattern, matched, deeper) for c, arm in zip(checkers, arms, strict=True)
        ]
        if rows := {tag: row for checker in checkers for tag, row in checker.rows.items()}:
            settle_rows(column, rows)
        unguarded = [each for each, arm in zip(column, arms, strict=True) if not arm.guard]
        gadts.check_cases(unguarded, [c.indices for c in checkers], arms[0].pattern.span)
        bound = [each.entries() for each in checkers]
        for value in [value for entries in bound for value in entries.values()]:
            if isinstance(value, Narrowed):
                keep_monomorphic(value.target.type, scope.level)
        if any(each.indices.existentials for each in checkers):  # they may stand for its variables
            keep_monomorphic(matched, scope.level)
        quantify([binder for each in checkers for binder in each.binders.values()], scope.level)
        checked = []
        for arm, entries, pattern in zip(arms, bound, column, strict=True):
            inner = scope.extended(entries) if entries else scope
            guard = self.check(arm.guard, _BOOL, inner) if arm.guard else None
            checked.append(typed.Arm(pattern, guard, self.check(arm.body, expected, inner)))
        for checker, arm in zip(checkers, arms, strict=True):
            checker.indices.check_scope(expected, arm.body.span)
        return tuple(checked)


def _has_new_type(expr: tree.Expr) -> bool:
    """Such a function is inferred on its own, since outside it that type is no longer rigid."""
    return isinstance(expr, tree.Fun) and isinstance(expr.params[0], tree.NewType)


def _may_need_cast(expr: tree.Expr, expected: Type) -> bool:
    """Whether its type is to be found first, and only then compared with the expected one."""
    return isinstance(expr, tree.Tag) or (isinstance(expr, _BUILDS) and is_abstract(expected))


def _known_params(function: Type, wanted: int) -> int:
    for count in range(wanted):
        if not isinstance(arrow := expand(function), Arrow):
            return count if is_abstract(arrow) else wanted
        function = arrow.result
    return wanted


def _no_other_case(cases: tree.Match | tree.Function, type: Type) -> tuple[typed.Arm, ...]:
    """The compiler's word that a match is total is final."""
    return (typed.Arm(ANY, None, typed.Unreachable(type, cases.span)),) * cases.total


def _constant_type(constant: tree.Constant, expected: Type, scope: Scope) -> Type:
    if isinstance(constant.value, str) and constant.type == "string":
        known = expand(expected)
        if isinstance(known, Con) and known.decl is FORMAT6:
            return format_type(constant.value, scope.level, constant.span)
    return CONSTANT_TYPES[constant.type]


def _as_arrow(expected: Type, label: str, level: int, span: Span) -> Arrow:
    known = expand(expected)
    if isinstance(known, Arrow) and known.label == label:
        return known
    param = Con(OPTION, (TypeVar(level),)) if label.startswith("?") else TypeVar(level)
    arrow = Arrow(label, param, TypeVar(level))
    expect(arrow, expected, span, "function")
    return arrow


def _without_let_operators(expr: tree.LetOperator) -> tree.Expr:
    """`let* p = e and* q = f in b` is `( let* ) (( and* ) e f) (fun (p, q) -> b)`."""
    (let, first), *others = expr.bindings
    pattern, value = first.pattern, first.value
    for operator, binding in others:
        span = Span(expr.span.source, first.span.start, binding.span.end)
        pattern = tree.PTuple((pattern, binding.pattern), span)
        value = tree.Apply(operator, (("", value), ("", binding.value)), span)
    body = tree.Fun((tree.Param("", pattern, None),), expr.body, expr.span)
    return tree.Apply(let, (("", value), ("", body)), expr.span)
