"""Expressions. Where the compiler has expanded what the user wrote, it is put back, so that the
checks and their places are those of the built-in front end."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import zip_longest

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.ml.defaults import is_aliased, is_written_function
from liquid.ocaml.reader.building import call, function_of, option, unit, variable
from liquid.ocaml.reader.names import FORMAT, Names, variable_name
from liquid.ocaml.reader.patterns import Patterns, constant, parts_of, tests_a_gadt
from liquid.ocaml.reader.places import Places, is_ghost, is_nowhere
from liquid.ocaml.reader.types import Types, monomorphic, predefined
from liquid.ocaml.trees import Node
from liquid.syntax import tree

_FUNCTION = re.compile(r"(\s|\(|begin\b)*function\b")
_OPTIONAL = variable_name("*opt*#0")
_DEEP = tree.PREDEFINED, "Effect", "Deep"


class Expressions:
    """`local_item` reads a `let module` and its kin, and `other` what belongs to objects and
    packed modules."""

    def __init__(
        self,
        places: Places,
        names: Names,
        types: Types,
        local_item: Callable[[Node], Sequence[tree.Item]],
        other: Callable[[Node, Span], tree.Expr],
    ) -> None:
        self._places, self._names, self._types = places, names, types
        self._local_item, self._other = local_item, other
        self.patterns = Patterns(places, names, types)

    def expr(self, node: Node) -> tree.Expr:
        kind, location, *parts = node
        span, read = self._places.span(location), self.expr
        match kind, *parts:
            case "variable", path:
                return tree.Variable(self._names.value(path, span), span)
            case "apply", function, args, type:
                return self._apply(function, args, type, span)
            case "constant", type, value:
                return constant(type, value, span)
            case "construct", constructor, args:
                return self._construct(constructor, args, span)
            case "block", items, result:
                return self._block(items, result, span)
            case "function", params, body:
                function = self.function(params, body, span)
                waits = _acts_too_early(params)
                return self._saturated(function, params, body, span) if waits else function
            case "cases", label, (arms, total):
                return self._cases(label, arms, bool(total), span)
            case "match", scrutinee, (arms, total), effects, types:
                return self._match(scrutinee, arms, bool(total), effects, types, span)
            case "if", condition, then, otherwise:
                return tree.If(read(condition), read(then), self._optional(otherwise), span)
            case "field", record, label:
                return tree.GetField(read(record), self.patterns.field(label, span), span)
            case "set field", record, label, value:
                field = self.patterns.field(label, span)
                return tree.SetField(read(record), field, read(value), span)
            case "tuple", items:
                return tree.Tuple(self._all(items), span)
            case "list", items, tail:
                is_closed = tail[0] == "construct" and tail[2][1] == "[]" and is_ghost(tail[1])
                return tree.ListLiteral(self._all(items), None if is_closed else read(tail), span)
            case "array", items:
                return tree.ArrayLiteral(self._all(items), span)
            case "record", fields, base:
                values = [(self.patterns.field(label, span), read(e)) for label, e in fields]
                values.sort(key=lambda each: each[1].span.start)
                return tree.RecordLiteral(tuple(values), self._optional(base), span)
            case "tag", tag, arg:
                return tree.Tag(tag, self._optional(arg), span)
            case "try", body, arms, []:
                return tree.Try(read(body), self._arms(arms), span)
            case "try", body, arms, effects:
                result = self._names.fresh("%result")
                identity = function_of([result], variable(result, at := span.emptied()), at)
                return self._handler(read(body), identity, self._arms(arms), effects, span)
            case "while", condition, body:
                return tree.While(read(condition), read(body), span)
            case "for", place, ident, first, last, upward, body:
                at = self._places.span(place)
                index = tree.PVariable(tree.plain(ident[0]), at) if ident else tree.PAny(at)
                return tree.For(index, read(first), read(last), bool(upward), read(body), span)
            case "assert", condition:
                return tree.Assert(read(condition), span)
            case "lazy", body:
                return tree.Lazy(read(body), span)
            case "typed", inner, type:
                return tree.Typed(read(inner), self._types.written(monomorphic(type), span), span)
            case "with type", inner, type:
                return tree.Typed(read(inner), self._types.inferred(type, span), span)
            case "coerce", inner, type:
                return tree.Coerce(read(inner), self._types.written(type, span), span)
            case "newtype", name, inner:
                with self._names.new_type(name) as unique:
                    return _prefixed([tree.NewType(unique, span)], read(inner), True, span)
            case "let operator", operators, (arms, total):
                return self._let_operator(operators, arms[0], bool(total), span)
            case ("unreachable",):
                return tree.Refutation(span)
        return self._other(node, span)

    def _all(self, nodes: Sequence[Node]) -> tuple[tree.Expr, ...]:
        return tuple([self.expr(each) for each in nodes])

    def _optional(self, node: Sequence[Node]) -> tree.Expr | None:
        return self.expr(node[0]) if node else None

    def _construct(self, constructor: Node, args: Sequence[Node], span: Span) -> tree.Expr:
        match constructor, args:
            case [_, "Format", owner, _], [parsed, ["constant", at, _, text]]:
                if owner == FORMAT and parsed[1] == at:  # the compiler has parsed a literal
                    format = predefined("format6", [tree.TypeVariable(None, span)], span)
                    return tree.Typed(tree.Constant("string", text, span), format, span)
        items = self._all(args)
        arg = tree.Tuple(items, span) if len(items) > 1 else next(iter(items), None)
        return tree.Construct(self.patterns.constructor(constructor, span), arg, span)

    def arguments(self, nodes: Sequence[Node]) -> tuple[tuple[tree.Label, tree.Expr], ...]:
        return tuple([(label, self.expr(arg[0])) for label, arg in nodes if arg])

    def _apply(self, node: Node, args: Sequence[Node], type: list[Node], span: Span) -> tree.Expr:
        """The compiler gives the function's type only if an argument is left for later."""
        function = self.expr(node)
        if type:
            function = tree.Typed(function, self._types.inferred(type[0], span), function.span)
        given = self.arguments(args)
        written = [arg for _, arg in given if not arg.span.source.generated]
        if not type and len(written) == 1 and given[-1] == ("", written[0]):
            left, right = sorted([function, written[0]], key=lambda each: each.span.start)
            between = span.source.text[left.span.end : right.span.start].strip()
            are_filled_in = all(is_nowhere(arg[0][1]) for _, arg in args[:-1])
            if are_filled_in and between == ("@@" if left is function else "|>"):
                return call((tree.PREDEFINED, between), [left, right], span)
        return tree.Apply(function, given, span)

    # Blocks

    def _block(self, nodes: Sequence[Node], result: Node, span: Span) -> tree.Expr:
        items: list[tree.Item] = []
        for node in nodes:
            if node[0] == "let":
                items.append(self.let(node[2], node[3], self._places.span(node[1])))
                items += self._unpacked([m for each in node[3] for m in each[3]], items[-1].span)
            elif node[0] == "eval":
                step = self.expr(node[2])
                items.append(tree.Eval(step, step.span))
            else:
                items += self._local_item(node)
        rest = self.expr(result)
        if isinstance(rest, tree.Block):
            return tree.Block((*items, *rest.items), rest.result, span)
        return tree.Block(tuple(items), rest, span)

    def let(
        self, recursive: int, nodes: Sequence[Node], span: Span, types: Sequence[Node] = ()
    ) -> tree.Let:
        bindings = []
        for (location, pattern, value, _), type in zip_longest(nodes, types):
            at = self._places.span(location)
            bound, given = self.patterns.pattern(pattern), self.expr(value)
            known = self._types.inferred(type, at) if type else None
            bindings.append(tree.Binding(bound, given, at, known))
        last = bindings[-1].span
        if last.source is span.source and span.start < last.end < span.end:
            span = Span(span.source, span.start, last.end)
        return tree.Let(bool(recursive), tuple(bindings), span)

    def _unpacked(self, modules: Sequence[Node], span: Span) -> list[tree.Item]:
        """Defines the modules that a pattern has bound with `(module M)`."""
        items: list[tree.Item] = []
        for ident, type in modules:
            packed = variable(variable_name(ident), span)
            module = tree.Unpack(packed, self._types.module_type(type, span), span)
            items.append(tree.Module(tree.plain(ident), module, span))
            items += self._names.declare([("module", ident)], span)
        return items

    def _after(self, modules: Sequence[Node], read: Callable[[], tree.Expr], at: Span) -> tree.Expr:
        items, body = self._unpacked(modules, at), read()
        return tree.Block(tuple(items), body, body.span) if items else body

    # Matches

    def _arms(self, nodes: Sequence[Node]) -> tuple[tree.Arm, ...]:
        return tuple([self._arm(*each) for each in nodes])

    def _arm(self, node: Node, guard: list[Node], body: Node, modules: list[Node]) -> tree.Arm:
        pattern = self.patterns.pattern(node)
        test = self._after(modules, lambda: self.expr(guard[0]), pattern.span) if guard else None
        return tree.Arm(pattern, test, self._after(modules, lambda: self.expr(body), pattern.span))

    def _match(
        self,
        node: Node,
        nodes: Sequence[Node],
        total: bool,
        effects: Sequence[Node],
        types: Sequence[Node],
        span: Span,
    ) -> tree.Expr:
        scrutinee, arms = self.expr(node), self._arms(nodes)
        (pattern, guard, body), *others = [(a.pattern, a.guard, a.body) for a in arms]
        if effects:
            halves = [tree.split_exceptions(arm.pattern) for arm in arms]
            returned, raised = (
                tuple(
                    [replaced(a, pattern=h[i]) for a, h in zip(arms, halves, strict=True) if h[i]]
                )
                for i in (0, 1)
            )
            on_value = tree.Function(returned, span, total)
            return self._handler(scrutinee, on_value, raised, effects, span)
        is_let = not (others or guard) and pattern.span.start <= scrutinee.span.start
        if is_let and not tests_a_gadt(nodes[0][0]) and _is_between(pattern, scrutinee, span):
            start = span.source.text.rfind("let", span.start, pattern.span.start)
            at = Span(span.source, max(start, span.start), scrutinee.span.end)
            let = tree.Let(False, (tree.Binding(pattern, scrutinee, at),), at)
            rest = (body.items, body.result) if isinstance(body, tree.Block) else ((), body)
            return tree.Block((let, *rest[0]), rest[1], span)
        if not types:
            return tree.Match(scrutinee, arms, span, total)
        matched, result = (self._types.inferred(each, span) for each in types)
        scrutinee = tree.Typed(scrutinee, matched, scrutinee.span)
        return tree.Typed(tree.Match(scrutinee, arms, span, total), result, span)

    def _handler(
        self,
        body: tree.Expr,
        on_value: tree.Expr,
        on_exception: Sequence[tree.Arm],
        effects: Sequence[Node],
        span: Span,
    ) -> tree.Expr:
        """Arms for effects make a call of `Effect.Deep.match_with`."""
        other, whole, span = self._names.fresh("%other"), span, span.emptied()
        cases = []
        for case, continuation in effects:
            arm, name = self._arm(*case), variable_name(continuation[0]) if continuation else other
            handler = tree.Construct(option("Some"), function_of([name], arm.body, span), span)
            cases.append(replaced(arm, body=handler))
        cases.append(tree.Arm(tree.PAny(span), None, tree.Construct(option("None"), None, span)))
        again = call((tree.PREDEFINED, "raise"), [variable(other, span)], span)
        raised = (*on_exception, tree.Arm(tree.PVariable(other, span), None, again))
        fields = {
            "retc": on_value,
            "exnc": tree.Function(raised, span),
            "effc": tree.Function(tuple(cases), span),
        }
        named = [(tree.member(name, (*_DEEP, "handler")), each) for name, each in fields.items()]
        record = tree.RecordLiteral(tuple(named), None, span)
        args = function_of([other], body, span), unit(span), record
        return call((*_DEEP, "match_with"), args, whole)

    # Functions

    def function(self, params: Sequence[Node], body: Node, span: Span) -> tree.Expr:
        """From OCaml 5.2 on, a function has all its parameters. Before, it has only `cases`."""
        if not params:
            return self.expr(body)
        (label, node, default, total, modules, new_types), *later = params
        pattern, value = self.patterns.pattern(node), self._optional(default)

        def rest() -> tree.Expr:
            with ExitStack() as scopes:
                types = [
                    tree.NewType(scopes.enter_context(self._names.new_type(name)), span)
                    for _, name in new_types
                ]
                inner = self.function(later, body, span)
                return _prefixed(types, inner, bool(later), span) if types else inner

        param, inner = tree.Param(label, pattern, value), self._after(modules, rest, pattern.span)
        return self._lambda(
            param, inner, total and tests_a_gadt(node), bool(later or new_types), span
        )

    def _saturated(
        self, function: tree.Expr, params: Sequence[Node], body: Node, span: Span
    ) -> tree.Expr:
        """Calls the function only when it has all its arguments."""
        while body[0] in ("typed", "coerce"):
            body = body[2]
        labels = [each[0] for each in params] + [""] * (body[0] == "cases")
        named = [(label, self._names.fresh("%param")) for label in labels]
        args = tuple([(label, variable(name, span)) for label, name in named])
        waiting = [tree.Param(label, tree.PVariable(name, span), None) for label, name in named]
        return tree.Fun(tuple(waiting), tree.Apply(function, args, span), span)

    def _cases(self, label: str, nodes: Sequence[Node], total: bool, span: Span) -> tree.Expr:
        arms = self._arms(nodes)
        pattern, guard, body = arms[0].pattern, arms[0].guard, arms[0].body
        if arms[1:] or guard or (not label and _FUNCTION.match(span.source.text, span.start)):
            return tree.Function(arms, span, total)
        default, inner = None, nodes[0][2]
        match pattern, body:
            case tree.PVariable(name), tree.Block(
                (tree.Let(_, (tree.Binding(real, tree.Match(_, (_, none))),)), *items), result
            ) if name == _OPTIONAL:
                pattern, default = real, none.body
                body = (
                    tree.Block(tuple(items), result, _from(items[0], result)) if items else result
                )
                if not _is_constant(default) and _unpacks_a_parameter(body):
                    default = tree.Unsupported("defaults before a `(module M)` with no type", span)
                inner = inner[3] if inner[0] == "block" else inner[3][0][0][2]
        is_curried = inner[0] == "newtype" or is_ghost(inner[1])
        refines = total and tests_a_gadt(nodes[0][0])
        return self._lambda(tree.Param(label, pattern, default), body, refines, is_curried, span)

    def _lambda(
        self, param: tree.Param, body: tree.Expr, refines: bool, is_curried: bool, span: Span
    ) -> tree.Expr:
        """If its pattern `refines` a type, it needs a `match` to say that it is total."""
        if refines:
            name, at = self._names.fresh("%param"), param.pattern.span
            body = tree.Match(variable(name, at), (tree.Arm(param.pattern, None, body),), at, True)
            param = replaced(param, pattern=tree.PVariable(name, at))
        return _prefixed([param], body, is_curried, span)

    def _let_operator(
        self, operators: Sequence[Node], case: Node, total: bool, span: Span
    ) -> tree.Expr:
        """`let* p = e and* q = f in b` is `( let* ) (( and* ) e f) (fun (p, q) -> b)`."""
        (let, value), *others = [
            (tree.Variable(self._names.value(path, span), self._places.span(at)), self.expr(bound))
            for at, path, _, bound in operators
        ]
        for operator, other in others:
            value = tree.Apply(operator, (("", value), ("", other)), _from(value, other))
        arm = self._arm(*case)
        refines = total and tests_a_gadt(case[0])
        body = self._lambda(tree.Param("", arm.pattern, None), arm.body, refines, False, span)
        return tree.Apply(let, (("", value), ("", body)), span)


