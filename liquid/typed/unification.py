"""Unification, generalisation and instantiation, with linked variables and levels.

A variable's level is the depth of the outermost `let` whose type mentions it, so a `let` may
generalise exactly the variables that are deeper than itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.graphs import reachable
from liquid.base.source import Span
from liquid.typed.errors import UnsupportedError, unsupported
from liquid.typed.printing import TypePrinter
from liquid.typed.types import (
    CONTRAVARIANT,
    GENERIC,
    WEAK,
    Arrow,
    Con,
    Doubt,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    expand,
    parts,
    resolve,
)

SIZE_LIMIT = 100_000  # a type can double at each `let`

Pairs = list[tuple[Type, Type]]


class Mismatch(Exception):
    pass


class Cycle(Mismatch):
    """A type would contain itself. OCaml allows that through a polymorphic variant."""

    def __init__(self, through_row: bool) -> None:
        self.through_row = through_row


class LessGeneral(Mismatch):
    """A variable that an annotation makes polymorphic would stand for a particular type."""


class TypeTooLarge(Exception):
    """A type, written out, has more than `SIZE_LIMIT` parts."""


def expect(actual: Type, expected: Type, span: Span, what: str = "expression") -> None:
    """Unifies, or else blames the expression or pattern at `span`."""
    try:
        unify(actual, expected)
    except Mismatch as mismatch:
        cyclic = isinstance(mismatch, Cycle)
        if isinstance(mismatch, Cycle) and mismatch.through_row:
            raise unsupported("undeclared recursive polymorphic variants", span) from None
        show = describe(actual, expected)
        message = f"this {what} has type {show[0]}, but {show[1]} is expected"
        message += cyclic * ": a type cannot contain itself"
        message += isinstance(mismatch, LessGeneral) * ": it is less general than an annotation"
        raise blame(message, span, actual, expected) from None


def blame(message: str, span: Span, *types: Type) -> InputError | UnsupportedError:
    """A type error, unless something in doubt in the types could account for it."""
    doubt = doubt_in(*types)
    return untypable(doubt, span) if doubt else InputError(message, span)


def doubt_in(*types: Type) -> Doubt | None:
    def inside(type: Type) -> Iterable[Type]:
        link = type.link if isinstance(type, TypeVar) else None
        return filter(None, [*parts(type), type.decl.manifest if isinstance(type, Con) else link])

    for type in reachable(reversed(types), inside):
        head = type.decl if isinstance(type, Con) else type
        if isinstance(head, TypeVar | TypeDecl) and head.doubt:
            return head.doubt
    return None


def untypable(doubt: Doubt, span: Span) -> UnsupportedError:
    return UnsupportedError(
        f"this cannot be typed, as it depends on {doubt.cause}", span, not doubt.hides
    )


def cast_doubt(doubt: Doubt, type: Type) -> None:
    """Attaches the doubt to each variable of the type that is not generalised."""
    for variable in variables_deeper_than(-1, type):
        if variable.level != GENERIC and not (variable.doubt and variable.doubt.hides):
            variable.doubt = doubt


def describe(*types: Type) -> list[str]:
    """Prints types for one message, with the same names for their variables."""
    printer = TypePrinter()
    for type in types:
        variables_deeper_than(0, type)  # checks the size
    return [printer.show(type) for type in types]


def unify(left: Type, right: Type, clashed: Pairs | None = None) -> None:
    """If there is a list for the parts that have `clashed`, it goes on past them."""
    pending: Pairs = []
    unfolded: Pairs = []
    for _ in range(SIZE_LIMIT):
        left, right = resolve(left), resolve(right)
        try:
            if left is right:
                pass
            elif isinstance(right, TypeVar) and not right.rigid:
                _bind(right, left)
            elif isinstance(left, TypeVar) and not left.rigid:
                _bind(left, right)
            elif not (isinstance(left, Con) and isinstance(right, Con)):
                if not met_before(left, right, unfolded):
                    _decompose(left, right, pending)
            elif left.decl.opaque and right.decl.opaque:
                if doubt := left.decl.doubt or right.decl.doubt:
                    cast_doubt(doubt, Product((left, right)))  # OCaml equates what is inside
            elif left.decl is right.decl:
                for at in _relevant_arguments(left, {}) if left.args else ():
                    pending.append((left.args[at], right.args[at]))
            elif not (_name_one_constant(left, right) or met_before(left, right, unfolded)):
                _decompose(left, right, pending)
        except Mismatch:
            if clashed is None:
                raise
            clashed.append((left, right))
        if not pending:
            return
        left, right = pending.pop()
    raise TypeTooLarge


def _name_one_constant(left: Type, right: Type) -> bool:
    """Whether both abbreviate one type that has no arguments, as most of a signature's do."""
    left, right = expand(left), expand(right)
    if isinstance(left, Con) and isinstance(right, Con):
        return left.decl is right.decl and not left.args
    return False


