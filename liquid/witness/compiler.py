"""From the core language to Python closures, which evaluate as `ocaml`'s bytecode does.

Each closure takes the frame of the running function. A function copies the variables that it
captures, so a frame is one flat list. Operands go from right to left, and the callee comes last.
A module-level function may wait for its first call to be compiled.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from operator import itemgetter

from liquid.base.source import Span
from liquid.core import tree as core
from liquid.logic import terms
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.syntax.literals import float_value
from liquid.typed import types
from liquid.typed.primitives import DEFINE, INITIALIZER
from liquid.typed.tree import Binder, External
from liquid.typed.types import Arrow, Con, Constructor, representation, resolve
from liquid.witness import control, integers, natives
from liquid.witness.claims import Claims
from liquid.witness.comparison import RELATIONS, compare, relate
from liquid.witness.contracts import Contract
from liquid.witness.functors import hand_over, is_library_argument
from liquid.witness.identity import identical
from liquid.witness.inertness import is_inert
from liquid.witness.layouts import mentions_words
from liquid.witness.machine import Machine, TailCall, term_of
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Code,
    Data,
    Frame,
    Function,
    Layout,
    LiteralText,
    Native,
    Shape,
    Site,
    Suspension,
    Symbolic,
    Thrown,
    Value,
    Vector,
    is_mutable_record,
    linked,
    shape_of,
    shape_of_tag,
    struct,
)

Literal = tuple[str, Value]  # with the name of its type
# One function allocates a closure, and the other fills in its captures.
Closure = tuple[Callable[[], Function], Callable[[Value, Frame], None]]

_PRIMITIVE = {types.TRUE: True, types.FALSE: False, types.NOTHING: None}
_PLACE = ((UNSPECIFIED,) * 3,)  # the file, line and column in `Assert_failure` and `Match_failure`


class Scope:
    """The variables of one function: its parameters, then its own and captured ones."""

    def __init__(self, outer: Scope | None, params: Sequence[Binder] = ()) -> None:
        self.outer = outer
        self.slots = {param: index for index, param in enumerate(params)}
        self.captures: list[tuple[int, int]] = []  # a slot here, and the outer one that fills it
        self.goals: list[Check] = []  # those of its checks that the search is after

    def bind(self, binder: Binder) -> int:
        return self.slots.setdefault(binder, len(self.slots))

    def sees(self, binder: Binder) -> bool:
        return binder in self.slots or (self.outer is not None and self.outer.sees(binder))

    def find(self, binder: Binder) -> int:
        if binder not in self.slots:
            if self.outer is None:
                raise Abandon(f"`{binder.name}` is defined in another file")
            self.captures.append((self.bind(binder), self.outer.find(binder)))
        return self.slots[binder]


class Compiler:
    """Compiles statements to closures. `specs` has each `val`'s own check, by its binder's span.
    The machine is told whenever a function with one of the `goals` is called."""

    def __init__(
        self,
        program: core.Program,
        m: Machine,
        specs: Mapping[Span, Check],
        goals: Collection[Check],
    ) -> None:
        self._goals = goals
        self._program = program
        self._m = m
        self._specs = dict(specs)
        self._scope = self.top = Scope(None)
        self._defining: list[Binder] = []
        self._constants: dict[Code, Value] = {}
        self._watched: set[Code] = set()  # the constants that have a check to run
        self._methods: dict[core.Lambda, str] = {}  # what to call them in a chain of calls
        self._branches = 0
        self._exceptions = 0  # how often the code so far names one of the program's
        self._literals: dict[Literal, None] = {}
        self.literals: dict[core.Definition, dict[Literal, None]] = {}  # of what is compiled

    def definition(self, definition: core.Definition) -> list[Code]:
        self._begin(definition)
        return [self.statement(each) for each in definition.statements]

    def function(self, definition: core.Definition, binder: Binder, node: core.Lambda) -> Closure:
        self._begin(definition)
        return self._closure(node, binder)

    def _begin(self, definition: core.Definition) -> None:
        self._scope, self._defining = self.top, []
        self._literals = self.literals.setdefault(definition, {})

    def _note(self, check: Check) -> None:
        if check in self._goals:
            self._scope.goals.append(check)

    def _testing(self, check: Check | None, code: Native) -> Native:
        return control.testing(self._m, check, code) if check and check in self._goals else code

    def statement(self, statement: core.Statement) -> Code:
        if isinstance(statement, core.LetRec):
            return self._recursive(statement)
        binder, node = statement.binder, statement.value
        if binder is None:
            return self.expr(node)
        if isinstance(node, core.Lambda):
            value = self._function(node, binder)
        else:
            value = self.expr(node)
            if binder.declared:
                value = self._monitored(binder, value, None)
        slot = self._scope.bind(binder)

        def let(frame: Frame) -> None:
            frame[slot] = value(frame)

        return let

    def entry(self, binder: Binder) -> Code:
        """A module-level value, as a caller who must respect its `val` gets it."""
        value = itemgetter(self.top.find(binder))
        return self._monitored(binder, value, None) if binder.declared else value

    def expr(self, node: core.Expr, tail: bool = False) -> Code:
        check, exceptions = self._program.upheld.get(node), self._exceptions
        code = self._upheld(node, check) if check else self._expr(node, tail)
        if node in self._program.generative and self._exceptions > exceptions:
            return control.declaring(self._m, code, node)
        return code

    def _expr(self, node: core.Expr, tail: bool) -> Code:
        m = self._m
        tail = tail and node not in self._program.generative
        match node:
            case core.Use(Binder() as binder):
                value = itemgetter(self._scope.find(binder))
                if node.check and binder not in self._defining:
                    self._note(node.check)
                    return self._monitored(binder, value, node.check)
                return value
            case core.Use(External()):
                return self._external(node)
            case core.Apply():
                return self._apply(node, tail)
            case core.Constant():
                return self._literal(node)
            case core.Block(statements, result):
                return control.block(list(map(self.statement, statements)), self.expr(result, tail))
            case core.Cond():
                return self._conditional(node, tail)
            case core.Compare():
                return self._compare(node)
            case core.Lambda():
                return self._function(node, None)
            case core.Dispatch(body, arms):
                first = self.expr(body, tail)
                for label, _ in arms:  # nothing binds the variables of an arm that is never taken
                    for binder in label.binders:
                        self._scope.bind(binder)
                return control.dispatch(first, {label: self.expr(a, tail) for label, a in arms})
            case core.Jump(label):
                return lambda _: label
            case core.Test():
                return self._test(node)
            case core.Payload(whole, head):
                slot = self._scope.find(whole)
                if isinstance(head, core.Length):
                    return lambda frame: tuple(frame[slot])
                return lambda frame: frame[slot].args
            case core.Project(whole, index) | core.Read(whole, types.Field(index=index)):
                record = self.expr(whole)
                return lambda frame: record(frame)[index]
            case core.Write(whole, field, new):
                return control.write(m, self.expr(whole), field.index, self.expr(new))
            case core.Step(ref, amount):
                return control.step(m, self.expr(ref), amount)
            case core.Tuple():
                return self._tuple(node)
            case core.Construct(head, args):
                if isinstance(head, Constructor) and head in _PRIMITIVE:
                    return self._constant(_PRIMITIVE[head])
                if _is_foreign(head):
                    return _unknown_exception
                shape = self._shape(head)
                fresh = shape.rank is None  # an exception is no constant to OCaml
                return self._build(args, lambda items: Data(shape, tuple(items)), fresh)
            case core.ListLiteral(items, None):
                return self._build(items, linked)
            case core.ListLiteral(items, rest) if rest:
                return self._build((*items, rest), lambda each: linked(each[:-1], each[-1]))
            case core.ArrayLiteral(items):
                return self._build(items, Vector, fresh=True)
            case core.Delay(thunk):
                return self._build((thunk,), lambda made: Suspension(made[0]), fresh=True)
            case core.Interferes() | core.Unspecified():
                return self._constant(False)  # the guard or the `lazy` pattern is watched
            case core.While(condition, body):
                return control.while_loop(m, self.expr(condition), self.expr(body))
            case core.For(index_binder, start, end, upward, body):
                ends, slot = (self.expr(start), self.expr(end)), self._scope.bind(index_binder)
                return control.for_loop(m, slot, ends, upward, self.expr(body))
            case core.Try(body, caught, handler):
                first, slot = self.expr(body), self._scope.bind(caught)
                return control.handle(m, first, slot, self.expr(handler, tail), caught.span)
            case core.Raise(exception):
                return _raising(self.expr(exception))
            case core.Assert(condition, check):
                holds = self.expr(condition)
                fail = self._failing(check, "the assertion is false")
                return self._testing(check, control.assertion(m, holds, check, fail))
            case core.Fail(None):
                return control.unreachable
            case core.Fail(check, _, case) if check:
                missing = "no arm matches" + (f" `{case}`" if case.strip("_") else " the value")
                return self._failing(
                    check, missing if check.kind is Kind.MATCH else "it is reached"
                )
        assert isinstance(node, core.Unchecked)
        return self._unchecked(node)

    # Values

    def _constant(self, value: Value) -> Code:
        def constant(_: Frame) -> Value:
            return value

        self._constants[constant] = value
        return constant

    def _literal(self, node: core.Constant) -> Code:
        type = representation(node.type)
        name = type.decl.name if isinstance(type, Con) else ""
        value: Value = node.value
        self._m.odd_layouts |= mentions_words(type)
        if name == "float":
            value = float_value(str(value))
        self._literals[name, value] = None
        if isinstance(value, str):
            value = UNSPECIFIED if node.slack else LiteralText(value.encode("latin-1"))
        return self._constant(value)

    def _operands(self, nodes: Sequence[core.Expr]) -> Callable[[Frame], list[Value]]:
        return control.operands(self._m, [self.expr(node) for node in nodes])

    def _build(
        self, nodes: Sequence[core.Expr], make: Callable[[list[Value]], Value], fresh: bool = False
    ) -> Code:
        """Compiles an allocation. Constant immutable data is made once, which `==` can observe."""
        codes = [self.expr(node) for node in nodes]
        if not fresh and all(code in self._constants for code in codes):
            value = make([self._constants[code] for code in codes])
            if self._watched.isdisjoint(codes):
                return self._constant(value)
            checks = control.operands(self._m, codes)
            return self._watch(lambda frame: (checks(frame), value)[1], value)
        operands = control.operands(self._m, codes)
        return lambda frame: make(operands(frame))

    def _watch(self, code: Code, value: Value) -> Code:
        self._constants[code] = value
        self._watched.add(code)
        return code

    def _upheld(self, node: core.Expr, check: Check) -> Code:
        """Compiles a construction or a write of a type that declares an invariant. An immutable
        value is tested at once; a mutable record is unpacked until the client can see it."""
        m, program = self._m, self._program
        self._note(check)

        def uphold(value: Value) -> Value:
            if is_mutable_record(value):
                m.unpacked[id(value)] = value, m.failure(check, "")
            else:
                Claims(m, program, check).uphold(value)
            return value

        if isinstance(node, core.Write):
            record, value = self.expr(node.record), self.expr(node.value)
            return control.write(m, lambda frame: uphold(record(frame)), node.field.index, value)
        make = self._expr(node, tail=False)

        def made(frame: Frame) -> Value:
            return uphold(make(frame))

        return self._watch(made, self._constants[make]) if make in self._constants else made

    def _tuple(self, node: core.Tuple) -> Code:
        type = representation(node.type)
        if isinstance(type, Con):
            decl = type.decl
            mutable = any(field.mutable for field in decl.fields or ())
            return self._build(node.items, lambda fields: struct(decl, fields), mutable)
        order = self._program.orders.get(node)
        if order is None:
            return self._build(node.items, tuple)
        codes = [self.expr(item) for item in node.items]
        if _keeps_mutable_fields(node.items[0]):
            codes[1:] = [control.without_writes(self._m, code) for code in codes[1:]]
        return control.ordered(codes, order)

    def _function(self, node: core.Lambda, binder: Binder | None) -> Code:
        make, capture = self._closure(node, binder)

        def close(frame: Frame) -> Function:
            function = make()
            capture(function, frame)
            return function

        return close

    def _recursive(self, group: core.LetRec) -> Code:
        slots = [self._scope.bind(binder) for binder, _ in group.functions]
        closures = [self._closure(function, binder) for binder, function in group.functions]

        def close(frame: Frame) -> None:
            for slot, (make, _) in zip(slots, closures, strict=True):
                frame[slot] = make()
            for slot, (_, capture) in zip(slots, closures, strict=True):
                capture(frame[slot], frame)

        return close

    def _closure(self, node: core.Lambda, binder: Binder | None) -> Closure:
        outer, defining = self._scope, self._defining
        name = binder.name if binder else self._methods.get(node, "")
        early = len(node.params) if node in self._program.staged else 0
        node = self._program.staged.get(node, node)  # given them all, every version runs it alike
        scope = self._scope = Scope(outer, node.params)
        self._defining = [*defining, binder] if binder else defining
        body = self.expr(node.body, tail=True)
        if scope.goals:
            body = control.reaching(self._m, scope.goals, body)
        self._scope, self._defining = outer, defining
        arity = len(node.params)
        layout = Layout(name, (binder or node.params[0]).span, scope.slots)
        size = len(scope.slots) - arity
        captures = [(slot - arity, source) for slot, source in scope.captures]

        def capture(function: Value, frame: Frame) -> None:
            rest = function.rest
            for slot, source in captures:
                rest[slot] = frame[source]

        return lambda: Function(arity, body, [None] * size, layout, early), capture

    def _monitored(self, binder: Binder, value: Code, use: Check | None) -> Code:
        declared = binder.declared
        assert declared
        own = Check(Kind.SPEC, binder.span, binder.name, required_by=declared.span)
        own = self._specs.setdefault(binder.span, own)
        self._note(own)
        free = [(n, self._scope.find(b)) for n, b in declared.free.items() if self._scope.sees(b)]
        contract = Contract(self._m, self._program, own, use)
        return lambda frame: contract.monitor(
            declared.spec, value(frame), {name: frame[slot] for name, slot in free}
        )

    # Calls

    def _native(self, node: core.Use, span: Span | None) -> Function | None:
        assert isinstance(node.target, External)
        if node.check:
            self._note(node.check)
        self._m.odd_layouts |= mentions_words(node.type)
        code = natives.find(node.target, node.type)
        site = Site(node.target.name, node.check.span if node.check else span, node.check)
        return code and Function(natives.arity(code), self._testing(node.check, code), None, site)

    def _external(self, node: core.Use) -> Code:
        m, native = self._m, self._native(node, None)
        if native is None:
            assert isinstance(node.target, External)
            target, missing = node.target, _missing(node.target, node.check)
            return lambda _: m.passed(target, missing)
        return (lambda _: native) if native.arity else lambda _: native.code(m)

    def _apply(self, node: core.Apply, tail: bool) -> Code:
        m, callee, span = self._m, node.function, node.span
        if isinstance(callee, core.Use) and isinstance(callee.target, External):
            native = self._native(callee, span)
            if callee.target is DEFINE:
                self._name_method(*node.args[1:])
            if native and native.arity == len(node.args):
                return control.primitive(m, native, [self.expr(arg) for arg in node.args])
        operands, function = self._operands(node.args), self.expr(callee)
        finish = TailCall if tail else m.call

        def apply(frame: Frame) -> Value:
            args = operands(frame)
            return finish(function(frame), args, span)

        return apply

    def _name_method(self, name: core.Expr, value: core.Expr) -> None:
        """A method is a function of the object, which returns one of the other parameters."""
        assert isinstance(name, core.Constant)
        while isinstance(value, core.Lambda | core.Block):
            if isinstance(value, core.Lambda):
                self._methods[value] = "method " * (name.value != INITIALIZER) + str(name.value)
            value = value.body if isinstance(value, core.Lambda) else value.result

    def _unchecked(self, node: core.Unchecked) -> Code:
        m = self._m
        if node.span is None:
            return control.lazy_pattern(m, self.expr(node.uses[0]))
        if not node.runs:
            return lambda _: UNSPECIFIED
        if not is_library_argument(node.span):
            return _unsupported(node.span)
        uses = [use for use in node.uses if isinstance(use, core.Use)]
        members = [(use.target, self.expr(use)) for use in uses if isinstance(use.target, Binder)]

        def apply_functor(frame: Frame) -> None:
            for binder, value in members:
                hand_over(m, binder, value(frame))

        return apply_functor

    # Tests

    def _conditional(self, node: core.Cond, tail: bool) -> Code:
        arms = [(self.expr(test), self.expr(then, tail)) for test, then in node.branches]
        rest = node.otherwise
        if isinstance(rest, core.Cond) and isinstance(rest.branches[0][0], core.Interferes):
            arms[0] = control.without_writes(self._m, arms[0][0], unless=True), arms[0][1]
        otherwise = self.expr(rest, tail)
        first, self._branches = self._branches, self._branches + len(arms) + 1
        return control.conditional(self._m, arms, otherwise, first)

    def _compare(self, node: core.Compare) -> Code:
        m, name = self._m, node.operator
        left, right = self.expr(node.left), self.expr(node.right)
        if name in RELATIONS:
            holds = RELATIONS[name]

            def related(frame: Frame) -> bool:
                try:
                    y = right(frame)
                except Thrown as thrown:
                    m.probe(thrown, (left,), frame)
                    raise
                x = left(frame)
                return holds(x, y) if type(x) is int is type(y) else relate(m, name, x, y, node)

            return related
        combinations: dict[str, Callable[[Value, Value], Value]] = {
            "==": lambda x, y: identical(m, x, y, node, node.operands),
            "!=": lambda x, y: not identical(m, x, y, node, node.operands),
            "compare": lambda x, y: compare(m, x, y, node),
            "min": lambda x, y: x if relate(m, "<=", x, y, node) else y,
            "max": lambda x, y: x if relate(m, ">=", x, y, node) else y,
        }
        combine = combinations[name]
        operands = control.operands(m, (left, right))
        return lambda frame: combine(*operands(frame))

    def _test(self, node: core.Test) -> Code:
        m, slot, heads = self._m, self._scope.find(node.value), node.heads
        type = representation(node.value.type)
        name = type.decl.name if isinstance(type, Con) else ""
        if ranges := [(h.low, h.high) for h in heads if isinstance(h, core.Interval)]:
            self._literals.update({(name, end): None for ends in ranges for end in ends})
            return lambda frame: _in_ranges(m, frame[slot], ranges, node)
        if sizes := [(h.value, h.value) for h in heads if isinstance(h, core.Length)]:
            return lambda frame: _in_ranges(m, frame[slot].length, sizes, node)
        if texts := [head.value for head in heads if isinstance(head, core.Literal)]:
            values = [float_value(each) if name == "float" else each for each in texts]
            self._literals.update({(name, value): None for value in values})
            return lambda frame: (float if name == "float" else str)(frame[slot]) in values
        if isinstance(type, Con) and type.decl is types.BOOL:
            truths = [head is types.TRUE for head in heads]
            return lambda frame: frame[slot] in truths
        if any(map(_is_foreign, heads)):
            return _unknown_exception
        tags = {self._shape(head).tag for head in heads if isinstance(head, Constructor | core.Tag)}
        return lambda frame: frame[slot].shape.tag in tags

    def _failing(self, check: Check, message: str) -> Code:
        self._note(check)
        name = "Match_failure" if check.kind is Kind.MATCH else "Assert_failure"
        return lambda _: self._m.fail(check, message, name, *_PLACE)

    def _shape(self, head: Constructor | core.Tag) -> Shape:
        if isinstance(head, core.Tag):
            return shape_of_tag(head.name)
        self._exceptions += head.own
        return shape_of(head)


def _is_foreign(head: object) -> bool:
    return isinstance(head, Constructor) and head.foreign


def _unknown_exception(_: Frame) -> Value:
    raise Abandon("an exception is known only by a signature, so it may be any other")


def _keeps_mutable_fields(copy: core.Expr) -> bool:
    """Whether this is the first part of `{ r with ... }`, and reads what the rest may write."""
    kept = copy.result if isinstance(copy, core.Block) else None
    return isinstance(kept, core.Tuple) and any(isinstance(x, core.Read) for x in kept.items)


def _in_ranges(m: Machine, value: int, ranges: list[tuple[int, int]], place: core.Test) -> bool:
    holds = any(low <= value <= high for low, high in ranges)
    if m.tracing and type(value) is Symbolic:
        term = term_of(value)
        fact = terms.disjoin([integers.between(low, term, high) for low, high in ranges])
        m.note(fact if holds else terms.negate(fact), (place, holds))
    return holds


def _raising(exception: Code) -> Code:
    def throw(frame: Frame) -> None:
        raise Thrown(exception(frame))

    return throw


def _missing(value: External, check: Check | None) -> Value:
    """Stands in for a value with no native. Only using it abandons the run."""
    type, count = resolve(value.type), 0
    while isinstance(type, Arrow):
        type, count = resolve(type.result), count + 1
    if not count:
        return UNSPECIFIED

    def abandon(*_: Value) -> None:
        raise Abandon(f"the interpreter does not have `{value.name}`")

    return Function(count if value.declared and not check else 1, abandon)


def _unsupported(span: Span) -> Code:
    is_harmless = cache(lambda: is_inert(span))  # most such code is never reached

    def skip(_: Frame) -> Value:
        if not is_harmless():
            raise Abandon(f"`{span.snippet}` is not supported")
        return UNSPECIFIED

    return skip
