"""The typing rules of patterns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.ml import gadts
from liquid.ml.casts import (
    are_equal,
    check_unlinked,
    instance_of,
    instance_of_constructor,
    is_abstract,
    stored_at,
)
from liquid.syntax import tree
from liquid.syntax.literals import carriage_returns
from liquid.typed import tree as typed
from liquid.typed.declarations import inline_record
from liquid.typed.errors import unsupported
from liquid.typed.members import (
    find_constructor,
    find_fields,
    hidden_by,
    is_list,
    owner_at,
    pattern_arguments,
)
from liquid.typed.scope import TYPE, VALUE, Entries, Narrowed, Scope, qualified
from liquid.typed.tree import Binder
from liquid.typed.type_expressions import read_type
from liquid.typed.types import (
    ARRAY,
    CHAR,
    CONS,
    CONSTANT_TYPES,
    GENERIC,
    LAZY,
    LIST,
    NIL,
    Con,
    Constructor,
    Doubt,
    Field,
    Product,
    Row,
    Type,
    TypeVar,
    at_instance,
    expand,
    free_variables,
    is_opaque,
)
from liquid.typed.unification import blame, cast_doubt, expect, fresh_instance, unify, untypable

ANY = typed.PAny()
_TRANSPARENT = tree.PAny, tree.PVariable, tree.PAlias, tree.POr, tree.PTyped  # they fit any type

Case = tuple[Constructor | str, tuple[Type, ...]]


def bind(binder: Binder, value: typed.Expr) -> typed.Binding:
    return typed.Binding(typed.PBind(binder, ANY), value, binder.span)


class Patterns:
    """Checks patterns that bind their variables together, and collects those."""

    def __init__(self, path: tree.Path = ()) -> None:
        self.binders: dict[str, Binder] = {}
        self._path = path
        self._shared: dict[str, Binder] = {}  # those of an or-pattern's first alternative
        self._cases: dict[typed.Pattern, Case] = {}
        self._aliased: dict[Binder, list[typed.Pattern]] = {}
        self._widened = 0  # patterns on GADTs and on phantom records, whose shapes fit other types
        self.rows: dict[typed.PTag, Type] = {}
        self.indices = gadts.Indices()

    def entries(self) -> Entries:
        entries: Entries = {}
        for name, binder in self.binders.items():
            entries[VALUE, name] = self._narrowed(binder) or binder if self._cases else binder
        return entries

    def check(self, pattern: tree.Pattern, expected: Type, scope: Scope) -> typed.Pattern:
        if not scope.compiled or isinstance(pattern, _TRANSPARENT) or not is_abstract(expected):
            return self._check(pattern, expected, scope)
        inner = self._check(pattern, type := TypeVar(scope.level), scope)
        return _fit(inner, type, expected, scope, pattern.span)

    def _check(self, pattern: tree.Pattern, expected: Type, scope: Scope) -> typed.Pattern:
        match pattern:
            case tree.PVariable():
                return self._bind(pattern.name, ANY, expected, pattern.span)
            case tree.PAny():
                return ANY
            case tree.PConstruct():
                return self._construct(pattern, expected, scope)
            case tree.PTuple(items, span):
                types = components_of(expected, len(items), scope.level, span, "pattern")
                return typed.PTuple(self._check_all(items, types, scope))
            case tree.Constant(type, value, span):
                expect(CONSTANT_TYPES[type], expected, span, "pattern")
                if isinstance(value, str) and carriage_returns(value, span):
                    raise unsupported("CRLF line breaks inside a string pattern", span)
                return typed.Constant(value, CONSTANT_TYPES[type], span)
            case tree.PTyped(inner, type, span):
                assert scope.variables
                annotated = read_type(type, scope, scope.variables)
                equal = are_equal(annotated, expected, scope, span, "pattern")
                checked_inner = self.check(inner, annotated, scope)
                return checked_inner if equal else typed.PCast(checked_inner, expected, annotated)
            case tree.PAlias(inner, name, span):
                return self._alias(name, inner, expected, scope, span)
            case tree.POr():
                return self._alternatives(pattern, expected, scope)
            case tree.PList(items, span) if items and not is_list(expected, scope, span):
                nil = tree.PConstruct(("[]",), None, span)
                pair = tree.PTuple(
                    (items[0], tree.PList(items[1:], span) if items[1:] else nil), span
                )
                return self._construct(tree.PConstruct(("::",), pair, span), expected, scope)
            case tree.PList(items, span):
                (element,) = owner_at(LIST, expected, scope.level, span, "pattern").args
                chain = typed.PConstruct(NIL, ())
                for item in reversed(self._check_all(items, [element] * len(items), scope)):
                    chain = typed.PConstruct(CONS, (item, chain))
                return chain
            case tree.PRecord():
                return self._record(pattern, expected, scope, {})
            case tree.PArray(items, span):
                (element,) = owner_at(ARRAY, expected, scope.level, span, "pattern").args
                return typed.PArray(self._check_all(items, [element] * len(items), scope))
            case tree.PRange(low, high, span):
                expect(Con(CHAR), expected, span, "pattern")
                return typed.PRange(min(low, high), max(low, high))
            case tree.PTag():
                return self._tag(pattern, expected, scope)
            case tree.PType():
                return self._tags_of(pattern, expected, scope)
            case tree.PLazy(inner, span):
                (forced,) = owner_at(LAZY, expected, scope.level, span, "pattern").args
                return typed.PLazy(self.check(inner, forced, scope))
            case tree.POpen(path, inner, span):
                return self.check(inner, expected, scope.opened(scope.structure(path, span)))
            case tree.PException(span=span):
                raise InputError("an exception pattern is allowed only in a `match` arm", span)
            case tree.Unsupported(what, span):
                raise unsupported(what, span)

    def _check_all(
        self, patterns: Sequence[tree.Pattern], types: Sequence[Type], scope: Scope
    ) -> tuple[typed.Pattern, ...]:
        return tuple([self.check(p, type, scope) for p, type in zip(patterns, types, strict=True)])

    def _record(
        self, pattern: tree.PRecord, expected: Type, scope: Scope, linked: dict[Field, Type]
    ) -> typed.Pattern:
        """`linked` has the types that a GADT's constructor gives to fields of its inline record."""
        fields = find_fields([path for path, _ in pattern.fields], expected, scope, pattern.span)
        record = owner_at(fields[0].owner, expected, scope.level, pattern.span, "pattern")
        self._widened += 0 in record.decl.variance and not (record.decl.inline or scope.compiled)
        checked = []
        for (_, inner), field in zip(pattern.fields, fields, strict=True):
            if type := linked.get(field):
                stored = at_instance(field.type, record)
                part: typed.Pattern = typed.PCast(self.check(inner, type, scope), stored, type)
            else:
                part = self._field(inner, field, record, scope)
            checked.append((field.original or field, part))
        return typed.PRecord(
            tuple(sorted(checked, key=lambda each: each[0].index))
        )  # as OCaml does

    def _field(
        self, pattern: tree.Pattern, field: Field, record: Con, scope: Scope
    ) -> typed.Pattern:
        stored = at_instance(field.type, record)
        if not field.scheme:
            return self.check(pattern, stored, scope)
        check_unlinked(field, scope, pattern.span)
        type = instance_of(field.scheme, record, scope.level, rigid=True)
        own = [v for v in free_variables(type) if v.rigid and v not in free_variables(record)]
        for variable in own:
            variable.rigid = False
        checked = self.check(pattern, type, scope)
        if isinstance(pattern, tree.PVariable) and isinstance(checked, typed.PBind):
            checked.binder.quantified = tuple(own)  # it is as polymorphic as the field
            for variable in own:
                variable.level = GENERIC
        elif not scope.compiled:
            cast_doubt(
                Doubt(f"the polymorphic field `{field.name}`", hides=False), Product((*own,))
            )
        return typed.PCast(checked, stored, type)

    def _bind(self, name: str, inner: typed.Pattern, type: Type, span: Span) -> typed.Pattern:
        if name in self.binders:
            raise InputError(f"the variable `{name}` is bound twice", span)
        if binder := self._shared.get(name):
            expect(binder.type, type, span, "variable")
        else:
            shown = "" if name.startswith("%") and name[-1].isalnum() else name  # made up for us
            binder = Binder(shown and qualified(self._path, shown), type, span)
        self.binders[name] = binder
        self._aliased.setdefault(binder, []).append(inner)
        return typed.PBind(binder, inner)

    def _alias(
        self, name: str, inner: tree.Pattern, type: Type, scope: Scope, span: Span
    ) -> typed.Pattern:
        """Checks `p as x`. OCaml types `x` by the shape of `p`, as `Narrowed` does for its head."""
        earlier, widened = len(self._cases), self._widened
        checked = self.check(inner, type, scope)
        nested = {*islice(self._cases, earlier, None)} - {*_heads([checked])}
        if self._widened > widened or any(_leaves_open([self._cases[each][0]]) for each in nested):
            doubt = Doubt(f"the type that OCaml gives the alias `{name}`", hides=False)
            cast_doubt(doubt, type)
            type = TypeVar(scope.level, type, None, doubt)
        return self._bind(name, checked, type, span)

    def _construct(self, pattern: tree.PConstruct, expected: Type, scope: Scope) -> typed.Pattern:
        constructor = find_constructor(pattern.path, expected, scope, pattern.span)
        args = pattern_arguments(pattern, constructor, len(constructor.args) > 1, expected)
        if constructor.scheme:
            return self._with_scheme(constructor, args, expected, scope, pattern.span)
        owner = owner_at(constructor.owner, expected, scope.level, pattern.span, "pattern")
        types = tuple([at_instance(type, owner) for type in constructor.args])
        checked = self._check_all(args, types, scope)
        result = typed.PConstruct(constructor.original or constructor, checked)
        if owner.args and not constructor.owner.private and not inline_record(constructor):
            self._cases[result] = constructor, types
        return result

    def _with_scheme(
        self,
        constructor: Constructor,
        args: Sequence[tree.Pattern],
        expected: Type,
        scope: Scope,
        span: Span,
    ) -> typed.Pattern:
        """In compiled code, the indices of a GADT are left alone: its arguments have types."""
        instance = instance_of_constructor(constructor, scope.level)
        declared, result = instance.args, instance.result
        head = expand(result)
        assert isinstance(head, Con)
        owner = owner_at(head.decl, expected, scope.level, span, "pattern")
        if not constructor.refines:
            expect(result, expected, span, "pattern")
        elif not scope.compiled:
            self.indices.open([*declared, *instance.fields.values()], result, expected, span)
        checked: list[typed.Pattern] = []
        for arg, stored, type in zip(args, stored_at(constructor, owner), declared, strict=True):
            if is_opaque(stored):
                checked.append(typed.PCast(self.check(arg, type, scope), stored, type))
            elif isinstance(arg, tree.PRecord) and not scope.compiled:
                checked.append(self._record(arg, stored, scope, instance.fields))
            else:
                checked.append(self.check(arg, stored, scope))
        pattern = typed.PConstruct(constructor.original or constructor, tuple(checked))
        self.indices.matched[pattern] = owner
        self._widened += not scope.compiled
        return pattern

    def _tag(self, pattern: tree.PTag, expected: Type, scope: Scope) -> typed.Pattern:
        """Checks a tag, which is allowed but not yet required: `settle_rows` decides that."""
        if doubt := hidden_by(expected):
            raise untypable(doubt, pattern.span)
        payload = TypeVar(scope.level) if pattern.arg else None
        known = expand(expected)
        lacking = isinstance(known, Row) and known.closed and pattern.tag not in known.tags
        required = frozenset([pattern.tag] if lacking else [])  # to make that an error
        row = Row({pattern.tag: payload}, False, required, TypeVar(scope.level))
        expect(row, expected, pattern.span, "pattern")
        arg = self.check(pattern.arg, payload, scope) if pattern.arg and payload else None
        result = typed.PTag(pattern.tag, arg, payload)
        self.rows[result] = expected
        self._cases[result] = pattern.tag, (payload,) if payload else ()
        return result

    def _tags_of(self, pattern: tree.PType, expected: Type, scope: Scope) -> typed.Pattern:
        """`#t` is the or-pattern of the tags of `t`, each with its payload's type."""
        span = pattern.span
        named = fresh_instance(scope.lookup(TYPE, pattern.path, span), scope.level)
        row = expand(named)
        if not isinstance(row, Row):
            raise blame(f"`{'.'.join(pattern.path)}` is not a polymorphic variant", span, named)
        alternatives = []
        for tag, payload in row.tags.items():
            one = self._tag(
                tree.PTag(tag, tree.PAny(span) if payload else None, span), expected, scope
            )
            if payload:
                expect(payload, self._cases[one][1][0], span, "pattern")
            alternatives.append(one)
        return typed.POr(tuple(alternatives))

    def _alternatives(self, pattern: tree.POr, expected: Type, scope: Scope) -> typed.Pattern:
        outer, outer_shared = self.binders, self._shared
        first: dict[str, Binder] | None = None
        checked = []
        for alternative in pattern.alternatives:
            self.binders = dict(outer)
            checked.append(self.check(alternative, expected, scope))
            if first is None:
                first = self.binders
                self._shared = outer_shared | first
            for name in sorted(first.keys() ^ self.binders.keys()):
                message = f"the variable `{name}` must occur on both sides of this | pattern"
                raise InputError(message, pattern.span)
        self._shared = outer_shared
        return typed.POr(tuple(checked))

    def _narrowed(self, binder: Binder) -> Narrowed | None:
        """The alias of cases that leave a type parameter, or the other tags, undecided."""
        heads = _heads(self._aliased[binder])
        if not all(head in self._cases for head in heads):
            return None
        cases = {self._cases[head][0]: self._cases[head][1] for head in heads}
        return Narrowed(binder, tuple(cases.items())) if _leaves_open(cases) else None