def _hides_a_type(type: Type) -> bool:
    return isinstance(type, Con) and bool(type.decl.manifest or type.decl.hidden)


def clashes(left: Type, right: Type) -> Pairs:
    """Unifies all that can be unified, and returns the rest."""
    unify(left, right, found := Pairs())
    return found


def met_before(left: Type, right: Type, unfolded: Pairs) -> bool:
    """Whether this pair is being compared already, as happens in recursive polymorphic variants."""
    if not (_hides_a_type(left) or _hides_a_type(right)):
        return False
    for first, second in unfolded:
        if _identical(left, first) and _identical(right, second):
            return True
    unfolded.append((left, right))
    return False


def _identical(left: Type, right: Type) -> bool:
    left, right = resolve(left), resolve(right)
    if left is right:
        return True
    if isinstance(left, Con) and isinstance(right, Con):
        return left.decl is right.decl and all(map(_identical, left.args, right.args))
    match left, right:
        case Arrow(), Arrow():
            alike = left.label == right.label
        case Product(), Product():
            alike = len(left.items) == len(right.items)
        case Row(tags, rest=None), Row(rest=None):
            shapes = [[(tag, not arg) for tag, arg in each.items()] for each in (tags, right.tags)]
            alike = shapes[0] == shapes[1]
        case _:
            alike = False
    return alike and all(map(_identical, parts(left), parts(right)))


def _relevant_arguments(type: Con, known: dict[TypeDecl, Sequence[int]]) -> Sequence[int]:
    """The positions of the arguments that are left once all abbreviations are expanded.

    Variances do not tell: a signature's type has the declared one, whatever it turns out to be.
    """
    decl = type.decl
    if not (decl.manifest and type.args):
        return range(len(type.args))

    def inside(part: Type) -> Iterable[Type]:
        if isinstance(part, Con):
            return [resolve(part.args[at]) for at in _relevant_arguments(part, known)]
        return map(resolve, parts(part))

    if decl not in known:
        known[decl] = range(len(type.args))  # it may recur, through a row
        left = set(reachable([resolve(decl.manifest)], inside))
        known[decl] = [at for at, param in enumerate(decl.params) if resolve(param) in left]
    return known[decl]


def _decompose(named_left: Type, named_right: Type, pending: Pairs) -> None:
    left, right = expand(named_left), expand(named_right)
    if isinstance(left, Arrow) and isinstance(right, Arrow) and left.label == right.label:
        pending += (left.result, right.result), (left.param, right.param)
    elif isinstance(left, Product) and isinstance(right, Product):
        if len(left.items) != len(right.items):
            raise Mismatch
        pending += zip(left.items[::-1], right.items[::-1], strict=True)
    elif isinstance(left, Row) and isinstance(right, Row):
        _merge_rows(left, right, named_right if left.rest else named_left, pending)
    elif left is named_left and right is named_right:
        raise LessGeneral if TypeVar in (type(left), type(right)) else Mismatch
    else:
        pending.append((left, right))


