"""Walking over core expressions."""

from __future__ import annotations

from liquid.core import tree as core


def size(node: core.Expr) -> int:
    return len(nodes_within([node]))


def everything(program: core.Program) -> list[core.Expr]:
    return [node for definition in program.definitions for node in nodes_of(definition)]


def nodes_of(definition: core.Definition) -> list[core.Expr]:
    return nodes_within(
        [value for each in definition.statements for _, value in core.bindings(each)]
    )


def nodes_within(roots: list[core.Expr]) -> list[core.Expr]:
    for node in roots:
        match node:
            case core.Block(statements, result):
                roots += [
                    *[value for each in statements for _, value in core.bindings(each)],
                    result,
                ]
            case core.Lambda(_, _, body) | core.Delay(body):
                roots.append(body)
            case _:
                roots += children(node)
    return roots


def children(node: core.Expr) -> list[core.Expr]:
    """The expressions that evaluating the node may evaluate: not the bodies of functions."""
    match node:
        case (
            core.Use()
            | core.Constant()
            | core.Lambda()
            | core.Jump()
            | core.Test()
            | core.Payload()
            | core.Fail()
        ):
            return []
        case core.Delay() | core.Interferes() | core.Unspecified():
            return []
        case core.Apply(function, args):
            return [function, *args]
        case (
            core.Compare(_, first, second)
            | core.While(first, second)
            | core.Write(first, _, second)
        ):
            return [first, second]
        case core.Block(statements, result):
            return [*[each.value for each in statements if isinstance(each, core.Let)], result]
        case core.Cond(branches, otherwise):
            return [*[part for branch in branches for part in branch], otherwise]
        case core.Dispatch(body, arms):
            return [body, *[arm for _, arm in arms]]
        case (
            core.Tuple(items)
            | core.Construct(_, items)
            | core.ArrayLiteral(items)
            | core.Unchecked(items)
        ):
            return list(items)
        case (
            core.Project(only)
            | core.Read(only)
            | core.Step(only)
            | core.Raise(only)
            | core.Assert(only)
        ):
            return [only]
        case core.ListLiteral(items, tail):
            return [*items, tail] if tail else list(items)
        case core.For(_, first, last, _, body):
            return [first, last, body]
        case core.Try(body, _, handler):
            return [body, handler]