def _fit(
    pattern: typed.Pattern, type: Type, expected: Type, scope: Scope, span: Span
) -> typed.Pattern:
    equal = are_equal(type, expected, scope, span, "pattern")
    return pattern if equal else typed.PCast(pattern, expected, type)


def _leaves_open(cases: Iterable[Constructor | str]) -> bool:
    constructors = [case for case in cases if isinstance(case, Constructor)]
    used = {v for case in constructors for arg in case.args for v in free_variables(arg)}
    return not constructors or len(used) < len(constructors[0].owner.params)


def components_of(type: Type, count: int, level: int, span: Span, what: str) -> tuple[Type, ...]:
    known = expand(type)
    if isinstance(known, Product) and len(known.items) == count:
        return known.items
    items = tuple([TypeVar(level) for _ in range(count)])
    expect(Product(items), type, span, what)
    return items


def _heads(patterns: Sequence[typed.Pattern]) -> list[typed.Pattern]:
    """The patterns, without their aliases and with their alternatives apart."""
    heads: list[typed.Pattern] = []
    pending = list(reversed(patterns))
    while pending:
        match pending.pop():
            case typed.PBind(_, inner):
                pending.append(inner)
            case typed.POr(alternatives):
                pending += reversed(alternatives)
            case head:
                heads.append(head)
    return heads


