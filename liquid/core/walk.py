"""Walking over core expressions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from liquid.core import tree as core
from liquid.typed.tree import Binder


def size(node: core.Expr) -> int:
    return len(nodes_within([node]))


def everything(program: core.Program) -> list[core.Expr]:
    return [node for each in program.definitions for node in nodes_of(*each.statements)]


def nodes_of(*statements: core.Statement) -> list[core.Expr]:
    return nodes_within([value for _, value in core.bindings(*statements)])


def nodes_within(roots: Iterable[core.Expr]) -> list[core.Expr]:
    """The expressions and all that are in them, in the bodies of functions too."""
    found = list(roots)
    for node in found:
        match node:
            case core.Block(statements, result):
                found += [*[value for _, value in core.bindings(*statements)], result]
            case core.Lambda(_, _, body):
                found.append(body)
            case _:
                found += children(node)
    return found


def variables(nodes: Iterable[core.Expr]) -> list[Binder]:
    """Those of the nodes that are variables of the program."""
    return [n.target for n in nodes if isinstance(n, core.Use) and isinstance(n.target, Binder)]


def free_variables(roots: Iterable[core.Expr]) -> list[Binder]:
    """The variables that the expressions mention and do not bind, in order of appearance."""
    used: dict[Binder, None] = {}
    bound: set[Binder | None] = set()
    for node in nodes_within(roots):
        match node:
            case core.Use(Binder() as name) | core.Test(name) | core.Payload(name):
                used[name] = None
            case core.Lambda(params):
                bound.update(params)
            case core.Block(statements):
                bound.update([name for name, _ in core.bindings(*statements)])
            case core.For(name) | core.Try(_, name):
                bound.add(name)
    return [name for name in used if name not in bound]


def results(node: core.Expr) -> Iterator[core.Expr]:
    """The expressions, one of which gives the node its value."""
    pending = [node]
    for each in pending:
        match each:
            case core.Block(_, result):
                pending.append(result)
            case core.Cond(branches, otherwise):
                pending += [*[body for _, body in branches], otherwise]
            case core.Dispatch() | core.Try():
                pending += children(each)
            case _:
                yield each


def children(node: core.Expr) -> list[core.Expr]:
    """The expressions that evaluating the node may evaluate: not the bodies of functions."""
    match node:
        case core.Use() | core.Constant() | core.Lambda() | core.Jump() | core.Test():
            return []
        case core.Payload() | core.Fail() | core.Interferes() | core.Unspecified():
            return []
        case core.Apply(function, args):
            return [function, *args]
        case core.Compare(_, left, right) | core.While(left, right) | core.Write(left, _, right):
            return [left, right]
        case core.Block(statements, result):
            return [*[each.value for each in statements if isinstance(each, core.Let)], result]
        case core.Cond(branches, otherwise):
            return [*[part for branch in branches for part in branch], otherwise]
        case core.Dispatch(body, arms):
            return [body, *[arm for _, arm in arms]]
        case core.Tuple(items) | core.Construct(_, items) | core.ArrayLiteral(items):
            return list(items)
        case core.Unchecked(uses):
            return list(uses)
        case core.Project(only) | core.Read(only) | core.Step(only):
            return [only]
        case core.Raise(only) | core.Assert(only) | core.Delay(only):
            return [only]
        case core.ListLiteral(items, tail):
            return [*items, tail] if tail else list(items)
        case core.For(_, first, last, _, body):
            return [first, last, body]
        case core.Try(body, _, handler):
            return [body, handler]
