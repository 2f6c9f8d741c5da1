"""Objects and classes, as tables of methods.

What is put in a table escapes, so a method is checked for any argument, and a call of one is a call
of an unknown function. An instance variable is a ref. A class is a function, `new c`. It takes the
object to fill, if another class inherits from it, and then its parameters.

The code that only serves this scheme has empty spans, so that no hover or message shows it.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.ocaml.reader.building import call, function_of, let, option, unit, variable
from liquid.ocaml.reader.expressions import Expressions
from liquid.ocaml.reader.names import Names, class_value, variable_name
from liquid.ocaml.reader.patterns import idents_of
from liquid.ocaml.reader.places import Places
from liquid.ocaml.reader.types import Types, predefined, table_type
from liquid.ocaml.trees import Node
from liquid.syntax import tree
from liquid.typed.primitives import COPY, DEFINE, INITIALIZER, MEMBER, NEW_TABLE, PRIVATE, VARIABLE


class _Object(Record):
    """The structure whose methods are being read."""

    mutable: dict[str, bool]  # of the variables that it declares
    # The local variables that hold them, if it is certain that its methods see just these.
    fixed: dict[str, str] | None


class _Method(Record):
    owner: _Object
    fetched: dict[str, tuple[str, tree.TypeExpr]]  # the variables that it uses, as local ones


class Objects:
    def __init__(self, places: Places, names: Names, types: Types, reader: Expressions) -> None:
        self._places, self._names, self._types, self._reader = places, names, types, reader
        self._methods: dict[str, _Method] = {}  # by the identifiers of their `self`
        self._captured: set[str] = set()  # a class's parameters, as its methods name them

    def expr(self, node: Node, span: Span) -> tree.Expr:
        read = self._reader.expr
        match node[0], *node[2:]:
            case "send", receiver, method, type:
                result = self._types.inferred(type, span)
                return tree.Typed(self._send(read(receiver), method, span), result, span)
            case "instance variable", _, ident, _ if ident in self._captured:
                return variable(variable_name(ident), span)
            case "instance variable", me, ident, type:
                held, name = self._variable(me, ident, type, span), tree.plain(ident)
                is_ref = self._methods[me].owner.mutable.get(name, True)
                return _library("!", [held], span) if is_ref else held
            case "set instance variable", me, ident, value, type:
                return _library(":=", [self._variable(me, ident, type, span), read(value)], span)
            case "override", me, changes:
                copy = variable(self._names.fresh("%copy"), at := span.emptied())
                original = variable(variable_name(me), at)
                items: list[tree.Item] = [
                    let(copy.path[0], call((COPY.name,), [original], at), at),
                    *[_define_variable(copy, name, _ref(read(value))) for name, value in changes],
                ]
                return tree.Typed(tree.Block(tuple(items), copy, span), table_type(span), span)
            case "new", path:
                return call(self._class_named(path, span), [_none(span)], span)
            case "object", fields, type:
                made = self._structure(fields, None, span)
                return tree.Typed(made, self._types.inferred(type, span), span)
        assert node[0] == "extension constructor"
        return _member(_new_table(span), "", span)

    def _send(self, receiver: tree.Expr, method: str, span: Span) -> tree.Expr:
        name = self._names.fresh("%receiver")
        known = variable(name, span.emptied())
        table = tree.Typed(receiver, table_type(span), receiver.span)
        return tree.Block(
            (let(name, table, span),), call(_member(known, method, span), [known], span), span
        )

    def _variable(self, me: str, ident: str, type: Node, span: Span) -> tree.Expr:
        """The local variable that holds an instance variable."""
        method, name = self._methods[me], tree.plain(ident)
        if method.owner.fixed is not None:
            return variable(method.owner.fixed[name], span)
        if name not in method.fetched:
            method.fetched[name] = self._names.fresh(f"%{name}"), self._types.inferred(type, span)
        return variable(method.fetched[name][0], span)

    # Classes

    def classes(self, nodes: Sequence[Node], span: Span) -> list[tree.Item]:
        types = self._types.objects([[at, *rest[:-2]] for at, _, *rest in nodes], span)
        idents = [class_value(each[1]) for each in nodes]
        self._names.declare_plain(idents)
        bindings = []
        for ident, (location, *_, new, body) in zip(idents, nodes, strict=True):
            at = self._places.span(location)
            name: tree.Pattern = tree.PVariable(tree.plain(ident), at)
            if new:  # a virtual class has no objects of its own
                name = tree.PTyped(name, self._types.of_class(new[0], at), at)
            bindings.append(tree.Binding(name, self._class(body), at))
        stamps = self._names.declare([("value", each) for each in idents], span)
        return [*types, tree.Let(True, tuple(bindings), span), *stamps]

    def _class(self, node: Node) -> tree.Expr:
        """Its outermost `let`s run once, where it is defined, unless something encloses them."""
        span = self._places.span(node[1]).emptied()
        if node[0] == "let":
            return tree.Block((self._let(node, span),), self._class(node[-1]), span)
        heir = variable(self._names.fresh("%heir"), span)
        return function_of(heir.path, self._instance(node, heir), span)

    def _let(self, node: Node, span: Span) -> tree.Let:
        _, _, recursive, bindings, captured, _ = node
        self._captured.update(captured)
        return self._reader.let(recursive, bindings, span)

    def _instance(self, node: Node, heir: tree.Expr) -> tree.Expr:
        """What a class expression gives for that heir: an object, or a function that makes one."""
        span = self._places.span(node[1])
        match node[0], *node[2:]:
            case "name", path:
                return call(self._class_named(path, span), [heir], span)
            case "fun", label, pattern, captured, body:
                self._captured.update(captured)
                param = tree.Param(label, self._reader.patterns.pattern(pattern), None)
                return tree.Fun((param,), self._instance(body, heir), span)
            case "apply", function, args:
                return tree.Apply(
                    self._instance(function, heir), self._reader.arguments(args), span
                )
            case "enclosed", body:
                return self._instance(body, heir)
            case "let", *_, body:
                return tree.Block((self._let(node, span),), self._instance(body, heir), span)
        return self._structure(node[2], heir, span)

    def _class_named(self, path: Node | str, span: Span) -> tree.Path:
        value = class_value(path) if isinstance(path, str) else [*path[:2], class_value(path[2])]
        return self._names.path(value, span)

    # Structures

    def _structure(self, fields: Sequence[Node], heir: tree.Expr | None, span: Span) -> tree.Expr:
        whole, span = span, span.emptied()
        me, given = (variable(self._names.fresh(name), span) for name in ("%self", "%given"))
        mutable = {each[2]: bool(each[3]) for each in fields if each[0] == "val"}
        is_closed = not (heir or any(each[0] == "inherit" for each in fields) or _copies(fields))
        fixed = {name: self._names.fresh(f"%{name}") for name in mutable} if is_closed else None
        owner, items = _Object(mutable, fixed), list[tree.Item]()
        if fixed is not None:  # its methods must come after all the variables
            fields = sorted(fields, key=lambda each: each[0] != "val")
        for field in fields:
            items += self._field(field, me, owner)
        nothing = function_of([given.path[0]], unit(span), span)
        created: tree.Expr = tree.Block(
            (let(me.path[0], _new_table(span), span), _define(me, INITIALIZER, nothing)), me, span
        )
        initialized = self._send(me, INITIALIZER, span)
        if heir:
            created = _by_heir(heir, given, given, created)
            initialized = _by_heir(heir, given, unit(span), initialized)
        if heir or any(each[0] in ("inherit", "initializer") for each in fields):
            items.append(tree.Eval(initialized, span))
        return tree.Block((let(me.path[0], created, span), *items), me, whole)

    def _field(self, node: Node, me: tree.Variable, owner: _Object) -> list[tree.Item]:
        span = self._places.span(node[1]).emptied()
        match node[0], *node[2:]:
            case "val", name, mutable, initial:
                value = self._reader.expr(initial)
                if owner.fixed is None:
                    return [_define_variable(me, name, _ref(value))]
                return [let(owner.fixed[name], _ref(value) if mutable else value, span)]
            case "method", name, private, body:
                marks = [_define(me, PRIVATE + name, unit(span))] if private else []
                return [*marks, _define(me, name, self._method(body, owner, span))]
            case "initializer", body:
                earlier, this = (self._names.fresh(name) for name in ("%earlier", "%self"))
                first = call((earlier,), [variable(this, span)], span)
                then = call(self._method(body, owner, span), [variable(this, span)], span)
                both = function_of([this], tree.Block((tree.Eval(first, span),), then, span), span)
                before = let(earlier, _member(me, INITIALIZER, span), span)
                return [before, _define(me, INITIALIZER, both)]
            case "inherit", parent, methods:  # `super#m` is the method that was `m` here
                filled = self._instance(parent, tree.Construct(option("Some"), me, span))
                kept = [_define(me, ident, _member(me, name, span)) for name, ident in methods]
                return [tree.Eval(filled, span), *kept]
        return []

    def _method(self, node: Node, owner: _Object, span: Span) -> tree.Expr:
        """A function of `self`, which starts by fetching the instance variables that it uses."""
        method = _Method(owner, {})
        self._methods |= dict.fromkeys(idents_of(_first_pattern(node)), method)
        function = self._reader.expr(node)
        assert isinstance(function, tree.Fun)
        first, *later = function.params
        assert isinstance(first, tree.Param)
        body = tree.Fun(tuple(later), function.body, function.span) if later else function.body
        me, items = variable(self._names.fresh("%self"), span), []
        for name, (local, type) in method.fetched.items():
            cell = tree.Typed(
                _member(me, VARIABLE + name, span), predefined("ref", [type], span), span
            )
            value = cell if owner.mutable.get(name, True) else _library("!", [cell], span)
            items.append(let(local, value, span))
        pattern = tree.PTyped(tree.PAlias(first.pattern, me.path[0], span), table_type(span), span)
        inner = tree.Block(tuple(items), body, body.span)
        return tree.Fun((replaced(first, pattern=pattern),), inner, span)


def _first_pattern(function: Node) -> Node:
    _, _, params, body = function
    pattern: Node = params[0][1] if params else body[3][0][0][0]
    return pattern


def _copies(node: Sequence[object]) -> bool:
    """Whether it has a `{< ... >}` anywhere."""
    return any(isinstance(e, list) and (e[:1] == ["override"] or _copies(e)) for e in node)


def _by_heir(heir: tree.Expr, name: tree.Variable, some: tree.Expr, none: tree.Expr) -> tree.Expr:
    span = heir.span
    given = tree.PTyped(tree.PVariable(name.path[0], span), table_type(span), span)
    patterns = tree.PConstruct(option("Some"), given, span), tree.PAny(span)
    arms = tree.Arm(patterns[0], None, some), tree.Arm(patterns[1], None, none)
    return tree.Match(heir, arms, span)


def _none(span: Span) -> tree.Expr:
    return tree.Construct(option("None"), None, span)


def _library(name: str, args: Sequence[tree.Expr], span: Span) -> tree.Expr:
    return call((tree.PREDEFINED, name), args, span)


def _ref(value: tree.Expr) -> tree.Expr:
    return _library("ref", [value], value.span.emptied())


def _new_table(span: Span) -> tree.Expr:
    return call((NEW_TABLE.name,), [unit(span)], span)


def _member(table: tree.Expr, name: str, span: Span) -> tree.Expr:
    return call((MEMBER.name,), [table, tree.Constant("string", name, span)], span)


def _define(table: tree.Expr, name: str, value: tree.Expr) -> tree.Eval:
    span = value.span.emptied()
    args = table, tree.Constant("string", name, span), value
    return tree.Eval(call((DEFINE.name,), args, span), span)


def _define_variable(table: tree.Expr, name: str, cell: tree.Expr) -> tree.Eval:
    return _define(table, VARIABLE + name, cell)