def settle_rows(
    column: Sequence[typed.Pattern], rows: dict[typed.PTag, Type], covered: bool = False
) -> None:
    """Where patterns test tags, their type is closed to those, unless a wildcard covers the rest.

    `column` holds the patterns that are tried on one value, and `rows` the type of each tag.
    """
    heads = _heads(column)
    covered |= any(isinstance(head, typed.PAny) for head in heads)
    if tags := [head for head in heads if isinstance(head, typed.PTag)]:
        row = expand(rows[tags[0]])
        assert isinstance(row, Row)
        if row.rest and not (covered and row.closed):
            tested = row.required.union(p.tag for p, type in rows.items() if _is_row(type, row))
            payloads = {tag: payload for tag, payload in row.tags.items() if tag in tested}
            required = tested if covered else row.required
            unify(Row(payloads, not covered, required, TypeVar(row.rest.level)), row)
    inner: dict[object, list[typed.Pattern]] = {}
    for head in heads:
        for position, part in _parts(head):
            inner.setdefault(position, []).append(part)
    for patterns in inner.values():
        settle_rows(patterns, rows, covered)


def _is_row(type: Type, row: Row) -> bool:
    """Whether the type is that row, which may stand at several places: `A of 'a | B of 'a`."""
    other = expand(type)
    return isinstance(other, Row) and other.rest is row.rest


def _parts(pattern: typed.Pattern) -> Sequence[tuple[object, typed.Pattern]]:
    match pattern:
        case typed.PTuple(items) | typed.PArray(items):
            return list(enumerate(items))
        case typed.PConstruct(constructor, args):
            return [((constructor, index), arg) for index, arg in enumerate(args)]
        case typed.PTag(tag, arg) if arg:
            return [(tag, arg)]
        case typed.PRecord(named):
            return [*(dict.fromkeys(named[0][0].owner.fields or (), ANY) | dict(named)).items()]
        case typed.PLazy(inner) | typed.PCast(inner):
            return [(None, inner)]
    return []
