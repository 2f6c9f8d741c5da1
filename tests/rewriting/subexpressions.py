"""Naming a subexpression, and extracting one into a function."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from liquid.base.record import Record
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.types import Arrow, Con, representation
from liquid.typed.walk import nodes, representations
from tests.rewriting.program import Edits, Program, children, commute, has_exception_arm, within

# The expressions whose span is always their whole text. That of `let f x : t = e` is not.
_COMPOUND = (
    tree.Apply
    | tree.GetField
    | tree.SetField
    | tree.If
    | tree.Match
    | tree.Try
    | tree.Block
    | tree.For
    | tree.While
    | tree.Assert
)
_WRITES = (":=", "incr", "decr", "Array.set", "Array.unsafe_set", "Bytes.set", "Bytes.unsafe_set")


def name(program: Program) -> Iterator[str]:
    """`f (g e)` to `let t = e in f (g t)`, as far out as the order of effects allows."""
    for expr in _movable(program):
        outer = None
        for inner, parent in pairwise([expr, *program.ancestors(expr)]):
            others = _evaluated_with(program, inner, parent)
            if others is None or not all(
                commute(program.effect(expr), program.effect(each)) for each in others
            ):
                break
            if _is_movable(program, parent):
                outer = parent
        if outer:
            edits = Edits(program).replace(expr.span, " rw_named ")
            text = f"(let rw_named = {expr.span.text} in {edits.text(outer.span)})"
            yield edits.replace(outer.span, text).result()


def _evaluated_with(program: Program, inner: Record, parent: Record) -> list[Record] | None:
    """The operands that may run before `inner`. None unless `parent` runs it exactly once."""
    match parent:
        case tree.Apply(_, args) if program.callee(parent) in ("&&", "||", "&", "or"):
            return [] if inner is args[0][1] else None
        case tree.If(first) | tree.Match(first) | tree.Assert(first):
            return [] if inner is first and not has_exception_arm(parent) else None
        case tree.For(_, first, last):
            return [] if inner is first else [first] if inner is last else None
        case tree.Apply() | tree.GetField() | tree.SetField() | tree.Tuple() | tree.Construct():
            return [each for each in children(parent) if each is not inner]
        case tree.RecordLiteral() | tree.ListLiteral() | tree.ArrayLiteral():
            return [each for each in children(parent) if each is not inner]
    return None


def extract_closure(program: Program) -> Iterator[str]:
    """Into a local function of `()`, defined as early as its variables are in scope."""
    for expr in _extractable(program):
        yield _local_function(program, expr, [])


def extract_with_parameters(program: Program) -> Iterator[str]:
    """Into a local function that takes the expression's local variables."""
    for expr in _extractable(program):
        if params := _parameters(program, expr):
            yield _local_function(program, expr, params)


def extract_to_top_level(program: Program) -> Iterator[str]:
    """Into a function just before the item of the file, and before that item's `val`."""
    items = () if program.exports_everything else program.file.items
    for expr in _extractable(program) if items else ():
        *around, item = program.ancestors(expr)
        params = _parameters(program, expr)
        if params is None or any(map(_declares_more_than_values, [*around, item])):
            continue
        if any(_is_bound_by(item, binder) for _, binder in program.free_in(expr)):
            continue
        index = items.index(item)
        offset = items[index - 1].span.end if index else 0
        call = _call(params)
        edits = Edits(program).replace(expr.span, f"({call})")
        yield edits.insert(offset, f"\nlet {call} = {expr.span.text};;\n").result()


def _local_function(program: Program, expr: tree.Expr, params: list[str]) -> str:
    call = _call(params)
    definition = f"let {call} = {expr.span.text} in "
    captured = [binder for use, binder in program.free_in(expr) if use.path[0] not in params]
    edits = Edits(program).replace(expr.span, f"({call})")
    outer = expr
    for each in program.ancestors(expr):
        if _declares_more_than_values(each):
            break
        if not isinstance(each, _COMPOUND):
            continue
        if not any(within(binder.span, each.span) for binder in captured):
            outer = each
            continue
        if isinstance(each, tree.Block):
            for step in (*each.items, each.result):
                if step.span.start <= expr.span.start and not any(
                    step.span.start <= binder.span.start < each.span.end for binder in captured
                ):
                    return edits.insert(step.span.start, definition).result()
        break
    return edits.replace(outer.span, f"({definition}{edits.text(outer.span)})").result()


