"""Compiling a match to a decision tree, which tests each part of the value at most once.

OCaml may read a mutable part more than once, and at any time in the match. That shows only if a
guard or a `lazy` pattern writes it. From then on the match is *loose*: each test and each variable
has a read of its own, which may yield any value that the place ever holds.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from liquid.base.diagnostics import InputError
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.core import tree as core
from liquid.core.datatypes import decl_of
from liquid.core.polymorphism import Polymorphism
from liquid.syntax.literals import float_value
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.primitives import CAST, is_same_in_a_run
from liquid.typed.tree import Binder, Pattern
from liquid.typed.type_identity import is_possible
from liquid.typed.types import Con, Constructor, Field, Product, Type, at_instance, representation
from liquid.typed.walk import nodes

MAX_BRANCHES = 20_000
_ANY_TIME: core.Statement = core.Let(None, core.Unspecified(Con(ml.UNIT)))

Arm = tuple[Pattern, core.Expr | None, core.Label]  # with its guard, and where its body is
Leaf = Callable[[str], core.Expr]  # makes a leaf of the tree, given an example of a value there


class Case(Record):
    """What is left to test of one arm, and the variables that it has bound so far."""

    tests: dict[Binder, Pattern]
    bindings: tuple[tuple[Binder, Binder], ...]
    guard: core.Expr | None
    label: core.Label
    unread: tuple[tuple[core.Expr, Pattern], ...] = ()  # casts, and a loose match's mutable parts


def binders_of(pattern: Pattern) -> list[Binder]:
    match pattern:
        case typed.PAny():
            return []
        case typed.PBind():
            return [pattern.binder, *binders_of(pattern.pattern)]
        case typed.POr():
            return binders_of(pattern.alternatives[0])
    return [binder for inner in _subpatterns(pattern) for binder in binders_of(inner)]


def _mutable_parts(pattern: Pattern) -> list[tuple[Field | None, Pattern]]:
    """The mutable fields that matching reads, with None for an array's elements, and what it
    matches each against."""
    found: list[tuple[Field | None, Pattern]] = []
    for node in nodes(pattern):
        if isinstance(node, typed.PRecord):
            found += [(field, inner) for field, inner in node.fields if field.mutable]
        elif isinstance(node, typed.PArray):
            found += [(None, inner) for inner in node.items]
    return [(place, inner) for place, inner in found if not isinstance(inner, typed.PAny)]


def has_constructor(pattern: Pattern) -> bool:
    return any(isinstance(node, typed.PConstruct) for node in nodes(pattern))


def is_inert(pattern: Pattern) -> bool:
    """Whether matching can neither fail, nor read or run anything."""
    match pattern:
        case typed.PAny():
            return True
        case typed.PBind(_, inner) | typed.PCast(inner):
            return is_inert(inner)
        case typed.PRecord(fields):
            return all(not field.mutable and is_inert(inner) for field, inner in fields)
        case typed.PConstruct(constructor, args):
            return _is_only_case(constructor) and all(map(is_inert, args))
        case typed.PTuple(items):
            return all(map(is_inert, items))
    return False


class Compiler:
    """`unmatched` makes the leaf for values that no arm takes. `gone_wrong` makes the one for a
    part that is taken out of a value that does not have it."""

    def __init__(
        self, value: Binder, type: Type, unmatched: Leaf, gone_wrong: Leaf, uses: Polymorphism
    ) -> None:
        self._scrutinee, self._span, self._type = value, value.span, type
        self._unmatched, self._gone_wrong = unmatched, gone_wrong
        self._polymorphism = uses
        self._retries: dict[core.Label, tuple[core.Expr, core.Expr]] = {}
        self._loose = False
        self._forces = False  # whether it has a `lazy` pattern, which OCaml may force on any path
        self._tested: dict[core.Label, set[Field | None]] = {}  # before each arm tests them
        self._branches = 0
        self._found: dict[Binder, tuple[str, Sequence[Binder]]] = {}  # on the way to this node

    def compile(self, arms: Sequence[Arm]) -> core.Expr:
        start = [(Case({}, (), guard, label), pattern) for pattern, guard, label in arms]
        cases = [_extend(case, [(self._scrutinee, pattern)]) for case, pattern in start]
        parts = [_mutable_parts(pattern) for pattern, _, _ in arms]
        self._forces = any(isinstance(n, typed.PLazy) for arm in arms for n in nodes(arm[0]))
        tested: set[Field | None] = set()
        for case, own in zip(cases, parts, strict=True):
            tests = Counter([place for place, inner in own if _may_fail(inner)])
            # A `lazy` pattern may write between two alternatives of one arm.
            twice = {place for place in tests if tests[place] > 1 and self._forces}
            self._tested[case.label] = tested | twice
            tested = tested.union(tests)
        restarts: list[tuple[core.Label, core.Expr]] = []
        places: dict[Field | None, None] = {}  # that the later arms read
        for index, (_, guard, label) in reversed(list(enumerate(arms))):
            if guard and places:
                restarts.insert(0, (core.Label(()), self._loosely(cases[index + 1 :])))
                interferes = core.Interferes(guard, tuple(places))
                self._retries[label] = interferes, core.Jump(restarts[0][0], self._type)
            places.update({place: None for place, _ in parts[index]})
        tree = self._tree(cases)
        if self._forces and places:
            either = core.Unspecified(), self._loosely(cases)
            tree = core.Cond((either,), tree, self._type)
        return core.Dispatch(tree, tuple(restarts), self._type) if restarts else tree

    def _loosely(self, cases: list[Case]) -> core.Expr:
        self._loose = True
        tree = self._tree(cases)
        self._loose = False
        return tree

    def _tree(self, cases: list[Case]) -> core.Expr:
        self._branches += 1
        if self._branches > MAX_BRANCHES:
            raise InputError(f"this match has more than {MAX_BRANCHES} cases", self._span)
        forced = [_ANY_TIME] * self._forces
        if not cases:
            return core.block(forced, self._unmatched(self._example(self._scrutinee, nested=False)))
        first = cases[0]
        if not first.tests:
            lets: list[core.Statement] = [core.Let(x, core.use(at)) for x, at in first.bindings]
            return core.block(lets + forced, (self._read if first.unread else self._leaf)(cases))
        value = next(iter(first.tests))
        cases = [each for case in cases for each in _alternatives(case, value)]
        if value not in cases[0].tests:
            return self._tree(cases)
        patterns = [case.tests[value] for case in cases if value in case.tests]
        if isinstance(patterns[0], typed.PTuple | typed.PRecord | typed.PLazy):
            return self._open(value, patterns, cases)
        named = [each.constructor for each in patterns if isinstance(each, typed.PConstruct)]
        if any(each.foreign for each in named):
            return self._ask(value, named[0], cases)
        return self._switch(value, patterns, cases)

    def _leaf(self, cases: list[Case]) -> core.Expr:
        first = cases[0]
        leaf = core.Jump(first.label, self._type)
        if not first.guard:
            return leaf
        # A failed guard skips the arm's other alternatives too.
        rest = self._tree([case for case in cases if case.label is not first.label])
        retry = self._retries.get(first.label)
        if retry and not self._loose:
            rest = core.Cond((retry,), rest, self._type)
        # A later arm may see the data as they are before the guard, so it is asked here too.
        before: list[core.Statement] = [core.Let(None, retry[0])] if retry else []
        return core.block(before, core.Cond(((first.guard, leaf),), rest, self._type))

    def _read(self, cases: list[Case]) -> core.Expr:
        """Matches a mutable part for the first case alone.

        OCaml leaves out the cases that an earlier test has ruled out, so a later one may go either
        way, whatever the part holds. If what it takes out is not there, the run has gone wrong.
        """
        first, outer = cases[0], self._unmatched
        (read, pattern), *unread = first.unread
        failed, failures = core.Label(()), list[str]()

        def fail(example: str) -> core.Expr:
            failures.append(example)
            return core.Jump(failed, self._type)

        def matching(pattern: Pattern, then: core.Expr) -> core.Expr:
            part, label = Binder("", read.type, self._span), core.Label(tuple(binders_of(pattern)))
            self._tested[label] = self._tested[first.label]
            tree = self._tree([_extend(Case({}, (), None, label), [(part, pattern)])])
            timing = [_ANY_TIME] * isinstance(read, core.Read | core.Project)
            steps = [*timing, core.Let(part, read), *timing]
            return core.block(steps, core.Dispatch(tree, ((label, then),), self._type))

        self._unmatched = fail
        tree = self._tree([replaced(first, bindings=(), unread=tuple(unread))])
        place = read.field if isinstance(read, core.Read) else None
        if place in self._tested[first.label] and _may_fail(pattern):
            self._unmatched = self._gone_wrong
            passes = core.Unspecified(), matching(_without_plain_test(pattern), tree)
            tree = core.Cond((passes,), fail(""), self._type)
        else:
            tree = matching(pattern, tree)
        self._unmatched = outer
        if not failures:
            return tree
        return core.Dispatch(tree, ((failed, self._tree(cases[1:])),), self._type)

    def _ask(self, value: Binder, head: Constructor, cases: list[Case]) -> core.Expr:
        """Tests for one exception. The cases for others stay, since two names may be for one."""
        outer = self._found.get(value)
        matched = self._under(value, head, cases)
        self._found[value] = outer or ("_", ())
        otherwise = self._tree([case for case in cases if _is_undecided(case, value, head)])
        if not outer:
            self._found.pop(value, None)
        return core.Cond(((core.Test(value, (head,)), matched),), otherwise, self._type)

    def _open(self, value: Binder, patterns: list[Pattern], cases: list[Case]) -> core.Expr:
        """Takes apart a tuple, a record or a lazy value, which needs no test."""
        type, whole = representation(value.type), core.use(value)
        reads: dict[Hashable, core.Expr] = {}
        if isinstance(type, Product):
            reads = {i: core.Project(whole, i, item) for i, item in enumerate(type.items)}
        elif isinstance(type, Con) and isinstance(patterns[0], typed.PLazy):
            # OCaml does not fix when it is forced, so nothing may be learnt from the forcing.
            self._polymorphism.break_parametricity(type)
            reads = {0: core.Unchecked((whole,), type.args[0])}
        elif isinstance(type, Con):
            self._polymorphism.pack(type, type)
            for field in {key: None for pattern in patterns for key in _keyed(pattern)}:
                assert isinstance(field, Field)
                reads[field] = get_field(whole, field, at_instance(field.type, type), self._span)
        apart = {k: r for k, r in reads.items() if self._loose and isinstance(r, core.Read)}
        parts = {k: Binder("", r.type, self._span) for k, r in reads.items() if k not in apart}
        opened = [_opened(case, value, parts, apart) for case in cases]
        self._found[value] = ("," if isinstance(type, Product) else "_", list(parts.values()))
        return core.block([core.Let(parts[key], reads[key]) for key in parts], self._tree(opened))

    def _switch(self, value: Binder, patterns: list[Pattern], cases: list[Case]) -> core.Expr:
        heads = _Heads(patterns)
        selected: dict[core.Head, list[Case]] = {head: [] for head in heads.all}
        for case in cases:
            for head in heads.of(case.tests[value]) if value in case.tests else heads.all:
                selected[head].append(case)
        # Heads with no payload share a test if they lead the same way.
        groups: dict[Hashable, list[core.Head]] = {}
        for head, chosen in selected.items():
            way = tuple(
                (case.label, case.bindings, case.unread, *_without(case, value).items())
                for case in chosen
            )
            groups.setdefault(head if _payload_types(head, value) else way, []).append(head)
        branches = [
            (core.Test(value, tuple(group)), self._under(value, group[0], selected[group[0]]))
            for group in groups.values()
        ]
        missing = _missing(heads.all, value.type)
        if missing is None and _leaves_out_cases(heads.all):
            otherwise: core.Expr = core.Fail(None, self._type)  # the type rules the others out
        elif missing is None:
            _, otherwise = branches.pop()
        else:
            self._found[value] = (missing, ())
            otherwise = self._tree([case for case in cases if value not in case.tests])
        self._found.pop(value, None)
        return core.Cond(tuple(branches), otherwise, self._type) if branches else otherwise

    def _under(self, value: Binder, head: core.Head, cases: list[Case]) -> core.Expr:
        types = _payload_types(head, value)
        if self._loose and isinstance(head, core.Length):
            whole = core.Payload(value, head, Product(types))
            reads = {i: core.Project(whole, i, type) for i, type in enumerate(types)}
            return self._tree([_opened(case, value, {}, reads) for case in cases])
        payload = Binder("", Product(types), self._span)
        parts = [Binder("", type, self._span) for type in types]
        self._polymorphism.pack(value.type, payload.type)
        lets: list[core.Statement] = [core.Let(payload, core.Payload(value, head, payload.type))]
        for index, part in enumerate(parts):
            lets.append(core.Let(part, core.Project(core.use(payload), index, part.type)))
        self._found[value] = (_spelling(head), parts)
        by_index: dict[Hashable, Binder] = dict(enumerate(parts))
        if isinstance(head, core.Tag) and types:
            cases = [self._with_payload_at(types[0], value, case) for case in cases]
        opened = [
            case if _is_undecided(case, value, head) else _opened(case, value, by_index, {})
            for case in cases
        ]
        return core.block(lets if parts else [], self._tree(opened))

    def _with_payload_at(self, type: Type, value: Binder, case: Case) -> Case:
        """Casts the payload of a tag, if its pattern has another type than its row gives it."""
        tag = case.tests.get(value)
        if not (isinstance(tag, typed.PTag) and tag.arg and tag.type):
            return case
        if is_same_in_a_run(type, tag.type):
            return case
        self._polymorphism.break_parametricity(Product((type, tag.type)))
        cast = typed.PTag(tag.tag, typed.PCast(tag.arg, type, tag.type))
        return replaced(case, tests={**case.tests, value: cast})

    def _example(self, value: Binder, nested: bool) -> str:
        head, parts = self._found.get(value, ("_", ()))
        args = [self._example(part, nested=True) for part in parts]
        if head == "_" or not args:
            return head
        if head in (",", "[||]"):
            return f"({', '.join(args)})" if head == "," else f"[|{'; '.join(args)}|]"
        if head == "::":
            tail = self._example(parts[1], nested=False)
            if tail.startswith("["):
                return f"[{args[0]}{'' if tail == '[]' else '; '}{tail[1:]}"
            text = f"{args[0]} :: {tail}"
        else:
            text = f"{head} {args[0]}" if len(args) == 1 else f"{head} ({', '.join(args)})"
        return f"({text})" if nested else text


def get_field(record: core.Expr, field: Field, type: Type, span: Span) -> core.Expr:
    if field.mutable:
        return core.Read(record, field, type, span)
    return core.Project(record, field.index, type)


class _Heads:
    """The distinct heads in a column of patterns. Overlapping ranges are cut into disjoint ones."""

    def __init__(self, patterns: list[Pattern]) -> None:
        ranges = [bounds for pattern in patterns if (bounds := _range(pattern))]
        self._cuts = sorted({cut for low, high in ranges for cut in (low, high + 1)})
        self._pieces = [core.Interval(low, after - 1) for low, after in pairwise(self._cuts)]
        self._others: dict[Hashable, core.Head] = {}
        self.all = list({head: None for pattern in patterns for head in self.of(pattern)})

    def of(self, pattern: Pattern) -> Sequence[core.Head]:
        if bounds := _range(pattern):
            cuts = self._cuts
            return self._pieces[bisect_left(cuts, bounds[0]) : bisect_left(cuts, bounds[1] + 1)]
        match pattern:
            case typed.PConstruct(constructor):
                return [constructor]
            case typed.PTag(name):
                return [self._others.setdefault(name, core.Tag(name))]
            case typed.PArray(items):
                return [self._others.setdefault(len(items), core.Length(len(items)))]
        assert isinstance(pattern, typed.Constant)
        text = str(pattern.value)
        key = float_value(text) if decl_of(pattern.type) is ml.FLOAT else text
        return [self._others.setdefault(key, core.Literal(text))]


def _range(pattern: Pattern) -> tuple[int, int] | None:
    if isinstance(pattern, typed.PRange):
        return min(pattern.low, pattern.high), max(pattern.low, pattern.high)
    if isinstance(pattern, typed.Constant) and isinstance(pattern.value, int):
        return pattern.value, pattern.value
    return None


def _extend(case: Case, tests: list[tuple[Binder, Pattern]], done: Binder | None = None) -> Case:
    bindings, pending, unread = list(case.bindings), {}, list(case.unread)
    for value, pattern in tests:
        while isinstance(pattern, typed.PBind):
            bindings.append((pattern.binder, value))
            pattern = pattern.pattern
        if isinstance(pattern, typed.PCast):  # the value has that type only once the rest match
            unread.append((_cast(value, pattern.type), pattern.pattern))
        elif not isinstance(pattern, typed.PAny):
            pending[value] = pattern
    remaining = pending | _without(case, done)
    return Case(remaining, tuple(bindings), case.guard, case.label, tuple(unread))


def _cast(value: Binder, type: Type) -> core.Expr:
    if is_same_in_a_run(value.type, type):
        return core.use(value)
    function = core.Use(CAST, (value.type, type), ml.Arrow("", value.type, type))
    return core.Apply(function, (core.use(value),), type, value.span)


def _opened(
    case: Case, value: Binder, parts: Mapping[Hashable, Binder], reads: Mapping[Any, core.Expr]
) -> Case:
    """The case once the value is taken apart. `parts` are read already, and `reads` not yet."""
    if value not in case.tests:
        return case
    inner = _keyed(case.tests[value]).items()
    unread = [(reads[k], p) for k, p in inner if k in reads and not isinstance(p, typed.PAny)]
    case = replaced(case, unread=(*case.unread, *unread)) if unread else case
    return _extend(case, [(parts[key], p) for key, p in inner if key in parts], value)


def _may_fail(pattern: Pattern) -> bool:
    return any(
        isinstance(node, typed.Constant | typed.PRange | typed.PTag | typed.PArray)
        or (isinstance(node, typed.PConstruct) and not _is_only_case(node.constructor))
        for node in nodes(pattern)
    )


def _is_only_case(constructor: Constructor) -> bool:
    return len(constructor.owner.constructors or ()) == 1


def _without_plain_test(pattern: Pattern) -> Pattern:
    """Replaces a test like `Some _` or `0` by `_`, since it takes nothing out of the value."""
    if isinstance(pattern, typed.PBind):
        return typed.PBind(pattern.binder, _without_plain_test(pattern.pattern))
    inner = _subpatterns(pattern)
    if isinstance(pattern, typed.POr):
        inner = [_without_plain_test(each) for each in pattern.alternatives]
    return typed.PAny() if all(isinstance(each, typed.PAny) for each in inner) else pattern


def _without(case: Case, value: Binder | None) -> dict[Binder, Pattern]:
    return {other: pattern for other, pattern in case.tests.items() if other is not value}


def _is_undecided(case: Case, value: Binder, head: core.Head) -> bool:
    """Whether the case asks nothing of the value, or asks for another constructor."""
    pattern = case.tests.get(value)
    return not pattern or (
        isinstance(pattern, typed.PConstruct) and pattern.constructor is not head
    )


def _alternatives(case: Case, value: Binder) -> list[Case]:
    pattern = case.tests.get(value)
    if not isinstance(pattern, typed.POr):
        return [case]
    split = [_extend(case, [(value, each)], value) for each in pattern.alternatives]
    return [each for alternative in split for each in _alternatives(alternative, value)]


def _subpatterns(pattern: Pattern) -> Sequence[Pattern]:
    match pattern:
        case typed.PTuple(items) | typed.PConstruct(_, items) | typed.PArray(items):
            return items
        case typed.PRecord(fields):
            return [inner for _, inner in fields]
        case typed.PTag(_, only) | typed.PLazy(only) | typed.PCast(only) if only:
            return [only]
    return ()


def _keyed(pattern: Pattern) -> dict[Hashable, Pattern]:
    if isinstance(pattern, typed.PRecord):
        return dict(pattern.fields)
    return dict(enumerate(_subpatterns(pattern)))


def _payload_types(head: core.Head, value: Binder) -> tuple[Type, ...]:
    match head, representation(value.type):
        case Constructor(args=args), Con() as type:
            return tuple(at_instance(arg, type) for arg in args)
        case core.Length(count), Con(_, (element,)):
            return (element,) * count
        case core.Tag(name), ml.Row(tags) if payload := tags.get(name):
            return (payload,)
    return ()


def _missing(heads: list[core.Head], type: Type) -> str | None:
    """A head that is not among these, as OCaml text."""
    match heads[0], representation(type):
        case Constructor(owner=owner), _ if owner is not ml.EXN:
            present = set(heads)
            absent = [
                e for e in owner.constructors or () if e not in present and is_possible(e, type)
            ]
            if not absent:
                return None
            name = absent[0].name
            return "_ :: _" if name == "::" else f"{name} _" if absent[0].args else name
        case core.Tag(), ml.Row(tags, True):
            named = {head.name for head in heads if isinstance(head, core.Tag)}
            return next((f"`{tag}" for tag in tags if tag not in named), None)
    return "_"


def _leaves_out_cases(heads: Sequence[core.Head]) -> bool:
    return isinstance(heads[0], Constructor) and len(heads) < len(heads[0].owner.constructors or ())


def _spelling(head: core.Head) -> str:
    match head:
        case Constructor(name):
            return name
        case core.Tag(name):
            return f"`{name}"
    return "[||]" if isinstance(head, core.Length) else "_"
