"""`for` to `while`, and either to a local recursive function."""

from __future__ import annotations

from collections.abc import Iterator

from liquid.syntax import tree
from tests.rewriting.program import LENGTHS, Edits, Program


def for_to_while(program: Program) -> Iterator[str]:
    for loop in _loops(program, tree.For):
        reaches, step = ("<=", "incr") if loop.upward else (">=", "decr")
        body = f"(let {loop.index.span.text} = !rw_i in {loop.body.span.text})"
        if _may_step_past_last(program, loop):
            text = f"while !rw_i {reaches} rw_last do {body}; {step} rw_i done"
        else:
            text = (
                f"let rw_more = ref true in if rw_first {reaches} rw_last then while !rw_more do "
                f"{body}; if !rw_i = rw_last then rw_more := false else {step} rw_i done"
            )
        yield _with_bounds(program, loop, f"let rw_i = ref rw_first in {text}")


def for_to_recursion(program: Program) -> Iterator[str]:
    for loop in _loops(program, tree.For):
        before, sign = ("<", "+") if loop.upward else (">", "-")
        index = loop.index.name if isinstance(loop.index, tree.PVariable) else "rw_i"
        body, again = f"({loop.body.span.text})", f"rw_loop ({index} {sign} 1)"
        if _may_step_past_last(program, loop):
            text = f"if {index} {before}= rw_last then ({body}; {again}) in rw_loop rw_first"
        else:
            text = (
                f"{body}; if {index} {before} rw_last then {again} in "
                f"if rw_first {before}= rw_last then rw_loop rw_first"
            )
        yield _with_bounds(program, loop, f"let rec rw_loop {index} = {text}")


def while_to_recursion(program: Program) -> Iterator[str]:
    """The program's own `while` loops, and those that its `for` loops become."""
    for loop in _loops(program, tree.While):
        yield _recursive(program, loop)
    for text in for_to_while(program):
        step = Program(program.path, text.encode("latin-1"))
        for loop in step.nodes:
            if isinstance(loop, tree.While) and "rw_" in loop.condition.span.text:
                yield _recursive(step, loop)


def _recursive(program: Program, loop: tree.While) -> str:
    step = f"if {loop.condition.span.text} then (({loop.body.span.text}); rw_loop ())"
    text = f"(let rec rw_loop () = {step} in rw_loop ())"
    return Edits(program).replace(loop.span, text).result()


def _loops(program: Program, kind: type) -> list:
    loops = [each for each in program.nodes if isinstance(each, kind)]
    return [
        each
        for each in loops
        if not program.under_excusing_handler(each) and not program.may_break_invariant(each)
    ]


def _with_bounds(program: Program, loop: tree.For, text: str) -> str:
    """Replaces the loop. OCaml evaluates each bound once, the first one first."""
    bounds = f"let rw_first = {loop.first.span.text} in let rw_last = {loop.last.span.text} in"
    return Edits(program).replace(loop.span, f"({bounds} {text})").result()


def _may_step_past_last(program: Program, loop: tree.For) -> bool:
    """Whether the counter can go one past the last bound without wrapping around.

    From a small start it would wrap only after 2^61 iterations, which only `--strict` counts.
    """
    strict = "--strict" in program.directive("flags")
    return _is_small(program, loop.last) or (_is_small(program, loop.first) and not strict)


def _is_small(program: Program, bound: tree.Expr) -> bool:
    """Whether it is a sum of lengths and small constants."""
    if isinstance(bound, tree.Constant):
        return abs(bound.value) < 2**32
    if program.callee(bound) in ("+", "-"):
        return all(_is_small(program, arg) for _, arg in bound.args)
    return program.callee(bound) in LENGTHS