def _call(params: list[str]) -> str:
    return f"rw_extracted {' '.join(params) or '()'}"


def _parameters(program: Program, expr: tree.Expr) -> list[str] | None:
    """Its free local variables. None if one of them would not type as a parameter."""
    *_, item = program.ancestors(expr)
    names = []
    for use, binder in program.free_in(expr):
        if not within(binder.span, item.span) or _is_at_module_level(program, binder):
            continue
        if binder.quantified or use.path != (binder.name,) or not binder.name.isidentifier():
            return None
        for part in representations(binder.type):
            if isinstance(part, Arrow) and part.label:
                return None
            if isinstance(part, Con) and _needs_annotation(program, part, expr):
                return None
        names.append(binder.name)
    return list(dict.fromkeys(names))


def _needs_annotation(program: Program, type: Con, expr: tree.Expr) -> bool:
    """Whether OCaml may need to know the type to tell what one of its members' names means."""
    own = {each.name for each in (*(type.decl.fields or ()), *(type.decl.constructors or ()))}
    if own and "." in type.decl.name:
        modules = [each for each in program.ancestors(expr) if isinstance(each, tree.Structure)]
        if not (type.decl.span and modules and within(type.decl.span, modules[0].span)):
            return True
    members = tree.FieldDecl | tree.ConstructorDecl
    declared = [each for each in program.nodes if isinstance(each, members) and each.name in own]
    return type.decl.inline or len(declared) > len(own)


def _is_at_module_level(program: Program, binder: typed.Binder) -> bool:
    structures = [each for each in program.nodes if isinstance(each, tree.Structure)]
    return any(_is_bound_by(i, binder) for each in (program.file, *structures) for i in each.items)


def _is_bound_by(item: tree.Item, binder: typed.Binder) -> bool:
    return isinstance(item, tree.Let) and any(
        within(binder.span, each.pattern.span) for each in item.bindings
    )


def _declares_more_than_values(node: Record) -> bool:
    """Whether code that moves out of it may lose a type, a constructor or an opened name."""
    match node:
        case tree.Block(items):
            return not all(isinstance(each, tree.Let | tree.Eval) for each in items)
        case tree.Fun(params):
            return any(isinstance(each, tree.NewType) for each in params)
    return isinstance(node, tree.ModuleExpr | tree.Module)


def _extractable(program: Program) -> list[tree.Expr]:
    """Writes come up three times, so that a sample has many of them."""
    found = [each for each in _movable(program) if not program.may_break_invariant(each)]
    writes = [e for e in found if isinstance(e, tree.SetField) or program.callee(e) in _WRITES]
    return found + 2 * writes


def _movable(program: Program) -> list[tree.Expr]:
    return [each for each in program.nodes if _is_movable(program, each)]


def _is_movable(program: Program, expr: Record) -> bool:
    if not isinstance(expr, _COMPOUND) or "(*@" in expr.span.text:
        return False
    type = program.type_of(expr)
    return not (
        type is None
        or isinstance(representation(type), Arrow)
        or program.under_excusing_handler(expr)
        or _is_generalised(program, expr)
    )


def _is_generalised(program: Program, expr: tree.Expr) -> bool:
    """Whether it is part of a polymorphic value, which the value restriction keeps call-free."""
    around = program.ancestors_in_function(expr)
    patterns = [each.pattern for each in around if isinstance(each, tree.Binding)]
    variables = [each for each in nodes(tuple(patterns)) if isinstance(each, tree.PVariable)]
    return any(
        binder.quantified and within(binder.span, each.span)
        for each in variables
        for _, binder in program.uses
    )