def _merge_rows(left: Row, right: Row, name: Type, pending: Pairs) -> None:
    """The result allows the tags that both allow, and requires those that either requires.

    If one side is fixed, it is the result, and `name` is how it was written.
    """
    if left.rest and left.rest is right.rest:
        return
    tags = {
        tag: payload
        for tag, payload in (left.tags | right.tags).items()
        if (tag in left.tags or not left.closed) and (tag in right.tags or not right.closed)
    }
    closed, required = left.closed or right.closed, left.required | right.required
    if not required <= tags.keys() or (closed and not tags):
        raise Mismatch
    for tag, first in left.tags.items():
        if tag in right.tags:
            second = right.tags[tag]
            if first and second:
                pending.append((first, second))
            elif first or second:
                raise Mismatch
    merged = name
    if left.rest and right.rest:
        fixed = closed and len(required) == len(tags)
        merged = Row(tags, closed, required, None if fixed else TypeVar(left.rest.level))
    for rest in left.rest, right.rest:
        if rest:
            _bind(rest, merged)


def _bind(variable: TypeVar, type: Type) -> None:
    if isinstance(type, TypeVar):
        if variable.level < type.level:
            type.level = variable.level
        if variable.name and not type.rigid:
            type.name = variable.name
    elif not isinstance(type, Con) or type.args:
        for other in variables_deeper_than(variable.level - 1, type):
            if other is not variable:
                other.level = variable.level
            elif (expanded := expand(type)) is not type:
                return unify(variable, expanded)
            else:
                raise Cycle(_occurs_in_row(variable, type))
    if variable.doubt:
        cast_doubt(variable.doubt, type)
    variable.link = type
    return None


def _occurs_in_row(variable: TypeVar, type: Type) -> bool:
    type = resolve(type)
    if isinstance(type, Row) or (isinstance(type, Con) and may_close_a_cycle(type.decl)):
        return variable in variables_deeper_than(-1, type)
    return any(_occurs_in_row(variable, part) for part in parts(type))


def may_close_a_cycle(decl: TypeDecl) -> bool:
    """Whether OCaml may let a type contain itself as an argument of this one."""
    if not decl.manifest:
        return decl.doubt is not None
    within = reachable([decl.manifest], lambda type: parts(resolve(type)))
    return 0 in decl.variance or any(isinstance(type, Row) for type in within)


def variables_deeper_than(level: int, type: Type) -> dict[TypeVar, None]:
    """The unlinked variables above that level, in order of first occurrence."""
    found: dict[TypeVar, None] = {}
    pending = [type]
    for _ in range(SIZE_LIMIT):
        if not pending:
            return found
        type = pending.pop()
        if type.__class__ is Con:
            if type.args:
                pending += type.args[::-1]
        elif type.__class__ is TypeVar:
            if type.link:
                pending.append(type.link)
            elif type.level > level:
                found[type] = None
        elif type.__class__ is Arrow:
            pending += type.result, type.param
        else:
            pending += parts(resolve(type))[::-1]
    raise TypeTooLarge


def weaken(type: Type, level: int, unfolded: tuple[TypeDecl, ...] = ()) -> None:
    """The relaxed value restriction: only covariant variables stay deep enough to generalise."""
    type = resolve(type)
    unsafe: Collection[Type] = ()
    safe: Collection[Type] = parts(type)
    if isinstance(type, Arrow):
        unsafe, safe = (type.param,), (type.result,)
    elif isinstance(type, TypeVar) and type.doubt and level != WEAK:
        unsafe = (type,)  # what unknown code yields is then one value, which a test can tell about
    elif isinstance(type, Con) and type.args:
        expanded = expand(type)
        if expanded is not type and type.decl not in unfolded:  # it may recur, through a row
            safe, unfolded = (expanded,), (*unfolded, type.decl)
        else:
            variances = zip(type.args, type.decl.variance, strict=True)
            unsafe = [arg for arg, variance in variances if variance & CONTRAVARIANT]
            if doubt := type.decl.doubt:  # it may be covariant
                cast_doubt(Doubt(doubt.cause, hides=False), type)
    for part in unsafe:
        for variable in variables_deeper_than(level, part):
            variable.level = level
    for part in safe:
        weaken(part, level, unfolded)


def fresh_instance(decl: TypeDecl, level: int) -> Con:
    return Con(decl, tuple([TypeVar(level) for _ in decl.params]))


def still_general(variables: Collection[Type], level: int) -> bool:
    """Whether unification has left the variables distinct, unknown and deeper than `level`."""
    images = {expand(variable) for variable in variables}
    return len(images) == len(variables) and all(
        isinstance(image, TypeVar) and image.level > level for image in images
    )
