"""Which abstract types a caller can come by only through the program's exported values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from liquid.core import tree as core
from liquid.core.inlining import everything
from liquid.ml import types as ml
from liquid.ml.types import Arrow, Con, Product, Row, Type, TypeDecl, TypeVar, expand
from liquid.source import Span


def is_abstract(decl: TypeDecl) -> bool:
    """Whether a signature hides a definition that the program has."""
    if not isinstance(decl.hidden, Con) or decl.private or decl.constructors or decl.fields:
        return False
    own = decl.hidden.decl
    return bool(own.manifest or own.hidden or own.constructors or own.fields)


def abstract_uses(type: Type) -> Iterator[tuple[Con, int]]:
    """The abstract types that are written in a type, each with its variance there."""
    pending = [(type, ml.COVARIANT)]
    for part, variance in pending:
        match head := expand(part):
            case Con(decl, args):
                yield from [(head, variance)] if is_abstract(decl) else ()
                pending += [
                    (arg, _composed(variance, v))
                    for arg, v in zip(args, decl.variance, strict=True)
                ]
            case Arrow(_, param, result):
                pending += [(param, _composed(variance, ml.CONTRAVARIANT)), (result, variance)]
            case Product(items):
                pending += [(item, variance) for item in items]


def sealed_types(
    program: core.Program,
    entries: Sequence[Type],
    others: Sequence[Type],
    passed_on: Sequence[Type],
) -> set[TypeDecl]:
    """Those that an entry takes and some exported value gives, if they have no other way out.

    `passed_on` are the types of what is exported with no code in the program, and so is no entry.
    """
    uses = [use for type in entries for use in abstract_uses(type)]
    taken = {con.decl for con, variance in uses if variance & ml.CONTRAVARIANT}
    given = {con.decl for con, variance in uses if variance & ml.COVARIANT}
    given.update([con.decl for type in others if (con := final_result(type))])
    if not taken & given:
        return set()
    nodes = everything(program)
    if any(isinstance(node, core.Unknown) and node.span for node in nodes):
        return set()
    made = [node for node in nodes if isinstance(node, core.Construct)]
    thrown = [arg.type for n in made if _decl(n.type) is ml.EXN for arg in n.args]
    opened = [node for node in nodes if isinstance(node, core.Payload)]
    thrown += [node.type for node in opened if _decl(node.value.type) is ml.EXN]
    # A caller can coerce a private abbreviation, and a signature does not keep to what.
    private = [
        each
        for each in all_within(entries, reveal=False)
        if isinstance(each, Con) and each.decl.private and each.decl.hidden
    ]
    loose = {_kind(each) for each in all_within([*thrown, *private], reveal=True)}
    unchecked = [*passed_on, *[each.type for each in program.externals if not each.declared]]
    wrapped = {_decl(t) for t in all_within([*_wrappers(entries), *unchecked], reveal=False)}
    # To a caller, `F (X).t` is one type, however many times the functor is applied.
    copies = Counter(map(_origin, taken | given))
    # What is inferred of the order of a type variable's values is no use at `string`, say.
    narrowed = {
        con.decl
        for con, _ in uses
        if program.compared and not all(isinstance(expand(arg), TypeVar) for arg in con.args)
    }
    return {
        decl
        for decl in (taken & given) - wrapped - narrowed
        if _kind(ml.representation(Con(decl, decl.params))) not in loose
        and copies[_origin(decl)] == 1
    }


def final_result(type: Type) -> Con | None:
    """The abstract type that a value has, or a function gives in the end."""
    while isinstance(head := expand(type), Arrow):
        type = head.result
    return head if isinstance(head, Con) and is_abstract(head.decl) else None


def _origin(abstract: TypeDecl) -> Span | None:
    """Where the definition that it hides is written."""
    assert isinstance(abstract.hidden, Con)
    return abstract.hidden.decl.span


def _composed(outer: int, inner: int) -> int:
    if outer == ml.INVARIANT or inner not in (ml.COVARIANT, ml.CONTRAVARIANT):
        return ml.INVARIANT
    return ml.COVARIANT if outer == inner else ml.CONTRAVARIANT


def _wrappers(types: Iterable[Type]) -> list[Type]:
    """What lies in the records, variants and polymorphic variants that the types mention."""
    within = list(all_within(types, reveal=False))
    rows = [part for each in within if isinstance(each, Row) for part in ml.parts(each)]
    return [*rows, *[part for each in within for part in _definition(each, reveal=False)]]


def all_within(types: Iterable[Type], reveal: bool) -> Iterator[Type]:
    """With `reveal`, also what abstract types hide."""
    pending, seen = list(types), set[object]()
    for type in pending:
        head = ml.resolve(type)
        if head not in seen:
            seen.add(head)
            yield head
            pending += [*ml.parts(head), *_definition(head, reveal)]
            pending += [head.decl.manifest] if isinstance(head, Con) and head.decl.manifest else []


def _definition(type: Type, reveal: bool) -> list[Type]:
    if not isinstance(type, Con):
        return []
    decl = type.decl
    found = [field.type for field in decl.fields or ()]
    found += [arg for case in decl.constructors or () for arg in case.args]
    return [*found, decl.hidden] if decl.hidden and (reveal or decl.private) else found


def _decl(type: Type) -> TypeDecl | None:
    head = ml.resolve(type)
    return head.decl if isinstance(head, Con) else None


def _kind(type: Type) -> object:
    return type.decl if isinstance(type, Con) else type.__class__