def _prefixed(
    params: Sequence[tree.Param | tree.NewType], body: tree.Expr, is_curried: bool, span: Span
) -> tree.Fun:
    """If it `is_curried`, a `body` that is a function has the rest of the same parameters."""
    if is_curried and isinstance(body, tree.Fun):
        return tree.Fun((*params, *body.params), body.body, span)
    return tree.Fun(tuple(params), body, span)


def _acts_too_early(params: Sequence[Node]) -> bool:
    """From 5.2 on, no parameter is bound before the last is passed. Our function ends early where a
    pattern tests a GADT or unpacks a module, which shows if one up to there can read or fail."""
    acts = False
    for _, pattern, default, total, modules, _ in params:
        reads = any(each[0] in ("record", "array", "lazy") for each in parts_of(pattern))
        acts = acts or reads or bool(default) or not total
        if acts and (modules or tests_a_gadt(pattern)):
            return True
    return False


def _is_constant(expr: tree.Expr) -> bool:
    is_bare = isinstance(expr, tree.Construct) and expr.arg is None
    return is_bare or isinstance(expr, tree.Constant | tree.Variable)


def _unpacks_a_parameter(function: tree.Expr) -> bool:
    """Whether it has a `(module M)` before its last parameter. Before 5.1, a default waits past one
    that has no annotation."""
    match function:
        case tree.Typed(inner, _):
            return _unpacks_a_parameter(inner)
        case tree.Fun((*_, tree.Param(_, pattern, _)), body) | tree.Function(
            (tree.Arm(pattern, None, body),)
        ):
            match body:
                case tree.Block((tree.Module(_, tree.Unpack(tree.Variable((name,)))), *_), rest):
                    return name[0] == "%" and is_written_function(rest) and not is_aliased(pattern)
            return _unpacks_a_parameter(body)
    return isinstance(function, tree.Fun) and _unpacks_a_parameter(function.body)


def _from(first: tree.Item | tree.Expr, last: tree.Expr) -> Span:
    start, end = first.span, last.span
    is_in_order = start.source is end.source and start.start <= end.end
    return Span(start.source, start.start, end.end) if is_in_order else start


def _is_between(pattern: tree.Pattern, value: tree.Expr, span: Span) -> bool:
    return pattern.span.source is value.span.source is span.source and value.span.end <= span.end
