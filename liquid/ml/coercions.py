"""The typing rule of `(e :> t)`: subtyping of ML types."""

from __future__ import annotations

from liquid.base.source import Span
from liquid.ml.casts import may_be_equal
from liquid.typed import tree as typed
from liquid.typed.primitives import CAST, call, cast
from liquid.typed.scope import Scope
from liquid.typed.types import (
    CONTRAVARIANT,
    COVARIANT,
    INVARIANT,
    Arrow,
    Con,
    Doubt,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    expand,
    is_opaque,
    parts,
    resolve,
)
from liquid.typed.unification import (
    Pairs,
    blame,
    clashes,
    describe,
    fresh_instance,
    met_before,
    variables_deeper_than,
)

_RECURS = Doubt("the type that OCaml gives what is coerced to a recursive type", hides=False)


def coerce(found: typed.Expr, target: Type, scope: Scope, span: Span) -> typed.Expr:
    shown = describe(found.type, target)
    subtyping = _Subtyping(scope.level)
    subtyping.relate(found.type, target, ())
    if not all(scope.compiled and may_be_equal(*pair) for pair in subtyping.clashed):
        raise blame(f"{shown[0]} is not a subtype of {shown[1]}", span, found.type, target)
    if isinstance(found, typed.Fun):  # a default may be put off through it, so it stays in sight
        return call(CAST, (found.type, target), (found,), found.span)
    return cast(found, target)


class _Subtyping:
    """Makes one type a subtype of another. As in OCaml, what is not yet known of either takes the
    shape of the other, but a polymorphic variant keeps the freedom to have fewer tags, or more."""

    def __init__(self, level: int) -> None:
        self._level = level
        self._unfolded: Pairs = []
        self.clashed: Pairs = []

    def relate(self, sub: Type, sup: Type, around: tuple[TypeDecl, ...]) -> None:
        """`around` has the abbreviations that are being unfolded."""
        sub, sup = resolve(sub), resolve(sup)
        if sub is sup or met_before(sub, sup, self._unfolded):
            return
        named = [each.decl for each in (sub, sup) if isinstance(each, Con) and each.decl.manifest]
        left, right = expand(sub), expand(sup)
        for unknown, known, head in (left, sup, right), (right, sub, left):
            if isinstance(unknown, TypeVar):
                if any(decl in around for decl in named):
                    unknown.doubt = unknown.doubt or _RECURS
                elif not unknown.rigid and unknown not in variables_deeper_than(-1, known):
                    self._equate(unknown, self._shape_of(head) or known)
                    break
        self._relate_heads(expand(sub), expand(sup), (*around, *named))

    def _relate_heads(self, sub: Type, sup: Type, around: tuple[TypeDecl, ...]) -> None:
        match sub, sup:
            case Arrow(), Arrow() if sub.label == sup.label:
                self.relate(sup.param, sub.param, around)
                self.relate(sub.result, sup.result, around)
            case Product(items), Product(others) if len(items) == len(others):
                for pair in zip(items, others, strict=True):
                    self.relate(*pair, around)
            case Con(decl), Con() if decl is sup.decl and not decl.opaque:
                for mine, theirs, variance in zip(sub.args, sup.args, decl.variance, strict=True):
                    if variance == INVARIANT:
                        self._equate(mine, theirs)
                    elif variance == COVARIANT:
                        self.relate(mine, theirs, around)
                    elif variance == CONTRAVARIANT:
                        self.relate(theirs, mine, around)
            case Con(decl), _ if decl.coerces_to and not isinstance(sup, TypeVar):
                self.relate(at_instance(decl.coerces_to, sub), sup, around)
            case Row(), Row() if not (sub.rest and sup.rest) or _is_within(sub, sup):
                if not sub.rest:
                    self._equate(sup, self._row(sub, closed=False))
                elif not _is_within(sub, sup):
                    self._equate(sub, self._row(sup, closed=True))
                self._relate_payloads(expand(sub), expand(sup), around)
            case _:
                self._equate(sub, sup)

    def _relate_payloads(self, sub: Type, sup: Type, around: tuple[TypeDecl, ...]) -> None:
        assert isinstance(sub, Row) and isinstance(sup, Row)
        for tag, mine in sub.tags.items():
            if mine and (theirs := sup.tags.get(tag)):
                self.relate(mine, theirs, around)

    def _shape_of(self, head: Type) -> Type | None:
        """A type with the same head and unknown parts. None if the two may as well be equal."""
        match head:
            case Arrow(label):
                return Arrow(label, TypeVar(self._level), TypeVar(self._level))
            case Product():
                return Product(tuple([TypeVar(self._level) for _ in parts(head)]))
            case Con(decl, args) if args and all(decl.variance) and not is_opaque(head):
                return fresh_instance(decl, self._level)
            case Row(rest=None):
                return Row({}, False, frozenset(), TypeVar(self._level))
        return None

    def _row(self, row: Row, closed: bool) -> Row:
        """At most the row's tags if it is to be `closed`, and else at least those."""
        tags: dict[str, Type | None]
        tags = {tag: payload and TypeVar(self._level) for tag, payload in row.tags.items()}
        return Row(tags, closed, frozenset(() if closed else tags), TypeVar(self._level))

    def _equate(self, first: Type, second: Type) -> None:
        self.clashed += clashes(first, second)


def _is_within(sub: Row, sup: Row) -> bool:
    return sub.closed and sub.tags.keys() <= sup.required
