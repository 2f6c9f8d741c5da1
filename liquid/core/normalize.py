"""From the typed tree to the core language."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import TypeGuard

from liquid.base.collector import long_lived
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.core import signatures
from liquid.core import tree as core
from liquid.core.analysis.refs import local_refs, makes_ref
from liquid.core.analysis.sharing import sharing
from liquid.core.checks import Handlers, library_check, plain_check
from liquid.core.datatypes import param_types
from liquid.core.divergence import Divergence
from liquid.core.invariants import Invariants
from liquid.core.parameters import Curried, Stages, curried
from liquid.core.patterns import Arm, Compiler, binders_of, get_field, has_constructor, is_inert
from liquid.core.polymorphism import Polymorphism
from liquid.core.reflection import measures_of
from liquid.core.signatures import library_arity
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.syntax.literals import carriage_returns
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.primitives import CAST
from liquid.typed.tree import Binder, External
from liquid.typed.types import Arrow, Con, Product, Type, representation, result_after
from liquid.typed.walk import nodes

COMPARISONS = ("=", "<>", "<", ">", "<=", ">=", "==", "!=", "compare", "min", "max")
# Library values that become core constructs, by their arity.
BUILT_IN = {
    **dict.fromkeys((*COMPARISONS, "&&", "&", "||", "or", ":=", "|>", "@@"), 2),
    **dict.fromkeys(("ref", "!", "incr", "decr", "raise", "raise_notrace", "fst", "snd"), 1),
}
_UNIT = core.Construct(ml.NOTHING, (), Con(ml.UNIT))
_TRUE = core.Construct(ml.TRUE, (), Con(ml.BOOL))
_FALSE = core.Construct(ml.FALSE, (), Con(ml.BOOL))


@long_lived()
def normalize(program: typed.Program, traced: bool = False) -> core.Program:
    """If `traced`, the result says what became of each expression."""
    return (_Tracer if traced else _Normalizer)(program).program(program)


class _Normalizer:
    def __init__(self, program: typed.Program) -> None:
        self._invariants = Invariants(program.invariants)
        self._divergence = Divergence(program.items)
        self._polymorphism = Polymorphism()
        self._module_level: set[Binder] = set()
        self._handlers: Handlers | None = None
        self._refs: set[Binder] = set()
        self._orders: dict[core.Expr, tuple[int, ...]] = {}
        self._generative: set[core.Expr] = set()
        self._staged: dict[core.Lambda, core.Lambda] = {}
        self._images: dict[typed.Expr, list[core.Expr]] = {}
        # What the current definition has, so far:
        self._uses: list[Binder] = []
        self._checks: list[Check] = []
        self._functions: dict[Binder, core.Lambda] = {}
        self._externals: dict[External, None] = {}
        self._vals: list[typed.Declared] = []

    def program(self, program: typed.Program) -> core.Program:
        made, with_refs = [], []
        for item in program.items:
            earlier = len(self._refs)
            made.append(self._definition(item))
            with_refs += made[-1:] if len(self._refs) > earlier else []
        definitions = tuple(made)
        whole = core.Program(
            definitions,
            local_refs(with_refs, self._refs - self._module_level),
            self._polymorphism.compared(),
            self._polymorphism.non_parametric(),
            self._polymorphism.instances(),
            measures_of(program.measures, definitions),
            self._invariants.by_type,
            self._invariants.cast_types(forged := self._polymorphism.cast_types()),
            self._invariants.upheld,
            tuple([binder.name for each in definitions for binder in each.binders]),
            self._orders,
            frozenset(self._generative),
            self._staged,
            self._images,
        )
        applications = {each.application: None for each in definitions if each.application}
        return replaced(
            whole, sharing=sharing(whole), applications=tuple(applications), forged=forged
        )

    def _definition(self, item: typed.Let) -> core.Definition:
        bound = [binders_of(binding.pattern) for binding in item.bindings]
        self._module_level.update(*bound)
        values, uses = [], dict[Binder | None, list[Binder]]()
        self._checks, self._functions, self._externals, self._vals = [], {}, {}, []
        self._trusts = False
        for binding, binders in zip(item.bindings, bound, strict=True):
            self._uses = []
            values.append(self.expr(binding.value))
            users: Sequence[Binder | None] = binders or (None,)
            for user in users:
                uses[user] = list(dict.fromkeys([*uses.get(user, ()), *self._uses]))
        statements = tuple(self._let(item, values))
        contents = self._checks, self._functions, list(self._externals), self._vals
        size = sum(binding.span.end - binding.span.start for binding in item.bindings)
        span, functors = item.bindings[0].span, item.enclosing_functors
        return core.Definition(
            statements, uses, *contents, size, span, functors, self._trusts, item.application
        )

    def expr(self, node: typed.Expr) -> core.Expr:
        type = node.type
        match node:
            case typed.Variable():
                return self._variable(node, node.span, ())
            case typed.Apply():
                return self._apply(node)
            case typed.Constant(value):
                self._polymorphism.break_parametricity(type)  # a format's type variables
                slack = carriage_returns(value, node.span) if isinstance(value, str) else 0
                return core.Constant(value, type, slack)
            case typed.Block(items, result):
                statements: list[core.Statement] = []
                for item in items:
                    values = [self.expr(binding.value) for binding in item.bindings]
                    if len(values) == 1 and has_constructor(item.bindings[0].pattern):
                        self._left_to_right(values[0])  # OCaml reads such a `let` as a `match`
                    statements += self._let(item, values)
                whole = core.block(statements, self.expr(result))
                if node.generative:
                    self._generative.add(whole)
                return whole
            case typed.If():
                branches = []
                rest: typed.Expr = node
                while isinstance(rest, typed.If):
                    branches.append((self.expr(rest.condition), self.expr(rest.then)))
                    rest = rest.otherwise
                return core.Cond(tuple(branches), self.expr(rest), type, span=node.span)
            case typed.Fun():
                return self._lambda(curried(node), type)
            case typed.Construct(head, args):
                made = self._pack(core.Construct(head, self._all(args), type), args)
                return self._invariants.oblige(made, head.owner, node.span)
            case typed.Match():
                return self._match(node)
            case typed.Tuple(items):
                return core.Tuple(self._all(items), type)
            case typed.Assert(typed.Construct(constructor)) if constructor is ml.FALSE:
                return core.Fail(self._check(Kind.ASSERT, node.span, "false"), type)
            case typed.Assert(condition):
                return _assertion(self.expr(condition), self._check(Kind.ASSERT, node.span))
            case typed.For(index, first, last, upward, body):
                start, end = self._all((first, last))
                return core.For(index, start, end, upward, self.expr(body), type)
            case typed.While(condition, body):
                return core.While(self.expr(condition), self.expr(body), type, node.span)
            case typed.ListLiteral(items, tail):
                return core.ListLiteral(self._all(items), self.expr(tail) if tail else None, type)
            case typed.ArrayLiteral(items):
                return core.ArrayLiteral(self._all(items), type)
            case typed.RecordLiteral():
                return self._record(node)
            case typed.GetField(record, field):
                self._polymorphism.pack(record.type, type)
                return get_field(self.expr(record), field, type, node.span)
            case typed.SetField(record, field, value):
                self._polymorphism.pack(record.type, value.type)
                write = core.Write(self.expr(record), field, self.expr(value), type, node.span)
                return self._invariants.oblige(write, field.owner, node.span)
            case typed.Tag(name, arg):
                args = (arg,) if arg else ()
                return self._pack(core.Construct(core.Tag(name), self._all(args), type), args)
            case typed.Lazy(body):
                unit = typed.Param(typed.PAny(), None, Con(ml.UNIT), node.span)
                thunk = self._lambda(Curried([unit], body, [(1,)]), Arrow("", unit.type, body.type))
                return core.Delay(thunk, type)
            case typed.Unreachable():
                return core.Fail(None, type)
            case typed.Unchecked(uses):
                touched = Product((type, *[each.type for each in uses]))
                self._polymorphism.break_parametricity(touched)
                self._polymorphism.cast(touched)
                return core.Unchecked(self._all(uses), type, node.span, node.runs)

    def _all(self, nodes: Sequence[typed.Expr]) -> tuple[core.Expr, ...]:
        return tuple([self.expr(node) for node in nodes])

    def _check(self, kind: Kind, span: Span, operation: str = "") -> Check:
        return self._listed(plain_check(kind, span, self._handlers, operation))

    def _listed(self, check: Check) -> Check:
        """Generated code has no place to report at, so its own checks are taken on trust."""
        if check.span.source.generated:
            self._trusts = True
            return replaced(check, handled=True)
        self._checks.append(check)
        return check

    def _pack(self, node: core.Expr, contents: Sequence[typed.Expr]) -> core.Expr:
        if contents:
            self._polymorphism.pack(node.type, Product(tuple([each.type for each in contents])))
        return node

    def _left_to_right(self, node: core.Expr) -> None:
        if isinstance(node, core.Tuple) and isinstance(representation(node.type), Product):
            self._orders[node] = tuple(range(len(node.items)))

    # Variables and calls

    def _variable(self, node: typed.Variable, span: Span, args: Sequence[typed.Expr]) -> core.Expr:
        target, check, written = node.target, None, tuple([arg.span for arg in args])
        self._polymorphism.instantiate(node)
        if isinstance(target, Binder):
            if target in self._module_level:
                self._uses.append(target)
            if val := target.declared:
                span = target.span if span.source.generated else span
                check = Check(Kind.SPEC, span, target.name, required_by=val.span, arguments=written)
        elif target.declared and target.name in BUILT_IN:
            return self.expr(_eta_expand(node, BUILT_IN[target.name]))
        elif len(args) < library_arity(target) and signatures.has_rule_for_calls(target):
            return self.expr(_eta_expand(node, library_arity(target)))
        else:
            self._externals[target] = None
            # A function that is not called here and now may fail after the `try` is over.
            handlers = (
                self._handlers if signatures.fails_at_once(target, node.type, len(args)) else None
            )
            if not signatures.is_given_good_format(target, args):
                check = library_check(target, span, written, handlers)
            check = check and self._listed(check)
        return core.Use(target, node.instance, node.type, check)

    def _apply(self, node: typed.Apply) -> core.Expr:
        function, args = node.function, node.args
        if not isinstance(function, typed.Variable):
            return core.Apply(self.expr(function), self._all(args), node.type, node.span)
        target = function.target
        library = isinstance(target, External) and target.declared is not None
        arity = BUILT_IN.get(target.name, 0) if library else 0
        if len(args) == arity:
            return self._built_in(target.name, args, node.type, node.span)
        if 0 < arity < len(args):
            type = result_after(function.type, arity)
            callee = self._built_in(target.name, args[:arity], type, node.span)
            return core.Apply(callee, self._all(args[arity:]), node.type, node.span)
        own = args[: library_arity(target)] if library else args
        if isinstance(target, External) and own != args and signatures.depends_on_length(target):
            type = result_after(function.type, len(own))
            callee = self._apply(typed.Apply(function, own, type, node.span))
            return core.Apply(callee, self._all(args[len(own) :]), node.type, node.span)
        callee = self._variable(function, node.span, args)
        return core.Apply(callee, self._all(args), node.type, node.span)

    def _built_in(self, name: str, args: Sequence[typed.Expr], type: Type, span: Span) -> core.Expr:
        first, last = args[0], args[-1]
        match name:
            case "&&" | "&":
                both = self.expr(first), self.expr(last)
                return core.Cond((both,), _FALSE, type, True, span)
            case "||" | "or":
                settled = self.expr(first), _TRUE
                return core.Cond((settled,), self.expr(last), type, True, span)
            case "|>" | "@@":
                function, arg = (last, first) if name == "|>" else (first, last)
                if _awaits_more(function):
                    whole = (*function.args, arg)
                    return self._apply(typed.Apply(function.function, whole, type, function.span))
                return self._apply(typed.Apply(function, (arg,), type, span))
            case "ref":
                return core.Tuple(self._all(args), type)
            case "!":
                return core.Read(self.expr(first), ml.CONTENTS, type, span)
            case ":=":
                return core.Write(self.expr(first), ml.CONTENTS, self.expr(last), type, span)
            case "incr" | "decr":
                return core.Step(self.expr(first), 1 if name == "incr" else -1, type, span)
            case "fst" | "snd":
                return core.Project(self.expr(first), int(name == "snd"), type)
            case "raise" | "raise_notrace":
                return core.Raise(self.expr(first), type)
        self._polymorphism.compare(first.type)
        return core.Compare(name, self.expr(first), self.expr(last), first.type, type, span)

    def _lambda(self, function: Curried, type: Type) -> core.Lambda:
        """If the versions of OCaml match its parameters at different times, it may act as any."""
        binders, matches = [], []
        outer, self._handlers = self._handlers, None  # it may be called after the `try` is over
        for param in function.params:
            binder, statements = None if param.default else _variable_of(param.pattern), []
            if binder is None:
                binder = Binder("", param.type, param.span)
                value = self._defaulted(binder, param.default)
                statements = self._destructure(param.pattern, value, param.span)
            binders.append(binder)
            matches.append(statements)
        body = self.expr(function.body)
        self._handlers = outer
        names = [_names(param.pattern) for param in function.params]

        def taking(start: int, end: int, result: core.Expr) -> core.Lambda:
            own = slice(start, end)
            rest = result_after(type, start)
            return core.Lambda(tuple(binders[own]), tuple(names[own]), result, rest)

        def after(given: int, stages: Stages) -> core.Expr:
            """What is left to do once so many arguments are there, none of which is matched yet."""
            result = body
            for start, end in reversed(list(pairwise((0, *stages)))):
                result = core.block([each for own in matches[start:end] for each in own], result)
                result = taking(max(start, given), end, result) if given < end else result
            return result

        first = min(stages[0] for stages in function.versions)
        *others, last = [after(first, stages) for stages in function.versions]
        if not others:
            return taking(0, first, last)
        branches = tuple([(core.Unspecified(), each) for each in others])
        made = taking(0, first, core.Cond(branches, last, last.type))
        self._staged[made] = taking(0, len(binders), after(len(binders), (len(binders),)))
        return made

    def _defaulted(self, option: Binder, default: typed.Expr | None) -> core.Expr:
        if default is None:
            return core.use(option)
        payload = core.Payload(option, ml.SOME, Product((default.type,)))
        absent = (core.Test(option, (ml.NONE,)), self.expr(default))
        return core.Cond((absent,), core.Project(payload, 0, default.type), default.type)

    # Bindings and matches

    def _let(self, item: typed.Let, values: list[core.Expr]) -> list[core.Statement]:
        """Binds the functions first, which runs nothing, and then the rest in any order."""
        functions, others = [], []
        for binding, value in zip(item.bindings, values, strict=True):
            binders = binders_of(binding.pattern)
            self._polymorphism.define(binders)
            self._vals += [each.declared for each in binders if each.declared]
            binder = _variable_of(binding.pattern)
            if binder and isinstance(value, core.Lambda):
                self._functions[binder] = value
                functions.append((binder, value))
            else:
                others.append((binding, value))
                if binder and makes_ref(value) and not binder.declared:
                    self._refs.add(binder)
        if item.recursive:
            return [core.LetRec(tuple(functions))]
        statements: list[core.Statement] = [core.Let(*function) for function in functions]
        if len(others) == 1:
            ((binding, value),) = others
            return statements + self._destructure(binding.pattern, value, binding.span)
        return statements + self._simultaneous(others) if others else statements

    def _simultaneous(
        self, bindings: list[tuple[typed.Binding, core.Expr]]
    ) -> list[core.Statement]:
        """`let p = e and q = f`: either pattern may be matched before the other value is made."""
        patterns, values = [], []
        for binding, value in bindings:
            pattern = binding.pattern
            if not is_inert(pattern):
                binders = binders_of(pattern)
                bound = _tuple([core.use(each) for each in binders])
                value = core.block(self._destructure(pattern, value, binding.span), bound)
                pattern = typed.PTuple(tuple(typed.PBind(each, typed.PAny()) for each in binders))
            patterns.append(pattern)
            values.append(value)
        span = bindings[0][0].span
        evaluation, parts = _together(values, span)
        self._left_to_right(evaluation.value)
        matches = [self._destructure(*pair, span) for pair in zip(patterns, parts, strict=True)]
        return [evaluation, *[statement for each in matches for statement in each]]

    def _destructure(
        self, pattern: typed.Pattern, value: core.Expr, span: Span
    ) -> list[core.Statement]:
        binder = _variable_of(pattern)
        if binder or (is_inert(pattern) and not binders_of(pattern)):
            return [core.Let(binder, value)]
        whole = Binder("", value.type, span)
        label = core.Label(tuple(binders_of(pattern)))
        tree = self._decide(whole, [(pattern, None, label)], _UNIT.type)
        matching = core.Dispatch(tree, ((label, _UNIT),), _UNIT.type)
        return [core.Let(whole, value), core.Let(None, matching)]

    def _match(self, node: typed.Match) -> core.Expr:
        type, span = node.type, node.span
        outer = self._handlers
        self._handlers = Handlers(node, outer, self._divergence) if node.handlers else outer
        scrutinee = self.expr(node.scrutinee)
        self._handlers = outer
        value = Binder("", scrutinee.type, span)
        if not node.handlers:
            self._left_to_right(scrutinee)
            return core.block([core.Let(value, scrutinee)], self._arms(value, node.arms, type))
        caught = Binder("", Con(ml.EXN), span)
        handler = self._arms(caught, node.handlers, type, core.Raise(core.use(caught), type))
        if not node.arms:
            return core.Try(scrutinee, caught, handler, type)
        returned = core.Label((value,))  # the arms for values lie outside the `try`
        body = core.block([core.Let(value, scrutinee)], core.Jump(returned, type))
        arms = self._arms(value, node.arms, type)
        return core.Dispatch(core.Try(body, caught, handler, type), ((returned, arms),), type)

    def _arms(
        self, value: Binder, arms: Sequence[typed.Arm], type: Type, default: core.Expr | None = None
    ) -> core.Expr:
        cases, bodies = [], []
        if isinstance(arms[-1].body, typed.Unreachable) and isinstance(
            arms[-1].pattern, typed.PAny
        ):
            arms, default = arms[:-1], self.expr(arms[-1].body)
        for arm in arms:
            label = core.Label(tuple(binders_of(arm.pattern)))
            cases.append((arm.pattern, self.expr(arm.guard) if arm.guard else None, label))
            bodies.append((label, self.expr(arm.body)))
        return core.Dispatch(self._decide(value, cases, type, default), tuple(bodies), type)

    def _decide(
        self, value: Binder, arms: Sequence[Arm], type: Type, default: core.Expr | None = None
    ) -> core.Expr:
        """The decision tree of a match. If it has no `default`, a missing case fails a check."""
        for node in nodes(tuple([pattern for pattern, _, _ in arms])):
            if isinstance(node, typed.PCast | typed.PTag):
                self._externals[CAST] = None
            if isinstance(node, typed.PCast):
                self._polymorphism.break_parametricity(Product((node.source, node.type)))
        missing = cache(lambda: self._check(Kind.MATCH, value.span))

        @cache
        def undefined() -> Check:
            """OCaml raises nothing here, so no handler excuses it."""
            return self._listed(Check(Kind.MATCH, value.span, unchecked=True))

        def unmatched(example: str) -> core.Expr:
            return default or core.Fail(missing(), type, example)

        def gone_wrong(_: str) -> core.Expr:
            return core.Fail(undefined(), type)

        return Compiler(value, type, unmatched, gone_wrong, self._polymorphism).compile(arms)

    def _record(self, node: typed.RecordLiteral) -> core.Expr:
        given = {field: self.expr(value) for field, value in node.fields}
        decl = next(iter(given)).owner
        fields = decl.fields or ()
        self._polymorphism.pack(node.type, node.type)
        if node.base is None:
            made = core.Tuple(tuple([given[field] for field in fields]), node.type)
            return self._invariants.oblige(made, decl, node.span)
        type = representation(node.base.type)
        assert isinstance(type, Con)
        self._polymorphism.pack(type, type)
        # The mutable fields that are kept may be read before or after the new values are made.
        base = Binder("", type, node.span)
        kept = [field for field in fields if field not in given]
        reads = [
            get_field(core.use(base), f, ml.at_instance(f.type, type), node.span) for f in kept
        ]
        copy = core.block([core.Let(base, self.expr(node.base))], _tuple(reads))
        evaluation, (old, *new) = _together([copy, *given.values()], node.span)
        places = {field: place for place, field in enumerate(given, 1)}
        self._orders[evaluation.value] = (0, *[places[f] for f in reversed(fields) if f in given])
        items = dict(zip(given, new, strict=True))
        items |= {field: core.Project(old, i, reads[i].type) for i, field in enumerate(kept)}
        made = core.Tuple(tuple([items[field] for field in fields]), node.type)
        return core.block([evaluation], self._invariants.oblige(made, decl, node.span))


class _Tracer(_Normalizer):
    def expr(self, node: typed.Expr) -> core.Expr:
        image = super().expr(node)
        self._images.setdefault(node, []).append(image)
        return image


def _together(values: list[core.Expr], span: Span) -> tuple[core.Let, list[core.Expr]]:
    """A statement that evaluates the values in no particular order, and how to get each after it.

    The making of a ref is left for after, where it can be seen to be a local one.
    """
    firsts = [value.items[0] if makes_ref(value) else value for value in values]
    made = _tuple(firsts)
    whole = Binder("", made.type, span)
    parts: list[core.Expr] = []
    for index, (value, first) in enumerate(zip(values, firsts, strict=True)):
        part = core.Project(core.use(whole), index, first.type)
        parts.append(part if first is value else core.Tuple((part,), value.type))
    return core.Let(whole, made), parts


def _tuple(items: Sequence[core.Expr]) -> core.Tuple:
    return core.Tuple(tuple(items), Product(tuple([each.type for each in items])))


def _assertion(condition: core.Expr, check: Check) -> core.Expr:
    """`assert (a && b)` is `assert a; assert b`, so that a finding can say which one fails."""
    match condition:
        case core.Cond(((left, right),), otherwise) if otherwise is _FALSE:
            return core.block([core.Let(None, _assertion(left, check))], _assertion(right, check))
    return core.Assert(condition, check, _UNIT.type)


def _eta_expand(function: typed.Variable, arity: int) -> typed.Fun:
    params, args, span = [], [], function.span
    for type in param_types(function.type)[:arity]:
        binder = Binder("", type, span)
        params.append(typed.Param(typed.PBind(binder, typed.PAny()), None, type, span))
        args.append(typed.Variable(binder, (), type, span))
    call = typed.Apply(function, tuple(args), result_after(function.type, arity), span)
    return typed.Fun(tuple(params), call, function.type, span)


def _awaits_more(node: typed.Expr) -> TypeGuard[typed.Apply]:
    """Whether it is like `List.iter (fun ...)`, which does nothing until it has its list."""
    match node:
        case typed.Apply(typed.Variable(External() as target), args):
            passes_function = any(isinstance(arg, typed.Fun) for arg in args)
            is_special = passes_function or signatures.depends_on_length(target)
            return is_special and len(args) < library_arity(target)
    return False


def _variable_of(pattern: typed.Pattern) -> Binder | None:
    if isinstance(pattern, typed.PBind) and isinstance(pattern.pattern, typed.PAny):
        return pattern.binder
    return None


def _names(pattern: typed.Pattern) -> typed.Names:
    if isinstance(pattern, typed.PTuple):
        return tuple([_names(item) for item in pattern.items])
    return pattern.binder.name if isinstance(pattern, typed.PBind) else ""
